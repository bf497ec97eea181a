// Building and updating elements. Whatever came from a page or an agent is only ever set as text.

export const part = (id) => document.getElementById(id);
export const fromTemplate = (id) => part(id).content.firstElementChild.cloneNode(true);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

/** Only if it differs, or a screen reader would say it again and a selection would be lost. */
export function setText(element, text) {
  const written = String(text ?? "");
  if (element.textContent !== written) element.textContent = written;
}

/** Sets the text of each part of an element, by its class. */
export function fill(element, texts) {
  for (const [name, text] of Object.entries(texts)) setText(element.querySelector(`.${name}`), text);
}

export function setClass(element, name) {
  if (element.className !== name) element.className = name;
}

/** Gives `parent` a child for each item, and keeps those that it has, with their focus and pictures. */
export function drawList(parent, items, { key, create, draw, remove = () => {} }) {
  const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const wanted = new Set(items.map((item) => String(key(item))));
  for (const [name, child] of old) {
    if (wanted.has(name)) continue;
    remove(child);
    child.remove();
  }
  let next = parent.firstElementChild;
  for (const item of items) {
    const name = String(key(item));
    const child = old.get(name) ?? create(item);
    child.dataset.key = name;
    draw(child, item);
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
