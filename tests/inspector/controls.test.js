// The token, the Settings tab, what the page says of a file, and a reload of the model.
import assert from "node:assert/strict";
import { readFileSync, renameSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openTab, press, tickwork, visit } from "./browser.js";
import { ask, browser, cleanVisit, scratch, shows } from "./harness.js";

const SAILS = "tests/inspector/sails.lua";

/** @param {import("./browser.js").Page} page @param {string} key @param {unknown} value */
async function becomes(page, key, value) {
  for (const start = Date.now(); ; assert.ok(Date.now() < start + 20000, key)) {
    const { settings } = await ask(page, "/api/settings");
    if (settings.some((/** @type {any} */ each) => each.key === key && each.value === value))
      return;
  }
}

test("controls change settings, with a token that leaves the address", async () => {
  const faults = await visit(browser, ["run", SAILS, "--controls", "--paused"], async (page) => {
    await openTab(page, "Settings");
    assert.equal(new URL(page.url()).pathname, "/");
    await page.reload();
    await page.getByRole("slider", { name: "wind.speed slider" }).fill("2.5");
    await becomes(page, "wind.speed", 2.5);
    await page.getByRole("checkbox", { name: "anchored" }).click();
    await becomes(page, "anchored", true);
    const sails = page.getByRole("spinbutton", { name: "sails" });
    await sails.fill("0");
    await sails.press("Enter");
    await shows(page, "#settings .refusal", "sails must be an integer from 1");
    assert.equal(await sails.inputValue(), "2");

    await page.evaluate(() => localStorage.clear());
    await page.reload();
    await shows(page, "#banner", "can only watch");
    await shows(page, "#settings .hint", "open the whole address");
    assert.ok(await sails.isDisabled());
  });
  assert.equal(faults.length, 1);
  assert.match(faults[0], /status of 400/);
});

test("a recording says how it ended, and marks its keyframes", async () => {
  const file = join(scratch, "sunk.twr");
  const words = ["run", SAILS, "--set=sinks_at=9", "--record", file, "--keyframe-every=4"];
  assert.throws(() => tickwork(...words), /sunk/);
  await cleanVisit(["view", file, "--model", SAILS], async (page) => {
    await shows(page, "#banner", "the step from tick 9 failed");
    await shows(page, '[data-keyframe="8"]');
    assert.equal(await page.locator("[data-keyframe]").count(), 3);
    await openTab(page, "Systems");
    await shows(page, "#systems .hint", "A recording holds no times");
    await press(page, "Step");
    await shows(page, "#systems h3", "1 replayed tick");
  });
  truncateSync(file, statSync(file).size - 1);
  await cleanVisit(["view", file], (page) => shows(page, "#banner", /killed[^]*no systems/));
});

test("a finished run has times, and without controls its settings are only shown", () =>
  cleanVisit(["run", SAILS, "--ticks=3"], async (page) => {
    await shows(page, "#bar .badge", "finished");
    await openTab(page, "Systems");
    await shows(page, "#systems h3", "of work a tick");
    await openTab(page, "Settings");
    await shows(page, "#settings .hint", "--controls");
    assert.ok(await page.getByRole("spinbutton", { name: "sails" }).isDisabled());
  }));

test("the page carries on through a reload that changes the schema", () => {
  const [file, draft] = ["sails.lua", "draft"].map((name) => join(scratch, name));
  const source = readFileSync(new URL("sails.lua", import.meta.url), "utf8");
  writeFileSync(file, source);
  return cleanVisit(["run", file, "--watch", "--paused"], async (page) => {
    await press(page, "Step");
    await shows(page, "#now", "1");
    const added = 'y:f64 depth:f32") w:table { name = "buoys", components = "pos" }';
    writeFileSync(draft, source.replace('y:f64")', added));
    renameSync(draft, file);
    await shows(page, "#tables th", "depth");
    await press(page, "Step");
    await shows(page, '#map[data-tick="2"]');
  });
});
