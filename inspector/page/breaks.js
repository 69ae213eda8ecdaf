// The Why tab of a live run: pausing when a condition first matches, and stepping one system.
import { post } from "./api.js";
import { canAdvance, command } from "./clock.js";
import { el, patch } from "./dom.js";
import { count, counted, entityLink } from "./format.js";
import { on, set, state } from "./state.js";

/** @typedef {import("./state.js").Status} Status */

const ON_RECORDINGS =
  "To plot an entity's values, or to find what changed or destroyed it, record the run and view that.";

/** For the banner. @param {Status} status */
export const heldNote = ({ held_after, tick }) =>
  held_after && `Part of the way to tick ${count(tick + 1)}, after “${held_after}”.`;

/** @param {Status["pause_when"]} when */
function outcome(when) {
  if (!when) return [];
  const condition = el("code", {}, when.where);
  if (when.tick === null) return ["Waiting for ", condition, "."];
  const paused = `Paused at tick ${count(when.tick)}: `;
  if (when.error) return [paused, el("span", { class: "bad" }, when.error)];
  const first = when.entity ? [", first ", entityLink(when.entity)] : [];
  return [paused, condition, ` matched ${counted(when.count, "row")}`, ...first, "."];
}

function pauseWhen() {
  const where = el("input", {
    type: "search",
    "aria-label": "Pause when",
    placeholder: "energy.value < 0 and not hungry",
    spellcheck: "false",
  });
  const tables = (state.schema?.tables ?? []).map(({ name }) => el("option", {}, name));
  const any = el("option", { value: "" }, "any entity");
  const table = el("select", { "aria-label": "Table to watch" }, any, ...tables);
  const said = el("p", { role: "status" });
  const refusal = el("p", { class: "bad", role: "alert" });
  /** @param {string} condition */
  async function watch(condition) {
    try {
      set({
        status: await post("/api/pause-when", { where: condition, table: table.value || null }),
      });
      patch(refusal);
    } catch (error) {
      patch(refusal, /** @type {Error} */ (error).message);
    }
  }
  const start = el("button", { onclick: () => watch(where.value) }, "Watch");
  const stop = el("button", { onclick: () => watch("") }, "Forget");
  where.addEventListener("keydown", ({ key }) => key === "Enter" && watch(where.value));
  const update = () => {
    start.disabled = !canAdvance();
    stop.hidden = !state.status?.pause_when;
    patch(said, ...outcome(state.status?.pause_when ?? null));
  };
  on("status", update);
  update();
  return [
    el("h3", {}, "Pause when"),
    el("div", { class: "row" }, where, table, start, stop),
    refusal,
    said,
  ];
}

function stepping() {
  const button = el("button", { onclick: () => command("/api/step-system") }, "Step one system");
  const said = el("span", { class: "muted" });
  const update = () => {
    const { status } = state;
    if (!status) return;
    button.disabled = !status.steps_systems || !canAdvance() || status.idle;
    const place = status.held_after ? `after “${status.held_after}”` : "between ticks";
    said.textContent = status.steps_systems ? place : "This program allows whole ticks only.";
  };
  on("status", update);
  update();
  return [el("h3", {}, "Inside a tick"), el("div", { class: "row" }, button, said)];
}

/** @param {HTMLElement} root */
export function mountBreaks(root) {
  const hint = el("p", { class: "hint" }, ON_RECORDINGS);
  root.append(el("div", { class: "body" }, ...pauseWhen(), ...stepping(), hint));
}
