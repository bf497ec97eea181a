"""The changes to a tab's sessionStorage, from the browser's events and from readings of its frames."""

from ..checkpoints.tabs import Area

MOST_AREAS = 50
"""Beyond that, the one that has gone longest without a change is forgotten."""


class SessionStorage:
    def __init__(self) -> None:
        self._areas: dict[Area, dict[str, str]] = {}
        self._changes: dict[tuple[Area, str], str | None] = {}

    def begin_with(self, area: Area, items: dict[str, str]) -> None:
        """What the checkpoint already has."""
        self._areas[area] = items

    def changed(self, area: Area, items: dict[str, str | None], *, whole: bool) -> None:
        known = self._areas.get(area, {})
        wanted = {**dict.fromkeys(known), **items} if whole else items
        differing = {key: value for key, value in wanted.items() if known.get(key) != value}
        if not differing:
            return
        for key, value in differing.items():
            self._changes[area, key] = value
            if value is None:
                del known[key]
            else:
                known[key] = value
        self._areas.pop(area, None)
        if known:
            self._areas[area] = known
        if len(self._areas) > MOST_AREAS:
            self.changed(next(iter(self._areas)), {}, whole=True)

    def take_changes(self) -> dict[tuple[Area, str], str | None]:
        changes = self._changes
        self._changes = {}
        return changes
