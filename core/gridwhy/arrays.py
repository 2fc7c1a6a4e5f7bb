"""The array type used in annotations, and the stretches of an array of flags."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]


def spans(flags: Array) -> Array:
    """The (first, one past the last) sample of each stretch of true flags, as rows."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
