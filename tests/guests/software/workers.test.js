// SPDX-License-Identifier: Apache-2.0
// A correct suite for Node's test runner that uses workers, the thread pool, sockets and another process.
const assert = require("node:assert");
const { execFile } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs/promises");
const http = require("node:http");
const os = require("node:os");
const { text } = require("node:stream/consumers");
const test = require("node:test");
const { promisify } = require("node:util");
const { Worker } = require("node:worker_threads");
const zlib = require("node:zlib");

test("workers share a counter", async () => {
  const workerData = new Int32Array(new SharedArrayBuffer(4));
  const code = "Atomics.add(require('node:worker_threads').workerData, 0, 1)";
  await Promise.all([1, 2].map(() => once(new Worker(code, { eval: true, workerData }), "exit")));
  assert.equal(workerData[0], 2);
});

test("the pool compresses a file", async () => {
  const folder = await fs.mkdtemp(`${os.tmpdir()}/test`);
  await fs.writeFile(`${folder}/a`, await promisify(zlib.gzip)("text"));
  await fs.copyFile(`${folder}/a`, `${folder}/b`);
  assert.equal(await promisify(zlib.gunzip)(await fs.readFile(`${folder}/b`)), "text");
  await fs.rm(folder, { recursive: true });
});

test("a server answers", async () => {
  const server = http.createServer((request, response) => response.end(request.url));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const request = http.get(`http://127.0.0.1:${server.address().port}/path`, { agent: false });
  const [response] = await once(request, "response");
  assert.equal(await text(response), "/path");
  server.close();
});

test("a process is heard", async () => {
  assert.equal((await promisify(execFile)("echo", ["hello"])).stdout, "hello\n");
});
