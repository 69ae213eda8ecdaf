// The map's colours. A palette has the red, green and blue of each of the 256 shades that the server sends.
import { LAST_SHADE, NO_SHADE } from "./map-data.js";

/** @typedef {[number, number, number]} Colour */

/** @param {number} hex @returns {Colour} */
const colour = (hex) => [hex >> 16, (hex >> 8) & 255, hex & 255];

export const NO_VALUE = colour(0x6b7480);
const PLAIN = [0x7cc4ff, 0x3fa66b, 0xe8a15c, 0xc792ea, 0xf07f8c, 0x5fd4cf].map(colour);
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
export const ramp = (t) =>
  fromOklch(0.48 + 0.47 * t, 0.13 + 0.05 * Math.sin(Math.PI * t ** 0.8), 285 + 180 * t);

/** @param {number} index of the layer */
export const plainColour = (index) => PLAIN[index % PLAIN.length];

/** @param {string} text @param {number} index */
export const categoryColour = (text, index) =>
  text === "" ? NO_VALUE : (FLUIDS.get(text) ?? CATEGORIES[index % CATEGORIES.length]);

/** By its name alone, so that it stays as the view moves. @param {string} name */
export const fluidColour = (name) =>
  categoryColour(
    name,
    [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 0),
  );

/** @param {Colour} rgb @param {number} opacity */
export const css = (rgb, opacity = 1) => `rgb(${rgb.join(" ")} / ${opacity})`;

const RAMP = Array.from({ length: LAST_SHADE + 1 }, (_, shade) => ramp(shade / LAST_SHADE));

/** @param {import("./map-data.js").Scale | null} scale @param {number} index of the layer @returns {Colour[]} */
export function palette(scale, index) {
  const categories = scale?.categories;
  return Array.from({ length: 256 }, (_, shade) => {
    if (!scale) return plainColour(index);
    if (categories)
      return shade < categories.length ? categoryColour(categories[shade], shade) : NO_VALUE;
    return shade === NO_SHADE ? NO_VALUE : RAMP[shade];
  });
}
