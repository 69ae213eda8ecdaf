// The map's colours. A palette has the red, green and blue of each of the 256 shades that the server sends.
import { LAST_SHADE, NO_SHADE } from "./map-data.js";

/** @typedef {[number, number, number]} Colour */

/** @param {number} hex @returns {Colour} */
const colour = (hex) => [hex >> 16, (hex >> 8) & 255, hex & 255];

export const NO_VALUE = colour(0x6b7480);
const PLAIN = [0x7cc4ff, 0xf5a04a, 0x63cf8b, 0xc792ea, 0xf07f8c, 0x5fd4cf].map(colour);
const NO_TEXT = colour(0xa9a391);
const EDGE = colour(0x9aa5b5);
const CELL = colour(0x2b3648);
const GROUND = colour(0x0c1015);
const CATEGORIES = [
  0x5aa9f0, 0xf5a04a, 0x63cf8b, 0xef6f7b, 0xb592f0, 0xe9d75f, 0x55d0d4, 0xf19bd0, 0xa9c95a,
  0xc29873, 0x8791f2, 0xe4e8ee,
].map(colour);
/** @type {Map<string, Colour>} */
const FLUIDS = new Map([
  ["water", colour(0x3f9ff5)],
  ["steam", colour(0xdfe8f0)],
  ["oil", colour(0xd9962e)],
  ["gas", colour(0xb985f2)],
]);

/** For an enum whose names are all colours. @type {Map<string, Colour>} */
const NAMES = new Map(
  Object.entries({
    red: 0xef6f7b,
    orange: 0xf5a04a,
    yellow: 0xe9d75f,
    green: 0x63cf8b,
    blue: 0x5aa9f0,
    violet: 0xb592f0,
    pink: 0xf19bd0,
    brown: 0xc29873,
    white: 0xe4e8ee,
    black: 0x141414,
  }).map(([name, hex]) => [name, colour(hex)]),
);

/** @param {number} lightness @param {number} chroma @param {number} hue in degrees @returns {Colour} */
function fromOklch(lightness, chroma, hue) {
  const a = chroma * Math.cos((hue * Math.PI) / 180);
  const b = chroma * Math.sin((hue * Math.PI) / 180);
  const l = (lightness + 0.39634 * a + 0.2158 * b) ** 3;
  const m = (lightness - 0.10556 * a - 0.06385 * b) ** 3;
  const s = (lightness - 0.08948 * a - 1.29149 * b) ** 3;
  const encoded = (/** @type {number} */ light) =>
    Math.round(
      255 *
        Math.min(
          1,
          light < 0.00313 ? Math.max(0, 12.92 * light) : 1.055 * light ** (1 / 2.4) - 0.055,
        ),
    );
  return [
    encoded(4.07674 * l - 3.30771 * m + 0.23097 * s),
    encoded(-1.26844 * l + 2.60976 * m - 0.34132 * s),
    encoded(-0.0042 * l - 0.70342 * m + 1.70761 * s),
  ];
}

/** Violet to gold, in even steps of lightness that start well above the background's. @param {number} t 0 to 1 */
const ramp = (t) =>
  fromOklch(0.48 + 0.47 * t, 0.13 + 0.05 * Math.sin(Math.PI * t ** 0.8), 285 + 180 * t);

/** @param {string} text @param {number} index */
const categoryColour = (text, index) =>
  text === "" ? NO_TEXT : (FLUIDS.get(text) ?? CATEGORIES[index % CATEGORIES.length]);

/** By its name alone, so that it stays as the view moves. @param {string} name */
export const fluidColour = (name) =>
  categoryColour(
    name,
    [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 0),
  );

/** @param {Colour} rgb @param {number} opacity */
export const css = (rgb, opacity = 1) => `rgb(${rgb.join(" ")} / ${opacity})`;

const RAMP = Array.from({ length: LAST_SHADE + 1 }, (_, shade) => ramp(shade / LAST_SHADE));

/** A look's colours: those in order, and those for a value. @param {string | null} text */
function readColours(text) {
  /** @type {Colour[]} */
  const ordered = [];
  /** @type {Map<string, Colour>} */
  const named = new Map();
  for (const [, value, code] of (text ?? "").matchAll(/(?:(\S*)=)?#([0-9a-f]{6})(?!\S)/gi))
    if (value === undefined) ordered.push(colour(parseInt(code, 16)));
    else named.set(value, colour(parseInt(code, 16)));
  return { ordered, named };
}

/** @param {Colour[]} stops at least two @param {number} t 0 to 1 @returns {Colour} */
function blend(stops, t) {
  const at = t * (stops.length - 1);
  const index = Math.min(Math.floor(at), stops.length - 2);
  const mixed = (/** @type {number} */ i) =>
    Math.round(stops[index][i] + (stops[index + 1][i] - stops[index][i]) * (at - index));
  return [mixed(0), mixed(1), mixed(2)];
}

/** So that what stands on a cell shows, even in the same colour. @param {Colour} rgb */
export const dimmed = (rgb) => blend([GROUND, rgb], 0.42);

/** @param {import("./map-data.js").Drawing} drawing @param {number} index of the layer */
export function plainColour({ form, colour: text, by }, index) {
  const { ordered } = readColours(text);
  if (ordered.length && (!by || ordered.length === 1)) return ordered[0];
  return form === "edges" ? EDGE : form === "cells" ? CELL : PLAIN[index % PLAIN.length];
}

/**
 * @param {import("./map-data.js").Scale | null} scale @param {Colour} plain for a layer without one
 * @param {string | null} given the colours of a look, if they are for this scale @returns {Colour[]}
 */
export function palette(scale, plain, given) {
  const { ordered, named } = readColours(given);
  const { categories, integers } = scale ?? {};
  const numbers = integers && categories ? categories.map(Number) : [];
  const span = numbers[numbers.length - 1] - numbers[0];
  // A small integer keeps its colour whichever others there are.
  const small = numbers.every((number) => number >= 0 && number < CATEGORIES.length);
  const literal = !ordered.length && categories?.every((text) => NAMES.has(text));
  /** @param {string} text @param {number} i */
  const ofCategory = (text, i) =>
    named.get(text) ??
    (literal ? NAMES.get(text) : undefined) ??
    (integers && ordered.length > 1
      ? blend(ordered, span ? (numbers[i] - numbers[0]) / span : 0.5)
      : (ordered[i] ?? categoryColour(text, integers && small ? numbers[i] : i)));
  return Array.from({ length: 256 }, (_, shade) => {
    if (!scale) return plain;
    if (categories)
      return shade < categories.length ? ofCategory(categories[shade], shade) : NO_VALUE;
    if (shade === NO_SHADE) return NO_VALUE;
    return ordered.length > 1 ? blend(ordered, shade / LAST_SHADE) : RAMP[shade];
  });
}
