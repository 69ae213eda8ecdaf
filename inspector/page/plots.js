// The Plots tab: one small chart for each of the state's plots, since their scales differ.
import { moment } from "./age.js";
import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { tableNamed } from "./format.js";
import { keepCurrent } from "./panel.js";
import { Histogram } from "./plot-histogram.js";
import { Plot } from "./plot-lines.js";
import * as sources from "./plot-sources.js";
import { on, set, state } from "./state.js";

const MOST_PLOTS = 128;
const MORE_LINES = "There are more lines than are drawn. Tables has all the values.";
const SNAPSHOT =
  "A snapshot has one tick, so it has only histograms and measures. Open a recording to plot a run.";

/** @param {(source: string) => void} add @param {() => string[]} measures */
function chooser(add, measures) {
  const option = (/** @type {string} */ value) => el("option", { value }, value);
  const tables =
    state.schema?.tables.filter(
      (table) => table.policy !== "resource" || sources.plottable(table).length,
    ) ?? [];
  const table = el(
    "select",
    { "aria-label": "Table", onchange: listColumns },
    ...tables.map(({ name }) => option(name)),
  );
  const column = el("select", { "aria-label": "Column", onchange: listKinds });
  const kind = el("select", { "aria-label": "Kind of plot" });
  const ofMeasures = () => table.value === "measures" && sources.hasMeasures();

  function listColumns() {
    const chosen = tableNamed(table.value);
    const counted = chosen?.policy !== "resource" && !ofMeasures();
    const names = ofMeasures() ? measures() : sources.plottable(chosen).map(({ name }) => name);
    fill(column, counted && el("option", { value: "" }, "rows"), ...names.map(option));
    listKinds();
  }

  function listKinds() {
    const ofColumn = ofMeasures() ? ["measure"] : sources.kindsFor(tableNamed(table.value));
    fill(kind, ...(column.value ? ofColumn : ["rows"]).map(option));
    kind.hidden = kind.length === 1 && kind.value !== "histogram";
  }

  listColumns();
  const onclick = () =>
    add(
      [kind.value, kind.value !== "measure" && table.value, column.value].filter(Boolean).join(":"),
    );
  const button = el("button", { onclick, disabled: !tables.length }, "Add plot");
  return el("div", { class: "toolbar" }, table, column, kind, button);
}

/** @param {HTMLElement} root */
export function mountPlots(root) {
  /** By their sources. @type {Map<string, Plot | Histogram>} */
  const plots = new Map();
  /** The moment of what each shows, so that one is not loaded again for another's sake. @type {WeakMap<Plot | Histogram, string>} */
  const loaded = new WeakMap();
  /** @type {Awaited<ReturnType<typeof sources.measuredLines>>} */
  let measured = { byName: new Map(), has_more: false };
  let measuredAt = "";
  const snapshot = state.status?.mode === "snapshot";
  const more = el("p", { class: "hint", hidden: true }, MORE_LINES);
  const list = el("div", { class: "body" }, snapshot && el("p", { class: "hint" }, SNAPSHOT), more);
  /** Those with too many lines. @type {Set<string>} */
  const cut = new Set();
  let made = 0;
  let rounds = 0; // of a replay for the values of resources
  /** @type {string | null} */
  let added = null;

  const measures = () => [...measured.byName.keys()];
  const usual = () =>
    sources
      .usualSources(measures())
      .filter((source) => !snapshot || /^(histogram|measure):/.test(source));
  const wanted = () => (state.plots ?? usual()).slice(0, MOST_PLOTS);

  function arrange() {
    const all = wanted();
    for (const [source, plot] of plots) {
      if (all.includes(source)) continue;
      if (plot instanceof Plot) plot.chart.destroy();
      plot.element.remove();
      plots.delete(source);
      cut.delete(source);
    }
    /** @type {Element} */
    let next = more;
    for (const source of all.filter((source) => !plots.has(source))) {
      const Kind = sources.partsOf(source).kind === "histogram" ? Histogram : Plot;
      const remove = () => set({ plots: wanted().filter((other) => other !== source) });
      plots.set(source, new Kind(sources.describe(source), made++, remove));
    }
    for (const { element } of all.toReversed().flatMap((source) => plots.get(source) ?? [])) {
      if (element.nextSibling !== next) next.before(element);
      next = element;
    }
  }

  const reveal = () => plots.get(added ?? "")?.element.scrollIntoView({ block: "nearest" });

  /** @param {string} source */
  function add(source) {
    set({ plots: [...new Set([...wanted(), source])] });
    added = source;
    reveal();
    refresh();
  }

  /** A recording's lines are the same at every tick. */
  const linesMoment = () => (state.tick === null ? moment() : "always");

  /** @param {string} source @param {Plot | Histogram} plot */
  async function loadPlot(source, plot) {
    const { kind, name, column } = sources.partsOf(source);
    const at = plot instanceof Plot ? linesMoment() : moment();
    if (loaded.get(plot) === at) return;
    if (plot instanceof Histogram) {
      const about = tableNamed(name)?.columns.find((other) => other.name === column);
      plot.show(await get("/api/histogram", { table: name, column }), about);
    } else if (kind === "measure") plot.show(measured.byName.get(name) ?? []);
    else {
      const { lines, complete, has_more } = await sources.linesOf(source);
      if (!plots.has(source)) return;
      plot.show(lines);
      if (has_more) cut.add(source);
      if (!complete) {
        rounds++;
        refresh();
        return;
      }
    }
    loaded.set(plot, at);
  }

  async function loadMeasures() {
    const at = linesMoment();
    if (!sources.hasMeasures() || measuredAt === at) return;
    measured = await sources.measuredLines();
    measuredAt = at;
    arrange();
  }

  root.append(chooser(add, measures), list);
  arrange();
  const refresh = keepCurrent(root, {
    inputs: () => [state.plots, added, rounds, moment()],
    async load() {
      /** @type {Error[]} */
      const failures = [];
      const note = (/** @type {Error} */ error) => failures.push(error);
      const asked = added;
      await loadMeasures().catch(note);
      for (const [source, plot] of plots) await loadPlot(source, plot).catch(note);
      more.hidden = !measured.has_more && !cut.size;
      if (added === asked) {
        reveal(); // its key may have made it taller
        added = null;
      }
      if (failures.length) throw failures[0];
    },
    rest: 1000,
  });
  on("plots", () => (arrange(), refresh()));
  on("tick", () => plots.forEach((plot) => plot instanceof Plot && plot.chart.redraw(false)));
}
