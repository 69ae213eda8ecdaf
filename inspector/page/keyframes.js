// Marks a recording's keyframes under the scrubber. A seek replays from the one before it.
import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { counted } from "./format.js";

/** More marks than this would run together, so each of this many stretches has one at most. */
const MOST_MARKS = 200;

/** @param {HTMLElement} slider @param {number} first @param {number} last */
export function withKeyframes(slider, first, last) {
  const marks = el("div", { class: "keyframes", "aria-hidden": "true" });
  const share = (/** @type {number} */ tick) => (tick - first) / Math.max(1, last - first);
  /** @param {{keyframes: number[]}} answer */
  function draw({ keyframes }) {
    const apart = new Map(keyframes.map((tick) => [Math.round(MOST_MARKS * share(tick)), tick]));
    const mark = (/** @type {number} */ tick) =>
      el("i", { style: `left: ${100 * share(tick)}%`, "data-keyframe": tick });
    fill(marks, ...[...apart.values()].map(mark));
    slider.title = `${counted(keyframes.length, "keyframe")}, marked below`;
  }
  get("/api/keyframes", { tick: null }).then(draw, () => {}); // the banner tells of a lost server
  return el("div", { class: "scrubber" }, marks, slider);
}
