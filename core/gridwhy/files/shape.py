"""Finds the table in a file's lines: its separator, its header and where its rows begin."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from gridwhy.errors import GridwhyError
from gridwhy.files import cells
from gridwhy.files.clock import time_heading
from gridwhy.files.text import check_encoding
from gridwhy.files.units import find_unit

LOOK_AHEAD = 120  # lines; a title may take most of them
SEPARATORS = ("\t", ";", "|", ",", " ")  # a comma or a space may be inside a number, so they come last
_SPACED = re.compile(r"'([^']+)'(?!\S)|(\S+)")  # simulators put names with spaces in single quotes
SEPARATOR_NAMES = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}


@dataclass(frozen=True)
class Hints:
    """What the user says of a table. Whatever is left out is found from the file."""

    header_row: int | None = None  # its line in the file, from 1; 0 if the table has none
    separator: str = ""  # the character, or its name
    encoding: str = ""

    def __post_init__(self) -> None:
        if self.header_row is not None and self.header_row < 0:
            raise GridwhyError(f"Line {self.header_row} can't be a header. Count from 1, or give 0 for no header.")
        if self.separator and self.character not in SEPARATORS:
            raise GridwhyError(f"{self.separator[:20]!r} is no separator. Give one of {', '.join(SEPARATOR_NAMES)}.")
        if self.encoding:
            check_encoding(self.encoding)

    @property
    def character(self) -> str:
        return SEPARATOR_NAMES.get(self.separator.lower(), self.separator.replace("\\t", "\t"))


@dataclass(frozen=True)
class Shape:
    separator: str
    header: list[str] | None
    units: list[str]
    above: list[list[str]]  # every line before the first row
    first_row: int
    used: list[int]  # the places in a row that hold something
    marks: set[str]  # the decimal marks seen


def split(line: str, separator: str) -> list[str]:
    if separator == " " and '"' not in line:
        return [quoted or bare for quoted, bare in _SPACED.findall(line)] if "'" in line else line.split()
    if '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell longer than that module reads
        return line.split(separator)


def find_shape(lines: Sequence[str], expect: Sequence[str], hints: Hints) -> Shape:
    """`lines` are the first ones that are not empty, from a given header on; `expect` are names that mark a header."""
    separator = hints.character or _separator(lines)
    rows = [[cell.strip() for cell in split(line, separator)] or [""] for line in lines]
    sample = _Sample.of(rows)
    width = max(sample.usual, default=0) + 1
    spaced = separator == " " and bool(sample.numeric)
    if spaced:
        rows = [
            row if len(row) <= width else _spaced_heading(line, width) for line, row in zip(lines, rows, strict=True)
        ]
    at = _header_at(rows, sample, expect) if hints.header_row is None else 0 if hints.header_row else None
    if spaced and at is not None and len(rows[at]) > max(map(len, rows[at + 1 :]), default=len(rows[at])):
        at = None  # there is no telling which of its words go together, and its names would slip
    header = None
    units: list[str] = []
    if at is None:
        first = next((i for i, row in enumerate(rows) if sample.holds_numbers(row) and not sample.is_note(row)), 0)
        if first and sample.holds_numbers(rows[first - 1]) and hints.header_row is None:
            first -= 1  # a spoilt first row, which is not passed over in silence
    else:
        header, first = [rows[at][0].removeprefix("# "), *rows[at][1:]], at + 1
        # Below the heading of a time, words are no value: they open further rows of the header.
        timed = bool(hints.header_row) or time_heading(header[0]) is not None
        settings = list(takewhile(sample.is_setting, rows[first:-1]))
        if any(not find_unit(row[0]) and sample.stated_units(row) for row in settings):
            units, first = next(filter(None, map(sample.stated_units, settings))), first + len(settings)
        for row in rows[first:-1] if sample.numeric else []:
            if not units and sample.is_units(row):
                units = row
            elif not (timed and (sample.is_subheading(row) or (units and sample.is_note(row)))):
                break
            first += 1
        units = units or (header if sample.is_units(header) and len(set(header)) < len(header) else [])
        units = units or next(filter(None, map(sample.stated_units, reversed(rows[:at]))), [])
    body = rows[first:]
    used = sorted({place for row in [header or [], *body] for place, cell in enumerate(row) if cell})
    marks: set[str] = set()
    if any("," in "".join(row) for row in body):
        marks = cells.decimal_marks(cell for row in body for cell in row)
    elif separator != ",":
        marks = next(filter(None, map(cells.decimal_marks, body)), marks)
    return Shape(separator, header, units, rows[:first], first, used, marks)


def _spaced_heading(line: str, width: int) -> list[str]:
    """Where spaces separate the cells, a heading may hold spaces too, and its line may open with a comment's mark."""
    text = line.strip().lstrip("#% ")
    ways = (split(text, " "), re.split(r"\s+(?![\s(\[])", text), re.split(r"\s{2,}", text))
    fitting = (row for row in ways if len(row) == width and not any(map(cells.is_number, row)))
    return next(fitting, split(line, " "))


@dataclass(frozen=True)
class _Sample:
    """What the last of the first lines show of a row."""

    usual: set[int]  # the places that are filled
    numeric: set[int]  # and with numbers
    digit_first: bool  # whether the first cell is a number, a time or a date

    @classmethod
    def of(cls, rows: list[list[str]]) -> "_Sample":
        tail = rows[max(len(rows) // 2, len(rows) - 9) :]
        filled = Counter(place for row in tail for place, cell in enumerate(row) if cell)
        counted = Counter(place for row in tail for place, cell in enumerate(row) if cell and cells.is_number(cell))
        usual = {place for place, count in filled.items() if 2 * count >= len(tail)}
        numeric = {place for place in usual if 2 * counted[place] > filled[place]}
        return cls(usual, numeric, 0 in numeric or all(row[0][:1].isdigit() for row in tail))

    def is_note(self, row: list[str]) -> bool:
        """Whether it opens with a word where rows have a number, as an instrument's settings do."""
        return self.digit_first and row[0] not in cells.MISSING and row[0][0].isalpha()

    def is_setting(self, row: list[str]) -> bool:
        """The same, where the rows may also leave their first cell empty."""
        return self.is_note(row) or (0 not in self.usual and row[0][:1].isalpha())

    def stated_units(self, row: list[str]) -> list[str]:
        """If it gives each column of numbers a unit, as in `Vertical units,kV,kV`: the row without its label."""
        found = [find_unit("".join(row[place : place + 1])) for place in self.numeric - {0}]
        if not found or not all(unit and unit.quantity != "time" for unit in found):
            return []
        return [row[0] if find_unit(row[0]) else "", *row[1:]]

    def covers(self, row: list[str]) -> bool:
        named = {place for place, cell in enumerate(row) if cell}
        return len(self.usual - named) <= (len(self.usual) > 2)  # an index column has no name

    def is_heading(self, row: list[str]) -> bool:
        named = [cell for place, cell in enumerate(row) if cell and place in self.numeric]
        words = [cell for cell in named if cell not in cells.MISSING and not cells.is_number(cell.removeprefix("# "))]
        return self.covers(row) and (not self.numeric or 2 * len(words) > len(named))

    def is_subheading(self, row: list[str]) -> bool:
        """A row that opens with a clock time is a reading, though it holds a word such as "Bad"."""
        stamped = row[0][:1].isdigit() and ":" in row[0]
        return self.is_heading(row) and not stamped and not any(map(cells.is_number, row))

    def is_units(self, row: list[str]) -> bool:
        named = [cell for place, cell in enumerate(row) if cell and place in self.usual]
        return not any(map(cells.is_number, named)) and 2 * sum(map(cells.is_unit, named)) > len(named)

    def holds_numbers(self, row: list[str]) -> bool:
        if not self.numeric or len(row) <= max(self.numeric):
            return False
        values = [row[place] for place in self.numeric]
        fitting = sum(value in cells.MISSING or cells.is_number(value) for value in values)
        return 2 * fitting > len(values) and any(map(cells.is_number, values))

    def is_all_numbers(self, row: list[str]) -> bool:
        places = self.numeric | {0}
        return bool(self.numeric) and len(row) > max(places) and all(cells.is_number(row[place]) for place in places)


def _separator(lines: Sequence[str]) -> str:
    """The one that cuts most lines into the same number of cells."""
    agreeing: dict[str, int] = {}
    for separator in SEPARATORS:
        holding = [line for line in lines if separator in line.strip(" ")]
        if separator == " ":  # words hold spaces too, so only lines of numbers count
            holding = [] if max(agreeing.values()) > len(lines) / 5 else list(filter(_is_spaced_numbers, holding))
        widths = Counter(len(split(line, separator)) for line in holding)
        agreeing[separator] = max((count for width, count in widths.items() if width > 1), default=0)
    enough = max(0.7 * max(agreeing.values()), min(len(lines) / 5, 5))
    return next((separator for separator in SEPARATORS if agreeing[separator] >= enough), "\t")


def _is_spaced_numbers(line: str) -> bool:
    return all(cell in cells.MISSING or cells.is_number(cell) for cell in line.split())


def _header_at(rows: list[list[str]], sample: _Sample, expect: Sequence[str]) -> int | None:
    if _counts_columns(rows):
        return 0
    wanted = {cells.fold(name) for name in expect}
    headings: list[int] = []
    opening = next((at for at, row in enumerate(rows) if sample.is_all_numbers(row)), len(rows))
    for at, row in enumerate(rows[: opening + 1]):  # words below the first numbers are a spoilt row
        if sample.holds_numbers(row) and not sample.is_heading(row):
            if headings and len(row) > max(sample.usual) and not sample.is_note(row):
                break
            continue
        if wanted and wanted <= {cells.fold(cells.split_unit(cell)[0]).lstrip("#") for cell in row}:
            return at
        if sample.is_heading(row):
            headings.append(at)
    if not sample.numeric:
        return headings[0] if headings else None
    if named := [at for at in headings if not sample.is_units(rows[at])]:
        timed = [at for at in named if time_heading(rows[at][0]) is not None]  # the first of several rows of a header
        return timed[0] if timed and set(range(timed[0], named[-1])) <= set(headings) else named[-1]
    at = (headings[0] if headings else opening) - 1
    if at >= 0 and sample.is_note(rows[at]) and sample.covers(rows[at]) and _numbers_channels(rows[at][1:]):
        return at
    return headings[0] if headings else None


def _counts_columns(rows: list[list[str]]) -> bool:
    """Whether the first row is 0, 1, 2..., as pandas heads an array, above numbers that are not written so."""
    first = rows[0][not rows[0][0] :]
    counts = len(first) > 2 and first == [str(place) for place in range(len(first))]
    return counts and len(rows) > 1 and not any(cell.lstrip("-").isdecimal() for cell in rows[1][-len(first) + 1 :])


def _numbers_channels(row: list[str]) -> bool:
    """As an oscilloscope heads its columns: 1, 2, 4."""
    numbers = [cell for cell in row if cells.is_number(cell)]
    return bool(numbers) and numbers == sorted(set(numbers)) and all(len(cell) == 1 and cell != "0" for cell in numbers)
