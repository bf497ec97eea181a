"""Regular expressions from callers, which must not be able to stall a worker that others share."""

import re
import time
from collections.abc import Callable

from ...shared.errors import Code
from ..errors import StepError

SECONDS = 2.0


def compile_pattern(written: str) -> Callable[[str], bool]:
    """Takes `pattern` or `/pattern/flags`. All searches with the result share one limit of CPU time."""
    import regex  # Unlike `re` it has a timeout. Few calls need it, and every worker would pay for the import.

    literal = re.fullmatch(r"/(.+)/([gimsu]*)", written, re.DOTALL)
    flags = "".join(flag for flag in (literal[2] if literal else "") if flag in "ims")
    try:
        pattern = regex.compile((f"(?{flags})" if flags else "") + (literal[1] if literal else written))
    except regex.error as error:
        raise StepError(
            Code.INVALID_ARGUMENT,
            "{pattern:q} is not a regular expression: {cause}.",
            pattern=written,
            cause=str(error),
        ) from error
    end = time.thread_time() + SECONDS

    def matches(text: str) -> bool:
        try:
            return bool(pattern.search(text, timeout=max(end - time.thread_time(), 0.001)))  # pyright: ignore[reportUnknownMemberType]
        except TimeoutError:
            raise StepError(
                Code.TIMEOUT, "{pattern:q} takes too long to match. Simplify it.", pattern=written
            ) from None

    return matches
