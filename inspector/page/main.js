// Starts the page once the server has said what it shows.
import { watchAddress } from "./address.js";
import { get, oneAtATime } from "./api.js";
import { mountBanner, mountBar } from "./bar.js";
import { mountChanges } from "./changes.js";
import { seek, watchStatus } from "./clock.js";
import { byId, onClick } from "./dom.js";
import { mountEntity } from "./entity.js";
import { watchKeys } from "./keys.js";
import { mountMap } from "./map.js";
import { mountDivider, mountTabs } from "./panel.js";
import { mountPlots } from "./plots.js";
import { mountSettings } from "./settings.js";
import { on, set, state } from "./state.js";
import { mountSystems } from "./systems.js";
import { mountTables } from "./tables.js";
import { mountWhy } from "./why.js";

const RETRY_MS = 1000;

/** @param {import("./state.js").Schema} schema */
const definitions = ({ tables, modules }) =>
  JSON.stringify([tables.map(({ name, columns }) => [name, columns]), modules]);

/** The views are made for the tables and modules that there were, so a new one starts the page anew. */
function watchDefinitions() {
  const known = state.schema && definitions(state.schema);
  let checked = 0;
  const check = async () => {
    const edits = state.status?.edits ?? 0;
    if (edits === checked) return;
    if (definitions(await get("/api/schema")) !== known) location.reload();
    checked = edits;
  };
  const again = oneAtATime(check, () => {}, RETRY_MS); // the banner tells of a lost server
  on("status", again);
}

async function start() {
  try {
    set({ schema: await get("/api/schema") });
  } catch (error) {
    byId("map").textContent = `Waiting for the world: ${/** @type {Error} */ (error).message}`;
    setTimeout(start, RETRY_MS);
    return;
  }
  watchDefinitions();
  byId("map").replaceChildren();
  mountDivider(byId("divider"), byId("panel"));
  mountMap(byId("map"));
  mountEntity(byId("entity"));
  mountTabs(byId("tabs"), {
    Tables: mountTables,
    Plots: mountPlots,
    Systems: mountSystems,
    Changes: mountChanges,
    Settings: mountSettings,
    Why: mountWhy,
  });
}

onClick(document.body, "data-entity", (selected) => set({ selected }));
onClick(document.body, "data-seek", (tick) => seek(Number(tick)));
mountBanner(byId("banner"));
mountBar(byId("bar"), await watchStatus());
watchAddress();
watchKeys();
await start();
