// A Playwright selector engine, by which Playwright and the reader hand each other elements.
import { connect } from "./channel.js";

const ask = connect(SETTINGS.selectorKey, "selectors", {});

/**
 * `searchN`, at the end of a selector, tells the reader of each match. Anything else is a ticket that the reader gave.
 * @param {Node} root
 * @param {string} body
 * @returns {Node[]}
 */
export function queryAll(root, body) {
  if (!body.startsWith("search")) return ask("reader", "redeem", body)?.nodes ?? [];
  ask("reader", "matched", body, [root]);
  return [root];
}
