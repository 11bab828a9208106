// SPDX-License-Identifier: Apache-2.0
// Asks for a token, and checks it before any page does.
import { forgetToken, get, keepToken } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { field } from "../parts/controls.js";
import { code, notice } from "../parts/layout.js";
import { problem } from "../parts/states.js";

/** @import { Health } from "../lib/types.js" */

/**
 * @param {string} token
 * @param {boolean} lasting
 */
async function signIn(token, lasting) {
  if (!/^[!-~]+$/.test(token)) throw new Error("A token has only ASCII characters, and no spaces.");
  keepToken(token, lasting);
  /** @type {Health} */
  const health = await get("/health");
  if (!health.role) throw new Error("The server does not know this token.");
}

/**
 * @param {() => void} signedIn
 * @param {string} [reason] why the caller has to sign in again
 */
export function signInForm(signedIn, reason) {
  const token = h("input", { id: "token", type: "password", required: true, autocomplete: "off" });
  const lasting = h("input", { type: "checkbox" });
  const output = h("div", { class: "result" }, reason && notice("warn", "Signed out", reason));
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    signIn(token.value.trim(), lasting.checked).then(signedIn, (error) => {
      forgetToken();
      fill(output, problem("Could not sign in", error));
      token.select();
    });
  }
  return h(
    "main",
    { class: "alone" },
    h(
      "form",
      { class: "card padded stack", submit },
      h(
        "div",
        { class: "brand" },
        h("img", { src: "icon.svg", alt: "" }),
        h("h1", {}, "Sign in to Hairspring"),
      ),
      output,
      field("Token", token, [
        "Whoever runs this server can make one with ",
        code("hairspringctl token"),
        ".",
      ]),
      h("label", { class: "row" }, lasting, "Stay signed in on this device"),
      h("button", { class: "button primary" }, "Sign in"),
    ),
  );
}
