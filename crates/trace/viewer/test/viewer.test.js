// The viewer, used with pointer and keyboard.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { exported, FIXTURE, launch, painted, record, visit } from "./support.js";

/** @import { Page } from "playwright-core" */

const browser = await launch();
after(() => browser.close());
const commit = exported(FIXTURE, "html");

/** @param {Page} page @param {string} selector */
async function text(page, selector) {
  await painted(page);
  return (await page.innerText(selector)).replace(/\s+/g, " ").trim();
}

/** @param {Page} page @param {string[]} keys */
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await painted(page);
}

/**
 * The place of a time on the diagram, when the fixture's 14 ms are all in view.
 * @param {Page} page @param {number} ms
 */
async function xOf(page, ms) {
  const { x, width } = await boxOf(page, "#diagram");
  return x + 80 + ((width - 80) * (0.03 + ms / 14)) / 1.06;
}

/** @param {Page} page @param {string} selector */
async function boxOf(page, selector) {
  const box = await page.locator(selector).boundingBox();
  assert.ok(box);
  return box;
}

/**
 * Moves the pointer down the diagram until the tooltip matches, and clicks.
 * @param {Page} page @param {number} x @param {RegExp} tooltip
 */
async function clickOn(page, x, tooltip) {
  const box = await boxOf(page, "#diagram");
  for (let y = box.y; y < box.y + box.height; y += 9) {
    await page.mouse.move(x, y);
    const tip = page.locator("#tooltip");
    if ((await tip.isVisible()) && tooltip.test(await tip.innerText()))
      return page.mouse.click(x, y);
  }
  assert.fail(`nothing shows ${tooltip}`);
}

/**
 * How many pixels of the diagram have exactly this colour.
 * @param {Page} page @param {number[]} rgb
 */
async function pixels(page, rgb) {
  await painted(page);
  return page.evaluate((rgb) => {
    const source = /** @type {HTMLCanvasElement} */ (document.querySelector("#diagram canvas"));
    const pen = new OffscreenCanvas(source.width, source.height).getContext("2d");
    pen?.drawImage(source, 0, 0);
    const data =
      pen?.getImageData(0, 0, source.width, source.height).data ?? new Uint8ClampedArray();
    const near = (/** @type {number} */ i) =>
      rgb.every((value, k) => Math.abs(data[i - 3 + k] - value) < 6);
    return data.filter((alpha, i) => i % 4 === 3 && alpha > 110 && near(i)).length;
  }, rgb);
}

/** The colour of the fixture's commonest kind, `Prepare`. */
const BLUE = [0x00, 0x72, 0xb2];

test("a failed run opens at the failure, with the check's message and its causes", () =>
  visit(browser, commit, async (page) => {
    assert.equal(
      await text(page, "#banners"),
      "“agreement” fails at node b b commits, but c aborts",
    );
    assert.match(
      await text(page, "#details"),
      /^Output .*node b Lisbon 14 ms \{decision: "commit"\}/,
    );
    assert.match(await text(page, "#details"), /4 messages on 2 nodes/);
    assert.equal(
      await text(page, "[aria-label='Because of']"),
      "Commit {round: 1, votes: [17]} a → b 11 ms Timer Deadline node a 11 ms",
    );
    await page.getByRole("button", { name: "Commit {round" }).click();
    assert.match(await text(page, "#details"), /Id 17 is node b Lisbon/);
  }));

test("a short failed run that mostly waits opens evenly spaced", async () => {
  const waiting = FIXTURE.replace(/"t":(\d+)/g, (all, t) => (t < 11000 ? all : `"t":${+t + 1e6}`));
  for (const [trace, even] of [
    [FIXTURE, "false"],
    [waiting, "true"],
  ]) {
    await visit(browser, exported(trace, "html"), async (page) => {
      await painted(page);
      assert.equal(await page.locator("#even").getAttribute("aria-pressed"), even);
    });
  }
});

test("a panic opens on what its node was handling, with all of that node's past", () => {
  const panic = FIXTURE.replace(/.*"commit"\}\}\n/, "").replace("agreement", "no panic");
  return visit(browser, exported(panic, "html"), async (page) => {
    assert.match(
      await text(page, "#details"),
      /^Failure .*node b Lisbon 14 ms no panic .*4 messages/,
    );
    assert.match(await text(page, "[aria-label='Because of']"), /^Commit/);
  });
});

test("a click on a message shows its body and dims what is not in its past", () =>
  visit(browser, commit, async (page) => {
    await press(page, "Escape");
    const before = await pixels(page, BLUE);
    await clickOn(page, await xOf(page, 9), /Vote\.No/);
    assert.match(
      await text(page, "#details"),
      /Vote\.No #5 .*never delivered \(hold a -- c at 6ms\) "disk full"/,
    );
    assert.match(await text(page, "#details"), /1 message on 2 nodes/);
    const dimmed = await pixels(page, BLUE);
    assert.ok(0 < dimmed && dimmed < before, `${dimmed} of ${before}`);
    await press(page, "o");
    assert.match(await text(page, "#status"), /2 messages/);
    await press(page, "c");
    assert.match(await text(page, "#details"), /^Prepare #2/);
  }));

test("a kind can be hidden, or shown alone", () =>
  visit(browser, commit, async (page) => {
    await press(page, "Escape");
    assert.ok((await pixels(page, BLUE)) > 300);
    await page.getByRole("button", { name: "Prepare 3" }).click();
    assert.match(await text(page, "#status"), /3 messages/);
    assert.equal(await pixels(page, BLUE), 0);
    await page.getByRole("button", { name: "Commit 1" }).dblclick();
    assert.match(await text(page, "#status"), /1 message$/);
    await press(page, "Escape");
    assert.match(await text(page, "#status"), /7 messages/);
  }));

test("nodes are chosen by label or by a click on their name", () =>
  visit(browser, commit, async (page) => {
    await press(page, "f", ..."athens", "Enter");
    assert.match(await text(page, "#status"), /2 messages/);
    await page.getByRole("button", { name: "Node c Athens" }).click();
    await clickOn(page, (await boxOf(page, "#diagram")).x + 20, /^d/);
    assert.match(await text(page, "#status"), /1 message$/);
    await press(page, "f", ..."Rome", "Enter");
    assert.equal(await page.getAttribute("#nodes", "aria-invalid"), "true");
  }));

test("a search finds bodies however they are spelt, and numbers", () =>
  visit(browser, commit, async (page) => {
    for (const [query, found] of [
      ["round: 1", "5"],
      ['"round":1', "5"],
      ["ABORT", "1"],
      ["#4", "1"],
      ["(", "0"],
    ]) {
      await page.fill("#search", query);
      assert.equal(await text(page, "#matches"), `${found} found`);
    }
    await page.fill("#search", "vote.");
    await press(page, "Enter", "Enter");
    assert.equal(await text(page, "#matches"), "2 of 2");
    assert.match(await text(page, "#details"), /^Vote\.No/);
  }));

test("wheel, drag and keys zoom and pan", () =>
  visit(browser, commit, async (page) => {
    const start = async () => parseFloat(await text(page, "#status"));
    await page.mouse.move(await xOf(page, 7), 400);
    for (let turn = 0; turn < 6; turn++) await page.mouse.wheel(0, -100);
    const zoomed = await start();
    await page.mouse.down();
    await page.mouse.move(await xOf(page, 3), 400, { steps: 3 });
    await page.mouse.up();
    const dragged = await start();
    await press(page, "ArrowRight");
    assert.ok(0 < zoomed && zoomed < dragged && dragged < (await start()));
    await press(page, "e", "+", "-", "0");
    assert.match(await text(page, "#status"), /^0 ms to 14 ms/);
  }));

test("the slider and play move the network through time", () =>
  visit(browser, commit, async (page) => {
    await page.fill("#slider", "200");
    await painted(page);
    assert.equal(
      await page.getAttribute("#network", "aria-label"),
      "The network at 2.8 ms: 4 messages drawn in flight, 2 faults",
    );
    await page.click("#play");
    await page.waitForFunction(
      () => parseFloat(document.querySelector("#now")?.textContent ?? "") > 2.9,
    );
    await press(page, "Space");
    const paused = await text(page, "#now");
    assert.equal(await text(page, "#now"), paused);
  }));

test("the theme follows the system and the T key, and ? lists the keys", () =>
  visit(
    browser,
    commit,
    async (page) => {
      const scheme = () => page.evaluate(() => getComputedStyle(document.body).colorScheme);
      assert.equal(await scheme(), "dark");
      await press(page, "t", "?");
      assert.equal(await scheme(), "light");
      assert.match(await text(page, "#manual"), /Play or pause/);
    },
    { colorScheme: "dark" },
  ));

test("a narrow window needs no sideways scrolling", () =>
  visit(
    browser,
    commit,
    async (page) => {
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
    },
    { viewport: { width: 380, height: 700 } },
  ));

test("names, bodies and reasons stay text", () => {
  const markup = "</script><img src=x><!--";
  const trace = FIXTURE.replaceAll('"b"', JSON.stringify(markup)).replace(
    /two-phase-commit|Deadline|Commit|commits|Oslo/g,
    markup,
  );
  return visit(browser, exported(trace, "html"), async (page) => {
    for (const part of ["#protocol", "#banners", "#legend", "#details"])
      assert.ok((await text(page, part)).includes(markup), part);
    await clickOn(page, await xOf(page, 12.5), /<img/);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("a trace that was cut off says so, and does not pass", () =>
  visit(browser, exported(FIXTURE.slice(0, -300), "html"), async (page) => {
    assert.equal(await text(page, "#verdict"), "Incomplete");
    assert.match(await text(page, "#banners"), /cut off at 11 ms/);
  }));

test("an excerpt keeps the messages that land within its window", () =>
  visit(browser, exported(FIXTURE, "html", "--since", "4ms", "--until", "7ms"), async (page) => {
    assert.equal(await text(page, "#status"), "4 ms to 7 ms · 5 messages");
  }));

test("a crowd is sampled, says so, and is drawn whole when zoomed in", () =>
  visit(
    browser,
    exported(record("gossip", "--topology", "ring:20", "--set", "hops=1000"), "html"),
    async (page) => {
      assert.match(await text(page, "#status"), /20,000 messages, [\d,]+ drawn/);
      await press(page, ...Array(8).fill("+"));
      assert.match(await text(page, "#status"), /messages$/);
    },
  ));

for (const run of [
  "act --topology tree:12",
  "gst-election --topology grid:3x3 --chaos",
  "hypercube-election --topology hypercube:3 --chaos",
  "flood --topology path:1",
  "flood --topology star:300 --latency 0ms",
]) {
  test(`every key works on ${run}`, () =>
    visit(browser, exported(record(...run.split(" ")), "html"), async (page) => {
      assert.equal(await text(page, "#protocol"), run.split(" ")[0]);
      for (const key of [..."pcoe+n.,-0t", "Home", "End", "ArrowDown", "Space", "Space", "Escape"])
        await press(page, key);
      assert.match(await text(page, "#status"), /^0 ms to [\d.]+ m?s · [\d,]+ messages?$/);
    }));
}
