// SPDX-License-Identifier: Apache-2.0
// Keeps a page up to date: a run's event stream, and polling for the rest.
import { ApiError, path, request } from "./api.js";

/** @import { RunEvent } from "./types.js" */

const POLL_MS = 3000;
const RECONNECT_MS = 1000;

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Shown by the shell while what is on the page may be out of date. */
export const connection = new EventTarget();

/** @param {boolean} works */
export const reportConnection = (works) => connection.dispatchEvent(new Event(works ? "found" : "lost"));

/**
 * Calls changed whenever read gives something new, until the page is left.
 * @template T
 * @param {AbortSignal} signal
 * @param {T} first what the page shows now
 * @param {() => Promise<T>} read
 * @param {(value: T) => void} changed
 */
export async function poll(signal, first, read, changed) {
  let last = JSON.stringify(first);
  for (await pause(POLL_MS); !signal.aborted; await pause(POLL_MS)) {
    if (document.hidden) continue;
    const value = await read().catch(() => undefined);
    if (signal.aborted) return;
    reportConnection(value !== undefined);
    if (value === undefined || JSON.stringify(value) === last) continue;
    last = JSON.stringify(value);
    changed(value);
  }
}

/**
 * @param {string} block the lines of one server-sent event
 * @returns {RunEvent[]} none for a comment
 */
function parse(block) {
  const fields = Object.fromEntries(
    [...block.matchAll(/^(\w+): ?([^\n]*)/gm)].map((match) => match.slice(1)),
  );
  return fields.data ? [{ id: Number(fields.id), event: fields.event, data: JSON.parse(fields.data) }] : [];
}

/**
 * Gives every event of a run once, in batches, up to "finished". EventSource cannot send a token.
 * @param {string} id
 * @param {AbortSignal} signal
 * @param {(events: RunEvent[]) => void} receive
 */
export async function follow(id, signal, receive) {
  let after = 0;
  while (!signal.aborted) {
    try {
      const headers = { Accept: "text/event-stream" };
      const reply = await request(path`/runs/${id}/events?after=${after}`, { signal, headers });
      const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
      reportConnection(true);
      let rest = "";
      for (let chunk; (chunk = await reader?.read()) && !chunk.done;) {
        const blocks = (rest + chunk.value).split("\n\n");
        rest = blocks.pop() ?? "";
        const events = blocks.flatMap(parse);
        after = events.at(-1)?.id ?? after;
        if (events.length) receive(events);
        if (events.at(-1)?.event === "finished") return;
      }
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return;
      if (!signal.aborted) reportConnection(false);
    }
    await pause(RECONNECT_MS);
  }
}
