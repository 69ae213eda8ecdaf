// The Why tab, on a recording and live.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { openTab, press, tickwork } from "./browser.js";
import { cleanVisit, scratch, shows, typeTick } from "./harness.js";

const FARM = "tests/inspector/farm.lua";

test("a recording says what changed a cell, and what destroyed the entity", async () => {
  const file = join(scratch, "farm.twr");
  tickwork("run", FARM, "--record", file, "--keyframe-every", "8");
  await cleanVisit(["view", file, "--model", FARM], async (page) => {
    await page.locator("#tables [data-entity='hens:1:1']").first().click();
    await openTab(page, "Why");
    await page.getByRole("combobox", { name: "Column", exact: true }).selectOption("body.weight");
    await shows(page, "#cause", "since the recording began");
    await page.getByRole("img", { name: "body.weight from tick 0 to 19" }).waitFor();
    await typeTick(page, 18);
    await shows(page, "#cause", /last changed at tick 5.*system “fatten”: 0 → 7/);
    await shows(page, "#why figcaption", "7 at tick 18");
    await page.waitForURL(/tick=18/);
    await page.reload();
    await shows(page, "#cause", /body.weight last changed at tick 5/);
    await typeTick(page, 25);
    await shows(page, "#cause", /died at tick 20.*Destroyed by system “fox”/);
  });
});

test("a live run pauses on a match, and steps a system at a time", () =>
  cleanVisit(["run", FARM, "--paused"], async (page) => {
    await openTab(page, "Why");
    await page.getByRole("searchbox", { name: "Pause when" }).fill("life.age >= 3 and tag.n == 2");
    await press(page, "Watch");
    await shows(page, "#why", "Waiting for");
    await press(page, "Play");
    await shows(page, "#why", /Paused at tick 3: .* matched 1 row/);
    await press(page, "hens:1:1");
    await shows(page, "#entity .values div", /life.age\s*3/);
    await press(page, "Step one system");
    await shows(page, "#banner", "after “age”");
    await shows(page, "#entity .values div", /life.age\s*4/);
    assert.equal(await page.locator("#now").innerText(), "3");
    await openTab(page, "Changes");
    await shows(page, "#changes h3", "Tick 3 to after “age” in tick 4");
  }));
