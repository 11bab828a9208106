// SPDX-License-Identifier: Apache-2.0
// What the pages' words mean. Each term has an address.
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { to } from "../lib/links.js";
import { heading } from "../parts/layout.js";

const TERMS = {
  budget:
    "The trials, steps and time that a run may use. It ends when the first of them runs out. Shrinking comes on top.",
  bundle:
    "A small text file that holds a failure's seed and choices, and a record of the program and host. It replays the failure anywhere that the target builds.",
  candidate:
    "A failure that has not been through a confirmation. It has already been repeated once, in a fresh process.",
  confirmation:
    "Further checks that a failure is real: its seed is run again several times, and its bundle is replayed. If both pass it is confirmed; if either fails it is not reproducible.",
  failure:
    "A trial that went wrong and did so again in a fresh process: a failed assertion or property, a bad exit status, a crash, a deadlock or a hang.",
  history:
    "What clients asked of a system and what they saw. It is linearizable if a model could give the same results, with each operation taking effect at one moment between its start and its end.",
  identity: "A failure's kind with its property or place. Shrinking keeps it, and a replay compares it.",
  inconclusive: "A run that gives no verdict, as when most of its trials are unrated. It is not a pass.",
  interval:
    "The range that a sweep's true rate lies in, at 95% confidence. More trials narrow it. If no trial failed, there is only an upper bound.",
  model:
    "A state machine that stands for a system. Hairspring chooses its actions and checks its properties after each.",
  preemption:
    "A point at which Hairspring stops a thread that could have gone on, and runs another. Most races need only one or two.",
  property:
    "A claim that a target makes, such as that something always holds or sometimes happens. One that no trial reached is unmet, which fails nothing but shows a gap in the test.",
  rate: "The share of a sweep's rated trials that failed. The scheduler looks for trouble, so it compares builds and does not predict production.",
  replay:
    "Running a bundle's choices again. If the program has changed, Hairspring also searches near them, and says whether the failure is still there.",
  run: "One search or sweep of one target.",
  schedule:
    "The order in which a trial's threads or actors took their turns. A run that saw more distinct schedules explored more.",
  search: "A run that looks for a failure, builds on what its trials find, and stops at the first.",
  seed: "The 64-bit number from which a run draws every choice. The same seed gives the same run.",
  shrinking:
    "Removing choices from a failure for as long as it still happens. Every step that remains is needed.",
  sweep: "A run that tries every seed of a range, each on its own, to measure how often the target fails.",
  target: "A program or a model that the server's configuration names.",
  trial: "One execution of a target, under one schedule. It passes, fails or is unrated.",
  unrated:
    "A trial that neither passed nor failed: it timed out, met a limit, or did something that Hairspring cannot control. It counts for nothing.",
  worker: "What takes jobs from the queue and runs them, each in a sandbox.",
};

/** @type {import("../lib/types.js").View} */
export function glossaryView({ params }) {
  const entries = Object.entries(TERMS).map(([term, text]) => {
    const chosen = term === params.term;
    return h(
      "div",
      { class: chosen && "chosen" },
      h("dt", {}, h("a", { href: to.term(term), "data-focus": chosen }, words(term))),
      h("dd", {}, text),
    );
  });
  return {
    title: "Glossary",
    content: [
      heading("Glossary", { below: "What the words on these pages mean." }),
      h("dl", { class: "card glossary" }, entries),
    ],
  };
}
