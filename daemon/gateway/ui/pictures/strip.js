// SPDX-License-Identifier: Apache-2.0
// A sweep's trials in the order of their seeds, a cell for each or for several.
import { h, svg } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { canvas } from "./canvas.js";

const PITCH = { least: 5, most: 12 };
const HEIGHT_MAX = 160;

/** @param {string} codes a letter for each trial of one cell */
const toneOfCell = (codes) => (codes.includes("v") ? "bad" : /^p+$/.test(codes) ? "good" : "warn");

/**
 * @param {string} codes
 * @param {boolean} cut whether more trials follow these
 * @param {AbortSignal} signal
 */
export function stripPicture(codes, cut, signal) {
  /** @param {number} width */
  function draw(width) {
    // Cells shrink before they are shared, since the worst of several overstates the rate.
    const fitting = Math.floor(0.9 * Math.sqrt((width * HEIGHT_MAX) / codes.length));
    const pitch = Math.min(PITCH.most, Math.max(PITCH.least, fitting));
    const across = Math.max(1, Math.floor(width / pitch));
    const each = Math.ceil(codes.length / (across * Math.floor(HEIGHT_MAX / pitch)));
    const cells = Array.from({ length: Math.ceil(codes.length / each) }, (_, index) =>
      svg("rect", {
        class: toneOfCell(codes.slice(index * each, (index + 1) * each)),
        x: (index % across) * pitch,
        y: Math.floor(index / across) * pitch,
        width: pitch * 0.8,
        height: pitch * 0.8,
        rx: pitch / 6,
      }),
    );
    const name = `${number(codes.split("v").length - 1)} of ${count(codes.length, "trial")} failed`;
    return [
      svg(
        "svg",
        {
          class: "strip",
          width,
          height: Math.ceil(cells.length / across) * pitch,
          role: "img",
          "aria-label": name,
        },
        cells,
      ),
      h(
        "p",
        { class: "legend" },
        h("span", { class: "key good" }, "Passed"),
        h("span", { class: "key bad" }, "Failed"),
        h("span", { class: "key warn" }, "Unrated"),
        each > 1 ? `A cell shows the worst of ${each} trials.` : "A cell is one trial.",
        cut && ` These are the first ${number(codes.length)}.`,
      ),
    ];
  }
  return canvas(signal, draw).element;
}
