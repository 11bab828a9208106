// SPDX-License-Identifier: Apache-2.0
// Buttons that call the server, fields, and filters that live in the address.
import { withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { icon } from "./icons.js";
import { problem } from "./states.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Me } from "../lib/types.js" */

/**
 * Why the caller may not do something that needs the run role, if so.
 * @param {Me} me
 * @param {string} deed
 */
export const refusal = (me, deed) =>
  me.can.run ? undefined : `Your token has the ${me.role} role. ${deed} needs the run role.`;

/**
 * A button whose work takes a while. It keeps the focus meanwhile, which a disabled one would lose.
 * @param {{label: string, icon?: import("./icons.js").IconName, primary?: boolean, refused?: string,
 *   output: Element, work: () => Promise<Child | void>}} setup output gets what work returns, or its error
 */
export function action({ label, icon: name, primary, refused, output, work }) {
  const face = () => [name && icon(name), label];
  async function click() {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    fill(button, icon("busy"), label);
    try {
      fill(output, (await work()) ?? null);
    } catch (error) {
      fill(output, problem(`${label} did not work`, error));
    }
    button.ariaDisabled = null;
    fill(button, face());
  }
  const id = `do-${label.toLowerCase().replaceAll(" ", "-")}`;
  const button = h(
    "button",
    {
      id,
      type: "button",
      class: primary ? "button primary" : "button",
      disabled: !!refused,
      title: refused,
      click,
    },
    face(),
  );
  return button;
}

/** Where an action's result goes, and is read out. */
export const resultBox = () => h("div", { class: "result", role: "status" });

/**
 * @param {string} label
 * @param {HTMLElement} control which has an id
 * @param {Child} [hint]
 */
export function field(label, control, hint) {
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div",
    { class: "field" },
    h("label", { for: control.id }, label),
    control,
    hint && h("small", { id: `${control.id}-hint` }, hint),
  );
}

/**
 * @param {string} base the page's address
 * @param {URLSearchParams} query
 * @param {{name: string, label: string, choices?: string[]}[]} filters one with no choices takes text
 */
export function filterBar(base, query, filters) {
  /** @param {Event} event */
  function apply(event) {
    event.preventDefault();
    location.hash = withQuery(
      base,
      Object.fromEntries(controls.map((control) => [control.name, control.value.trim()])),
    );
  }
  const controls = filters.map(({ name, choices }) => {
    const value = query.get(name) ?? "";
    const common = { id: `filter-${name}`, name };
    if (!choices) return h("input", { ...common, value, type: "search", autocomplete: "off" });
    const options = [...new Set(["", ...choices, value])].map((choice) =>
      h("option", { value: choice, selected: choice === value }, words(choice) || "All"),
    );
    return h("select", common, options);
  });
  return h(
    "form",
    { class: "filters", "aria-label": "Filters", change: apply, submit: apply },
    filters.map(({ label }, index) => field(label, controls[index])),
    query.size > 0 && h("a", { href: base }, "Clear filters"),
  );
}
