// Chromium's time and memory for laying out a line grow faster than its length: 2 MB of JSON with some emoji stop a
// tab for minutes. So a text document with such a line is laid out in pieces. Its `innerText` stays what it was.
import { dom, isText } from "./dom.js";

const LONGEST_LINE = 50_000;
const PIECE = 600;
const IS_TEXT = /^text\/(?!html|xml)|json$|javascript$/;

/** @type {WeakSet<Node>} */
const pieces = new WeakSet();
/** @type {Element | null} */
let divided = null;

/** @type {(element: Element, parts: Node[]) => Node[]} Its text nodes, as if it had not been divided. */
export const undivided = (element, parts) =>
  element === divided ? parts.flatMap((part) => (pieces.has(part) ? [...dom.childNodes(part)] : [part])) : parts;

/** @type {(text: string, start: number) => number} At a line's end or after a comma if it can, and never in a surrogate pair. */
const endOfPiece = (text, start) => {
  const piece = text.slice(start, start + PIECE);
  if (piece.length < PIECE) return text.length;
  return start + (piece.lastIndexOf("\n") + 1 || piece.lastIndexOf(",") + 1 || PIECE - Number(/[\ud800-\udbff]$/.test(piece)));
};

/** @param {Text} node */
function divide(node) {
  const { data } = node;
  const boxes = [];
  for (let start = 0, end; start < data.length; start = end) {
    end = endOfPiece(data, start);
    const box = document.createElement("span");
    Object.assign(box.style, { display: "inline-block", width: "100%" });
    box.append(data.slice(start, end));
    pieces.add(box);
    boxes.push(box);
  }
  node.replaceWith(...boxes);
}

function divideLongLines() {
  const pre = document.querySelector("body > pre");
  const texts = pre ? [...dom.childNodes(pre)].filter(isText) : [];
  if (!divided && !texts.some(({ data }) => data.split("\n").some((line) => line.length > LONGEST_LINE))) return;
  divided = pre;
  texts.forEach(divide);
}

if (IS_TEXT.test(document.contentType) && document.readyState === "loading") {
  const observer = new MutationObserver(divideLongLines);
  observer.observe(document, { subtree: true, childList: true, characterData: true });
  document.addEventListener("DOMContentLoaded", () => {
    divideLongLines();
    observer.disconnect();
  });
}
