"""Failures that are passed over on purpose."""

import logging

log = logging.getLogger(__name__)


class Ignoring:
    """A class, since type checkers take a generator's context for one that lets every exception through."""

    def __init__(self, why: str, kinds: tuple[type[BaseException], ...]) -> None:
        self._why = why
        self._kinds = kinds

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if is_ignored := isinstance(error, self._kinds):
            log.debug("Ignored %s: %s", type(error).__name__, self._why)
        return is_ignored


def ignoring(why: str, *kinds: type[BaseException]) -> Ignoring:
    """As `contextlib.suppress`, with a line at debug level. The message is left out, since it may quote a page."""
    return Ignoring(why, kinds)
