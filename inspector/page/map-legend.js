// The list of layers: for each a switch, a count, a choice of column and a key to its colours.
import { el } from "./dom.js";
import { brief } from "./map-camera.js";
import { categoryColour, css, fluidColour, plainColour, ramp } from "./map-colours.js";
import { CLOSED, PUMP } from "./map-pipes.js";
import { on, set, state } from "./state.js";

/** @typedef {import("./state.js").Table} Table */

const MOST_ELEMENTS = 16; // of an array, offered as colours
const MOST_SHOWN = 8; // layers that start switched on

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Node | string)[]} children
 */
export function part(tag, className, ...children) {
  return el(tag, { class: className || null }, ...children);
}

/** @param {string} colour @param {string} text @param {string} sign */
function swatch(colour, text, sign = "●") {
  const mark = part("span", "", sign);
  mark.style.color = colour;
  return part("span", "map-swatch", mark, text);
}

/** An enum or a symbol, or else a number that is a component by itself, is most likely to tell rows apart. @param {Table} table */
function tellingColumn({ columns }) {
  const plain = columns.filter((column) => column.length === 1 && !column.optional);
  const symbols = plain.filter((column) => column.type === "symbol");
  const alone = (/** @type {string} */ name) =>
    columns.filter((other) => other.name.split(".")[0] === name.split(".")[0]).length === 1;
  const found =
    symbols.find((column) => column.name.endsWith(".fluid")) ??
    plain.find((column) => column.type === "enum") ??
    symbols[0] ??
    plain.find((column) => column.type !== "entity" && alone(column.name));
  return found?.name ?? "";
}

export class LayerControl {
  /** @param {Table} table @param {number} index among the layers @param {() => void} changed */
  constructor(table, index, changed) {
    this.table = table;
    this.index = index;
    this.shown = part("input", "");
    this.shown.type = "checkbox";
    this.shown.checked = table.policy !== "append" && index < MOST_SHOWN;
    this.shown.style.accentColor = css(plainColour(index));
    this.colour = part("select", "", new Option("one colour", ""));
    this.colour.setAttribute("aria-label", `Colour of ${table.name}`);
    for (const { name, length, list } of table.columns) {
      if (list) this.colour.append(new Option(`length of ${name}`, name));
      for (let i = 0; i < Math.min(length, MOST_ELEMENTS); i++)
        this.colour.append(new Option(length === 1 ? name : `${name}[${i}]`));
    }
    this.colour.value = index === 0 ? tellingColumn(table) : "";
    this.pipes = new Option("pipes", tellingColumn(table)); // the column is for when there are too many to draw
    this.count = part("span", "map-count");
    this.key = part("div", "map-key");
    this.described = "";
    this.element = part(
      "div",
      "map-layer",
      part("label", "", this.shown, table.name),
      this.count,
      this.colour,
      this.key,
    );
    this.element.dataset.table = table.name;
    this.usual = { colour: this.colour.selectedOptions[0], shown: this.shown.checked };
    this.colour.addEventListener("change", () =>
      set({ colours: { ...state.colours, [table.name]: this.colour.selectedOptions[0].text } }),
    );
    this.shown.addEventListener("change", () =>
      set({ layers: { ...state.layers, [table.name]: this.shown.checked ? "on" : "off" } }),
    );
    for (const name of /** @type {const} */ (["colours", "layers"]))
      on(name, () => (this.takeChoices(), changed()));
    this.takeChoices();
  }

  /** The address holds what the user chose, through the state. */
  takeChoices() {
    const [colour, shown] = [state.colours[this.table.name], state.layers[this.table.name]];
    const chosen = [...this.colour.options].find(({ text }) => text === colour);
    (chosen ?? this.usual.colour).selected = true;
    this.shown.checked = shown ? shown === "on" : this.usual.shown;
  }

  /** Adds the look of a network to the menu, as the default. */
  offerPipes() {
    if (this.pipes.parentNode) return;
    this.colour.prepend(this.pipes);
    this.usual.colour = this.pipes;
    this.takeChoices();
  }

  get asPipes() {
    return this.pipes.selected;
  }

  /** The layer as /api/map takes it. */
  get request() {
    return this.colour.value ? `${this.table.name}:${this.colour.value}` : this.table.name;
  }

  /** @param {import("./map-data.js").Layer | undefined} layer @param {import("./map-data.js").Network | undefined} network */
  describe(layer, network) {
    const share = layer && layer.inside < layer.rows ? `${brief(layer.inside)} of ` : "";
    this.count.textContent = layer
      ? share + (layer.first_row ? "newest " : "") + brief(layer.rows)
      : "";
    this.count.title = share ? "rows in view, of all" : "rows";
    const described = JSON.stringify([layer?.scale, layer?.unplaced, network?.fluids]);
    if (described === this.described) return;
    this.described = described;
    const { low = null, high = null, categories = null } = layer?.scale ?? {};
    if (network) {
      const fluids = network.fluids
        .toSorted()
        .map((name) => swatch(css(fluidColour(name)), name || "no fluid"));
      this.key.replaceChildren(...fluids, swatch(PUMP, "pump", "▶"), swatch(CLOSED, "closed", "✕"));
    } else if (categories) {
      this.key.replaceChildren(
        ...categories.map((text, i) => swatch(css(categoryColour(text, i)), text || "(empty)")),
      );
    } else if (low !== null && high !== null) {
      const bar = part("span", "map-ramp");
      bar.style.background = `linear-gradient(90deg, ${Array.from({ length: 9 }, (_, i) => css(ramp(i / 8)))})`;
      const end = (/** @type {number} */ value) =>
        brief(Math.abs(value) < high / 1e4 - low / 1e4 ? 0 : value);
      bar.title = `${low} to ${high}`;
      this.key.replaceChildren(end(low), bar, end(high));
    } else this.key.replaceChildren();
    if (layer?.unplaced)
      this.key.append(
        part("span", "map-unplaced", `${brief(layer.unplaced)} with no usable position`),
      );
  }
}
