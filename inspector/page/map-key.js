// The key to a layer's colours.
import { el } from "./dom.js";
import { brief } from "./map-camera.js";
import { css, fluidColour, NO_VALUE } from "./map-colours.js";
import { LAST_SHADE, NO_SHADE } from "./map-data.js";
import { contextOf } from "./map-paint.js";
import { CLOSED, PUMP } from "./map-pipes.js";
import { pathOf } from "./map-shapes.js";

/** @param {string} colour @param {string} text @param {string} sign */
function swatch(colour, text, sign = "●") {
  const mark = el("span", {}, sign);
  mark.style.color = colour;
  return el("span", { class: "map-swatch" }, mark, text);
}

/** A small picture of a shape. @param {string} shape @param {import("./map-colours.js").Colour} colour */
export function sampleOf(shape, colour) {
  const canvas = el("canvas", { class: "map-shape", width: 48, height: 48 });
  const context = contextOf(canvas);
  context.setTransform(0.42, 0, 0, 0.42, 24, 24);
  Object.assign(context, { fillStyle: css(colour), strokeStyle: "#8d96a3", lineWidth: 10 });
  context.stroke(pathOf(shape));
  context.fill(pathOf(shape));
  return canvas;
}

/** The ends of a range, with enough digits to show how far apart they are. @param {number} low @param {number} high */
function endsOf(low, high) {
  const tenth = high / 10 - low / 10;
  const size = Math.max(Math.abs(low), Math.abs(high));
  const needed = tenth ? Math.floor(Math.log10(size)) - Math.floor(Math.log10(tenth)) + 1 : 7;
  if (needed > 15) return [String(low), String(high)];
  return [low, high].map((end) =>
    brief(Math.abs(end) < tenth / 1e3 ? 0 : end, Math.max(3, needed)),
  );
}

/** @param {import("./map-data.js").Scale | null} scale @param {import("./map-colours.js").Colour[]} colours */
function keyOfScale(scale, colours) {
  const { low = null, high = null, categories = null } = scale ?? {};
  if (categories) return categories.map((text, i) => swatch(css(colours[i]), text || "(empty)"));
  if (low === null || high === null) return [];
  const [least, most] = endsOf(low, high);
  if (low === high) return [swatch(css(colours[LAST_SHADE / 2]), least)];
  const bar = el("span", { class: "map-ramp", title: `${low} to ${high}` });
  const stops = Array.from({ length: 25 }, (_, i) => colours[Math.round((i * LAST_SHADE) / 24)]);
  bar.style.background = `linear-gradient(90deg, ${stops.map((stop) => css(stop))})`;
  return [least, bar, most];
}

/**
 * @param {import("./map-data.js").Layer} layer @param {import("./map-colours.js").Colour[]} colours
 * @param {import("./map-data.js").Network | undefined} network that is drawn in its place
 */
export function keyOf(layer, colours, network) {
  const key = network
    ? [
        ...network.fluids
          .toSorted()
          .map((name) => swatch(css(fluidColour(name)), name || "no fluid")),
        swatch(PUMP, "pump", "▶"),
        swatch(CLOSED, "closed", "✕"),
      ]
    : keyOfScale(layer.scale, colours);
  const remark = (/** @type {string} */ text) => el("span", { class: "map-unplaced" }, text);
  if (layer.absent && !network)
    key.push(
      swatch(
        css(layer.scale ? colours[NO_SHADE] : NO_VALUE),
        layer.scale?.categories ? "absent" : "absent or not finite",
      ),
    );
  if (layer.unplaced) key.push(remark(`${brief(layer.unplaced)} with no usable position`));
  if (!layer.points && !layer.density && !layer.cells && !layer.edges)
    key.push(remark("too many to draw"));
  return key;
}
