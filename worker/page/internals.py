"""What Chromium knows of a page, and no script can find out: closed shadow roots, and `ElementInternals`."""

from .devtools import Json, Remote

LEVELS_AT_ONCE = 50
"""The protocol refuses a message that nests a few hundred levels deep."""
_NO_ROLES = {"generic", "none"}
_ARIA_PROPERTIES = {
    "checked", "disabled", "expanded", "invalid", "level", "pressed", "readonly", "required", "selected", "valuemax",
    "valuemin", "valuetext",
}  # fmt: skip


async def closed_shadow_roots(remote: Remote) -> list[int]:
    """Their node ids. The markup is asked for first, since it costs a tenth of the tree and most pages have none."""
    markup = await remote.send("DOM.getOuterHTML", {"objectId": remote.document, "includeShadowDOM": True})
    if 'shadowrootmode="closed"' not in markup["outerHTML"]:
        return []
    roots: list[int] = []
    unread: list[Json] = [{"objectId": remote.document}]
    while unread:
        nodes = [
            (await remote.send("DOM.describeNode", {**unread.pop(), "depth": LEVELS_AT_ONCE, "pierce": True}))["node"]
        ]
        while nodes:
            node = nodes.pop()
            if node.get("shadowRootType") == "user-agent":
                continue
            if node.get("childNodeCount") and "children" not in node:
                unread.append({"backendNodeId": node["backendNodeId"]})
                continue
            if node.get("shadowRootType") == "closed":
                roots.append(node["backendNodeId"])
            nodes += [*node.get("children", ()), *node.get("shadowRoots", ())]
    return roots


async def aria_of(remote: Remote, element: str) -> dict[str, str]:
    """As an author would have written it, by names such as `role` and `checked`."""
    tree = await remote.send("Accessibility.getPartialAXTree", {"objectId": element, "fetchRelatives": False})
    node = tree["nodes"][0]
    if node.get("ignored") or node["role"]["value"] in _NO_ROLES:
        return {}
    aria = {"role": node["role"]["value"], "label": node.get("name", {}).get("value", "")}
    if "value" in node:
        aria["valuenow"] = str(node["value"]["value"])
    for each in node.get("properties", ()):
        value = each["value"].get("value")
        if each["name"] in _ARIA_PROPERTIES:
            aria[each["name"]] = str(value).lower() if isinstance(value, bool) else str(value)
    return aria
