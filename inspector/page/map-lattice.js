// Paints lattices, and gives room to those who share a cell. The middle of a square cell is at its coordinates.
import { css } from "./map-colours.js";
import { PLACES } from "./map-data.js";
import { imageCanvas, packed } from "./map-paint.js";

/** @typedef {import("./map-data.js").Lattice} Lattice */
/** @typedef {import("./map-data.js").Box} Box */

const MOST_HEXAGONS = 20000; // in view; more are painted as bricks
const LEAST_ROOM = 14; // pixels across a cell, for its edges to show and its entities to stand apart
const BOARD = "#1b2330";
const LINES = "rgb(0 0 0 / 0.35)";

/** @param {Lattice} lattice */
const rowHeight = ({ hexagonal }) => (hexagonal ? Math.sqrt(3) / 2 : 1);

/** @param {CanvasRenderingContext2D} context @param {number} x @param {number} y @param {number} radius */
function traceHexagon(context, x, y, radius) {
  context.beginPath();
  for (let angle = 0; angle < 6; angle += Math.PI / 3)
    context.lineTo(x + radius * Math.sin(angle), y + radius * Math.cos(angle));
  context.closePath();
}

/** The columns and rows in view, each as the first and one past the last. @param {Lattice} lattice @param {Box} view */
function spanOf(lattice, [left, top, right, bottom]) {
  const within = (/** @type {number} */ value, /** @type {number} */ most) =>
    Math.max(0, Math.min(most, Math.floor(value)));
  const down = rowHeight(lattice);
  return {
    left: within(left - 1, lattice.width),
    right: within(right + 2, lattice.width),
    top: within(top / down - 1, lattice.height),
    bottom: within(bottom / down + 2, lattice.height),
  };
}

/**
 * The cells in their colours, or without `cells` a bare board.
 * @param {CanvasRenderingContext2D} context @param {number} scale in pixels to a cell @param {Box} view
 * @param {Lattice} lattice @param {import("./map-data.js").Cells | null} cells
 * @param {import("./map-colours.js").Colour[]} colours
 */
export function paintLattice(context, scale, view, lattice, cells, colours) {
  const { left, right, top, bottom } = spanOf(lattice, view);
  const down = rowHeight(lattice);
  const screenX = (/** @type {number} */ x) => (x - view[0]) * scale;
  const screenY = (/** @type {number} */ y) => (y * down - view[1]) * scale;
  const few = (right - left) * (bottom - top) <= MOST_HEXAGONS && (cells?.step ?? 1) === 1;
  context.fillStyle = BOARD;
  context.strokeStyle = LINES;
  context.lineWidth = 1;
  if (lattice.hexagonal && few) {
    const styles = colours.map((colour) => css(colour));
    for (let y = top; y < bottom; y++)
      for (let x = left; x < right; x++) {
        if (cells)
          context.fillStyle =
            styles[cells.shades[(y - cells.top) * cells.columns + x - cells.left]];
        traceHexagon(context, screenX(x + (y % 2) / 2), screenY(y), scale / Math.sqrt(3) + 0.3);
        context.fill();
        if (scale >= LEAST_ROOM) context.stroke();
      }
  } else if (cells) {
    const { columns, rows, step, shades } = cells;
    const halves = lattice.hexagonal && step === 1 ? 2 : 1; // so that odd rows can lie half a cell across
    const image = new ImageData(columns * halves + halves - 1, rows);
    const pixels = new Uint32Array(image.data.buffer);
    const rgb = packed(colours);
    for (let y = 0; y < rows; y++) {
      const start = y * image.width + ((y + cells.top) % halves);
      for (let x = 0; x < columns * halves; x++)
        pixels[start + x] = rgb[shades[y * columns + Math.floor(x / halves)]] | (255 << 24);
    }
    context.imageSmoothingEnabled = scale * step < 1;
    context.drawImage(
      imageCanvas(image),
      screenX(cells.left - 0.5),
      screenY(cells.top - 0.5),
      (image.width / halves) * step * scale,
      rows * step * down * scale,
    );
    context.imageSmoothingEnabled = true;
  } else {
    const [width, height] = [(right - left) * scale, (bottom - top) * down * scale];
    const [x, y] = [screenX(left - 0.5), screenY(top - 0.5)];
    context.fillRect(x, y, width, height);
    context.fillStyle = LINES;
    if (scale < LEAST_ROOM || lattice.hexagonal) return;
    for (let i = 1; i < right - left; i++) context.fillRect(x + i * scale - 0.5, y, 1, height);
    for (let i = 1; i < bottom - top; i++) context.fillRect(x, y + i * scale - 0.5, width, 1);
  }
}

/**
 * Moves the points that share a cell into a ring within it, and shrinks them to fit.
 * @param {import("./map-data.js").Points[]} layers all that stand on a lattice
 * @param {import("./map-paint.js").Size} size @param {number} scale in pixels to a cell
 */
export function standApart(layers, size, scale) {
  if (scale < LEAST_ROOM) return;
  /** @type {Map<number, {points: import("./map-data.js").Points, index: number}[]>} */
  const cells = new Map();
  for (const points of layers)
    points.x.forEach((x, index) => {
      const key = x * (PLACES + 1) + points.y[index];
      if (!cells.get(key)?.push({ points, index })) cells.set(key, [{ points, index }]);
    });
  const moved = (/** @type {number} */ place, /** @type {number} */ share) =>
    Math.max(0, Math.min(PLACES, place + share * PLACES));
  for (const crowd of cells.values()) {
    if (crowd.length === 1) continue;
    const shrink = Math.max(0.3, 1.05 / Math.sqrt(crowd.length));
    const radius = scale * Math.max(0.24, (1 - shrink) / 2);
    crowd.forEach(({ points, index }, turn) => {
      const angle = 2 * Math.PI * (turn / crowd.length + 0.625);
      points.x[index] = moved(points.x[index], (radius * Math.cos(angle)) / size.width);
      points.y[index] = moved(points.y[index], (radius * Math.sin(angle)) / size.height);
      (points.shrink ??= new Float32Array(points.x.length).fill(1))[index] = shrink;
    });
  }
}
