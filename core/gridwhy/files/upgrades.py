"""Brings a stored file of an earlier format up to today's, one format at a time.

A step works on the file's plain JSON and arrays, never on today's classes, so it stays right when they change.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from gridwhy.arrays import Array

Step: TypeAlias = Callable[[dict[str, Any], list[Array]], None]
"""Changes a file's content in place. In the content, an array is its number in the list."""

# For each format after the first, the step that leads to it for each kind of file that it changed.
STEPS: tuple[Mapping[str, Step], ...] = ()
FORMAT = 1 + len(STEPS)


def upgrade(kind: str, content: dict[str, Any], arrays: list[Array], format_: int) -> None:
    for steps in STEPS[format_ - 1 :]:
        if kind in steps:
            steps[kind](content, arrays)
