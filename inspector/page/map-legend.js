// The list of layers: for each a switch, a count, a choice of column and a key to its colours.
import { el } from "./dom.js";
import { brief } from "./map-camera.js";
import { css, dimmed, NO_VALUE, palette, plainColour } from "./map-colours.js";
import { keyOf, sampleOf } from "./map-key.js";
import { on, set, state } from "./state.js";

/** @typedef {import("./state.js").Table} Table */

const MOST_ELEMENTS = 16; // of an array, offered as colours
const MOST_SHOWN = 8; // layers that start switched on
const BY_CONDITION = "?"; // what /api/map calls the condition of a look

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Node | string)[]} children
 */
export function part(tag, className, ...children) {
  return el(tag, { class: className || null }, ...children);
}

/** An enum or a symbol, or else a number that is a component by itself, is most likely to tell rows apart. @param {Table} table */
function tellingColumn({ columns, drawing }) {
  const plain = columns.filter((column) => column.length === 1 && !column.optional);
  const symbols = plain.filter((column) => column.type === "symbol");
  const alone = (/** @type {string} */ name) =>
    columns.filter((other) => other.name.split(".")[0] === name.split(".")[0]).length === 1;
  const found =
    symbols.find((column) => column.name.endsWith(".fluid")) ??
    plain.find((column) => column.type === "enum") ??
    symbols[0] ??
    plain.find((column) => column.type !== "entity" && alone(column.name)) ??
    (drawing?.form === "cells" ? plain[0] : undefined);
  return found?.name ?? "";
}

export class LayerControl {
  /**
   * @param {Table} table @param {import("./map-data.js").Drawing} drawing
   * @param {number} index among the layers @param {() => void} changed
   */
  constructor(table, drawing, index, changed) {
    this.table = table;
    this.drawing = drawing;
    this.plain = plainColour(drawing, index);
    this.shown = part("input", "");
    this.shown.type = "checkbox";
    this.shown.checked = table.policy !== "append" && index < MOST_SHOWN;
    this.shown.style.accentColor = css(this.plain);
    this.colour = part("select", "", new Option("one colour", ""));
    this.colour.setAttribute("aria-label", `Colour of ${table.name}`);
    for (const { name, length, list } of table.columns) {
      if (list) this.colour.append(new Option(`length of ${name}`, name));
      for (let i = 0; i < Math.min(length, MOST_ELEMENTS); i++)
        this.colour.append(new Option(length === 1 ? name : `${name}[${i}]`));
    }
    const isColumn = table.columns.some(({ name }) => name === drawing.by);
    this.looksBy = drawing.by && !isColumn ? BY_CONDITION : drawing.by;
    if (drawing.by && !isColumn) this.colour.prepend(new Option(drawing.by, BY_CONDITION));
    const guesses = !drawing.colour && (index === 0 || drawing.form === "cells");
    this.colour.value = this.looksBy ?? (guesses ? tellingColumn(table) : "");
    this.pipes = new Option("pipes", tellingColumn(table)); // the column is for when there are too many to draw
    this.count = part("span", "map-count");
    this.key = part("div", "map-key");
    this.described = "";
    const sample = drawing.shape
      ? [sampleOf(drawing.shape, drawing.by ? NO_VALUE : this.plain)]
      : [];
    this.element = part(
      "div",
      "map-layer",
      part("label", "", this.shown, ...sample, table.name),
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

  /** The look's colours are only for what the look colours by. @param {import("./map-data.js").Layer} layer */
  palette({ scale }) {
    const given = this.colour.value === this.looksBy ? this.drawing.colour : null;
    const colours = palette(scale, this.plain, given);
    const underfoot =
      this.drawing.form === "cells" &&
      state.schema?.tables.some(({ drawing }) => drawing && drawing.form !== "cells");
    return underfoot && scale && !given ? colours.map(dimmed) : colours;
  }

  /** @param {import("./map-data.js").Layer | undefined} layer @param {import("./map-data.js").Network | undefined} network */
  describe(layer, network) {
    const sampled = layer && layer.one_in > 1;
    const some = layer && layer.inside < layer.rows ? `${brief(layer.inside)} of ` : "";
    const share = sampled ? `1 in ${brief(layer.one_in)} of ` : some;
    this.count.textContent = layer
      ? share + (layer.first_row ? "newest " : "") + brief(layer.rows)
      : "";
    this.count.title = sampled ? "a sample of the rows" : some ? "rows in view, of all" : "rows";
    const described = JSON.stringify(
      layer && [
        this.request,
        layer.scale,
        layer.unplaced,
        !layer.absent,
        !layer.edges,
        !layer.points,
        network?.fluids,
      ],
    );
    if (described === this.described) return;
    this.described = described;
    this.key.replaceChildren(...(layer ? keyOf(layer, this.palette(layer), network) : []));
    this.colour.title = this.colour.selectedOptions[0]?.text ?? "";
  }
}
