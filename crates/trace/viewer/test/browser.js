// The browser that the tests of pages share.

import assert from "node:assert/strict";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { launch, painted } from "./support.js";

/** @import { BrowserContextOptions, Page } from "playwright-core" */

const browser = await launch();
after(() => browser.close());

/**
 * Opens a page for `use`, and fails if it logs anything, throws or asks for any other file.
 * @param {string} path @param {(page: Page) => Promise<unknown>} use @param {BrowserContextOptions & {hash?: string}} options
 */
export async function visit(path, use, { hash = "", ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 850 }, ...options });
  const url = pathToFileURL(path).href;
  /** @type {string[]} */
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("console", (message) => complaints.push(message.text()));
  page.on(
    "request",
    (request) => request.url().split("#")[0] === url || complaints.push(request.url()),
  );
  try {
    await page.goto(url + hash);
    await painted(page);
    await use(page);
    await painted(page);
  } finally {
    await page.close();
    assert.deepEqual(complaints, []);
  }
}
