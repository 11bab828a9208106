// SPDX-License-Identifier: Apache-2.0
// A failure's checks, and the button that runs them.
import { get, path, post } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { sentence, words } from "../../lib/format.js";
import { pause, poll } from "../../lib/live.js";
import { action, refusal, resultBox } from "../../parts/controls.js";
import { badge, card, code, note, notice, padded } from "../../parts/layout.js";
import { later } from "../../parts/states.js";

/** @import { Check, Confirmation, FailureRecord, Visit } from "../../lib/types.js" */

const CHECK_MS = 500;

/** @type {Record<string, string>} */
const MEANINGS = {
  candidate: "It was repeated once, when it was found. Confirming reruns its seed and replays its bundle.",
  rerun_repeated: "Its seed fails each time, but the replay of its bundle was not settled.",
  confirmed: "Its seed fails each time, and its bundle replays.",
  verified: "It is confirmed, and fresh processes agree in every step.",
  control_failed: "The version that was meant to fix it fails too.",
  not_reproducible: "A rerun or the replay did not give this failure.",
};

/** @param {Check} check */
const checkItem = ({ kind, status, guest }) =>
  h(
    "li",
    {},
    h("div", { class: "row apart" }, h("strong", {}, words(kind)), badge(status)),
    h("small", {}, sentence(guest.detail ?? "")),
  );

/**
 * @param {FailureRecord} record
 * @param {Visit} visit
 */
export function confirmationCard(record, { me, signal }) {
  const route = path`/failures/${record.id}`;
  const state = h("span");
  const box = h("div", { class: "stack", tabindex: -1 });
  const output = resultBox();

  /**
   * In this order, so that the checks are no older than the news that they have ended.
   * @returns {Promise<Confirmation>}
   */
  async function read() {
    /** @type {Confirmation["job"]} */
    const job = await get(`${route}/confirm`, signal);
    return { ...(await get(`${route}/checks`, signal)), job };
  }

  async function work() {
    await post(`${route}/confirm`, signal);
    box.focus();
    for (let running = true; running; await pause(CHECK_MS)) {
      const now = await read();
      draw(now);
      running = now.job.state === "running";
    }
  }

  /** @param {Confirmation["job"]} job */
  function control({ enabled, state }) {
    if (state === "running") return notice("busy", "Confirming…");
    if (!enabled)
      return note([
        "This server does not run confirmations. On its machine, use ",
        code(`hairspringctl confirm ${record.id}`),
        ".",
      ]);
    const refused = refusal(me, "Confirming");
    return [
      h("div", {}, action({ label: "Confirm", icon: "good", refused, output, work })),
      refused && note(refused),
    ];
  }

  /** @param {Confirmation} confirmation */
  function draw({ job, finding, checks, confirmation_id }) {
    const counted = checks.filter((check) => check.confirmation_id === confirmation_id);
    fill(state, badge(finding));
    fill(
      box,
      h("p", { class: "muted" }, MEANINGS[finding]),
      counted.length > 0 && h("ul", { class: "stack" }, counted.map(checkItem)),
      job.state === "failed" && notice("warn", "The last attempt did not finish", job.reason),
      control(job),
    );
  }

  const body = later("the checks", async () => {
    const first = await read();
    draw(first);
    void poll(signal, first, read, draw);
    return padded(box, output);
  });
  return card("Confirmation", body, state);
}
