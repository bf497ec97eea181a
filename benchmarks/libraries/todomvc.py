"""TodoMVC's apps, as each framework's people wrote them. A script of ours enters three things to do."""

import shutil
from pathlib import Path

from .cache import HERE, built_from
from .markup import write_page

# Those that work offline, start at once and take what the script enters. Not their variants, which have the same markup.
APPS = """
    agilityjs ampersand angularjs backbone backbone_marionette batman canjs dijon emberjs enyo_backbone exoskeleton
    kendo knockback knockoutjs maria mithril plastronjs puremvc ractive react-backbone serenadejs somajs spine
    thorax typescript-angular typescript-backbone vanillajs vue
"""


@built_from("todomvc@0.1.1")
def build(modules: Path, folder: Path) -> list[str]:
    # The apps make their sidebar from it.
    shutil.copy(modules / "todomvc/learn.json", folder)
    shutil.copy(HERE / "todos.js", folder)
    paths = []
    for app in APPS.split():
        shutil.copytree(modules / "todomvc/examples" / app, folder / "examples" / app)
        path = f"examples/{app}/index.html"
        html = (folder / path).read_text("utf-8").replace("<title>", '<script src="/todos.js"></script><title>', 1)
        paths.append(write_page(folder, path, html))
    return paths
