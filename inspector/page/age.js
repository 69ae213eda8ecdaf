// Tells when a view is of another tick than the bar's. At rest such a view is dimmed. While time runs
// every view lags, so each is labelled with its own tick instead.
import { isRunning } from "./api.js";
import { el } from "./dom.js";
import { count } from "./format.js";
import { on, state } from "./state.js";

/** Names the state to show. A rollback, an edit or a failed tick can change that within a tick. */
export const moment = () =>
  JSON.stringify([
    state.now,
    state.status?.rewinds,
    state.status?.edits,
    Boolean(state.status?.failure),
  ]);

export class Age {
  label = el("span", { class: "age", hidden: true });
  /** @type {string | null} */
  moment = null;
  /** @type {number | void} */
  tick = undefined;

  /** @param {HTMLElement} place for the label, within the view */
  constructor(place) {
    place.append(this.label);
    for (const name of /** @type {const} */ (["now", "status", "playing"]))
      on(name, () => this.update());
  }

  /**
   * @param {string} asked  the moment at which the view asked for what it has drawn
   * @param {number | void} tick  that of the answer, unless the view names its ticks itself
   */
  shows(asked, tick) {
    this.moment = asked;
    this.tick = tick;
    this.update();
  }

  update() {
    const { tick } = this;
    const moving = state.playing || isRunning();
    const elsewhere = typeof tick === "number" && tick !== state.now;
    const behind = elsewhere || (this.moment !== null && this.moment !== moment());
    this.label.classList.toggle("stale", behind && !moving);
    this.label.hidden = typeof tick !== "number" || !(moving || elsewhere);
    this.label.textContent = typeof tick === "number" ? `as of tick ${count(tick)}` : "";
  }
}
