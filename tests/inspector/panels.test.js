// The Plots, Tables and Changes tabs, small windows, and a hidden tab.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { openTab, press, tickwork } from "./browser.js";
import { cleanVisit, scratch, shows, typeTick } from "./harness.js";

/** @typedef {import("./browser.js").Page} Page */

const TANK = "tests/inspector/tank.lua";
const file = join(scratch, "tank.twr");
tickwork("run", TANK, `--record=${file}`);
const VIEW = ["view", file, "--model", TANK];

/** Waits until none of it is scrolled out of sight. @param {Page} page @param {string} selector */
const inSight = (page, selector) =>
  page
    .locator(selector)
    .evaluate(
      (element) =>
        new Promise((seen) =>
          new IntersectionObserver(
            (entries) => entries.some((entry) => entry.intersectionRatio > 0.98) && seen(null),
            { threshold: 0.98 },
          ).observe(element),
        ),
    );

test(
  "plots open on what the model declares, and the address keeps those that are added",
  { timeout: 120000 },
  () =>
    cleanVisit(VIEW, async (page) => {
      await page.setViewportSize({ width: 800, height: 500 });
      await openTab(page, "Plots");
      await typeTick(page, 6);
      await shows(page, "#plots .groups", /^inward6outward2$/);
      await shows(page, "#plots figcaption", /^tank tank\.leveltick 6 3×$/);
      assert.equal(await page.locator("#plots figure").count(), 2);
      for (const [table, column] of [
        ["tank", "tank.stage"],
        ["drops", "drop.n"],
      ]) {
        await page.getByLabel("Table", { exact: true }).selectOption(table);
        await page.getByLabel("Column", { exact: true }).selectOption(column);
        await press(page, "Add plot");
      }
      await shows(page, '#plots [title="95 up to 100: 5 rows"]');
      await inSight(page, "#plots figure:last-of-type");
      await press(page, "Remove flows, mean of flow");
      await page.reload();
      await shows(page, "#plots .groups", /^filling0full1$/);
      await shows(page, "#plots figcaption", "histogram of drop.ntick 6 100 rows");
      assert.equal(await page.locator("#plots figure").count(), 3);
      await page.goBack();
      await shows(page, "#plots figure:first-of-type .groups", "inward6");
    }),
);

test("a table turns to any page and to the picked row, and a link in Changes keeps its ticks", () =>
  cleanVisit(VIEW, async (page) => {
    await page.getByLabel("Condition").fill("drop.n >= 10");
    await page.keyboard.press("Enter");
    await shows(page, "#tables .range", "of 90");
    const size = await page.locator(".grid tbody tr").count();
    await page.getByLabel("Page", { exact: true }).fill("3");
    await page.keyboard.press("Enter");
    await shows(page, "#tables .range", `${2 * size + 1}–${3 * size} of 90`);
    await page.locator(".grid tbody tr").last().click();
    const picked = `${10 + 3 * size - 1}:1`;
    await page.waitForFunction(
      (size) => document.querySelectorAll(".grid tbody tr").length < size,
      size,
    );
    await shows(page, ".grid tr.selected th", picked);
    await page.reload();
    await shows(page, "#tables .range", "of 90");
    await shows(page, ".grid tr.selected th", picked);
    await page.locator('.chips [data-table="flows"]').click();
    await shows(page, "#tables .range", "no rows");
    await press(page, "Picked row");
    await shows(page, ".grid tr.selected th", picked);

    await openTab(page, "Changes");
    await page.getByLabel("From").fill("3");
    await page.getByLabel("to", { exact: true }).fill("8");
    await page.keyboard.press("Enter");
    await shows(page, "#changes .badge", "5 added");
    await page.locator('[data-column="taps:dye.shade"] summary').click();
    await press(page, "taps:0:1");
    await shows(page, "#entity .values div", "dye.shade1");
    assert.equal(await page.getByRole("spinbutton", { name: "Tick" }).inputValue(), "8");
    await shows(page, "#changes h3", "Tick 3 to tick 8");

    for (const [width, height] of [
      [800, 600],
      [360, 700],
    ]) {
      await page.setViewportSize({ width, height });
      for (const tab of ["Plots", "Systems", "Changes", "Tables"]) {
        await openTab(page, tab);
        await page.waitForFunction(
          (width) => document.documentElement.scrollWidth === width,
          width,
        );
      }
      await shows(page, ".grid tbody tr:nth-child(5)");
      const map = await page.locator("#map").boundingBox();
      assert.ok(map && map.width >= 360 && map.height >= 300);
    }
  }));

test("a hidden tab loads no rows until it is shown, and a log says what it has shed", () =>
  cleanVisit(["run", TANK, "--paused"], async (page) => {
    const hide = (/** @type {boolean} */ value) =>
      page.evaluate((value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
      }, value);
    await page.locator('.chips [data-table="flows"]').click();
    await shows(page, "#tables .range", "no rows");
    assert.ok(await page.locator(".shed").isHidden());
    await hide(true);
    await page.keyboard.press("Shift+ArrowRight");
    await shows(page, "#now", "10");
    assert.equal(await page.locator("#tables .range").innerText(), "no rows");
    await hide(false);
    await shows(page, ".shed", /shed its oldest \d+ rows\. Record/);
  }));
