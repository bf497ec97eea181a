"""Failures whose message is a record, so that each dialect words it, and its values are masked."""

import re

from playwright.async_api import Error

from ..shared.errors import Code, FleetError
from ..shared.replies.records import Phrase, Value, phrase

_API_NAME = re.compile(r"^\w+\.\w+: (Error: )?")
_CRASH = re.compile(r"\b(Target|Page) crashed")


class StepError(FleetError):
    def __init__(self, code: Code, template: str, /, **values: Value) -> None:
        super().__init__(code, template)
        self.phrase = Phrase(template, values)


def phrase_of(error: FleetError) -> Phrase:
    return error.phrase if isinstance(error, StepError) else phrase("{message}", message=error.message)


def is_crash(error: Error) -> bool:
    """A renderer that dies before its page is set up sends no event that we could hear."""
    return _CRASH.search(error.message) is not None


def plain_message(error: Error) -> str:
    """Playwright's message without its method name and call log."""
    return _API_NAME.sub("", error.message.partition("\n")[0]).rstrip(".")
