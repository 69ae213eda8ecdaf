// Time: follows a live run and passes commands to it, or moves through a recording.
import { get, isRunning, oneAtATime, post, Refusal } from "./api.js";
import { on, set, state } from "./state.js";

const POLL_RUNNING_MS = 100;
const POLL_IDLE_MS = 400;
const PLAY_FRAME_MS = 33;
const LOST = "The server does not answer, so this is the last that it sent. Trying again…";

const poll = oneAtATime(
  async () => {
    /** @type {import("./state.js").Status} */
    const status = await get("/api/status", { tick: null });
    if (state.trouble === LOST) set({ trouble: null });
    if (JSON.stringify(status) === JSON.stringify(state.status)) return;
    const tick = status.mode === "recording" ? (state.tick ?? status.first_tick) : null;
    set({ status, tick, now: tick ?? status.tick });
  },
  (error) => set({ trouble: error instanceof Refusal ? error.message : LOST, playing: false }),
);

/**
 * Keeps the status current from now on.
 * @returns {Promise<import("./state.js").Status>} the first
 */
export function watchStatus() {
  const again = async () => {
    if (!document.hidden || !state.status) await poll();
    setTimeout(again, isRunning() && !state.trouble ? POLL_RUNNING_MS : POLL_IDLE_MS);
  };
  again();
  return new Promise((resolve) => on("status", () => state.status && resolve(state.status)));
}

/**
 * @param {string} path
 * @param {import("./api.js").Query} parameters
 */
export async function command(path, parameters = {}) {
  try {
    await post(path, parameters);
    if (state.trouble !== LOST) set({ trouble: null });
  } catch (error) {
    set({ trouble: error instanceof Refusal ? error.message : LOST });
  }
  await poll();
}

let playSpeed = 1;
let playTimer = 0;
let playedTo = 0; // in ticks, with the fraction that is not shown yet

/** The latest tick up to this one that the recording can show, or else its first. @param {number} tick */
export function tickUpTo(tick) {
  const { first_tick = 0, last_tick = 0, keyframes = null } = state.status ?? {};
  if (keyframes) return keyframes.findLast((keyframe) => keyframe <= tick) ?? first_tick;
  return Math.max(first_tick, Math.min(last_tick, Math.floor(tick)));
}

/** The next tick that the recording can show, or else its last. @param {number} tick */
export const tickAfter = (tick) =>
  state.status?.keyframes?.find((keyframe) => keyframe > tick) ?? tickUpTo(tick + 1);

/** @param {number} wanted */
function show(wanted) {
  if (state.status?.mode !== "recording" || !Number.isFinite(wanted)) return;
  const tick = tickUpTo(wanted);
  set({ tick, now: tick, playing: state.playing && tick < tickAfter(tick) });
}

/**
 * Stops at a tick of a recording, or the one before it that can be shown.
 * @param {number} tick
 */
export function seek(tick) {
  set({ playing: false });
  show(tick);
}

on("playing", () => {
  clearInterval(playTimer);
  if (!state.playing) return;
  playedTo = state.now;
  let before = performance.now();
  playTimer = window.setInterval(() => {
    const now = performance.now();
    playedTo += ((now - before) / 1000) * (state.status?.hz ?? 0) * playSpeed;
    before = now;
    show(playedTo);
  }, PLAY_FRAME_MS);
});

export function togglePlay() {
  const { status } = state;
  if (status?.mode === "recording") {
    if (state.now === tickAfter(state.now)) show(status.first_tick);
    set({ playing: !state.playing });
  } else if (canAdvance()) command(status?.paused ? "/api/resume" : "/api/pause");
}

/** @param {number} ticks  negative only in a recording */
export function step(ticks) {
  if (state.tick !== null)
    seek(ticks > 0 ? Math.max(state.tick + ticks, tickAfter(state.tick)) : state.tick + ticks);
  else if (ticks > 0 && canAdvance() && !state.status?.idle) command("/api/step", { ticks });
}

/** @param {number} times  0: as fast as a live run can go */
export function setSpeed(times) {
  if (state.tick !== null) playSpeed = times;
  else command("/api/speed", { times });
}

export function canAdvance() {
  const { status } = state;
  return status?.mode === "live" && !status.finished && !status.failure;
}
