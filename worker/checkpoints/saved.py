"""The worker's copy of what a checkpoint has by origin, and the changes that the supervisor has yet to hear."""

from collections.abc import Callable, Mapping

from ...shared.wire import Changes, Entries


class Saved:
    def __init__(self, entries: Entries, on_change: Callable[[], None]) -> None:
        self.entries = entries
        self.changed: set[str] = set()
        """The parts that have changed under this browser."""
        self._unreported: Changes = {}
        self._on_change = on_change

    def of(self, part: str) -> Mapping[str, str]:
        return self.entries.get(part, {})

    def update(self, part: str, items: Mapping[str, str | None], *, whole: bool = False) -> None:
        known = self.of(part)
        wanted = {**dict.fromkeys(known), **items} if whole else items
        if changes := {key: value for key, value in wanted.items() if known.get(key) != value}:
            kept = self.entries.setdefault(part, {})
            for key, value in changes.items():
                if value is None:
                    del kept[key]
                else:
                    kept[key] = value
            self.changed.add(part)
            self.pass_on(part, changes)
            self._on_change()

    def pass_on(self, part: str, changes: Mapping[str, str | None]) -> None:
        if changes:
            self._unreported.setdefault(part, {}).update(changes)

    def take_changes(self) -> Changes:
        changes = self._unreported
        self._unreported = {}
        return changes
