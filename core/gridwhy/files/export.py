"""Tables out, as CSV or xlsx, in which text stays text."""

import codecs
import csv
import io
import math
import tempfile
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.cells import is_number
from gridwhy.files.text import storable, write_atomic

Form: TypeAlias = Literal["csv", "xlsx"]

_ROWS_AT_ONCE = 1000
_CELL = 32_767  # the most characters that Excel holds in one


def form_of(file: Path | str) -> Form:
    return "xlsx" if str(file).lower().endswith(".xlsx") else "csv"


def table_bytes(columns: Mapping[str, Sequence[Any] | Array], form: Form = "csv") -> bytes:
    """One table, with a header. None and NaN become empty cells."""
    data = b"".join(table_pieces(list(columns), _rows(list(columns.values())), form))
    return plain if (plain := data.removeprefix(codecs.BOM_UTF8)).isascii() else data


def table_pieces(header: Sequence[str], rows: Iterable[Sequence[Any]], form: Form = "csv") -> Iterator[bytes]:
    """The same in pieces, from rows that are taken one at a time. A workbook's first piece comes after its last row."""
    plain = ([_plain(cell) for cell in row] for row in chain([header], rows))
    return _xlsx(plain, len(header)) if form == "xlsx" else _csv(plain)


def write_table(path: Path | str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write the whole table, as the path's suffix says, or leave what was there."""
    write_atomic(path, table_pieces(header, rows, form_of(path)))


def _rows(columns: list[Sequence[Any] | Array]) -> Iterator[Sequence[Any]]:
    for start in range(0, max(map(len, columns), default=0), _ROWS_AT_ONCE):
        parts = (column[start : start + _ROWS_AT_ONCE] for column in columns)
        yield from zip(*(part.tolist() if isinstance(part, np.ndarray) else part for part in parts), strict=True)


def _plain(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _csv(rows: Iterator[list[Any]]) -> Iterator[bytes]:
    encoding = "utf-8-sig"  # Excel needs the mark to read UTF-8
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text).writerows(
            [_not_a_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in some
        )
        yield text.getvalue().encode(encoding, errors="replace")
        encoding = "utf-8"


def _not_a_formula(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and not is_number(text) else text


def plain_text(cell: str) -> str:
    """A cell that was exported, without the apostrophe that kept it from being a formula."""
    cell = cell.strip()
    return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell


def _xlsx(rows: Iterator[list[Any]], width: int) -> Iterator[bytes]:
    import xlsxwriter
    from xlsxwriter.exceptions import XlsxFileError

    limits.SHEET_COLUMNS.check(width, "The workbook")
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, Path(folder, "out").open("w+b") as file:
            workbook = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder})
            sheet = workbook.add_worksheet()
            try:
                sheet.add_write_handler(str, _write_text)
                sheet.freeze_panes(1, 0)
                sheet.set_column(0, width - 1, 16)
                for at, row in enumerate(rows):
                    limits.SHEET_ROWS.check(at, "The workbook")
                    sheet.write_row(at, 0, row)
                workbook.close()
            except XlsxFileError as error:
                traceback.clear_frames((error.__context__ or error).__traceback__)  # close its zip before our file
                raise OSError(0, getattr(error.args[0], "strerror", "too large")) from None
            finally:
                with suppress(OSError):
                    sheet.fh.close()
            file.seek(0)
            yield from iter(lambda: file.read(limits.MEGABYTE), b"")
    except OSError as error:
        raise GridwhyError(
            f"The workbook can't be put together in the temporary folder ({error.strerror}). "
            "Make room there, or export as CSV."
        ) from error


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    """Never as a formula or a link. A cell too long for Excel is cut, or the rest of its row would be lost."""
    return sheet.write_string(row, column, storable(text if len(text) <= _CELL else f"{text[: _CELL - 1]}…"))
