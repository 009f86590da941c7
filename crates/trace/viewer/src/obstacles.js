// What stood in the way of an event: the news that never reached its past, and the faults there.

import { nodesOf } from "./data.js";
import { holdOn } from "./route.js";

/** @import { Item, Run } from "./data.js" */

/**
 * The faults that touched a node of the past, and the messages and inputs that such a node did not
 * get and the writes that it lost, up to its last event in that past. The latest come first.
 * @param {Run} run @param {Item} item @param {Item[]} past
 */
export function obstaclesTo(run, item, past) {
  const until = new Float64Array(run.nodes.length).fill(-1);
  for (const other of past) {
    until[other.node] = Math.max(until[other.node], other.t);
    if (other.type === "message" && other !== item)
      until[other.to] = Math.max(until[other.to], other.landed ?? -1);
  }
  const lost = run.items.filter((other) => {
    if (other === item) return false;
    if (other.type !== "message") return other.type === "missed" && other.t <= until[other.node];
    const [landed, end] = [other.landed ?? Infinity, until[other.to]];
    if (other.dropped !== null) return landed <= end;
    return other.t <= end && end < landed && (holdOn(run, other)?.begin ?? Infinity) <= end;
  });
  const writes = run.items.filter(
    (other) => other.type === "lost" && other !== item && other.t <= until[other.node],
  );
  // A message's own way counts too: what dropped or held it may have begun after it was sent.
  for (const other of past) {
    if (other.type !== "message") continue;
    for (const node of [...other.via, other.to])
      until[node] = Math.max(until[node], other.landed ?? run.ended);
  }
  // So does the crash that took a write.
  if (item.type === "lost") until[item.node] = item.fate?.t ?? item.t;
  const faults = run.faults.filter((fault) => nodesOf(fault).some((n) => fault.begin <= until[n]));
  return { lost: lost.reverse(), writes: writes.reverse(), faults: faults.reverse() };
}
