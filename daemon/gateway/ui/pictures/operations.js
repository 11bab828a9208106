// SPDX-License-Identifier: Apache-2.0
// The operations that show a history to be invalid: a lane for each process, and a bar for each operation.
// `hairspringctl history --html` embeds this file, so each import is one line.
import { h, svg } from "../lib/dom.js";
import { canvas } from "./canvas.js";

/** @import { Explanation, Operation } from "../lib/types.js" */

const LANE = 58;
const BAR = 28;
const TOP = 6;
const GAP = 18;
const STRETCH_MAX = 2.5;
const CHARACTER = 7.3;
const LABEL_CHARACTERS = 44;
const PIN = 24;

/** @param {Operation} operation */
const hasEnded = ({ type }) => type === "ok" || type === "fail";

/**
 * @param {Operation} operation
 * @param {(value: string) => string} [shorten]
 */
export const operationText = ({ f, key, argument, result }, shorten = String) =>
  [f, key, argument, result && "→", result].flatMap((part) => (part ? shorten(part) : [])).join(" ");

/** @param {Operation} operation */
export const linesText = ({ line, completed_line = line }) =>
  completed_line === line ? `line ${line}` : `lines ${line}–${completed_line}`;

/**
 * Values that grow differ at their ends, so the middle goes.
 * @param {string} text
 */
function shortened(text) {
  const [characters, half] = [[...text], LABEL_CHARACTERS / 2];
  if (characters.length <= LABEL_CHARACTERS) return text;
  return [...characters.slice(0, half - 1), "…", ...characters.slice(-half)].join("");
}

/** @param {Explanation} explanation */
function barsOf({ operations, culprit, order }) {
  return operations.map((operation) => {
    const label = operationText(operation, shortened);
    const blamed = operation.index === culprit;
    const pin = blamed ? "✕" : String(order.indexOf(operation.index) + 1 || "");
    const end = hasEnded(operation) ? (operation.completed ?? Infinity) : Infinity;
    const remark = blamed ? "cannot be placed" : operation.type === "fail" ? "failed" : "";
    const caption = [linesText(operation), remark].filter(Boolean).join(" · ");
    const room = Math.max(label.length * CHARACTER + 24 + (pin ? PIN : 0), caption.length * 6.5);
    return { operation, label, caption, blamed, pin, start: operation.invoked, end, room, lane: 0 };
  });
}

/** @typedef {ReturnType<typeof barsOf>[number]} Bar */

/**
 * Sets each bar's lane, and returns the lanes. A process that goes on after an unknown outcome gets another.
 * @param {Bar[]} bars
 */
function assignLanes(bars) {
  /** @type {{process: number, end: number}[]} */
  const lanes = [];
  /** @param {Bar} bar */
  const arrival = ({ operation }) => bars.findIndex((bar) => bar.operation.process === operation.process);
  for (const bar of bars.toSorted((a, b) => arrival(a) - arrival(b))) {
    const { process } = bar.operation;
    const last = lanes.at(-1);
    if (last?.process === process && last.end < bar.start) last.end = bar.end;
    else lanes.push({ process, end: bar.end });
    bar.lane = lanes.length - 1;
  }
  return lanes;
}

/**
 * The least distance of each event from the left that keeps their order and leaves room for the labels. In
 * a tight layout a label hangs under its bar, and so needs room only in its own lane.
 * @param {Bar[]} bars
 * @param {boolean} tight
 */
function placeEvents(bars, tight) {
  const events = [...new Set(bars.flatMap(({ start, end }) => [start, end]))].sort((a, b) => a - b);
  /** @type {Map<number, number>} */
  const places = new Map();
  /** @param {Bar} bar */
  const startOf = ({ start }) => places.get(start) ?? -Infinity;
  /** @param {Bar} bar */
  const reach = (bar) => startOf(bar) + (tight ? bar.label.length * CHARACTER + GAP : bar.room);
  let x = -GAP;
  for (const event of events) {
    const lane = bars.find(({ start }) => start === event)?.lane;
    const ending = bars.filter(({ end }) => end === event);
    const bounds = tight
      ? [
          ...ending.map((bar) => startOf(bar) + PIN + GAP),
          ...bars.filter((bar) => bar.lane === lane).map(reach),
        ]
      : ending.map(reach);
    x = Math.max(x + GAP, ...bounds);
    places.set(event, x);
  }
  return { places, tight, width: Math.max(x, ...bars.map(reach)) + 4 };
}

/**
 * @param {Bar} bar
 * @param {(event: number) => number} xOf
 * @param {boolean} tight
 */
function drawBar({ operation, label, caption, blamed, pin, start, end, lane }, xOf, tight) {
  const [x, y, width] = [xOf(start), TOP + lane * LANE, xOf(end) - xOf(start)];
  const [middle, below] = [y + BAR / 2 + 4, y + BAR + 15];
  const tone = blamed ? "bad" : operation.type === "ok" ? "info" : "quiet";
  return svg(
    "g",
    { class: `operation ${tone} ${operation.type}-type` },
    svg("title", {}, `${operationText(operation)} (${caption})`),
    hasEnded(operation)
      ? svg("rect", { class: "box", x, y, width, height: BAR, rx: 6 })
      : svg("path", { class: "box", d: `M${x} ${y}h${width - 12}l12 ${BAR / 2}l-12 ${BAR / 2}H${x}Z` }),
    pin && svg("circle", { cx: x + 16, cy: y + BAR / 2, r: 9.5 }),
    pin && svg("text", { class: "rank", x: x + 16, y: middle }, pin),
    tight
      ? svg("text", { class: "label", x: x + 2, y: below }, label)
      : [
          svg("text", { class: "label", x: x + 8 + (pin ? PIN : 2), y: middle }, label),
          svg("text", { class: "caption", x: x + 2, y: below }, caption),
        ],
  );
}

/**
 * @param {Bar[]} bars
 * @param {number} lanes
 * @param {number} room
 */
function drawBars(bars, lanes, room) {
  const roomy = placeEvents(bars, false);
  const { places, tight, width: least } = roomy.width <= room ? roomy : placeEvents(bars, true);
  const [width, height] = [Math.max(room, least), lanes * LANE];
  const stretch = Math.min(width / least, STRETCH_MAX);
  /** @param {number} event */
  const xOf = (event) => (event === Infinity ? width - 2 : 2 + (places.get(event) ?? 0) * stretch);
  const blamed = bars.find((bar) => bar.blamed);
  return svg(
    "svg",
    { width, height, role: "img", "aria-label": "The operations, by process and in order of time" },
    blamed &&
      svg("rect", {
        class: "window",
        x: xOf(blamed.start),
        width: xOf(blamed.end) - xOf(blamed.start),
        height,
      }),
    Array.from({ length: lanes }, (_, lane) =>
      svg("path", { class: "rail", d: `M0 ${TOP + lane * LANE + BAR / 2}H${width}` }),
    ),
    bars.map((bar) => drawBar(bar, xOf, tight)),
  );
}

/** @param {Bar[]} bars */
function operationsLegend(bars) {
  /** @type {[boolean, string, string][]} */
  const keys = [
    [bars.some(({ pin, blamed }) => pin && !blamed), "info ranked", "Numbers: a legal order up to the fault"],
    [true, "bad", "Cannot be placed"],
    [
      bars.some(({ end }) => end === Infinity),
      "quiet dashed",
      "Outcome unknown: may take effect later, or never",
    ],
  ];
  return h(
    "p",
    { class: "operations-legend" },
    keys.map(([shown, kind, text]) => shown && h("span", { class: kind }, text)),
    "Left to right is the order of events; distances are not times.",
  );
}

/**
 * @param {Explanation} explanation
 * @param {AbortSignal} signal
 */
export function operationsPicture(explanation, signal) {
  const bars = barsOf(explanation);
  const lanes = assignLanes(bars);
  const { element } = canvas(signal, (room) => drawBars(bars, lanes.length, room), {
    class: "operations-plot",
    tabindex: 0,
    role: "group",
    "aria-label": "Timeline",
  });
  const hint = h("p", { class: "note", hidden: true }, "Scroll sideways for the rest.");
  // In a wide picture the fault is at the far end.
  new MutationObserver(() => {
    hint.hidden = element.scrollWidth <= element.clientWidth;
    const blamed = element.querySelector(".operation.bad");
    if (blamed instanceof SVGGElement)
      element.scrollLeft = blamed.getBBox().x + blamed.getBBox().width + GAP - element.clientWidth;
  }).observe(element, { childList: true });
  const names = lanes.map(({ process }) => h("div", {}, `Process ${process}`));
  return [
    h("div", { class: "operations" }, h("div", { class: "operations-names" }, names), element),
    hint,
    operationsLegend(bars),
  ];
}
