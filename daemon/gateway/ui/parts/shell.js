// SPDX-License-Identifier: Apache-2.0
// What surrounds every page: navigation, search, the theme and the caller.
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { to } from "../lib/links.js";
import { connection } from "../lib/live.js";
import { icon } from "./icons.js";
import { notice } from "./layout.js";
import { themePicker } from "./theme.js";

/** @import { Health, Me } from "../lib/types.js" */

/** @param {AbortSignal} signal */
function searchBox(signal) {
  const input = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search by id, target or seed",
    maxlength: 64,
    required: true,
  });
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    location.hash = to.search(input.value.trim());
  };
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const typing = event.target instanceof Element && event.target.matches("input, select, textarea");
    if (event.key !== "/" || typing || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
    input.select();
  };
  addEventListener("keydown", onKey, { signal });
  return h(
    "form",
    { class: "search", role: "search", submit },
    icon("search"),
    input,
    h("kbd", { "aria-hidden": "true" }, "/"),
  );
}

/** @param {AbortSignal} signal */
function connectionNotice(signal) {
  const box = h("div", { class: "connection", role: "status" });
  const lost = notice("warn", "No answer from the server", "This page may be out of date. Trying again…");
  connection.addEventListener("lost", () => lost.isConnected || box.append(lost), { signal });
  connection.addEventListener("found", () => lost.remove(), { signal });
  return box;
}

/**
 * @param {Me} me
 * @param {() => void} signOut
 */
function caller(me, signOut) {
  if (me.open_mode)
    return h(
      "span",
      { class: "caller", title: "This server has no tokens, and listens only on its own machine" },
      "Local access",
    );
  return [
    h("span", { class: "caller" }, me.label && `${me.label} · `, `${me.role} token`),
    h("button", { class: "button", click: () => signOut() }, "Sign out"),
  ];
}

/**
 * @param {{health: Health, me: Me, sections: typeof import("../routes.js").sections, signal: AbortSignal,
 *   signOut: () => void}} setup
 */
export function buildShell({ health, me, sections, signal, signOut }) {
  const main = h("main", { tabindex: -1 });
  const links = sections.map(({ name, href }) => h("a", { href }, icon(name), words(name)));
  const name = h(
    "span",
    {},
    h("strong", {}, "Hairspring"),
    health.organisation && h("small", {}, health.organisation),
  );
  const content = h(
    "div",
    { class: "shell" },
    h(
      "header",
      { class: "side" },
      h("button", { class: "button skip", click: () => main.focus() }, "Skip to the content"),
      h("a", { class: "brand", href: "#/" }, h("img", { src: "icon.svg", alt: "" }), name),
      h("nav", { "aria-label": "Sections" }, links),
      h("small", { class: "version" }, `Version ${health.version}`),
    ),
    h(
      "section",
      { class: "bar", "aria-label": "Search and settings" },
      searchBox(signal),
      themePicker(),
      caller(me, signOut),
    ),
    h("div", { class: "stage" }, connectionNotice(signal), main),
  );

  /**
   * @param {string} title
   * @param {string} [section]
   */
  function shown(title, section) {
    document.title = [title, health.organisation, "Hairspring"].filter(Boolean).join(" · ");
    links.forEach((link, index) => (link.ariaCurrent = sections[index].name === section ? "page" : null));
  }
  return { content, main, shown };
}
