// Puts the page together. The panels share one `Store`; read that and `data.js` first.

import { culpritOf, linkCauses } from "./causality.js";
import { bindCommands } from "./commands.js";
import { unpack } from "./data.js";
import { showDetails } from "./details.js";
import { Diagram } from "./diagram.js";
import { byId } from "./dom.js";
import { offerNodes, offerSearch, showLegend } from "./filters.js";
import { showHeading } from "./heading.js";
import { laneOrder, layOut } from "./layout.js";
import { Network } from "./network.js";
import { Store } from "./store.js";
import { applyTheme } from "./theme.js";
import { Timeline } from "./timeline.js";

/** How many events before a failure the page opens on. */
const LEAD_UP = 120;

function main() {
  const run = unpack(JSON.parse(byId("data").textContent ?? ""));
  byId("data").remove();
  linkCauses(run);
  const places = layOut(run);
  const store = new Store(run, laneOrder(run.links, places));

  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const followSystem = () => {
    applyTheme(prefersDark.matches);
    store.announce("theme");
  };
  prefersDark.onchange = followSystem;
  followSystem();

  showHeading(run);
  showLegend(store);
  offerNodes(store);
  offerSearch(store);
  showDetails(store);
  new Diagram(store);
  new Network(store, places);
  bindCommands(store, new Timeline(store));
  if (run.failures.length > 0) openAtFailure(store);
}

/** @param {Store} store */
function openAtFailure(store) {
  if (isShortAndMostlyIdle(store.run)) store.toggleEven();
  const culprit = culpritOf(store.run);
  store.select(culprit);
  // A check that fails only at the end has no one moment: the whole run is the evidence.
  if (!culprit) return;
  const from = Math.min(culprit.x0, store.past.at(-LEAD_UP)?.x0 ?? 0);
  store.move((view) => view.frame(from, 1));
}

/**
 * A shrunk run often waits for one timeout, which would squeeze its messages into a sliver.
 * @param {import("./data.js").Run} run
 */
function isShortAndMostlyIdle({ items, window: [first, last] }) {
  if (items.length > LEAD_UP) return false;
  const times = items.map((item) => item.t);
  return times.some((t, i) => t - (times[i - 1] ?? first) > (last - first) * 0.75);
}

main();
