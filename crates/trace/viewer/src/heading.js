// What ran and how it went, along the top of the page.

import { byId, element } from "./dom.js";
import { countText, timeText } from "./words.js";

/** @import { Run } from "./data.js" */

/** @param {Run} run */
export function showHeading(run) {
  const messages = run.kinds.reduce((sum, kind) => sum + kind.count, 0);
  document.title = `${run.protocol}, seed ${run.seed} · hustings`;
  byId("protocol").textContent = run.protocol;
  byId("facts").textContent = [
    countText(run.size[0], "node"),
    countText(run.size[1], "link"),
    `${run.excerpt ? "an excerpt of " : ""}${countText(messages, "message")}`,
    `seed ${run.seed}`,
  ].join(" · ");
  const [tone, text] = verdictOf(run);
  Object.assign(byId("verdict"), { className: `pill ${tone}`, textContent: text });

  for (const { name, node, why } of run.failures) {
    addBanner("bad", `“${name}” fails${node === undefined ? "" : ` at node ${node}`}`, why ?? "");
  }
  if (!run.verdict) {
    addBanner(
      "warn",
      "Incomplete",
      `The trace was cut off at ${timeText(run.ended)}, so no check was judged.`,
    );
  }
}

/** A run that was cut short is never shown as a pass. @param {Run} run */
function verdictOf({ verdict, failures }) {
  if (!verdict) return ["warn", "Incomplete"];
  if (failures.length > 0 || verdict.end === "failed") return ["bad", "✕ Failed"];
  if (verdict.end === "limit") return ["warn", "Stopped by a limit"];
  const held = verdict.checks.filter((check) => check.holds).length;
  const unjudged = verdict.checks.length - held;
  const rest = unjudged > 0 ? `, ${unjudged} not judged` : "";
  if (held === 0) return ["", unjudged > 0 ? "No check judged" : "No checks"];
  return ["good", `✓ ${countText(held, "check")} ${held === 1 ? "holds" : "hold"}${rest}`];
}

/** @param {string} tone @param {string} title @param {string} text */
function addBanner(tone, title, text) {
  const banner = element(
    "p",
    { className: `banner ${tone}`, role: "alert" },
    element("strong", {}, title),
    " ",
    text,
  );
  byId("banners").append(banner);
}
