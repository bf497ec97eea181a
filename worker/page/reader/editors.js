// Text goes into and out of an editor through clipboard events of our own making. An editor takes pasted text as it
// is, where it would indent typed lines and close their brackets; and it copies its whole text, drawn or not. The
// system's clipboard has no part in it.
import { dom, is } from "./dom.js";
import { findAncestor, focusedElement, isWithin } from "./flat.js";
import { elementWithId } from "./identity.js";
import { drawsOnlyLinesInView, isKeySink } from "./keysinks.js";
import { Refusal } from "./resolve.js";
import { isEditor } from "./roles.js";
import { nextFrame, nextTurn, now } from "./time.js";
import { editorText } from "./values.js";

const LONGEST_PASTE = 2000;

/** @type {(id: number) => Element} The element in it that has the focus. */
const focusIn = (id) => {
  const editor = elementWithId(id);
  const focused = focusedElement();
  if (!editor || !dom.isConnected(editor)) throw new Refusal("gone");
  if (!focused || !(isWithin(focused, editor) || (isEditor(focused) && isWithin(editor, focused)))) throw new Refusal("no_focus", focused);
  return focused;
};

/** @type {(target: Element, type: string, clipboardData: DataTransfer) => boolean} Whether the page has dealt with it. */
const sendClipboardEvent = (target, type, clipboardData) =>
  !dom.dispatchEvent(target, new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));

/** @type {(editor: Element, drawn: string) => Promise<void>} An editor may paste later, and give that up at the next key. */
const untilRedrawn = async (editor, drawn) => {
  const end = now() + LONGEST_PASTE;
  while (dom.isConnected(editor) && editorText(editor) === drawn && now() < end) await nextFrame();
};

/** @type {(text: string) => string} */
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/** @type {(line: string) => string} With no-break spaces where plain ones would collapse, as the browser types them. */
const spaced = (line) => escaped(line).replace(/^ | $|(?<= ) /g, "&nbsp;").replace(/\t+/g, '<span style="white-space:pre">$&</span>');

/** @type {(text: string) => string} */
const asParagraphs = (text) => text.split("\n").map((line) => `<p style="white-space:pre-wrap">${escaped(line) || "<br>"}</p>`).join("");

/** @type {(field: Element, text: string) => boolean} In one edit: the browser types each line as an edit of its own. */
export const insertLines = (field, text) => {
  const keepsBreaks = is(field, "textarea") || dom.getAttribute(field, "contenteditable") === "plaintext-only";
  const tag = dom.querySelector(field, ":scope > p") ? "p" : "div";
  const markup = keepsBreaks ? escaped(text) : text.split("\n").map((line) => `<${tag}>${spaced(line) || "<br>"}</${tag}>`).join("");
  return document.execCommand("insertHTML", false, markup);
};

/** @type {(editor: Element, text: string, markup: string) => Promise<void>} In place of all that it holds. */
export const pasteMarkup = async (editor, text, markup) => {
  dom.focus(editor);
  if (!isWithin(focusedElement(), editor)) return;
  getSelection()?.selectAllChildren(editor);
  await nextFrame();
  const data = new DataTransfer();
  data.setData("text/plain", text);
  data.setData("text/html", markup);
  if (!text) document.execCommand("delete");
  else if (!sendClipboardEvent(editor, "paste", data)) document.execCommand("insertHTML", false, markup);
};

/** @type {WeakMap<Element, string>} What each editor last copied. It is forgotten when anything may have edited that. */
const wholeTexts = new WeakMap();

/** @type {(editor: Element) => string | null} Of one that draws only some lines. Null if that is not known. */
export const wholeTextOf = (editor) => wholeTexts.get(editor) ?? null;

/** @param {Event} event */
export function forgetWholeText(event) {
  const isMove = event instanceof KeyboardEvent && (/^(Arrow|Page|Home|End|Escape|Control|Meta|Shift|Alt)/.test(event.key) || (event.key === "a" && (event.ctrlKey || event.metaKey)));
  const focused = focusedElement();
  if (focused && !isMove) wholeTexts.delete(focused);
}

/** What `fields.py` asks for. */
export const editorMethods = {
  /** @param {number} id Null if it has left the page. */
  async drawnText(id) {
    await nextTurn();
    const editor = elementWithId(id);
    if (!editor || !dom.isConnected(editor)) return null;
    return { text: editorText(editor).toWellFormed(), isVirtual: drawsOnlyLinesInView(editor) };
  },

  /** @param {number} id Again, whatever it is called by now: an editor may put the caret's place into its name. */
  focusEditor(id) {
    const editor = elementWithId(id);
    if (editor && !isWithin(focusedElement(), editor)) dom.focus(findAncestor(editor, isEditor) ?? editor);
    focusIn(id);
    if (editor && !isKeySink(editor)) getSelection()?.selectAllChildren(editor);
  },

  /** @param {{id: number, text: string, way: "text" | "markup" | "edit"}} request False if it is left to the keyboard. */
  async paste({ id, text, way }) {
    await nextTurn(); // Editors learn of a new selection through an event.
    await nextFrame(); // What the last keys have changed must not be taken for the paste.
    const target = focusIn(id);
    const drawn = editorText(target);
    const data = new DataTransfer();
    data.setData("text/plain", text);
    if (way === "markup") data.setData("text/html", asParagraphs(text));
    if (way === "edit" || !sendClipboardEvent(target, "paste", data)) return !isKeySink(target) && insertLines(target, text);
    if (drawn !== text) await untilRedrawn(target, drawn);
    return true;
  },

  /** @param {number} id Its text, all of which must be selected. Null if it does not tell. */
  async copy(id) {
    await nextFrame();
    const target = focusIn(id);
    const data = new DataTransfer();
    sendClipboardEvent(target, "copy", data);
    // An editor may leave the copying to the browser, by selecting its text in the textarea.
    const selected = is(target, "textarea") ? target.value.slice(target.selectionStart, target.selectionEnd) : "";
    const text = data.types.includes("text/plain") ? data.getData("text/plain") : selected || null;
    const whole = text?.replace(/\r\n/g, "\n").toWellFormed() ?? null;
    if (whole !== null) wholeTexts.set(target, whole);
    return whole;
  },
};
