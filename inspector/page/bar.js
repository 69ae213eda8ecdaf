// The top bar with its time controls and their keys, and the banner beneath it.
import { isRunning } from "./api.js";
import { heldNote } from "./breaks.js";
import { canAdvance, seek, setSpeed, step, togglePlay } from "./clock.js";
import { el, fill, patch, svg } from "./dom.js";
import { brief, count } from "./format.js";
import { withKeyframes } from "./keyframes.js";
import { on, state } from "./state.js";

/** @typedef {import("./state.js").Status} Status */

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 16];
const KEYFRAMES_ONLY =
  "Without its model, this recording shows keyframes only, and no systems. View it with --model PATH for the rest.";
const NO_MODEL =
  "Without its model, this snapshot shows no systems. View it with --model PATH for those.";
const NO_TOKEN =
  "This page can only watch. To control the run, open the whole address that it printed.";
const CUT_SHORT =
  "This recording was not finished: its run was killed, or is still going. It may have gone on past the last tick here.";
const IDLE = "The program is running no ticks. This page can pause them, but not start them.";
const ICONS = {
  play: "M3 1l10 6-10 6z",
  pause: "M2.5 1.5h3v11h-3zM8.5 1.5h3v11h-3z",
  back: "M12 2L4.5 7 12 12zM2 2h2v10H2z",
  forward: "M2 2l7.5 5L2 12zM10 2h2v10h-2z",
};

/** @param {string} d */
const icon = (d) => svg("svg", { viewBox: "0 0 14 14", "aria-hidden": "true" }, svg("path", { d }));

/** @param {string} label @param {string} key @param {string} path @param {() => void} onclick */
function iconButton(label, key, path, onclick) {
  const title = `${label} (${key})`;
  return el("button", { class: "icon", "aria-label": label, title, onclick }, icon(path));
}

/** @param {Status} status @returns {[text: string, tone: string]} */
function condition({ mode, failure, finished, paused, idle }) {
  if (mode !== "live") return [mode, ""];
  if (failure) return ["failed", "bad"];
  if (finished) return ["finished", ""];
  if (idle) return paused ? ["idle, and paused", "warm"] : ["idle", ""];
  return paused ? ["paused", "warm"] : ["live", "good"];
}

/** @param {Status} first */
function transport({ mode }) {
  const play = el("button", { class: "icon primary", onclick: togglePlay });
  const back = iconButton("Step back", "←", ICONS.back, () => step(-1));
  const forward = iconButton("Step", "→", ICONS.forward, () => step(1));
  const update = () => {
    // An idle program can be paused ahead of its next tick.
    const idle = Boolean(state.status?.idle);
    const moving = state.playing || isRunning() || (idle && !state.status?.paused);
    play.ariaLabel = moving ? "Pause" : "Play";
    play.title = `${play.ariaLabel} (space)`;
    patch(play, icon(moving ? ICONS.pause : ICONS.play));
    play.disabled = mode === "live" && !canAdvance();
    forward.disabled = play.disabled || idle;
  };
  on("status", update);
  on("playing", update);
  update();
  return el("div", { class: "transport" }, mode === "recording" && back, play, forward);
}

/** @param {Status} first */
function speedMenu({ mode }) {
  /** @type {HTMLSelectElement} */
  const menu = el("select", {
    "aria-label": "Speed",
    onchange: () => setSpeed(Number(menu.value)),
  });
  let shown = NaN;
  const update = () => {
    const speed = mode === "live" ? (state.status?.speed ?? 1) : 1;
    if (speed === shown) return;
    shown = speed;
    const speeds = new Set(mode === "live" ? [...SPEEDS, 0, speed] : SPEEDS);
    fill(menu, ...[...speeds].map((value) => el("option", { value }, value ? `${value}×` : "max")));
    menu.value = String(speed);
  };
  on("status", update);
  update();
  return menu;
}

/** @param {Status} first */
function scrubber({ first_tick: min, last_tick: max }) {
  /** @param {{target: HTMLInputElement}} event */
  function go({ target }) {
    // The field's arrows add one, which alone would never leave a keyframe.
    if (target.type === "number" && target.valueAsNumber === state.now + 1) step(1);
    else seek(target.valueAsNumber);
    update(); // the tick may have stayed as it was
  }
  const slider = el("input", { type: "range", min, max, "aria-label": "Scrubber", oninput: go });
  /** @type {HTMLInputElement} */
  const field = el("input", { type: "number", min, max, onchange: go, onblur: () => update() });
  field.addEventListener("focus", () => field.select());
  field.addEventListener("keydown", ({ key }) => key === "Enter" && field.blur());
  function update(typing = false) {
    slider.value = String(state.now);
    if (!typing) field.value = String(state.now);
    slider.style.setProperty("--played", `${(100 * (state.now - min)) / Math.max(1, max - min)}%`);
  }
  on("now", () => update(document.activeElement === field));
  update();
  return [
    withKeyframes(slider, min, max),
    el("label", {}, "Tick", field),
    el("span", { class: "muted" }, `of ${count(max)}`),
  ];
}

/** @param {HTMLElement} root @param {Status} first */
export function mountBar(root, first) {
  const badge = el("span");
  const now = el("span", { class: "now", id: "now" });
  const rate = el("span", { class: "muted rate" });
  const about = el("span", { class: "muted about" });
  document.title = `${first.title} · Tickwork`;
  fill(
    root,
    el("img", { src: "icon.svg", alt: "Tickwork", width: 24, height: 24 }),
    el("h1", { title: first.title }, first.title),
    about,
    badge,
  );
  if (first.mode !== "recording")
    root.append(el("span", { class: "spacer" }), rate, el("span", { class: "muted" }, "Tick"), now);
  if (first.mode !== "snapshot") root.append(transport(first), speedMenu(first));
  if (first.mode === "recording") root.append(...scrubber(first));

  const update = () => {
    const status = state.status ?? first;
    const [text, tone] = condition(status);
    // A run can be given another seed on its way.
    const seed = `${status.mode === "recording" ? "first seed" : "seed"} ${status.seed}`;
    about.textContent = [status.model, seed, `${status.hz} Hz`].filter(Boolean).join(" · ");
    badge.className = `badge ${tone}`;
    badge.textContent = text;
    badge.title = status.idle ? IDLE : "";
    now.textContent = count(status.tick);
    const pace = brief(status.ticks_per_second);
    rate.textContent = isRunning() ? `${pace} ${pace === "1" ? "tick" : "ticks"}/s` : "";
  };
  on("status", update);
  update();
}

/** What cannot be shown or done. @param {Status} status */
function notesOn(status) {
  const { mode, damaged_at, cut_short, ends_in_failure, last_tick, has_model, has_token } = status;
  if (mode === "live") return has_token || status.finished ? [] : [NO_TOKEN];
  const failure =
    ends_in_failure &&
    `This recording ends in a failure: the step from tick ${count(last_tick)} failed, and is not in it.`;
  const loss =
    damaged_at === null
      ? cut_short && CUT_SHORT
      : `This recording is damaged at tick ${count(damaged_at)}. The ticks before it can be shown, and any from the next whole keyframe on.`;
  return [loss, failure, !has_model && (mode === "recording" ? KEYFRAMES_ONLY : NO_MODEL)].filter(
    Boolean,
  );
}

/** @param {HTMLElement} root */
export function mountBanner(root) {
  const update = () => {
    const failure = state.status?.failure;
    const faults = [
      failure && `A tick failed, so what is shown may be part of the way through it: ${failure}`,
      state.unreachable &&
        `Tick ${count(state.now)} cannot be shown, and what is dimmed is from another tick: ${state.unreachable}`,
      state.trouble,
    ].filter(Boolean);
    const notes = state.status ? [...notesOn(state.status), heldNote(state.status)] : [];
    const lines = [...faults, ...notes.filter(Boolean)];
    root.hidden = !lines.length;
    root.classList.toggle("note", !faults.length);
    patch(root, lines.join("\n"));
  };
  for (const name of /** @type {const} */ (["status", "trouble", "unreachable", "tick"]))
    on(name, update);
}
