"""Failures that are passed over on purpose."""

import contextlib
import logging
from collections.abc import Generator

log = logging.getLogger(__name__)


@contextlib.contextmanager
def ignoring(why: str, *kinds: type[BaseException]) -> Generator[None]:
    """As `contextlib.suppress`, with a line at debug level. The message is left out, since it may quote a page."""
    try:
        yield
    except kinds as error:
        log.debug("Ignored %s: %s", type(error).__name__, why)
