// SPDX-License-Identifier: Apache-2.0
// The form that starts a run.
import { get, post } from "../lib/api.js";
import { budgetOf, budgetText } from "../lib/budget.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { to } from "../lib/links.js";
import { field, refusal } from "../parts/controls.js";
import { heading, link, notice } from "../parts/layout.js";
import { problem } from "../parts/states.js";

/** @import { Budget, Run, Target } from "../lib/types.js" */

const MODES = [
  {
    mode: "search",
    label: "Find a failure",
    text: "Searches until a trial fails, then shrinks it to the steps that matter.",
  },
  {
    mode: "sweep",
    label: "Measure how often",
    text: "Runs every seed of a range, and gives the failure rate with its interval.",
  },
];
/** @type {{key: keyof Budget, label: string}[]} */
const LIMITS = [
  { key: "max_trials", label: "Trials" },
  { key: "wall_secs", label: "Seconds" },
  { key: "max_steps", label: "Steps" },
];

/** @param {string | null} chosen */
function modePicker(chosen) {
  const current = chosen === "sweep" ? chosen : "search";
  const options = MODES.map(({ mode, label, text }) =>
    h(
      "label",
      { class: "option" },
      h("input", { type: "radio", name: "mode", value: mode, checked: mode === current }),
      h("strong", {}, label),
      h("small", {}, text),
    ),
  );
  return h("fieldset", {}, h("legend", {}, "Goal"), h("div", { class: "options" }, options));
}

/**
 * @param {Target[]} targets
 * @param {string | null} chosen
 */
function targetPicker(targets, chosen) {
  const groups = [false, true].map((demo) => {
    const options = targets
      .filter((target) => target.demo === demo)
      .map(({ name }) => h("option", { value: name, selected: name === chosen }, name));
    return options.length > 0 && h("optgroup", { label: demo ? "Demos" : "Configured" }, options);
  });
  return h("select", { id: "target", name: "target" }, groups);
}

/**
 * What the form asks for. The seed stays text, since a number would lose its last digits.
 * @param {HTMLFormElement} form
 */
function readForm(form) {
  const data = new FormData(form);
  /** @param {string} name */
  const text = (name) => String(data.get(name) ?? "").trim();
  /** @type {Budget} */
  const budget = Object.fromEntries(
    LIMITS.filter(({ key }) => text(key)).map(({ key }) => [key, Number(text(key))]),
  );
  return { target: text("target"), mode: text("mode"), seed: text("seed") || undefined, budget };
}

/**
 * The fields of the budget, and a sentence that says what they come to.
 * @param {URLSearchParams} query
 */
function budgetPicker(query) {
  const inputs = LIMITS.map(({ key }) =>
    h("input", {
      id: key,
      name: key,
      value: query.get(key),
      type: "number",
      min: 1,
      max: Number.MAX_SAFE_INTEGER,
    }),
  );
  const fields = LIMITS.map(({ label }, index) => field(label, inputs[index]));
  const sentence = h("p", { class: "note", role: "status" });
  /**
   * @param {Target} target
   * @param {ReturnType<typeof readForm>} asked
   */
  function show(target, { mode, budget }) {
    const defaults = budgetOf(target, mode);
    LIMITS.forEach(({ key }, index) => {
      inputs[index].placeholder = number(defaults[key] ?? 0);
      fields[index].hidden = inputs[index].disabled = defaults[key] === undefined;
    });
    const limits = budgetText(budgetOf({ ...target, budget: { ...target.budget, ...budget } }, mode));
    fill(
      sentence,
      mode === "sweep"
        ? `Up to ${limits}. A sweep that runs out of time gives no rate.`
        : `Up to ${limits}, or until the first failure.`,
    );
  }
  return {
    element: h("fieldset", {}, h("legend", {}, "Budget"), h("div", { class: "options" }, fields), sentence),
    show,
  };
}

/** @type {import("../lib/types.js").View} */
export async function startView({ query, signal, me }) {
  /** @type {{targets: Target[]}} */
  const { targets } = await get("/targets", signal);
  const refused = refusal(me, "Starting a run");
  const wanted = query.get("target");
  const unknown = wanted && !targets.some(({ name }) => name === wanted);
  const about = h("span");
  const budget = budgetPicker(query);
  const seed = h("input", {
    id: "seed",
    name: "seed",
    value: query.get("seed"),
    inputmode: "numeric",
    pattern: "\\s*[0-9]{1,20}\\s*",
    title: "A whole number",
    placeholder: "Random",
    autocomplete: "off",
  });
  const output = h("div", { class: "result" });
  const button = h("button", { class: "button primary" }, "Start run");

  function update() {
    const asked = readForm(form);
    const target = targets.find(({ name }) => name === asked.target);
    if (!target) return;
    fill(about, target.description);
    budget.show(target, asked);
  }

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    try {
      /** @type {{run: Run}} */
      const { run } = await post("/runs", signal, readForm(form));
      location.hash = to.run(run.id);
    } catch (error) {
      fill(output, problem("The run did not start", error));
      button.ariaDisabled = null;
    }
  }

  const controls = h(
    "fieldset",
    { class: "stack roomy" },
    field("Target", targetPicker(targets, wanted), about),
    modePicker(query.get("mode")),
    budget.element,
    field("Seed", seed, "The same seed gives the same run."),
    output,
    h("div", { class: "row" }, button),
  );
  const form = h(
    "form",
    { class: "card padded narrow", "aria-label": "New run", input: update, submit },
    controls,
  );
  update();
  controls.disabled = !!refused;
  return {
    title: "New run",
    content: [
      heading("New run", { above: link(to.runs(), "Runs") }),
      refused && notice("info", "You cannot start a run", refused),
      unknown &&
        notice(
          "warn",
          `This server has no target named ${wanted}`,
          "A command that was tested from a terminal can be run again only from there.",
        ),
      form,
    ],
  };
}
