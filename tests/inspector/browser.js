// Starts the command and Chromium, for the browser test and the screenshots. TICKWORK_BUILD names the
// build directory, and TICKWORK_CHROMIUM a browser that is not on PATH.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const COMMAND = resolve(process.env.TICKWORK_BUILD ?? join(ROOT, "build"), "tickwork");
const BROWSERS = ["chromium", "chromium-browser", "google-chrome"];
const PATIENCE_MS = 20000;

export function launch() {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const places = BROWSERS.flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.TICKWORK_CHROMIUM ?? places.find(existsSync);
  if (!executablePath)
    throw new Error("Chromium is not on PATH; install it, or set TICKWORK_CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Runs the command to its end. @param {string[]} words */
export function tickwork(...words) {
  return execFileSync(COMMAND, words, { cwd: ROOT, encoding: "utf8" });
}

/** @param {string[]} words */
export async function serve(words, port = "0") {
  const child = spawn(COMMAND, [...words, "--serve", port, "--threads", "1"], { cwd: ROOT });
  const exited = once(child, "close");
  /** @type {string} */
  const address = await new Promise((found, failed) => {
    let said = "";
    const hear = (/** @type {Buffer} */ text) => {
      const match = /(http:\/\/[\w.]+:\d+\/\w+\/)/.exec((said += text));
      if (match) found(match[1]);
    };
    child.stdout.on("data", hear);
    child.stderr.on("data", hear);
    exited.then(() => failed(new Error(`tickwork ended without an address: ${said}`)), failed);
  });
  return { address, origin: new URL(address).origin, stop: () => (child.kill("SIGKILL"), exited) };
}

/**
 * Serves with the command's `words`, and lends the page to `use`.
 * @param {import("playwright-core").Browser} browser
 * @param {string[]} words
 * @param {(page: Page, stopServer: () => Promise<unknown>) => Promise<void>} use
 * @returns {Promise<string[]>} the page's errors, and its requests to other origins
 */
export async function visit(browser, words, use) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 810 } });
  const { address, origin, stop } = await serve(words);
  /** @type {string[]} */
  const faults = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on(
    "console",
    (message) =>
      message.type() === "error" && faults.push(`${message.text()} ${message.location().url}`),
  );
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on(
    "request",
    (request) => new URL(request.url()).origin === origin || faults.push(request.url()),
  );
  try {
    await page.goto(address);
    await use(page, stop);
  } catch (cause) {
    throw faults.length
      ? new Error(`${cause}\nThe page reported:\n${faults.join("\n")}`, { cause })
      : cause;
  } finally {
    await page.close();
    await stop();
  }
  return faults;
}

/** @param {Page} page @param {string} name */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** @param {Page} page @param {string} name */
export const openTab = (page, name) => page.getByRole("tab", { name }).click();

/** Pauses a live run and gives its tick, once the map shows that. @param {Page} page */
export async function pause(page) {
  await press(page, "Pause");
  await page.locator("#bar .badge", { hasText: "paused" }).waitFor();
  await page.waitForFunction(() => {
    const tick = document.getElementById("now")?.textContent.replaceAll(",", "");
    return document.getElementById("map")?.dataset.tick === tick;
  });
  return Number(await page.locator("#map").getAttribute("data-tick"));
}

/** Clicks the middle of the map, and gives the entity that the panel then shows. @param {Page} page */
export async function pickOnMap(page) {
  await page.locator("#map[data-tick] .map-canvas").click();
  return page.locator("#entity h2", { hasText: ":" }).innerText();
}
