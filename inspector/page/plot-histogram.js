// A histogram of a column at the shown tick.
import { COLOURS } from "./chart.js";
import { el, fill, patch } from "./dom.js";
import { brief, count, counted } from "./format.js";
import { caption } from "./plot-lines.js";

/** @typedef {{tick: number, first: number, width: number, counts: number[], left_out: number}} Bins */

const MOST_LABELS = 6;
const EDGE_DIGITS = 15; // so that 3 × 0.1 reads 0.3

export class Histogram {
  reading = el("span", { class: "reading" });
  peak = el("small", { class: "peak" });
  bars = el("div", { class: "bars", role: "list" });
  labels = el("div", { class: "bins" });

  /** @param {import("./plot-lines.js").About} about @param {number} colour @param {() => void} remove */
  constructor(about, colour, remove) {
    const paint = (this.bars.style.color = COLOURS[colour % COLOURS.length]);
    const head = caption(about, el("i", { style: `background:${paint}` }), this.reading, remove);
    this.element = el("figure", {}, head, this.peak, this.bars, this.labels);
  }

  /** @param {Bins} bins @param {import("./state.js").Column | undefined} column */
  show({ tick, first, width, counts, left_out }, column) {
    const names = column?.type === "bool" ? ["false", "true"] : (column?.names ?? []);
    const exact = names.length > 0 || (width === 1 && column?.type[0] !== "f"); // a bar is one value
    const edge = (/** @type {number} */ i) =>
      names[i] ?? String(Number(((first + i) * width).toPrecision(EDGE_DIGITS)));
    const most = Math.max(0, ...counts);
    const every = Math.ceil(counts.length / MOST_LABELS);
    patch(
      this.bars,
      ...counts.map((rows, i) =>
        el("div", {
          role: "listitem",
          title: `${exact ? edge(i) : `${edge(i)} up to ${edge(i + 1)}`}: ${counted(rows, "row")}`,
          style: `--height:max(${rows ? 1 : 0}px, ${(100 * rows) / (most || 1)}%)`,
        }),
      ),
    );
    fill(this.labels, ...counts.map((_, i) => el("small", {}, i % every === 0 && edge(i))));
    this.labels.classList.toggle("edges", !exact);
    this.peak.textContent = brief(most);
    const total = counts.reduce((sum, rows) => sum + rows, 0);
    const without = left_out > 0 && el("small", {}, ` and ${count(left_out)} with no finite value`);
    fill(this.reading, el("small", {}, `tick ${count(tick)} `), counted(total, "row"), without);
  }
}
