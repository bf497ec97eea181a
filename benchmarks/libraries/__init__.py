"""Pages made with other people's UI libraries, built from npm into `.cache/`.

Each module says who wrote its markup. Pages are chosen by rules that know nothing of how browserfleet reads them.
"""

from collections.abc import Callable

from . import ant_design, bootstrap_themes, govuk, material_web, mui, radix, shoelace, todomvc
from .cache import Pages

__all__ = ["LIBRARIES", "Pages"]

LIBRARIES: dict[str, Callable[[], Pages]] = {
    "GOV.UK Frontend": govuk.build,
    "Bootstrap themes": bootstrap_themes.build,
    "TodoMVC": todomvc.build,
    "Radix": radix.build,
    "MUI": mui.build,
    "Material Web": material_web.build,
    "Shoelace": shoelace.build,
    "Ant Design": ant_design.build,
}
