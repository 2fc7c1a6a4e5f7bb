"""Tables out, as CSV or xlsx, in which text stays text."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from gridwhy.arrays import Array
from gridwhy.files.cells import is_number

Form: TypeAlias = Literal["csv", "xlsx"]


def form_of(file: Path | str) -> Form:
    return "xlsx" if str(file).lower().endswith(".xlsx") else "csv"


def table_bytes(columns: Mapping[str, Sequence[Any] | Array], form: Form = "csv") -> bytes:
    """One table, with a header. None and NaN become empty cells."""
    values = (column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values())
    rows = [tuple(columns), *zip(*([_plain(cell) for cell in column] for column in values), strict=True)]
    return _xlsx(rows) if form == "xlsx" else _csv(rows)


def _plain(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _csv(rows: list[tuple[Any, ...]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [_not_a_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    written = text.getvalue()
    return written.encode("ascii" if written.isascii() else "utf-8-sig")  # Excel needs the mark to read UTF-8


def _not_a_formula(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and not is_number(text) else text


def plain_text(cell: str) -> str:
    """A cell that was exported, without the apostrophe that kept it from being a formula."""
    cell = cell.strip()
    return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell


def _xlsx(rows: list[tuple[Any, ...]]) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, row, column, text, *style: sheet.write_string(row, column, text))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(rows[0]) - 1, 16)
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    return data.getvalue()
