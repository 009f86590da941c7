// How things are put into words.

/** @import { Fault, Item, Message, NetNode, Run } from "./data.js" */

/** @param {number} micros */
export function timeText(micros) {
  const whole = Math.round(micros);
  return whole >= 1e7 ? `${whole / 1e6} s` : `${whole / 1e3} ms`;
}

/** @param {number} n @param {string} noun */
export function countText(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {string} text @param {number} length */
export function shorten(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** A node's name, and its label if that says more. @param {NetNode} node */
export function nodeText({ name, label }) {
  return label && label !== name ? `${name} ${label}` : name;
}

/**
 * JSON as people write it: `{"n":[1,2]}` reads `{n: [1, 2]}`. It is not parsed, because that would
 * round large numbers.
 * @param {string} json
 */
export function valueText(json) {
  return json.replace(
    /"(\w+)"(?=\s*:)|("[^"\\]*(?:\\.[^"\\]*)*")|([:,])\s*/g,
    (_, key, text, mark) => {
      return key ?? text ?? `${mark} `;
    },
  );
}

/**
 * A value without its braces, and with only the fields that fit.
 * @param {string} json @param {number} length
 */
export function briefText(json, length) {
  const text = valueText(json.slice(0, 4 * length)).replace(/^\{(?!\})(.*?)\}?$/, "$1");
  const comma = text.lastIndexOf(", ", length - 2);
  return text.length > length && comma > 0 ? `${text.slice(0, comma)} …` : shorten(text, length);
}

/** An item's body, value or timer; empty if it has nothing to say. @param {Item} item */
export function contentText({ type, text }) {
  if (type === "timer" || type === "failure") return text === "()" ? "" : text;
  return type === "message" && (text === "null" || text === "{}") ? "" : valueText(text);
}

/** @param {Item} item */
export function nameText(item) {
  return item.type === "message" ? item.kind.name : item.type[0].toUpperCase() + item.type.slice(1);
}

/** @param {Item} item */
export function itemText(item) {
  return `${nameText(item)} ${contentText(item)}`.trim();
}

/** @param {Run} run @param {Item} item @param {(node: NetNode) => string} name */
export function placeText({ nodes }, item, name = nodeText) {
  const here = name(nodes[item.node]);
  return item.type === "message" ? `${here} → ${name(nodes[item.to])}` : `node ${here}`;
}

/** @param {Message} message */
export function fateText({ t, landed, dropped }) {
  if (landed === null) return "never delivered";
  if (dropped !== null) return `dropped at ${timeText(landed)} (${dropped})`;
  return `delivered ${timeText(landed - t)} later`;
}

/** An item in a tooltip. @param {Run} run @param {Item} item */
export function itemLines(run, item) {
  const fate = item.type === "message" ? `, ${fateText(item)}` : "";
  return [shorten(itemText(item), 240), placeText(run, item), timeText(item.t) + fate];
}

/** @param {Fault} fault */
export function spanText({ begin, end }) {
  return end === null ? `from ${timeText(begin)}` : `${timeText(begin)} to ${timeText(end)}`;
}

/** How the run ended. @param {Run} run */
export function endText({ verdict, ended }) {
  const how = new Map([
    [undefined, "Cut off"],
    ["quiet", "Quiet"],
    ["until", "Stopped as asked"],
    ["limit", "Stopped by a limit"],
    ["failed", "Failed"],
  ]);
  return `${how.get(verdict?.end) ?? "Ended"} at ${timeText(ended)}`;
}

/**
 * Whose ids some text mentions, since a node knows no other name for its peers.
 * @param {Run} run @param {string} text
 */
export function idsText({ nodes }, text) {
  const numbers = new Set(text.match(/(?<![\w.-])\d+(?![\w.])/g)?.map(Number));
  const named = nodes.filter((node) => numbers.has(node.id)).slice(0, 4);
  return named.map((node) => `Id ${node.id} is node ${nodeText(node)}.`).join(" ");
}
