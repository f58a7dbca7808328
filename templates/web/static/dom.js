// Finding elements, and changing a part of the page into new HTML without disturbing the user.

/**
 * An element that the page is known to have.
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * The element that an event happened in, if it matches.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function within(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * HTML from the server, in which all foreign text is escaped.
 * @param {string} html
 * @returns {DocumentFragment}
 */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/**
 * Makes the children of `old` equal to those of `wanted`. Nodes stay where they can, and with them the focus, the
 * selection and what is typed. A node with an id is never used for anything else, so a button cannot change its
 * meaning under a finger.
 * @param {Element} old
 * @param {Element | DocumentFragment} wanted
 */
export function morph(old, wanted) {
  const wantedIds = new Set(Array.from(wanted.children, (child) => child.id));
  /** @type {Map<string, Element>} */
  const named = new Map();
  for (const child of Array.from(old.children).filter((child) => child.id)) {
    if (wantedIds.has(child.id)) named.set(child.id, child);
    else child.remove();
  }
  let next = old.firstChild;
  for (const node of Array.from(wanted.childNodes)) {
    const match = idOf(node) ? named.get(idOf(node)) : next && !idOf(next) && next.nodeName === node.nodeName && next;
    // Moving a node would take the focus from it, so what is in its way goes instead.
    while (match && next && next !== match && !idOf(next)) next = removed(next);
    if (match && match === next) next = next.nextSibling;
    else old.insertBefore(match || node, next);
    if (match) update(match, node);
  }
  while (next) next = removed(next);
}

/** @param {Node} node */
function idOf(node) {
  return node instanceof Element ? node.id : "";
}

/**
 * Removes the node, and returns the one after it.
 * @param {ChildNode} node
 */
function removed(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

/**
 * @param {Node} old
 * @param {Node} wanted
 */
function update(old, wanted) {
  if (!(old instanceof Element && wanted instanceof Element)) {
    if (old.nodeValue !== wanted.nodeValue) old.nodeValue = wanted.nodeValue;
    return;
  }
  // While its stamp is the same, what a script has put into an element stays.
  if (wanted.hasAttribute("data-stamp") && wanted.getAttribute("data-stamp") === old.getAttribute("data-stamp")) return;
  // Lines that have been unfolded stay until the new ones have been fetched.
  if (wanted.hasAttribute("data-folded") && old.querySelector(".line")) {
    old.toggleAttribute("data-folded", true);
    return;
  }
  const usersOwn = ["open", "aria-busy"];
  for (const name of new Set([...old.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (usersOwn.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morph(old, wanted);
}
