// SPDX-License-Identifier: Apache-2.0
// The addresses of the pages that others link to.
import { path, withQuery } from "./api.js";

/** @import { Query } from "./api.js" */

export const to = {
  /** @param {Query} query */
  runs: (query = {}) => withQuery("#/runs", query),
  /** @param {Query} query */
  start: (query = {}) => withQuery("#/runs/new", query),
  /**
   * @param {string} id
   * @param {Query} query
   */
  run: (id, tab = "", query = {}) => withQuery(tab ? path`#/runs/${id}/${tab}` : path`#/runs/${id}`, query),
  /** @param {Query} query */
  failures: (query = {}) => withQuery("#/failures", query),
  /** @param {string} id */
  failure: (id) => path`#/failures/${id}`,
  /**
   * @param {string} target
   * @param {Record<string, string>} params the model's
   * @param {Query} query
   */
  explore: (target, params = {}, query = {}) =>
    withQuery(path`#/explore/${target}`, {
      ...Object.fromEntries(Object.entries(params).map(([name, value]) => [`param.${name}`, value])),
      ...query,
    }),
  /** @param {string} term */
  term: (term) => path`#/glossary/${term}`,
  /** @param {string} q */
  search: (q) => withQuery("#/search", { q }),
};
