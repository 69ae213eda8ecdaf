// Turns the pointer, the wheel and the keys into moves of the camera, and clicks.

const CLICK_SLACK = 4; // pixels that a click may wander
const KEY_STEP = 80;
/** @type {Record<string, [number, number, number]>} across, down and zoom */
const KEYS = {
  ArrowLeft: [KEY_STEP, 0, 1],
  ArrowRight: [-KEY_STEP, 0, 1],
  ArrowUp: [0, KEY_STEP, 1],
  ArrowDown: [0, -KEY_STEP, 1],
  "+": [0, 0, 1.5],
  "=": [0, 0, 1.5],
  "-": [0, 0, 1 / 1.5],
};

/**
 * @param {HTMLCanvasElement} canvas
 * @param {{pan: (across: number, down: number) => void, zoom: (factor: number, left?: number, top?: number) => void,
 *   click: (left: number, top: number) => void, hover: (left: number, top: number) => void}} actions
 */
export function listen(canvas, actions) {
  /** @type {{x: number, y: number, moved: boolean} | null} */
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    drag = { x: event.clientX, y: event.clientY, moved: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    actions.hover(event.offsetX, event.offsetY);
    if (!drag) return;
    const [across, down] = [event.clientX - drag.x, event.clientY - drag.y];
    if (!drag.moved && Math.hypot(across, down) < CLICK_SLACK) return;
    drag = { x: event.clientX, y: event.clientY, moved: true };
    actions.pan(across, down);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) actions.click(event.offsetX, event.offsetY);
    drag = null;
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32);
      actions.zoom(Math.exp(-pixels / 400), event.offsetX, event.offsetY);
    },
    { passive: false },
  );
  canvas.addEventListener("keydown", (event) => {
    const move = KEYS[event.key];
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (move[2] === 1) actions.pan(move[0], move[1]);
    else actions.zoom(move[2]);
  });
}
