"""An outline's lines, with columns in which a long one is searched without a loop over all of them."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from ...shared.replies.records import Note
from ...shared.wildcards import ANY, plain

_BLOCK = 256


class Line(msgspec.Struct, frozen=True, array_like=True, gc=False):
    key: int
    """Stands for one node of one document for as long as that node means the same thing."""
    depth: int
    role: str
    name: str
    states: str
    text: str
    flags: int
    note: Note | None = None
    cells: "tuple[tuple[Line, ...], ...]" = ()
    """Only `joined_row` gives a line these."""

    @property
    def takes_ref(self) -> bool:
        return self.key > 0 and self.role != "text"

    @property
    def content(self) -> tuple[str, str, str, str]:
        return self.role, self.name, self.states, self.text


class Lines(list[Line]):
    """It is built with `add` and `add_run`, and not changed once it has been searched."""

    def __init__(self, lines: Iterable[Line] = ()) -> None:
        super().__init__()
        self._keys: list[int] = []
        self._depths = ""
        """Each as the character with that number."""
        self._words: list[str] = []
        self.add(lines)

    def add(self, lines: Iterable[Line]) -> None:
        new = list(lines)
        self.extend(new)
        self._keys += [line.key for line in new]
        self._depths += "".join([chr(line.depth) for line in new])
        # Plain words have neither capitals nor white space.
        self._words += [f"{line.role.upper()}\t{plain(line.name)}\t{plain(line.text)}" for line in new]

    def add_run(self, other: "Lines", start: int, end: int) -> None:
        self.extend(other[start:end])
        self._keys += other._keys[start:end]
        self._depths += other._depths[start:end]
        self._words += other._words[start:end]

    def index_of(self, key: int) -> int | None:
        try:
            return self._keys.index(key)
        except ValueError:
            return None

    def with_keys(self, keys: set[int]) -> Iterator[Line]:
        return itertools.compress(self, map(keys.__contains__, self._keys))

    def indexes(self) -> dict[int, int]:
        """By key."""
        return dict(zip(self._keys, itertools.count()))

    def parent_of(self, index: int) -> int:
        """-1 at the top."""
        parent = -1
        for depth in reversed(range(self[index].depth)):
            parent = max(parent, self._depths.rfind(chr(depth), parent + 1, index))
        return parent

    def end_of(self, index: int) -> int:
        end = len(self)
        for depth in reversed(range(self[index].depth + 1)):
            if (found := self._depths.find(chr(depth), index + 1, end)) >= 0:
                end = found
        return end

    def has_role(self, role: str) -> bool:
        return f"\n{role.upper()}\t" in self._text

    def with_roles(self, roles: Iterable[str]) -> list[int]:
        return sorted(index for role in roles for index in self._containing(f"\n{role.upper()}\t"))

    def mentioning(self, pattern: str) -> Iterator[int]:
        """All whose name or text may fit the pattern, and maybe more."""
        piece = max(plain(pattern).split(ANY), key=len)
        return self._containing(piece) if piece else iter(range(len(self)))

    @functools.cached_property
    def _text(self) -> str:
        return "\n".join(itertools.chain([""], self._words))

    def _containing(self, piece: str) -> Iterator[int]:
        text = self._text
        index = -1
        counted = 0
        while (found := text.find(piece, counted)) >= 0:
            index += text.count("\n", counted, found + 1)
            yield index
            if (counted := text.find("\n", found + 1)) < 0:
                return


def searchable(lines: Sequence[Line]) -> Lines:
    return lines if isinstance(lines, Lines) else Lines(lines)


def common_ends(old: Sequence[Line], new: Sequence[Line]) -> tuple[int, int]:
    """How many lines at the start, and how many at the end, are the same."""
    if old is new:
        return len(new), 0
    most = min(len(old), len(new))
    start = 0
    end = 0
    for size in (_BLOCK, 1):
        while start + size <= most and old[start : start + size] == new[start : start + size]:
            start += size
    for size in (_BLOCK, 1):
        while start + end + size <= most and old[-end - size : len(old) - end] == new[-end - size : len(new) - end]:
            end += size
    return start, end
