// A chart of lines against the tick.
import { COLOURS, tickChart, uPlot } from "./chart.js";
import { el, fill } from "./dom.js";
import { brief, count, rounded } from "./format.js";
import { state } from "./state.js";

/** @typedef {{tick: number, span: number, read: number, value: number}} Point  it stands for `span` ticks up to `tick` */
/** @typedef {{label: string, points: Point[]}} Line */
/** @typedef {{ticks: number[], values: import("./state.js").Scalar[], spans: number[], read?: number[]}} Series */

const HEIGHT = 112;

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
export function pointsOf({ ticks, values, spans, read = spans }) {
  return ticks.flatMap((tick, i) => {
    const value = values[i];
    return typeof value === "number" ? [{ tick, span: spans[i], read: read[i], value }] : [];
  });
}

/** @param {number} value */
const shown = (value) => (Number.isSafeInteger(value) ? count(value) : rounded(value));

/** @typedef {{title: string, detail: string, fold: string | null}} About */

/** @param {About} about @param {HTMLElement} swatch @param {HTMLElement} reading @param {() => void} remove */
export function caption({ title, detail }, swatch, reading, remove) {
  return el(
    "figcaption",
    {},
    swatch,
    el("h3", { class: "spacer" }, `${title} `, el("small", {}, detail)),
    reading,
    el(
      "button",
      { class: "icon quiet", "aria-label": `Remove ${title}, ${detail}`, onclick: remove },
      "×",
    ),
  );
}

export class Plot {
  /** @type {Line[]} */
  lines = [];
  reading = el("span", { class: "reading" });
  legend = el("div", { class: "groups" });

  /** @param {About} about @param {number} colour of its first line @param {() => void} remove */
  constructor(about, colour, remove) {
    this.fold = about.fold;
    this.colour = colour;
    this.swatch = el("i", { style: `background:${this.colourOf(0)}` });
    this.element = el("figure", {}, caption(about, this.swatch, this.reading, remove), this.legend);
    this.chart = tickChart(this.element, {
      height: HEIGHT,
      margin: 52,
      labels: axisLabels,
      span: () => this.span(),
      read: () => this.read(),
      group: "plots",
    });
  }

  /** The same for every chart, so that they line up. @returns {[number, number]} */
  span() {
    const first = state.status?.first_tick ?? 0;
    const last = state.tick === null ? state.now : (state.status?.last_tick ?? 0);
    return [first, Math.max(last, first + 1)];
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
