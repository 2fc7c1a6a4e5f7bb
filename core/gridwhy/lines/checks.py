"""How the parts of a line model check themselves, so that a damaged file is refused as it is opened."""

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError


def require(condition: object, part: str) -> None:
    if not condition:
        raise GridwhyError(f"The line model's {part} is damaged. Train or export the model again.")


def finite(values: Array, *shape: int) -> bool:
    return values.shape == shape and values.dtype.kind in "fiu" and bool(np.isfinite(values).all())


def indices(values: Array, count: int) -> bool:
    return values.dtype.kind in "iu" and bool(((values >= 0) & (values < count)).all())
