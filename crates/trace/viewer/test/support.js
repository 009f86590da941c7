// Makes pages with the real command, and opens them from disk in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

const here = (/** @type {string} */ path) => fileURLToPath(new URL(path, import.meta.url));
const HUSTINGS = process.env.HUSTINGS ?? here("../../../../target/debug/hustings");
const scratch = mkdtempSync(join(tmpdir(), "hustings-viewer-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
let files = 0;

/** A failed two-phase commit on four nodes, with every kind of record. */
export const FIXTURE = readFileSync(here("../../tests/fixtures/format-1.jsonl"), "utf8");

/** @param {string[]} args */
function hustings(...args) {
  const { status, stderr, error } = spawnSync(HUSTINGS, args, { encoding: "utf8" });
  assert.ok(status === 0 || status === 1, `hustings ${args.join(" ")}: ${error ?? stderr}`);
}

/** The trace of a run. @param {string[]} args */
export function record(...args) {
  const path = join(scratch, `${files++}.jsonl`);
  hustings("run", ...args, "--trace", path);
  return readFileSync(path, "utf8");
}

/**
 * Exports a trace, and returns the file's path.
 * @param {string} jsonl @param {string} extension @param {string[]} filters
 */
export function exported(jsonl, extension, ...filters) {
  const [input, output] = ["jsonl", extension].map((end) => join(scratch, `${files++}.${end}`));
  writeFileSync(input, jsonl);
  hustings("trace", input, "-o", output, ...filters);
  return output;
}

export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Opens a page for `use`, and fails if it logs anything, throws or asks for any other file.
 * @param {Browser} browser @param {string} path @param {(page: Page) => Promise<unknown>} use @param {BrowserContextOptions} options
 */
export async function visit(browser, path, use, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 850 }, ...options });
  const url = pathToFileURL(path).href;
  /** @type {string[]} */
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("request", (request) => request.url() === url || complaints.push(request.url()));
  try {
    await page.goto(url);
    await painted(page);
    await use(page);
    await painted(page);
  } finally {
    await page.close();
    assert.deepEqual(complaints, []);
  }
}

/** Waits until the page has drawn what it was last asked to. @param {Page} page */
export function painted(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}
