"""A Gymnasium space for any text. Its own `Text` needs a list of every character."""

import ctypes
import multiprocessing
from collections.abc import Sequence
from typing import Any

from gymnasium import spaces, vector

LONGEST_SAMPLE = 20
_LENGTH_BYTES = 4


class AnyText(spaces.Text):
    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is None and probability is None:
            mask = (int(self.np_random.integers(LONGEST_SAMPLE)), None)
        return super().sample(mask, probability)

    @property
    def is_np_flattenable(self) -> bool:
        return False


class _SharedTexts(Sequence[str]):
    """A vector of processes reads its shared memory once, and expects a view that follows it."""

    def __init__(self, slots: list[Any]) -> None:
        self._slots = slots

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, index: Any) -> Any:
        slot = self._slots[index]
        size = int.from_bytes(slot[:_LENGTH_BYTES])
        return slot[_LENGTH_BYTES : _LENGTH_BYTES + size].decode()

    def __deepcopy__(self, _memo: object) -> tuple[str, ...]:
        return tuple(self)


def _create(space: AnyText, n: int = 1, ctx: Any = multiprocessing) -> list[Any]:
    return [ctx.RawArray(ctypes.c_char, _LENGTH_BYTES + 4 * space.max_length) for _ in range(n)]


def _read(_space: AnyText, shared_memory: list[Any], n: int = 1) -> _SharedTexts:
    return _SharedTexts(shared_memory[:n])


def _write(_space: AnyText, index: int, value: str, shared_memory: list[Any]) -> None:
    data = value.encode()
    shared_memory[index][: _LENGTH_BYTES + len(data)] = len(data).to_bytes(_LENGTH_BYTES) + data


_utils: Any = vector.utils
_utils.create_shared_memory.register(AnyText, _create)
_utils.read_from_shared_memory.register(AnyText, _read)
_utils.write_to_shared_memory.register(AnyText, _write)
