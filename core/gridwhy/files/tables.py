"""The one table reader: CSV, TSV and xlsx, as people and spreadsheets save them."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError, LimitError
from gridwhy.files import cells
from gridwhy.files.cells import fold
from gridwhy.files.clock import Times, from_numbers, from_texts, time_heading
from gridwhy.files.shape import LOOK_AHEAD, Hints, find_shape, split
from gridwhy.files.sheets import sheets_as_text
from gridwhy.files.text import check_file, storable, unreadable
from gridwhy.files.text_lines import TextLines
from gridwhy.files.units import seconds_in

__all__ = ["Hints", "Table", "first_lines", "fold", "parse_table", "read_table"]

Column: TypeAlias = str | int  # a name, or an index into `Table.columns`
_Rows: TypeAlias = list[tuple[int, str]]  # each line's number in the file, and its text

_WORKBOOK = b"PK\x03\x04"
_STREAMED_FROM = 20 * limits.MEGABYTE
_TOTAL = re.compile(r'[\s",;|]*(grand total|totals?|sum|average|mean):?"?\s*[\t,;|]', re.IGNORECASE)


def read_table(
    path: Path | str,
    *,
    header_optional: bool = False,
    expect: Sequence[str] = (),
    hints: Hints | None = None,
    single: bool = False,
) -> "Table":
    """Read a table. `expect` names columns that help to find the header, and the sheet of a workbook.

    Without a header the columns are called "1", "2" and so on. `hints` are what the user says of the file. With
    `single`, a large file's numbers are kept in single precision, but for its first column and its times.
    """
    path = Path(path)
    size = check_file(path)
    try:
        with path.open("rb") as stream:
            streamed = size > _STREAMED_FROM and stream.read(4) != _WORKBOOK
        data = b"" if streamed else path.read_bytes()
    except OSError as error:
        raise unreadable(path.name, error) from error
    if not streamed:
        return parse_table(data, path.name, header_optional=header_optional, expect=expect, hints=hints)
    text = TextLines(path.name, lambda: path.open("rb"), hints.encoding if hints else "")
    return Table(text, header_optional, expect, hints, single)


def parse_table(
    data: bytes,
    name: str,
    *,
    header_optional: bool = False,
    expect: Sequence[str] = (),
    hints: Hints | None = None,
    single: bool = False,
) -> "Table":
    """`read_table` for a file that is already in memory."""
    if hints and data.startswith(_WORKBOOK):
        hints = Hints(hints.header_row)
    tables, errors = [], []
    for text in _texts(data, name, hints.encoding if hints else ""):
        try:
            tables.append(Table(text, header_optional, expect, hints, single and len(data) > _STREAMED_FROM))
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


def first_lines(data: bytes, name: str, encoding: str = "", count: int = 30) -> list[str]:
    """A table's first lines as they are written, empty ones too, each cut to 500 characters. The first is line 1."""
    blocks = chain.from_iterable(text.blocks() for text in islice(_texts(data, name, encoding), 1))
    return [line.rstrip("\n")[:500] for line in islice(chain.from_iterable(blocks), count)]


def _texts(data: bytes, name: str, encoding: str) -> Iterator[TextLines]:
    if not data.startswith(_WORKBOOK):
        yield TextLines(name, partial(io.BytesIO, data), encoding)
        return
    for sheet in sheets_as_text(data, name):
        yield TextLines(name, partial(io.BytesIO, sheet), "utf_8")


class Table:
    """Named columns, each read on request as numbers, text or times."""

    def __init__(
        self, text: TextLines, header_optional: bool, expect: Sequence[str], hints: Hints | None, single: bool = False
    ) -> None:
        self.name, self._text = storable(text.name), text
        self._unsure = Code.LAYOUT if hints else Code.INPUT  # only a caller that takes hints can offer that remedy
        hints = hints or Hints()
        head = list(islice(chain.from_iterable(self._filled(hints.header_row or 1)), LOOK_AHEAD))
        if hints.header_row and (not head or head[0][0] != hints.header_row):
            raise GridwhyError(
                f"{self.name}, line {hints.header_row}: no header is there. Choose another.", self._unsure
            )
        if not head:
            raise GridwhyError(f"{self.name}: the file is empty. Give a table with at least one row.")
        limits.COLUMNS.check(max(map(head[-1][1].count, ",;\t")) / 3, self.name)
        self._shape = shape = find_shape([line.rstrip("\n") for _, line in head], expect, hints)
        self._first_line = head[shape.first_row][0] if shape.first_row < len(head) else head[-1][0] + 1
        self.has_header = shape.header is not None
        if not shape.used or not (self.has_header or header_optional):
            raise GridwhyError(
                f"{self.name}: no header row that matches the columns below it. Add one that names each.", self._unsure
            )

        heading = dict(enumerate(shape.header or []))
        if shape.header and not all(map(heading.get, shape.used)) and len(head) > shape.first_row + 2:
            widest = max(len(split(line, shape.separator)) for _, line in head[shape.first_row :])
            if widest <= shape.used[-1] and not shape.units:
                raise GridwhyError(
                    f"{self.name}: its header has a gap, and more cells than any row. Remove the stray separator.",
                    self._unsure,
                )
        names = [heading.get(place) or str(order) for order, place in enumerate(shape.used, 1)]
        self.columns = tuple(unicodedata.normalize("NFC", " ".join(column.split())) for column in names)
        self._index = {column: index for index, column in enumerate(self.columns)}
        self._by_name = {fold(cells.split_unit(column)[0]): column for column in self.columns}
        self._by_name |= {fold(column): column for column in self.columns}
        counts = {**Counter(fold(cells.split_unit(c)[0]) for c in self.columns), **Counter(map(fold, self.columns))}
        self._repeated = {key for key, count in counts.items() if count > 1}

        limits.COLUMNS.check(len(self.columns), self.name)
        if text.most * len(self.columns) > limits.SAMPLES.most and text.cells() > 1.01 * limits.SAMPLES.most:
            limits.SAMPLES.check(text.cells(), self.name)  # before anything is split
        self._numbers, self._lines, self._count = self._read_numbers(single)
        self._texts: dict[int, list[str]] = {}
        self._clocks: dict[int, Times] = {}

    def __len__(self) -> int:
        return self._count

    def place(self, row: int) -> str:
        """Where a row stands in the file, for messages."""
        return f"{self.name}, line {self.line(row)}"

    def line(self, row: int) -> int:
        return int(self._lines[row])

    def find(self, name: str) -> str | None:
        """The column of that name, whatever its case, spacing or bracketed unit."""
        if fold(name) in self._repeated and self.columns.count(name) != 1:
            raise GridwhyError(f"{self.name}: two columns are called {name!r}. Rename or remove one.")
        return name if name in self._index else self._by_name.get(fold(name))

    def require(self, name: str) -> str:
        column = self.find(name)
        if column is None:
            found = ", ".join(self.columns[:8]) + (", …" if len(self.columns) > 8 else "")
            raise GridwhyError(
                f"{self.name}: no column {name!r}; it has {found[:200]}. Add or rename one.", self._unsure
            )
        return column

    def index(self, column: Column) -> int:
        return column if isinstance(column, int) else self._index[self.require(column)]

    def time_column(self) -> str | None:
        """The column that is headed as a time. A lone t yields to a longer name."""
        found = [column for column in self.columns if time_heading(column) is not None]
        return min(found, key=lambda column: len(cells.split_unit(column)[0]) == 1, default=None)

    def headings(self, column: Column) -> list[str]:
        """The column's cell in every line above the rows, from the top."""
        place = self._shape.used[self.index(column)]
        return ["".join(row[place : place + 1]) for row in self._shape.above]

    def unit(self, column: Column) -> str:
        """The unit in the heading's brackets or in a row below it; empty if none is given."""
        return cells.split_unit(self.columns[self.index(column)])[1] or self.unit_in_row(column)

    def unit_in_row(self, column: Column) -> str:
        place = self._shape.used[self.index(column)]
        return "".join(self._shape.units[place : place + 1]).strip("()[]-# ")

    def texts(self, column: Column) -> list[str]:
        index = self.index(column)
        if index not in self._texts:
            wanted = sorted({index} | (set(range(len(self.columns))) - {*self._numbers, *self._texts}))
            found: dict[int, list[str]] = {at: [] for at in wanted}
            for _, chunk in self._chunks(wanted, dtype=object, na_filter=False):
                for at in wanted:
                    written = chunk[at].tolist()
                    spelt = {cell: unicodedata.normalize("NFC", cell.strip()) for cell in set(written)}
                    found[at] += map(spelt.__getitem__, written)
            if len(found[index]) != len(self):
                raise GridwhyError(f"{self.name}: it changed while it was read. Try again when it is whole.")
            self._texts |= found
        return self._texts[index]

    def is_numeric(self, column: Column) -> bool:
        """Whether most of its first cells are numbers, so that a stray word is an error and not a class."""
        if self.index(column) in self._numbers:
            return True
        filled = [text for text in self.texts(column)[:200] if text not in cells.MISSING]
        return 2 * sum(map(cells.is_number, filled)) >= len(filled)

    def has_more_values(self, column: Column, than: int) -> bool:
        """Whether it holds more different values than that. A column of numbers is not read again as text."""
        numbers = self._numbers.get(self.index(column))
        return len(set(self.texts(column)) if numbers is None else np.unique(numbers)) > than

    def text_rows(self) -> Iterator[list[str]]:
        """Every row's cells as they are written, read a block at a time."""
        every = list(range(len(self.columns)))
        for _, chunk in self._chunks(every, dtype=object, na_filter=False):
            yield from chunk[every].to_numpy().tolist()

    def numbers(self, column: Column) -> Array:
        """NaN stands for an empty, NaN or infinite cell; any other text is an error. The array is the table's own."""
        index = self.index(column)
        values = self._numbers.get(index)
        if values is not None and not self._points_in_doubt:
            return values
        texts = self.texts(index)
        marks = self._marks | cells.decimal_marks(set(texts))
        doubtful = self._shape.separator == ";" or (self._shape.separator != "," and cells.mixes_thousands(texts))
        values = np.empty(len(texts))
        for row, text in enumerate(texts):
            try:
                values[row] = cells.number(text, marks, point_may_group=doubtful)
            except ValueError as why:
                raise GridwhyError(f"{self.place(row)}, column {self.columns[index]!r}: {text[:40]!r} {why}.") from None
        values[np.isinf(values)] = np.nan
        return values

    def complete(self, column: Column) -> Array:
        """Numbers, none of which may be missing."""
        values = self.numbers(column)
        gaps = np.flatnonzero(np.isnan(values))
        if gaps.size:
            name = self.columns[column] if isinstance(column, int) else column
            raise GridwhyError(f"{self.place(gaps[0])}, column {name!r}: no finite number. Fill it in or drop the row.")
        return values

    def time_unit(self, column: Column) -> str:
        """The unit that the file gives a column of times, as in time_ms too; empty if it gives none."""
        heading = self.columns[self.index(column)]
        _, said, closing = heading.rpartition(" in ")
        return time_heading(heading) or self.unit(column) or (closing if said and seconds_in(closing) else "")

    def is_clock(self, column: Column) -> bool:
        """Whether it holds clock times or dates, rather than numbers."""
        index = self.index(column)
        return index not in self._numbers and any(":" in text for text in self.texts(index)[:LOOK_AHEAD])

    def times(self, column: Column, unit: str = "") -> Times:
        """Numbers in the given unit, or else the column's own. Clock times, dates and epochs count from the first."""
        if not self.is_clock(column):
            values, unit = self.numbers(column), unit or self.time_unit(column)
            try:
                return from_numbers(values, unit)
            except ValueError as why:
                name = self.columns[self.index(column)]
                raise GridwhyError(f"{self.name}, column {name!r}: {why}.", self._unsure) from None
        texts, index = self.texts(column), self.index(column)
        if index not in self._clocks:
            self._clocks[index] = from_texts(texts)
        times = self._clocks[index]
        for row in np.flatnonzero(np.isnan(times.seconds)).tolist():
            if texts[row] not in cells.MISSING:
                raise GridwhyError(f"{self.place(row)}: {texts[row][:40]!r} is not a time. Use seconds or hh:mm:ss.")
        return times

    def seconds(self, column: Column) -> Array:
        return self.times(column).seconds

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks in use: those of the first rows, or else of the first later row that shows any."""
        if self._shape.marks or self._shape.separator == ",":
            return self._shape.marks
        lines = (line for block in self._rows() for _, line in block if "." in line or "," in line)
        return next(filter(None, (cells.decimal_marks(split(line, self._shape.separator)) for line in lines)), set())

    @cached_property
    def _points_in_doubt(self) -> bool:
        """Whether it has points, as in 1.500, that were read as decimal points with nothing to show that they are."""
        if self._shape.marks or self._shape.separator == "," or self._marks == {"."}:
            return False
        return any("." in line for block in self._rows() for _, line in block)

    def _filled(self, first_line: int) -> Iterator[_Rows]:
        """The lines that are not empty, from that one on."""
        passed = 0
        for lines in self._text.blocks():
            rows = [
                (number, line)
                for number, line in enumerate(lines, passed + 1)
                if number >= first_line and line.strip(' \t,;|"\x1a\n') and not line.startswith("sep=")
            ]
            passed += len(lines)
            if rows:
                yield rows

    def _rows(self) -> Iterator[_Rows]:
        """The lines that are rows: not comments, not a total, and no wider than the header."""
        separator, width = self._shape.separator, self._shape.used[-1] + 1
        allowed, least, ending = len(self._shape.header or []) or width, max(width - 1, 1), separator + "\n"
        blocks = (
            [row for row in block if row[1][0] != "#" or row[1].count(separator) >= least]
            for block in self._filled(self._first_line)
        )
        before: _Rows = []
        for rows, following in pairwise(chain(filter(None, blocks), [[]])):
            last = [bool(_TOTAL.match(line)) for _, line in (*before[-1:], *rows[-2:])][-2:]
            if not following and last == [False, True]:
                rows.pop()
            for number, line in rows:
                if line.rstrip(ending).count(separator) >= allowed:
                    row = split(line.rstrip("\n"), separator)
                    if any(cell.strip() for cell in row[allowed:]):
                        raise GridwhyError(
                            f"{self.name}, line {number}: {len(row)} cells where {allowed} are expected. "
                            "Look for a stray separator, or decimal commas in a comma-separated file.",
                            self._unsure,
                        )
            if rows and not rows[-1][1].endswith("\n") and len(split(rows[-1][1], separator)) < width:
                raise GridwhyError(f"{self.name}, line {rows[-1][0]}: the file ends in mid-row. Get a whole copy.")
            if rows:
                yield rows
            before = rows

    def _read_numbers(self, single: bool) -> tuple[dict[int, Array], Array, int]:
        """The columns that are plain numbers throughout, each row's line, and the count of rows."""
        room = min(self._text.most, limits.SAMPLES.most // len(self.columns))
        columns = {
            index: np.empty(room, np.float32 if single and index and time_heading(column) is None else float)
            for index, column in enumerate(self.columns)
        }
        decimal = "," if self._shape.marks == {","} else "."
        lines, count = [], 0
        for rows, chunk in self._chunks(
            list(columns),
            cells.usual_exponents,
            na_values=cells.MISSING,
            keep_default_na=False,
            decimal=decimal,
            low_memory=False,
        ):
            lines.append(np.array([number for number, _ in rows], np.int32))
            limits.SAMPLES.check((count + len(chunk)) * len(self.columns), self.name)
            if count + len(chunk) > room:
                raise GridwhyError(f"{self.name}: it changed while it was read. Try again when it is whole.")
            numeric = [index for index, kind in chunk.dtypes.items() if index in columns and kind.kind in "fiu"]
            values = (chunk if len(numeric) == len(self.columns) else chunk[numeric]).to_numpy(dtype=float)
            values = np.where(np.abs(values) < (3e38 if single else np.inf), values, np.nan)
            columns = {index: columns[index] for index in numeric}
            for column, part in zip(columns.values(), values.T, strict=True):
                column[count : count + len(chunk)] = part
            count += len(chunk)
        if not count:
            raise GridwhyError(f"{self.name}: there is a header but no row below it. Add the data.", self._unsure)
        return {index: column[:count] for index, column in columns.items()}, np.concatenate(lines), count

    def _chunks(
        self, indexes: list[int], spelt: Callable[[str], str] = str, **options: Any
    ) -> Iterator[tuple[_Rows, Any]]:
        import pandas as pd

        separator, used = self._shape.separator, self._shape.used
        places = separator.join(f"c{place}" for place in range(used[-1] + 1)) + "\n"  # so that short rows are padded
        for rows in self._rows():
            try:
                chunk = pd.read_csv(
                    io.BytesIO(spelt("".join([places, *(line for _, line in rows)])).encode()),
                    sep=r"\s+" if separator == " " else separator,
                    usecols=[used[index] for index in indexes],
                    index_col=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    **options,
                )
            except pd.errors.ParserError as error:
                raise GridwhyError(f"{self.name}: a quotation mark is opened and never closed. Close it.") from error
            chunk.columns = indexes
            yield rows, chunk
