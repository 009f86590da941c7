// The panel of words: the selected item and why it happened, or else a summary of the run.

import { holdOn } from "./data.js";
import { byId, element, muted } from "./dom.js";
import { faultSwatch, itemSwatch } from "./shapes.js";
import {
  contentText,
  countText,
  endText,
  fateText,
  idsText,
  itemText,
  nameText,
  placeText,
  shorten,
  spanText,
  timeText,
} from "./words.js";

/** @import { Check, Fault, Item } from "./data.js" */
/** @import { Store } from "./store.js" */

const MOST_ROWS = 60;
const LONGEST_BODY = 100_000;

/** @param {Store} store */
export function showDetails(store) {
  const panel = byId("details");
  store.on(["selection", "theme"], () => {
    // The focused button is about to go; keep the keyboard's place.
    if (panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
    const parts = store.selected ? describeItem(store, store.selected) : describeRun(store);
    panel.replaceChildren(element("div", {}, ...parts));
    panel.scrollTop = 0;
  });
}

/** @param {Store} store @param {Item} item */
function describeItem(store, item) {
  const { run, chain, past, onlyPast } = store;
  const content = contentText(item);
  const close = element(
    "button",
    { className: "icon", ariaLabel: "Close", onclick: () => store.select(null) },
    "✕",
  );
  const earlier = past.filter((other) => other.type === "message" && other !== item);
  const nodes = new Set(past.map((other) => other.node));
  const narrow = element(
    "button",
    { ariaPressed: String(onlyPast), title: "O", onclick: () => store.toggleOnlyPast() },
    "Show only this",
  );
  return [
    element(
      "h2",
      {},
      itemSwatch(item),
      nameText(item),
      item.type === "message" && muted(`#${item.number}`),
      close,
    ),
    element("p", {}, placeText(run, item)),
    element("p", { className: "muted" }, whenText(store, item)),
    content && element("pre", {}, shorten(content, LONGEST_BODY)),
    element("p", { className: "muted ids" }, idsText(run, content)),
    element("h3", {}, run.excerpt ? "Causal past, within this excerpt" : "Causal past"),
    element(
      "p",
      { className: "spread" },
      `${countText(earlier.length, "message")} on ${countText(nodes.size, "node")}`,
      narrow,
    ),
    ...section("Because of", chain.slice(1), (cause) => itemRow(store, cause)),
    ...section(
      "In direct answer",
      run.items.filter((other) => other.cause === item),
      (effect) => itemRow(store, effect),
    ),
  ];
}

/** @param {Store} store @param {Item} item */
function whenText({ run }, item) {
  if (item.type !== "message") return timeText(item.t);
  const hold = holdOn(run, item);
  const copy = item.original === null ? "" : `. A copy of #${item.original}`;
  return `Sent at ${timeText(item.t)}, ${fateText(item)}${hold ? ` (${hold.text})` : ""}${copy}`;
}

/** @param {Store} store */
function describeRun(store) {
  const { run } = store;
  return [
    element("h2", {}, endText(run)),
    element("p", { className: "muted" }, "Click a message or an output to see why it happened."),
    ...section("Checks", run.verdict?.checks ?? [], checkRow),
    ...section("Faults", run.faults, (fault) => faultRow(store, fault)),
    ...section("Outputs", run.outputs, (output) => itemRow(store, output)),
  ];
}

/**
 * A headed list, or nothing if it would be empty.
 * @template T
 * @param {string} title @param {T[]} entries @param {(entry: T) => HTMLElement} row
 */
function section(title, entries, row) {
  if (entries.length === 0) return [];
  const rows = entries.slice(0, MOST_ROWS).map((entry) => element("li", {}, row(entry)));
  const more = entries.length - rows.length;
  const rest = more > 0 && element("li", {}, muted(`and ${more.toLocaleString("en")} more`));
  return [element("h3", {}, title), element("ul", { ariaLabel: title }, ...rows, rest)];
}

/** @param {Check} check */
function checkRow({ name, holds, why }) {
  const [tone, sign, word] =
    holds === null
      ? ["", "–", "not judged"]
      : holds
        ? ["good", "✓", "holds"]
        : ["bad", "✕", "fails"];
  const text = element(
    "span",
    {},
    name,
    why && muted(`${holds === null ? "Not judged: " : ""}${why}`),
  );
  return element(
    "p",
    { className: `check ${tone}` },
    element("b", { role: "img", ariaLabel: word }, sign),
    text,
  );
}

/** @param {Store} store @param {Fault} fault */
function faultRow(store, fault) {
  const what = element("span", { className: "what" }, fault.text);
  return element(
    "button",
    { className: "row", onclick: () => store.seek(fault.begin) },
    faultSwatch(fault),
    what,
    muted(spanText(fault)),
  );
}

/** @param {Store} store @param {Item} item */
function itemRow(store, item) {
  const text = shorten(item.type === "output" ? contentText(item) : itemText(item), 120);
  return element(
    "button",
    {
      className: "row",
      onclick: () => store.visit(item),
      onpointerenter: () => store.hover(item),
      onpointerleave: () => store.hover(null),
    },
    itemSwatch(item),
    element("span", { className: "what" }, text),
    element(
      "span",
      {},
      placeText(store.run, item, (node) => shorten(node.name, 10)),
    ),
    element("span", { className: "muted when" }, timeText(item.t)),
  );
}
