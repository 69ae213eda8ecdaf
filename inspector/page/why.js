// The Why tab of a recording: the picked entity's values over time, and what last changed one of them.
// Both come a short request at a time, so other views get their turns and a new question ends the old.
import { get } from "./api.js";
import { mountBreaks } from "./breaks.js";
import { el, fill, patch } from "./dom.js";
import { count, isNumeric, tableNamed, tickLink, valueNode } from "./format.js";
import { keepCurrent } from "./panel.js";
import { on, set, state } from "./state.js";
import { ValuesChart } from "./why-chart.js";

/**
 * @typedef {import("./state.js").Value} Value
 * @typedef {{what: string, stage: string, name: string | null, note: string | null, before: Value, after: Value}} Event
 * @typedef {{tick: number | null, events: Event[], next: number | null}} Answer
 */

const POINTS = 2000;
const MOST_TICKS = 1024;
const QUICK_MS = 150;
const NO_MODEL = "Finding a cause replays the model. View this recording with --model PATH.";

/** @param {Event} event */
function doer({ stage, name }) {
  if (stage === "input") return "the host’s input";
  if (stage === "reset") return "the reset that starts each tick";
  if (stage === "end") return "the end of the tick";
  return `${stage === "commit" ? "the commit point" : stage} “${name}”`;
}

/** @param {Event} event @param {import("./state.js").Column | undefined} column @param {boolean} named whether to name it */
function eventLine(event, column, named) {
  const { what, note, before, after } = event;
  const value = (/** @type {Value} */ value) => valueNode(value, column?.type, true);
  if (what === "death") return el("li", {}, `Destroyed by ${doer(event)}`, note && `: ${note}`);
  if (what === "birth")
    return el("li", {}, `Spawned by ${doer(event)}`, ...(column ? [", with ", value(after)] : []));
  if (after === null && column && column.type !== "entity")
    return el("li", {}, `Removed by ${doer(event)}: ${column.name} was `, value(before));
  const verb = what === "add" ? "Added to" : what === "claim" ? "Claimed" : "Changed";
  return el(
    "li",
    {},
    `${verb} by ${doer(event)}: `,
    named && `${column?.name} `,
    value(before),
    " → ",
    value(after),
  );
}

class WhyView {
  menu = el("select", { "aria-label": "Column" });
  toolbar = el("div", { class: "toolbar" }, el("label", {}, "Column ", this.menu));
  chart = new ValuesChart();
  progress = el("p", { class: "hint" });
  cause = el("div", { id: "cause", role: "status" });
  /** The columns of the tables that the entity has been seen in. @type {Map<string, import("./state.js").Column>} */
  columns = new Map();
  /** `next` is undefined before the first answer. @type {{id: string | null, points: import("./why-chart.js").Point[], next?: number | null}} */
  history = { id: null, points: [] };
  /** `next` is null once it has its answer. @type {{question: string, next: number | null, ticks: number}} */
  search = { question: "", next: null, ticks: 1 };
  requests = 0;

  /** @param {HTMLElement} root */
  constructor(root) {
    root.append(
      this.toolbar,
      el("div", { class: "body" }, this.cause, this.chart.element, this.progress),
    );
    this.refresh = keepCurrent(root, {
      inputs: () => [this.question(), this.requests],
      load: () => this.advance(),
      rest: 0,
    });
    this.menu.addEventListener("change", () => set({ column: this.menu.value }));
    on("column", () => (this.choose(), this.draw(), this.refresh()));
    on("playing", this.refresh);
    on("selected", () => this.begin());
    this.begin();
  }

  question = () => JSON.stringify([state.selected, this.menu.value, state.playing || state.tick]);

  begin() {
    const id = state.selected;
    this.history = { id, points: [] };
    this.search.question = "";
    this.requests++;
    this.columns.clear();
    this.toolbar.hidden = !id;
    if (id) this.offer(id.slice(0, id.indexOf(":")));
    const invitation = "Pick an entity to plot its values and to find what changed them.";
    patch(this.cause, !id && el("p", { class: "hint" }, invitation));
    this.draw();
    this.refresh();
  }

  /** @param {string} table */
  offer(table) {
    const fresh = tableNamed(table)?.columns.filter(({ name }) => !this.columns.has(name)) ?? [];
    if (!fresh.length) return;
    for (const column of fresh) this.columns.set(column.name, column);
    fill(this.menu, ...[...this.columns.keys()].map((name) => el("option", {}, name)));
    this.choose();
  }

  /** The user's column, or else the first that the map does not show already. */
  choose() {
    const names = [...this.columns.keys()];
    const { x, y } = tableNamed(state.selected?.split(":")[0] ?? "")?.position ?? {};
    const usual = names.find((name) => name !== x && name !== y) ?? names[0];
    this.menu.value = this.columns.has(state.column) ? state.column : usual;
  }

  draw() {
    const { id, points, next } = this.history;
    const column = id ? this.columns.get(this.menu.value) : undefined;
    const plotted =
      column?.length === 1 && (isNumeric(column.type) || /^(bool|enum)$/.test(column.type));
    this.chart.show(plotted ? column : undefined, points);
    const every = this.every();
    patch(
      this.progress,
      column && !plotted && "Only a number, a flag or an enum is plotted. ",
      plotted && typeof next === "number" && `Replaying: at tick ${count(next)}… `,
      plotted && every > 1 && `It is read every ${count(every)} ticks.`,
    );
  }

  every() {
    const { first_tick = 0, last_tick = 0 } = state.status ?? {};
    return Math.max(1, Math.ceil((last_tick - first_tick) / POINTS));
  }

  /** Makes the next request, and calls for another turn if there may be more. */
  async advance() {
    const id = state.selected;
    if (!id) return;
    if (this.search.question !== this.question()) await this.beginSearch(id);
    else if (this.search.next !== null) await this.searchBack(id);
    else if (this.history.next !== null) await this.readValues(id);
    else return;
    this.requests++;
    this.refresh();
  }

  /** @param {string} id */
  async beginSearch(id) {
    const search = (this.search = { question: this.question(), next: state.tick, ticks: 1 });
    const reason = state.status?.keyframes ? NO_MODEL : state.playing && "Pause, to find a cause.";
    patch(this.cause, el("p", { class: "hint" }, reason || "Searching…"));
    if (reason) return void (search.next = null);
    /** @type {import("./entity.js").Entity} */
    const { table, born, died } = await get("/api/entity", { id });
    if (search.question !== this.question()) return;
    this.offer(table);
    search.next = born ? (died?.by ?? search.next) : null;
    if (!born) patch(this.cause, el("p", {}, "It has not been spawned by this tick."));
  }

  /** @param {string} id */
  async searchBack(id) {
    const { search } = this;
    const column = this.columns.get(this.menu.value);
    const began = performance.now();
    const parameters = { id, column: column?.name, tick: search.next, ticks: search.ticks };
    /** @type {Answer} */
    const { tick, events, next } = await get("/api/why", parameters);
    if (search.question !== this.question()) return;
    const quick = performance.now() - began < QUICK_MS;
    search.ticks = quick ? Math.min(MOST_TICKS, 2 * search.ticks) : Math.ceil(search.ticks * 0.75);
    search.next = next;
    if (tick !== null) {
      const died = events.some(({ what }) => what === "death");
      const lines = events.map((event) => eventLine(event, column, died));
      const head = died ? "It died at tick " : `${column?.name ?? "It"} last changed at tick `;
      patch(this.cause, el("p", {}, head, tickLink(tick), "."), el("ol", {}, ...lines));
    } else if (next === null)
      patch(this.cause, el("p", {}, "It has been so since the recording began."));
    else
      patch(
        this.cause,
        el("p", { class: "hint" }, `Searching: no change after tick ${count(next)}…`),
      );
  }

  /** @param {string} id */
  async readValues(id) {
    const { history } = this;
    const parameters = { id, tick: null, from: history.next, every: this.every() };
    const { points, next } = await get("/api/values", parameters);
    history.points.push(...points);
    history.next = next;
    this.draw();
  }
}

/** @param {HTMLElement} root */
export function mountWhy(root) {
  const mode = state.status?.mode;
  if (mode === "recording") new WhyView(root);
  else if (mode === "live") mountBreaks(root);
  else root.append(el("p", { class: "body hint" }, "A snapshot has no past. View a recording."));
}
