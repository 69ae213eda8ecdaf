// What can be plotted. The state and the address spell a plot as kind:name or kind:name:column, as in
// "measure:gini", "rows:wolves", "mean:meals:meal.size", "value:clock:clock.t" and
// "histogram:wolves:life.age". A component in place of a column is a line for each of its fields.
import { get } from "./api.js";
import { isNumeric, tableNamed } from "./format.js";
import { pointsOf } from "./plot-lines.js";
import { state } from "./state.js";

/** @typedef {import("./plot-lines.js").Line} Line */
/** @typedef {import("./state.js").Table} Table */

const FOLDS = ["mean", "sum", "min", "max"];
const DEFAULT_PLOTS = 6;
const MOST_LINES = 12; // in a plot
const POINTS = 600;

/** @param {string} source */
export function partsOf(source) {
  const [kind, name = "", ...rest] = source.split(":");
  return { kind, name, column: rest.join(":") };
}

/** @param {string} source @returns {import("./plot-lines.js").About} */
export function describe(source) {
  const { kind, name, column } = partsOf(source);
  const fold = FOLDS.includes(kind) ? kind : null;
  const ofLog = kind === "rows" && tableNamed(name)?.policy === "append";
  const detail = kind === "value" ? column : column ? `${kind} of ${column}` : kind;
  return { title: name, detail: ofLog ? "rows a tick" : detail, fold };
}

/** The columns that hold one number, bool or enum a row. @param {Table | undefined} table */
export const plottable = (table) =>
  table?.columns.filter(
    ({ type, length }) => length === 1 && (isNumeric(type) || type === "bool" || type === "enum"),
  ) ?? [];

/** Those of a column's or a component's name. @param {Table | undefined} table @param {string} wanted */
const named = (table, wanted) =>
  plottable(table).filter(({ name }) => name === wanted || name.startsWith(`${wanted}.`));

/** The ways to plot a column of the table, the likeliest first. @param {Table | undefined} table */
export function kindsFor(table) {
  if (table?.policy === "resource") return ["value"];
  return table?.policy === "append" ? [...FOLDS, "histogram"] : ["histogram"];
}

export const hasMeasures = () =>
  Boolean(tableNamed("measures")?.columns.some(({ name }) => name === "measure.value"));

/** An entry of the model's `plot`: "table", "table:column" or "resource.field". @param {string} entry */
function declared(entry) {
  const [name] = entry.split(/[:.]/);
  const table = tableNamed(name);
  if (!table) return [];
  if (entry === name && table.policy !== "resource") return [`rows:${name}`];
  const wanted = entry.replace(/^[^.]*:/, "");
  const [kind] = kindsFor(table);
  if (kind !== "histogram") return [`${kind}:${name}:${wanted}`];
  return named(table, wanted).map((column) => `${kind}:${name}:${column.name}`);
}

/** What the model declares, or else what is most likely to change. @param {string[]} measures */
export function usualSources(measures) {
  const entries = state.schema?.plot?.split(/[\s,]+/) ?? [];
  const own = [...entries.flatMap(declared), ...measures.map((name) => `measure:${name}`)];
  if (own.length || hasMeasures()) return [...new Set(own)];
  const guesses = (state.schema?.tables ?? []).flatMap((table) => {
    if (table.policy === "recycle") return [`rows:${table.name}`];
    const fields = table.policy === "resource" ? plottable(table) : [];
    return fields.map(({ name }) => `value:${table.name}:${name}`);
  });
  return guesses.sort((a, b) => a[0].localeCompare(b[0])).slice(0, DEFAULT_PLOTS);
}

/** A line for each field, and for each name of an enum. @param {string} source */
export async function linesOf(source) {
  const { kind, name: table, column } = partsOf(source);
  const fields = named(tableNamed(table), column).flatMap(({ name, names }) =>
    names.length
      ? names.map((label) => ({ column: `${name}=${label}`, label }))
      : [{ column: name, label: name.slice(column.length + 1) }],
  );
  const wanted = fields.length ? fields : [{ column: column || null, label: "" }];
  const fold = kind === "rows" || kind === "value" ? null : kind;
  /** @type {Line[]} */
  const lines = [];
  let complete = true;
  for (const { column, label } of wanted.slice(0, MOST_LINES)) {
    const series = await get("/api/series", { table, column, fold, points: POINTS, tick: null });
    lines.push({ label, points: pointsOf(series) });
    complete &&= series.complete;
  }
  return { lines, complete, has_more: wanted.length > MOST_LINES };
}

/** The lines of each measure, by its name. */
export async function measuredLines() {
  /** @type {{lines: (import("./plot-lines.js").Series & {measure: string, group: string})[], has_more: boolean}} */
  const { lines, has_more } = await get("/api/measures", { tick: null });
  /** @type {Map<string, Line[]>} */
  const byName = new Map();
  for (const line of lines) {
    const own = { label: line.group, points: pointsOf(line) };
    byName.set(line.measure, [...(byName.get(line.measure) ?? []), own]);
  }
  return { byName, has_more };
}
