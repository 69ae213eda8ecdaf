// Values as people read them. A string is never taken for a number, so 64-bit values stay exact.
import { el } from "./dom.js";
import { state } from "./state.js";

/** @typedef {import("./state.js").Value} Value */

const WHOLE = new Intl.NumberFormat("en");
const BRIEF = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const FLOAT_DIGITS = 6;
const MOST_ELEMENTS = 64;

/** @param {number} number */
export const count = (number) => WHOLE.format(number);

/** @param {number} number */
export const brief = (number) => BRIEF.format(number);

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} number */
export const rounded = (number) =>
  String(Number.isSafeInteger(number) ? number : Number(number.toPrecision(FLOAT_DIGITS)));

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  if (nanoseconds >= 1e6) return `${(nanoseconds / 1e6).toFixed(2)} ms`;
  return nanoseconds >= 1e3
    ? `${(nanoseconds / 1e3).toFixed(1)} µs`
    : `${nanoseconds.toFixed(0)} ns`;
}

/** @param {string} type */
export const isNumeric = (type) => /^[iuf]\d+$/.test(type);

/** @param {string} name */
export const tableNamed = (name) => state.schema?.tables.find((table) => table.name === name);

/** @param {string} table */
export const typesOf = (table) =>
  new Map(tableNamed(table)?.columns.map(({ name, type }) => [name, type]));

/** @param {string} id */
export function entityLink(id, text = id) {
  return el("button", { class: "plain link", "data-entity": id }, text);
}

/** A link, if there is a recording to move in. @param {number} tick */
export function tickLink(tick, text = count(tick)) {
  if (state.tick === null) return text;
  return el("button", { class: "plain link", "data-seek": tick }, text);
}

/**
 * @param {Value | undefined} value
 * @param {string | undefined} type
 * @param {boolean} exact  otherwise floats are rounded, and the tooltip has the rest
 * @param {number} most  elements of an array or a list that are shown
 * @returns {HTMLElement}
 */
export function valueNode(value, type, exact = false, most = MOST_ELEMENTS) {
  if (value && typeof value === "object") {
    const elements = Array.isArray(value) ? value : value.first;
    if (!value.length) return el("span", { class: "muted" }, "empty");
    const shown = elements.slice(0, most).map((item) => valueNode(item, type, exact));
    const more =
      value.length > shown.length &&
      el("span", { class: "muted" }, ` +${count(value.length - shown.length)} more`);
    return el("span", {}, ...shown.flatMap((node, i) => [i > 0 && ", ", node]), more);
  }
  if (value === null || value === undefined) return el("span", { class: "muted" }, "–");
  if (type === "entity") return entityLink(String(value));
  if (typeof value === "boolean")
    return el("span", { class: value ? "good" : "muted" }, `${value}`);
  const text = typeof value === "number" && !exact ? rounded(value) : String(value);
  return el(
    "span",
    { class: (type === "symbol" || type === "enum") && "symbol", title: String(value) },
    text,
  );
}
