// SPDX-License-Identifier: Apache-2.0
// A count that grows, as a line.
import { svg } from "../lib/dom.js";
import { compact } from "../lib/format.js";
import { ticks } from "./canvas.js";

/** @typedef {{x: number, y: number}} Point */

const HEIGHT = 220;
const MARGIN = { left: 44, right: 24, top: 12, bottom: 26 };

/**
 * @param {number} width
 * @param {Point[]} points at least one, in order
 * @param {{name: string, xText: (x: number) => string}} labels
 */
export function growthChart(width, points, { name, xText }) {
  const last = points[points.length - 1];
  const across = ticks(Math.max(last.x, 1), Math.max(2, width / 110), 1).filter((value) => value <= last.x);
  const up = ticks(Math.max(1, ...points.map((point) => point.y)), 4, 1);
  const floor = HEIGHT - MARGIN.bottom;
  /** @param {number} value */
  const x = (value) => MARGIN.left + (value / Math.max(last.x, 1)) * (width - MARGIN.left - MARGIN.right);
  /** @param {number} value */
  const y = (value) => floor - (value / up[up.length - 1]) * (floor - MARGIN.top);
  const line = `M${x(0)} ${floor}${points.map((point) => `L${x(point.x).toFixed(1)} ${y(point.y).toFixed(1)}`).join("")}`;
  return svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": name, class: "growth" },
    up.map((value) => [
      svg("path", { class: "grid", d: `M${MARGIN.left} ${y(value)}H${width - MARGIN.right}` }),
      svg("text", { x: MARGIN.left - 8, y: y(value) + 4, class: "end" }, compact(value)),
    ]),
    across.map((value) =>
      svg("text", { x: x(value), y: HEIGHT - 6, class: "middle" }, value ? xText(value) : "0"),
    ),
    svg("path", { class: "area", d: `${line}V${floor}z` }),
    svg("path", { class: "line", d: line }),
    svg("circle", { class: "dot", cx: x(last.x), cy: y(last.y), r: 4 }),
  );
}
