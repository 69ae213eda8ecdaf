// Space and the arrow keys. A click leaves the focus on a control as a side effect, so that control
// does not get these keys. One that was reached with Tab does, and so does text that is being typed.
import { step, togglePlay } from "./clock.js";

const LONG_STEP = 10;
const TAKES_TEXT = "textarea, input:not([type=range], [type=checkbox], [type=number])";
const TAKES_SPACE = "button:not([role=tab]), select, summary, [role=button], [type=checkbox]";
const TAKES_ARROWS = "select, canvas, [role=tab], [role=separator], main [type=range]";

export function watchKeys() {
  let clicked = true;

  /** What the key does to time, if it is not the focused control's. @param {KeyboardEvent} event */
  function actionOf({ key, target, shiftKey, ctrlKey, metaKey, altKey }) {
    const within = (/** @type {string} */ selector) =>
      target instanceof Element && target.closest(selector);
    if (ctrlKey || metaKey || altKey || within(TAKES_TEXT)) return null;
    if (key === " ") return !clicked && within(TAKES_SPACE) ? null : togglePlay;
    const way = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
    if (!way || within("[type=number]") || (!clicked && within(TAKES_ARROWS))) return null;
    return () => step(way * (shiftKey ? LONG_STEP : 1));
  }

  const first = { capture: true };
  addEventListener("pointerdown", () => (clicked = true), first);
  addEventListener(
    "keydown",
    (event) => {
      if (event.key === "Tab") clicked = false;
      const action = actionOf(event);
      if (!action) return;
      event.preventDefault();
      event.stopPropagation();
      if (event.target instanceof HTMLInputElement && event.target.type === "number")
        event.target.blur();
      if (event.key !== " " || !event.repeat) action();
    },
    first,
  );
  // Firefox presses a button when Space comes up.
  addEventListener("keyup", (event) => actionOf(event) && event.preventDefault(), first);
}
