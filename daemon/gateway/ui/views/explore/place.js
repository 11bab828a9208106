// SPDX-License-Identifier: Apache-2.0
// The state that the explorer is in, and the actions that lead out of it.
import { h } from "../../lib/dom.js";
import { clip, count, number } from "../../lib/format.js";
import { change } from "../../parts/change.js";
import { icon } from "../../parts/icons.js";
import { card, muted, note, padded } from "../../parts/layout.js";
import { laneClass } from "../../pictures/sequence.js";

/** @import { Actor, Exploring, Turn, Walk, WalkStep } from "../../lib/types.js" */

/**
 * The state of one actor, or of the whole model, after so many steps.
 * @param {Walk} walk
 * @param {number} at
 * @param {number} [actor]
 */
function stateAt({ start, steps }, at, actor) {
  if (actor === undefined) return (steps[at - 1] ?? start).state ?? "";
  const last = steps.slice(0, at).findLast(({ turn }) => turn?.actor === actor);
  return (last?.turn ?? start.turns?.[actor])?.state ?? "";
}

/**
 * One for each message, however many get it.
 * @param {Turn} turn
 */
const sentChips = ({ sent }) =>
  [...new Set(sent.map(({ message }) => message))].map((message) => {
    const to = sent.filter((one) => one.message === message).map((one) => one.to);
    const brief = clip(message.replace(/(?<=\w)\(.*/, ""), 24);
    return h("span", { class: "count", title: message }, `${brief} to ${to.join(", ")}`);
  });

/**
 * What a step changes, when it is taken after so many others.
 * @param {Walk} walk
 * @param {number} at
 * @param {WalkStep} step
 */
export function effect(walk, at, step) {
  const { state, turn, violates = [] } = step;
  const now = turn?.state ?? state;
  const before = step === walk.start ? [] : ((walk.steps[at - 1] ?? walk.start).violates ?? []);
  const broken = violates.filter((name) => !before.includes(name));
  return h(
    "span",
    { class: "effect" },
    broken.map((name) => h("span", { class: "badge bad" }, icon("bad"), `Breaks: ${name}`)),
    now !== undefined && change(stateAt(walk, at, turn?.actor), now),
    turn?.events.map((event) => h("span", { class: "count" }, event)),
    turn && sentChips(turn),
  );
}

/** @param {WalkStep[]} refused */
const refusedList = (refused) =>
  h(
    "details",
    { class: "padded" },
    h("summary", {}, count(refused.length, "action that is not a step", "actions that are not steps")),
    h(
      "ul",
      { class: "lines" },
      refused.map((one) =>
        h("li", {}, one.label, muted(one.refused === "ignored" ? " (ignored)" : " (outside the boundary)")),
      ),
    ),
  );

/** @param {Exploring} exploring */
export function nextCard({ walk, ids, address }) {
  const { at, actions, actions_omitted } = walk.place;
  const possible = actions.filter(({ refused }) => !refused);
  const refused = actions.filter((one) => one.refused);
  const items = possible.map((step, index) => {
    const onPath = step.action_id === ids[at];
    const href = address(onPath ? ids : [...ids.slice(0, at), step.action_id], at + 1);
    const attributes = {
      id: `action-${index}`,
      href,
      class: step.turn ? laneClass(step.turn.actor) : "info",
    };
    const label = h(
      "span",
      { class: "deed" },
      step.label,
      onPath && h("span", { class: "count" }, "on the path"),
    );
    return h("li", {}, h("a", attributes, label, effect(walk, at, step)));
  });
  return card(
    "What can happen next",
    [
      items.length
        ? h("ul", { class: "choices", "aria-label": "Actions" }, items)
        : padded(note("Nothing: the path ends here.")),
      refused.length > 0 && refusedList(refused),
      actions_omitted > 0 && padded(note(`${number(actions_omitted)} more are not shown.`)),
    ],
    muted(count(items.length, "action")),
  );
}

/**
 * @param {Walk} walk
 * @param {Actor} one
 * @param {number} actor
 */
function actorRow(walk, { name, state, down, timers, inbox }, actor) {
  const waiting = inbox.map(({ from, message, copies }) =>
    h("li", {}, `${message} from ${from}${copies > 1 ? `, ${copies} times` : ""}`),
  );
  return h(
    "div",
    { class: laneClass(actor) },
    h("dt", {}, name),
    h(
      "dd",
      {},
      h(
        "span",
        { class: "effect" },
        down && h("span", { class: "badge bad" }, icon("bad"), "Down"),
        change(stateAt(walk, Math.max(walk.place.at - 1, 0), actor), state),
        timers.map((timer) => h("span", { class: "count" }, `timer: ${timer}`)),
      ),
      waiting.length > 0 && h("ul", { class: "inbox", "aria-label": `On the way to ${name}` }, waiting),
    ),
  );
}

/** @param {Exploring} exploring */
export function stateCard({ walk }) {
  const { at, actors } = walk.place;
  return card(
    at ? `The state after step ${number(at)}` : "The initial state",
    actors
      ? h(
          "dl",
          { class: "facts actors" },
          actors.map((one, actor) => actorRow(walk, one, actor)),
        )
      : padded(change(stateAt(walk, Math.max(at - 1, 0)), stateAt(walk, at))),
  );
}
