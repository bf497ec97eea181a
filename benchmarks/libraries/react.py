"""Turns React demos into pages."""

import re
from pathlib import Path

from .bundler import ESBUILD, bundle
from .cache import HERE
from .examples import RESTLESS, spread
from .markup import document, with_local_pictures, write_page

PACKAGES = (ESBUILD, "react@19.3.1", "react-dom@19.3.1")
MOST_DEMOS = 12
"""On one page, so that it renders in a moment."""


def usable(demos: list[str], packages: set[str]) -> list[str]:
    """Of those that are whole modules, import only these packages, and come to rest."""

    def imports(demo: str) -> set[str]:
        return set(re.findall(r"""(?:\bfrom|^import) ['"]((?:@[^/'"]+/)?[^/'"]+)""", demo, re.MULTILINE))

    whole = [demo for demo in demos if "export default" in demo and imports(demo) and imports(demo) <= packages]
    return spread([demo for demo in whole if not RESTLESS.search(demo)], MOST_DEMOS)


def demo_pages(modules: Path, folder: Path, pages: dict[str, list[str]]) -> list[str]:
    """A page for each name that has demos, which are TSX modules with a component as their default export."""
    entries: dict[str, str] = {}
    imported: dict[str, str] = {}
    for name, demos in pages.items():
        if demos:
            imported |= {f"{name}-{n}.tsx": with_local_pictures(demo) for n, demo in enumerate(demos)}
            imports = "".join(f'import Demo{n} from "./{name}-{n}.tsx";\n' for n in range(len(demos)))
            entries[name] = f"{imports}mount([{', '.join(f'Demo{n}' for n in range(len(demos)))}]);"
    return mounted_pages(modules, folder, entries, imported)


def mounted_pages(
    modules: Path, folder: Path, entries: dict[str, str], imported: dict[str, str], head: str = ""
) -> list[str]:
    """A page for each entry, which is a script that calls `mount`."""
    scripts = {f"{name}.jsx": f'import {{ mount }} from "./mount.jsx";\n{entry}' for name, entry in entries.items()}
    bundle(modules, folder, scripts, imported | {"mount.jsx": (HERE / "mount.jsx").read_text("utf-8")})
    body = '<main id="demos"></main><script type="module" src="/{}.js"></script>'
    return [write_page(folder, f"{name}.html", document(name, head, body.format(name))) for name in entries]
