// Paints the layers of a picture. Each function's context is in CSS pixels, with the view's corner at the origin.
import { css } from "./map-colours.js";
import { PLACES } from "./map-data.js";
import { pathOf, turns } from "./map-shapes.js";

/** @typedef {import("./map-colours.js").Colour} Colour */
/** @typedef {import("./map-data.js").Points} Points */
/** @typedef {{width: number, height: number}} Size */

const MOST_SHAPES = 6000; // past this, the canvas's own paths are slower than writing pixels
const LEAST_OUTLINED = 9; // pixels across a shape
const scratch = document.createElement("canvas");

/** @param {HTMLCanvasElement} canvas */
export const contextOf = (canvas) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** A canvas that holds it until the next call. @param {ImageData} image */
export function imageCanvas(image) {
  if (scratch.width !== image.width) scratch.width = image.width;
  if (scratch.height !== image.height) scratch.height = image.height;
  contextOf(scratch).putImageData(image, 0, 0);
  return scratch;
}

/** @param {CanvasRenderingContext2D} context @param {ImageData} image @param {Size} size */
const stretch = (context, image, size) =>
  context.drawImage(imageCanvas(image), 0, 0, size.width, size.height);

/** As an ImageData holds them, less the opacity. @param {Colour[]} colours */
export const packed = (colours) =>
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

/** Points grow as they get more room. @param {Size} size @param {number} count in all layers */
export const radiusFor = (size, count) =>
  Math.max(0.8, Math.min(5, 0.24 * Math.sqrt((size.width * size.height) / Math.max(count, 1))));

/**
 * @param {CanvasRenderingContext2D} context @param {Size} size @param {Points} points @param {Colour[]} colours
 * @param {string} shape @param {number} width in pixels
 */
export function paintPoints(context, size, points, colours, shape, width) {
  const { x, y, shades, headings, shrink } = points;
  const many = x.length > (shape === "circle" && width < 6 ? MOST_SHAPES / 4 : MOST_SHAPES);
  if (many && shape !== "square") {
    const radius = Math.max(0.8, Math.min(5, width * (turns(shape) ? 0.3 : 0.46)));
    paintSpecks(context, size, points, colours, radius);
    return;
  }
  const styles = colours.map((colour) => css(colour));
  // An outline of the opposite tone lets a shape be seen on cells of any colour.
  const outlines = colours.map(([red, green, blue]) =>
    red + green + blue < 150 ? "rgb(255 255 255 / 0.5)" : "rgb(0 0 0 / 0.55)",
  );
  const path = pathOf(shape);
  const base = context.getTransform();
  for (let i = 0; i < x.length; i++) {
    const left = (x[i] * size.width) / PLACES;
    const top = (y[i] * size.height) / PLACES;
    const across = width * (shrink?.[i] ?? 1);
    context.fillStyle = styles[shades[i]];
    if (many) {
      context.fillRect(left - across * 0.46, top - across * 0.46, across * 0.92, across * 0.92);
      continue;
    }
    const angle = turns(shape) ? ((headings?.[i] ?? -64) * Math.PI) / 128 : 0;
    const [cos, sin] = [(Math.cos(angle) * across) / 100, (Math.sin(angle) * across) / 100];
    context.transform(cos, sin, -sin, cos, left, top);
    if (across >= LEAST_OUTLINED) {
      context.strokeStyle = outlines[shades[i]];
      context.lineWidth = 170 / across;
      context.stroke(path);
    }
    context.fill(path);
    context.setTransform(base);
  }
}

/**
 * Lines grow fainter as they crowd.
 * @param {CanvasRenderingContext2D} context @param {Size} size @param {import("./map-data.js").Edges} edges
 * @param {Colour[]} colours @param {boolean} directed @param {number | null} width in pixels
 */
export function paintEdges(context, size, { ends, shades }, colours, directed, width) {
  const opacity = Math.max(0.12, Math.min(0.85, 14 / Math.sqrt(shades.length)));
  const styles = colours.map((colour) => css(colour, opacity));
  context.lineWidth = width ?? (shades.length < 300 ? 1.5 : 1);
  for (let i = 0; i < shades.length; i++) {
    const [x, y] = [ends[4 * i] * size.width, ends[4 * i + 1] * size.height];
    const [dx, dy] = [ends[4 * i + 2] * size.width - x, ends[4 * i + 3] * size.height - y];
    context.strokeStyle = styles[shades[i]];
    context.beginPath();
    if (dx || dy) context.moveTo(x, y);
    else context.arc(x + 7, y - 7, 8, 0, 2 * Math.PI);
    if (dx || dy) context.lineTo(x + dx, y + dy);
    const length = Math.hypot(dx, dy);
    if (directed && length > 24) {
      const [tipX, tipY] = [x + 0.65 * dx, y + 0.65 * dy];
      const [backX, backY] = [(-7 * dx) / length, (-7 * dy) / length];
      context.moveTo(tipX + backX + backY / 2, tipY + backY - backX / 2);
      context.lineTo(tipX, tipY);
      context.lineTo(tipX + backX - backY / 2, tipY + backY + backX / 2);
    }
    context.stroke();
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
