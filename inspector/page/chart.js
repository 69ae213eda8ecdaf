// What every chart against the tick shares: its axes, a line at the present, and a click that goes to a tick.
import { seek } from "./clock.js";
import { count } from "./format.js";
import { state } from "./state.js";

/** index.html loads it as a plain script. @type {typeof import("uplot")} */
export const uPlot = Reflect.get(window, "uPlot");

export const COLOURS = ["#6fd3b8", "#f0b96b", "#86b9f7", "#d9a0ec", "#f48b86", "#b7d475"];

/** @param {string} name */
const variable = (name) => getComputedStyle(document.body).getPropertyValue(name);

/** @param {import("uplot")} chart */
function drawPresent(chart) {
  const { ctx, bbox } = chart;
  const left = Math.round(chart.valToPos(state.now, "x", true));
  if (left < bbox.left - 1 || left > bbox.left + bbox.width + 1) return;
  ctx.fillStyle = variable("--text");
  ctx.fillRect(left, bbox.top, devicePixelRatio, bbox.height);
}

/**
 * A chart with no lines yet, which stays as wide as its element.
 * @param {HTMLElement} element
 * @param {object} chosen
 * @param {number} chosen.height
 * @param {number} chosen.margin pixels for the labels of the values
 * @param {(values: number[]) => string[]} chosen.labels
 * @param {() => [number, number]} chosen.span its first tick and its last
 * @param {() => void} chosen.read called when the pointer moves, and after drawing
 * @param {string} [chosen.group] charts of one group share the pointer's tick
 */
export function tickChart(element, { height, margin, labels, span, read, group }) {
  const axis = {
    stroke: variable("--muted"),
    font: `10px ${variable("--sans")}`,
    grid: { stroke: variable("--raised"), width: 1 },
    ticks: { show: false },
    gap: 4,
  };
  /** @type {import("uplot").Options} */
  const options = {
    width: 0,
    height,
    padding: [6, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, ...(group && { sync: { key: group } }) },
    scales: { x: { time: false, range: span } },
    axes: [
      {
        ...axis,
        size: 20,
        space: 70,
        values: (_, ticks) => ticks.map((tick) => (tick % 1 ? "" : count(tick))),
      },
      { ...axis, size: margin, space: 24, values: (_, values) => labels(values) },
    ],
    series: [{}],
    hooks: { draw: [drawPresent, read], setCursor: [read] },
  };
  const chart = new uPlot(options, [[]], element);
  chart.over.addEventListener("click", ({ clientX }) => {
    const left = clientX - chart.over.getBoundingClientRect().left;
    seek(Math.round(chart.posToVal(left, "x")));
  });
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (width) chart.setSize({ width, height });
  }).observe(element);
  return chart;
}
