"""Picks examples out of a library's documentation."""

import re
from pathlib import Path

RESTLESS = re.compile(
    r"setInterval|requestAnimationFrame|autoplay|'uploading'|Math\.random|Date\.now|new Date\(\)|dayjs\(\)|\bfetch\(",
    re.IGNORECASE,
)
"""Signs of an example that never comes to rest, differs from one load to the next, or needs a server."""


def code_blocks(markdown: Path, languages: str) -> list[str]:
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", markdown.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def spread(items: list[str], most: int) -> list[str]:
    """At even steps from the first."""
    count = min(most, len(items))
    return [items[step * len(items) // count] for step in range(count)]


def without_shared_ids(examples: list[str]) -> list[str]:
    """Leaves out HTML that repeats an earlier example's id, since its labels would point into that example."""
    kept: list[str] = []
    taken: set[str] = set()
    for example in examples:
        ids = set(re.findall(r'\sid="([^"]+)"', example))
        if not ids & taken:
            kept.append(example)
            taken |= ids
    return kept
