// The state of the network at one time.

import { holdOn, isActive } from "./data.js";
import { clamp, firstIndex } from "./numbers.js";

/** @import { Mark, Message, Run } from "./data.js" */

/**
 * What a node has to show: its latest output in this life, or why there is none.
 * @typedef {Mark | "no output yet" | "no output since its restart" | "its output is not in this excerpt"} Latest
 */

export class Outputs {
  /** For each node, where that changes. @type {{t: number, line: number, to: Latest}[][]} */
  #changes;

  /** @param {Run} run */
  constructor(run) {
    this.#changes = run.nodes.map(() => []);
    for (const [node, t, line] of run.unknown)
      this.#changes[node].push({ t, line, to: "its output is not in this excerpt" });
    for (const output of run.outputs)
      this.#changes[output.node].push({ t: output.t, line: output.line, to: output });
    for (const { verb, node, end } of run.faults) {
      if (verb === "crash" && node !== null && end !== null)
        this.#changes[node].push({ t: end, line: 0, to: "no output since its restart" });
    }
    for (const own of this.#changes) own.sort((a, b) => a.t - b.t || a.line - b.line);
    /** The value on which most running nodes end, or null if there is none or this is an excerpt. */
    this.consensus = run.excerpt ? null : this.#commonest(run);
  }

  /** @param {Run} run */
  #commonest(run) {
    const crashed = crashedAt(run, run.ended);
    /** @type {Map<string, number>} */
    const votes = new Map();
    for (const node of run.nodes.keys()) {
      const text = crashed.has(node) ? undefined : this.latest(node, run.ended)?.text;
      if (text !== undefined) votes.set(text, (votes.get(text) ?? 0) + 1);
    }
    const [first, second] = [...votes].sort((a, b) => b[1] - a[1]);
    return first?.[1] > (second?.[1] ?? 1) ? first[0] : null;
  }

  /** @param {number} node @param {number} t @returns {Latest} */
  at(node, t) {
    const own = this.#changes[node];
    return own[firstIndex(own.length, (i) => own[i].t > t) - 1]?.to ?? "no output yet";
  }

  /** @param {number} node @param {number} t */
  latest(node, t) {
    const latest = this.at(node, t);
    return typeof latest === "string" ? undefined : latest;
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
