// SPDX-License-Identifier: Apache-2.0
// The explorer: one state of a model, the path to it, and what can happen next. The address holds all of that.
import { ApiError, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, sentence } from "../lib/format.js";
import { to } from "../lib/links.js";
import { pause } from "../lib/live.js";
import { field } from "../parts/controls.js";
import { heading, link, listing, notice } from "../parts/layout.js";
import { propertiesCard } from "./explore/check.js";
import { pathCard } from "./explore/path.js";
import { nextCard, stateCard } from "./explore/place.js";

/** @import { Exploring, WalkReply } from "../lib/types.js" */

const PARAM = "param.";
const BUSY_TRIES = 20;
const BUSY_PAUSE_MS = 250;

/**
 * Walks share a limit with replays, and quick clicks can reach it.
 * @param {AbortSignal} signal
 * @param {object} request
 * @returns {Promise<WalkReply>}
 */
async function ask(signal, request) {
  for (let tries = 1; ; tries++) {
    try {
      return await post("/walk", signal, request);
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 429 || tries === BUSY_TRIES) throw error;
      await pause(BUSY_PAUSE_MS);
    }
  }
}

/** @param {Exploring} exploring */
function paramsForm({ target, walk }) {
  const inputs = Object.entries(walk.params).map(([name, value], index) =>
    h("input", { id: `param-${index}`, name, value, autocomplete: "off", required: true }),
  );
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    location.hash = to.explore(
      target,
      Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()])),
    );
  }
  return (
    inputs.length > 0 &&
    h(
      "details",
      { class: "params" },
      h("summary", {}, inputs.map(({ name, value }) => `${name}=${value}`).join(", ")),
      h(
        "form",
        { class: "filters card", "aria-label": "Parameters", submit },
        inputs.map((input) => field(input.name, input)),
        h("button", { class: "button" }, "Start over with these"),
      ),
    )
  );
}

/** @param {Exploring} exploring */
function moves({ walk, ids, address }) {
  const { at } = walk.place;
  /** @type {[string, string, boolean][]} */
  const all = [
    ["Start over", address([]), ids.length > 0],
    ["Back", address(ids, at - 1), at > 0],
    ["Forward", address(ids, at + 1), at < ids.length],
  ];
  return all.map(([label, href, possible], index) =>
    possible
      ? h("a", { id: `move-${index}`, class: "button", href }, label)
      : h("button", { class: "button", disabled: true }, label),
  );
}

/**
 * @param {WalkReply} reply
 * @param {number} wanted how many steps the address has
 */
function trouble({ walk, crash }, wanted) {
  if (crash)
    return notice(
      "bad",
      sentence(crash.message),
      h("p", {}, `At step ${crash.step}: ${crash.label}`),
      crash.stderr && listing(crash.stderr, "Its standard error"),
    );
  return (
    walk.steps.length < wanted &&
    notice(
      "warn",
      `The path ends after ${count(walk.steps.length, "step")} of ${wanted}`,
      "The model has no such step there. It may have changed since this address was made.",
    )
  );
}

/** @type {import("../lib/types.js").View} */
export async function exploreView(visit) {
  const { target } = visit.params;
  const { query } = visit;
  // Whoever jumps to an example wants to see its path, which lies far down the page.
  const jumped = !!document.activeElement?.matches(".jump");
  const given = [...query].filter(([name]) => name.startsWith(PARAM));
  const params = Object.fromEntries(given.map(([name, value]) => [name.slice(PARAM.length), value]));
  const path = query.get("path") ?? "";
  const reply = await ask(visit.signal, { target, params, path, at: query.get("at") ?? undefined });
  const { walk } = reply;
  const run = query.get("run");
  /** @type {Exploring} */
  const exploring = {
    ...visit,
    target,
    run,
    walk,
    ids: walk.steps.map((step) => step.action_id),
    address: (ids, at = ids.length, ofRun = run) =>
      to.explore(target, walk.params, { run: ofRun, path: ids.join("."), at: at < ids.length ? at : null }),
  };
  return {
    title: `Explore ${target}`,
    content: [
      heading(target, {
        above: [link("#/targets", "Targets"), h("span", {}, "Explorer")],
        actions: moves(exploring),
      }),
      paramsForm(exploring),
      trouble(reply, path ? path.split(".").length : 0),
      await propertiesCard(exploring),
      h("div", { class: "columns even" }, nextCard(exploring), stateCard(exploring)),
      pathCard(exploring, jumped),
    ],
  };
}
