// SPDX-License-Identifier: Apache-2.0
// The queue, and who works on it.
import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { to } from "../lib/links.js";
import { poll } from "../lib/live.js";
import { badge, card, code, heading, link, muted, tiles } from "../parts/layout.js";
import { empty } from "../parts/states.js";
import { table } from "../parts/table.js";

/** @import { Worker, Workers } from "../lib/types.js" */

/** @type {import("../parts/table.js").Column<Worker>[]} */
const COLUMNS = [
  { name: "Worker", kind: "main", cell: ({ name }) => h("strong", {}, name) },
  { name: "State", cell: ({ state }) => badge(state) },
  { name: "Capacity", cell: ({ max_running }) => `${count(max_running, "job")} at once` },
  {
    name: "Working on",
    cell: ({ current_jobs: jobs }) =>
      jobs.length
        ? jobs.map((job) => h("div", {}, link(to.run(job.run_id), code(job.run_id))))
        : muted("No run"),
  },
];

/** @param {Workers} reply */
const board = ({ queue, workers }) => [
  tiles([
    { name: "Running", value: number(queue.running), note: "runs, replays and confirmations" },
    { name: "Queued", value: number(queue.queued), note: "the oldest goes first" },
  ]),
  card(
    "Workers",
    workers.length
      ? table("Workers", COLUMNS, workers)
      : empty("No workers", "Queued runs wait until there is one."),
  ),
];

/** @type {import("../lib/types.js").View} */
export async function workersView({ signal }) {
  /** @returns {Promise<Workers>} */
  const read = () => get("/workers", signal);
  const first = await read();
  const box = h("div", { class: "stack" }, board(first));
  void poll(signal, first, read, (reply) => fill(box, board(reply)));
  return {
    title: "Workers",
    content: [heading("Workers", { below: "Every job runs in a sandbox on the server's own machine." }), box],
  };
}
