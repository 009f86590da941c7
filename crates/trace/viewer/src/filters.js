// The legend, the choice of nodes and the search box.

import { byId, element, inputById, muted } from "./dom.js";
import { kindSwatch } from "./shapes.js";
import { nodeText, shorten } from "./words.js";

/** @import { Store } from "./store.js" */

const MOST_KINDS = 300;
const MOST_SUGGESTIONS = 2000;

/** @param {Store} store */
export function showLegend(store) {
  const { kinds } = store.run;
  const listed = kinds
    .filter((kind) => kind.rank < MOST_KINDS)
    .sort((a, b) => a.name.localeCompare(b.name, "en"));
  const buttons = listed.map((kind) => {
    const others = kinds.filter((other) => other !== kind);
    const toggle = () =>
      store.hideKinds(kinds.filter((k) => store.hiddenKinds.has(k) !== (k === kind)));
    const alone = () =>
      store.hideKinds(others.every((k) => store.hiddenKinds.has(k)) ? [] : others);
    const title = "Click to hide or show, and double-click to see it alone";
    return element(
      "button",
      { title, onclick: toggle, ondblclick: alone },
      kindSwatch(kind),
      shorten(kind.name, 40),
      " ",
      muted(kind.count.toLocaleString("en")),
    );
  });
  byId("legend").append(...buttons);
  store.on(["theme"], () =>
    buttons.forEach((button, i) => button.firstChild?.replaceWith(kindSwatch(listed[i]))),
  );
  store.on(["filter"], () =>
    buttons.forEach(
      (button, i) => (button.ariaPressed = String(!store.hiddenKinds.has(listed[i]))),
    ),
  );
}

/** @param {Store} store */
export function offerNodes(store) {
  const { nodes } = store.run;
  const input = inputById("nodes");
  const suggestions = nodes
    .slice(0, MOST_SUGGESTIONS)
    .map((node) => element("option", { value: nodeText(node) }));
  byId("node-names").append(...suggestions);
  input.oninput = () => (input.ariaInvalid = "false");
  input.onchange = () => {
    const sought = input.value.trim().toLowerCase();
    const exact = nodes.findIndex((node) => node.name === input.value);
    const loose = nodes.flatMap((node, index) => {
      return [node.name, node.label, nodeText(node)].some((text) => text?.toLowerCase() === sought)
        ? [index]
        : [];
    });
    const found = exact >= 0 ? [exact] : loose;
    input.ariaInvalid = String(sought !== "" && found.length === 0);
    if (found.length > 0) input.value = "";
    for (const node of found) if (!store.chosenNodes.has(node)) store.toggleNode(node);
  };
  store.on(["filter"], () => {
    const chips = [...store.chosenNodes].map((node) => {
      const name = shorten(nodeText(nodes[node]), 40);
      return element(
        "button",
        { title: "Stop filtering by this node", onclick: () => store.toggleNode(node) },
        `Node ${name} ✕`,
      );
    });
    byId("chosen").replaceChildren(...chips);
  });
}

/** @param {Store} store */
export function offerSearch(store) {
  const input = inputById("search");
  input.oninput = () => store.search(input.value);
  input.onkeydown = (event) => {
    if (event.key === "Enter") store.step(event.shiftKey ? -1 : 1);
  };
  store.on(["selection"], () => {
    const { query, matches, selected } = store;
    if (input.value.trim() !== query) input.value = query;
    const place = selected ? matches.indexOf(selected) + 1 : 0;
    const total = matches.length.toLocaleString("en");
    byId("matches").textContent = !query
      ? ""
      : place > 0
        ? `${place} of ${total}`
        : `${total} found`;
  });
}
