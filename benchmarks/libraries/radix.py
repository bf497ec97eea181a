"""Radix Themes and Primitives. They ship no demos, so the composition is ours: only the DOM that it renders is theirs."""

import re
from pathlib import Path

from . import react
from .cache import HERE, built_from


@built_from(*react.PACKAGES, "@radix-ui/themes@3.3.0", "radix-ui@1.9.1", "@radix-ui/react-icons@1.3.2")
def build(modules: Path, folder: Path) -> list[str]:
    source = (HERE / "radix.jsx").read_text("utf-8")
    names = re.findall(r"^export const (\w+)", source, re.MULTILINE)
    entries = {name: f'import {{ {name} }} from "./radix.jsx"; mount({name});' for name in names}
    (folder / "themes.css").write_bytes((modules / "@radix-ui/themes/styles.css").read_bytes())
    head = '<link rel="stylesheet" href="/themes.css">'
    return react.mounted_pages(modules, folder, entries, {"radix.jsx": source}, head)
