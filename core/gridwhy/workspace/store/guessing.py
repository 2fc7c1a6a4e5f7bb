"""Slows the guessing of a secret. A guess that comes too soon is refused at once, so no thread waits for it."""

import math
import threading
from collections.abc import Hashable
from dataclasses import dataclass
from time import monotonic

from gridwhy.errors import Code, GridwhyError
from gridwhy.words import counted

FREE_GUESSES = 5
MOST_A_MINUTE = 30  # from one source, however many visitors it says that it forwards
_MINUTE = 60
_FORGOTTEN_SECONDS = 15 * _MINUTE
_MOST_COUNTS = 10_000


class WaitError(GridwhyError):
    code = Code.WAIT
    seconds = 1


@dataclass(frozen=True)
class Guesser:
    source: str  # what can't be made up: the address that connected, or a browser that has signed in before
    forwarded: str = ""  # the visitor's address, on a proxy's word


class Guesses:
    """After a few wrong guesses at one secret, the wait doubles from a second up to a minute."""

    def __init__(self) -> None:
        self._wrong: dict[Hashable, list[float]] = {}  # the times of the latest, for each visitor and each source
        self._lock = threading.Lock()

    def check(self, secret: str, guesser: Guesser) -> None:
        own, all_of_source = (self._recent((secret, key)) for key in (guesser, guesser.source))
        until = own[-1] + min(2 ** (len(own) - FREE_GUESSES), _MINUTE) if len(own) >= FREE_GUESSES else -math.inf
        if len(all_of_source) == MOST_A_MINUTE:
            until = max(until, all_of_source[0] + _MINUTE)
        if (wait := until - monotonic()) > 0:
            error = WaitError(f"Too many wrong tries. Try again in {counted(math.ceil(wait), 'second')}.")
            error.seconds = math.ceil(wait)
            raise error

    def wrong(self, secret: str, guesser: Guesser) -> None:
        with self._lock:
            for key in ((secret, guesser), (secret, guesser.source)):
                times = [*self._recent(key), monotonic()][-MOST_A_MINUTE:]
                self._wrong.pop(key, None)
                self._wrong[key] = times
            while len(self._wrong) > _MOST_COUNTS:
                del self._wrong[next(iter(self._wrong))]

    def right(self, secret: str, guesser: Guesser) -> None:
        with self._lock:
            self._wrong.pop((secret, guesser), None)

    def _recent(self, key: Hashable) -> list[float]:
        times = self._wrong.get(key, [])
        return times if times and monotonic() - times[-1] < _FORGOTTEN_SECONDS else []
