// SPDX-License-Identifier: Apache-2.0
// The steps of the explorer's path. Each is a link to the state after it.
import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { card, muted } from "../../parts/layout.js";
import { laneClass, sequence } from "../../pictures/sequence.js";
import { effect } from "./place.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Exploring } from "../../lib/types.js" */

/**
 * @param {Exploring} exploring
 * @param {boolean} takesFocus
 */
export function pathCard({ walk, ids, address }, takesFocus) {
  const { at, actors } = walk.place;
  /**
   * @param {number} index
   * @param {string} tone
   * @param {string} label
   * @param {Child} below
   */
  const row = (index, tone, label, below) =>
    h(
      "li",
      {},
      h(
        "a",
        {
          id: `step-${index}`,
          href: address(ids, index),
          title: label,
          "aria-current": index === at && "step",
          "data-focus": index === at && takesFocus,
        },
        h("span", { class: `pin ${index > at ? "quiet" : tone}` }, String(index)),
        h("span", {}, h("span", { class: "deed" }, label), below),
      ),
    );
  const events = walk.start.turns?.flatMap((turn) =>
    turn.events.map((event) => h("span", { class: "count" }, `${turn.actor}: ${event}`)),
  );
  const list = h(
    "ol",
    { "aria-label": "Steps" },
    row(0, "quiet", "Start", events ? h("span", { class: "effect" }, events) : effect(walk, 0, walk.start)),
    walk.steps.map((step, index) =>
      row(index + 1, step.turn ? laneClass(step.turn.actor) : "info", step.label, effect(walk, index, step)),
    ),
  );
  return card(
    "The path",
    h("div", { class: actors ? "path drawn scrolls" : "path" }, actors && sequence(walk), list),
    muted(count(ids.length, "step")),
  );
}
