// The Mermaid export, parsed and drawn by Mermaid itself.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { exported, FIXTURE, launch, record } from "./support.js";

const browser = await launch();
after(() => browser.close());
const page = await browser.newPage();
await page.addScriptTag({
  path: fileURLToPath(import.meta.resolve("mermaid/dist/mermaid.min.js")),
});

/** The texts that Mermaid draws for a trace, with its default limits. @param {string} jsonl */
function drawn(jsonl) {
  return page.evaluate(
    async (source) => {
      const { svg } = await Reflect.get(window, "mermaid").render("diagram", source);
      const texts = new DOMParser().parseFromString(svg, "text/html").querySelectorAll("text");
      return [...texts].map((text) => text.textContent ?? "");
    },
    readFileSync(exported(jsonl, "mmd"), "utf8"),
  );
}

const AWKWARD = [
  "end",
  "loop",
  "participant",
  "end; #1",
  "#59;",
  "a:b",
  "wrap: x",
  "nowrap:y",
  "style:#f;",
  "classDef x:<",
  "%% comment",
  "%%{init: {}}%%",
  "<br/>",
  "</text><img src=x>",
  "&amp;",
  "a->>b: c",
  "@{ type: queue }",
  "$$x^2$$",
  "```",
  "[x]",
  "x as y",
  "Zürich 東京 🙂",
  "ﬂ°°35¶ß",
];

for (const name of AWKWARD) {
  test(`${name} is drawn as it is, as a name, a label, a kind and a body`, async () => {
    const trace = FIXTURE.replaceAll('"d"', () => JSON.stringify(name)).replace(
      /Oslo|Vote\.No|disk full/g,
      () => name,
    );
    const texts = await drawn(trace);
    assert.ok(texts.includes(name) || texts.includes(`"${name}"`), texts.join("\n"));
    assert.ok(texts.includes(`a (${name})`), texts.join("\n"));
    assert.ok(texts.some((text) => text.includes("never arrives") && text.endsWith(` "${name}"`)));
  });
}

test("a large run is cut to what Mermaid will draw", async () => {
  const texts = await drawn(record("heartbeat", "--topology", "ring:4", "--set", "count=500"));
  assert.ok(texts.length > 500 && texts.some((text) => text.startsWith("truncated")));
});

test("a run without messages is still a diagram", async () => {
  assert.ok((await drawn(record("heartbeat", "--topology", "path:1"))).includes("0"));
});
