"""Training goes through its records several times. Those that don't fit in memory are read again each time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from gridwhy.limits import MEGABYTE
from gridwhy.progress import Progress
from gridwhy.records.recording import Recording

ROOM = 300 * MEGABYTE  # for the records as they were read, and as much again for their signals

Value = TypeVar("Value")


class Keeper:
    def __init__(self) -> None:
        self._room = ROOM

    def keep(self, value: Value, size: int, again: Callable[[], Value]) -> Callable[[], Value]:
        """What gives the value from now on."""
        if size > self._room:
            return again
        self._room -= size
        return lambda: value


@dataclass(frozen=True)
class Recordings(Sequence[Recording]):
    readers: tuple[Callable[[], Recording], ...]

    @classmethod
    def read(cls, named: Sequence[tuple[str, Callable[[], Recording]]], progress: Progress) -> "Recordings":
        """Each is read now, so that a bad one is refused before any training."""
        keeper, readers = Keeper(), []
        for done, (name, read) in enumerate(named):
            progress(done / len(named), f"Reading {name}")
            recording = read()
            readers.append(keeper.keep(recording, recording.size, read))
        return cls(tuple(readers))

    def __len__(self) -> int:
        return len(self.readers)

    def __getitem__(self, at: Any) -> Any:
        return Recordings(self.readers[at]) if isinstance(at, slice) else self.readers[at]()
