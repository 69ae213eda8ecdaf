// The map's pixels and its legend.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pickOnMap, press } from "./browser.js";
import { cleanVisit, shows } from "./harness.js";

/** How many of the map's pixels have each colour. @param {import("./browser.js").Page} page @param {number[]} colours */
async function areasOf(page, colours) {
  const found = await page.waitForFunction((wanted) => {
    const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector(".map-canvas"));
    const image = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
    const areas = wanted.map(() => 0);
    for (let i = 0, data = image?.data ?? []; i < data.length; i += 4) {
      const index = wanted.indexOf((data[i] << 16) | (data[i + 1] << 8) | data[i + 2]);
      if (index >= 0) areas[index]++;
    }
    return areas.every((area) => area > 300) ? areas : null;
  }, colours);
  return /** @type {number[]} */ (await found.jsonValue());
}

test("wolves and sheep stand on grass, and neither the legend nor a button is over them", () =>
  cleanVisit(["run", "models/lua/wolf_sheep.lua", "--paused"], async (page) => {
    await shows(page, '[data-table="cells"] .map-key', "●false●true");
    const [green, brown, white, black] = await areasOf(
      page,
      [0x59b03c, 0x8f6644, 0xffffff, 0x141414],
    );
    assert.ok(Math.min(green, brown) > 4 * Math.max(white, black));
    assert.match(await pickOnMap(page), /^(cells|sheep|wolves):/);
    const map = await page.locator(".map-canvas").boundingBox();
    for (const part of [".map-legend", ".map-buttons"]) {
      const box = await page.locator(part).boundingBox();
      assert.ok(map && box && box.y >= map.y + map.height - 0.5);
    }
  }));

test("a key names each of a few integers, tells close numbers apart, and names the absent", () =>
  cleanVisit(["run", "tests/inspector/hive.lua", "--paused"], async (page) => {
    const key = '[data-table="bees"] .map-key';
    await shows(page, key, "●-2●7●300");
    const [red, blue] = await areasOf(page, [0xe0403a, 0x0000ff]);
    assert.equal(Math.round(red / blue), 2);
    await page.getByLabel("Colour of bees").selectOption("job.heat");
    await shows(page, key, "1,000.0011,000.004");
    await page.getByLabel("Colour of bees").selectOption("load.grams");
    await shows(page, key, "●2●absent");
  }));

test("the colony has its looks, and opens on its colonists; other colours keep the ground dark", () =>
  cleanVisit(["run", "scenarios/colony.lua", "--paused"], async (page) => {
    await press(page, "Step");
    await areasOf(page, [0x22382a, 0x596069, 0xff7a6b, 0x7cc4ff]);
    await shows(page, ".grid th", "side.faction");
    await page.getByLabel("Colour of map").selectOption("ground.cost");
    await page.getByLabel("Colour of sites").selectOption("side.faction");
    await areasOf(page, [0x2d5071, 0xef6f7b, 0x5aa9f0]);
  }));

test("a network with no positions is drawn, and coloured by its enum", () =>
  cleanVisit(["run", "tests/inspector/web.lua", "--paused"], async (page) => {
    await shows(page, '[data-table="people"] .map-key', "●unaware●telling●bored");
    await shows(page, '[data-table="ties"] .map-count', "112");
    const [unaware, telling] = await areasOf(page, [0x5aa9f0, 0xf5a04a]);
    assert.ok(unaware > 3 * telling);
  }));
