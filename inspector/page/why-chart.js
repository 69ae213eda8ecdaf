// One column of one entity against the tick. A click goes to that tick.
import { seek } from "./clock.js";
import { el } from "./dom.js";
import { count, rounded } from "./format.js";
import { on, state } from "./state.js";

/** @typedef {{tick: number, values: Record<string, import("./state.js").Scalar>}} Point */

/** index.html loads it as a plain script. @type {typeof import("uplot")} */
const uPlot = Reflect.get(window, "uPlot");

const HEIGHT = 170;
const COLOUR = "#6fd3b8";

/** @param {string} name */
const variable = (name) => getComputedStyle(document.body).getPropertyValue(name);

export class ValuesChart {
  element = el("figure", { role: "img", hidden: true });
  /** Of an enum or a flag, by value. @type {string[]} */
  names = [];

  constructor() {
    const axis = {
      stroke: variable("--muted"),
      font: `10px ${variable("--sans")}`,
      grid: { stroke: variable("--raised"), width: 1 },
      ticks: { show: false },
    };
    const label = (/** @type {number} */ value) =>
      this.names.length ? (this.names[value] ?? "") : rounded(value);
    /** @type {import("uplot").Options} */
    const options = {
      width: 0,
      height: HEIGHT,
      padding: [8, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false } },
      scales: { x: { time: false } },
      axes: [
        { ...axis, size: 24, values: (_, ticks) => ticks.map((t) => (t % 1 ? "" : count(t))) },
        { ...axis, size: 64, values: (_, ticks) => ticks.map(label) },
      ],
      series: [{}, { stroke: COLOUR, width: 1.5, paths: uPlot.paths.stepped?.({ align: 1 }) }],
      hooks: { draw: [() => this.drawPresent()] },
    };
    this.chart = new uPlot(options, [[], []], this.element);
    this.chart.over.addEventListener("click", ({ clientX }) => {
      const left = clientX - this.chart.over.getBoundingClientRect().left;
      seek(Math.round(this.chart.posToVal(left, "x")));
    });
    new ResizeObserver(() => {
      const width = this.element.clientWidth;
      if (width) this.chart.setSize({ width, height: HEIGHT });
    }).observe(this.element);
    on("now", () => this.chart.redraw(false));
  }

  drawPresent() {
    const { ctx, bbox } = this.chart;
    const left = Math.round(this.chart.valToPos(state.now, "x", true));
    if (left < bbox.left || left > bbox.left + bbox.width) return;
    ctx.fillStyle = variable("--text");
    ctx.fillRect(left, bbox.top, devicePixelRatio, bbox.height);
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
    const ticks = points.map(({ tick }) => tick);
    this.chart.setData([ticks, heights]);
    this.element.ariaLabel = `${column.name} from tick ${count(ticks[0])} to ${count(ticks[ticks.length - 1])}`;
  }
}
