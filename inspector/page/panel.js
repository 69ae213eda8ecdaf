// The panel beside the map: its width, its tabs, and when a view in it asks the server again.
import { Age, moment } from "./age.js";
import { oneAtATime, Refusal, Unreachable } from "./api.js";
import { el } from "./dom.js";
import { on, set, state } from "./state.js";

const KEY_PIXELS = 40;

/**
 * Runs `load` while `root` is in sight, whenever `inputs` gives something new. `load` gives the tick of
 * what it drew, unless the view names its ticks itself. `root` is dimmed while it is out of date, or if
 * `load` fails. Returns the function to call after changing an input other than the moment.
 * @param {HTMLElement} root
 * @param {{inputs: () => unknown[], load: () => Promise<number | void>, rest: number, label?: HTMLElement}} view
 *   `label` is where the tick is named
 */
export function keepCurrent(root, { inputs, load, rest, label = root }) {
  const problem = el("p", { class: "problem", role: "status", hidden: true });
  const age = new Age(label);
  root.append(problem);
  /** @type {Error | null} */
  let failure = null;
  const report = () => {
    const inBanner = failure instanceof Unreachable || failure?.message === state.unreachable;
    problem.textContent = failure?.message ?? "";
    problem.hidden = !failure || inBanner || (!(failure instanceof Refusal) && !!state.trouble);
    problem.classList.toggle("failed", !!failure);
  };
  let loaded = "";
  const refresh = oneAtATime(
    async () => {
      const key = JSON.stringify(inputs());
      const asked = moment();
      if (root.hidden || document.hidden) return;
      if (key === loaded) return age.shows(asked, age.tick);
      loaded = key;
      age.shows(asked, await load());
      failure = null;
      report();
    },
    (error) => {
      failure = error;
      report();
      if (!(error instanceof Refusal)) loaded = "";
    },
    rest,
  );
  on("unreachable", report);
  on("trouble", report);
  on("now", refresh);
  on("status", refresh);
  on("trouble", () => state.trouble || refresh());
  document.addEventListener("visibilitychange", refresh);
  new ResizeObserver(refresh).observe(root);
  return refresh;
}

/**
 * @param {HTMLElement} list
 * @param {Record<string, (root: HTMLElement) => void>} views  each is mounted when first opened
 */
export function mountTabs(list, views) {
  const tabs = Object.entries(views).map(([name, mount], index) => {
    const id = name.toLowerCase();
    const button = el(
      "button",
      { role: "tab", id: `${id}-tab`, "aria-controls": id, onclick: () => choose(index) },
      name,
    );
    const root = el("section", { role: "tabpanel", id, "aria-labelledby": button.id });
    return { button, root, mount };
  });
  let current = 0;

  /** @type {(index: number) => void} */
  const choose = (index) => set({ tab: index ? tabs[index].root.id : "" });

  function open() {
    const index = tabs.findLastIndex(({ root }, i) => i === 0 || root.id === state.tab);
    current = index;
    tabs.forEach(({ button, root }, i) => {
      button.ariaSelected = String(i === index);
      button.tabIndex = i === index ? 0 : -1;
      root.hidden = i !== index;
    });
    const { root, mount } = tabs[index];
    if (!root.hasChildNodes()) mount(root);
  }

  list.addEventListener("keydown", (event) => {
    if (!direction(event)) return;
    event.preventDefault();
    choose((current + direction(event) + tabs.length) % tabs.length);
    tabs[current].button.focus();
  });
  list.append(...tabs.map((tab) => tab.button));
  list.after(...tabs.map((tab) => tab.root));
  on("tab", open);
  open();
}

/** @param {KeyboardEvent} event */
const direction = ({ key }) => Number(key === "ArrowRight") - Number(key === "ArrowLeft");

/** @param {HTMLElement} divider @param {HTMLElement} panel */
export function mountDivider(divider, panel) {
  const resize = (/** @type {number} */ pixels) =>
    panel.style.setProperty("--width", `${pixels}px`);
  divider.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  });
  divider.addEventListener("pointermove", (event) => {
    if (divider.hasPointerCapture(event.pointerId)) resize(innerWidth - event.clientX);
  });
  divider.addEventListener("keydown", (event) => {
    if (!direction(event)) return;
    event.preventDefault();
    resize(panel.offsetWidth - direction(event) * KEY_PIXELS);
  });
  new ResizeObserver(() => {
    divider.ariaValueNow = String(Math.round((100 * panel.offsetWidth) / innerWidth));
  }).observe(panel);
}
