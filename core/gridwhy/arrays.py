"""The array type used in annotations, the stretches of an array of flags, and long arrays in pieces."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
AT_ONCE = 100_000  # samples


def spans(flags: Array) -> Array:
    """The (first, one past the last) sample of each stretch of true flags, as rows."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def pieces(span: slice) -> Iterator[slice]:
    """A stretch of any length, in parts that take little memory."""
    return (slice(at, min(at + AT_ONCE, span.stop)) for at in range(span.start, span.stop, AT_ONCE))


def steps_of(values: Array) -> Iterator[tuple[slice, Array]]:
    """`np.diff` in pieces, each with its place."""
    return ((part, np.diff(values[part.start : part.stop + 1])) for part in pieces(slice(0, values.size - 1)))
