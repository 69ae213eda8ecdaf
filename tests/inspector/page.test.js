// The inspector's page in Chromium, used as a person would. What it shows is checked against the
// command's CSV export or the routes.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openTab, pause, pickOnMap, press, serve, tickwork, visit } from "./browser.js";
import { ask, browser, cleanVisit, exported, scratch, shows, typeTick } from "./harness.js";

/** @typedef {import("./browser.js").Page} Page */

const MEADOW = ["run", "scenarios/meadow.lua"];
const AWKWARD = ["run", "tests/inspector/awkward.lua"];
const DRIFT = "tests/inspector/drift.lua";
const WOLVES = "tests/inspector/wolves.lua";
const ENDLESS = ["--ticks", "1000000"];

test("the meadow, live: pause, pick, follow, step, sort, and the other tabs", () =>
  cleanVisit([...MEADOW, ...ENDLESS], async (page) => {
    await shows(page, "#map[data-tick]");
    const tick = await pause(page);
    const id = await pickOnMap(page);
    assert.match(id, /^creatures:/);
    const { values } = await ask(page, `/api/entity?id=${id}`);
    await shows(page, "#entity .values div", `pos.x${values["pos.x"]}`);
    const followed = page.waitForRequest(/\/api\/map.*follow=1/);
    await page.getByRole("switch", { name: "Follow" }).check();
    await followed;

    await press(page, "Step");
    await shows(page, `#map[data-tick="${tick + 1}"]`);
    await page.getByRole("switch", { name: "Follow" }).press("ArrowRight");
    await shows(page, `#map[data-tick="${tick + 2}"]`);
    assert.equal((await ask(page, "/api/status")).tick, tick + 2);

    await page.locator('[data-sort="energy.value"]').click({ clickCount: 2 });
    const top = await ask(page, "/api/rows?table=creatures&sort=energy.value&descending=1&count=1");
    await page.locator(`.grid tbody tr:first-child[data-entity="${top.entities[0]}"]`).click();
    await shows(page, "#entity h2", top.entities[0]);
    await press(page, "Next page");
    await shows(page, "#tables .range", /^(?!1–)/);

    await openTab(page, "Changes");
    await shows(page, "#changes h3", `Tick ${tick + 1} to tick ${tick + 2}`);
    await shows(page, '[data-column="creatures:pos.x"]');
    await openTab(page, "Systems");
    await press(page, "next_event");
    const feeders = await page.locator(".edge.in title").allTextContents();
    assert.deepEqual(feeders.map((text) => text.split(" ")[0]).sort(), ["apply_eat", "motion"]);
    await shows(page, '.system[aria-label="forage"]', "fused");
    await openTab(page, "Plots");
    await shows(page, "#plots figcaption", "mean of census.creatures");
    await press(page, "Add plot");
    await shows(
      page,
      "#plots figcaption",
      new RegExp(`^creatures.*${top.total.toLocaleString("en")}`),
    );
  }));

test("a recording: scrub, play, seek from a plot, and go back to a death", () => {
  const file = join(scratch, "meadow.twr");
  const settings = ["creature.count=2000", "food.count=20000", "spawners={}"].map(
    (text) => `--set=${text}`,
  );
  tickwork(...MEADOW, ...settings, "--ticks=60", `--record=${file}`);
  const living = exported(file, "creatures", "--tick", "20").length;
  return cleanVisit(["view", file], async (page) => {
    const scrubber = page.getByRole("slider", { name: "Scrubber" });
    const id = await page.locator(".grid tbody tr").first().getAttribute("data-entity");
    await page.locator(".grid tbody tr").first().click();
    await shows(page, "#entity .badge", "alive");

    await scrubber.fill("19");
    await scrubber.press("ArrowRight");
    await shows(page, '#map[data-tick="20"]');
    await shows(page, "#tables .range", `of ${living.toLocaleString("en")}`);
    await scrubber.press("Space");
    await shows(page, '#map[data-tick="60"]');

    await shows(page, "#entity .badge", "dead");
    await press(page, "See it last alive");
    await shows(page, "#entity .badge", "alive");
    const last = Number(await scrubber.inputValue());
    const isDead = (/** @type {number} */ tick) =>
      exported(file, "dead", "--tick", `${tick}`).some((row) => row["death.creature"] === id);
    assert.deepEqual([isDead(last), isDead(last + 1)], [false, true]);

    await openTab(page, "Plots");
    await shows(page, "#plots .reading", "tick");
    await page.locator(".u-over").first().click();
    await shows(page, '#map[data-tick="30"]');
    await page.getByLabel("Table", { exact: true }).selectOption("eaten");
    await page.getByLabel("Column", { exact: true }).selectOption("meal.value");
    await press(page, "Add plot");
    await shows(page, "#plots figcaption", /mean of meal\.value.*tick \d+ 5×/);
    await openTab(page, "Changes");
    await shows(page, "#changes h3", "Tick 29 to tick 30");
  });
});

function recordDrift() {
  const file = join(scratch, "drift.twr");
  tickwork("run", DRIFT, `--record=${file}`, "--keyframe-every=10");
  return file;
}

test("without its model a recording stops at keyframes, and the map stays fitted until it is moved", async () => {
  const faults = await visit(browser, ["view", recordDrift()], async (page) => {
    await shows(page, "#banner", "--model");
    await shows(page, '#map[data-tick="0"]');
    assert.equal(await typeTick(page, 5), 0);
    assert.equal(await typeTick(page, 25), 20);
    await shows(page, '#map[data-tick="20"]');
    assert.equal(await page.locator(".map-count").innerText(), "20");
    await press(page, "Step");
    await shows(page, '#map[data-tick="30"]');
    await press(page, "Step back");
    await openTab(page, "Changes");
    await shows(page, "#changes h3", "Tick 10 to tick 20");
    await page.getByLabel("From").fill("13");
    await page.getByLabel("to", { exact: true }).fill("18");
    await page.keyboard.press("Enter");
    await shows(page, "#changes .problem", "choose 10 or 20");
    assert.equal(await page.locator("#changes .body").innerText(), "");
    await press(page, "+");
    await shows(page, ".map-count", /^\d+ of 20$/);
  });
  assert.deepEqual(
    faults.filter((fault) => !/400.*api\/changes/.test(fault)),
    [],
  );
});

/** Waits until so many of the map, the table and the entity are dimmed. @param {Page} page @param {number} count */
const dimmed = (page, count) =>
  page.waitForFunction((count) => {
    const views = [
      ...document.querySelectorAll(".map-canvas, #tables > :has(.grid), #entity > .body"),
    ];
    return views.filter((view) => getComputedStyle(view).opacity !== "1").length === count;
  }, count);

test("what lags behind a seek is dimmed, and while playing it names its own tick", () =>
  cleanVisit(["view", recordDrift(), "--model", DRIFT], async (page) => {
    await page.locator(".grid tbody tr").first().click();
    await shows(page, "#entity .badge", "alive");
    await shows(page, '#map[data-tick="0"]');
    let release = () => {};
    const held = new Promise((resolve) => (release = () => resolve(null)));
    await page.route(/tick=[1-9]/, (route) => held.then(() => route.continue()));
    await typeTick(page, 25);
    await dimmed(page, 3);
    await page.getByLabel("Speed").selectOption("0.1");
    await press(page, "Play");
    for (const view of ["#map", "#tables .chips", "#tables footer", "#entity"])
      await shows(page, `${view} .age`, /tick 0$/);
    release();
    await shows(page, '#map[data-tick="30"]');
    await dimmed(page, 0);
    await page.waitForFunction(() => !document.querySelector(".age:not([hidden])"));
  }));

test("a death has its true tick or its bounds, and a plot says how many ticks a reading is of", async () => {
  const file = join(scratch, "wolves.twr");
  tickwork("run", WOLVES, "--ticks=1500", `--record=${file}`, "--keyframe-every=100");
  /** @param {Page} page @param {string} fate */
  async function follow(page, fate) {
    await page.locator('.grid tr[data-entity="wolves:2:1"]').click();
    await typeTick(page, 700);
    await shows(page, "#entity .body", fate);
  }
  await cleanVisit(["view", file], (page) => follow(page, "It died after tick 0 and by tick 100;"));
  await cleanVisit(["view", file, "--model", WOLVES], async (page) => {
    await follow(page, "It died at tick 6.");
    await openTab(page, "Plots");
    await page.getByLabel("Table", { exact: true }).selectOption("howls");
    await page.getByLabel("Column", { exact: true }).selectOption("noise.level");
    await press(page, "Add plot");
    await shows(page, "#plots .reading", /^mean over ticks 700–702 701$/);
  });
});

test("plots open on the measures, with a line for each group", async () => {
  const file = join(scratch, "census.twr");
  tickwork("run", "tests/inspector/census.lua", `--record=${file}`);
  await cleanVisit(["view", file, "--model", "tests/inspector/census.lua"], async (page) => {
    await openTab(page, "Plots");
    await typeTick(page, 4);
    await shows(page, "#plots .groups", /^well6ill4$/);
    await shows(page, "#plots .groups", "<b>&");
    await shows(page, "#plots figcaption", /^days measuretick 4 4×$/);
    assert.equal(await page.locator("#plots figure").count(), 4);
  });
});

test("another run on the same port gets a fresh page, even if no request failed meanwhile", async () => {
  const words = ["run", WOLVES, "--paused"];
  await cleanVisit(words, async (page, stopServer) => {
    await page.locator(".grid tbody tr").first().click();
    await shows(page, "#entity .badge", "alive");
    await shows(page, "#map[data-tick]");
    /** @type {ReturnType<typeof serve> | undefined} */
    let second;
    const reloaded = page.waitForEvent("load");
    await page.route("**/api/status", async (route) => {
      second ??= stopServer().then(() =>
        serve([...words, "--set=wolves=5"], new URL(page.url()).port),
      );
      await second;
      await route.continue();
    });
    try {
      await reloaded;
      await shows(page, "#tables .range", "1–5 of 5");
      assert.ok(await page.locator("#entity").isHidden());
    } finally {
      await page.goto("about:blank");
      await (await second)?.stop();
    }
  });
});

test("an edited model dims what is stale, and says why once", async () => {
  const edited = join(scratch, "edited.lua");
  const source = readFileSync(new URL("drift.lua", import.meta.url), "utf8");
  writeFileSync(edited, source.replace("PACE = 1", "PACE = 2"));
  const faults = await visit(browser, ["view", recordDrift(), "--model", edited], async (page) => {
    await shows(page, '#map[data-tick="0"]');
    await typeTick(page, 25);
    await shows(page, "#banner", /Tick 25 cannot be shown.*model may differ/);
    await dimmed(page, 2);
    assert.equal((await page.locator("body").innerText()).match(/replay differs/g)?.length, 1);
    await typeTick(page, 0);
    await dimmed(page, 0);
    await page.locator("#banner").waitFor({ state: "hidden" });
  });
  assert.deepEqual(
    faults.filter((fault) => !fault.includes("409")),
    [],
  );
});

test("the factory shows its pipes, and fits 1000 pixels", () =>
  cleanVisit(["run", "scenarios/factory.lua"], async (page) => {
    await page.setViewportSize({ width: 1000, height: 640 });
    await shows(page, '#map[data-mode="pipes"]');
    const colour = page.getByLabel("Colour of boxes");
    assert.equal(await colour.locator(":checked").textContent(), "pipes");
    await colour.selectOption({ label: "pos.x" });
    await shows(page, '#map[data-mode="points"] [data-table="boxes"] .map-ramp');
    await colour.selectOption({ label: "pipes" });
    await shows(page, '#map[data-mode="pipes"]');
    await page.locator(".grid tbody tr").first().click();
    await shows(page, "#entity .badge", "alive");
    await openTab(page, "Systems");
    await shows(page, '.system[aria-label="flow"]');
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 1000);
  }));

test("symbols stay text, integers stay exact, and a wide table loads in part", () =>
  cleanVisit(AWKWARD, async (page) => {
    for (const text of ["<img src=x>", "<b>&amp;</b>", "9007199254740993", "-9223372036854775808"])
      await shows(page, ".grid td", text);
    await page.locator(".grid tbody tr").first().click();
    await shows(page, "#entity dd", "9007199254740993");
    await page.locator("#entity .links button").click();
    await shows(page, "#entity dd", "<b>&amp;</b>");
    assert.equal(await page.locator("#panel img, #panel b").count(), 0);

    const request = page.waitForRequest(/table=wide.*c40\.f50/);
    await page.locator('[data-table="wide"]').click();
    await shows(page, ".grid th", "c1.f1");
    await page.locator(".sheet").evaluate((sheet) => sheet.scrollTo(sheet.scrollWidth, 0));
    const columns = new URL((await request).url()).searchParams.get("columns")?.split(",") ?? [];
    assert.ok(columns.length < 20, `asked for ${columns.length} of 2000 columns`);
    await shows(page, ".grid td", /^50$/);
  }));

test("a condition filters a table", () =>
  cleanVisit(["run", "tests/inspector/camp.lua", "--paused"], async (page) => {
    await shows(page, "#tables .range", "of 6");
    const filter = page.getByLabel("Condition");
    await filter.fill("mind.mood == angry or tag.n == 0");
    await filter.press("Enter");
    await shows(page, "#tables .range", "of 3");
    await filter.fill("");
    await shows(page, "#tables .range", "of 6");
  }));

test("a damaged recording says so, and shows what is whole", () => {
  const file = join(scratch, "damaged.twr");
  tickwork("run", WOLVES, "--ticks=400", `--record=${file}`, "--keyframe-every=50");
  const bytes = readFileSync(file);
  writeFileSync(file, bytes.fill(0, bytes.length >> 1, (bytes.length >> 1) + 4096));
  return cleanVisit(["view", file, "--model", WOLVES], async (page) => {
    await shows(page, "#banner", /damaged at tick \d+/);
    await shows(page, "#tables .range", "of 24");
    await typeTick(page, 399);
    await page.locator('[data-table="howls"]', { hasText: "399" }).click();
    await shows(page, "#tables .range", "of 399");
  });
});

test("a system's adds have their folds", () =>
  cleanVisit(["run", "tests/inspector/names.lua", "--paused"], async (page) => {
    await openTab(page, "Systems");
    await page.getByLabel("rename").click();
    await shows(page, ".access dd", "wrap(tally:tally.sum), min(tally:tally.least)");
  }));

test("a failed tick is shown as far as it got", () =>
  cleanVisit([...AWKWARD, "--set", "fail_at=0", "--paused"], async (page) => {
    await shows(page, ".grid td", "9007199254740993");
    await press(page, "Step");
    await shows(page, "#banner", "A tick failed");
    await shows(page, ".grid td", /^-0\.5$/);
    await openTab(page, "Changes");
    await shows(page, "#changes h3", "Tick 0 to where the run failed");
    await shows(page, '[data-column="things:pos.y"]');
    await openTab(page, "Systems");
    await shows(page, '.system[aria-label="fuse"]');
  }));

test("a banner tells of a failed tick, then of a lost server", async () => {
  const faults = await visit(
    browser,
    [...AWKWARD, "--set", "fail_at=1"],
    async (page, stopServer) => {
      await shows(page, "#banner", "<i>burnt</i> out");
      await shows(page, ".grid td", "9007199254740993");
      await stopServer();
      await shows(page, "#banner", "does not answer");
      await shows(page, "#banner", "<i>burnt</i> out");
    },
  );
  assert.deepEqual(
    faults.filter((fault) => !fault.includes("net::ERR_")),
    [],
  );
});

test("lists and enums are shown as text, and a moved entity is followed", () =>
  cleanVisit(["run", "tests/inspector/camp.lua", "--paused"], async (page) => {
    await shows(page, ".map-key", "calm●angry●<b>");
    await shows(page, ".grid td", /^<b>$/);
    await shows(page, ".grid td", /^1, 2, .* \+\d+ more$/);
    await page.locator('.grid th [data-entity="units:5:1"]').click();
    await page.locator('#entity dd [data-entity="units:0:1"]').click();
    await shows(page, "#entity dd", "calm");
    await page.getByRole("switch").check();
    await press(page, "Step");
    await shows(page, "#entity .badge", "alive in corpses");
    await page.locator('.chips [data-table="corpses"]').click();
    await shows(page, ".grid tr.selected th", "units:0:1");
    await openTab(page, "Changes");
    await shows(page, "#changes .card", /1 moved in.*units:0:1 from units/);
    await shows(page, '#map[data-tick="1"]');
    await page.keyboard.press("Escape");
    assert.equal(await pickOnMap(page), "units:0:1");
  }));
