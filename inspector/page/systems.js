// The plan as a graph with each system's time beside it, and who owns each column.
import { moment } from "./age.js";
import { get } from "./api.js";
import { el, onClick, patch, svg } from "./dom.js";
import { counted, duration } from "./format.js";
import { keepCurrent } from "./panel.js";
import { declared, edgesOf, fusedWith, isCommitPoint } from "./plan.js";
import { state } from "./state.js";

/**
 * @typedef {import("./plan.js").System} System
 * @typedef {import("./plan.js").Timed} Timed
 * @typedef {object} Plan
 * @property {System[]} systems
 * @property {Timed[]} other
 * @property {{table: string, column: string, owner: string | null, others: string[]}[]} owners
 * @property {number} profiled_ticks
 */

// In pixels.
const ROW = 24;
const NODE_X = 128;
const NAME_X = NODE_X + 14;
const NAME_WIDTH = 190;
const FIGURES_WIDTH = 112;
const LEAST_BAR = 48;
const CHARACTER = 7;

const NO_SYSTEMS = "A file holds no systems. View it with --model PATH to see those of its model.";

function whyUntimed() {
  const { status } = state;
  if (status?.mode === "snapshot") return "A snapshot runs no ticks, so it has no times.";
  if (status?.mode === "recording")
    return "A recording holds no times. Play or step past a keyframe, and the replay is timed.";
  if (status?.finished)
    return status.tick === status.first_tick
      ? "The run ended before a whole tick, so it has no times."
      : "The run ended before this tab was opened, and its program times ticks only from then on.";
  return "Times will show once a tick has run with this tab open.";
}

/** @param {number} position */
const middle = (position) => (position + 0.5) * ROW;

/** @param {import("./plan.js").Edge} edge @param {System[]} systems @param {number} chosen */
function arc({ from, to, carries }, systems, chosen) {
  const reach = 8 + 108 * Math.sqrt(Math.abs(to - from) / systems.length);
  const [x, start, end] = [NODE_X - 6, middle(from), middle(to)];
  const role = chosen < 0 ? "" : to === chosen ? "in" : from === chosen ? "out" : "faded";
  return svg(
    "g",
    { class: `edge ${role} ${from > to ? "late" : ""}` },
    svg("title", {}, `${systems[from].name} → ${systems[to].name}: ${[...carries].join(", ")}`),
    svg("path", { d: `M${x} ${start}C${x - reach} ${start} ${x - reach} ${end} ${x - 4} ${end}` }),
    svg("polygon", { points: `${x},${end} ${x - 6},${end - 3} ${x - 6},${end + 3}` }),
  );
}

/** @param {System[]} systems @param {number} width */
function waves(systems, width) {
  const running = systems.filter(({ disabled }) => !disabled);
  return [...new Set(running.map(({ wave }) => wave))].map((wave, i) => {
    const first = systems.findIndex((system) => system.wave === wave);
    const height = (systems.findLastIndex((system) => system.wave === wave) + 1 - first) * ROW;
    return svg(
      "g",
      { class: "wave" },
      i % 2 === 0 && svg("rect", { y: first * ROW, width, height, rx: 4 }),
      svg("text", { x: 8, y: middle(first) }, String(i + 1)),
    );
  });
}

/** @param {Plan} plan @param {number} width @param {number} chosen */
function graph({ systems, other, profiled_ticks }, width, chosen) {
  const timed = [...systems, ...other];
  const total = timed.reduce((sum, { nanoseconds }) => sum + nanoseconds, 0);
  const longest = Math.max(1, ...timed.map(({ nanoseconds }) => nanoseconds));
  const room = width - NAME_X - NAME_WIDTH - FIGURES_WIDTH;
  // In a narrow panel the bars underline the figures.
  const bar =
    room < LEAST_BAR
      ? { x: width - FIGURES_WIDTH, dy: 8, length: FIGURES_WIDTH - 8, height: 2 }
      : { x: NAME_X + NAME_WIDTH, dy: -4, length: room, height: 8 };

  /** @param {Timed} entry @param {number} y */
  const time = ({ nanoseconds }, y) =>
    profiled_ticks > 0 &&
    total > 0 &&
    svg(
      "g",
      { class: "time" },
      svg("rect", {
        x: bar.x,
        y: y + bar.dy,
        width: (bar.length * nanoseconds) / longest,
        height: bar.height,
        rx: 2,
      }),
      svg("text", { x: width - 44, y }, duration(nanoseconds / profiled_ticks)),
      svg(
        "text",
        { x: width - 8, y, class: "note" },
        `${Math.round((100 * nanoseconds) / total)}%`,
      ),
    );

  /** @param {string} name @param {string} note @param {number} y */
  function label(name, note, y) {
    const most = Math.floor(NAME_WIDTH / CHARACTER) - note.length;
    const text = name.length > most ? `${name.slice(0, most - 1)}…` : name;
    return svg("text", { x: NAME_X, y }, text, svg("tspan", { dx: 7, class: "note" }, note));
  }

  const rows = systems.map((system, i) => {
    const y = middle(i);
    const fused = fusedWith(system, systems);
    const note = [
      system.disabled && "disabled",
      fused.length > 0 && "fused",
      system.every > 1 && `1 in ${system.every}`,
    ].filter(Boolean);
    const next = fused.map((peer) => systems.indexOf(peer)).find((at) => at > i);
    return svg(
      "g",
      {
        class: `system ${isCommitPoint(system) ? "commit" : ""}`,
        role: "button",
        tabindex: 0,
        "aria-label": system.name,
        "aria-pressed": String(i === chosen),
        "data-system": i,
      },
      svg("rect", {
        class: "target",
        x: NODE_X - 8,
        y: i * ROW,
        width: Math.max(0, width - NODE_X + 8),
        height: ROW,
        rx: 4,
      }),
      next !== undefined &&
        svg("line", { class: "fusion", x1: NODE_X, x2: NODE_X, y1: y, y2: middle(next) }),
      svg("rect", {
        class: "node",
        x: NODE_X - 4,
        y: y - 4,
        width: 8,
        height: 8,
        rx: isCommitPoint(system) ? 0 : 4,
      }),
      label(system.name, note.join(", "), y),
      time(system, y),
    );
  });
  const rest = other.map((entry, i) => {
    const y = middle(systems.length + i);
    return svg("g", { class: "other" }, label(entry.name, "", y), time(entry, y));
  });
  // A recording holds no times: these are of its replay here.
  const timedTick = state.tick === null ? "sampled tick" : "replayed tick";
  const perTick = profiled_ticks
    ? `${duration(total / profiled_ticks)} of work a tick, over ${counted(profiled_ticks, timedTick)}`
    : "no tick has been timed";
  return [
    el("h3", {}, "Plan, by wave ", el("small", {}, perTick)),
    !profiled_ticks && el("p", { class: "hint" }, whyUntimed()),
    svg(
      "svg",
      { class: "plan", width, height: timed.length * ROW, role: "group", "aria-label": "Plan" },
      ...waves(systems, width),
      ...edgesOf(systems).map((edge) => arc(edge, systems, chosen)),
      ...rows,
      ...rest,
    ),
  ];
}

/** @param {System | undefined} system @param {System[]} systems */
function details(system, systems) {
  if (!system)
    return el(
      "p",
      { class: "hint" },
      "Arrows go from writer to reader; a dashed one carries the last tick's values. Squares are commit points. Choose a system to see what it touches.",
    );
  /** @type {[string, string[]][]} */
  const lines = [
    ["phase", system.in_phase ? [system.in_phase] : []],
    ["runs on", system.tables.map(({ name }) => name)],
    ["fused with", fusedWith(system, systems).map(({ name }) => name)],
  ];
  for (const kind of new Set(system.access.map(({ access }) => access)))
    lines.push([
      kind.replace("_", " "),
      system.access.filter(({ access }) => access === kind).map(declared),
    ]);
  return el(
    "div",
    { class: "card" },
    el(
      "h3",
      {},
      `${system.name} `,
      el("small", {}, isCommitPoint(system) ? "commit point" : `${system.kind} system`),
    ),
    el(
      "dl",
      { class: "access" },
      ...lines
        .filter(([, names]) => names.length)
        .flatMap(([term, names]) => [el("dt", {}, term), el("dd", {}, names.join(", "))]),
    ),
  );
}

/** @param {Plan} plan */
function owners({ owners, systems }) {
  /** @param {string} name */
  const link = (name) =>
    el(
      "button",
      { class: "plain link", "data-system": systems.findIndex((system) => system.name === name) },
      name,
    );
  const rows = owners.map(({ table, column, owner, others }) =>
    el(
      "tr",
      {},
      el("td", {}, el("span", { class: "muted" }, `${table}:`), column),
      el("td", {}, owner ? link(owner) : "–"),
      el("td", {}, el("span", { class: "links" }, ...others.map(link))),
    ),
  );
  const head = ["column", "owner", "also changed by"].map((name) =>
    el("th", { scope: "col" }, name),
  );
  return [el("h3", {}, "Owners"), el("table", { class: "list" }, el("tr", {}, ...head), ...rows)];
}

/** @param {HTMLElement} root */
export function mountSystems(root) {
  const content = el("div");
  root.append(el("div", { class: "body" }, content));
  /** @type {Plan | null} */
  let plan = null;
  let chosen = -1;

  function draw() {
    if (!plan || !content.clientWidth) return;
    const { systems } = plan;
    if (state.status?.mode !== "live" && systems.every(isCommitPoint))
      return patch(content, el("p", { class: "hint" }, NO_SYSTEMS));
    patch(
      content,
      ...graph(plan, content.clientWidth, chosen),
      details(systems[chosen], systems),
      ...owners(plan),
    );
  }

  onClick(content, "data-system", (position) => {
    chosen = chosen === Number(position) ? -1 : Number(position);
    draw();
  });
  content.addEventListener("keydown", (event) => {
    if (!(event.target instanceof SVGElement) || ![" ", "Enter"].includes(event.key)) return;
    event.preventDefault();
    event.target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  });
  new ResizeObserver(draw).observe(root);
  keepCurrent(root, {
    inputs: () => [moment()],
    async load() {
      plan = await get("/api/systems");
      draw();
    },
    rest: 1000,
  });
}
