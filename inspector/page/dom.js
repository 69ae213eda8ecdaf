// Builds elements. Strings become text nodes, so nothing from a model is ever parsed as HTML.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    // The Content-Security-Policy refuses the attribute, but not the object model.
    else if (name === "style") element.style.cssText = String(value);
    else if (value === true) element.setAttribute(name, "");
    else if (value || value === 0 || value === "") element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * An attribute that is false or null is left out; `onclick` and its like add listeners.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Child[]} children */
const nodesOf = (children) =>
  children.flatMap((child) => (child ? [typeof child === "string" ? new Text(child) : child] : []));

/**
 * Replaces the children.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...nodesOf(children));
}

/**
 * Like `fill`, but keeps each node that is there already and of the right kind, so that focus, hover
 * and a click in progress outlive a refresh. The children must carry no listeners of their own.
 * @param {Element} element
 * @param {Child[]} children
 */
export function patch(element, ...children) {
  const wanted = nodesOf(children);
  const present = [...element.childNodes];
  for (const node of present.slice(wanted.length)) node.remove();
  wanted.forEach((node, i) => {
    const old = present[i];
    if (!old) element.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (old instanceof Element && node instanceof Element) {
      copyAttributes(node, old);
      patch(old, ...node.childNodes);
    } else if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  });
}

/**
 * @param {Element} from
 * @param {Element} to
 */
function copyAttributes(from, to) {
  for (const name of to.getAttributeNames()) if (!from.hasAttribute(name)) to.removeAttribute(name);
  for (const { name, value } of from.attributes) {
    if (to.getAttribute(name) === value) continue;
    if (name === "style") /** @type {HTMLElement} */ (to).style.cssText = value;
    else to.setAttribute(name, value);
  }
}

/**
 * Handles clicks on whatever inside `root` has the attribute, now or later.
 * @param {Element} root
 * @param {string} attribute
 * @param {(value: string) => void} handle
 */
export function onClick(root, attribute, handle) {
  root.addEventListener("click", ({ target }) => {
    const value = /** @type {Element} */ (target)
      .closest(`[${attribute}]`)
      ?.getAttribute(attribute);
    if (typeof value === "string") handle(value);
  });
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`index.html has no #${id}`);
  return element;
}
