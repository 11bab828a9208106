// SPDX-License-Identifier: Apache-2.0
// A sequence diagram: a line down for each actor, a row for each step, and an arrow from each send to its
// delivery. The list of steps beside it has the words.
import { svg } from "../lib/dom.js";
import { clip } from "../lib/format.js";

/** @import { Turn, Walk } from "../lib/types.js" */
/** @typedef {{from: number, to: number, message: string, sentRow: number, endRow?: number, lost?: boolean}} Flight */

// Also in explore.css.
const ROW_HEIGHT = 54;
const HEAD_HEIGHT = 34;

const LANE_WIDTH = 68;
const DOT_RADIUS = 5;
const STUB_LENGTH = 26;

/**
 * Pairs each delivery with the first send of that message that is still in flight. A duplicate comes from the
 * last one.
 * @param {Turn[][]} rows
 */
function flightsOf(rows) {
  /** @type {Flight[]} */
  const flights = [];
  for (const [row, turns] of rows.entries())
    for (const { kind, actor, from, message, sent } of turns) {
      const alike = flights.filter((one) => one.from === from && one.to === actor && one.message === message);
      const end = { endRow: row, lost: kind === "drop" };
      const waiting = alike.find(({ endRow }) => endRow === undefined);
      if (waiting) Object.assign(waiting, end);
      else if (alike.length) flights.push({ ...alike[alike.length - 1], ...end });
      flights.push(...sent.map((one) => ({ ...one, from: actor, sentRow: row })));
    }
  return flights;
}

/** @param {number} actor */
const xOf = (actor) => (actor + 0.5) * LANE_WIDTH;

/** @param {number} row */
const yOf = (row) => HEAD_HEIGHT + (row + 0.5) * ROW_HEIGHT;

/** @param {number} actor */
export const laneClass = (actor) => `lane-${actor % 6}`;

/**
 * @param {number} x
 * @param {number} y
 */
const cross = (x, y) => svg("path", { class: "cross", d: `M${x - 5} ${y - 5}l10 10m0-10l-10 10` });

/**
 * One that has not arrived is a stub that points its way.
 * @param {Flight} flight
 * @param {number} at
 */
function arrow({ from, to, message, sentRow, endRow, lost }, at) {
  const [x, y] = [xOf(from), yOf(sentRow)];
  const [across, down] = [xOf(to) - x, yOf(endRow ?? sentRow + 1) - y];
  const whole = Math.hypot(across, down);
  const length = endRow === undefined ? STUB_LENGTH : whole - DOT_RADIUS - (lost ? 6 : 2);
  const degrees = (Math.atan2(down, across) * 180) / Math.PI;
  const marks = [
    laneClass(from),
    (endRow === undefined || lost) && "open",
    (endRow ?? sentRow) > at && "later",
  ];
  return svg(
    "g",
    {
      class: `flight ${marks.filter(Boolean).join(" ")}`,
      transform: `translate(${x} ${y}) rotate(${degrees})`,
    },
    svg("title", {}, message),
    svg("path", { class: "shaft", d: `M0 0H${length}` }),
    svg("path", { d: `M${length - 6} -3.5l6 3.5l-6 3.5` }),
  );
}

/**
 * @param {Turn} turn
 * @param {number} row
 * @param {number} at
 */
function mark({ kind, actor }, row, at) {
  const [x, y] = [xOf(actor), yOf(row)];
  return svg(
    "g",
    { class: `turn ${kind} ${laneClass(actor)}${row > at ? " later" : ""}` },
    kind === "crash" || kind === "drop" ? cross(x, y) : svg("circle", { cx: x, cy: y, r: DOT_RADIUS }),
  );
}

/**
 * The line has a gap while its actor is down.
 * @param {string} name
 * @param {number} actor
 * @param {Turn[][]} rows
 */
function lifeline(name, actor, rows) {
  let path = `M${xOf(actor)} ${HEAD_HEIGHT}`;
  let down = false;
  for (const [row, [turn]] of rows.entries()) {
    if (turn?.actor !== actor || !["crash", "recover"].includes(turn.kind)) continue;
    down = turn.kind === "crash";
    path += `${down ? "L" : "M"}${xOf(actor)} ${yOf(row)}`;
  }
  if (!down) path += `V${yOf(rows.length - 0.5)}`;
  const [role, number] = [name.replace(/ \d+$/, ""), String(actor)];
  return svg(
    "g",
    { class: `lifeline ${laneClass(actor)}` },
    svg("text", { class: "middle", x: xOf(actor), y: HEAD_HEIGHT - 10 }, `${clip(role, 6)} ${number}`),
    svg("path", { d: path }),
  );
}

/** @param {Walk} walk of a model that has actors */
export function sequence({ start, steps, place }) {
  const actors = place.actors ?? [];
  const rows = [start.turns ?? [], ...steps.map(({ turn }) => (turn ? [turn] : []))];
  const size = { width: actors.length * LANE_WIDTH, height: yOf(rows.length - 0.5) };
  return svg(
    "svg",
    { class: "sequence", ...size, role: "img", "aria-label": "Sequence diagram of the steps that follow" },
    actors.map(({ name }, actor) => lifeline(name, actor, rows)),
    flightsOf(rows).map((flight) => arrow(flight, place.at)),
    rows.map((turns, row) => turns.map((turn) => mark(turn, row, place.at))),
  );
}
