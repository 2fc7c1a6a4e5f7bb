"""How long work reports to whoever waits for it."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, str], None]
"""Takes the share done, 0 to 1, and what is being done. It may raise, to cancel the work."""


def silent(share: float, message: str) -> None:
    """Report to no one."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one step that fills `start` to `end` of the whole."""
    return lambda share, message: progress(start + (end - start) * share, message)
