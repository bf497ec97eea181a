// Walks the page into a tree of what a person can perceive. A node's children are nodes and runs of text.
import { dom, is, isElement, isText, rootOf } from "./dom.js";
import { doubt, gatherChecksIn } from "./doubts.js";
import { codeDrawnIn, numberBeside, textOfCode } from "./drawncode.js";
import { finishNode } from "./finish.js";
import { shadowOf } from "./flat.js";
import { markerOf } from "./generated.js";
import { endReading, validSince } from "./kept.js";
import { LEAF_TAGS, fillLeaf, isLargerThan, showsFallback, unboxedNode } from "./leaves.js";
import { forgetReading, perReading } from "./memo.js";
import { nameOf, readText, statedName } from "./names.js";
import { makeNode } from "./nodes.js";
import { isPdf } from "./pdf.js";
import { Prose } from "./prose.js";
import { CONTROLS, NAMED_BY_CONTENT, isEditor, isToggle, roleOf } from "./roles.js";
import { isShown, partsOf, showsText, sightOf, visibleRoots } from "./sight.js";
import { catchUpWithPage } from "./staleness.js";
import { disablesContent, state, statesOf } from "./states.js";
import { essence, withoutMarks, words } from "./text.js";
import { catchUpWithProbe, hasHandler } from "./traits.js";

/** @import { DrawnCode } from "./drawncode.js" */
/** @import { Keeper, Start } from "./kept.js" */
/** @import { TreeNode } from "./nodes.js" */
/** @import { Sight } from "./sight.js" */

/** Below this depth, only controls and text get lines. Each level costs every line under it two bytes. */
const DEEPEST_CONTAINER = 60;
const DEEPEST_CLICKABLE = 80;
const DEEPEST_NODE = 100;
/** They have states that no attribute shows, or depend on another element. */
const NEVER_KEPT = new Set([...LEAF_TAGS, ...words("option label caption object canvas")].filter((tag) => tag !== "img"));

/** Gathers the children of one node. */
class Children {
  #prose = new Prose();
  /** A name that the text being gathered has gone into, and so need not be shown again. */
  spoken = "";

  /** @param {TreeNode[]} nodes */
  constructor(nodes) {
    this.nodes = nodes;
  }

  /** @param {Text} node @param {Sight} sight */
  addText(node, sight) {
    this.#prose.add(node, sight);
  }

  /** @param {Sight} sight */
  addBreak(sight) {
    this.#prose.addBreak(sight);
  }

  endText() {
    const { source } = this.#prose;
    const text = this.#prose.take();
    const becameName = this.spoken && text === withoutMarks(text) && this.spoken.includes(essence(text));
    if (text && !becameName) this.nodes.push(makeNode(source, "text", "", text));
  }
}

/**
 * An element whose parts are being walked. The walk keeps its own stack, since a page may nest deeper than calls can.
 * @typedef {object} Visit
 * @property {Sight} sight
 * @property {Node[]} parts
 * @property {number} next
 * @property {TreeNode | null} node Null if it has no line, and its parts go to its parent's.
 * @property {Children} children
 * @property {string} outerSpoken
 * @property {boolean} pointer
 * @property {boolean} disabled
 * @property {number} depth
 * @property {DrawnCode | null} code That of the editor which it lies in.
 * @property {boolean} inValue Its text is shown as that editor's value.
 * @property {number} since The oldest reading that holds for what is in it.
 * @property {Start | null} start Null if it is not to be kept.
 * @property {string} setting What its children take over from it, once that has been asked for.
 */

/** @type {(visit: Visit) => string} */
const settingIn = (visit) => {
  const { sight, pointer, disabled, depth, children } = visit;
  const isUnboxed = sight.unboxed || sight.tag === "canvas";
  visit.setting ||= `${+pointer}${+disabled}${+sight.faded}${+sight.ariaHidden}${+isUnboxed} ${sight.clip} ${sight.shift} ${depth} ${children.spoken}`;
  return visit.setting;
};

/** @type {(control: Element) => string} */
const spokenName = perReading((control) => essence(nameOf(control)));

/**
 * While a popup puts a label under `aria-hidden`, a hidden copy of its text counts too. The pane is still the same one.
 * @type {(name: string, sight: Sight) => string}
 */
const saidOnce = (name, { element, aria }) => {
  const half = name.slice(0, name.length >> 1);
  const label = aria.labelledby && name === `${half} ${half}` && rootOf(element).getElementById(aria.labelledby);
  return label && readText(label) === half ? half : name;
};

/** @type {(field: TreeNode, sight: Sight, code: DrawnCode) => TreeNode[]} */
const finishEditor = (field, sight, code) => {
  const text = textOfCode(code);
  field.text = text;
  const finished = finishNode(field, sight);
  // Other text in its box, such as a message, is not its value.
  if (field.text !== text) field.children.unshift(makeNode(null, "text", "", field.text));
  field.text = text;
  const first = Number(numberBeside(code, code.lines[0]));
  if (first > 1) field.states += state("line", first);
  return finished;
};

class Walk {
  /** @type {Set<Element>} Those whose labels, or drawn lines, have given up their text. */
  labelled = new Set();
  /** @type {Set<Element>} */
  lined = new Set();

  /** How many elements it has read, as opposed to reused. */
  entered = 0;

  /**
   * @param {Set<Element>} unlined Controls that have a box, but are known to get no line.
   * @param {Keeper | null} keeper
   */
  constructor(unlined, keeper) {
    this.unlined = unlined;
    this.keeper = keeper;
  }

  /** @param {Element} root @param {TreeNode[]} nodes */
  run(root, nodes) {
    const children = new Children(nodes);
    const first = this.#reuseOrEnter(root, null, children);
    const stack = first ? [first] : [];
    while (stack.length) {
      const visit = stack[stack.length - 1];
      const part = visit.parts[visit.next++];
      if (!part) {
        stack.pop();
        this.#leave(visit, stack.at(-1)?.children ?? children);
      } else if (isElement(part)) {
        const inner = this.#reuseOrEnter(part, visit, visit.children);
        if (inner) stack.push(inner);
      } else if (isText(part) && showsText(visit.sight) && !visit.inValue) {
        visit.children.addText(part, visit.sight);
      }
    }
    children.endText();
  }

  /** @type {(element: Element, outer: Visit | null, siblings: Children) => Visit | null} Null if it has no parts to walk. */
  #reuseOrEnter(element, outer, siblings) {
    const { keeper } = this;
    if (!keeper) return this.#enter(element, outer, siblings);
    const since = validSince(element, outer?.since ?? 0);
    const setting = outer ? settingIn(outer) : "";
    const nodes = keeper.reuse(element, since, setting);
    if (nodes) {
      siblings.endText();
      for (const node of nodes) siblings.nodes.push(node);
      return null;
    }
    const start = since < Infinity ? keeper.start(setting) : null;
    const isHost = shadowOf(element) !== undefined;
    if (isHost || keeper.unsteady.has(element)) doubt();
    const visit = this.#enter(element, outer, siblings);
    if (!visit) return null;
    visit.start = start;
    // The styles in a shadow root, and the lines of an editor, are not followed.
    visit.since = isHost || visit.code ? Infinity : since;
    return visit;
  }

  /** @type {(element: Element, outer: Visit | null, siblings: Children) => Visit | null} */
  #enter(element, outer, siblings) {
    this.entered++;
    const sight = sightOf(element, outer?.sight ?? null);
    if (!sight) return null;
    const { tag, aria, attributes } = sight;
    if (NEVER_KEPT.has(tag) || attributes.includes("usemap")) doubt();
    if (tag === "br") {
      siblings.addBreak(sight);
      return null;
    }
    const pointer = sight.style.cursor === "pointer";
    const disabled = Boolean(outer?.disabled) || disablesContent(element, tag, aria);
    const depth = outer?.depth ?? 0;
    const code = (sight.inline ? null : this.#codeIn(element)) ?? outer?.code ?? null;
    const inValue = code !== null && (Boolean(outer?.inValue) || code.lines.includes(element) || code.numbers.includes(element));
    /** @type {Visit} */
    const visit = { sight, parts: [], next: 0, node: null, children: siblings, outerSpoken: siblings.spoken, pointer, disabled, depth, code, inValue, since: 0, start: null, setting: "" };

    const control = tag === "label" && is(element, "label") ? element.control : null;
    const labels = control !== null && this.#enterLabel(control, visit);
    if (tag === "legend" || tag === "caption") this.#enterCaption(visit, outer);

    const role = this.#roleOf(sight, depth);
    const isRoot = tag === "html" || tag === "body" || tag === "slot";
    // A box that listens is mostly one that hears its controls' clicks. Words that listen are themselves a control.
    const listens = sight.inline && hasHandler(element, "listener", []);
    const invites = (pointer && !outer?.pointer) || listens || hasHandler(element, "onclick", attributes) || (attributes.includes("draggable") && dom.getAttribute(element, "draggable") === "true");
    const clickable = invites && sight.visible && !CONTROLS.has(role) && !labels && !isRoot && depth < DEEPEST_CLICKABLE;
    const isLeaf = LEAF_TAGS.has(tag) || (tag === "object" && !showsFallback(element));
    if (!role && !clickable && isLeaf) return null;

    const isNamed = aria.label !== undefined && showsText(sight) && !sight.ariaHidden;
    const isPlain = sight.inline || isRoot || tag === "label" || depth >= DEEPEST_CONTAINER;
    if (!role && !clickable && !(isNamed && depth < DEEPEST_CONTAINER) && isPlain) {
      if (!sight.inline) siblings.endText();
      visit.parts = partsOf(sight);
      return visit;
    }

    siblings.endText();
    const node = (visit.node = this.#makeNode(sight, role, clickable, disabled));
    if (clickable && pointer) node.states += " [cursor=pointer]";
    if (node.control) sight.faded = false;
    if (node.control) visit.inValue = false;
    const number = code && clickable && numberBeside(code, element);
    if (number) node.states += state("line", Number(number));
    if (node.control || NAMED_BY_CONTENT.has(role)) sight.shift = "";
    visit.children = new Children(node.children);
    visit.children.spoken = node.control || NAMED_BY_CONTENT.has(role) ? "" : siblings.spoken;
    visit.depth += role || clickable ? 1 : 0.5;
    if (isLeaf) return fillLeaf(node, sight) ? visit : null;
    if (tag === "canvas") {
      if (!isLargerThan(element, 16)) return null;
      node.states += " [pixels]";
    }
    visit.parts = partsOf(sight);
    return visit;
  }

  /** @type {(surface: Element) => DrawnCode | null} */
  #codeIn(surface) {
    const code = codeDrawnIn(surface);
    if (!code || this.unlined.has(code.field) || roleOf(code.field) !== "textbox") return null;
    this.labelled.add(code.field);
    return code;
  }

  /** @type {(sight: Sight, depth: number) => string} */
  #roleOf(sight, depth) {
    const { element, tag, aria, attributes } = sight;
    if (!sight.visible || depth >= DEEPEST_NODE) return "";
    const role = tag === "body" && isEditor(element) ? "textbox" : roleOf(element, tag, aria, attributes);
    if (CONTROLS.has(role)) return role;
    if (sight.faded || sight.clip || (role === "embed" && tag === "object" && showsFallback(element))) return "";
    // Pictures that are hidden from screen readers are decoration.
    if (sight.ariaHidden && (role === "img" || role === "separator")) return "";
    return depth < DEEPEST_CONTAINER || LEAF_TAGS.has(tag) ? role : "";
  }

  /** @type {(sight: Sight, role: string, clickable: boolean, disabled: boolean) => TreeNode} */
  #makeNode(sight, role, clickable, disabled) {
    const { element, tag, aria } = sight;
    const isControl = CONTROLS.has(role);
    const mayBeNamed = role ? tag !== "td" && tag !== "tr" && tag !== "li" && tag !== "p" : false;
    const hasName = mayBeNamed || ((aria.label !== undefined || aria.labelledby !== undefined) && (showsText(sight) || clickable));
    const name = isControl ? nameOf(element, tag, aria, role) : hasName ? saidOnce(statedName(element, tag, aria), sight) : "";
    const node = makeNode(element, role || "generic", name);
    node.control = isControl || clickable;
    if (role || clickable || name) node.states = statesOf(sight, role, name, disabled);
    const marker = sight.display === "list-item" && tag !== "summary" && showsText(sight) && markerOf(element, sight.style);
    if (marker) node.states += state("marker", marker);
    return node;
  }

  /** @type {(control: HTMLElement, visit: Visit) => boolean} Whether the control's line stands for the label. */
  #enterLabel(control, { sight, children, disabled }) {
    children.endText();
    const hasLine = isShown(control) && roleOf(control) !== "" && !this.unlined.has(control);
    // The page has hidden the real control, and styled its label in its place.
    const standsIn = !hasLine && is(control, "input") && (isToggle(control) || control.type === "file") && showsText(sight);
    if (standsIn && !this.lined.has(control)) {
      const node = unboxedNode(control, roleOf(control), disabled);
      if (control.type === "file") node.states += " [type=file]";
      children.nodes.push(node);
      this.lined.add(control);
    }
    if (!hasLine && !standsIn) return false;
    this.labelled.add(control);
    children.spoken = spokenName(control);
    return true;
  }

  /** @type {(visit: Visit, outer: Visit | null) => void} */
  #enterCaption({ children }, outer) {
    children.endText();
    if (outer?.node?.name) children.spoken = essence(outer.node.name);
  }

  /** @type {(visit: Visit, siblings: Children) => void} */
  #leave({ sight, node, children, outerSpoken, code, start }, siblings) {
    if (node || !sight.inline || children.spoken !== outerSpoken) children.endText();
    siblings.spoken = outerSpoken;
    if (!node) return;
    if (node.role !== "generic" && this.lined.has(sight.element)) return;
    if (node.role !== "generic" && (node.control || node.name)) this.lined.add(sight.element);
    const holdsCode = code?.field === sight.element && code.lines.length > 0;
    const finished = holdsCode ? finishEditor(node, sight, code) : finishNode(node, sight);
    for (const each of finished) siblings.nodes.push(each);
    if (start) this.keeper?.keep(sight.element, start, finished);
  }
}

/** @typedef {{root: TreeNode, entered: number, obstacle: string}} Tree `obstacle` is why nothing is kept of it. */

/** @returns {Tree} */
export function buildTree() {
  forgetReading();
  catchUpWithProbe();
  if (isPdf()) {
    const pdf = { ...makeNode(document.documentElement, "document", "PDF"), states: " [pdf]" };
    return { root: { ...makeNode(null, ""), children: [pdf] }, entered: 1, obstacle: "a PDF" };
  }
  const { keeper, obstacle } = catchUpWithPage();
  gatherChecksIn(keeper?.checks ?? null);
  try {
    return { ...walkPage(keeper), obstacle };
  } finally {
    gatherChecksIn(null);
    endReading();
  }
}

/** @param {Keeper | null} keeper */
function walkPage(keeper) {
  /** @type {Set<Element>} */
  const unlined = new Set();
  for (;;) {
    const root = makeNode(null, "");
    const walk = new Walk(unlined, keeper);
    for (const element of visibleRoots()) walk.run(element, root.children);
    // A label comes before its control, and may have given up its text for a line that never came.
    const missing = [...walk.labelled].filter((control) => !walk.lined.has(control) && !unlined.has(control));
    if (!missing.length) return { root, entered: walk.entered };
    for (const control of missing) unlined.add(control);
  }
}
