// The state of the network at one time.

import { holdOn, isActive } from "./data.js";
import { clamp, firstIndex } from "./numbers.js";

/** @import { Mark, Message, Run } from "./data.js" */

export class Outputs {
  /** @param {Run} run */
  constructor({ nodes, outputs }) {
    this.byNode = nodes.map(() => /** @type {Mark[]} */ ([]));
    for (const output of outputs) this.byNode[output.node].push(output);
    /** @type {Map<string, number>} */
    const votes = new Map();
    for (const { text } of this.byNode.flatMap((own) => own.slice(-1))) {
      votes.set(text, (votes.get(text) ?? 0) + 1);
    }
    const [text, count] = [...votes].sort((a, b) => b[1] - a[1])[0] ?? ["", 0];
    /** The value on which most nodes end, or null if no two agree. */
    this.consensus = count > 1 ? text : null;
  }

  /** @param {number} node @param {number} t @returns {Mark | undefined} */
  latest(node, t) {
    const own = this.byNode[node];
    return own[firstIndex(own.length, (i) => own[i].t > t) - 1];
  }
}

/** @param {Run} run @param {number} t */
export function crashedAt(run, t) {
  return new Set(run.faults.flatMap((fault) => (isActive(fault, t) ? (fault.node ?? []) : [])));
}

/**
 * How far along its link a message is, from 0 to 1. One that is held waits just short of the middle,
 * and one that is dropped ends there.
 * @param {Run} run @param {Message} message @param {number} t
 */
export function progressOf(run, message, t) {
  const landed = message.landed ?? run.window[1];
  const share = landed > message.t ? clamp((t - message.t) / (landed - message.t), 0, 1) : 1;
  if (message.dropped !== null) return share * (message.dropped === "crash" ? 0.85 : 0.4);
  if (holdOn(run, message)) return Math.min(0.4, 4 * share);
  return message.landed === null ? 0.5 * share : share;
}
