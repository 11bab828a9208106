// SPDX-License-Identifier: Apache-2.0
// What stands in for content that is loading, absent or out of reach; and times that age.
import { ApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { ago, date, sentence } from "../lib/format.js";
import { icon } from "./icons.js";
import { heading, notice } from "./layout.js";

/** @import { Child } from "../lib/dom.js" */

export const loading = () =>
  h("div", { class: "empty", role: "status" }, icon("busy"), h("p", {}, "Loading…"));

/**
 * @param {string} title
 * @param {Child} text
 * @param {Child} [action]
 */
export const empty = (title, text, action) =>
  h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, text), action);

/**
 * @param {string} title
 * @param {unknown} error
 * @param {() => void} [retry]
 */
export function problem(title, error, retry) {
  const again = retry && h("button", { class: "button", click: () => retry() }, "Try again");
  const text = sentence(error instanceof Error ? error.message : String(error));
  return h("div", { role: "alert" }, notice("bad", title, h("p", {}, text), again));
}

/**
 * The page for a view that could not be built.
 * @param {unknown} error
 * @param {() => void} retry
 */
export function failed(error, retry) {
  if (error instanceof ApiError && error.status === 404) {
    const home = h("a", { class: "button", href: "#/" }, "Go to the overview");
    return {
      title: "Not found",
      content: [
        heading("Not found"),
        h("div", { class: "card" }, empty("Nothing is here", sentence(error.message), home)),
      ],
    };
  }
  return {
    title: "Error",
    content: [heading("Something went wrong"), problem("This page could not be loaded", error, retry)],
  };
}

/**
 * A part of a page that loads, and fails, on its own.
 * @param {string} what
 * @param {() => Promise<Child>} build
 */
export function later(what, build) {
  const box = h("div");
  const load = () => {
    fill(box, loading());
    build().then(
      (content) => fill(box, content),
      (error) => fill(box, h("div", { class: "padded" }, problem(`Could not load ${what}`, error, load))),
    );
  };
  load();
  return box;
}

/** @param {number} time in milliseconds since 1970 */
export const when = (time) =>
  h("time", { datetime: new Date(time).toISOString(), title: date(time) }, ago(time));

export function refreshTimes() {
  for (const element of document.querySelectorAll("time"))
    element.textContent = ago(Date.parse(element.dateTime));
}
