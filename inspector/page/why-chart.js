// One column of one entity against the tick. A click goes to that tick.
import { COLOURS, tickChart, uPlot } from "./chart.js";
import { el } from "./dom.js";
import { count, rounded } from "./format.js";
import { on, state } from "./state.js";

/** @typedef {{tick: number, values: Record<string, import("./state.js").Scalar>}} Point */

const HEIGHT = 160;

export class ValuesChart {
  reading = el("figcaption", { class: "muted" });
  element = el("figure", { role: "img", hidden: true }, this.reading);
  /** Of an enum or a flag, by value. @type {string[]} */
  names = [];
  /** @type {number[]} */
  ticks = [];

  constructor() {
    this.chart = tickChart(this.element, {
      height: HEIGHT,
      margin: 64,
      labels: (values) => values.map((value) => this.label(value)),
      span: () => [this.ticks[0] ?? 0, Math.max(this.ticks.at(-1) ?? 0, (this.ticks[0] ?? 0) + 1)],
      read: () => this.read(),
    });
    const paths = uPlot.paths.stepped?.({ align: 1 });
    this.chart.addSeries({ stroke: COLOURS[0], width: 1.5, paths });
    this.chart.setData([[], []]);
    on("now", () => this.chart.redraw(false));
  }

  /** @param {number} value */
  label(value) {
    return this.names.length ? (this.names[value] ?? "") : rounded(value);
  }

  /** Shows the point under the pointer, or else the last one up to the present. */
  read() {
    const index = this.chart.cursor.idx ?? this.ticks.findLastIndex((tick) => tick <= state.now);
    const value = this.chart.data[1]?.[index];
    this.reading.textContent =
      typeof value === "number" ? `${this.label(value)} at tick ${count(this.ticks[index])}` : "";
  }

  /** @param {import("./state.js").Column | undefined} column @param {Point[]} points */
  show(column, points) {
    this.element.hidden = !column || !points.length;
    if (!column || !points.length) return;
    this.names = column.type === "bool" ? ["false", "true"] : column.names;
    const heights = points.map(({ values }) => {
      const value = values[column.name] ?? null;
      const height = this.names.length ? this.names.indexOf(String(value)) : Number(value);
      return value !== null && Number.isFinite(height) ? height : null;
    });
    const ticks = (this.ticks = points.map(({ tick }) => tick));
    this.chart.setData([ticks, heights]);
    this.element.ariaLabel = `${column.name} from tick ${count(ticks[0])} to ${count(ticks[ticks.length - 1])}`;
  }
}
