// An element's role.
import { ariaOf } from "./aria.js";
import { HTML, dom, is } from "./dom.js";
import { checked } from "./doubts.js";
import { findAncestor, parentOf } from "./flat.js";
import { sinkBehind } from "./keysinks.js";
import { perReading } from "./memo.js";
import { words } from "./text.js";
import { hasHandler } from "./traits.js";

/** @import { Aria } from "./aria.js" */

const TAG_ROLES = new Map(
  Object.entries({
    article: "article", aside: "complementary", blockquote: "blockquote", button: "button", canvas: "canvas",
    caption: "caption", dd: "definition", details: "group", dialog: "dialog", dt: "term", embed: "embed", fieldset: "group",
    figure: "figure", form: "form", frame: "iframe", h1: "heading", h2: "heading", h3: "heading", h4: "heading",
    h5: "heading", h6: "heading", hr: "separator", iframe: "iframe", li: "listitem", main: "main", menu: "list",
    meter: "meter", nav: "navigation", object: "embed", ol: "list", optgroup: "group", option: "option", output: "status",
    p: "paragraph", pre: "code", progress: "progressbar", search: "search", table: "table", td: "cell",
    textarea: "textbox", tr: "row", ul: "list", video: "video", audio: "audio",
  }),
);
const INPUT_ROLES = new Map(
  Object.entries({
    button: "button", checkbox: "checkbox", file: "button", image: "button", number: "spinbutton", radio: "radio",
    range: "slider", reset: "button", search: "searchbox", submit: "button",
  }),
);
const SUGGESTING = words("text search email url tel number");
const ARIA_ROLES = words(
  "alert alertdialog application article banner blockquote button caption cell checkbox code columnheader combobox " +
    "comment complementary contentinfo definition deletion dialog directory document emphasis feed figure form generic " +
    "grid gridcell group heading image img insertion link list listbox listitem log main mark marquee math menu menubar " +
    "menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation progressbar radio " +
    "radiogroup region row rowgroup rowheader scrollbar search searchbox sectionfooter sectionheader separator slider " +
    "spinbutton status strong subscript suggestion superscript switch tab table tablist tabpanel term textbox time " +
    "timer toolbar tooltip tree treegrid treeitem",
);
const SYNONYMS = new Map(Object.entries({ image: "img", directory: "list", presentation: "none" }));
/** Chromium takes an element that has one of these for what it is, whatever `role=none` says. */
const GLOBAL_ARIA = ["label", "labelledby", "describedby", "description", "controls", "owns", "live", "current", "keyshortcuts"];

export const NAMED_BY_CONTENT = words(
  "button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio " +
    "rowheader switch tab tooltip treeitem doc-backlink doc-biblioref doc-glossref doc-noteref",
);
export const CONTROLS = words(
  "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox slider " +
    "spinbutton switch tab textbox treeitem doc-backlink doc-biblioref doc-glossref doc-noteref",
);
export const RANGES = words("slider spinbutton progressbar meter scrollbar");

/** @type {(input: HTMLInputElement) => boolean} */
export const isToggle = (input) => input.type === "checkbox" || input.type === "radio";

/** @type {(input: HTMLInputElement) => boolean} */
export const isButtonInput = (input) => INPUT_ROLES.get(input.type) === "button";

/** @type {(element: Element) => boolean} The outermost element of some editable content. */
export const isEditor = (element) => {
  const parent = dom.parentElement(element);
  return Boolean(dom.isContentEditable(element)) && !(parent && dom.isContentEditable(parent));
};

/** @type {(element: Element) => boolean} */
export const isFocusable = (element) =>
  dom.matches(element, ":is([tabindex], a[href], area[href], button, input, select, textarea, summary, iframe):not(:disabled)") || isEditor(element);

/** @type {(aria: Aria) => string | undefined} The first word that is a role. */
const statedRole = (aria) => {
  const role = aria.role?.toLowerCase().split(/\s+/).find((word) => ARIA_ROLES.has(word) || /^(doc|graphics)-[a-z]+$/.test(word));
  return role && (SYNONYMS.get(role) ?? role);
};

/** @type {(row: Element) => boolean} An empty corner cell does not count. */
const hasDataCells = perReading((row) =>
  [...dom.children(row)].some((cell) => is(cell, "td") && (cell.childElementCount > 0 || /\S/.test(cell.textContent))),
);

/** @param {HTMLTableCellElement} cell */
function headerRole(cell) {
  if (cell.scope) return cell.scope.startsWith("row") ? "rowheader" : "columnheader";
  const row = cell.parentElement;
  const section = row && dom.parentElement(row);
  return row && hasDataCells(row) && !(section && is(section, "thead")) ? "rowheader" : "columnheader";
}

/** @type {(anchor: Element, attributes: string[]) => boolean} */
const takesClicks = (anchor, attributes) => hasHandler(anchor, "onclick", attributes) || hasHandler(anchor, "listener", []);

/** @type {(element: Element, tag: string, aria: Aria, attributes: string[]) => string} */
const nativeRole = (element, tag, aria, attributes) => {
  const isNamed = () => Boolean(aria.label?.trim()) || aria.labelledby !== undefined;
  switch (tag) {
    case "div":
      if (sinkBehind(element)) return "textbox";
      break;
    case "span":
      break;
    case "a":
    case "area":
      return attributes.includes("href") || attributes.includes("xlink:href") || takesClicks(element, attributes) ? "link" : "";
    case "input":
      if (!is(element, "input")) return "";
      return element.list && SUGGESTING.has(element.type) ? "combobox" : (INPUT_ROLES.get(element.type) ?? "textbox");
    case "select":
      return is(element, "select") ? (element.size > 1 || (element.multiple && element.size !== 1) ? "listbox" : "combobox") : "";
    case "img":
      return dom.getAttribute(element, "alt") === "" && !isNamed() && !attributes.includes("usemap") ? "" : "img";
    case "svg":
      return dom.querySelector(element, ":scope > title") || isNamed() ? "img" : "";
    case "th":
      return is(element, "th") ? checked(() => headerRole(element), element) : "";
    case "summary":
      return dom.matches(element, "details > summary:first-of-type") ? "button" : "";
    case "section":
      return isNamed() ? "region" : "";
    case "header":
    case "footer":
      if (findAncestor(parentOf(element), (outer) => dom.matches(outer, "article, aside, main, nav, section"))) return "";
      return tag === "header" ? "banner" : "contentinfo";
  }
  if (attributes.includes("contenteditable") && isEditor(element)) return "textbox";
  const role = TAG_ROLES.get(tag);
  return role && dom.namespaceURI(element) === HTML ? role : "";
};

/** @type {(element: Element, tag?: string, aria?: Aria, attributes?: string[]) => string} Empty if it has none. */
export const roleOf = (element, tag = dom.localName(element), aria = ariaOf(element), attributes = dom.getAttributeNames(element)) => {
  const stated = statedRole(aria);
  if (stated === "generic") return "";
  if (stated && stated !== "none") return stated;
  if (stated && !isFocusable(element) && !GLOBAL_ARIA.some((name) => name in aria)) return "";
  return nativeRole(element, tag, aria, attributes);
};
