// One answer of the server, painted once. The screen shows it moved and scaled until the next one comes.
import { entityId, PLACES } from "./map-data.js";
import { paintLattice, standApart } from "./map-lattice.js";
import {
  contextOf,
  paintBuildings,
  paintDensity,
  paintEdges,
  paintPoints,
  radiusFor,
} from "./map-paint.js";
import { layOut, paintNetwork, tileOf } from "./map-pipes.js";

/** @typedef {import("./map-data.js").Picture} Picture */
/** @typedef {import("./map-data.js").Network} Network */
/** @typedef {import("./map-data.js").Layer} Layer */
/** @typedef {(table: string) => import("./map-legend.js").LayerControl | undefined} Controls */

const CROWD = 1500; // rows in view, past which a plain layer under another is painted faintly
const WIDEST = 400; // pixels across a shape

export class Scene {
  /**
   * @param {Picture} picture @param {Network[]} networks drawn in place of their tables' layers
   * @param {import("./map-paint.js").Size} size in CSS pixels
   */
  constructor(picture, networks, size) {
    this.picture = picture;
    this.networks = networks;
    this.size = size;
    this.scale = size.width / (picture.view[2] - picture.view[0]); // pixels to a unit
    this.widest = 0; // of the shapes that were painted, in pixels
    this.tile = networks.length ? tileOf(networks[0]) * size.width : 0;
    this.layers = picture.layers.filter(
      (layer) => !networks.some((network) => network.table === layer.table),
    );
  }

  /** Lattices, then edges, then the rest with the first on top, then pipes. @param {HTMLCanvasElement} canvas @param {Controls} controlOf */
  paint(canvas, controlOf) {
    const { picture, size, scale } = this;
    canvas.width = Math.round(size.width * devicePixelRatio);
    canvas.height = Math.round(size.height * devicePixelRatio);
    const context = contextOf(canvas);
    context.scale(canvas.width / size.width, canvas.height / size.height);
    context.lineJoin = "round";
    const layers = this.layers.toReversed().flatMap((layer) => {
      const control = controlOf(layer.table);
      return control ? [{ layer, drawing: control.drawing, colours: control.palette(layer) }] : [];
    });
    const boards = new Set();
    for (const { layer, drawing, colours } of layers.toSorted(
      (a, b) => Number(!a.layer.cells) - Number(!b.layer.cells),
    )) {
      const board = JSON.stringify(drawing.lattice);
      if (!drawing.lattice || (!layer.cells && boards.has(board))) continue;
      boards.add(board);
      paintLattice(context, scale, picture.view, drawing.lattice, layer.cells, colours);
    }
    for (const { layer, drawing, colours } of layers) {
      const width = drawing.width && Math.min(WIDEST, drawing.width * scale);
      if (layer.edges) paintEdges(context, size, layer.edges, colours, drawing.directed, width);
    }
    standApart(
      layers.flatMap(({ layer, drawing }) => (drawing.lattice && layer.points) || []),
      size,
      scale,
    );
    const rows = picture.layers.filter((layer) => layer.points || layer.density);
    const radius = radiusFor(
      size,
      rows.reduce((sum, layer) => sum + layer.inside, 0),
    );
    for (const { layer, drawing, colours } of layers) {
      const beneath = layer !== rows[0] && !layer.scale && layer.inside > CROWD && !drawing.lattice;
      context.globalAlpha = beneath && !this.tile ? (layer.density ? 0.45 : 0.7) : 1;
      if (layer.density) paintDensity(context, size, layer.density, picture, colours);
      if (!layer.points) continue;
      const shape = drawing.shape ?? (layer.points.headings ? "arrow" : "circle");
      const units = drawing.width ?? (drawing.lattice ? (shape === "circle" ? 0.8 : 1) : 0);
      const usual = radius * (shape === "circle" ? 2.2 : 3.4) * (beneath ? 0.65 : 1);
      const width = units ? Math.max(1.5, Math.min(WIDEST, units * scale)) : usual;
      if (this.tile >= 4) paintBuildings(context, size, layer.points, colours, this.tile);
      else paintPoints(context, size, layer.points, colours, shape, width);
      this.widest = Math.max(this.widest, width);
    }
    context.globalAlpha = 1;
    for (const network of this.networks) paintNetwork(context, size.width, network);
  }

  /**
   * The entity that was drawn nearest to a place in the world. Buildings come before the boxes inside them, unless
   * `passed` is the building: so a second click reaches those.
   * @param {number} worldX @param {number} worldY @param {number} reach in the world's units @param {string | null} passed
   * @returns {{id: string, distance: number} | null}
   */
  nearest(worldX, worldY, reach, passed) {
    const [left, top, right] = this.picture.view;
    const { width, height } = this.size;
    const scale = width / (right - left);
    const [x, y] = [(worldX - left) * scale, (worldY - top) * scale];
    /** @type {string | null} */
    let id = null;
    let least = Math.max(reach * scale, this.tile * 0.65, this.widest / 2);
    for (const { points } of this.layers)
      for (let i = 0; points?.entities && i < points.x.length; i++) {
        const distance = Math.hypot(
          (points.x[i] * width) / PLACES - x,
          (points.y[i] * height) / PLACES - y,
        );
        if (distance >= least || (this.tile && entityId(points.entities[i]) === passed)) continue;
        [id, least] = [entityId(points.entities[i]), distance];
      }
    for (const network of id && least < this.tile * 0.6 ? [] : this.networks)
      layOut(network, scale, this.tile).forEach((spot, i) => {
        const distance = Math.hypot(spot.x - x, spot.y - y);
        if (distance < least) [id, least] = [entityId(network.entities[i]), distance];
      });
    return id ? { id, distance: least / scale } : null;
  }
}
