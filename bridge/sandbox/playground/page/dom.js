// Builds elements. Strings only ever become text nodes, so nobody's markup reaches the page.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

export function link(url, properties, ...children) {
  if (!/^(https?:\/\/|mailto:)/i.test(url)) return element("span", properties, children);
  return element("a", { href: url, target: "_blank", rel: "noreferrer", ...properties }, children);
}

// Makes `parent` hold one element for each item, and rebuilds only those that changed, so that focus,
// selections and half-filled forms elsewhere stay as they are.
const drawn = new WeakMap();

export function reconcile(parent, items, build) {
  const before = drawn.get(parent) ?? new Map();
  const after = new Map();
  for (const item of items) {
    const json = JSON.stringify(item);
    const old = before.get(item.id);
    after.set(item.id, old?.json === json ? old : { json, node: build(item, old?.node) });
  }
  for (const [id, { node }] of before) if (after.get(id)?.node !== node) node.remove();
  [...after.values()].forEach(({ node }, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
  drawn.set(parent, after);
}
