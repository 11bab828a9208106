// SPDX-License-Identifier: Apache-2.0
// What can be done with a failure's bundle: replay, copy and download.
import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { sentence } from "../../lib/format.js";
import { action, refusal } from "../../parts/controls.js";
import { listing, notice } from "../../parts/layout.js";

/** @import { FailureRecord, Replay, Visit } from "../../lib/types.js" */

const DOWNLOAD_MS = 60000;

/**
 * Safe as a file's name and as one word of a shell command.
 * @param {FailureRecord} record
 */
export const bundleName = ({ target, bundle_hash }) =>
  `${target.replace(/^[.-]|[^\w.-]/g, "_")}-${bundle_hash?.slice(0, 8)}.hairspring`;

/** @param {Replay} replay */
function replayNotice({ same_failure, status, summary, changes = [], warnings = [] }) {
  const details = [summary, ...changes, ...warnings].map((text) => h("p", {}, sentence(text)));
  if (same_failure) return notice("bad", "It still fails", details);
  if (status === "failed") return notice("warn", "It fails in another way", details);
  return status === "passed"
    ? notice("good", "It no longer fails", details)
    : notice("warn", "The replay is inconclusive", details);
}

/** @param {string} bundle */
async function copy(bundle) {
  try {
    await navigator.clipboard.writeText(bundle);
    return notice("good", "The bundle is on the clipboard");
  } catch {
    return notice(
      "warn",
      "The browser withholds the clipboard",
      h("p", {}, "It allows it only over HTTPS or on localhost. Copy the bundle from here."),
      listing(bundle, "The bundle"),
    );
  }
}

/**
 * A plain link to the server would go without the token.
 * @param {string} name
 * @param {string} bundle
 */
function download(name, bundle) {
  const href = URL.createObjectURL(new Blob([bundle], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/**
 * @param {FailureRecord} record
 * @param {string} bundle
 * @param {Visit} visit
 * @param {Element} output
 */
export const bundleActions = (record, bundle, { me, signal }, output) => [
  action({ label: "Copy bundle", icon: "copy", output, work: () => copy(bundle) }),
  action({
    label: "Download bundle",
    icon: "download",
    output,
    work: async () => download(bundleName(record), bundle),
  }),
  action({
    label: "Replay",
    icon: "replay",
    primary: true,
    refused: refusal(me, "Replaying"),
    output,
    work: async () => replayNotice(await post("/replay", signal, { bundle })),
  }),
];
