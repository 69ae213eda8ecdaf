// What differs between two ticks: any two of a recording, or a live run's mark and its present.
import { moment } from "./age.js";
import { get, isRunning, Refusal } from "./api.js";
import { command, tickAfter, tickUpTo } from "./clock.js";
import { el, onClick, patch } from "./dom.js";
import { count, entityLink, tableNamed, typesOf, valueNode } from "./format.js";
import { keepCurrent } from "./panel.js";
import { on, state } from "./state.js";

/**
 * @typedef {import("./state.js").Value} Value
 * @typedef {{entity: string | null, row: number, before: Value, after: Value}} Example
 * @typedef {{from: number, to: number}} Ticks
 * @typedef {object} TableChanges
 * @property {string} name
 * @property {number} rows_before
 * @property {number} rows_after
 * @property {number} born
 * @property {number} died
 * @property {number} moved_in
 * @property {number} moved_out
 * @property {{entity: string, from: string}[]} moves
 * @property {{name: string, changed: number, examples: Example[]}[]} columns
 */

/** @param {TableChanges} table */
const differs = ({ born, died, moved_in, moved_out, columns }) =>
  born + died + moved_in + moved_out > 0 || columns.some(({ changed }) => changed);

/** Picks the entity, and in a recording goes to the tick. @param {string} id @param {number} tick */
function linkAt(id, tick) {
  const link = entityLink(id);
  link.dataset.seek = String(tick);
  return link;
}

/** @param {Example[]} examples @param {string | undefined} type @param {Ticks} ticks */
function exampleTable(examples, type, { from, to }) {
  /** A value that names an entity leads to the tick at which it did. @param {Value} value @param {number} tick */
  function valueAt(value, tick) {
    const node = el("span", {}, valueNode(value, type, true));
    for (const link of node.querySelectorAll("button")) link.dataset.seek = String(tick);
    return node;
  }
  const rows = examples.map(({ entity, row, before, after }) =>
    el(
      "tr",
      {},
      el("td", {}, entity ? linkAt(entity, to) : `row ${row}`),
      el("td", { class: "number muted" }, valueAt(before, from)),
      el("td", { class: "muted" }, "→"),
      el("td", {}, valueAt(after, to)),
    ),
  );
  return el("table", { class: "list" }, ...rows);
}

/** @param {TableChanges} table @param {number} tick */
function arrivals({ moves, moved_in }, tick) {
  const shown = moves.flatMap(({ entity, from }, i) => [
    i > 0 && ", ",
    linkAt(entity, tick),
    ` from ${from}`,
  ]);
  return el("p", { class: "hint" }, ...shown, moved_in > moves.length && ", …");
}

/** @param {TableChanges} table @param {Set<string>} opened @param {Ticks} ticks */
function card(table, opened, ticks) {
  const { name, rows_before, rows_after, born, died, moved_in, moved_out, columns } = table;
  const types = typesOf(name);
  const [gained, lost] =
    tableNamed(name)?.policy === "recycle" ? ["born", "died"] : ["added", "removed"];
  const lines = columns
    .filter(({ changed }) => changed)
    .map((column) => {
      const key = `${name}:${column.name}`;
      const share = Math.min(
        100,
        (100 * column.changed) / Math.max(1, rows_after - born - moved_in),
      );
      return el(
        "details",
        { "data-column": key, open: opened.has(key) },
        el(
          "summary",
          {},
          el("span", { class: "name" }, column.name),
          el("span", { class: "meter" }, el("i", { style: `width:${share}%` })),
          el("span", { class: "number" }, `${count(column.changed)} changed`),
        ),
        exampleTable(column.examples, types.get(column.name), ticks),
      );
    });
  return el(
    "div",
    { class: "card" },
    el(
      "header",
      {},
      el(
        "h3",
        { class: "spacer" },
        `${name} `,
        el("small", {}, `${count(rows_before)} → ${count(rows_after)} rows`),
      ),
      born > 0 && el("span", { class: "badge good" }, `${count(born)} ${gained}`),
      died > 0 && el("span", { class: "badge bad" }, `${count(died)} ${lost}`),
      moved_in > 0 && el("span", { class: "badge" }, `${count(moved_in)} moved in`),
      moved_out > 0 && el("span", { class: "badge" }, `${count(moved_out)} moved out`),
    ),
    moved_in > 0 && arrivals(table, ticks.to),
    ...lines,
  );
}

/** @param {import("./state.js").Status} status @param {() => void} changed */
function tickChooser({ first_tick: min, last_tick: max }, changed) {
  const field = () =>
    el("input", {
      type: "number",
      min,
      max,
      oninput: () => (tied.checked = false),
      onchange: changed,
    });
  const [from, to] = [field(), field()];
  const tied = el("input", {
    type: "checkbox",
    checked: true,
    onchange: () => (update(), changed()),
  });
  function update() {
    if (!tied.checked) return;
    const before = tickUpTo(state.now - 1);
    from.value = String(before);
    to.value = String(tickAfter(before));
  }
  on("now", update);
  update();
  return {
    /** A link moves the scrubber, which must not take the comparison with it. @param {number} tick */
    stayDespite: (tick) => (tied.checked &&= tick === state.now),
    controls: [
      el("label", {}, "From", from),
      el("label", {}, "to", to),
      el("label", {}, tied, "Follow the scrubber"),
    ],
    range: () => ({ from: from.value, to: to.value }),
  };
}

/** Why there is nothing to compare, if so. */
function obstacle() {
  if (state.status?.mode === "recording") return null;
  if (state.status?.mode === "snapshot")
    return "A snapshot has one tick. Open a recording to compare two.";
  if (state.status?.mark === null)
    return "Step to see what one tick changes, or mark this tick, run on, and pause.";
  return isRunning() ? "Pause to see what has changed since the mark." : null;
}

/** @param {HTMLElement} root */
export function mountChanges(root) {
  const body = el("div", { class: "body" });
  const chooser =
    state.status?.mode === "recording" ? tickChooser(state.status, () => refresh()) : null;
  const controls = chooser?.controls ?? [
    el("button", { onclick: () => command("/api/mark") }, "Mark this tick"),
  ];
  root.append(
    el("div", { class: "toolbar", hidden: state.status?.mode === "snapshot" }, ...controls),
    body,
  );

  onClick(body, "data-seek", (tick) => chooser?.stayDespite(Number(tick)));

  async function load() {
    if (obstacle()) return patch(body, el("p", { class: "hint" }, obstacle()));
    /** @type {{from: number, to: number, tables: TableChanges[]}} */
    const { from, to, tables } = await get("/api/changes", {
      ...chooser?.range(),
      tick: null,
    }).catch((error) => {
      if (error instanceof Refusal) patch(body);
      throw error;
    });
    const { failure, held_after } = state.status ?? {};
    const reached = held_after
      ? `after “${held_after}” in tick ${count(to + 1)}`
      : `tick ${count(to)}`;
    const end = failure ? "where the run failed" : reached;
    const modules =
      state.schema?.modules.filter(({ table }) => !table).map(({ name }) => name) ?? [];
    const opened = new Set(
      [...body.querySelectorAll("[open]")].map((line) => line.getAttribute("data-column") ?? ""),
    );
    const same = tables.filter((table) => !differs(table)).map(({ name }) => name);
    patch(
      body,
      el("h3", {}, `Tick ${count(from)} to ${end}`),
      ...tables.filter(differs).map((table) => card(table, opened, { from, to })),
      same.length > 0 && el("p", { class: "hint" }, `Unchanged: ${same.join(", ")}`),
      modules.length > 0 &&
        el("p", { class: "hint" }, `Modules are not compared: ${modules.join(", ")}`),
    );
  }

  const inputs = () => [obstacle() ?? chooser?.range() ?? [moment(), state.status?.mark]];
  const refresh = keepCurrent(root, { inputs, load, rest: 0 });
}
