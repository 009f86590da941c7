// A node's disk: which writes belong to what, and what their node told while they were not safe.

/** @import { Item, Run } from "./data.js" */

/** Whether an item lies on the disk's track, below its lane. @param {Item} item */
export function isOnDisk({ type }) {
  return type === "write" || type === "lost" || type === "sync" || type === "damage";
}

/** The writes whose fate a sync or a crash sealed. @param {Run} run @param {Item} item */
export function writesSealedBy({ items }, item) {
  return items.filter((other) => other.type !== "message" && other.fate?.line === item.line);
}

/**
 * The messages and outputs of a write's node, from the write's handler until its sync or its crash.
 * @param {Run} run @param {Item} write
 */
export function toldWhileUnsynced({ items }, write) {
  if (write.type !== "write" && write.type !== "lost") return [];
  return items.filter((other) => {
    if (other.type === "message" ? other.original !== null : other.type !== "output") return false;
    if (other.node !== write.node || other.line > (write.fate?.line ?? Infinity)) return false;
    return other.line > write.line || (write.cause !== null && other.cause === write.cause);
  });
}
