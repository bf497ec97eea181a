"""Shoelace in its third version, which its authors renamed Web Awesome, so the elements are `wa-*` and not `sl-*`.

That package holds their documentation, and those of Shoelace 2 do not. The examples are theirs: a page for each
component that is or holds a control.
"""

import shutil
from pathlib import Path

from .bundler import ESBUILD, bundle
from .cache import built_from
from .examples import RESTLESS, code_blocks, spread, without_shared_ids
from .markup import document, sections, write_page

COMPONENTS = """
    accordion breadcrumb button button-group card carousel checkbox checkbox-group color-picker comparison copy-button
    details dialog drawer dropdown input known-date number-input otp-input pagination popover radio-group rating select
    slider split-panel stepper switch tab-group tag tag-input textarea time-input tooltip tree
"""
HEAD = '<link rel="stylesheet" href="/library.css"><script type="module" src="/library.js"></script>'


@built_from(ESBUILD, "@awesome.me/webawesome@3.16.0", "@fortawesome/fontawesome-free@7.3.1")
def build(modules: Path, folder: Path) -> list[str]:
    dist = modules / "@awesome.me/webawesome/dist"
    shutil.copytree(modules / "@fortawesome/fontawesome-free/svgs", folder / "icons")
    components = sorted(file.name for file in (dist / "components").iterdir() if file.is_dir())
    files = ["styles/webawesome.css", *(f"components/{name}/{name}.js" for name in components)]
    # A module of its own, imported first, because the path must be set before any icon is drawn.
    icons = 'import { setIconPath } from "@awesome.me/webawesome"; setIconPath("/icons");'
    library = 'import "./icons.js";' + "".join(f'import "@awesome.me/webawesome/dist/{file}";' for file in files)
    bundle(modules, folder, {"library.js": library}, {"icons.js": icons})
    paths = []
    for name in COMPONENTS.split():
        blocks = code_blocks(dist / f"skills/webawesome/references/components/{name}.md", "html")
        usable = [block for block in blocks if not RESTLESS.search(block) and "import " not in block]
        # As modules, the examples' scripts keep their variables apart and run after the elements are defined.
        body = sections(spread(without_shared_ids(usable), 12)).replace("<script>", '<script type="module">')
        paths.append(write_page(folder, f"{name}.html", document(name, HEAD, f"<main>{body}</main>")))
    return paths
