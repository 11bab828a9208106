// SPDX-License-Identifier: Apache-2.0
// A history's report. `hairspringctl history --html` embeds this file, so each import is one line.
import { h } from "../lib/dom.js";
import { linesText, operationsPicture, operationText } from "../pictures/operations.js";

/** @import { Explanation, HistoryReport, SetFull } from "../lib/types.js" */

const VERDICTS = {
  valid: ["good", "Valid"],
  invalid: ["bad", "Invalid"],
  unknown: ["warn", "Unknown"],
  error: ["warn", "Error"],
};

/** @param {number} count */
const operationCount = (count) => `${count.toLocaleString("en")} operation${count === 1 ? "" : "s"}`;

/** @param {HistoryReport} report */
export function historyVerdict({ verdict, message, model, consistency }) {
  const [tone, title] = VERDICTS[verdict];
  return h(
    "p",
    { class: `history-verdict ${tone}` },
    h("strong", {}, title),
    h(
      "span",
      {},
      message,
      h(
        "small",
        {},
        `Checked against ${model}`,
        consistency &&
          (consistency === "sequential" ? ", for sequential consistency" : ", for linearizability"),
      ),
    ),
  );
}

/** @param {SetFull} set */
function setFigures(set) {
  /** @type {[string, number, {element: string}[]?][]} */
  const figures = [
    ["Attempted", set.attempt_count],
    ["Stable", set.stable_count],
    ["Lost", set.lost_count, set.lost],
    ["Never read", set.never_read_count, set.never_read],
    ["Stale", set.stale_count, set.stale],
    ["Duplicated", set.duplicated_count, set.duplicated],
  ];
  const latencies = Object.entries({ Stable: set.stable_latency_ms, Lost: set.lost_latency_ms });
  return [
    h(
      "dl",
      { class: "history-figures" },
      figures.map(([name, count, elements = []]) => {
        const some = elements.slice(0, 4).map(({ element }) => element);
        return h(
          "div",
          {},
          h("dt", {}, name),
          h("dd", {}, h("strong", {}, count.toLocaleString("en"))),
          some.length > 0 &&
            h(
              "dd",
              { class: "note" },
              count > 1 ? "elements " : "element ",
              h("code", {}, some.join(", ")),
              count > some.length && ", …",
            ),
        );
      }),
    ),
    latencies.map(
      ([name, ms]) =>
        ms &&
        h(
          "p",
          { class: "note" },
          `${name} latency in ms: min ${ms.min}, p50 ${ms.p50}, p95 ${ms.p95}, p99 ${ms.p99}, max ${ms.max}`,
        ),
    ),
  ];
}

/**
 * @param {Explanation} explanation
 * @param {boolean} isRange whether the results are the lowest and the highest
 */
function possibleResults({ operations, culprit, could_return, could_return_omitted }, isRange) {
  const result = operations.find(({ index }) => index === culprit)?.result;
  const values = could_return.map((value, index) => [
    index > 0 && (isRange ? " to " : " or "),
    h("code", {}, value),
  ]);
  return (
    !!result &&
    values.length > 0 &&
    h(
      "p",
      { class: "history-results" },
      "It returned ",
      h("code", { class: "bad" }, result),
      ". At that point of the whole history it could have returned ",
      values,
      could_return_omitted > 0 && ` or ${could_return_omitted} more`,
      ".",
    )
  );
}

/** @param {Explanation} explanation */
const operationList = ({ operations, culprit }) =>
  h(
    "details",
    {},
    h("summary", {}, "The operations as text"),
    h(
      "ol",
      {},
      operations.map((operation) =>
        h(
          "li",
          {},
          h("span", { class: "muted" }, `Process ${operation.process}, ${linesText(operation)}: `),
          h("code", {}, operationText(operation)),
          operation.type !== "ok" && (operation.type === "fail" ? " (failed)" : " (outcome unknown)"),
          operation.index === culprit && " (cannot be placed)",
        ),
      ),
    ),
  );

/**
 * @param {HistoryReport} report
 * @param {Explanation} explanation
 */
function shrinking({ operation_count }, { operations, operations_omitted, complete }) {
  const kept = (operations.length + operations_omitted).toLocaleString("en");
  return h(
    "h3",
    {},
    `Shown by ${kept} of its ${operationCount(operation_count)}`,
    !complete && " (shrinking was cut short)",
    operations_omitted > 0 && `, of which ${operations.length} are drawn`,
  );
}

/**
 * @param {HistoryReport} report
 * @param {AbortSignal} signal
 */
export function historyEvidence(report, signal) {
  const { explanation, set_full } = report;
  return [
    set_full && setFigures(set_full),
    explanation &&
      h(
        "div",
        { class: "history-evidence" },
        shrinking(report, explanation),
        operationsPicture(explanation, signal),
        possibleResults(explanation, report.model === "counter"),
        operationList(explanation),
      ),
  ];
}
