// What the views share. They never call each other: one sets a field and the others hear of it.

/**
 * @typedef {string | number | boolean | null} Scalar  64-bit integers and entities are strings
 * @typedef {{length: number, first: Scalar[]}} CutList
 * @typedef {Scalar | Scalar[] | CutList} Value
 *
 * @typedef {object} Column
 * @property {string} name
 * @property {string} type
 * @property {number} length  0 for a list
 * @property {boolean} optional
 * @property {boolean} list
 * @property {string[]} names  of an enum
 *
 * @typedef {object} Table
 * @property {string} name
 * @property {string} policy
 * @property {number} rows
 * @property {number} first_row
 * @property {number} bytes
 * @property {{x: string, y: string} | null} position
 * @property {import("./map-data.js").Drawing | null} drawing
 * @property {Column[]} columns
 *
 * @typedef {object} Schema
 * @property {number} tick
 * @property {string | null} plot  what the model declares
 * @property {Table[]} tables
 * @property {{name: string, kind: string, table: string | null}[]} modules
 *
 * @typedef {object} Status
 * @property {"live" | "recording" | "snapshot"} mode
 * @property {string} title
 * @property {string | null} model
 * @property {string} seed
 * @property {number} hz
 * @property {number} tick
 * @property {number} first_tick
 * @property {number} last_tick
 * @property {number} rewinds
 * @property {number} edits
 * @property {boolean} idle  the program has no tick to run
 * @property {boolean} paused
 * @property {boolean} finished
 * @property {number} speed
 * @property {number} ticks_per_second
 * @property {string | null} failure
 * @property {number | null} mark
 * @property {number | null} damaged_at
 * @property {boolean} cut_short
 * @property {boolean} ends_in_failure  of a recording: the tick after its last failed
 * @property {boolean} has_model
 * @property {boolean} has_token  this page may control the run
 * @property {boolean} controls  the run lets it change live settings
 * @property {boolean} steps_systems
 * @property {string | null} held_after  the system after which a live tick is being held
 * @property {{where: string, tick: number | null, count: number, entity: string | null, error: string | null} | null} pause_when
 * @property {number[] | null} keyframes  of a recording without its model: all that can be shown
 *
 * @typedef {object} State
 * @property {Status | null} status
 * @property {Schema | null} schema
 * @property {number | null} tick  the tick of a recording that is shown; null when live
 * @property {number} now  the tick that is shown, live or not: listen to this to stay current
 * @property {string | null} selected  an entity, as "table:slot:generation"
 * @property {boolean} following
 * @property {string} tab  its id; empty for the first
 * @property {[x: number, y: number, scale: number] | null} camera  null while the map is fitted
 * @property {Record<string, string>} colours  by table, the entry that the user chose in its menu
 * @property {Record<string, string>} layers  by table, "on" or "off" if the user has switched it
 * @property {string} table  the one that Tables shows; empty for its default
 * @property {string} filter  a condition on its rows
 * @property {string} sort  a column of it, after a minus sign for the highest first
 * @property {string} column  the one that Why asks about; empty for its default
 * @property {string[] | null} plots  as plot-sources.js spells them; null for those of the model
 * @property {boolean} playing  a recording moves on by itself
 * @property {string | null} trouble  why the server cannot be reached, or refused a command
 * @property {string | null} unreachable  why the recording cannot be brought to `tick`
 */

/** @type {State} */
export const state = {
  status: null,
  schema: null,
  tick: null,
  now: 0,
  selected: null,
  following: false,
  tab: "",
  camera: null,
  colours: {},
  layers: {},
  table: "",
  filter: "",
  sort: "",
  column: "",
  plots: null,
  playing: false,
  trouble: null,
  unreachable: null,
};

/** @type {{name: keyof State, listener: () => void}[]} */
const listeners = [];

/**
 * @param {keyof State} name
 * @param {() => void} listener
 */
export function on(name, listener) {
  listeners.push({ name, listener });
}

/**
 * Makes all the changes, then calls each listener to a changed field once.
 * @param {Partial<State>} changes
 */
export function set(changes) {
  const before = { ...state };
  Object.assign(state, changes);
  const due = listeners.filter(({ name }) => before[name] !== state[name]);
  for (const listener of new Set(due.map((entry) => entry.listener))) listener();
}
