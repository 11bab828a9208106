// SPDX-License-Identifier: Apache-2.0
// Builds elements. Every string becomes a text node, so nothing that a program printed is ever markup.

/** @typedef {Node | string | null | undefined | false} Leaf */
/** @typedef {Leaf | (Leaf | (Leaf | (Leaf | Leaf[])[])[])[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => void)>} Attributes */

/**
 * Spells out the characters that would be invisible, or would reorder the text around them.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/\r\n/g, "\n").replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length <= 2 ? `\\x${code.padStart(2, "0")}` : `\\u${code.padStart(4, "0")}`;
  });
}

/**
 * @param {Element} parent
 * @param {Child} child
 */
export function add(parent, child) {
  if (Array.isArray(child)) for (const one of child) add(parent, one);
  else if (child) parent.append(typeof child === "string" ? visible(child) : child);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes a function listens to the event of that name
 * @param {Child[]} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  for (const child of children) add(element, child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * A selector that finds the same control or link once it has been drawn again.
 * @param {Element} element
 */
function selectorOf(element) {
  const href = element.getAttribute("href");
  return element.id ? `#${CSS.escape(element.id)}` : href && `a[href="${CSS.escape(href)}"]`;
}

/**
 * Replaces the children, and keeps the keyboard's place among them.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const active = document.activeElement;
  const selector = active && parent.contains(active) && selectorOf(active);
  parent.replaceChildren();
  for (const child of children) add(parent, child);
  const twin = selector && parent.querySelector(selector);
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
}
