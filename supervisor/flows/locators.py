"""A flow's texts and targets as a script's expressions and Playwright locators."""

import json
from urllib.parse import urlsplit

from ...shared.traces import Aim, FlowTarget
from .flow import Flow, Secret
from .languages import Code, Language
from .placeholders import OPEN, pieces

_NO_ROLES = ("", "generic", "text", "iframe", "embed")
_CELL_ROLES = ("cell", "gridcell", "rowheader")
_CELLS = "td, th, [role=cell], [role=gridcell], [role=rowheader]"
_RECORD_ROLES = ("row", "listitem", "option", "treeitem", "article")


class Locators:
    def __init__(self, language: Language, flow: Flow, *, inlines_values: bool) -> None:
        self._language = language
        self._flow = flow
        self._inlines_values = inlines_values

    def _value(self, name: str) -> Code | str:
        usual = self._flow.parameters[name]
        if isinstance(usual, Secret):
            return self._language.helper("secret", usual.secret, name)
        return (usual or "") if self._inlines_values else Code(f"values[{self._language.literal(name)}]")

    def _parts(self, template: str) -> list[Code | str | None]:
        parts: list[Code | str | None] = []
        for text, name in pieces(template):
            parts += [text] if text else []
            parts += [None] if name == OPEN else [self._value(name)] if name else []
        return parts

    def text(self, template: str, *, is_url: bool = False) -> Code:
        parts = [part for part in self._parts(template) if part is not None]
        if is_url and len(parts) > 1:
            parts = [
                Code(self._language.URL_QUOTING.format(each)) if isinstance(each, Code) else each for each in parts
            ]
        return Code(" + ".join(map(self._language.literal, parts or [""])))

    def pattern(self, template: str) -> Code:
        return self._language.helper("like", *self._parts(template))

    def _words(self, template: str) -> tuple[Code, bool | None]:
        """With whether they are exact."""
        return (self.pattern(template), None) if None in self._parts(template) else (self.text(template), True)

    def _by_text(self, scope: str, template: str) -> Code:
        words, exact = self._words(template)
        return self._language.call(scope, "get_by_text", words, exact=exact)

    def _by_role(self, scope: str, role: str, name: str = "") -> Code:
        words, exact = self._words(name) if name else (None, None)
        return self._language.call(scope, "get_by_role", role, name=words, exact=exact)

    def _own(self, scope: str, target: FlowTarget) -> Code:
        """By what it is itself."""
        call = self._language.call
        if target.role in _NO_ROLES:
            words = target.name or target.text
            found = self._by_text(scope, words) if words else call(scope, "locator", "*")
            return (
                call(found, "or_", call(scope, "get_by_label", self.text(words), exact=True)) if target.name else found
            )
        found = self._by_role(scope, target.role, target.name)
        if target.text:
            return call(found, "filter", has_text=self.pattern(target.text))
        if target.role == "textbox" and not target.name:
            unnamed = call(scope, "get_by_role", "textbox", name="", exact=True)
            return call(unnamed, "or_", call(scope, "locator", "[contenteditable=true]"))
        return found

    def _frame(self, aim: Aim) -> Code:
        scope = Code("page")
        for name, url in aim.frames:
            quoted = json.dumps(name, ensure_ascii=False)
            selectors = [f"iframe[{attribute}={quoted}]" for attribute in ("title", "aria-label", "name") if name]
            if url.startswith("http") and (file := urlsplit(url).path.rpartition("/")[2]) and not name:
                selectors.append(f"iframe[src*={json.dumps(file)}]")
            scope = self._language.call(scope, "frame_locator", ", ".join(selectors) or "iframe")
        return scope

    def _cell(self, row: Code, column: str, aim: Aim) -> Code:
        if not column or column not in aim.headers:
            return row
        cells = self._language.call(row, "locator", _CELLS)
        return self._language.call(cells, "nth", aim.headers.index(column))

    def locator(self, target: FlowTarget, aim: Aim) -> Code:
        language = self._language
        call = language.call
        root = scope = self._frame(aim)
        if target.selector:
            return call(root, "locator", self.text(target.selector))
        places = [self._by_role(root, role, name) for role, name in target.within.items() if role not in _NO_ROLES]
        scope = places.pop(0) if places else root
        if labels := target.record_labels:
            is_plain = aim.record_role in _RECORD_ROLES
            scope = self._by_role(scope, aim.record_role) if is_plain else call(scope, "locator", "*")
            for column, text in labels:
                cell = self._cell(root, column, aim)
                # A long label is often several elements, with no space between them.
                is_long = len(text.split()) > 3
                label = call(cell, "get_by_text", self.pattern(text)) if is_long else self._by_text(cell, text)
                scope = call(scope, "filter", has=label)
            if not is_plain:  # The innermost box that has both.
                scope = language.member(call(scope, "filter", has=self._own(root, target)), "last")
        is_record = labels and target.role == aim.record_role and target.role in _RECORD_ROLES
        cell = self._cell(scope, target.column, aim)
        is_cell = cell != scope and target.role in _CELL_ROLES
        found = scope if is_record else cell if is_cell else self._own(cell, target)
        for place in places:
            found = call(found, "and_", call(place, "locator", "*"))
        found = self._beside_words(root, found, target)
        if target.part:
            found = self._by_text(found, target.part)
        return call(found, "nth", target.nth - 1) if target.nth else found

    def _anchor(self, root: Code, template: str) -> Code:
        """The words may be only one run of an element's text, or the label of a box."""
        call = self._language.call
        words, exact = self._words(template)
        is_fixed = "{{" not in template
        text = (
            call(root, "locator", f"text={json.dumps(template, ensure_ascii=False)}")
            if is_fixed
            else self._by_text(root, template)
        )
        return call(text, "or_", call(root, "get_by_label", words, exact=exact))

    def _beside_words(self, root: Code, found: Code, target: FlowTarget) -> Code:
        language = self._language
        call = language.call
        if target.hint:
            quoted = json.dumps(target.hint, ensure_ascii=False)
            marks = ", ".join(f"[{name}={quoted}]" for name in ("id", "title", "placeholder", "class*"))
            hinted = call(root, "locator", f":is({marks}), :has(> :is({marks}))")
            return call(found, "and_", call(hinted, "or_", call(root, "get_by_label", self.text(target.hint))))
        if words := target.before:
            anchor = language.member(self._anchor(root, words), "first")
            return language.member(call(found, "and_", call(anchor, "locator", "xpath=preceding::*|*")), "last")
        if not (target.after or target.heading):
            return found
        anchor = self._anchor(root, target.after) if target.after else self._by_role(root, "heading", target.heading)
        following = call(found, "and_", call(language.member(anchor, "first"), "locator", "xpath=following::*|.//*"))
        return following if target.nth else language.member(following, "first")
