// SPDX-License-Identifier: Apache-2.0
// The choice of light, dark or the system's colours.
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { icon } from "./icons.js";

const KEY = "hairspring.theme";
const THEMES = /** @type {const} */ (["light", "dark", "system"]);

const chosen = () => THEMES.find((theme) => theme === localStorage.getItem(KEY)) ?? "system";

export function applyTheme() {
  document.documentElement.dataset.theme = chosen();
}

export function themePicker() {
  const options = THEMES.map((theme) => {
    const change = () => {
      localStorage.setItem(KEY, theme);
      applyTheme();
    };
    const name = `${words(theme)} theme`;
    const input = h("input", {
      type: "radio",
      name: "theme",
      checked: theme === chosen(),
      "aria-label": name,
      change,
    });
    return h("label", { title: name }, input, icon(theme));
  });
  return h("div", { class: "themes", role: "radiogroup", "aria-label": "Theme" }, options);
}
