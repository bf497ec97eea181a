"""Material Web. No release ships its demos, so the composition is ours: only the DOM that it renders is theirs."""

import re
from pathlib import Path

from .bundler import ESBUILD, bundle
from .cache import HERE, built_from
from .markup import document, write_page

LIBRARY = """
import "@fontsource/material-icons";
import "@material/web/all.js";
import "@material/web/labs/card/outlined-card.js";
import "@material/web/labs/navigationbar/navigation-bar.js";
import "@material/web/labs/navigationtab/navigation-tab.js";
import "@material/web/labs/segmentedbutton/outlined-segmented-button.js";
import "@material/web/labs/segmentedbuttonset/outlined-segmented-button-set.js";
"""
HEAD = """<link rel="stylesheet" href="/library.css"><script type="module" src="/library.js"></script>
<style>body { font-family: sans-serif; --md-icon-font: "Material Icons" } main > *, form > * { margin: 12px }</style>"""


@built_from(ESBUILD, "@material/web@2.5.0", "@fontsource/material-icons@5.3.0")
def build(modules: Path, folder: Path) -> list[str]:
    bundle(modules, folder, {"library.js": LIBRARY})
    source = (HERE / "material_web.html").read_text("utf-8")
    pages = re.findall(r'<template id="([^"]+)">(.*?)</template>', source, re.DOTALL)
    return [write_page(folder, f"{name}.html", document(name, HEAD, f"<main>{body}</main>")) for name, body in pages]
