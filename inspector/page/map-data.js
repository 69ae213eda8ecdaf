// The answers of /api/map and /api/pipes, as typed arrays. docs/reference/inspector-routes.md gives their layout.
import { state } from "./state.js";

/** @typedef {[number, number, number, number]} Box left, top, right and bottom, in the world's units */
/** @typedef {{low?: number, high?: number, categories?: string[], integers?: boolean}} Scale */
/** @typedef {{width: number, height: number, hexagonal: boolean}} Lattice */
/**
 * @typedef {object} Drawing how a table is drawn, from the schema
 * @property {"points" | "nodes" | "cells" | "edges"} form
 * @property {string | null} shape
 * @property {string | null} colour
 * @property {string | null} by
 * @property {number | null} width
 * @property {boolean} directed
 * @property {Lattice | null} lattice
 */
/** @typedef {{left: number, top: number, columns: number, rows: number, step: number, shades: Uint8Array}} Cells */
/** @typedef {{ends: Float32Array, shades: Uint8Array}} Edges x and y of both ends, from 0 to 1 across the view */
/**
 * @typedef {object} Points
 * @property {BigUint64Array | null} entities
 * @property {Uint16Array} x 0 at the view's left and PLACES at its right
 * @property {Uint16Array} y
 * @property {Uint8Array} shades
 * @property {Uint8Array | null} headings in 256ths of a turn
 * @property {Float32Array} [shrink] of those that share a cell
 */
/** @typedef {{counts: Uint16Array, shades: Uint8Array}} Density */
/**
 * @typedef {object} Layer
 * @property {string} table
 * @property {number} rows
 * @property {number} first_row of a log: how many older rows are left out
 * @property {number} unplaced
 * @property {number} inside
 * @property {number} one_in above 1 if it is a sample
 * @property {number} absent rows with no shade
 * @property {Cells | null} cells
 * @property {Edges | null} edges
 * @property {Scale | null} scale
 * @property {Points | null} points
 * @property {Density | null} density
 */
/**
 * @typedef {object} Picture
 * @property {number} tick
 * @property {Box} view
 * @property {number} width in cells
 * @property {number} height
 * @property {[number, number] | null} selected
 * @property {Layer[]} layers
 */
/**
 * @typedef {object} Network
 * @property {string} table
 * @property {Box} view
 * @property {boolean} too_many
 * @property {string[]} fluids
 * @property {BigUint64Array} entities
 * @property {Float32Array} boxes BOX_FIELDS each: x, y, amount, capacity, fluid
 * @property {Float32Array} links LINK_FIELDS each: x and y of both ends, flow, kind, off, fluid
 */

export const PLACES = 65535;
export const LAST_SHADE = 254;
export const NO_SHADE = 255;
export const BOX_FIELDS = 5;
export const LINK_FIELDS = 8;

/** @param {ArrayBuffer} body */
function open(body) {
  const length = new DataView(body).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(body, 4, length)));
  return { header, start: Math.ceil((4 + length) / 8) * 8 };
}

/** @param {ArrayBuffer} body @returns {Picture} */
export function readPicture(body) {
  const { header, start } = open(body);
  const cells = header.width * header.height;
  for (const layer of header.layers) {
    const { points, density, edges, inside } = layer;
    if (layer.cells) layer.cells.shades = new Uint8Array(body, start + layer.cells.shades, inside);
    layer.edges = edges && {
      ends: new Float32Array(body, start + edges.ends, 4 * inside),
      shades: new Uint8Array(body, start + edges.shades, inside),
    };
    layer.points = points && {
      entities:
        points.entities === null ? null : new BigUint64Array(body, start + points.entities, inside),
      x: new Uint16Array(body, start + points.x, inside),
      y: new Uint16Array(body, start + points.y, inside),
      shades: new Uint8Array(body, start + points.shades, inside),
      headings:
        points.headings === null ? null : new Uint8Array(body, start + points.headings, inside),
    };
    layer.density = density && {
      counts: new Uint16Array(body, start + density.counts, cells),
      shades: new Uint8Array(body, start + density.shades, cells),
    };
  }
  return header;
}

/** @param {ArrayBuffer} body @returns {Network} */
export function readNetwork(body) {
  const { header, start } = open(body);
  return {
    ...header,
    entities: new BigUint64Array(body, start + header.entities, header.box_count),
    boxes: new Float32Array(body, start + header.boxes, header.box_count * BOX_FIELDS),
    links: new Float32Array(body, start + header.links, header.link_count * LINK_FIELDS),
  };
}

/** It has the name of the table where the entity was born. @param {bigint} handle */
export function entityId(handle) {
  const table = state.schema?.tables[Number(handle >> 52n) - 1]?.name;
  return `${table}:${handle & 0xffffffffn}:${(handle >> 32n) & 0xfffffn}`;
}
