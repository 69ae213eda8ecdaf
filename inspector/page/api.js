// Requests to the inspector's routes. A path is given whole: "/api/rows".
import { set, state } from "./state.js";
import { withToken } from "./token.js";

/** @typedef {Record<string, string | number | null | undefined>} Query  null leaves a parameter out */

/** The server answered, and said no. Any other error of a request means that it did not answer. */
export class Refusal extends Error {}
/** The replay fails on its way to the tick that was asked for. The banner tells of it. */
export class Unreachable extends Refusal {}

const CONFLICT = 409;

/** Of the server that answered first. @type {string | null} */
let instance = null;

/**
 * All that the page holds is of one run. If another has taken the port, the page starts anew, and this
 * never returns.
 * @param {Response} response
 */
async function checkInstance({ headers }) {
  const answering = headers.get("Tickwork-Instance");
  instance ??= answering;
  if (!answering || answering === instance) return;
  set({ selected: null }); // the rest of the address suits the next run too
  await new Promise(() => setTimeout(() => location.reload()));
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Query} parameters
 */
async function send(method, path, parameters) {
  const query = Object.entries(parameters)
    .filter(([, value]) => value !== null && value !== undefined)
    .map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`)
    .join("&");
  const target = method === "POST" || path === "/api/status" ? withToken(path) : path;
  const response = await fetch(query ? `${target}?${query}` : target, { method });
  await checkInstance(response);
  const seeks = typeof parameters.tick === "number";
  if (response.ok) {
    if (seeks && parameters.tick === state.tick) set({ unreachable: null });
    return response;
  }
  const body = await response.json().catch(() => ({}));
  const message = body.error ?? `${path} answered ${response.status}`;
  if (!seeks || response.status !== CONFLICT) throw new Refusal(message);
  if (parameters.tick === state.tick) set({ unreachable: message });
  throw new Unreachable(message);
}

/**
 * Asks at the shown tick of a recording. Pass `tick: null` to a route that takes none.
 * @param {string} path
 * @param {Query} parameters
 * @returns {Promise<any>}
 */
export async function get(path, parameters = {}) {
  return (await send("GET", path, { tick: state.tick, ...parameters })).json();
}

/**
 * @param {string} path
 * @param {Query} parameters
 */
export async function getBytes(path, parameters = {}) {
  return (await send("GET", path, { tick: state.tick, ...parameters })).arrayBuffer();
}

/**
 * @param {string} path
 * @param {Query} parameters
 * @returns {Promise<any>}
 */
export async function post(path, parameters = {}) {
  return (await send("POST", path, parameters)).json();
}

/**
 * Makes a function that runs `load`, never twice at once. Calls that come meanwhile become one more
 * run. While a live world runs freely, runs are `rest` milliseconds apart, since each costs it time.
 * @param {() => Promise<void>} load
 * @param {(error: Error) => void} failed
 */
export function oneAtATime(load, failed, rest = 0) {
  let busy = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    while (wanted) {
      wanted = false;
      await load().catch(failed);
      if (rest && isRunning()) await new Promise((wake) => setTimeout(wake, rest));
    }
    busy = false;
  };
}

export function isRunning() {
  const { status } = state;
  if (status?.mode !== "live") return false;
  return !status.paused && !status.idle && !status.finished && !status.failure;
}
