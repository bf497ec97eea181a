"""What a tool answered."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ...shared.errors import Code, FleetError
from ...shared.text import result_in


@dataclass(frozen=True)
class Reply:
    text: str
    data: dict[str, Any] = field(default_factory=dict[str, Any])
    """A management tool's answer."""
    images: list[bytes] = field(default_factory=list[bytes])

    def __str__(self) -> str:
        return self.text

    def __contains__(self, text: str) -> bool:
        return text in self.text

    @property
    def value(self) -> Any:
        """What `browser_evaluate` or `browser_run_code` returned."""
        return result_in(self.text)

    def ref(self, name: str) -> str:
        """The ref of the first element in this reply that has this name."""
        quoted = re.escape(json.dumps(name, ensure_ascii=False))
        for written in (f"(?<!=){quoted}", rf"\[hint={quoted}"):
            if match := re.search(rf"{written}[^\n]*?\[ref=(\w+)\]", self.text):
                return match[1]
        raise FleetError(Code.NOT_FOUND, f"This reply shows no element named {name!r}.")
