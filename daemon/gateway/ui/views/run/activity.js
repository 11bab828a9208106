// SPDX-License-Identifier: Apache-2.0
// A run's events, newest first.
import { fill, h } from "../../lib/dom.js";
import { count, duration, number, words } from "../../lib/format.js";
import { note } from "../../parts/layout.js";
import { empty, loading } from "../../parts/states.js";
import { table } from "../../parts/table.js";

/** @import { RunEvent, RunVisit } from "../../lib/types.js" */

const ROWS_MAX = 100;

/** @param {number} [value] */
const known = (value, text = number) => (value === undefined ? "" : text(value));

/** @param {RunEvent} event */
const nameOf = ({ event, data }) => (data.state ? `Ended: ${data.state}` : words(data.phase ?? event));

/** @type {import("../../parts/table.js").Column<RunEvent>[]} */
const COLUMNS = [
  { name: "Event", kind: "main", cell: nameOf },
  { name: "After", kind: "number", cell: ({ data }) => known(data.elapsed_ms, duration) },
  { name: "Trials", kind: "number", cell: ({ data }) => known(data.trials) },
  { name: "Steps", kind: "number minor", cell: ({ data }) => known(data.steps) },
  { name: "Schedules", kind: "number", cell: ({ data }) => known(data.distinct) },
];

/** @param {RunVisit} visit */
export function activityTab({ reply: { run }, onEvents }) {
  const box = h("div", { class: "card" });
  onEvents((events) => {
    if (!events.length)
      return fill(box, run.state === "queued" ? empty("Nothing yet", "The run is in the queue.") : loading());
    const cut =
      events.length > ROWS_MAX &&
      h("div", { class: "table-foot" }, note(`The newest ${ROWS_MAX} of ${count(events.length, "event")}.`));
    fill(box, table("Activity", COLUMNS, events.slice(-ROWS_MAX).reverse()), cut);
  });
  return box;
}
