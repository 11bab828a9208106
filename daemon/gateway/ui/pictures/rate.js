// SPDX-License-Identifier: Apache-2.0
// A sweep's failure rate, with its interval on a scale.
import { h, svg } from "../lib/dom.js";
import { count, number, percent } from "../lib/format.js";
import { canvas, ticks } from "./canvas.js";

/** @import { Rate } from "../lib/types.js" */

const INSET = 24;

/**
 * @param {number} width
 * @param {Rate} rate
 * @param {string} name
 */
function scale(width, rate, name) {
  const [lower, upper] = rate.kind === "rate" ? [rate.lower, rate.upper] : [0, rate.upper_bound];
  const marks = ticks(Math.min(1, upper * 1.4), Math.max(2, Math.min(8, width / 90)));
  /** @param {number} value */
  const x = (value) => INSET + (value / marks[marks.length - 1]) * (width - 2 * INSET);
  return svg(
    "svg",
    {
      width,
      height: 70,
      role: "img",
      "aria-label": name,
      class: `rate ${rate.kind === "rate" ? "bad" : "good"}`,
    },
    svg("rect", { class: "track", x: INSET, y: 14, width: width - 2 * INSET, height: 20, rx: 4 }),
    marks.map((value) => [
      svg("path", { class: "grid", d: `M${x(value)} 38v8` }),
      svg("text", { x: x(value), y: 62, class: "middle" }, `${Number((value * 100).toPrecision(6))}%`),
    ]),
    svg("rect", {
      class: "interval",
      x: x(lower),
      y: 14,
      width: Math.max(2, x(upper) - x(lower)),
      height: 20,
    }),
    svg("path", { class: "whisker", d: `M${x(lower)} 10v28m0-14H${x(upper)}m0-14v28` }),
    rate.kind === "rate" && svg("circle", { class: "dot", cx: x(rate.point), cy: 24, r: 6 }),
  );
}

/**
 * @param {Rate} rate
 * @param {AbortSignal} signal
 */
export function ratePicture(rate, signal) {
  const [figure, text] =
    rate.kind === "rate"
      ? [
          percent(rate.point),
          `${number(rate.k)} of ${count(rate.n, "rated trial")} failed. The 95% interval is ${percent(rate.lower, Math.floor)} to ${percent(rate.upper, Math.ceil)}.`,
        ]
      : [
          `Below ${percent(rate.upper_bound, Math.ceil)}`,
          `None of ${count(rate.n, "rated trial")} failed. This is the upper bound, at 95% confidence.`,
        ];
  return [
    h("div", {}, h("p", { class: "figure" }, figure), h("p", { class: "muted" }, text)),
    canvas(signal, (width) => scale(width, rate, `Failure rate: ${figure}. ${text}`)).element,
  ];
}
