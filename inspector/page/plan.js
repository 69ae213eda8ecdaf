// Works out from what systems declare which of them hands data to which.

/**
 * @typedef {{access: string, table: string | null, column: string | null, module: string | null, fold: string | null}} Access
 * @typedef {{name: string, nanoseconds: number, runs: number}} Timed
 * @typedef {object} Planned
 * @property {string} kind
 * @property {number} wave
 * @property {number} every
 * @property {string | null} in_phase
 * @property {boolean} disabled
 * @property {{name: string, fused_with: string | null}[]} tables
 * @property {Access[]} access
 * @typedef {Timed & Planned} System
 * @typedef {{from: number, to: number, carries: Set<string>}} Edge  ends are positions in the plan
 */

const CHANGES = new Set(["writes", "adds", "claims", "emits"]);
const ASKS_FOR_COMMIT = new Set(["spawns", "destroys", "moves", "clones"]);

/** @param {Access} access */
const subject = ({ table, column, module }) =>
  module ?? (column ? `${table}:${column}` : `${table}`);

/** As a system declares it. @param {Access} access */
export const declared = (access) =>
  access.fold && access.fold !== "sum" ? `${access.fold}(${subject(access)})` : subject(access);

/** @param {System} system */
export const isCommitPoint = ({ kind }) => kind === "commit";

/**
 * An edge goes to a system from each that changed something it uses, back to the last that wrote it
 * whole. One that points up the plan carries the last tick's values. Births, deaths and moves lead to the
 * commit point that applies them.
 * @param {System[]} systems
 * @returns {Edge[]}
 */
export function edgesOf(systems) {
  /** @type {Map<string, {at: number, whole: boolean}[]>} */
  const writers = new Map();
  systems.forEach((system, at) => {
    if (system.disabled) return;
    for (const access of system.access.filter(({ access }) => CHANGES.has(access))) {
      const known = writers.get(subject(access)) ?? [];
      writers.set(subject(access), [...known, { at, whole: access.access === "writes" }]);
    }
  });

  /** @type {Map<string, Edge>} */
  const edges = new Map();
  /** @param {number} from @param {number} to @param {string} what */
  function join(from, to, what) {
    const edge = edges.get(`${from} ${to}`) ?? { from, to, carries: new Set() };
    if (from !== to) edges.set(`${from} ${to}`, edge);
    edge.carries.add(what);
  }

  /** @param {number} reader @param {string} what */
  function trace(reader, what) {
    const age = (/** @type {{at: number}} */ { at }) =>
      (reader - 1 - at + systems.length) % systems.length;
    for (const { at, whole } of (writers.get(what) ?? []).toSorted((a, b) => age(a) - age(b))) {
      join(at, reader, what);
      if (whole) break;
    }
  }

  systems.forEach((system, at) => {
    if (system.disabled) return;
    const commit = systems.findIndex((later, i) => i > at && isCommitPoint(later));
    for (const access of system.access) {
      if (ASKS_FOR_COMMIT.has(access.access)) {
        if (commit >= 0) join(at, commit, `rows of ${access.table}`);
      } else if (access.access !== "emits") {
        trace(at, subject(access));
        if (access.table) trace(at, access.table);
      }
    }
  });
  return [...edges.values()];
}

/** The others that share tiles with a system. @param {System} system @param {System[]} systems */
export function fusedWith(system, systems) {
  const shares = (/** @type {System} */ other) =>
    other.tables.some((theirs) =>
      system.tables.some(
        (ours) =>
          ours.name === theirs.name &&
          (ours.fused_with ?? system.name) === (theirs.fused_with ?? other.name),
      ),
    );
  return systems.filter((other) => other !== system && other.wave === system.wave && shares(other));
}
