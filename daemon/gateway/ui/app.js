// SPDX-License-Identifier: Apache-2.0
// Starts the UI: finds out who is calling, then shows the sign-in form or the pages.
import { credentials, forgetToken, get } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { startRouter } from "./lib/router.js";
import { buildShell } from "./parts/shell.js";
import { failed, refreshTimes } from "./parts/states.js";
import { applyTheme } from "./parts/theme.js";
import { routes, sections } from "./routes.js";
import { signInForm } from "./views/sign_in.js";

/** @import { Health, Me } from "./lib/types.js" */

let session = new AbortController();

/** @param {string} [reason] why the caller has to sign in again */
function signOut(reason) {
  session.abort();
  forgetToken();
  document.title = "Sign in · Hairspring";
  fill(document.body, signInForm(start, reason));
  document.querySelector("input")?.focus();
}

async function start() {
  session.abort();
  const { signal } = (session = new AbortController());
  try {
    /** @type {Health} */
    const health = await get("/health");
    if (!health.role) return signOut();
    /** @type {Me} */
    const me = await get("/me");
    const shell = buildShell({ health, me, sections, signal, signOut });
    fill(document.body, shell.content);
    credentials.addEventListener("refused", () => signOut("The server no longer accepts your token."), {
      signal,
    });
    startRouter({ routes, main: shell.main, me, signal, shown: shell.shown });
  } catch (error) {
    fill(document.body, h("main", { class: "alone" }, failed(error, start).content));
  }
}

applyTheme();
setInterval(refreshTimes, 30000);
void start();
