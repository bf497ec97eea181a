"""What a caller without scripts is refused, since it would show a secret piece by piece.

Masking finds a secret only whole, so nothing may cut one, and no search may run where it is not masked.
"""

import re

from ...shared.errors import Code
from ...shared.replies.masking import MASK
from ..errors import StepError
from ..tabs.tab import Tab

_KEYS_THAT_EDIT_NOTHING = ("Enter", "NumpadEnter", "Tab", "Shift+Tab", "Escape")
_VALUE = r"""([\w-]+|"[^"\\]*"|'[^'\\]*')"""
_PLAIN_SELECTOR = re.compile(
    rf"([\w\s#.>+~,*-]|\[[\w-]+(={_VALUE})?\]|:(nth-)?(first-|last-)?(child|of-type)(\([\dn+-]+\))?)+"
)


def check_selector(selector: str) -> None:
    if not _PLAIN_SELECTOR.fullmatch(selector) or ">>" in selector or selector.lstrip().startswith(".."):
        template = "In a browser with secrets, this token may use only selectors of tags, ids, classes and whole "
        raise StepError(Code.FORBIDDEN, template + "attributes. Give a {ref_argument} from a snapshot, or `element`.")


async def check_keys(tab: Tab, key: str | None = None) -> None:
    """With no `key`, for text that is typed key by key."""
    if key in _KEYS_THAT_EDIT_NOTHING:
        return
    view = tab.view
    frames = [document.frame for document in view.current_documents()] or [tab.frames.main]
    is_secret = [await frame.read(lambda reader: reader.fields.focus_is_secret()) for frame in frames]
    index = view.index_of(view.focus)
    if any(is_secret) or (index is not None and MASK in view.lines[index].text):
        template = "The focus is in a field for a secret, which this token may not edit. Nothing was typed. "
        raise StepError(Code.FORBIDDEN, template + "Leave it with Tab, or replace all of it with {browser_type}.")
