// SPDX-License-Identifier: Apache-2.0
// Fills the page of `history --html`: a section for each history, with those that are not valid first.
/* global document */
import { fill, h } from "../../../daemon/gateway/ui/lib/dom.js";
import { historyEvidence, historyVerdict } from "../../../daemon/gateway/ui/parts/history.js";

const RANKS = ["invalid", "error", "unknown", "valid"];
const reports = JSON.parse(document.getElementById("reports").textContent);
const { signal } = new AbortController();

const counts = RANKS.map((verdict) => [reports.filter((one) => one.verdict === verdict).length, verdict]);
const summary = counts.flatMap(([count, verdict]) => (count > 0 ? `${count} ${verdict}` : [])).join(", ");

fill(
  document.querySelector("main"),
  h(
    "header",
    {},
    h("h1", {}, reports.length === 1 ? "History" : `${reports.length} histories`),
    h("p", { class: "muted" }, reports.length > 1 && `${summary}. `, "Checked by Hairspring."),
  ),
  RANKS.flatMap((verdict) => reports.filter((one) => one.verdict === verdict)).map((report) =>
    h(
      "section",
      {},
      h("h2", {}, report.name === "-" ? "Standard input" : report.name),
      historyVerdict(report),
      historyEvidence(report, signal),
    ),
  ),
);
