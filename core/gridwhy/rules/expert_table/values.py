"""The numbers in an expert table's columns."""

from contextlib import suppress

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.tables import Table


def exact_numbers(table: Table, column: str) -> Array:
    """To the last digit, which the table's fast reader may miss."""
    values = table.numbers(column).copy()
    for row, text in enumerate(table.texts(column)):
        with suppress(ValueError):
            values[row] = (
                exact if abs((exact := float(text)) - values[row]) <= 1e-9 * abs(exact) + 1e-15 else values[row]
            )
    return values


def constant(table: Table, name: str) -> float | None:
    """The one value of a column that is the same for every rule, if the table gives it."""
    values = table.numbers(name) if table.find(name) else np.empty(0)
    given = np.unique(values[np.isfinite(values)])
    if len(given) > 1:
        raise GridwhyError(f"{table.name}, column {name!r}: it holds for the whole rule base. Give one value.")
    return float(given[0]) if len(given) else None
