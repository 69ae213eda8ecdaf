// The model's live settings, with a control for each if the run was started for that.
import { moment } from "./age.js";
import { get, post } from "./api.js";
import { canAdvance } from "./clock.js";
import { el, fill } from "./dom.js";
import { count } from "./format.js";
import { keepCurrent } from "./panel.js";
import { on, state } from "./state.js";

/**
 * @typedef {object} Setting
 * @property {string} key
 * @property {"number" | "integer" | "bool"} type
 * @property {number | string | boolean} value  an infinity is a string
 * @property {number | null} min
 * @property {number | null} max
 */

const ALL_DIGITS = { maximumSignificantDigits: 15 };
const SLIDER_STEPS = 100;
/** A slider would be of no use for a value that is a smaller part of its range than this. */
const LEAST_SHARE = 1e-3;

/** Why nothing can be changed, or null if it can. */
function obstacle() {
  const { status } = state;
  if (status?.mode !== "live")
    return "These are the values at this tick. A file cannot be changed.";
  if (!status.controls)
    return "This run is read-only. To change these, start it with --controls, or serve it with controls.";
  if (!status.has_token) return "To change these, open the whole address that the run printed.";
  return canAdvance() ? null : "The run has ended, so these cannot change.";
}

/** @param {Setting} setting */
function bounds({ min, max }) {
  const [least, most] = [min, max].map((bound) => bound?.toLocaleString("en", ALL_DIGITS));
  if (least && most) return `${least} to ${most}`;
  return least ? `at least ${least}` : most ? `at most ${most}` : "";
}

/** @param {Setting} setting */
function sliderFor({ key, type, value, min, max }) {
  if (min === null || max === null || min === max) return null;
  if ((Number(value) - min || 1) < LEAST_SHARE * (max - min)) return null;
  const round = 10 ** Math.floor(Math.log10((max - min) / SLIDER_STEPS));
  const step = type === "integer" ? 1 : round;
  return el("input", { type: "range", min, max, step, "aria-label": `${key} slider` });
}

/** @param {Setting} setting @param {(value: string) => Promise<void>} change */
function control(setting, change) {
  const { key, type, min, max } = setting;
  const step = type === "integer" ? 1 : "any";
  const field = el("input", {
    "aria-label": key,
    ...(type === "bool" ? { type: "checkbox" } : { type: "number", min, max, step }),
  });
  const slider = sliderFor(setting);
  let value = setting.value;
  let editing = false;

  function show() {
    if (editing) return;
    if (type === "bool") field.checked = Boolean(value);
    else field.value = String(value);
    field.placeholder = String(value);
    if (slider) slider.value = String(value);
  }
  /** @param {string} text */
  async function send(text) {
    editing = true;
    if (text) await change(text);
    editing = false;
    show(); // a refusal puts the old value back
  }
  field.addEventListener("input", () => (editing = true));
  field.addEventListener("change", () => send(type === "bool" ? `${field.checked}` : field.value));
  field.addEventListener("blur", () => (editing = false));
  slider?.addEventListener("input", () => ((editing = true), (field.value = slider.value)));
  slider?.addEventListener("change", () => send(slider.value));
  return {
    row: el(
      "div",
      { class: "setting" },
      el("span", {}, key, " ", el("small", { class: "muted" }, bounds(setting))),
      slider,
      field,
    ),
    /** @param {Setting} present */
    update: (present) => ((value = present.value), show()),
  };
}

/** @param {HTMLElement} root */
export function mountSettings(root) {
  const hint = el("p", { class: "hint" });
  const refusal = el("p", { class: "refusal", role: "alert", hidden: true });
  const list = el("fieldset");
  root.append(refusal, el("div", { class: "body" }, hint, list));
  /** @type {ReturnType<typeof control>[]} */
  let controls = [];
  let shape = "";
  let more = false;

  function explain() {
    if (!shape) return;
    list.disabled = obstacle() !== null;
    if (!state.status?.has_model)
      hint.textContent = "Without its model, a file shows no settings. View it with --model PATH.";
    else if (!controls.length)
      hint.textContent =
        "This model has no live settings. Mark one with live = true in Lua, or live=True in Python.";
    else
      hint.textContent =
        (obstacle() ?? "A change holds from the next tick, and is recorded as input.") +
        (more ? ` Only the first ${count(controls.length)} are shown.` : "");
  }

  /** @param {{tick: number, settings: Setting[], more: boolean}} answer */
  function draw(answer) {
    const { settings } = answer;
    const next = JSON.stringify(settings.map(({ key, type, min, max }) => [key, type, min, max]));
    if (next !== shape) {
      controls = settings.map((setting) => control(setting, (value) => change(setting.key, value)));
      fill(list, ...controls.map(({ row }) => row));
    }
    [shape, more] = [next, answer.more];
    settings.forEach((setting, i) => controls[i].update(setting));
    explain();
    return answer.tick;
  }

  /** @param {string} key @param {string} value */
  async function change(key, value) {
    try {
      draw(await post("/api/set", { key, value }));
      refusal.hidden = true;
    } catch (error) {
      refusal.textContent = /** @type {Error} */ (error).message;
      refusal.hidden = false;
    }
  }

  on("status", explain);
  keepCurrent(root, {
    inputs: () => [moment()],
    load: async () => draw(await get("/api/settings")),
    rest: 1000,
  });
}
