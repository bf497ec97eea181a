"""GOV.UK Frontend's own examples, from its fixtures: a page for each component that has a control or a link."""

import json
import re
import shutil
from pathlib import Path

from .cache import built_from
from .examples import spread
from .markup import document, sections, write_page

HEAD = """<link rel="stylesheet" href="/govuk-frontend.min.css">
<script type="module">import { initAll } from "/govuk-frontend.min.js"; initAll();</script>"""
BODY_CLASS = "govuk-template__body js-enabled govuk-frontend-supported"
IDS = re.compile(r'(\s(?:id|for|name|aria-describedby|aria-labelledby|(?:data-)?aria-controls)="|\shref="#)([^"]+)')


@built_from("govuk-frontend@6.6.0")
def build(modules: Path, folder: Path) -> list[str]:
    dist = modules / "govuk-frontend/dist/govuk"
    shutil.copytree(dist / "assets", folder / "assets")
    for name in ("govuk-frontend.min.css", "govuk-frontend.min.js"):
        shutil.copy(dist / name, folder)
    paths = []
    for file in sorted(dist.glob("components/*/fixtures.json")):
        # The hidden ones exercise the templates' escaping and options, and are not shown as examples.
        shown = [each["html"] for each in json.loads(file.read_text("utf-8"))["fixtures"] if not each["hidden"]]
        examples = sections([_prefixed(html, f"e{n}-") for n, html in enumerate(spread(shown, 12))])
        # The accordion's buttons are made by its script.
        if re.search(r"<(a|button|input|select|summary|textarea)\b|data-module", examples):
            name, body = file.parent.name, f'<main class="govuk-width-container">{examples}</main>'
            paths.append(write_page(folder, f"{name}.html", document(name, HEAD, body, "govuk-template", BODY_CLASS)))
    return paths


def _prefixed(html: str, prefix: str) -> str:
    """The examples reuse ids and names, so on one page their labels would point into each other."""
    return IDS.sub(lambda found: found[1] + " ".join(prefix + name for name in found[2].split()), html)
