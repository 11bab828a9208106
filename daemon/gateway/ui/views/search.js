// SPDX-License-Identifier: Apache-2.0
// What an id, a name or a seed stands for. A whole id leads straight to its page.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { to } from "../lib/links.js";
import { card, code, heading, note } from "../parts/layout.js";
import { failureColumns, runColumns, titled } from "../parts/records.js";
import { empty } from "../parts/states.js";
import { table } from "../parts/table.js";

/** @import { Hits } from "../lib/types.js" */
/** @import { Column } from "../parts/table.js" */

// The server refuses any other text.
const SEARCHABLE = /^[\w.:/-]{1,64}$/;

/**
 * @template T
 * @param {string} title
 * @param {T[]} rows
 * @param {Column<T>[]} columns
 */
const group = (title, rows, columns) => (rows.length ? [card(title, table(title, columns, rows))] : []);

/** @param {Hits} hits */
const groups = (hits) => [
  ...group("Runs", hits.runs, runColumns),
  ...group("Failures", hits.failures, failureColumns),
  ...group("Targets", hits.targets, [
    {
      name: "Target",
      kind: "main",
      cell: ({ name, description }) => titled(to.runs({ target: name }), name, description),
    },
  ]),
  ...group("Properties", hits.properties, [
    {
      name: "Property",
      kind: "main",
      cell: ({ run_id, guest }) =>
        titled(to.run(run_id, "properties", { q: guest.id }), guest.id, code(run_id)),
    },
  ]),
  ...group(
    "Trials",
    [...hits.seeds, ...hits.schedules],
    [
      {
        name: "Seed",
        kind: "main",
        cell: ({ run_id, seed }) => titled(to.run(run_id, "trials", { seed }), seed, code(run_id)),
      },
    ],
  ),
];

/** @param {Hits} hits */
const scopeNote = ({ more, scope }) =>
  note([
    more && `Only the first ${scope.per_group} of each kind are shown. `,
    `Seeds are looked for in the newest ${number(scope.recent_runs)} runs, and properties in the newest ${number(scope.property_runs)}.`,
  ]);

/** @type {import("../lib/types.js").View} */
export async function searchView({ query, signal }) {
  const q = query.get("q") ?? "";
  /** @type {Hits | null} */
  const hits = SEARCHABLE.test(q) ? await get("/search", signal, { q }) : null;
  if (hits?.runs[0]?.id === q) location.replace(to.run(q));
  if (hits?.failures[0]?.id === q) location.replace(to.failure(q));
  const found = hits ? groups(hits) : [];
  const none = empty(
    q ? `Nothing matches ${q}` : "Nothing to look for",
    "Give the start of a run's, failure's, bundle's or property's id, a target's name, or a whole seed.",
  );
  return {
    title: "Search",
    content: [
      heading("Search", { below: q && ["Results for ", code(q)] }),
      found.length ? found : h("div", { class: "card" }, none),
      hits && scopeNote(hits),
    ],
  };
}
