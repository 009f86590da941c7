// Builds elements. Strings go in as text nodes, and so are never read as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "style">>} properties
 * @param {(Node | string | false | null | undefined)[]} children
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @param {string} text */
export function muted(text) {
  return element("span", { className: "muted" }, text);
}

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * Shows some lines beside the pointer, or nothing.
 * @param {MouseEvent} [at] @param {string[]} lines
 */
export function showTooltip(at, ...lines) {
  const tooltip = byId("tooltip");
  tooltip.hidden = lines.length === 0;
  if (!at || tooltip.hidden) return;
  tooltip.replaceChildren(...lines.map((line) => element("p", {}, line)));
  const { width, height } = tooltip.getBoundingClientRect();
  const below = at.clientY + 16 + height < innerHeight;
  tooltip.style.left = `${Math.max(4, Math.min(at.clientX + 14, innerWidth - width - 4))}px`;
  tooltip.style.top = `${below ? at.clientY + 16 : at.clientY - 10 - height}px`;
}
