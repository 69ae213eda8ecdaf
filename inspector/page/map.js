// The map: asks for what is in view, shows the last answer wherever the camera has gone since, and picks.
import { Age, moment } from "./age.js";
import { get, getBytes, isRunning, Refusal, Unreachable } from "./api.js";
import { brief, Camera } from "./map-camera.js";
import { readNetwork, readPicture } from "./map-data.js";
import { listen } from "./map-input.js";
import { LayerControl, part } from "./map-legend.js";
import { contextOf } from "./map-paint.js";
import { Scene } from "./map-scene.js";
import { on, set, state } from "./state.js";

const MARGIN = 32; // pixels asked for beyond each edge, so that shapes do not pop in there
const SMALL_SIDE = 450; // below this, that margin would take in part of a fitted world
const MOST_CELLS = 1000000; // of a density image; a cell is a whole number of pixels across
const LONGEST_SIDE = 2048; // in cells: the server's limit
const MOST_POINTS = 40000; // in a layer
const SAMPLE = 40000; // rows of a large layer that are read while the world runs
const MOST_BOXES = 12000;
const REACH = 12; // pixels from a click to what it picks
const RETRY_MS = 1000;

class MapView {
  camera = new Camera();
  screen = part("canvas", "map-canvas");
  painted = document.createElement("canvas");
  legend = part("div", "map-legend");
  notice = part("div", "map-notice");
  ruler = part("span", "map-ruler");
  pointer = part("span", "map-pointer");
  /** @type {Map<string, LayerControl>} */
  controls = new Map();
  /** @type {Map<string, string | null>} */
  pipeTables = new Map();
  /** @type {Scene | null} */
  scene = null;
  fitting = true; // the server chooses the view, until the user moves it
  answered = ""; // the inputs of the scene
  busy = false;
  frame = 0;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    this.screen.tabIndex = 0;
    this.screen.setAttribute(
      "aria-label",
      "Map. Drag or use the arrow keys to pan; scroll or use + and - to zoom.",
    );
    const button = (
      /** @type {string} */ text,
      /** @type {string} */ title,
      /** @type {() => void} */ act,
    ) => Object.assign(part("button", "", text), { title, onclick: act });
    const buttons = part(
      "div",
      "map-buttons",
      button("+", "Zoom in", () => this.zoom(2)),
      button("−", "Zoom out", () => this.zoom(0.5)),
      button("Fit", "Show everything", () => this.fit()),
    );
    const scale = part("div", "map-scale", this.ruler, this.pointer);
    const strip = part("div", "map-strip", scale, buttons);
    element.append(this.screen, strip, this.legend, this.notice);
    this.age = new Age(scale);
    listen(this.screen, this);
    this.screen.addEventListener("pointerleave", () => (this.pointer.textContent = ""));
    new ResizeObserver(() => this.resize()).observe(this.screen);
    document.addEventListener("visibilitychange", () => this.refresh());
    on("following", () => (this.fitting &&= !state.following));
    on("schema", () => this.listLayers());
    for (const name of /** @type {const} */ (["status", "tick", "selected", "following"]))
      on(name, () => this.moved());
    on("camera", () => this.takeCamera());
    this.takeCamera();
    this.listLayers();
  }

  /** The address holds the camera, through the state. */
  shareCamera() {
    if (!this.fitting) set({ camera: [this.camera.x, this.camera.y, this.camera.scale] });
  }

  takeCamera() {
    this.fitting = !state.camera;
    if (state.camera) [this.camera.x, this.camera.y, this.camera.scale] = state.camera;
    else this.answered = "";
    this.moved();
  }

  listLayers() {
    if (!state.schema) return;
    const rank = (/** @type {import("./state.js").Table} */ { drawing }) =>
      drawing?.form === "cells" ? 2 : drawing?.form === "edges" ? 1 : 0;
    const before = this.controls;
    this.controls = new Map();
    for (const table of state.schema.tables.toSorted((a, b) => rank(a) - rank(b))) {
      if (!table.drawing) continue;
      const old = before.get(table.name);
      const same = old && JSON.stringify(old.drawing) === JSON.stringify(table.drawing);
      const index = this.controls.size;
      this.controls.set(
        table.name,
        same ? old : new LayerControl(table, table.drawing, index, () => this.refresh()),
      );
    }
    const elements = [...this.controls.values()].map((control) => control.element);
    if (elements.length !== before.size || elements.some((element) => !element.parentNode)) {
      this.legend.replaceChildren(...elements);
      this.answered = "";
    }
    if (!this.controls.size)
      this.notice.textContent = "No table has a position, so there is nothing to draw.";
    this.refresh();
  }

  resize() {
    if (this.camera.width !== this.screen.clientWidth) this.legend.style.minHeight = "";
    this.camera.width = this.screen.clientWidth;
    this.camera.height = this.screen.clientHeight;
    this.screen.width = Math.round(this.camera.width * devicePixelRatio);
    this.screen.height = Math.round(this.camera.height * devicePixelRatio);
    this.draw();
    this.refresh();
  }

  fit() {
    this.fitting = true;
    this.answered = "";
    set({ following: false, camera: null });
    this.refresh();
  }

  /** @param {number} across @param {number} down */
  pan(across, down) {
    if (state.following) set({ following: false });
    if (this.scene) this.fitting = false;
    this.camera.pan(across, down);
    this.shareCamera();
    this.moved();
  }

  /** @param {number} factor */
  zoom(factor, left = this.camera.width / 2, top = this.camera.height / 2) {
    if (this.scene) this.fitting = false;
    if (state.following) this.camera.zoom(factor, this.camera.width / 2, this.camera.height / 2);
    else this.camera.zoom(factor, left, top);
    this.shareCamera();
    this.moved();
  }

  /** @param {number} left @param {number} top */
  hover(left, top) {
    const place = (/** @type {number} */ value) =>
      brief(
        value,
        Math.min(15, Math.max(1, Math.ceil(Math.log10(Math.abs(value) * this.camera.scale + 1)))),
      );
    this.pointer.textContent = this.camera.worldAt(left, top).map(place).join("  ");
  }

  /** A point gives its own handle. A density image, a sample and cells have none, so the server is asked. @param {number} left @param {number} top */
  async click(left, top) {
    if (!this.scene) return;
    const [x, y] = this.camera.worldAt(left, top);
    const radius = REACH / this.camera.scale;
    const drawn = this.scene.nearest(x, y, radius, state.selected);
    const dense = this.scene.layers.filter(
      (layer) =>
        (layer.density || layer.cells || (layer.points && layer.one_in > 1)) &&
        this.controls.get(layer.table)?.table.policy === "recycle",
    );
    let id = drawn?.id ?? null;
    try {
      for (const { table, cells } of dense)
        id ??= (await get("/api/pick", { table, x, y, radius: cells ? 0.71 : radius })).entity;
    } catch (error) {
      this.report(error);
    }
    if (id) set({ selected: id });
  }

  /** @param {unknown} error */
  report(error) {
    const message = error instanceof Error ? error.message : String(error);
    const inBanner = error instanceof Unreachable || (!(error instanceof Refusal) && state.trouble);
    this.notice.textContent = inBanner ? "" : message;
  }

  moved() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
      this.refresh();
    });
  }

  /** The parameters of /api/map for what the page shows now. */
  inputs() {
    const { camera } = this;
    const size = { width: camera.width + 2 * MARGIN, height: camera.height + 2 * MARGIN };
    const cell = Math.ceil(
      Math.max(
        isRunning() ? 2 : 1, // a running world rations the server's time, so coarser is more often

        Math.sqrt((size.width * size.height) / MOST_CELLS),
        size.width / LONGEST_SIDE,
        size.height / LONGEST_SIDE,
      ),
    );
    const shown = [...this.controls.values()].filter((control) => control.shown.checked);
    const [left, top, right, bottom] = camera.view(MARGIN);
    const parameters = {
      layers: shown.map((control) => control.request).join(),
      width: Math.round(size.width / cell),
      height: Math.round(size.height / cell),
      limit: MOST_POINTS,
      sample: isRunning() ? SAMPLE : 0,
      ...(this.fitting ? {} : { left, top, right, bottom }),
      ...(state.selected ? { selected: state.selected, follow: Number(state.following) } : {}),
    };
    return {
      size,
      parameters,
      key: JSON.stringify([parameters, shown.map((control) => control.asPipes), moment()]),
    };
  }

  /** The table of a pipes module, or null if it cannot be drawn. @param {string} module */
  async tableOf(module) {
    if (!this.pipeTables.has(module)) {
      const nothing = { module, left: 0, top: 0, right: 1, bottom: 1, limit: 0 };
      const body = await getBytes("/api/pipes", nothing).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
      });
      this.pipeTables.set(module, body ? readNetwork(body).table : null);
    }
    return this.pipeTables.get(module);
  }

  /** @param {import("./map-data.js").Picture} picture */
  async networksOf({ tick, layers, view: [left, top, right, bottom] }) {
    const networks = [];
    for (const { name, kind } of state.schema?.modules ?? []) {
      const table = kind === "pipes" && (await this.tableOf(name));
      const layer = layers.find((candidate) => candidate.table === table);
      const control = table ? this.controls.get(table) : undefined;
      control?.offerPipes();
      if (!layer || !control?.asPipes || layer.inside > MOST_BOXES) continue;
      networks.push(
        readNetwork(
          await getBytes("/api/pipes", {
            tick: state.tick === null ? null : tick,
            module: name,
            left,
            top,
            right,
            bottom,
            limit: MOST_BOXES,
          }),
        ),
      );
    }
    return networks.filter((network) => network.entities.length);
  }

  async refresh() {
    if (
      this.busy ||
      document.hidden ||
      !this.camera.width ||
      !this.camera.height ||
      !this.controls.size
    )
      return;
    const { size, parameters, key } = this.inputs();
    if (key === this.answered) return;
    const asked = moment();
    this.busy = true;
    try {
      const picture = parameters.layers
        ? readPicture(await getBytes("/api/map", parameters))
        : null;
      const scene = picture && new Scene(picture, await this.networksOf(picture), size);
      this.show(scene, !("left" in parameters));
      this.age.shows(asked, picture?.tick);
      this.answered = key;
    } catch (error) {
      this.report(error);
      this.element.classList.add("failed");
      this.answered = error instanceof Unreachable ? key : "";
      if (!this.answered) await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
    this.busy = false;
    this.moved();
  }

  /** @param {Scene | null} scene @param {boolean} fitted whether the server chose its view */
  show(scene, fitted) {
    this.scene = scene;
    this.element.classList.remove("failed");
    this.notice.textContent = "";
    for (const [table, control] of this.controls)
      control.describe(
        scene?.picture.layers.find((layer) => layer.table === table),
        scene?.networks.find((network) => network.table === table),
      );
    // It only grows, or keys that come and go would shake the map.
    this.legend.style.minHeight = `${this.legend.offsetHeight}px`;
    if (!scene) return;
    const { picture } = scene;
    scene.paint(this.painted, (table) => this.controls.get(table));
    const small = Math.min(this.camera.width, this.camera.height) < SMALL_SIDE;
    if (fitted && this.fitting) this.camera.show(picture.view, small ? 0 : MARGIN);
    if (state.following && picture.selected) [this.camera.x, this.camera.y] = picture.selected;
    if (state.following) this.shareCamera();
    this.element.dataset.tick = String(picture.tick);
    this.element.dataset.mode = scene.networks.length
      ? "pipes"
      : picture.layers[0].density
        ? "density"
        : "points";
  }

  draw() {
    const { camera, scene } = this;
    const context = contextOf(this.screen);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, camera.width, camera.height);
    if (!scene) return;
    const step = camera.roundLength(60);
    this.ruler.textContent = brief(step);
    this.ruler.style.width = `${step * camera.scale}px`;
    this.drawGrid(context, step);
    const [left, top, right, bottom] = scene.picture.view;
    const [width, height] = [(right - left) * camera.scale, (bottom - top) * camera.scale];
    context.drawImage(this.painted, camera.screenX(left), camera.screenY(top), width, height);
    if (state.selected && scene.picture.selected)
      this.drawRing(context, scene.picture.selected, Math.max(scene.tile, scene.widest * 0.8));
  }

  /** @param {CanvasRenderingContext2D} context @param {number} step in the world's units */
  drawGrid(context, step) {
    const { camera } = this;
    const [left, top] = camera.worldAt(0, 0);
    const gap = step * camera.scale;
    context.fillStyle = "rgb(160 190 230 / 0.06)";
    for (let x = camera.screenX(Math.ceil(left / step) * step); x < camera.width; x += gap)
      context.fillRect(Math.round(x), 0, 1, camera.height);
    for (let y = camera.screenY(Math.ceil(top / step) * step); y < camera.height; y += gap)
      context.fillRect(0, Math.round(y), camera.width, 1);
  }

  /** @param {CanvasRenderingContext2D} context @param {[number, number]} position @param {number} tile */
  drawRing(context, [x, y], tile) {
    context.beginPath();
    context.arc(
      this.camera.screenX(x),
      this.camera.screenY(y),
      Math.max(14, tile * 0.9),
      0,
      2 * Math.PI,
    );
    for (const [style, width] of /** @type {const} */ ([
      ["rgb(0 0 0 / 0.65)", 7],
      ["#fff", 2],
    ])) {
      context.strokeStyle = style;
      context.lineWidth = width;
      context.stroke();
    }
  }
}

/** Fills `element` with the map, which then keeps itself up to date. @param {HTMLElement} element */
export function mountMap(element) {
  new MapView(element);
}
