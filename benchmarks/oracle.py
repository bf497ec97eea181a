"""Chromium's own account of a page: the controls in its accessibility tree, and the text that it has laid out.

Nothing here uses the reader, or its rules.
"""

import itertools
import json
from dataclasses import dataclass, field

import httpx2
import websockets

CONTROLS = {
    "button", "checkbox", "combobox", "link", "listbox", "menuitem", "menuitemcheckbox", "menuitemradio", "option",
    "radio", "searchbox", "slider", "spinbutton", "switch", "tab", "textbox", "treeitem",
}  # fmt: skip
ARIA_ROLES = {
    "DisclosureTriangle": "button",
    "DisclosureTriangleGrouped": "button",
    **dict.fromkeys(("ColorWell", "Date", "DateTime", "InputTime"), "textbox"),
}
"""For those that Chromium has a name of its own for."""
STYLES = ("visibility", "opacity", "overflow-x", "overflow-y", "position", "pointer-events", "content-visibility", "transform", "font-size")  # fmt: skip
Box = tuple[float, float, float, float]


@dataclass(eq=False)
class Node:
    """One of the DOM's, as it is drawn."""

    tag: str
    attributes: dict[str, str]
    parent: "Node | None"
    pseudo: str = ""
    box: Box | None = None
    style: dict[str, str] = field(default_factory=dict)
    text: str = ""

    def lineage(self):
        node = self
        while node:
            yield node
            node = node.parent


@dataclass
class Control:
    role: str
    name: str
    states: dict[str, str]
    node: Node


@dataclass
class Account:
    controls: list[Control]
    dialogs: dict[Node, bool]
    """With whether Chromium takes each for modal."""
    nodes: list[Node]
    viewport: tuple[float, float]


async def ask_chromium(port: int, url: str) -> Account:
    """About the tab that shows this address."""
    async with httpx2.AsyncClient(trust_env=False) as client:
        targets = (await client.get(f"http://127.0.0.1:{port}/json")).json()
    address = next(each for each in targets if each["type"] == "page" and each["url"].startswith(url))
    numbers = itertools.count(1)
    async with websockets.connect(address["webSocketDebuggerUrl"], max_size=None, proxy=None) as socket:

        async def send(method, **params):
            await socket.send(json.dumps({"id": (number := next(numbers)), "method": method, "params": params}))
            while (answer := json.loads(await socket.recv())).get("id") != number:
                pass
            return answer["result"]

        layout = await send("DOMSnapshot.captureSnapshot", computedStyles=STYLES)
        frames = [layout["strings"][document["frameId"]] for document in layout["documents"]]
        trees = [(await send("Accessibility.getFullAXTree", frameId=frame))["nodes"] for frame in frames]
        viewport = (await send("Page.getLayoutMetrics"))["cssLayoutViewport"]
    nodes, by_id = _read_layout(layout)
    controls = [control for tree in trees for each in tree if (control := _read_control(each, by_id))]
    dialogs = {
        by_id[each["backendDOMNodeId"]]: bool(_properties(each).get("modal"))
        for tree in trees
        for each in tree
        if not each["ignored"] and each["role"]["value"] in ("dialog", "alertdialog")
    }
    return Account(controls, dialogs, nodes, (viewport["clientWidth"], viewport["clientHeight"]))


def _read_layout(snapshot) -> tuple[list[Node], dict[int, Node]]:
    strings = snapshot["strings"]
    drawn, by_id, owners = [], {}, {}
    for number, document in enumerate(snapshot["documents"]):
        columns, layout, nodes = document["nodes"], document["layout"], []
        pseudos = dict(zip(columns["pseudoType"]["index"], columns["pseudoType"]["value"], strict=True))
        for index, parent in enumerate(columns["parentIndex"]):
            words = [strings[each] if each >= 0 else "" for each in columns["attributes"][index]]
            attributes = dict(zip(words[::2], words[1::2], strict=True))
            tag = strings[columns["nodeName"][index]].lower()
            node = Node(tag, attributes, nodes[parent] if parent >= 0 else owners.get(number))
            node.pseudo = strings[pseudos[index]] if index in pseudos else ""
            nodes.append(by_id.setdefault(columns["backendNodeId"][index], node))
        frames = columns["contentDocumentIndex"]
        owners |= {inner: nodes[index] for index, inner in zip(frames["index"], frames["value"], strict=True)}
        for row, index in enumerate(layout["nodeIndex"]):
            node, (x, y, width, height) = nodes[index], layout["bounds"][row]
            node.box = node.box or (x - document["scrollOffsetX"], y - document["scrollOffsetY"], width, height)
            node.style = node.style or dict(
                zip(STYLES, (strings[each] for each in layout["styles"][row]), strict=False)
            )
            node.text += strings[layout["text"][row]] if layout["text"][row] >= 0 else ""
        drawn += nodes
    return drawn, by_id


def _properties(entry):
    return {each["name"]: each["value"].get("value") for each in entry.get("properties", ())}


def _read_control(entry, nodes: dict[int, Node]) -> Control | None:
    # The parts of a date field or a video player are not in the DOM.
    node = nodes.get(entry.get("backendDOMNodeId"))
    if entry["ignored"] or not node:
        return None
    properties = _properties(entry)
    role = ARIA_ROLES.get(entry["role"]["value"], entry["role"]["value"])
    if role == "generic" and node.attributes.get("contenteditable") in ("", "true", "plaintext-only"):
        role = "textbox"
    if role not in CONTROLS:
        return None
    states = {name: "" for name in ("disabled", "readonly", "required", "selected") if properties.get(name)}
    # The protocol reports these two for some roles only. For the others, the markup is the judge.
    for name, roles in (("readonly", {"textbox"}), ("required", {"textbox", "combobox", "listbox", "spinbutton"})):
        is_native = node.tag == "input" and name in node.attributes and role != "slider"
        if role not in roles and (is_native or node.attributes.get(f"aria-{name}") == "true"):
            states[name] = ""
    for name in ("checked", "pressed", "invalid"):
        if properties.get(name, "false") != "false":
            states[name] = "mixed" if properties[name] == "mixed" else ""
    if "expanded" in properties:
        states["expanded" if properties["expanded"] else "collapsed"] = ""
    if role == "slider":
        states |= {end: f"{properties.get(f'value{end}', 0):g}" for end in ("min", "max")}
    if description := entry.get("description", {}).get("value", "").strip():
        states["description"] = description
    return Control(role, entry.get("name", {}).get("value", ""), states, node)


def why_unseen(node: Node, viewport: tuple[float, float]) -> str:
    """Empty if a person can see it, or can scroll to it."""
    position = ""
    for outer in node.lineage():
        if not outer.style or outer.tag in ("#text", "#document", "html", "body"):
            continue
        x, y, width, height = outer.box
        style = outer.style
        escapes = position == "fixed" or (position == "absolute" and style["position"] == "static" and style["transform"] == "none")  # fmt: skip
        is_cut = (style["overflow-x"] != "visible" and width < 0.5) or (style["overflow-y"] != "visible" and height < 0.5)  # fmt: skip
        if outer is not node and not escapes and (is_cut or style["content-visibility"] == "hidden"):
            return "clipped"
        if style["transform"].startswith("matrix(0, 0, 0,"):
            return "clipped"
        if style["position"] == "fixed" and (x + width <= 0 or y + height <= 0 or x >= viewport[0] or y >= viewport[1]):
            return "off-screen"
        if style["opacity"] == "0" and style["pointer-events"] == "none":
            return "transparent"
        if not escapes:
            position = style["position"]
    return ""


def is_legible(node: Node, viewport: tuple[float, float]) -> bool:
    """Whether it is text that is drawn, and not hidden by one of the usual tricks."""
    if not (node.text.strip() and node.box and node.box[2] >= 1 and node.box[3] >= 1) or node.pseudo == "marker":
        return False
    if node.style["visibility"] != "visible" or why_unseen(node, viewport):
        return False
    boxes = [outer for outer in node.lineage() if outer.style and outer.tag != "#text"]
    is_tiny = any(outer.style["overflow-x"] != "visible" and min(outer.box[2:]) <= 1 and outer.tag not in ("html", "body") for outer in boxes)  # fmt: skip
    return not is_tiny and node.box[0] > -1000 and all(outer.style["opacity"] != "0" for outer in boxes)
