// SPDX-License-Identifier: Apache-2.0
// The list of runs.
import { h } from "../lib/dom.js";
import { to } from "../lib/links.js";
import { filterBar } from "../parts/controls.js";
import { heading } from "../parts/layout.js";
import { newRunButton, runColumns } from "../parts/records.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const FILTERS = [
  {
    name: "state",
    label: "State",
    choices: ["queued", "running", "passed", "failed", "inconclusive", "error", "cancelled", "interrupted"],
  },
  { name: "mode", label: "Mode", choices: ["search", "sweep", "check"] },
  { name: "target", label: "Target" },
];

/** @type {import("../lib/types.js").View} */
export async function runsView({ query, signal }) {
  const none = query.size
    ? empty("No run matches", "A target's name must be given in full.")
    : empty("No runs yet", "Runs started here, from a terminal or by an agent all appear in this list.");
  const list = await pagedTable({
    route: "/runs",
    key: "runs",
    query: Object.fromEntries(query),
    signal,
    columns: runColumns,
    none,
    live: true,
  });
  return {
    title: "Runs",
    content: [
      heading("Runs", { below: "Newest first.", actions: newRunButton() }),
      h("div", { class: "card" }, filterBar(to.runs(), query, FILTERS), list),
    ],
  };
}
