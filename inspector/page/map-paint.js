// Paints the layers of a picture. Each function's context is in CSS pixels, with the view's corner at the origin.
import { css } from "./map-colours.js";
import { PLACES } from "./map-data.js";

/** @typedef {import("./map-colours.js").Colour} Colour */
/** @typedef {import("./map-data.js").Points} Points */
/** @typedef {{width: number, height: number}} Size */

const MOST_SHAPES = 6000; // past this, the canvas's own paths are slower than writing pixels
const scratch = document.createElement("canvas");

/** @param {HTMLCanvasElement} canvas */
export const contextOf = (canvas) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @param {CanvasRenderingContext2D} context @param {ImageData} image @param {Size} size */
function stretch(context, image, size) {
  if (scratch.width !== image.width) scratch.width = image.width;
  if (scratch.height !== image.height) scratch.height = image.height;
  contextOf(scratch).putImageData(image, 0, 0);
  context.drawImage(scratch, 0, 0, size.width, size.height);
}

/** As an ImageData holds them, less the opacity. @param {Colour[]} colours */
const packed = (colours) =>
  Uint32Array.from(colours, ([red, green, blue]) => red | (green << 8) | (blue << 16));

/**
 * A cell's opacity rises with its count, relative to the mean of the cells that hold anything.
 * @param {CanvasRenderingContext2D} context @param {Size} size @param {import("./map-data.js").Density} density
 * @param {Size} cells @param {Colour[]} colours
 */
export function paintDensity(context, size, { counts, shades }, cells, colours) {
  let total = 0;
  let occupied = 0;
  for (let i = 0; i < counts.length; i++) {
    total += counts[i];
    occupied += counts[i] > 0 ? 1 : 0;
  }
  const mean = total / Math.max(occupied, 1);
  const opacities = Uint8Array.from({ length: Math.ceil(mean * 4) + 1 }, (_, count) =>
    count ? 255 * (1 - 0.85 * Math.exp(-(1.1 + 2 / mean ** 2) * (count / mean))) : 0,
  );
  const image = new ImageData(cells.width, cells.height);
  const pixels = new Uint32Array(image.data.buffer);
  const rgb = packed(colours);
  for (let i = 0; i < counts.length; i++)
    pixels[i] = rgb[shades[i]] | (opacities[Math.min(counts[i], opacities.length - 1)] << 24);
  stretch(context, image, size);
}

/**
 * @param {CanvasRenderingContext2D} context @param {Size} size @param {Points} points @param {Colour[]} colours
 * @param {number} radius
 */
function paintSpecks(context, size, { x, y, shades }, colours, radius) {
  const width = Math.round(size.width);
  const height = Math.round(size.height);
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const rgb = packed(colours);
  for (let i = 0; i < x.length; i++) {
    const across = (x[i] * width) / PLACES - 0.5;
    const down = (y[i] * height) / PLACES - 0.5;
    const left = Math.max(0, Math.ceil(across - radius - 0.5));
    const right = Math.min(width - 1, across + radius + 0.5);
    const bottom = Math.min(height - 1, down + radius + 0.5);
    for (let row = Math.max(0, Math.ceil(down - radius - 0.5)); row <= bottom; row++)
      for (let column = left; column <= right; column++) {
        const distance = Math.sqrt(
          (column - across) * (column - across) + (row - down) * (row - down),
        );
        const cover = Math.min(255, 255 * (radius + 0.5 - distance)) | 0;
        const at = row * width + column;
        if (cover > 0 && cover >= pixels[at] >>> 24) pixels[at] = rgb[shades[i]] | (cover << 24);
      }
  }
  stretch(context, image, size);
}

/** @param {CanvasRenderingContext2D} context @param {number} x @param {number} y @param {number} radius @param {number} angle */
function traceDart(context, x, y, radius, angle) {
  const along = Math.cos(angle) * radius;
  const across = Math.sin(angle) * radius;
  context.moveTo(x + 2 * along, y + 2 * across);
  context.lineTo(x - 1.3 * along - 1.15 * across, y - 1.3 * across + 1.15 * along);
  context.lineTo(x - 0.6 * along, y - 0.6 * across);
  context.lineTo(x - 1.3 * along + 1.15 * across, y - 1.3 * across - 1.15 * along);
}

/** Points grow as they get more room. @param {Size} size @param {number} count in all layers */
export const radiusFor = (size, count) =>
  Math.max(0.8, Math.min(5, 0.24 * Math.sqrt((size.width * size.height) / Math.max(count, 1))));

/**
 * Discs, or darts for what has a heading.
 * @param {CanvasRenderingContext2D} context @param {Size} size @param {Points} points @param {Colour[]} colours
 * @param {number} radius
 */
export function paintPoints(context, size, points, colours, radius) {
  const { x, y, shades, headings } = points;
  if (x.length > MOST_SHAPES || (!headings && x.length > MOST_SHAPES / 4)) {
    paintSpecks(context, size, points, colours, radius);
    return;
  }
  const styles = colours.map((colour) => css(colour));
  for (let i = 0; i < x.length; i++) {
    const left = (x[i] * size.width) / PLACES;
    const top = (y[i] * size.height) / PLACES;
    context.fillStyle = styles[shades[i]];
    context.beginPath();
    if (headings) traceDart(context, left, top, radius, (headings[i] * Math.PI) / 128);
    else context.arc(left, top, radius, 0, 2 * Math.PI);
    context.fill();
  }
}

/**
 * What stands among pipes is a building, on which its boxes are then painted.
 * @param {CanvasRenderingContext2D} context @param {Size} size @param {Points} points @param {Colour[]} colours
 * @param {number} tile in pixels
 */
export function paintBuildings(context, size, { x, y, shades }, colours, tile) {
  const side = tile * 1.16;
  context.lineWidth = Math.max(1, tile * 0.06);
  for (let i = 0; i < x.length; i++) {
    const [left, top] = [
      (x[i] * size.width) / PLACES - side / 2,
      (y[i] * size.height) / PLACES - side / 2,
    ];
    context.beginPath();
    context.roundRect(left, top, side, side, tile * 0.16);
    context.fillStyle = css(colours[shades[i]], 0.3);
    context.fill();
    context.strokeStyle = css(colours[shades[i]]);
    context.stroke();
  }
}
