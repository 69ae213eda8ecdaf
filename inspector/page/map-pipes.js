// Paints a network of pipes. Shapes of one colour go into one path, since a view may hold tens of thousands.
import { css, fluidColour } from "./map-colours.js";
import { BOX_FIELDS, LINK_FIELDS } from "./map-data.js";

/** @typedef {import("./map-data.js").Network} Network */

const CASING = "#39424f";
const HOLLOW = "#10141a";
const RIM = "#7d8999";
export const PUMP = "#ffd54a";
export const CLOSED = "#ff5d5d";
const KIND = { oneWay: 1, pump: 2 };
const DETAILED = 9; // pixels to a tile, from which there is room for gauges and arrows

/** @param {number[]} values */
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

/** The usual length of a link, as a fraction of the view's width. @param {Network} network */
export function tileOf({ links, view }) {
  const lengths = [];
  for (let i = 0; i < links.length && lengths.length < 500; i += LINK_FIELDS) {
    const length = Math.hypot(links[i + 2] - links[i], links[i + 3] - links[i + 1]);
    if (length > 0) lengths.push(length);
  }
  return Math.min(0.2, (median(lengths) ?? 1) / (view[2] - view[0]));
}

/** Paths by their style, painted in the order of first use. */
class Batch {
  /** @type {Map<string, Path2D>} */
  paths = new Map();

  /** @param {string} style */
  path(style) {
    const path = this.paths.get(style) ?? new Path2D();
    this.paths.set(style, path);
    return path;
  }

  /** @param {CanvasRenderingContext2D} context @param {number} width */
  stroke(context, width) {
    context.lineWidth = width;
    for (const [style, path] of this.paths) {
      context.strokeStyle = style;
      context.stroke(path);
    }
  }
}

/**
 * Where each box is drawn, as x and y in pixels. Those that share a place, as a machine's do, stand side by side.
 * @param {Network} network @param {number} scale pixels to a unit @param {number} tile in pixels
 */
export function layOut({ boxes }, scale, tile) {
  /** @type {Map<string, number[]>} */
  const sharing = new Map();
  const spots = Array.from({ length: boxes.length / BOX_FIELDS }, (_, i) => {
    const [x, y] = [boxes[i * BOX_FIELDS], boxes[i * BOX_FIELDS + 1]];
    if (tile >= DETAILED) sharing.set(`${x} ${y}`, [...(sharing.get(`${x} ${y}`) ?? []), i]);
    return { x: x * scale, y: y * scale, among: 1 };
  });
  for (const group of sharing.values())
    group.forEach((box, place) => {
      spots[box].x += ((place + 0.5) / group.length - 0.5) * tile * 0.9;
      spots[box].among = group.length;
    });
  return spots;
}

/**
 * @param {CanvasRenderingContext2D} context @param {Network} network @param {number} scale @param {number} tile
 * @param {(fluid: number, opacity: number) => string} tint
 */
function paintTubes(context, { links }, scale, tile, tint) {
  const [casing, hollow, fluid] = [new Batch(), new Batch(), new Batch()];
  const detailed = tile >= DETAILED;
  const strength = strengths(links);
  for (let i = 0; i < links.length; i += LINK_FIELDS) {
    const paths = [
      fluid.path(tint(links[i + 7], 0.2 + 0.2 * Math.ceil(3 * strength(links[i + 4])))),
    ];
    if (detailed) paths.push(casing.path(CASING), hollow.path(HOLLOW));
    for (const path of paths) {
      path.moveTo(links[i] * scale, links[i + 1] * scale);
      path.lineTo(links[i + 2] * scale, links[i + 3] * scale);
    }
  }
  casing.stroke(context, tile * 0.42);
  hollow.stroke(context, tile * 0.3);
  fluid.stroke(context, detailed ? tile * 0.3 : Math.max(1, tile * 0.25));
}

/** Maps a flow to 0 to 1, against the strongest in view. @param {Float32Array} links */
function strengths(links) {
  let most = 0;
  for (let i = 0; i < links.length; i += LINK_FIELDS) most = Math.max(most, Math.abs(links[i + 4]));
  return (/** @type {number} */ flow) => (most ? Math.sqrt(Math.abs(flow) / most) : 0);
}

/**
 * A box is a gauge that fills from the bottom; one that holds far more than most is a round tank.
 * @param {CanvasRenderingContext2D} context @param {Network} network @param {number} scale @param {number} tile
 * @param {(fluid: number, opacity: number) => string} tint
 */
function paintBoxes(context, network, scale, tile, tint) {
  const { boxes } = network;
  const spots = layOut(network, scale, tile);
  const usual = median(spots.slice(0, 2000).map((_, i) => boxes[i * BOX_FIELDS + 3]));
  const block = (
    /** @type {string} */ style,
    /** @type {[number, number, number, number]} */ ...area
  ) => {
    context.fillStyle = style;
    context.fillRect(...area);
  };
  spots.forEach(({ x, y, among }, i) => {
    const [amount, capacity, fluid] = boxes.subarray(i * BOX_FIELDS + 2, (i + 1) * BOX_FIELDS);
    const level = amount / capacity;
    const tank = among === 1 && capacity >= 3 * usual;
    if (tile < DETAILED) {
      const side = Math.max(1, tile * (tank ? 1.3 : 0.62));
      block(
        tint(fluid, 0.12 + Math.round(level * 8) * 0.11),
        x - side / 2,
        y - side / 2,
        side,
        side,
      );
      return;
    }
    const height = tile * (tank ? 1.3 : among > 1 ? 0.8 : 0.46);
    const width = among > 1 ? (tile * 0.7) / among : height;
    const rim = Math.max(1, tile * 0.045);
    if (tank) {
      context.save();
      context.beginPath();
      context.arc(x, y, height / 2, 0, 2 * Math.PI);
      context.strokeStyle = RIM;
      context.lineWidth = 4 * rim;
      context.stroke();
      context.clip();
    } else
      block(CASING, x - width / 2 - rim, y - height / 2 - rim, width + 2 * rim, height + 2 * rim);
    block(HOLLOW, x - width / 2, y - height / 2, width, height);
    block(tint(fluid, 0.16), x - width / 2, y - height / 2, width, height);
    block(tint(fluid, 1), x - width / 2, y + height / 2 - height * level, width, height * level);
    if (tank) context.restore();
  });
}

/**
 * In the middle of each link: a cross if it is off, a triangle for a pump, and a chevron that grows with the flow.
 * @param {CanvasRenderingContext2D} context @param {Network} network @param {number} scale @param {number} tile
 */
function paintMarks(context, { links }, scale, tile) {
  const [chevrons, crosses] = [new Batch(), new Batch()];
  const strength = strengths(links);
  for (let i = 0; i < links.length; i += LINK_FIELDS) {
    const [x0, y0, x1, y1, flow, kind, off] = links.subarray(i, i + LINK_FIELDS);
    if (!off && !kind && (flow === 0 || tile < DETAILED)) continue;
    const angle = Math.atan2(y1 - y0, x1 - x0) + (flow < 0 ? Math.PI : 0);
    const [along, across] = [Math.cos(angle), Math.sin(angle)];
    /** @param {Path2D} path @param {number} size @param {number[][]} corners forward and sideways, in sizes */
    const trace = (path, size, corners) =>
      corners.forEach(([forward, sideways], corner) => {
        const x = ((x0 + x1) / 2) * scale + size * (forward * along - sideways * across);
        const y = ((y0 + y1) / 2) * scale + size * (forward * across + sideways * along);
        if (corner) path.lineTo(x, y);
        else path.moveTo(x, y);
      });
    if (kind) {
      const triangle = new Path2D();
      const size = Math.max(2.5, tile * (kind === KIND.pump ? 0.36 : 0.15));
      trace(triangle, size, [
        [-0.65, -1],
        [0.85, 0],
        [-0.65, 1],
      ]);
      context.fillStyle = kind === KIND.pump && !off ? PUMP : flow ? "#fff" : RIM;
      context.fill(triangle);
    }
    if (off)
      for (const side of [-1, 1])
        trace(crosses.path(CLOSED), Math.max(2.5, tile * 0.22), [
          [-1, side],
          [1, -side],
        ]);
    else if (!kind) {
      const style = `rgb(255 255 255 / ${0.4 + 0.2 * Math.ceil(3 * strength(flow))})`;
      trace(chevrons.path(style), tile * (0.07 + 0.1 * strength(flow)), [
        [-0.5, -1],
        [0.5, 0],
        [-0.5, 1],
      ]);
    }
  }
  chevrons.stroke(context, Math.max(1, tile * 0.055));
  crosses.stroke(context, Math.max(1.5, tile * 0.11));
}

/** @param {CanvasRenderingContext2D} context in CSS pixels @param {number} width of the view @param {Network} network */
export function paintNetwork(context, width, network) {
  const scale = width / (network.view[2] - network.view[0]);
  const tile = tileOf(network) * width;
  const colours = network.fluids.map(fluidColour);
  /** @type {Map<number, string>} */
  const styles = new Map();
  const tint = (/** @type {number} */ fluid, /** @type {number} */ opacity) => {
    const key = 2 * fluid + opacity;
    const style = styles.get(key) ?? css(colours[fluid] ?? fluidColour(""), opacity);
    styles.set(key, style);
    return style;
  };
  paintTubes(context, network, scale, tile, tint);
  paintBoxes(context, network, scale, tile, tint);
  paintMarks(context, network, scale, tile);
}
