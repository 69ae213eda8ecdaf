// Row counts and log columns against the tick: one small chart each, since their scales differ.
import { moment } from "./age.js";
import { get } from "./api.js";
import { seek } from "./clock.js";
import { el, fill } from "./dom.js";
import { brief, count, isNumeric, rounded, tableNamed } from "./format.js";
import { keepCurrent } from "./panel.js";
import { on, state } from "./state.js";

/** @typedef {{table: string, column: string | null, fold: string | null}} Source */
/** @typedef {{tick: number, span: number, read: number}} Point  it stands for `span` ticks up to `tick` */

/** index.html loads it as a plain script. @type {typeof import("uplot")} */
const uPlot = Reflect.get(window, "uPlot");

const COLOURS = ["#6fd3b8", "#f0b96b", "#86b9f7", "#d9a0ec", "#f48b86", "#b7d475"];
const FOLDS = ["mean", "sum", "min", "max"];
const DEFAULT_PLOTS = 6;
const HEIGHT = 112;
const POINTS = 600;

/** @param {string} name */
const variable = (name) => getComputedStyle(document.body).getPropertyValue(name);

/** @param {number[]} ticks of an axis */
function axisLabels(ticks) {
  const short = ticks.map(brief);
  return new Set(short).size === short.length ? short : ticks.map(rounded);
}

/** Says which ticks a value is of, and how several became one. @param {Point} point @param {Source} source */
function extentOf({ tick, span, read }, { fold }) {
  if (span === 1) return `tick ${count(tick)}`;
  const some = read < span ? `${count(read)} of ` : "";
  const how = fold === "min" || fold === "max" ? fold : "mean";
  return `${how} over ${some}ticks ${count(tick - span + 1)}–${count(tick)}`;
}

class Plot {
  /** @type {Point[]} */
  points = [];
  reading = el("span", { class: "reading" });

  /** @param {Source} source @param {string} colour @param {() => void} remove */
  constructor(source, colour, remove) {
    this.source = source;
    const { table, column, fold } = source;
    const rows = tableNamed(table)?.policy === "append" ? "rows a tick" : "rows";
    const measure = column ? `${fold} of ${column}` : rows;
    this.element = el(
      "figure",
      {},
      el(
        "figcaption",
        {},
        el("i", { style: `background:${colour}` }),
        el("h3", { class: "spacer" }, `${table} `, el("small", {}, measure)),
        this.reading,
        el(
          "button",
          { class: "icon quiet", "aria-label": `Remove ${table}, ${measure}`, onclick: remove },
          "×",
        ),
      ),
    );
    const axis = {
      stroke: variable("--muted"),
      font: `10px ${variable("--sans")}`,
      grid: { stroke: variable("--raised"), width: 1 },
      ticks: { show: false },
      gap: 4,
    };
    /** @type {import("uplot").Options} */
    const options = {
      width: 0,
      height: HEIGHT,
      padding: [6, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, sync: { key: "plots" } },
      scales: { x: { time: false, range: () => this.span() } },
      axes: [
        {
          ...axis,
          size: 20,
          space: 70,
          values: (_, ticks) => ticks.map((t) => (t % 1 ? "" : count(t))),
        },
        { ...axis, size: 52, space: 24, values: (_, ticks) => axisLabels(ticks) },
      ],
      series: [{}, { stroke: colour, fill: `${colour}14`, width: 1.5 }],
      hooks: { draw: [() => this.drawPresent()], setCursor: [() => this.read()] },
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
  }

  /** The same for every chart, so that they line up. @returns {[number, number]} */
  span() {
    const first = state.status?.first_tick ?? 0;
    const last = state.tick === null ? state.now : (state.status?.last_tick ?? 0);
    return [first, Math.max(last, first + 1)];
  }

  drawPresent() {
    const { ctx, bbox } = this.chart;
    ctx.fillStyle = variable("--text");
    ctx.fillRect(
      Math.round(this.chart.valToPos(state.now, "x", true)),
      bbox.top,
      devicePixelRatio,
      bbox.height,
    );
    this.read();
  }

  /** Shows the point under the pointer, or else the one that holds the present or is nearest to it. */
  read() {
    const { data, cursor } = this.chart;
    const holding = this.points.findIndex(
      ({ tick, span }) => tick - span < state.now && state.now <= tick,
    );
    const index = cursor.idx ?? (holding >= 0 ? holding : this.chart.valToIdx(state.now));
    const value = data[1][index];
    if (typeof value !== "number") return fill(this.reading, el("small", {}, "no data"));
    const text = Number.isSafeInteger(value) ? count(value) : rounded(value);
    fill(this.reading, el("small", {}, `${extentOf(this.points[index], this.source)} `), text);
  }

  async load() {
    /** @type {{ticks: number[], values: import("./state.js").Scalar[], spans: number[], read: number[]}} */
    const { ticks, values, spans, read } = await get("/api/series", {
      ...this.source,
      points: POINTS,
      tick: null,
    });
    // A log that is written now and then has no value at most ticks.
    const known = ticks.map((_, i) => i).filter((i) => typeof values[i] === "number");
    this.points = known.map((i) => ({ tick: ticks[i], span: spans[i], read: read[i] }));
    this.chart.setData([known.map((i) => ticks[i]), known.map((i) => Number(values[i]))]);
  }
}

/** @param {(source: Source) => void} add */
function chooser(add) {
  const option = (/** @type {string} */ value) => el("option", { value }, value);
  const tables = state.schema?.tables.filter(({ policy }) => policy !== "resource") ?? [];
  const table = el(
    "select",
    { "aria-label": "Table", onchange: listColumns },
    ...tables.map(({ name }) => option(name)),
  );
  /** @type {HTMLSelectElement} */
  const column = el("select", {
    "aria-label": "Column",
    onchange: () => (fold.hidden = !column.value),
  });
  const fold = el("select", { "aria-label": "Fold over a tick's rows" }, ...FOLDS.map(option));

  function listColumns() {
    const chosen = tableNamed(table.value);
    const columns = chosen?.policy === "append" ? chosen.columns : [];
    const plottable = columns
      .filter(({ length }) => length === 1)
      .flatMap(({ name, type, names }) =>
        isNumeric(type) || type === "bool" ? [name] : names.map((value) => `${name}=${value}`),
      );
    fill(column, el("option", { value: "" }, "rows"), ...plottable.map(option));
    fold.hidden = true;
  }

  listColumns();
  const onclick = () =>
    add({
      table: table.value,
      column: column.value || null,
      fold: column.value ? fold.value : null,
    });
  return el(
    "div",
    { class: "toolbar" },
    table,
    column,
    fold,
    el("button", { onclick, disabled: !tables.length }, "Add plot"),
  );
}

/** @param {HTMLElement} root */
export function mountPlots(root) {
  if (state.status?.mode === "snapshot") {
    const hint = "A snapshot has one tick. Open a recording to plot a run.";
    root.append(el("div", { class: "body" }, el("p", { class: "hint" }, hint)));
    return;
  }
  /** @type {Set<Plot>} */
  const plots = new Set();
  const list = el("div", { class: "body" });
  let made = 0;

  /** @param {Source} source */
  function add(source) {
    const plot = new Plot(source, COLOURS[made++ % COLOURS.length], () => {
      plots.delete(plot);
      plot.chart.destroy();
      plot.element.remove();
    });
    plots.add(plot);
    list.append(plot.element);
    return plot;
  }

  root.append(
    chooser((source) => {
      add(source).element.scrollIntoView({ block: "nearest" });
      refresh();
    }),
    list,
  );
  const changing = state.schema?.tables.filter(
    ({ policy }) => policy === "recycle" || policy === "append",
  );
  for (const { name } of changing?.slice(0, DEFAULT_PLOTS) ?? [])
    add({ table: name, column: null, fold: null });

  const refresh = keepCurrent(root, {
    // A recording's series are the same at every tick.
    inputs: () => [made, state.tick === null && moment()],
    async load() {
      /** @type {Error[]} */
      const failures = [];
      for (const plot of plots) await plot.load().catch((error) => failures.push(error));
      if (failures.length) throw failures[0];
    },
    rest: 1000,
  });
  on("tick", () => plots.forEach((plot) => plot.chart.redraw(false)));
}
