// SPDX-License-Identifier: Apache-2.0
// Line icons on a grid of 16.
import { svg } from "../lib/dom.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";
const PATHS = {
  overview: "M2 2h5v6H2zM9.5 2H14v3.5H9.5zM9.5 8H14v6H9.5zM2 10.5h5V14H2z",
  runs: "M4.5 2.5v11l9-5.5z",
  failures: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
  histories: "M2 2.5h7v3H2zM6 6.5h8v3H6zM3.5 10.5h6v3h-6z",
  targets: `${RING}M8 5.5a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5`,
  workers: "M2 2.5h12V7H2zM2 9h12v4.5H2zM4.5 4.75h.01M4.5 11.25h.01",
  glossary: "M8 4C6.5 2.75 4 2.5 2 3v10c2-.5 4.5-.25 6 1c1.5-1.25 4-1.5 6-1V3c-2-.5-4.5-.25-6 1v10",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.5 10.5l3.5 3.5",
  plus: "M8 3v10M3 8h10",
  replay: "M2.5 8a5.5 5.5 0 1 0 1.8-4.1L2.5 5.5M2.5 2.25V5.5h3.25",
  copy: "M5.5 5.5H14V14H5.5zM10.5 3V2H2v8.5h1",
  download: "M8 2v8.5M4.5 7L8 10.5L11.5 7M2.5 13.5h11",
  stop: "M4 4h8v8H4z",
  good: `${RING}M5.25 8.25l2 2l3.5-4`,
  bad: `${RING}M5.75 5.75l4.5 4.5M10.25 5.75l-4.5 4.5`,
  warn: `${RING}M8 4.75v3.75M8 11v.01`,
  info: `${RING}M8 7.5v3.75M8 5v.01`,
  quiet: `${RING}M5.5 8h5`,
  busy: "M8 1.75a6.25 6.25 0 1 0 6.25 6.25",
  light:
    "M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5M8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1",
  dark: "M13.75 9.5A6 6 0 1 1 6.5 2.25a5.25 5.25 0 0 0 7.25 7.25",
  system: "M2 3h12v8H2zM5.5 14h5M8 11v3",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  svg(
    "svg",
    { class: `icon icon-${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }),
  );
