"""Whole pages of three Bootstrap themes, as their authors wrote them: all of both SB Admins, and a spread of Tabler."""

import re
import shutil
from pathlib import Path

from .cache import built_from
from .examples import RESTLESS, spread
from .markup import with_local_pictures, write_page

THEMES = {
    "sb-admin": "startbootstrap-sb-admin/dist",
    "sb-admin-2": "startbootstrap-sb-admin-2",
    "tabler": "@tabler/preview/dist",
}
MOST_PAGES = 15
FROM_CDNS = {
    "bootstrap.bundle.min.js": "bootstrap/dist/js/bootstrap.bundle.min.js",
    "Chart.min.js": "chart.js/dist/Chart.min.js",
    "all.js": "@fortawesome/fontawesome-free/js/all.js",
    "simple-datatables.min.js": "simple-datatables/dist/umd/simple-datatables.js",
    "style.min.css": "simple-datatables/dist/style.css",
}
"""What SB Admin loads from other hosts, and the same release's file in `node_modules`."""


@built_from(
    "startbootstrap-sb-admin@7.0.7",
    "startbootstrap-sb-admin-2@4.1.4",
    "@tabler/preview@1.2.0",
    "bootstrap@5.2.3",
    "chart.js@2.8.0",
    "@fortawesome/fontawesome-free@6.3.0",
    "simple-datatables@7.1.2",
)
def build(modules: Path, folder: Path) -> list[str]:
    for name, source in FROM_CDNS.items():
        shutil.copy(modules / source, folder / name)
    cdn_address = re.compile(rf'https://[^"]*/({"|".join(map(re.escape, FROM_CDNS))})"')
    paths = []
    for theme, source in THEMES.items():
        shutil.copytree(modules / source, folder / theme, ignore=shutil.ignore_patterns("*.html", "node_modules"))
        for sheet in (folder / theme).glob("css/*.css"):
            sheet.write_text(with_local_pictures(sheet.read_text("utf-8")), "utf-8")
        pages = {file.name: file.read_text("utf-8") for file in (modules / source).glob("*.html")}
        for name in spread(sorted(name for name, html in pages.items() if _suits(html)), MOST_PAGES):
            # Some of Tabler's digests do not match the files it ships.
            html = re.sub(r' integrity="[^"]*"', "", cdn_address.sub(r'/\1"', pages[name]))
            paths.append(write_page(folder, f"{theme}/{name}", html))
    return paths


def _suits(html: str) -> bool:
    """Not Tabler's catalogue of icons, whose 6,000 links would outweigh every other page, nor one that moves or lacks its script."""
    return len(html) < 1_000_000 and not RESTLESS.search(html) and not re.search("data-bs-ride|hotwired/turbo", html)
