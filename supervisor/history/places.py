"""Where a call's arguments name an element, and where they hold what is typed."""

import re
from dataclasses import dataclass
from typing import Any, cast

from ...shared.traces import Aim, Trace

Given = tuple[str, str]
"""The ref and the name by which an element is asked for."""
_CHARACTER = re.compile(r"(Shift\+)?(.|Key[A-Z]|(Digit|Numpad)\d)", re.DOTALL)


@dataclass(frozen=True)
class TypedPlace:
    holder: dict[str, Any]
    key: str
    given: Given | None
    """None if it goes to whatever has the focus."""

    @property
    def texts(self) -> list[str]:
        value = self.holder[self.key]
        return cast(list[str], value) if isinstance(value, list) else [value]


def given_in(holder: dict[str, Any]) -> Given:
    return holder.get("ref") or holder.get("uid") or "", holder.get("element") or holder.get("name") or ""


def typed_places(tool: str, arguments: dict[str, Any]) -> list[TypedPlace]:
    match tool:
        case "browser_type" | "browser_select_option" | "fill":
            places = [TypedPlace(arguments, key, given_in(arguments)) for key in ("text", "values", "value")]
        case "browser_fill_form" | "fill_form":
            fields: list[dict[str, Any]] = arguments.get("fields") or arguments.get("elements") or []
            places = [TypedPlace(field, "value", given_in(field)) for field in fields]
        case "type_text":
            places = [TypedPlace(arguments, "text", None)]
        case "browser_press_key" | "press_key" if _CHARACTER.fullmatch(arguments["key"]):
            places = [TypedPlace(arguments, "key", None)]
        case _:
            places = []
    return [place for place in places if place.key in place.holder]


def aim_for(trace: Trace, given: Given) -> Aim | None:
    """A ref decides. With none, the worker may have made one of the name."""
    ref, name = given
    return next((aim for aim in trace.aims if (aim.ref == ref if ref else name and aim.element == name)), None)
