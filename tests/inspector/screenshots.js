// node tests/inspector/screenshots.js FOLDER: every tab on the meadow, a recording and the factory.
// docs/tools/inspector.png is its meadow-systems.png, reduced to 256 colours.
import { mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { launch, openTab, pause, pickOnMap, press, tickwork, visit } from "./browser.js";

/** @typedef {import("./browser.js").Page} Page */

const SETTLE_MS = 1200;
const folder = resolve(process.argv[2] ?? "build/screenshots");
const recording = join(folder, "meadow.twr");

/** @param {Page} page @param {string} name */
async function shootTabs(page, name) {
  for (const tab of ["Tables", "Plots", "Systems", "Changes"]) {
    await openTab(page, tab);
    await page.waitForTimeout(SETTLE_MS);
    await page.screenshot({ path: join(folder, `${name}-${tab.toLowerCase()}.png`) });
  }
}

/** Lets a live run be profiled up to a tick, then pauses and steps it. @param {Page} page @param {number} tick */
async function runTo(page, tick) {
  await openTab(page, "Systems");
  await page.waitForFunction(
    (tick) => Number(document.getElementById("map")?.dataset.tick) >= tick,
    tick,
  );
  await pause(page);
  await press(page, "Step");
}

/** @param {Page} page */
async function meadow(page) {
  await runTo(page, 120);
  await pickOnMap(page);
  await page.getByRole("switch").check();
  for (let i = 0; i < 3; i++) await page.getByTitle("Zoom in").click();
  await page.mouse.move(0, 0);
  await shootTabs(page, "meadow");
}

/** @param {Page} page */
async function scrubbed(page) {
  await page.getByRole("slider", { name: "Scrubber" }).fill("40");
  await page.locator('#map[data-tick="40"]').waitFor();
  await pickOnMap(page);
  await page.getByRole("slider", { name: "Scrubber" }).fill("80");
  await shootTabs(page, "recording");
}

/** @param {Page} page */
async function factory(page) {
  await page.getByLabel("Speed").selectOption("16");
  await runTo(page, 1200);
  await shootTabs(page, "factory");
  await page.setViewportSize({ width: 1000, height: 640 });
  await openTab(page, "Tables");
  await page.locator(".grid tbody tr").first().click();
  await openTab(page, "Systems");
  await page.locator('.system[aria-label="craft"]').click();
  await openTab(page, "Changes");
  await page.locator("#changes summary").first().click();
  await shootTabs(page, "narrow");
}

mkdirSync(folder, { recursive: true });
tickwork(
  "run",
  "scenarios/meadow.lua",
  "--ticks",
  "120",
  "--keyframe-every",
  "40",
  "--record",
  recording,
);
const browser = await launch();
const faults = [
  ...(await visit(browser, ["run", "scenarios/meadow.lua"], meadow)),
  ...(await visit(browser, ["view", recording], scrubbed)),
  ...(await visit(browser, ["run", "scenarios/factory.lua"], factory)),
];
await browser.close();
rmSync(recording);
if (faults.length) throw new Error(faults.join("\n"));
