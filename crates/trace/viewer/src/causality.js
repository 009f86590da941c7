// What led to what.

/** @import { Item, Run } from "./data.js" */

/**
 * Gives each message and output its cause: the delivery, start, timer or input that its node was
 * handling. A copy has the line of its original, and so the same cause.
 * @param {Run} run
 */
export function linkCauses({ items, deliveries, nodes, gaps }) {
  if (gaps) return;
  /** @type {(Item | null)[]} */
  const handling = nodes.map(() => null);
  let next = 0;
  for (const item of items) {
    for (; next < deliveries.length && deliveries[next].arrival < item.line; next++) {
      handling[deliveries[next].to] = deliveries[next];
    }
    if (item.type === "message" || item.type === "output") item.cause = handling[item.node];
    else handling[item.node] = item;
  }
}

/** An item, its cause, that one's cause, and so on. @param {Item | null} item */
export function chainOf(item) {
  const chain = [];
  for (; item; item = item.cause) chain.push(item);
  return chain;
}

/**
 * An item and everything that happened before it in Lamport's sense, in the order of the trace.
 * A message belongs if its delivery does.
 * @param {Run} run @param {Item} item
 */
export function pastOf({ items, deliveries, nodes }, item) {
  // For each node, the last of its lines that belongs.
  const frontier = new Float64Array(nodes.length);
  frontier[item.node] = item.line;
  for (let i = deliveries.length - 1; i >= 0; i--) {
    const { node, to, line, arrival } = deliveries[i];
    if (arrival <= frontier[to]) frontier[node] = Math.max(frontier[node], line);
  }
  return items.filter((other) => {
    if (other === item) return true;
    if (other.type === "message") return other.arrival <= frontier[other.to];
    return other.line <= frontier[other.node];
  });
}

/**
 * The event at which a run failed: the last output of the handler that ran last on the failing node
 * or, if it made none, what it was handling.
 * @param {Run} run @returns {Item | null}
 */
export function culpritOf({ items, deliveries, nodes, failures, window, ended, gaps }) {
  const name = failures.find((check) => check.node !== undefined)?.node;
  if (gaps || window[1] < ended) return null;
  const node = nodes.findIndex((candidate) => candidate.name === name);
  const mark = items.findLast((item) => item.type !== "message" && item.node === node);
  const delivery = deliveries.findLast((message) => message.to === node);
  return (delivery && delivery.arrival > (mark?.line ?? 0) ? delivery : mark) ?? null;
}
