// SPDX-License-Identifier: Apache-2.0
// Tables, and lists that load a page at a time.
import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { poll } from "../lib/live.js";
import { action, resultBox } from "./controls.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * On a narrow screen each row becomes a block, and a "minor" column is dropped.
 * @template T
 * @typedef {{name: string, cell: (row: T) => Child, kind?: "main" | "number" | "minor" | "number minor"}} Column
 */

/**
 * @template T
 * @param {string} name
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 */
export function table(name, columns, rows) {
  const head = columns.map((column) => h("th", { scope: "col", class: column.kind }, column.name));
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      columns.map(({ name, cell, kind }) => h("td", { class: kind, "data-name": name }, cell(row))),
    ),
  );
  return h(
    "div",
    { class: "table" },
    h("table", { "aria-label": name }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)),
  );
}

/**
 * A live list follows the server until more of it is loaded, when its rows stay where they are.
 * @template T
 * @param {{route: string, key: string, query?: import("../lib/api.js").Query, signal: AbortSignal,
 *   columns: Column<T>[], none: Child, live?: boolean}} setup key names the reply's list
 */
export async function pagedTable({ route, key, query, signal, columns, none, live }) {
  /** @param {string} [cursor] */
  async function read(cursor) {
    /** @type {Record<string, unknown>} */
    const reply = await get(route, signal, { ...query, limit: 50, cursor });
    return {
      rows: /** @type {T[]} */ (reply[key]),
      cursor: /** @type {string | undefined} */ (reply.next_cursor),
    };
  }

  let shown = await read();
  let extended = false;
  const box = h("div");
  const output = resultBox();
  const tally = h("span", { class: "note", tabindex: -1 });
  const more = action({
    label: "Load more",
    output,
    async work() {
      extended = true;
      const next = await read(shown.cursor);
      draw({ rows: [...shown.rows, ...next.rows], cursor: next.cursor });
      if (!next.cursor) tally.focus();
    },
  });

  /** @param {typeof shown} page */
  function draw(page) {
    shown = page;
    fill(tally, `${number(page.rows.length)} shown`);
    const foot =
      (page.cursor || extended) && h("div", { class: "table-foot" }, tally, page.cursor && more, output);
    fill(box, page.rows.length || page.cursor ? [table(key, columns, page.rows), foot] : none);
  }

  draw(shown);
  if (live) void poll(signal, shown, read, (page) => extended || draw(page));
  return box;
}
