"""The tabs that a page has asked for, and that have yet to appear."""

from collections import deque

MOST_EXPECTED = 50


class Popups:
    def __init__(self) -> None:
        self._expected: deque[str] = deque(maxlen=MOST_EXPECTED)

    @property
    def are_expected(self) -> bool:
        return bool(self._expected)

    def expects(self, url: str) -> bool:
        return url in self._expected

    def asked_for(self, url: str) -> None:
        self._expected.append(url)

    def one_appeared(self) -> None:
        if self._expected:
            self._expected.popleft()

    def expect_none(self) -> None:
        self._expected.clear()
