// What the reader has chosen, and what follows from it. The panels draw it and never talk to each
// other.

import { Axis } from "./axis.js";
import { chainOf, pastOf } from "./causality.js";
import { clamp, extent, firstIndex, invert } from "./numbers.js";
import { Viewport } from "./viewport.js";
import { nameText } from "./words.js";

/** @import { Item, Kind, Run } from "./data.js" */
/** @typedef {"filter" | "selection" | "view" | "now" | "hover" | "theme"} Topic */

export class Store {
  view = new Viewport();
  /** @type {Set<Kind>} */
  hiddenKinds = new Set();
  /** If there are any, only these nodes' events are shown. @type {Set<number>} */
  chosenNodes = new Set();
  onlyPast = false;
  query = "";
  playing = false;
  /** @type {Item | null} */
  selected = null;
  /** @type {Item | null} */
  hovered = null;

  /** The selected item and its causes, latest first. @type {Item[]} */
  chain = [];
  /** @type {Item[]} */
  past = [];
  /** What the filters let through. @type {Item[]} */
  shown = [];
  /** What the search finds among `shown`. @type {Item[]} */
  matches = [];
  /** By an item's index, whether it stands out; null if nothing does. @type {Uint8Array | null} */
  lit = null;
  /** The node of each lane. @type {number[]} */
  lanes = [];
  /** The lane of each node, or -1. */
  laneOf = new Int32Array();

  /** For each of `shown`, the furthest position that it or an earlier one reaches. */
  #reach = new Float64Array();
  /** @type {[Topic[], () => void][]} */
  #listeners = [];
  /** @type {Set<Topic>} */
  #changed = new Set();

  /** @param {Run} run @param {number[]} order Every node, from the top lane to the bottom. */
  constructor(run, order) {
    this.run = run;
    this.order = order;
    this.axis = new Axis(run, false);
    /** The clock of the network view, in microseconds. */
    this.now = run.window[1];
    this.#refilter();
  }

  /** Calls `listener` at most once a frame. @param {Topic[]} topics @param {() => void} listener */
  on(topics, listener) {
    this.#listeners.push([topics, listener]);
  }

  /** @param {Topic[]} topics */
  announce(...topics) {
    if (this.#changed.size === 0) requestAnimationFrame(() => this.#notify());
    for (const topic of topics) this.#changed.add(topic);
  }

  #notify() {
    const changed = this.#changed;
    this.#changed = new Set();
    for (const [topics, listener] of this.#listeners) {
      if (topics.some((topic) => changed.has(topic))) listener();
    }
  }

  /**
   * The shown items that lie at least partly between two positions.
   * @param {number} from @param {number} to
   */
  between(from, to) {
    const { shown } = this;
    const found = [];
    let i = firstIndex(shown.length, (i) => this.#reach[i] >= from);
    for (; i < shown.length && shown[i].x0 <= to; i++)
      if (shown[i].x1 >= from) found.push(shown[i]);
    return found;
  }

  /** Whether the diagram has a place for an item. @param {Item} item */
  hasLanes(item) {
    return this.laneOf[item.node] >= 0 && (item.type !== "message" || this.laneOf[item.to] >= 0);
  }

  /** @param {(view: Viewport) => void} change */
  move(change) {
    change(this.view);
    this.announce("view");
  }

  /** Sets the clock, and brings it into view. @param {number} t */
  seek(t) {
    this.now = clamp(t, ...this.run.window);
    const position = this.axis.position(this.now);
    if (position < this.view.from || position > this.view.to) this.move((v) => v.reveal(position));
    this.announce("now");
  }

  /** @param {Item | null} item */
  hover(item) {
    if (item !== this.hovered) this.announce("hover");
    this.hovered = item;
  }

  /** @param {Item | null} item */
  select(item) {
    const narrowed = this.onlyPast;
    this.selected = item;
    this.chain = chainOf(item);
    this.past = item ? pastOf(this.run, item) : [];
    this.onlyPast &&= item !== null;
    if (narrowed) this.#refilter();
    else this.#relight();
  }

  /**
   * Selects an item, and brings the clock and the view to it.
   * @param {Item | null | undefined} item
   */
  visit(item, reveal = true) {
    if (!item) return;
    this.select(item);
    this.playing = false;
    // In mid-flight, so that the network shows it.
    const t = item.type === "message" ? (item.t + (item.landed ?? item.t)) / 2 : item.t;
    this.now = clamp(t, ...this.run.window);
    this.announce("now");
    if (reveal) this.move((view) => view.reveal(this.axis.position(t), this.laneOf[item.node]));
  }

  /**
   * Visits the next or the previous match, or event if nothing is sought.
   * @param {1 | -1} direction
   */
  step(direction) {
    const list = this.query ? this.matches : this.shown;
    const from = this.selected?.index ?? (direction > 0 ? -1 : Infinity);
    const after = firstIndex(list.length, (i) => list[i].index > (direction > 0 ? from : from - 1));
    this.visit(direction > 0 ? (list[after] ?? list[0]) : list.at(after - 1));
  }

  /** @param {string} query */
  search(query) {
    this.query = query.trim();
    this.#match();
    this.select(null);
  }

  /** @param {Iterable<Kind>} kinds */
  hideKinds(kinds) {
    this.hiddenKinds = new Set(kinds);
    this.#refilter();
  }

  /** @param {number} node */
  toggleNode(node) {
    if (!this.chosenNodes.delete(node)) this.chosenNodes.add(node);
    this.#refilter();
  }

  toggleOnlyPast() {
    if (!this.selected) return;
    this.onlyPast = !this.onlyPast;
    this.#refilter();
    this.fit();
  }

  toggleEven() {
    const [from, to] = [this.view.from, this.view.to].map((at) => this.axis.time(clamp(at, 0, 1)));
    this.axis = new Axis(this.run, !this.axis.even);
    this.#refilter();
    this.move((view) => view.frame(this.axis.position(from), this.axis.position(to)));
  }

  /**
   * Zooms around the selection if it is in view, and else around the middle.
   * @param {number} factor
   */
  zoom(factor) {
    const { view, selected, laneOf } = this;
    const seen = selected && selected.x0 >= view.from && selected.x0 <= view.to;
    const around = seen ? [view.x(selected.x0), view.y(laneOf[selected.node])] : [];
    this.move(() => view.zoom(factor, around[0], around[1]));
  }

  fit() {
    const [from, to] = this.onlyPast ? extent(this.past.flatMap((it) => [it.x0, it.x1])) : [0, 1];
    this.move((view) => view.frame(from, to));
  }

  /** Takes back one thing: the selection, or else the search, or else the filters. */
  retreat() {
    if (this.selected) return this.select(null);
    if (this.query) return this.search("");
    this.chosenNodes.clear();
    this.hideKinds([]);
  }

  #refilter() {
    const { run, chosenNodes, hiddenKinds } = this;
    const wanted = (/** @type {number} */ node) => chosenNodes.size === 0 || chosenNodes.has(node);
    this.shown = (this.onlyPast ? this.past : run.items).filter((item) => {
      if (item.type !== "message") return wanted(item.node);
      return !hiddenKinds.has(item.kind) && (wanted(item.node) || wanted(item.to));
    });
    this.#reach = new Float64Array(this.shown.length);
    let reach = -Infinity;
    this.shown.forEach((item, i) => (this.#reach[i] = reach = Math.max(reach, item.x1)));
    this.#assignLanes();
    this.#match();
    this.#relight();
    this.announce("filter", "view", "now");
  }

  /** When only part of the run is shown, nodes that have no part in it get no lane. */
  #assignLanes() {
    const { run, view } = this;
    const partial = run.excerpt || this.onlyPast || this.chosenNodes.size > 0;
    const busy = new Uint8Array(run.nodes.length).fill(partial ? 0 : 1);
    for (const node of this.chosenNodes) busy[node] = 1;
    for (const item of partial ? this.shown : []) {
      busy[item.node] = 1;
      if (item.type === "message") busy[item.to] = 1;
    }
    this.lanes = this.order.filter((node) => busy[node]);
    this.laneOf = invert(this.lanes, busy.length);
    view.lanes = this.lanes.length;
    view.finest = this.axis.finest;
    view.settle();
  }

  #match() {
    this.matches = this.query ? this.shown.filter(matcher(this.query)) : [];
  }

  #relight() {
    const lit = this.selected || this.query ? new Uint8Array(this.run.items.length) : null;
    if (lit) for (const item of this.selected ? this.past : this.matches) lit[item.index] = 1;
    this.lit = lit;
    this.announce("selection");
  }
}

/**
 * `#12` finds a message by its number. Anything else is sought in kinds, bodies and values, whatever
 * its case, spaces and quotes, so that both `n: 1` and `"n":1` find the same.
 * @param {string} query @returns {(item: Item) => boolean}
 */
function matcher(query) {
  if (/^#\d+$/.test(query)) {
    return (item) => item.type === "message" && item.number === Number(query.slice(1));
  }
  const plain = (/** @type {string} */ text) => text.toLowerCase().replace(/[\s"]/g, "");
  const sought = plain(query);
  return (item) => plain(nameText(item) + (item.text === "null" ? "" : item.text)).includes(sought);
}
