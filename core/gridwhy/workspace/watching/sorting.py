"""What a watched file is, and whether all of it has come."""

import io
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Literal, TypeAlias
from zipfile import is_zipfile

import numpy as np

from gridwhy.errors import GridwhyError, LimitError
from gridwhy.files.comtrade import END_MISSING
from gridwhy.files.tables import Table, parse_table
from gridwhy.files.text import TABLE_SUFFIXES, decode
from gridwhy.files.waveforms import Channel
from gridwhy.records.channels import recognise
from gridwhy.records.finding import NOTHING_SAID, RecordFile
from gridwhy.workspace.inbox.layouts import Layouts, opening
from gridwhy.workspace.inbox.summary import without_name

Sort: TypeAlias = Literal["record", "run", "other"]

_HEAD_BYTES, _OPENING_BYTES = 1 << 19, 1 << 16
_FEWEST_ROWS = 16  # a table with fewer, and with no current or voltage, is a list of something
_RUN_STEPS = (1 / 250, 0.51)  # s between a PMU's frames, or the rows of a generator run
_OF_A_RUN = re.compile(r"speed|angle|phasor|freq|rocof|(?<![a-z])(ang|mag|[vi]m)(?![a-z])", re.IGNORECASE)
_COUNTS = re.compile(rb"[\r\n]\s*\d+\s*[,;]\s*\d+\s*[AD]", re.IGNORECASE)
_NUMBERS = re.compile(rb"[\r\n]-?\d[^\r\n,;\t]*(?:[,;\t] ?-?\d[^\r\n,;\t]*){2}")  # how a row of samples begins
_BLOCK = 512  # the fewest bytes that a copy leaves out, where it writes its parts in another order
_UNWRITTEN = bytes(4)  # at the end of a text


def sort_of(file: RecordFile, layouts: Layouts) -> Sort:
    """A share holds other tables too, and the settings of other programs."""
    name, data = PurePosixPath(file.path).name, file.contents[0]
    if name.lower().endswith(".cfg") and len(file.contents) == 1:
        return "other" if data.strip(b"\0").count(b"\n") > 1 and not _COUNTS.search(data[:1000]) else "record"
    if not is_table(name) or _is_blank(data) or (name.lower().endswith(".xlsx") and not is_zipfile(io.BytesIO(data))):
        return "record"
    if layouts.known and opening(file) in layouts.known:
        return "record"
    try:
        table = parse_table(data if name.lower().endswith(".xlsx") else _head(data), name, header_optional=True)
    except LimitError:
        raise
    except GridwhyError:
        return "record" if len(_NUMBERS.findall(data[:_HEAD_BYTES])) >= _FEWEST_ROWS else "other"
    return _sort_table(table)


def _sort_table(table: Table) -> Sort:
    waves = bool(recognise(tuple(Channel(column, table.unit(at)) for at, column in enumerate(table.columns))).bays)
    step, of_a_run = _step(table), any(map(_OF_A_RUN.search, table.columns))
    if step and _RUN_STEPS[0] <= step <= _RUN_STEPS[1] and (of_a_run or not waves):
        return "run"
    if step and step < _RUN_STEPS[0]:
        return "record" if waves or len(table) >= _FEWEST_ROWS else "other"
    # Its time may be a count of samples, or be missing. A list of faults, or a day's loads, has words or dates.
    bare = table.columns[0] == "1" and len(table.columns) > 1 and len(table) >= _FEWEST_ROWS
    return "record" if (waves or bare) and _is_all_numbers(table) else "other"


def is_table(name: str) -> bool:
    return name.lower().endswith(TABLE_SUFFIXES)


def first_time(path: Path) -> str:
    """Of a text table, on its own clock. Empty if it counts seconds only."""
    with path.open("rb") as stream:
        table = parse_table(_head(stream.read(_OPENING_BYTES)), path.name, expect=("time",))
    return table.times(table.index(table.time_column() or "time")).start


def lack_of(file: RecordFile) -> str:
    """Why the file is not whole yet; empty if it is. A file made at its full length and then filled ends in zeros."""
    data = file.contents[-1]
    if _is_blank(data):
        return "It is empty."
    if file.path.lower().endswith((".zip", ".xlsx")):
        return "" if is_zipfile(io.BytesIO(data)) else "It is not a whole archive. Copy it again."
    if is_table(file.path):
        return "It ends in the middle of a row. Copy it again." if _ends_early(data) else ""
    try:
        waveforms = file.waveforms(NOTHING_SAID)
    except LimitError:
        raise
    except GridwhyError as error:
        return without_name(str(error), file.path)
    if bytes(max(_BLOCK, 2 * len(data) // waveforms.samples)) in data.rstrip(b"\0"):  # every row has its number
        return "A part of it has not been written. Copy it again."
    return next((doubt for doubt in waveforms.doubts if END_MISSING in doubt), "")


def may_be_cut(file: RecordFile) -> bool:
    """A copy stalls at the end of a block, which may fall inside a row's last number. A whole table rarely does."""
    data = file.contents[0]
    return is_table(file.path) and len(data) % _BLOCK == 0 and data.rstrip(b"\0")[-1:] not in b"\r\n"


def _is_blank(data: bytes) -> bool:
    return not data.strip(b"\0")


def _head(data: bytes) -> bytes:
    """Its first whole lines, in UTF-8."""
    text = decode(data[:_HEAD_BYTES])
    return text[: max(map(text.rfind, "\r\n"))].encode()


def _ends_early(data: bytes) -> bool:
    if data.endswith(_UNWRITTEN):
        return True
    *earlier, last = data[-_HEAD_BYTES:].replace(b"\0", b"").replace(b"\r", b"\n").split(b"\n")
    before = next(filter(None, reversed(earlier)), b"")
    return bool(last[:1].isdigit() or last[:1] == b"-") and any(
        last.count(mark) < before.count(mark) for mark in b",;\t"
    )


def _is_all_numbers(table: Table) -> bool:
    with suppress(GridwhyError):
        for column in range(len(table.columns)):
            table.numbers(column)
        return True
    return False


def _step(table: Table) -> float | None:
    """The usual seconds between its times. An export may give one time a row for each PMU."""
    with suppress(GridwhyError):
        if column := table.time_column():
            seconds = table.seconds(column)
            steps = np.diff(np.unique(seconds[np.isfinite(seconds)]))
            return float(np.median(steps)) if steps.size else None
    return None
