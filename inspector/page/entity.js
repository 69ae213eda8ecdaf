// The selected entity: its values, who refers to it, and its rows in the logs.
import { moment } from "./age.js";
import { get } from "./api.js";
import { tickUpTo } from "./clock.js";
import { el, patch } from "./dom.js";
import { count, counted, entityLink, tickLink, typesOf, valueNode } from "./format.js";
import { keepCurrent } from "./panel.js";
import { on, set, state } from "./state.js";

/**
 * @typedef {Record<string, import("./state.js").Value>} Values
 * @typedef {{row: number, tick: number | null, column: string, values: Values}} LogRow
 * @typedef {object} Entity
 * @property {number} tick
 * @property {string} id
 * @property {string} table
 * @property {boolean} alive
 * @property {boolean} born
 * @property {number | null} row
 * @property {[number, number] | null} position
 * @property {Values | null} values
 * @property {{column: string, entity: string | null, alive: boolean}[]} references
 * @property {{table: string, column: string, count: number, entities: string[] | null}[]} referrers
 * @property {{table: string, count: number, complete: boolean, rows: LogRow[]}[]} logs
 * @property {{tick: number | null, after: number | null, by: number} | null} died
 */

/** @param {Entity} entity */
function fate({ died }) {
  if (!died) return el("p", {}, "It has not been spawned by this tick.");
  const { tick, after, by } = died;
  if (tick !== null) {
    const seekable = state.tick !== null && after !== null && tickUpTo(after) === after;
    const before = seekable && tickLink(after, "See it last alive");
    return el("p", {}, "It died at tick ", tickLink(tick), ". ", before);
  }
  const since = after === null ? [] : ["after tick ", tickLink(after), " and "];
  return el("p", {}, "It died ", ...since, "by tick ", tickLink(by), "; just when is not known.");
}

/** @param {Entity} entity */
function values({ table, values, references }) {
  const types = typesOf(table);
  const stale = new Set(references.filter((to) => to.entity && !to.alive).map((to) => to.column));
  const dead = new Set(references.filter((to) => !to.alive).map((to) => to.entity));
  const pairs = Object.entries(values ?? {}).map(([name, value]) => {
    // All the digits of an f64 would make the grid jump from tick to tick; its tooltip has them.
    const node = valueNode(value, types.get(name), types.get(name) !== "f64");
    for (const link of node.querySelectorAll("[data-entity]"))
      if (dead.has(link.getAttribute("data-entity")))
        link.after(el("span", { class: "bad" }, " dead"));
    const wide = typeof value !== "number" && name.length + node.textContent.length > 26;
    return el(
      "div",
      { class: wide && "wide" },
      el("dt", {}, name),
      el("dd", {}, node, stale.has(name) && el("span", { class: "bad" }, " dead")),
    );
  });
  return el("dl", { class: "values" }, ...pairs);
}

/** @param {Entity["referrers"][number]} referrer */
function referrers({ table, column, count: total, entities }) {
  const links = (entities ?? []).map((id) => entityLink(id));
  return el(
    "div",
    { class: "mentions" },
    el("h3", {}, `${table} `, el("small", {}, `${counted(total, "reference")} in ${column}`)),
    el("p", { class: "links" }, ...links, links.length > 0 && total > links.length && "…"),
  );
}

/** @param {Entity["logs"][number]} log @param {string} id */
function logRows({ table, count: total, complete, rows }, id) {
  const types = typesOf(table);
  const names = Object.keys(rows[0]?.values ?? {});
  const cell = (/** @type {LogRow} */ { values }, /** @type {string} */ name) =>
    values[name] === id
      ? el("span", { class: "muted" }, "this")
      : valueNode(values[name], types.get(name));
  const extent =
    total > rows.length ? `newest ${rows.length} of ${count(total)} rows` : counted(total, "row");
  return el(
    "div",
    { class: "mentions" },
    el(
      "h3",
      {},
      `${table} `,
      el("small", {}, extent, !complete && ", and any that the log has dropped"),
    ),
    el(
      "table",
      { class: "list" },
      el("tr", {}, ...["tick", ...names].map((name) => el("th", { scope: "col" }, name))),
      ...rows.map((row) =>
        el(
          "tr",
          {},
          el("td", {}, row.tick === null ? "–" : tickLink(row.tick)),
          ...names.map((name) => el("td", {}, cell(row, name))),
        ),
      ),
    ),
  );
}

/** @param {HTMLElement} root */
export function mountEntity(root) {
  const title = el("h2");
  const badge = el("span");
  const label = el("span", { class: "spacer" });
  const body = el("div", { class: "body" });
  /** @type {HTMLInputElement} */
  const follow = el("input", {
    type: "checkbox",
    role: "switch",
    onchange: () => set({ following: follow.checked }),
  });
  const deselect = () => set({ selected: null, following: false });
  const close = el(
    "button",
    { class: "icon quiet", "aria-label": "Deselect", title: "Deselect (Esc)", onclick: deselect },
    "×",
  );
  root.append(
    el("header", {}, title, badge, label, el("label", {}, follow, "Follow"), close),
    body,
  );

  async function load() {
    const id = state.selected;
    if (!id) return;
    /** @type {Entity} */
    const entity = await get("/api/entity", { id });
    if (id !== state.selected) return;
    const moved = !id.startsWith(`${entity.table}:`);
    const unborn = !entity.born;
    badge.className = `badge ${entity.alive ? "good" : unborn ? "" : "bad"}`;
    patch(
      badge,
      entity.alive ? (moved ? `alive in ${entity.table}` : "alive") : unborn ? "not yet" : "dead",
    );
    follow.disabled = entity.alive && !entity.position;
    patch(title, id);
    patch(
      body,
      entity.alive ? values(entity) : fate(entity),
      ...entity.referrers.filter((referrer) => referrer.count).map(referrers),
      ...entity.logs.filter((log) => log.count).map((log) => logRows(log, id)),
    );
    return entity.tick;
  }

  const refresh = keepCurrent(root, {
    inputs: () => [moment(), state.selected],
    load,
    rest: 250,
    label,
  });
  on("selected", () => {
    root.hidden = !state.selected;
    refresh();
  });
  root.hidden = !state.selected;
  on("following", () => (follow.checked = state.following));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && deselect());
}
