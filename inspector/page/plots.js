// Measures, row counts and log columns against the tick: one small chart each, since their scales differ.
import { moment } from "./age.js";
import { get } from "./api.js";
import { seek } from "./clock.js";
import { el, fill } from "./dom.js";
import { brief, count, isNumeric, rounded, tableNamed } from "./format.js";
import { keepCurrent } from "./panel.js";
import { on, state } from "./state.js";

/** @typedef {{table: string, column: string | null, fold: string | null}} Source */
/** @typedef {{tick: number, span: number, read: number, value: number}} Point  it stands for `span` ticks up to `tick` */
/** @typedef {{label: string, points: Point[]}} Line */
/** @typedef {{ticks: number[], values: import("./state.js").Scalar[], spans: number[], read?: number[]}} Series */

/** index.html loads it as a plain script. @type {typeof import("uplot")} */
const uPlot = Reflect.get(window, "uPlot");

const COLOURS = ["#6fd3b8", "#f0b96b", "#86b9f7", "#d9a0ec", "#f48b86", "#b7d475"];
const FOLDS = ["mean", "sum", "min", "max"];
const DEFAULT_PLOTS = 6;
const HEIGHT = 112;
const POINTS = 600;
const MORE_GROUPS = "There are more groups than are drawn. The table “measures” has them all.";

/** @param {string} name */
const variable = (name) => getComputedStyle(document.body).getPropertyValue(name);

/** @param {number[]} ticks of an axis */
function axisLabels(ticks) {
  const short = ticks.map(brief);
  return new Set(short).size === short.length ? short : ticks.map(rounded);
}

/** Says which ticks a value is of, and how several became one. @param {Point} point @param {string | null} fold */
function extentOf({ tick, span, read }, fold) {
  if (span === 1) return `tick ${count(tick)}`;
  const some = read < span ? `${count(read)} of ` : "";
  const how = fold === "min" || fold === "max" ? fold : "mean";
  return `${how} over ${some}ticks ${count(tick - span + 1)}–${count(tick)}`;
}

/** A log that is written now and then has no value at most ticks. @param {Series} series @returns {Point[]} */
function pointsOf({ ticks, values, spans, read = spans }) {
  return ticks.flatMap((tick, i) => {
    const value = values[i];
    return typeof value === "number" ? [{ tick, span: spans[i], read: read[i], value }] : [];
  });
}

/** @param {number} value */
const shown = (value) => (Number.isSafeInteger(value) ? count(value) : rounded(value));

class Plot {
  /** @type {Line[]} */
  lines = [];
  reading = el("span", { class: "reading" });
  legend = el("div", { class: "groups" });

  /** @param {{title: string, detail: string, fold: string | null}} about @param {number} colour of its first line @param {() => void} remove */
  constructor({ title, detail, fold }, colour, remove) {
    this.fold = fold;
    this.colour = colour;
    this.swatch = el("i", { style: `background:${this.colourOf(0)}` });
    this.element = el(
      "figure",
      {},
      el(
        "figcaption",
        {},
        this.swatch,
        el("h3", { class: "spacer" }, `${title} `, el("small", {}, detail)),
        this.reading,
        el(
          "button",
          { class: "icon quiet", "aria-label": `Remove ${title}, ${detail}`, onclick: remove },
          "×",
        ),
      ),
      this.legend,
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
      series: [{}],
      hooks: { draw: [() => this.drawPresent()], setCursor: [() => this.read()] },
    };
    this.chart = new uPlot(options, [[]], this.element);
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

  /** @param {number} line */
  colourOf(line) {
    return COLOURS[(this.colour + line) % COLOURS.length];
  }

  /** Shows the point under the pointer, or else the one that holds the present or is nearest to it. */
  read() {
    const { data, cursor } = this.chart;
    const all = this.lines.flatMap(({ points }) => points);
    const holding = all.find(({ tick, span }) => tick - span < state.now && state.now <= tick);
    const at = (/** @type {number | null | undefined} */ index) => data[0][index ?? -1];
    const tick = at(cursor.idx) ?? holding?.tick ?? at(this.chart.valToIdx(state.now));
    const found = this.lines.map(({ points }) =>
      points.find((point) => point.tick - point.span < tick && tick <= point.tick),
    );
    const grouped = this.lines.some(({ label }) => label);
    const first = found.find(Boolean);
    const extent = el("small", {}, first ? `${extentOf(first, this.fold)} ` : "no data");
    fill(this.reading, extent, first && !grouped ? shown(first.value) : "");
    this.swatch.hidden = grouped;
    fill(
      this.legend,
      ...(grouped ? this.lines : []).map(({ label }, i) => {
        const swatch = el("i", { style: `background:${this.colourOf(i)}` });
        const point = found[i];
        return el("span", {}, swatch, el("small", {}, label), point ? shown(point.value) : "–");
      }),
    );
  }

  /** @param {Line[]} lines */
  show(lines) {
    const { chart } = this;
    while (chart.series.length > lines.length + 1) chart.delSeries(chart.series.length - 1);
    for (let i = chart.series.length - 1; i < lines.length; i++) {
      const stroke = this.colourOf(i);
      const dash = i < COLOURS.length ? undefined : [6, 4];
      const area = lines[i].label ? undefined : `${stroke}14`;
      chart.addSeries({ stroke, dash, fill: area, width: 1.5, spanGaps: true });
    }
    this.lines = lines;
    /** @type {import("uplot").AlignedData[]} */
    const tables = lines.map(({ points }) => [
      points.map(({ tick }) => tick),
      points.map(({ value }) => value),
    ]);
    chart.setData(tables.length ? uPlot.join(tables) : [[]]);
  }
}

/** @param {Source} source @returns {Promise<Line[]>} */
async function linesOf(source) {
  const series = await get("/api/series", { ...source, points: POINTS, tick: null });
  return [{ label: "", points: pointsOf(series) }];
}

/** The lines of each measure, by its name. */
async function measuredLines() {
  /** @type {{lines: (Series & {measure: string, group: string})[], has_more: boolean}} */
  const { lines, has_more } = await get("/api/measures", { tick: null });
  /** @type {Map<string, Line[]>} */
  const byName = new Map();
  for (const line of lines) {
    const own = { label: line.group, points: pointsOf(line) };
    byName.set(line.measure, [...(byName.get(line.measure) ?? []), own]);
  }
  return { byName, has_more };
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

/** @param {Source | string} source */
function describe(source) {
  if (typeof source === "string") return { title: source, detail: "measure", fold: null };
  const { table, column, fold } = source;
  const rows = tableNamed(table)?.policy === "append" ? "rows a tick" : "rows";
  return { title: table, detail: column ? `${fold} of ${column}` : rows, fold };
}

/** @param {HTMLElement} root */
export function mountPlots(root) {
  if (state.status?.mode === "snapshot") {
    const hint = "A snapshot has one tick. Open a recording to plot a run.";
    root.append(el("div", { class: "body" }, el("p", { class: "hint" }, hint)));
    return;
  }
  /** Each with where its lines come from: a table, or the name of a measure. @type {Map<Plot, Source | string>} */
  const plots = new Map();
  /** Those that have had a plot, so that one which was removed stays away. @type {Set<string>} */
  const measures = new Set();
  const more = el("p", { class: "hint", hidden: true }, MORE_GROUPS);
  const list = el("div", { class: "body" }, more);
  let made = 0;
  let chosen = 0;

  /** @param {Source | string} source */
  function add(source) {
    const plot = new Plot(describe(source), made++, () => {
      plots.delete(plot);
      plot.chart.destroy();
      plot.element.remove();
    });
    plots.set(plot, source);
    more.before(plot.element);
    return plot;
  }

  const hasMeasures = () =>
    tableNamed("measures")?.columns.some(({ name }) => name === "measure.value");

  async function loadMeasures() {
    const { byName, has_more } = await measuredLines();
    for (const name of byName.keys()) {
      if (!measures.has(name)) add(name);
      measures.add(name);
    }
    for (const [plot, source] of plots)
      if (typeof source === "string") plot.show(byName.get(source) ?? []);
    more.hidden = !has_more;
  }

  root.append(
    chooser((source) => {
      chosen++;
      add(source).element.scrollIntoView({ block: "nearest" });
      refresh();
    }),
    list,
  );
  const changing = state.schema?.tables.filter(
    ({ policy }) => !hasMeasures() && (policy === "recycle" || policy === "append"),
  );
  for (const { name } of changing?.slice(0, DEFAULT_PLOTS) ?? [])
    add({ table: name, column: null, fold: null });

  const refresh = keepCurrent(root, {
    // A recording's series are the same at every tick.
    inputs: () => [chosen, state.tick === null && moment()],
    async load() {
      /** @type {Error[]} */
      const failures = [];
      const note = (/** @type {Error} */ error) => failures.push(error);
      if (hasMeasures()) await loadMeasures().catch(note);
      for (const [plot, source] of plots)
        if (typeof source !== "string")
          await linesOf(source).then((lines) => plot.show(lines), note);
      if (failures.length) throw failures[0];
    },
    rest: 1000,
  });
  on("tick", () => plots.forEach((_, plot) => plot.chart.redraw(false)));
}
