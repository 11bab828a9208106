// SPDX-License-Identifier: Apache-2.0
// The list of failures.
import { h } from "../lib/dom.js";
import { to } from "../lib/links.js";
import { filterBar } from "../parts/controls.js";
import { heading } from "../parts/layout.js";
import { failureColumns } from "../parts/records.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const FILTERS = [
  {
    name: "status",
    label: "Confirmation",
    choices: ["candidate", "rerun_repeated", "confirmed", "verified", "control_failed", "not_reproducible"],
  },
  { name: "run", label: "Run id" },
];

/** @type {import("../lib/types.js").View} */
export async function failuresView({ query, signal }) {
  const none = query.size
    ? empty("No failure matches", "Clear the filters to see them all.")
    : empty(
        "No failures",
        "When a run finds one, it appears here with its shortest steps and a bundle that replays it.",
      );
  const list = await pagedTable({
    route: "/failures",
    key: "failures",
    query: Object.fromEntries(query),
    signal,
    columns: failureColumns,
    none,
    live: true,
  });
  return {
    title: "Failures",
    content: [
      heading("Failures", { below: "Each was repeated in a fresh process before it was reported." }),
      h("div", { class: "card" }, filterBar(to.failures(), query, FILTERS), list),
    ],
  };
}
