// SPDX-License-Identifier: Apache-2.0
// The form that checks a history's file, and its report.
import { get, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { field, refusal, resultBox } from "../parts/controls.js";
import { historyEvidence, historyVerdict } from "../parts/history.js";
import { card, heading, notice, padded } from "../parts/layout.js";
import { problem } from "../parts/states.js";

/** @import { HistoryReport } from "../lib/types.js" */

const BODY_BYTES_MAX = 2 << 20;

/**
 * @param {string} id
 * @param {string[]} choices an empty one is the default
 */
const picker = (id, choices) =>
  h(
    "select",
    { id },
    choices.map((value) => h("option", { value }, value || "The model's default")),
  );

/**
 * The models and consistencies that this server has.
 * @param {AbortSignal} signal
 * @returns {Promise<Record<string, {enum: string[]}>>}
 */
async function parameters(signal) {
  const { paths } = await get("/openapi.json", signal);
  return paths["/history"].post.requestBody.content["application/json"].schema.properties;
}

/** @type {import("../lib/types.js").View} */
export async function historiesView({ signal, me }) {
  const offered = await parameters(signal);
  const refused = refusal(me, "Checking a history");
  const file = h("input", { id: "history", type: "file", required: true });
  const model = picker("model", offered.model.enum);
  const consistency = picker("consistency", ["", ...offered.consistency.enum]);
  const independent = h("input", { type: "checkbox" });
  const button = h("button", { class: "button primary" }, "Check");
  const output = resultBox();

  /** @param {File} chosen */
  async function check(chosen) {
    const body = {
      history: chosen.size < BODY_BYTES_MAX ? await chosen.text() : "",
      model: model.value,
      consistency: consistency.value || undefined,
      independent: independent.checked,
    };
    if (Math.max(chosen.size, new Blob([JSON.stringify(body)]).size) >= BODY_BYTES_MAX)
      throw new Error("A server takes up to 2 MiB. Check this one with hairspringctl history.");
    /** @type {{history: HistoryReport}} */
    const { history } = await post("/history", signal, body);
    return card(chosen.name, padded(historyVerdict(history), historyEvidence(history, signal)));
  }

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    const chosen = file.files?.[0];
    if (button.ariaDisabled || !chosen) return;
    button.ariaDisabled = "true";
    fill(output, notice("busy", "Checking", "This can take up to a minute."));
    fill(output, await check(chosen).catch((error) => problem("The history was not checked", error)));
    button.ariaDisabled = null;
  }

  const controls = h(
    "fieldset",
    { class: "stack roomy", disabled: !!refused },
    field("History", file, "Jepsen's EDN or log lines, JSON or JSON Lines. It is not stored."),
    h("div", { class: "options" }, field("Model", model), field("Consistency", consistency)),
    h("label", { class: "row" }, independent, "Each value is a pair of a key and its value"),
    h("div", { class: "row" }, button),
  );
  return {
    title: "Histories",
    content: [
      heading("Histories", { below: "Could a correct system have produced these operations?" }),
      refused && notice("info", "You cannot check a history", refused),
      h("form", { class: "card padded narrow", "aria-label": "Check a history", submit }, controls),
      output,
    ],
  };
}
