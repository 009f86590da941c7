// The browser that the tests of pages share.

import assert from "node:assert/strict";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { launch, painted } from "./support.js";

/** @import { BrowserContextOptions, Page } from "playwright-core" */

const browser = await launch();
after(() => browser.close());
const newPage = (options = {}) =>
  browser.newPage({ viewport: { width: 1400, height: 850 }, ...options });
/** A new tab takes longer than most tests. */
const shared = await newPage();
let visits = 0;

/**
 * Opens a page for `use`, and fails if it logs anything, throws or asks for any other file.
 * @param {string} path @param {(page: Page) => Promise<unknown>} use @param {BrowserContextOptions & {hash?: string}} options
 */
export async function visit(path, use, { hash = "", ...options } = {}) {
  const page = Object.keys(options).length > 0 ? await newPage(options) : shared;
  const url = pathToFileURL(path).href;
  /** @type {string[]} */
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
  try {
    // A query of its own makes it a new page, even if the last visit was to this file.
    await page.goto(`${url}?${visits++}${hash}`);
    await painted(page);
    await use(page);
    await painted(page);
  } finally {
    for (const event of ["pageerror", "console", "request"]) page.removeAllListeners(event);
    if (page !== shared) await page.close();
    assert.deepEqual(complaints, []);
  }
}
