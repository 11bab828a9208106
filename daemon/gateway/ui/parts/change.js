// SPDX-License-Identifier: Apache-2.0
// Shows how one line of text became another, word by word.
import { h } from "../lib/dom.js";

/** @param {string} text */
const wordsOf = (text) => text.match(/[\p{L}\p{N}_.@]+|[^]/gu) ?? [];

/**
 * For each pair of places, how many words the two rests have in common.
 * @param {string[]} old
 * @param {string[]} now
 */
function commonCounts(old, now) {
  const counts = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let i = old.length - 1; i >= 0; i--)
    for (let j = now.length - 1; j >= 0; j--)
      counts[i][j] =
        old[i] === now[j] ? counts[i + 1][j + 1] + 1 : Math.max(counts[i + 1][j], counts[i][j + 1]);
  return counts;
}

/**
 * A lone space between two changes joins them, which reads better.
 * @param {string[]} old
 * @param {string[]} now
 */
function pieces(old, now) {
  const counts = commonCounts(old, now);
  const found = [{ same: "", gone: "", come: "" }];
  for (let i = 0, j = 0; i < old.length || j < now.length;) {
    const last = found[found.length - 1];
    if (old[i] !== now[j]) {
      if (j === now.length || (i < old.length && counts[i + 1][j] >= counts[i][j + 1])) last.gone += old[i++];
      else last.come += now[j++];
      continue;
    }
    if (!last.gone && !last.come) last.same += old[i];
    else if (old[i] !== " " || old[i + 1] === now[j + 1]) found.push({ same: old[i], gone: "", come: "" });
    else Object.assign(last, { gone: `${last.gone} `, come: `${last.come} ` });
    i++;
    j++;
  }
  return found;
}

/**
 * @param {string} old
 * @param {string} now
 */
export const change = (old, now) =>
  h(
    "span",
    { class: "state" },
    pieces(wordsOf(old), wordsOf(now)).map(({ same, gone, come }) => [
      same,
      gone.trim() && h("del", {}, gone),
      come.trim() ? h("ins", {}, come) : come,
    ]),
  );
