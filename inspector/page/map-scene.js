// One answer of the server, painted once. The screen shows it moved and scaled until the next one comes.
import { palette } from "./map-colours.js";
import { entityId, PLACES } from "./map-data.js";
import { contextOf, paintBuildings, paintDensity, paintPoints, radiusFor } from "./map-paint.js";
import { layOut, paintNetwork, tileOf } from "./map-pipes.js";

/** @typedef {import("./map-data.js").Picture} Picture */
/** @typedef {import("./map-data.js").Network} Network */

export class Scene {
  /**
   * @param {Picture} picture @param {Network[]} networks drawn in place of their tables' layers
   * @param {import("./map-paint.js").Size} size in CSS pixels
   */
  constructor(picture, networks, size) {
    this.picture = picture;
    this.networks = networks;
    this.size = size;
    this.tile = networks.length ? tileOf(networks[0]) * size.width : 0;
    this.layers = picture.layers.filter(
      (layer) => !networks.some((network) => network.table === layer.table),
    );
  }

  /** The first layer ends on top, below only pipes. @param {HTMLCanvasElement} canvas @param {(table: string) => number} indexOf */
  paint(canvas, indexOf) {
    const { picture, size } = this;
    canvas.width = Math.round(size.width * devicePixelRatio);
    canvas.height = Math.round(size.height * devicePixelRatio);
    const context = contextOf(canvas);
    context.scale(canvas.width / size.width, canvas.height / size.height);
    context.lineJoin = "round";
    const radius = radiusFor(
      size,
      picture.layers.reduce((sum, layer) => sum + layer.inside, 0),
    );
    for (const layer of [...this.layers].reverse()) {
      const colours = palette(layer.scale, indexOf(layer.table));
      const beneath = layer !== picture.layers[0] && !layer.scale;
      context.globalAlpha = beneath && !this.tile ? (layer.density ? 0.45 : 0.75) : 1;
      if (layer.density) paintDensity(context, size, layer.density, picture, colours);
      else if (layer.points && this.tile >= 4)
        paintBuildings(context, size, layer.points, colours, this.tile);
      else if (layer.points)
        paintPoints(context, size, layer.points, colours, beneath ? radius * 0.65 : radius);
    }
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
    let least = Math.max(reach * scale, this.tile * 0.65);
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
