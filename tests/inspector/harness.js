// What the *.test.js files share: a browser and a scratch folder that last as long as the file's
// tests, and ways to read the page.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { launch, tickwork, visit } from "./browser.js";

/** @typedef {import("./browser.js").Page} Page */

export const scratch = mkdtempSync(join(tmpdir(), "tickwork-"));
export const browser = await launch();
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** @param {string[]} words @param {Parameters<typeof visit>[2]} use */
export const cleanVisit = async (words, use) =>
  assert.deepEqual(await visit(browser, words, use), []);

/** Waits for it. @param {Page} page @param {string} selector @param {string | RegExp} hasText */
export const shows = (page, selector, hasText = "") =>
  page.locator(selector, { hasText }).first().waitFor();

/** @param {Page} page @param {string} path */
export const ask = async (page, path) => (await fetch(new URL(path, page.url()))).json();

/** @param {string[]} words @returns {Record<string, string>[]} */
export function exported(...words) {
  const [head, ...rows] = tickwork("export", ...words)
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return rows.map((row) => Object.fromEntries(head.map((name, i) => [name, row[i]])));
}

/** @param {Page} page @param {number} tick */
export async function typeTick(page, tick) {
  const field = page.getByRole("spinbutton", { name: "Tick" });
  await field.fill(String(tick));
  await field.press("Enter");
  return Number(await field.inputValue());
}

/** With the page's token. @param {Page} page @param {string} path */
export async function post(page, path) {
  const token = await page.evaluate(() => localStorage.getItem("token"));
  return (await fetch(new URL(`/${token}${path}`, page.url()), { method: "POST" })).json();
}
