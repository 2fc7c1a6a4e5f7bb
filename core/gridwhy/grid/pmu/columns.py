"""A table of a PMU export as columns, each with its times and its meaning, whether the table is wide or long."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import TypeAlias

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.cells import fold
from gridwhy.files.tables import Table
from gridwhy.grid.pmu.names import UNUSED, Meaning, is_value, recognise

Mapped: TypeAlias = Mapping[str, Meaning]
"""What the user says that columns hold, by their labels."""

_NAMES_A_ROW = re.compile(r"(?:pmu|signal|point|tag|device|station|channel)?_?(?:id|idcode|no|number)?")
_WILD = 1e12  # loggers write numbers past this where they have none
_SPOILT_NUMBER = re.compile(r"[-+−.,]?\d|(?!.*[^\W\d_]{3}).*\d")  # 14 kV or (0.96), but not "[-105] No data"
_QUALITY = re.compile(r"quality|status|state")
_REMARKS = re.compile(r"(?:remark|comment|note|annotation)s?")
_GOOD = re.compile(r"good|ok|valid|normal|0|192|", re.IGNORECASE)


@dataclass(eq=False)
class Column:
    label: str  # its headings, after its file's name in an export of several
    meaning: Meaning | None
    seconds: Array  # shared by the columns of a wide table
    values: Array


def read_columns(table: Table, time: int, seconds: Array, file: str, mapped: Mapped) -> list[Column]:
    """`file` is the table's stem, in an export of several. A column that nothing names has no meaning and no values."""
    if not (timed := np.isfinite(seconds)).any():
        raise GridwhyError(f"{table.name}: column {table.columns[time]!r} holds no time. Export the time stamps too.")
    others = [at for at, name in enumerate(table.columns) if at != time and not _REMARKS.fullmatch(fold(name))]
    keys = _keys(table, others) if len(np.unique(seconds)) < 0.6 * len(seconds) else []
    qualities = [i for i in others if keys and _QUALITY.fullmatch(fold(table.columns[i])) and _is_text(table, i)]
    keys = [index for index in keys if index not in qualities]
    for index in qualities:
        good = {text: bool(_GOOD.fullmatch(text)) for text in set(table.texts(index))}
        timed &= np.array([good[text] for text in table.texts(index)])
    held = [index for index in others if index not in (*keys, *qualities)]
    headings = _headings(table, held)
    if keys and len(held) == 1:  # what stands above a lone column of values names none of its signals
        headings[0] = list(dropwhile(lambda cell: not is_value(cell), headings[0])) or headings[0]

    found = []
    for names, rows in _groups(table, keys, timed):
        own = seconds[rows]
        for index, cells in zip(held, headings, strict=True):
            found.append(([*names, *(cell for cell in cells if not is_value(cell))], index, rows, own))
    limits.COLUMNS.check(len(found), table.name)
    # In an export of one file for each quantity, the headings name places, whatever they may look like.
    by_file = bool(file) and 2 * sum(recognise(cells) is None for cells, *_ in found) > len(found)
    columns, numbers = [], {}
    for cells, index, rows, own in found:
        label = " / ".join(dict.fromkeys(filter(None, cells))) or table.columns[index]
        full = f"{file}: {label}" if file else label
        meaning = mapped.get(full) or mapped.get(label) or recognise(cells, file, by_file=by_file)
        if meaning is None or meaning.quantity == UNUSED:
            columns.append(Column(full, meaning, own, np.empty(0)))
            continue
        if index not in numbers:
            numbers[index] = _numbers(table, index, meaning)
        meaning = replace(meaning, point=meaning.point or file or table.name.rpartition(".")[0])
        columns.append(Column(full, meaning, own, numbers[index][rows]))
    return columns


def _is_text(table: Table, index: int) -> bool:
    try:
        table.numbers(index)
    except GridwhyError:
        return (not is_value(table.columns[index]) and recognise([table.columns[index]]) is None) or (
            bool(_QUALITY.fullmatch(fold(table.columns[index]))) and not table.texts(index)[0].startswith("0x")
        )
    return False


def _keys(table: Table, indices: Sequence[int]) -> list[int]:
    """The columns of a long table that say whose reading a row is."""
    return [
        index
        for index in indices
        if (name := fold(table.columns[index])) != "date" and (_NAMES_A_ROW.fullmatch(name) or _is_text(table, index))
    ]


def _groups(table: Table, keys: Sequence[int], usable: Array) -> Iterator[tuple[tuple[str, ...], Array | slice]]:
    if not keys:
        yield (), slice(None) if usable.all() else usable
        return
    import pandas as pd

    rows = np.flatnonzero(usable)
    named = pd.DataFrame({index: table.texts(index) for index in keys}).iloc[rows]
    for names, places in named.groupby(list(keys), sort=False).indices.items():
        yield (names if isinstance(names, tuple) else (names,)), rows[places]


def _headings(table: Table, indices: Sequence[int]) -> list[list[str]]:
    """Each column's cells in the rows that head the columns. A title is left out, and merged cells are filled."""
    rows = [list(row) for row in zip(*map(table.headings, indices), strict=True)]
    full = [row for row in rows if 2 * sum(map(bool, row)) > len(row)]
    for row in reversed(rows):
        if row not in full and any(row) and len(set(zip(*full, strict=True))) < len(indices):
            for at in range(1, len(row)):
                row[at] = row[at] or row[at - 1]
            full.insert(0, row)
    return [list(cells) for cells in zip(*full, strict=True)] or [[table.columns[index]] for index in indices]


def _numbers(table: Table, index: int, meaning: Meaning) -> Array:
    """A historian writes a word, such as "Bad", where it has no reading. A status word may be in hexadecimal."""
    try:
        values = table.numbers(index)
        wild = np.abs(values) > _WILD
        return (np.where(wild, np.nan, values) if wild.any() else values).astype(np.float32, copy=False)
    except GridwhyError:
        import pandas as pd

        texts = table.texts(index)
        if meaning.quantity == "stat":
            words = {text: _status(text) for text in set(texts)}
            return np.array([words[text] for text in texts], dtype=np.float32)
        values = pd.to_numeric(pd.Series(texts), errors="coerce").to_numpy(dtype=np.float32)
        unread = {text for text, value in zip(texts, values, strict=True) if np.isnan(value)}
        if np.isnan(values).all() or any(map(_SPOILT_NUMBER.match, unread)):
            raise
        return values


def _status(text: str) -> int:
    return 0 if _GOOD.fullmatch(text) else int(text, 16) if re.fullmatch(r"(0x)?[0-9a-f]{1,4}", text, re.I) else 0x8000
