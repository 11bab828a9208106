// SPDX-License-Identifier: Apache-2.0
// What needs attention: the targets whose latest verdict is not a pass, and what is under way.
import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, number, words } from "../lib/format.js";
import { to } from "../lib/links.js";
import { poll } from "../lib/live.js";
import { badge, card, heading, link, note, tiles, toneOf } from "../parts/layout.js";
import { headline, isActive, newRunButton, runColumns, titled } from "../parts/records.js";
import { empty, when } from "../parts/states.js";
import { table } from "../parts/table.js";

/** @import { FailureRecord, Run, View } from "../lib/types.js" */
/** @typedef {{runs: Run[], next_cursor?: string, failures: FailureRecord[]}} Recent */

const RUNS_READ = 200;
const RUNS_SHOWN = 6;
const HISTORY = 12;

/**
 * Each target's ended runs, newest first. A cancelled run says nothing about its target.
 * @param {Run[]} runs
 */
function histories(runs) {
  /** @type {Map<string, Run[]>} */
  const found = new Map();
  for (const run of runs.filter((one) => !isActive(one) && one.state !== "cancelled")) {
    const key = JSON.stringify([run.project, run.target]);
    found.set(key, [...(found.get(key) ?? []), run]);
  }
  return [...found.values()];
}

/** @param {Run[]} runs newest first */
function historyBars(runs) {
  const shown = runs.slice(0, HISTORY).reverse();
  const name = `Oldest first: ${shown.map((run) => run.state).join(", ")}`;
  return h(
    "span",
    { class: "history", role: "img", "aria-label": name },
    shown.map((run) => h("i", { class: toneOf(run.state), title: words(run.state) })),
  );
}

/**
 * @param {Run[][]} troubled
 * @param {FailureRecord[]} failures
 */
function attentionTable(troubled, failures) {
  /** @param {Run[]} runs */
  function subject([run]) {
    const failure = failures.find((one) => one.run_id === run.id);
    return failure
      ? titled(to.failure(failure.id), run.target, headline(failure))
      : titled(to.run(run.id), run.target, run.error);
  }
  return table(
    "Targets that need attention",
    [
      { name: "Target", kind: "main", cell: subject },
      { name: "Latest run", cell: ([run]) => badge(run.state) },
      { name: "History", kind: "minor", cell: historyBars },
      { name: "Created", cell: ([run]) => when(run.created_at) },
    ],
    troubled,
  );
}

/** @param {Recent} recent */
function board({ runs, next_cursor, failures }) {
  if (!runs.length) {
    const text =
      "A run tries many schedules of a target, and keeps any failure as a file that replays. The demos need no set-up.";
    return h(
      "div",
      { class: "card" },
      empty("No runs yet", text, link(to.start({ target: "pubsub-buggy" }), "Find the bug in a demo")),
    );
  }
  const targets = histories(runs);
  const troubled = targets.filter(([run]) => run.state !== "passed");
  const failing = troubled.filter(([run]) => run.state === "failed").length;
  const unsettled = troubled.length - failing;
  const active = runs.filter(isActive);
  const queued = active.filter((run) => run.state === "queued").length;
  const calm = empty(
    "Nothing needs attention",
    targets.length ? "The latest run of each target passed." : "No run has reached a verdict yet.",
  );
  return [
    tiles([
      {
        name: "Failing",
        value: number(failing),
        note: `of ${count(targets.length, "target")}`,
        tone: failing ? "bad" : undefined,
      },
      {
        name: "No verdict",
        value: number(unsettled),
        note: "inconclusive or broken off",
        tone: unsettled ? "warn" : undefined,
      },
      { name: "Passing", value: number(targets.length - troubled.length), note: "within their budgets" },
      { name: "Running", value: number(active.length - queued), note: `${number(queued)} queued` },
    ]),
    card(
      "Needs attention",
      troubled.length ? attentionTable(troubled, failures) : calm,
      link(to.failures(), "All failures"),
    ),
    card(
      "Recent runs",
      table("Recent runs", runColumns, runs.slice(0, RUNS_SHOWN)),
      link(to.runs(), "All runs"),
    ),
    next_cursor && note(`This page covers the newest ${runs.length} runs.`),
  ];
}

/** @type {View} */
export async function overviewView({ signal }) {
  /** @returns {Promise<Recent>} */
  async function read() {
    const [runs, { failures }] = await Promise.all(
      ["/runs", "/failures"].map((route) => get(route, signal, { limit: RUNS_READ })),
    );
    return { ...runs, failures };
  }
  const first = await read();
  const box = h("div", { class: "stack" }, board(first));
  void poll(signal, first, read, (recent) => fill(box, board(recent)));
  return {
    title: "Overview",
    content: [
      heading("Overview", { below: "Each target, by its latest run.", actions: newRunButton() }),
      box,
    ],
  };
}
