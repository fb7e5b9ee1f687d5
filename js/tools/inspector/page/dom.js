// Whatever comes from the world enters the page through these, as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Leaves a node that has the text alone, and so the user's selection in it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const viewsOf = new WeakMap();

/**
 * Gives `parent` one child for each item, and keeps those whose key stays, with their focus.
 * `create(item)` gives `{ node, update(item) }`.
 */
export function showList(parent, items, keyOf, create) {
  const old = viewsOf.get(parent) ?? new Map();
  const views = new Map(items.map((item) => [keyOf(item), old.get(keyOf(item)) ?? create(item)]));
  for (const [key, { node }] of old) if (!views.has(key)) node.remove();
  items.forEach((item, at) => {
    const { node, update } = views.get(keyOf(item));
    if (parent.children[at] !== node) parent.insertBefore(node, parent.children[at] ?? null);
    update?.(item);
  });
  viewsOf.set(parent, views);
}

export const count = (number) => number.toLocaleString("en");

export function bytes(number) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(number, 1)) / 10));
  return `${(number / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export const time = (ms) => (ms >= 1 ? `${+ms.toPrecision(3)} ms` : `${Math.round(ms * 1000)} µs`);
