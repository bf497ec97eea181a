"""What a tool answered."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ...shared.errors import Code, FleetError

_RESULT_HEADING = re.compile("^### Result\n", re.MULTILINE)
_STATES = r'(?: \[(?!ref=)(?:"(?:[^"\\]|\\.)*"|[^\]"])*\])*'


@dataclass(frozen=True)
class Reply:
    text: str
    data: dict[str, Any] = field(default_factory=dict[str, Any])
    """A management tool's answer, or a browser tool's typed result."""
    images: list[bytes] = field(default_factory=list[bytes])

    def __str__(self) -> str:
        return self.text

    def __contains__(self, text: str) -> bool:
        return text in self.text

    @property
    def value(self) -> Any:
        """What `browser_evaluate` or `browser_run_code` returned."""
        if self.data.get("result") is not None and not self.data.get("result_is_cut"):
            return self.data["result"]
        if not (heading := _RESULT_HEADING.search(self.text)):
            raise FleetError(Code.NOT_FOUND, "This reply has no result.")
        result = self.text[heading.end() :]
        try:
            return None if result.startswith("undefined") else json.JSONDecoder().raw_decode(result)[0]
        except ValueError:
            raise FleetError(Code.TOO_LARGE, "The result is too large for a reply. Ask for less.") from None

    def ref(self, name: str) -> str:
        """The ref of the first element in this reply that has this name, or else this hint."""
        if ref := self._ref_in_data(name) if "elements" in self.data else self._ref_in_text(name):
            return ref
        raise FleetError(Code.NOT_FOUND, f"This reply shows no element named {name!r}.")

    def _ref_in_data(self, name: str) -> str | None:
        refs = (each["ref"] for key in ("name", "hint") for each in self.data["elements"] if each[key] == name)
        return next(refs, None)

    def _ref_in_text(self, name: str) -> str | None:
        """For a reply that was made from text alone. A page's own words come after a quotation mark or a colon."""
        written = re.escape(json.dumps(name, ensure_ascii=False))
        for named in (f" {written}", rf"{_STATES} \[hint={written}\]"):
            if found := re.search(rf'^[^":\n]*?{named}{_STATES} \[ref=(\w+)\]', self.text, re.MULTILINE):
                return found[1]
        return None
