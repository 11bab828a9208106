// SPDX-License-Identifier: Apache-2.0
// Drives a server with the official TypeScript SDK, of either major version, and prints what it saw.
// Its argument is the JSON of {sdk, stateless}, with {url, token} or {command, args, env, cwd}.
const given = JSON.parse(process.argv[2]);
const old = given.sdk === 1;
const load = (inOld, inNew) =>
  require(old ? `@modelcontextprotocol/sdk/client/${inOld}.js` : `@modelcontextprotocol/client${inNew}`);

function transport() {
  if (!given.url) return new (load("stdio", "/stdio").StdioClientTransport)(given);
  const requestInit = { headers: { Authorization: `Bearer ${given.token}` } };
  return new (load("streamableHttp", "").StreamableHTTPClientTransport)(new URL(given.url), { requestInit });
}

async function main() {
  const client = new (load("index", "").Client)(
    { name: "tests", version: "1" },
    given.stateless ? { versionNegotiation: { mode: "auto" } } : {},
  );
  await client.connect(transport());
  async function call(name, values, options) {
    const result = await client.callTool({ name, arguments: values }, ...(old ? [undefined] : []), options);
    return result.structuredContent;
  }

  const seen = { revision: client.getNegotiatedProtocolVersion?.() };
  seen.tools = (await client.listTools()).tools.map((tool) => tool.name);
  seen.targets = await call("list_targets", {});
  const [record] = (await call("start_run", { target: "bank", seed: 1, wait: true })).failures;
  seen.failure = await call("get_failure", { failure_id: record.id });
  seen.replay = await call("replay_bundle", { bundle_hash: record.bundle_hash });
  seen.refusal = await call("get_run", { run_id: "run_0000000000000000" });
  const uri = `hairspring://bundles/${record.bundle_hash}`;
  seen.bundle = (await client.readResource({ uri })).contents[0].text;

  const abort = new AbortController();
  function onprogress(progress) {
    seen.progress = progress.message;
    abort.abort();
  }
  await call("start_run", given.endless, { onprogress, signal: abort.signal }).catch(() => {});
  const [latest] = (await call("list_runs", {})).runs;
  seen.abandoned = await call("get_run", { run_id: latest.id, wait_secs: 30 });
  await client.close();
  console.log(JSON.stringify(seen));
}

main();
