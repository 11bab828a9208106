// SPDX-License-Identifier: Apache-2.0
// What the pictures share: drawing at the width on offer, so that text keeps its size, and axes.
import { fill, h } from "../lib/dom.js";

/**
 * @param {AbortSignal} signal
 * @param {(width: number) => import("../lib/dom.js").Child} draw
 * @param {import("../lib/dom.js").Attributes} attributes
 */
export function canvas(signal, draw, attributes = {}) {
  const element = h("div", { class: "picture", ...attributes });
  let width = 0;
  const redraw = () => void (width && fill(element, draw(width)));
  // Drawing changes the height, which an observer must not do from within its own call.
  const observer = new ResizeObserver(() =>
    requestAnimationFrame(() => {
      if (element.clientWidth === width) return;
      width = element.clientWidth;
      redraw();
    }),
  );
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
  return { element, redraw };
}

/**
 * Round values from 0 to the first at or above most.
 * @param {number} most above 0
 * @param {number} steps roughly how many
 */
export function ticks(most, steps, smallest = 0) {
  const rough = Math.max(most / steps, smallest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) =>
    Number((index * step).toPrecision(12)),
  );
}
