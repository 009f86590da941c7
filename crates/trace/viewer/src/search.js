// What a search finds.

import { nameText } from "./words.js";

/** @import { Item, Run } from "./data.js" */

/** The search that finds the dropped messages, and nothing else. */
export const DROPS = "is:dropped";

/**
 * `#12` finds a message by its number. Otherwise each word must be in an item's kind, its body or
 * value, its nodes' labels or its fate, whatever its case and quotes.
 * @param {Run} run @param {string} query @returns {(item: Item) => boolean}
 */
export function matcher({ nodes }, query) {
  if (/^#\d+$/.test(query)) {
    return (item) => item.type === "message" && item.number === Number(query.slice(1));
  }
  const patterns = plainText(query).split(/\s+/).map(patternFor);
  // A name that is a number would drown the numbers in bodies.
  const titles = nodes.map(({ name, label }) => `${/^\d+$/.test(name) ? "" : name} ${label ?? ""}`);
  return (item) => {
    let text = `${nameText(item)} ${item.text === "null" ? "" : item.text} ${titles[item.node]}`;
    if (item.type === "message") {
      text += ` ${titles[item.to]}${item.dropped === null ? "" : ` ${DROPS} ${item.dropped}`}`;
    }
    const plain = plainText(text);
    return patterns.every((pattern) => pattern.test(plain));
  };
}

/** Makes `n: 1` and `"n":1` the same. @param {string} text */
function plainText(text) {
  return text.replace(/"|(?<=[:,])\s+/g, "");
}

/** Numbers and the names of fields match whole: `n:5` is not in `n:59` or `in:5`. @param {string} word */
function patternFor(word) {
  const before = /^\d/.test(word) ? "(?<!\\d|\\d\\.)" : /^\w+:/.test(word) ? "(?<!\\w)" : "";
  const after = /\d$/.test(word) ? "(?!\\.?\\d)" : "";
  return new RegExp(before + word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + after, "i");
}
