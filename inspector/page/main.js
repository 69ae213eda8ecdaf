// Starts the page once the server has said what it shows.
import { get } from "./api.js";
import { mountBanner, mountBar } from "./bar.js";
import { mountChanges } from "./changes.js";
import { seek, watchStatus } from "./clock.js";
import { byId, onClick } from "./dom.js";
import { mountEntity } from "./entity.js";
import { mountMap } from "./map.js";
import { mountDivider, mountTabs } from "./panel.js";
import { mountPlots } from "./plots.js";
import { set } from "./state.js";
import { mountSystems } from "./systems.js";
import { mountTables } from "./tables.js";

const RETRY_MS = 1000;

async function start() {
  try {
    set({ schema: await get("/api/schema") });
  } catch (error) {
    byId("map").textContent = `Waiting for the world: ${/** @type {Error} */ (error).message}`;
    setTimeout(start, RETRY_MS);
    return;
  }
  byId("map").replaceChildren();
  mountDivider(byId("divider"), byId("panel"));
  mountMap(byId("map"));
  mountEntity(byId("entity"));
  mountTabs(byId("tabs"), {
    Tables: mountTables,
    Plots: mountPlots,
    Systems: mountSystems,
    Changes: mountChanges,
  });
}

onClick(document.body, "data-entity", (selected) => set({ selected }));
onClick(document.body, "data-seek", (tick) => seek(Number(tick)));
mountBanner(byId("banner"));
mountBar(byId("bar"), await watchStatus());
await start();
