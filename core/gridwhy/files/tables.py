"""The one table reader: CSV, TSV and xlsx, as people and spreadsheets save them."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError, LimitError
from gridwhy.files import cells
from gridwhy.files.cells import fold
from gridwhy.files.clock import elapsed_seconds
from gridwhy.files.layout import LOOK_AHEAD, find_layout, split
from gridwhy.files.sheets import sheets_as_text
from gridwhy.files.text import check_lines, decode, is_plain, read_bytes, storable

__all__ = ["Table", "fold", "parse_table", "read_table"]

_CELLS_AT_ONCE = 2_000_000
_TOTAL = re.compile(rb'[\s",;|]*(grand total|totals?|sum|average|mean):?"?\s*[\t,;|]', re.IGNORECASE)


def read_table(path: Path | str, *, header_optional: bool = False, expect: Sequence[str] = ()) -> "Table":
    """Read a table. `expect` names columns that help to find the header, and the sheet of a workbook.

    Without a header the columns are called "1", "2" and so on.
    """
    return parse_table(read_bytes(path), Path(path).name, header_optional=header_optional, expect=expect)


def parse_table(data: bytes, name: str, *, header_optional: bool = False, expect: Sequence[str] = ()) -> "Table":
    """`read_table` for a file that is already in memory."""
    if not data.startswith(b"PK\x03\x04"):
        check_lines(data, name)
        text = data if is_plain(data) else decode(data).encode()
        if b"\0" in text:
            raise GridwhyError(f"{name}: this is not a text table. Save it as CSV or xlsx.")
        return Table(name, text, header_optional, expect)
    tables, errors = [], []
    for sheet in sheets_as_text(data, name):
        try:
            tables.append(Table(name, sheet, header_optional, expect))
        except LimitError:
            raise
        except GridwhyError as error:
            errors.append(error)
        else:
            if len(tables[-1].columns) > 1 and all(tables[-1].find(column) for column in expect):
                return tables[-1]
    if not tables:
        raise errors[0] if errors else GridwhyError(f"{name}: the workbook has no visible sheet. Unhide the table.")
    return tables[0]


class Table:
    """Named columns, each read on request as numbers, text or times."""

    def __init__(self, name: str, text: bytes, header_optional: bool, expect: Sequence[str]) -> None:
        self.name = storable(name)
        if len(text) > limits.SAMPLES.most:  # by its separators, before it is split
            marks = [text.count(mark) if mark in text else 0 for mark in b"\n\r,;\t|"]  # `in` is far faster
            limits.SAMPLES.check(max(marks[:2]) + max(marks[2:]), name)
        lines = text.splitlines()
        kept = [at for at, line in enumerate(lines) if line.strip(b' \t,;|"\x1a') and not line.startswith(b"sep=")]
        if not kept:
            raise GridwhyError(f"{name}: the file is empty. Give a table with at least one row.")
        limits.COLUMNS.check(max(map(lines[kept[-1]].count, b",;\t")) / 3, name)
        self._layout = layout = find_layout([lines[at].decode() for at in kept[:LOOK_AHEAD]], expect)
        self.has_header = layout.header is not None
        if not self.has_header and not header_optional:
            raise GridwhyError(f"{name}: no header row that matches the columns below it. Add one that names each.")

        heading = dict(enumerate(layout.header or []))
        names = [heading.get(place) or str(order) for order, place in enumerate(layout.used, 1)]
        self.columns = tuple(unicodedata.normalize("NFC", " ".join(column.split())) for column in names)
        self._place = dict(zip(self.columns, layout.used, strict=True))
        self._by_name = {fold(cells.split_unit(column)[0]): column for column in self.columns}
        self._by_name |= {fold(column): column for column in self.columns}
        counts = {**Counter(fold(cells.split_unit(c)[0]) for c in self.columns), **Counter(map(fold, self.columns))}
        self._repeated = {key for key, count in counts.items() if count > 1}

        self._lines = self._rows(lines, kept[layout.first_row :], ends_whole=text.endswith((b"\n", b"\r")))
        limits.COLUMNS.check(len(self.columns), name)
        limits.SAMPLES.check(len(self.columns) * len(self._lines), name)
        places = layout.separator.join(map(str, range(layout.used[-1] + 1))).encode()  # so that short rows are padded
        self._body = b"\n".join([places, *(lines[at] for at in self._lines)])
        del lines
        self._numbers, self._count = self._read_numbers()
        self._texts: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return self._count

    def place(self, row: int) -> str:
        """Where a row stands in the file, for messages."""
        return f"{self.name}, line {self._lines[row] + 1}"

    def find(self, name: str) -> str | None:
        """The column of that name, whatever its case, spacing or bracketed unit."""
        if fold(name) in self._repeated and self.columns.count(name) != 1:
            raise GridwhyError(f"{self.name}: two columns are called {name!r}. Rename or remove one.")
        return name if name in self._place else self._by_name.get(fold(name))

    def require(self, name: str) -> str:
        column = self.find(name)
        if column is None:
            found = ", ".join(self.columns[:8]) + (", …" if len(self.columns) > 8 else "")
            raise GridwhyError(f"{self.name}: no column {name!r}; it has {found[:200]}. Add or rename one.")
        return column

    def unit(self, name: str) -> str:
        """The unit in the heading's brackets or in a row below it; empty if none is given."""
        column = self.require(name)
        below = dict(enumerate(self._layout.units)).get(self._place[column], "")
        return cells.split_unit(column)[1] or below.strip("()[]- ")

    def texts(self, name: str) -> list[str]:
        place = self._place[self.require(name)]
        if place not in self._texts:
            wanted = sorted({place, *(set(self._layout.used) - set(self._numbers) - set(self._texts))})
            for chunk in self._chunks(wanted, dtype=object, na_filter=False):
                for at in wanted:
                    spelt = [unicodedata.normalize("NFC", cell.strip()) for cell in chunk[at].tolist()]
                    self._texts.setdefault(at, []).extend(spelt)
        return self._texts[place]

    def numbers(self, name: str) -> Array:
        """NaN stands for an empty, NaN or infinite cell; any other text is an error."""
        column = self.require(name)
        values = self._numbers.get(self._place[column])
        if values is None:
            texts = self.texts(column)
            marks = self._layout.marks | cells.decimal_marks(set(texts))
            values = np.empty(len(texts))
            for row, text in enumerate(texts):
                try:
                    values[row] = cells.number(text, marks)
                except ValueError as why:
                    raise GridwhyError(f"{self.place(row)}, column {column!r}: {text[:40]!r} {why}.") from None
        return np.where(np.isfinite(values), values, np.nan)

    def complete(self, name: str) -> Array:
        """Numbers, none of which may be missing."""
        values = self.numbers(name)
        gaps = np.flatnonzero(np.isnan(values))
        if gaps.size:
            raise GridwhyError(f"{self.place(gaps[0])}, column {name!r}: no finite number. Fill it in or drop the row.")
        return values

    def seconds(self, name: str) -> Array:
        """Numbers in the column's own unit as seconds, or clock times and dates as seconds since the first."""
        column = self.require(name)
        if self._place[column] in self._numbers or not any(":" in text for text in self.texts(column)[:LOOK_AHEAD]):
            return self.numbers(column) * cells.SECONDS_IN.get(fold(self.unit(column)), 1.0)
        texts = self.texts(column)
        seconds = elapsed_seconds(texts)
        for row in np.flatnonzero(np.isnan(seconds)).tolist():
            if texts[row] not in cells.MISSING:
                raise GridwhyError(f"{self.place(row)}: {texts[row][:40]!r} is not a time. Use seconds or hh:mm:ss.")
        return seconds

    def _rows(self, lines: list[bytes], below: list[int], ends_whole: bool) -> list[int]:
        """The lines that are rows: not comments, not a total, and no wider than the header."""
        layout = self._layout
        separator, width = layout.separator.encode(), layout.used[-1] + 1
        rows = [at for at in below if lines[at][:1] != b"#" or lines[at].count(separator) >= max(width - 1, 1)]
        if len(rows) > 1 and _TOTAL.match(lines[rows[-1]]) and not _TOTAL.match(lines[rows[-2]]):
            rows.pop()
        if not rows:
            raise GridwhyError(f"{self.name}: there is a header but no row below it. Add the data.")
        allowed = len(layout.header or []) or width
        for at in rows:
            if lines[at].rstrip(separator).count(separator) >= allowed:
                row = split(lines[at].decode(), layout.separator)
                if any(cell.strip() for cell in row[allowed:]):
                    raise GridwhyError(
                        f"{self.name}, line {at + 1}: {len(row)} cells where {allowed} are expected. "
                        "Look for a stray separator, or decimal commas in a comma-separated file."
                    )
        if not ends_whole and len(split(lines[rows[-1]].decode(), layout.separator)) < width:
            raise GridwhyError(f"{self.name}, line {rows[-1] + 1}: the file ends in mid-row. Get a whole copy.")
        return rows

    def _read_numbers(self) -> tuple[dict[int, Array], int]:
        """The columns that are plain numbers throughout, and the count of rows."""
        parts: dict[int, list[Array]] = {place: [] for place in self._layout.used}
        decimal = "," if self._layout.marks == {","} else "."
        count = 0
        for chunk in self._chunks(
            self._layout.used, na_values=cells.MISSING, keep_default_na=False, decimal=decimal, low_memory=False
        ):
            count += len(chunk)
            for place, column in chunk.items():
                if place in parts and column.dtype.kind in "fiu":
                    parts[place].append(column.to_numpy(dtype=float))
                else:
                    parts.pop(place, None)
        return {place: np.concatenate(parts.pop(place)) for place in list(parts)}, count

    def _chunks(self, places: list[int], **options: Any) -> Iterator[Any]:
        import pandas as pd

        layout = self._layout
        width = layout.used[-1] + 1
        try:
            for chunk in pd.read_csv(
                io.BytesIO(self._body),
                sep=r"\s+" if layout.separator == " " else layout.separator,
                usecols=places,
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                chunksize=max(_CELLS_AT_ONCE // width, 1),
                **options,
            ):
                yield chunk.set_axis(places, axis=1)
        except pd.errors.ParserError as error:
            raise GridwhyError(f"{self.name}: a quotation mark is opened and never closed. Close it.") from error
