// The address holds the view, and the keys move time.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { openTab, press, tickwork } from "./browser.js";
import { cleanVisit, scratch, shows, typeTick } from "./harness.js";

/** @typedef {import("./browser.js").Page} Page */

const WOLVES = "tests/inspector/wolves.lua";
const file = join(scratch, "wolves.twr");
tickwork("run", WOLVES, "--ticks=3000", `--record=${file}`);
const VIEW = ["view", file, "--model", WOLVES];

/** @param {Page} page @param {RegExp} pattern */
const addressed = (page, pattern) =>
  page.waitForFunction((pattern) => pattern.test(location.hash), pattern);

test("Reload, Back and a pasted link bring the view back", () =>
  cleanVisit(VIEW, async (page) => {
    const colour = page.getByLabel("Colour of wolves");
    await shows(page, '#map[data-tick="0"]');
    await typeTick(page, 7);
    await page.locator('.grid tr[data-entity="wolves:9:1"]').click();
    await colour.selectOption({ label: "pos.y" });
    await press(page, "+");
    await addressed(page, /camera=/);
    await shows(page, ".map-count", /^\d+ of 20$/);
    const inView = await page.locator(".map-count").innerText();
    await openTab(page, "Changes");
    const link = page.url();

    async function isBack() {
      await shows(page, "#changes:visible h3", "Tick 6 to tick 7");
      await shows(page, "#entity:visible h2", "wolves:9:1");
      await shows(page, '#map[data-tick="7"] .map-count', inView);
      assert.equal(await colour.locator(":checked").textContent(), "pos.y");
      assert.equal(page.url(), link);
    }
    await page.reload();
    await isBack();
    await page.goBack();
    await shows(page, "#tables:visible .range", "of 20");
    await page.goBack();
    await shows(page, ".map-count", /^20$/);

    await page.goto(new URL("#tick=x&tab=none&camera=1,2,0&colour=wolves:none", link).href);
    await shows(page, '#map[data-tick="0"] .map-count', /^24$/);
    assert.ok(await page.locator("#entity").isHidden());
    await page.goto(link);
    await isBack();
  }));

test("Space and the arrows move time after any click, and a tick can be typed during play", () =>
  cleanVisit(VIEW, async (page) => {
    const field = page.getByRole("spinbutton", { name: "Tick" });
    const clicks = [
      () => page.locator('.chips [data-table="howls"]').click(),
      () => page.locator('[data-sort="noise.level"]').click(),
      () => page.locator("#map").click(),
      () => openTab(page, "Changes"),
      () => page.getByLabel("Follow the scrubber").click(),
      () => page.getByLabel("Speed").focus(),
    ];
    await page.getByLabel("Speed").selectOption("0.1");
    for (const click of clicks) {
      await click();
      const tick = Number(await field.inputValue());
      await page.keyboard.press("Shift+ArrowRight");
      await page.keyboard.press("ArrowLeft");
      assert.equal(Number(await field.inputValue()), tick + 9);
      for (const next of ["Pause", "Play"]) {
        await page.keyboard.press("Space");
        await shows(page, `#bar [aria-label="${next}"]`);
      }
    }
    assert.equal(await page.getByLabel("Follow the scrubber").isChecked(), false);

    await press(page, "Play");
    await field.click();
    for (const digit of "12") {
      await page.keyboard.press(digit);
      const tick = await page.getByLabel("Scrubber", { exact: true }).inputValue();
      await shows(page, `#map[data-tick]:not([data-tick="${tick}"])`);
    }
    await page.keyboard.press("Enter");
    await shows(page, '#map[data-tick="12"]');

    await openTab(page, "Tables");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Shift+Tab");
    await page.keyboard.press("ArrowRight");
    await shows(page, '[role=tab][aria-selected="true"]', "Plots");
    assert.equal(await field.inputValue(), "12");
  }));
