"""MUI's own demos, from the documentation in its package: a page for each component that is or holds a control."""

from pathlib import Path

from . import react
from .cache import built_from
from .examples import code_blocks

COMPONENTS = """
    accordion alert app-bar autocomplete badge bottom-navigation breadcrumbs button button-group card checkbox chip
    dialog drawer floating-action-button image-list link list menu pagination popover radio-button rating select slider
    snackbar speed-dial stepper switch table tabs text-field textarea-autosize toggle-button tooltip transfer-list
"""
IMPORTS = {"react", "@mui/material", "@mui/icons-material", "@mui/system", "@mui/utils"}


@built_from(
    *react.PACKAGES,
    "@mui/material@9.6.0",
    "@mui/icons-material@9.6.0",
    "@emotion/react@11.14.0",
    "@emotion/styled@11.14.1",
)
def build(modules: Path, folder: Path) -> list[str]:
    docs = modules / "@mui/material/docs/material-ui"
    pages = {name: react.usable(code_blocks(docs / f"react-{name}.md", "tsx"), IMPORTS) for name in COMPONENTS.split()}
    return react.demo_pages(modules, folder, pages)
