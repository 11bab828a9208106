// SPDX-License-Identifier: Apache-2.0
// Shows the view that the address's fragment names, and ends the one before.
import { failed, loading } from "../parts/states.js";
import { ApiError } from "./api.js";
import { fill } from "./dom.js";
import { reportConnection } from "./live.js";

/** @import { Me, Page, View } from "./types.js" */
/** @typedef {{pattern: RegExp, view: View, section?: string}} Route */

// A quick reply replaces the old page directly, with no flash of the loading state.
const PATIENCE_MS = 200;

/**
 * @param {Route | undefined} route
 * @param {string} path
 * @param {Omit<import("./types.js").Visit, "params">} visit
 * @returns {Promise<Page>}
 */
async function build(route, path, visit) {
  try {
    if (!route) throw new ApiError(404, "There is no page at this address.");
    const parts = Object.entries(route.pattern.exec(path)?.groups ?? {});
    const params = Object.fromEntries(parts.map(([name, part]) => [name, decodeURIComponent(part ?? "")]));
    return await route.view({ ...visit, params });
  } catch (error) {
    return failed(error, visit.refresh);
  }
}

/**
 * A tab or a filter keeps the focus. Otherwise it goes to what the view asks for, or to the heading.
 * @param {HTMLElement} main
 * @param {string | undefined} id of the control that had it
 */
function placeFocus(main, id) {
  const wanted = main.querySelector("[data-focus]") ?? (id ? main.querySelector(`#${CSS.escape(id)}`) : null);
  if (wanted instanceof HTMLElement && wanted.tagName !== "H1") return wanted.focus();
  scrollTo(0, 0);
  main.querySelector("h1")?.focus({ preventScroll: true });
}

/**
 * @param {{routes: Route[], main: HTMLElement, me: Me, signal: AbortSignal,
 *   shown: (title: string, section?: string) => void}} setup
 */
export function startRouter({ routes, main, me, signal, shown }) {
  let current = new AbortController();

  /** @param {boolean} moved whether the address has changed */
  async function show(moved) {
    current.abort();
    const own = (current = new AbortController());
    const [path, ...search] = (location.hash.slice(1) || "/").split("?");
    const route = routes.find(({ pattern }) => pattern.test(path));
    const focused = document.activeElement?.id;
    const timer = moved
      ? setTimeout(() => own.signal.aborted || fill(main, loading()), PATIENCE_MS)
      : undefined;
    main.ariaBusy = "true";
    const page = await build(route, path, {
      query: new URLSearchParams(search.join("?")),
      signal: own.signal,
      me,
      refresh: () => void (own.signal.aborted || show(false)),
    });
    clearTimeout(timer);
    if (own.signal.aborted) return;
    reportConnection(true);
    fill(main, page.content);
    main.ariaBusy = "false";
    shown(page.title, route?.section);
    if (moved) placeFocus(main, focused);
  }

  addEventListener("hashchange", () => show(true), { signal });
  signal.addEventListener("abort", () => current.abort());
  void show(true);
}
