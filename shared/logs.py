"""How the supervisor and its workers log."""

import logging

from .settings import LogLevel


def start_logging(level: LogLevel, handler: logging.Handler) -> None:
    """Libraries stay at warnings and above: their debug lines quote whole messages, with the secrets in them."""
    number = logging.getLevelNamesMapping()[level.upper()]
    logging.basicConfig(
        handlers=[handler], level=max(number, logging.WARNING), format="%(asctime)s %(levelname)s %(name)s: %(message)s"
    )
    logging.getLogger("browserfleet").setLevel(number)
    logging.raiseExceptions = False  # A full disk must not turn a log line into a failure.
