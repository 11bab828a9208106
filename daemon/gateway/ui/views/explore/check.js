// SPDX-License-Identifier: Apache-2.0
// The model's properties: whether each holds in this state, and what the check has found about it.
import { get, path, post } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { count, sentence, words } from "../../lib/format.js";
import { to } from "../../lib/links.js";
import { follow } from "../../lib/live.js";
import { action, resultBox } from "../../parts/controls.js";
import { icon } from "../../parts/icons.js";
import { badge, card, link, muted } from "../../parts/layout.js";
import { isActive } from "../../parts/records.js";
import { table } from "../../parts/table.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Exploring, RunReply, Walk } from "../../lib/types.js" */
/** @typedef {{action_id: string}[]} Steps */
/** @typedef {{noun: string, steps: Steps, identity: string, message?: string}} Find */
/** @typedef {Walk["place"]["properties"][number]} Property */

/**
 * The examples and counterexamples of a check that has ended.
 * @param {RunReply} reply
 * @param {AbortSignal} signal
 * @returns {Promise<Find[]>}
 */
async function findsOf({ run, failures }, signal) {
  /** @type {{properties: {guest: {id: string}, example?: Steps}[]}} */
  const { properties } = await get(path`/runs/${run.id}/properties`, signal);
  const examples = properties.flatMap(({ guest, example }) =>
    example ? [{ noun: "Example", steps: example, identity: `property:${guest.id}` }] : [],
  );
  const counterexamples = failures
    .filter(({ identity }) => !identity?.startsWith("unmet:"))
    .map(async ({ id, identity, message }) => {
      /** @type {{steps: Steps}} */
      const { steps } = await get(path`/failures/${id}`, signal);
      return { noun: "Counterexample", steps, identity: identity ?? "", message: message ?? "" };
    });
  return [...examples, ...(await Promise.all(counterexamples))];
}

/**
 * @param {Find} find
 * @param {Property} property
 */
const concerns = ({ identity }, { name }) => [`property:${name}`, `cycle:${name}`].includes(identity);

/**
 * @param {Exploring} exploring
 * @param {Find} find
 */
function jump({ address }, { noun, steps, message }) {
  const good = noun === "Example";
  return h(
    "a",
    {
      class: `jump badge ${good ? "good" : "bad"}`,
      href: address(steps.map((step) => step.action_id)),
      title: message,
    },
    icon("runs"),
    `${noun} in ${count(steps.length, "step")}`,
  );
}

/**
 * Only a complete search may say more than that it found nothing.
 * @param {RunReply | undefined} reply
 * @param {Property} property
 */
function absence(reply, { kind }) {
  if (!reply) return muted("Not checked");
  if (isActive(reply.run)) return muted("Checking…");
  if (!reply.outcome?.complete) return muted("Unknown: the check is incomplete");
  if (kind === "sometimes") return h("span", { class: "badge bad" }, icon("bad"), "Holds in no state");
  return h(
    "span",
    { class: "badge good" },
    icon("good"),
    `Holds ${kind === "always" ? "in every state" : "on every path"}`,
  );
}

/**
 * @param {Exploring} exploring
 * @param {RunReply} reply
 */
function status({ signal, refresh }, { run, outcome }) {
  const states = link(to.run(run.id), outcome ? count(outcome.unique_states ?? 0, "state") : "starting");
  if (isActive(run))
    void follow(run.id, signal, (events) => {
      const seen = events.findLast(({ event }) => event === "progress")?.data.distinct_states;
      if (seen) fill(states, `${count(seen, "state")} so far`);
      if (run.state === "queued" || events.at(-1)?.event === "finished") refresh();
    });
  return [badge(run.state), states, run.error && muted(sentence(run.error))];
}

/**
 * @param {Exploring} exploring
 * @param {RunReply | undefined} reply
 * @param {Element} output
 */
function control({ target, walk, ids, address, signal }, reply, output) {
  async function start() {
    const request = { target, mode: "check", params: walk.params, check: { keep_going: true } };
    /** @type {RunReply} */
    const { run } = await post("/runs", signal, request);
    location.hash = address(ids, walk.place.at, run.id);
  }
  if (!reply || !isActive(reply.run))
    return action({
      label: reply ? "Check again" : "Check every state",
      primary: !reply,
      output,
      work: start,
    });
  const cancel = async () => void (await post(path`/runs/${reply.run.id}/cancel`, signal));
  return action({ label: "Stop the check", icon: "stop", output, work: cancel });
}

/** @param {Exploring} exploring */
export async function propertiesCard(exploring) {
  const { run, walk, signal } = exploring;
  const { properties } = walk.place;
  // An address may come from another store, where its path is still good.
  /** @type {RunReply | undefined} */
  const reply = run ? await get(path`/runs/${run}`, signal).catch(() => undefined) : undefined;
  const finds = reply?.outcome ? await findsOf(reply, signal) : [];

  /** @param {Property} property */
  function verdict(property) {
    const find = finds.find((one) => concerns(one, property));
    return find ? jump(exploring, find) : absence(reply, property);
  }
  /** @type {import("../../parts/table.js").Column<Property>[]} */
  const columns = [
    { name: "Property", kind: "main", cell: ({ name }) => name },
    { name: "Kind", cell: ({ kind }) => words(kind) },
    { name: "In this state", cell: here },
    { name: "In the check", cell: verdict },
  ];
  const others = finds
    .filter((find) => !properties.some((property) => concerns(find, property)))
    .map((find) => h("div", { class: "table-foot" }, sentence(find.message ?? ""), jump(exploring, find)));
  const output = resultBox();
  return card(
    "Properties",
    [output, table("Properties", columns, properties), others],
    h("div", { class: "row" }, reply && status(exploring, reply), control(exploring, reply, output)),
  );
}

/**
 * @param {Property} property
 * @returns {Child}
 */
function here({ kind, holds }) {
  const tone = holds ? "good" : kind === "always" ? "bad" : "quiet";
  return h("span", { class: `badge ${tone}` }, icon(tone), holds ? "True" : "False");
}
