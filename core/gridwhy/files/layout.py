"""Finds the table in a file's lines: its separator, its header and where its rows begin."""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gridwhy.files import cells

LOOK_AHEAD = 120  # lines; a title may take most of them
SEPARATORS = ("\t", ";", "|", ",", " ")  # a comma or a space may be inside a number, so they come last


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str] | None
    units: list[str]
    first_row: int
    used: list[int]  # the places in a row that hold something
    marks: set[str]  # the decimal marks seen


def split(line: str, separator: str) -> list[str]:
    if separator == " " and '"' not in line:
        return line.split()
    if '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell longer than that module reads
        return line.split(separator)


def find_layout(lines: Sequence[str], expect: Sequence[str]) -> Layout:
    """`lines` are the first ones that are not empty; `expect` are names that mark the header."""
    separator = _separator(lines)
    rows = [[cell.strip() for cell in split(line, separator)] for line in lines]
    tail = rows[max(len(rows) // 2, len(rows) - 9) :]
    filled = Counter(place for row in tail for place, cell in enumerate(row) if cell)
    counted = Counter(place for row in tail for place, cell in enumerate(row) if cell and cells.is_number(cell))
    usual = {place for place, count in filled.items() if 2 * count >= len(tail)}
    numeric = {place for place in usual if 2 * counted[place] > filled[place]}

    at = _header_at(rows, usual, numeric, expect)
    header, units = None, []
    if at is None:
        first = next((i for i, row in enumerate(rows) if _holds_numbers(row, numeric)), 0)
    else:
        header, first = [rows[at][0].removeprefix("# "), *rows[at][1:]], at + 1
        if numeric and first < len(rows) - 1 and _is_units(rows[first]):
            units, first = rows[first], first + 1
    body = rows[first:]
    used = sorted({place for row in [header or [], *body] for place, cell in enumerate(row) if cell})
    marks = set()
    if any("," in "".join(row) for row in body):
        marks = cells.decimal_marks(cell for row in body for cell in row)
    return Layout(separator, header, units, first, used, marks)


def _separator(lines: Sequence[str]) -> str:
    """The one that cuts most lines into the same number of cells."""
    agreeing: dict[str, int] = {}
    for separator in SEPARATORS:
        holding = [line for line in lines if separator in line.strip(" ")]
        if separator == " ":  # words hold spaces too
            holding = [] if any(agreeing.values()) else [x for x in holding if all(map(cells.is_number, x.split()))]
        widths = Counter(len(split(line, separator)) for line in holding)
        agreeing[separator] = max((count for width, count in widths.items() if width > 1), default=0)
    enough = max(0.7 * max(agreeing.values()), min(len(lines) / 5, 5))
    return next((separator for separator in SEPARATORS if agreeing[separator] >= enough), "\t")


def _header_at(rows: list[list[str]], usual: set[int], numeric: set[int], expect: Sequence[str]) -> int | None:
    def is_heading(row: list[str]) -> bool:
        named = {place for place, cell in enumerate(row) if cell}
        words = [
            place
            for place in named & numeric
            if row[place] not in cells.MISSING and not cells.is_number(row[place].removeprefix("# "))
        ]
        covers = len(usual - named) <= (len(usual) > 2)  # an index column has no name
        return covers and (not numeric or 2 * len(words) > len(numeric & named))

    wanted = {cells.fold(name) for name in expect}
    headings: list[int] = []
    opening = next((at for at, row in enumerate(rows) if _is_all_numbers(row, numeric)), len(rows))
    for at, row in enumerate(rows[: opening + 1]):  # words below the first numbers are a spoilt row
        if _holds_numbers(row, numeric) and not is_heading(row):
            if headings and len(row) > max(usual):
                break
            continue
        if wanted and wanted <= {cells.fold(cells.split_unit(cell)[0]).lstrip("#") for cell in row}:
            return at
        if is_heading(row):
            headings.append(at)
    if not numeric:
        return headings[0] if headings else None
    named = [at for at in headings if not _is_units(rows[at])] or headings[:1]
    return named[-1] if named else None


def _holds_numbers(row: list[str], numeric: set[int]) -> bool:
    values = [row[place] if place < len(row) else "" for place in numeric]
    if not values or len(row) <= max(numeric):
        return False
    return 2 * sum(value in cells.MISSING or cells.is_number(value) for value in values) > len(values) and any(
        map(cells.is_number, values)
    )


def _is_all_numbers(row: list[str], numeric: set[int]) -> bool:
    return bool(numeric) and len(row) > max(numeric) and all(cells.is_number(row[place]) for place in numeric | {0})


def _is_units(row: list[str]) -> bool:
    named = [cell for cell in row if cell]
    return not any(map(cells.is_number, named)) and 2 * sum(map(cells.is_unit, named)) > len(named)
