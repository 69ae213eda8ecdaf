// One page of one table. Only the columns in sight are fetched or drawn; two spacers stand for the rest.
import { moment } from "./age.js";
import { get } from "./api.js";
import { el, onClick, patch } from "./dom.js";
import { brief, count, counted, entityLink, isNumeric, tableNamed, valueNode } from "./format.js";
import { keepCurrent } from "./panel.js";
import { on, set, state } from "./state.js";

/**
 * @typedef {import("./state.js").Column} Column
 * @typedef {import("./state.js").Table} Table
 * @typedef {object} Page
 * @property {number} tick
 * @property {number} total
 * @property {number} first
 * @property {number} shed
 * @property {number | null} place
 * @property {number[]} rows
 * @property {string[] | null} entities
 * @property {Record<string, import("./state.js").Value[]>} columns
 */

// In pixels, as in views.css.
const ROW_HEIGHT = 24;
const HEAD_HEIGHT = 42;
const CHARACTER = 7.3;
const PADDING = 20;
const KEY_WIDTH = 100;
const MOST_CHARACTERS = 40;
const MOST_ROWS = 200;
const MOST_ELEMENTS = 10;

/** @type {Record<string, string>} */
const KINDS = { recycle: "entities", append: "log" };

/** @param {number} characters */
const pixelsFor = (characters) =>
  Math.ceil(Math.min(characters, MOST_CHARACTERS) * CHARACTER) + PADDING;

/** An entity that was born in another table keeps that table's name. @param {string} id @param {Table} table */
const shortId = (id, { name }) => (id.startsWith(`${name}:`) ? id.slice(name.length + 1) : id);

/** An address may name anything, and that must not cost the table its rows. @param {string | null} id */
const isHandle = (id) => Boolean(tableNamed(/^([^:]+):\d{1,9}:\d{1,6}$/.exec(id ?? "")?.[1] ?? ""));

/** As many elements as leave room to count the rest. @param {import("./state.js").Value} value @param {string} type */
function listCell(value, type) {
  for (let most = MOST_ELEMENTS; ; most--) {
    const node = valueNode(value, type, false, most);
    if (most === 1 || node.textContent.length <= MOST_CHARACTERS) return node;
  }
}

class TablesView {
  chips = el("div", { role: "group", "aria-label": "Tables" });
  filter = el("input", {
    type: "search",
    class: "filter",
    "aria-label": "Condition",
    placeholder: "Filter, as in life.age > 2 and not hungry",
    spellcheck: "false",
  });
  grid = el("table", { class: "grid" });
  scroller = el("div", { class: "sheet" }, this.grid);
  summary = el("span", { class: "muted spacer" });
  shed = el("p", { class: "hint shed", hidden: true });
  toPicked = el("button", { hidden: true, title: "Go to the picked entity's row" }, "Picked row");
  range = el("span", { class: "range" });
  pageField = el("input", { type: "number", min: 1, "aria-label": "Page", title: "Page" });
  pager = [
    this.pageButton("First page", "«", -Infinity),
    this.pageButton("Previous page", "‹", -1),
    this.pageButton("Next page", "›", 1),
    this.pageButton("Last page", "»", Infinity),
  ];
  name = "";
  first = 0;
  total = 0;
  /** The page keeps the picked entity's row on it, until the user turns it. */
  anchored = true;
  /** The longest text seen in each column, so that widths settle. @type {Map<string, number>} */
  lengths = new Map();
  keyWidth = KEY_WIDTH;
  redraw = () => {};

  /** @param {HTMLElement} root */
  constructor(root) {
    const head = el("div", { class: "chips" }, this.chips);
    const label = el("span");
    const [back, forward] = [this.pager.slice(0, 2), this.pager.slice(2)];
    root.append(
      head,
      el("div", { class: "finder" }, this.filter, this.toPicked),
      this.shed,
      this.scroller,
      el("footer", {}, this.summary, label, this.range, ...back, this.pageField, ...forward),
    );
    keepCurrent(root, {
      inputs: () => [moment()],
      async load() {
        set({ schema: await get("/api/schema") });
        return state.schema?.tick;
      },
      rest: 1000,
      label: head,
    });
    this.refresh = keepCurrent(root, {
      inputs: () => [moment(), this.query()],
      load: () => this.load(),
      rest: 250,
      label,
    });
    onClick(this.chips, "data-table", (table) => set({ table, filter: "", sort: "" }));
    onClick(this.grid, "data-sort", (column) => this.sortBy(column));
    this.filter.addEventListener("change", () => this.applyFilter());
    this.filter.addEventListener("input", () => this.filter.value || this.applyFilter());
    this.scroller.addEventListener("scroll", this.refresh);
    new ResizeObserver(this.refresh).observe(this.scroller);
    on("schema", () => this.listTables());
    this.pageField.addEventListener("change", () =>
      this.turnTo(((this.pageField.valueAsNumber || 1) - 1) * this.pageSize()),
    );
    this.pageField.addEventListener(
      "keydown",
      ({ key }) => key === "Enter" && this.pageField.blur(),
    );
    this.toPicked.addEventListener("click", () => this.goToPicked());
    const open = () => this.open();
    for (const name of /** @type {const} */ (["table", "filter", "sort"])) on(name, open);
    on("selected", () => this.anchor());
    this.open();
    this.anchor();
  }

  /** @param {string} label @param {string} text @param {number} pages */
  pageButton(label, text, pages) {
    const onclick = () => this.turnTo(this.first + pages * this.pageSize());
    return el("button", { class: "icon", "aria-label": label, title: label, onclick }, text);
  }

  pageSize() {
    const fitting = Math.floor((this.scroller.clientHeight - HEAD_HEIGHT) / ROW_HEIGHT);
    return Math.max(1, Math.min(MOST_ROWS, fitting));
  }

  lastPage() {
    return Math.max(0, this.total - this.pageSize());
  }

  /** @param {number} first */
  turnTo(first) {
    this.first = Math.max(0, Math.min(this.lastPage(), Math.floor(first)));
    this.anchored = false;
    this.numberPage();
    this.refresh();
  }

  numberPage() {
    if (document.activeElement === this.pageField) return;
    const last = this.first >= this.lastPage();
    const size = this.pageSize();
    const pages = Math.max(1, Math.ceil(this.total / size));
    this.pageField.max = String(pages);
    this.pageField.value = String(last ? pages : Math.ceil(this.first / size) + 1);
  }

  anchor() {
    this.anchored = true;
    this.toPicked.hidden = !state.selected;
    this.redraw();
    this.refresh();
  }

  /** Opens its table, and drops a filter that hides it. */
  async goToPicked() {
    const entity = state.selected;
    try {
      const { table } = await get("/api/entity", { id: entity });
      if (table !== this.name) set({ table, filter: "", sort: "" });
      else if (state.filter && (await get("/api/rows", { ...this.query(), entity })).place === null)
        set({ filter: "" });
    } catch {
      // The entity's panel or the table has the same trouble, and tells of it.
    }
    this.anchor();
  }

  /** Starts at the top of the state's table, filter and order. */
  open() {
    const tables = state.schema?.tables ?? [];
    const entities = tables.filter(({ policy }) => policy === "recycle");
    const usual =
      entities.find(({ drawing }) => drawing?.form !== "cells") ?? entities[0] ?? tables[0];
    const name = (tableNamed(state.table) ?? usual)?.name ?? "";
    if (name !== this.name) {
      this.scroller.scrollLeft = 0;
      this.lengths.clear();
      this.keyWidth = KEY_WIDTH;
    }
    this.name = name;
    this.filter.value = state.filter;
    this.listTables();
    this.turnTo(0);
  }

  get descending() {
    return state.sort.startsWith("-");
  }

  get sort() {
    return state.sort.slice(Number(this.descending)) || null;
  }

  applyFilter() {
    set({ filter: this.filter.value.trim() && this.filter.value });
  }

  /** Ascending, then descending, then as stored. @param {string} column */
  sortBy(column) {
    set({ sort: this.sort !== column ? column : this.descending ? "" : `-${column}` });
  }

  listTables() {
    const chips = (state.schema?.tables ?? []).map(({ name, rows, policy }) =>
      el(
        "button",
        {
          "data-table": name,
          "aria-pressed": String(name === this.name),
          title: KINDS[policy] ?? policy,
        },
        name,
        policy !== "resource" && el("small", {}, brief(rows)),
      ),
    );
    patch(this.chips, ...chips);
  }

  /** @param {Column} column */
  widthOf({ name, type }) {
    const characters = Math.max(
      name.length + 1,
      type[0] === "f" ? 8 : 5,
      this.lengths.get(name) ?? 0,
    );
    return pixelsFor(characters);
  }

  columnsInSight() {
    const { scrollLeft, clientWidth } = this.scroller;
    let left = 0;
    return (tableNamed(this.name)?.columns ?? []).filter((column) => {
      const start = left;
      left += this.widthOf(column);
      return left > scrollLeft - this.keyWidth && start < scrollLeft + clientWidth;
    });
  }

  query() {
    return {
      table: this.name,
      where: state.filter || null,
      entity: this.anchored && isHandle(state.selected) ? state.selected : null,
      columns:
        this.columnsInSight()
          .map((column) => column.name)
          .join() || null,
      first: this.first,
      count: this.pageSize(),
      sort: this.sort,
      descending: this.descending ? 1 : null,
    };
  }

  async load() {
    const table = tableNamed(this.name);
    if (!table) return patch(this.summary, "This world has no tables.");
    const columns = this.columnsInSight();
    const query = this.query();
    /** @type {Page} */
    const page = await get("/api/rows", query);
    if (table.name !== this.name) return;
    this.total = page.total;
    if (this.first === query.first && this.anchored) this.first = page.first;
    if (page.first && page.first >= page.total) {
      this.first = this.lastPage();
      this.refresh();
      return;
    }
    this.redraw = () => this.draw(table, columns, page);
    this.redraw();
    const end = page.first + page.rows.length;
    patch(
      this.range,
      page.total ? `${count(page.first + 1)}–${count(end)} of ${count(page.total)}` : "no rows",
    );
    patch(
      this.summary,
      `${KINDS[table.policy] ?? table.policy} · ${counted(table.columns.length, "column")}`,
    );
    this.shed.hidden = !page.shed;
    patch(
      this.shed,
      `This log has shed its oldest ${counted(page.shed, "row")}.`,
      state.status?.mode === "live" && " Record the run to keep them all.",
    );
    this.numberPage();
    this.pager.forEach((button, i) => (button.disabled = i < 2 ? !page.first : end >= page.total));
    return page.tick;
  }

  /** @param {Column} column */
  heading(column) {
    const { name, type, length, list } = column;
    const sorted = name === this.sort && (this.descending ? "descending" : "ascending");
    return el(
      "th",
      {
        scope: "col",
        class: isNumeric(type) && !list && "number",
        "aria-sort": sorted,
        style: `width:${this.widthOf(column)}px`,
      },
      el(
        "button",
        {
          class: "plain",
          "data-sort": name,
          disabled: length > 1,
          title: list ? `${name}, which sorts by length` : name,
        },
        name,
        el(
          "small",
          {},
          sorted && (this.descending ? "↓ " : "↑ "),
          length === 1 ? type : `${type}[${list ? "" : length}]`,
        ),
      ),
    );
  }

  /** @param {Table} table @param {Column[]} columns @param {Page} page */
  draw(table, columns, page) {
    const rows = page.rows.map((row, i) => {
      const id = page.entities?.[i];
      const cells = columns.map(({ name, type, list }) => {
        const value = page.columns[name][i];
        const node = list ? listCell(value, type) : valueNode(value, type);
        this.lengths.set(name, Math.max(this.lengths.get(name) ?? 0, node.textContent.length));
        return el("td", { class: isNumeric(type) && !list && "number" }, node);
      });
      const key = id ? entityLink(id, shortId(id, table)) : String(row);
      if (id) this.keyWidth = Math.max(this.keyWidth, pixelsFor(shortId(id, table).length));
      return el(
        "tr",
        { "data-entity": id, class: id === state.selected && "selected" },
        el("th", { scope: "row" }, key),
        el("td"),
        ...cells,
        el("td"),
      );
    });
    const span = (/** @type {Column[]} */ some) =>
      some.reduce((sum, column) => sum + this.widthOf(column), 0);
    const skipped = table.columns.slice(0, Math.max(0, table.columns.indexOf(columns[0])));
    const head = el(
      "tr",
      {},
      el(
        "th",
        { scope: "col", style: `width:${this.keyWidth}px` },
        page.entities ? "entity" : "row",
      ),
      el("td", { style: `width:${span(skipped)}px` }),
      ...columns.map((column) => this.heading(column)),
      el("td"),
    );
    this.grid.ariaLabel = table.name;
    this.grid.style.width = `${this.keyWidth + span(table.columns)}px`;
    patch(this.grid, el("thead", {}, head), el("tbody", {}, ...rows));
  }
}

/** @param {HTMLElement} root */
export function mountTables(root) {
  new TablesView(root);
}
