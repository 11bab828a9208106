// SPDX-License-Identifier: Apache-2.0
// How runs and failures are named and listed, wherever they appear.
import { h } from "../lib/dom.js";
import { duration, number, sentence, words } from "../lib/format.js";
import { to } from "../lib/links.js";
import { icon } from "./icons.js";
import { badge, code, link, muted } from "./layout.js";
import { when } from "./states.js";

/** @import { FailureRecord, Run } from "../lib/types.js" */
/** @import { Column } from "./table.js" */

/** @param {Run} run */
export const isActive = (run) => run.state === "queued" || run.state === "running";

/**
 * The message without its account of the shrinking, which has a place of its own.
 * @param {FailureRecord} failure
 */
export const headline = (failure) =>
  sentence(failure.message ?? "A failure").replace(/; shrunk from \d+ to \d+ \w+$/, "");

/** @param {import("../lib/api.js").Query} [query] */
export const newRunButton = (query) =>
  h("a", { class: "button primary", href: to.start(query) }, icon("plus"), "New run");

/**
 * @param {string} href
 * @param {string} title
 * @param {import("../lib/dom.js").Child} detail
 */
export const titled = (href, title, detail) => [
  h("a", { href, class: "title" }, title),
  h("small", {}, detail),
];

/**
 * A run's counts are stored when it ends.
 * @param {(run: Run) => string} text
 */
const onceEnded = (text) => (/** @type {Run} */ run) => (isActive(run) ? muted("–") : text(run));

/** @type {Column<Run>[]} */
export const runColumns = [
  { name: "Run", kind: "main", cell: (run) => titled(to.run(run.id), run.target, code(run.id)) },
  { name: "State", cell: (run) => badge(run.state) },
  { name: "Mode", kind: "minor", cell: (run) => words(run.mode) },
  { name: "Trials", kind: "number", cell: onceEnded((run) => number(run.trials)) },
  { name: "Schedules", kind: "number minor", cell: onceEnded((run) => number(run.distinct_schedules)) },
  {
    name: "Took",
    kind: "number minor",
    cell: onceEnded((run) =>
      run.started_at && run.finished_at ? duration(run.finished_at - run.started_at) : "–",
    ),
  },
  { name: "Created", cell: (run) => when(run.created_at) },
];

/** @type {Column<FailureRecord>[]} */
export const failureColumns = [
  {
    name: "Failure",
    kind: "main",
    cell: (failure) => titled(to.failure(failure.id), headline(failure), code(failure.id)),
  },
  { name: "Target", kind: "minor", cell: (failure) => link(to.run(failure.run_id), failure.target) },
  { name: "Confirmation", cell: (failure) => badge(failure.finding?.status ?? "candidate") },
  { name: "Steps", kind: "number", cell: (failure) => number(failure.shrunk_len ?? 0) },
  { name: "Found", cell: (failure) => when(failure.created_at) },
];
