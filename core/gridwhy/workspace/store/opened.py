"""The stored inputs that lie open in memory. Visitors share them, and wait their turn when the large ones don't fit."""

import gc
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary, WeakValueDictionary

from gridwhy.errors import Code, GridwhyError
from gridwhy.files.spool import MOST_IN_MEMORY, Stored
from gridwhy.limits import MEGABYTE
from gridwhy.workspace.store.database import Database

ROOM = 2_000 * MEGABYTE  # for the large inputs that visitors have open, with all that is worked out from them
_DERIVED_TIMES, _MOST_DERIVED = 5, 500 * MEGABYTE  # what judging adds to an input; of a longer one, it reads an excerpt
_RECENT, _RECENT_BYTES = 4, 300 * MEGABYTE  # that stay after a visit, and of their inputs; one stays whatever its size
_PATIENCE_S, _LOOK_AGAIN_S = 120.0, 0.5

Value = TypeVar("Value")
Function = TypeVar("Function", bound=Callable[..., Any])

_in_hand: ContextVar[list[Any] | None] = ContextVar("in hand", default=None)  # what a visit made of its latest input
_patient: ContextVar[bool] = ContextVar("patient", default=True)


@contextmanager
def visit() -> Iterator[None]:
    """One request to the server. The large input that it is working on stays open until it ends, or opens another."""
    token = _in_hand.set([])
    try:
        yield
    finally:
        _in_hand.reset(token)


def together(open_one: Callable[[str], Value], names: Sequence[str]) -> list[Value]:
    """The first, and as many more as there is room for now: two who each held one and waited would wait for ever."""
    found, token = [open_one(names[0])], _patient.set(False)
    try:
        for name in names[1:]:
            found.append(open_one(name))
    except GridwhyError as error:
        if error.code != Code.BUSY:
            raise
    finally:
        _patient.reset(token)
    return found


def kept_with(function: Function) -> Function:
    """Caches the latest result on the first argument. A cache of the function's own would keep inputs open."""

    @wraps(function)
    def cached(owner: Any, *others: Any) -> Any:
        latest = vars(owner).get(place := f"_{function.__name__}")
        if latest is None or latest[0] != others:
            latest = vars(owner)[place] = others, function(owner, *others)
        return latest[1]

    return cast(Function, cached)


class Opened:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recent: dict[tuple[str, Hashable], tuple[Any, int]] = {}  # each with its input's size, the latest last
        self._turn = threading.Condition()  # large inputs are opened one at a time, and only then are these touched:
        self._inputs: WeakValueDictionary[tuple[str, str], Any] = WeakValueDictionary()
        self._weights: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._made: WeakValueDictionary[tuple[str, Hashable], Any] = WeakValueDictionary()
        self._cleared = 0.0

    def kept(self, reading: str, name: Hashable, make: Callable[[], Value]) -> Value:
        """What `make` makes of the input with this hash. The latest few stay in memory."""
        key, size = (reading, name), self._size(reading)
        if not size:  # erased
            self._recent.clear()
            return make()
        recent = self._recent.get(key)
        if size <= MOST_IN_MEMORY:
            return recent[0] if recent else self._keep(key, make(), size)
        if (in_hand := _in_hand.get()) is None:
            in_hand = []
        in_hand[:] = [held for held in in_hand if held[0] == reading]
        if (value := self._made.get(key)) is None:
            with self._turn:
                if (value := self._made.get(key)) is None:
                    value = self._made[key] = self._keep(key, make(), size)
        in_hand.append((reading, value))
        return value

    def input(self, reading: str, name: str, unpack: Callable[[Stored, str], Value]) -> Value:
        """Outside a visit it never waits: a program may hold as many as it likes."""
        if (size := self._size(reading)) <= MOST_IN_MEMORY:
            return unpack(self._database.fetch_input(reading), name)
        deadline = time.monotonic() + _PATIENCE_S
        with self._turn:
            while (value := self._inputs.get((reading, name))) is None:
                self._let_go(reading, size)
                if self._fits(size) or self._fits_when_cleared(size) or _in_hand.get() is None:
                    value = self._inputs[reading, name] = unpack(self._database.fetch_input(reading), name)
                    self._weights[value] = _weight(size)
                elif not _patient.get() or time.monotonic() > deadline:
                    raise GridwhyError(f"{name}: other large records fill the server. Try again shortly.", Code.BUSY)
                else:
                    self._turn.wait(_LOOK_AGAIN_S)
            return value

    def _size(self, reading: str) -> int:
        return self._database.value("SELECT length(data) FROM blobs WHERE hash = ?", (reading,)) or 0

    def _fits(self, size: int) -> bool:
        return not self._weights or sum(self._weights.values()) + _weight(size) <= ROOM

    def _fits_when_cleared(self, size: int) -> bool:
        if time.monotonic() > self._cleared + _LOOK_AGAIN_S:  # or many who wait would starve those who work
            self._recent.clear()
            gc.collect()
            self._cleared = time.monotonic()
        return self._fits(size)

    def _keep(self, key: tuple[str, Hashable], value: Value, size: int) -> Value:
        self._let_go(key[0], size)
        self._recent[key] = value, size
        return value

    def _let_go(self, reading: str, size: int) -> None:
        """Of the oldest, to make way for another."""
        for key in list(self._recent):
            sizes = {its: held for (its, _), (_, held) in self._recent.copy().items()} | {reading: size}
            if len(self._recent) >= _RECENT or (len(sizes) > 1 and sum(sizes.values()) > _RECENT_BYTES):
                self._recent.pop(key, None)


def _weight(size: int) -> int:
    return size + min(_DERIVED_TIMES * size, _MOST_DERIVED)
