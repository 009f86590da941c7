// Times the opening and the panning of a page: `node test/measure.js run.html`.

import { resolve } from "node:path";
import { launch, visit } from "./support.js";

const FRAMES = 120;
const browser = await launch();
await visit(browser, resolve(process.argv[2]), async (page) => {
  console.log(`opened in ${Math.round(await page.evaluate(() => performance.now()))} ms`);
  for (const presses of [1, 4, 4, 4]) {
    for (let i = 0; i < presses; i++) await page.keyboard.press("+");
    const gaps = await page.evaluate(async (frames) => {
      /** @type {number[]} */
      const times = [];
      for (let frame = 0; frame <= frames; frame++) {
        const deltaX = frame < frames / 2 ? 3 : -3;
        document.getElementById("diagram")?.dispatchEvent(new WheelEvent("wheel", { deltaX }));
        await new Promise(requestAnimationFrame);
        times.push(performance.now());
      }
      return times.slice(1).map((time, i) => time - times[i]);
    }, FRAMES);
    const mean = gaps.reduce((sum, gap) => sum + gap) / FRAMES;
    console.log(`${(1000 / mean).toFixed(0)} frames a second: ${await page.innerText("#status")}`);
  }
});
await browser.close();
