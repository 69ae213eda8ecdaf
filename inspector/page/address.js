// Keeps the view in the address, after its #, so that Reload, Back and a pasted link all bring it back.
import { isRunning } from "./api.js";
import { seek } from "./clock.js";
import { on, set, state } from "./state.js";

/** @typedef {import("./state.js").State} State */

// Ticks and the camera change many times a second, and browsers ration changes of the address.
const WRITE_MS = 200;
const ONE_MOVE_MS = 1000; // such changes that are closer than this are one step for Back

/** @param {string[]} texts each "table:value" */
const byTable = (texts) =>
  Object.fromEntries(texts.map((text) => [text.split(":")[0], text.replace(/^[^:]*:?/, "")]));

/** @param {Record<string, string>} values */
const pairs = (values) => Object.entries(values).map((pair) => pair.join(":"));

/** @param {string | null} text @returns {State["camera"]} */
function cameraOf(text) {
  const [x, y, scale] = (text ?? "").split(",").map(Number);
  return [x, y, 1 / scale, scale].every((part) => Math.abs(part) < 1e18) && scale > 0
    ? [x, y, scale]
    : null;
}

/** To a hundredth of a pixel. @param {[number, number, number]} camera */
function cameraText([x, y, scale]) {
  const decimals = Math.max(0, Math.min(100, Math.ceil(Math.log10(scale)) + 2));
  return [x.toFixed(decimals), y.toFixed(decimals), scale.toPrecision(6)].map(Number).join();
}

/** The values of each parameter. One that is as the page starts has none. */
function parameters() {
  const some = (/** @type {string | null | false} */ value) => (value ? [value] : []);
  return {
    tick: some(state.tick !== null && state.tick !== state.status?.first_tick && `${state.tick}`),
    entity: some(state.selected),
    tab: some(state.tab),
    camera: some(state.camera && cameraText(state.camera)),
    colour: pairs(state.colours),
    layer: pairs(state.layers),
    table: some(state.table),
    filter: some(state.filter),
    sort: some(state.sort),
    column: some(state.column),
    plot: state.plots?.length === 0 ? [""] : (state.plots ?? []),
  };
}

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  seek(Number(given.get("tick")) || 0);
  set({
    selected: given.get("entity") || null,
    following: false,
    tab: given.get("tab") ?? "",
    camera: cameraOf(given.get("camera")),
    colours: byTable(given.getAll("colour")),
    layers: byTable(given.getAll("layer")),
    table: given.get("table") ?? "",
    filter: given.get("filter") ?? "",
    sort: given.get("sort") ?? "",
    column: given.get("column") ?? "",
    plots: given.has("plot") ? [...new Set(given.getAll("plot"))].filter(Boolean) : null,
  });
}

/** Parameters that are not the view's stay. @param {Record<string, string[]>} view */
function addressOf(view) {
  const all = new URLSearchParams(location.hash.slice(1));
  for (const [name, values] of Object.entries(view)) {
    all.delete(name);
    for (const value of values) all.append(name, value);
  }
  const address = new URL(location.href);
  address.hash = String(all).replaceAll("%3A", ":").replaceAll("%2C", ",");
  return address;
}

/** Takes the view from the address, now and whenever that changes, and writes it back as it changes. */
export function watchAddress() {
  read();
  let written = parameters();
  let movedAt = -Infinity;
  let timer = 0;

  function write() {
    clearTimeout(timer);
    timer = 0;
    const view = parameters();
    if (JSON.stringify(view) === JSON.stringify(written)) return;
    const still = { tick: [], camera: [] };
    const moved =
      JSON.stringify({ ...view, ...still }) === JSON.stringify({ ...written, ...still });
    const runs = state.playing || (state.following && isRunning());
    const goesOn = performance.now() - movedAt < ONE_MOVE_MS || (runs && movedAt > 0);
    history[moved && goesOn ? "replaceState" : "pushState"](null, "", addressOf(view));
    written = view;
    movedAt = moved ? performance.now() : -Infinity;
  }

  const soon = () => queueMicrotask(write); // all that one click changes is one step
  const later = () => (timer ||= window.setTimeout(write, WRITE_MS));
  for (const name of /** @type {const} */ (["tick", "camera"])) on(name, later);
  for (const name of /** @type {const} */ (["selected", "tab", "colours", "layers"]))
    on(name, soon);
  for (const name of /** @type {const} */ (["table", "filter", "sort", "column", "plots"]))
    on(name, soon);
  addEventListener("popstate", () => {
    read();
    written = parameters();
    movedAt = -Infinity;
  });
}
