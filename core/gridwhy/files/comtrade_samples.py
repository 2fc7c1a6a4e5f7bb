"""The rows of a COMTRADE data file, read with numpy.

The `comtrade` package's own reader loops in Python, and pads a short file with zeros. The tests hold this one to it.
"""

import io
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.comtrade_config import Config
from gridwhy.files.text import check_lines, decode

_VALUE_TYPES = {"BINARY": "<i2", "BINARY32": "<i4", "FLOAT32": "<f4"}
_NO_STAMP = 0xFFFFFFFF
_PADDING = (0, 0x1A1A1A1A)
_BLANK_FIELD = re.compile(r",[ \t]*(?=,|$)")


@dataclass(frozen=True, eq=False)
class Rows:
    numbers: Array  # (rows,)
    stamps: Array  # (rows,) in ticks; NaN where missing
    analog: Array  # (channels, rows) before a·x + b; NaN where missing
    status: Array  # (status channels, rows)
    undeclared: int = 0  # values in each row beyond those that the configuration declares


def row_type(kind: str, analog: int, status: int) -> np.dtype:
    """One row of a binary data file."""
    words = -(-status // 16)
    return np.dtype(
        [("number", "<u4"), ("stamp", "<u4"), ("analog", _VALUE_TYPES[kind], (analog,)), ("status", "u1", (2 * words,))]
    )


def parse_rows(data: bytes, config: Config, name: str) -> Rows:
    return _text_rows(data, config, name) if config.format == "ASCII" else _binary_rows(data, config, name)


def _binary_rows(data: bytes, config: Config, name: str) -> Rows:
    layout = row_type(config.format, len(config.channels), len(config.status_names))
    rows = np.frombuffer(data, layout, count=len(data) // layout.itemsize)
    written = np.flatnonzero(~np.isin(rows["number"], _PADDING))
    if written.size:
        rows = rows[: written[-1] + 1]
    limits.SAMPLES.check(rows.size * (len(config.channels) + len(config.status_names) / 8), name)
    numbers = rows["number"].astype(np.int64)
    counted = np.isin(np.diff(numbers), (0, 1))
    if counted.size and counted.mean() < 0.5 and rows.size != config.segments[-1][1]:
        raise GridwhyError(
            f"{name}: its rows don't fit the configuration's {config.format} format with {len(config.channels)} analog "
            f"and {len(config.status_names)} status channels. Check that the .cfg and the .dat belong together."
        )
    raw = rows["analog"].T
    analog = np.ascontiguousarray(raw).astype(float)
    if config.format == "FLOAT32":
        analog[~(np.abs(analog) < 3.4e38)] = np.nan
    elif config.revision > 1991:
        analog[analog == np.iinfo(raw.dtype).min] = np.nan
    else:  # the first revision's marker, 0xFFFF, is also the ordinary value -1
        unsigned = np.array([low >= 0 and high > low for low, high in config.ranges], bool)
        analog[(analog == -1) & unsigned[:, None]] = np.nan
    # Stamps count in 32 bits: they wrap in a long record, and some devices start below zero.
    ticks = np.append(0, np.cumsum(np.diff(rows["stamp"]).astype(np.int32), dtype=np.int64))[: rows.size]
    status = np.unpackbits(rows["status"], axis=1, count=len(config.status_names), bitorder="little")
    return Rows(numbers, np.where(rows["stamp"] == _NO_STAMP, np.nan, ticks), analog, np.ascontiguousarray(status.T))


def _text_rows(data: bytes, config: Config, name: str) -> Rows:
    check_lines(data, name)
    data = data.rstrip(b"\x1a\0 \t\r\n") if data.isascii() else decode(data).replace("\x1a", "").encode()
    if b"\0" in data[:4096]:
        raise GridwhyError(f"{name}: it is binary, but the configuration says ASCII. Check that they belong together.")
    limits.SAMPLES.check(max(map(data.count, (b",", b"\n", b"\r"))), name)
    count = len(config.channels)
    width = 2 + count + len(config.status_names)
    table = np.empty((0, 0))
    with suppress(ValueError):
        table = np.loadtxt(io.BytesIO(data), delimiter=",", comments=None, ndmin=2) if data else table
    if table.shape[1] < width:
        table = _untidy_rows(data.decode(), width, name)
    analog = np.ascontiguousarray(table[:, 2 : 2 + count].T)
    # The marker is an ordinary value in a channel whose declared range goes past it.
    markers = np.array([99999 if config.revision > 1991 and high <= 99999 else 999999 for _, high in config.ranges])
    in_range = np.array([high for _, high in config.ranges]) > markers
    analog[(analog == np.where(in_range, np.nan, markers)[:, None]) | np.isinf(analog)] = np.nan
    status = np.ascontiguousarray((table[:, 2 + count : width] > 0).T).view(np.uint8)
    return Rows(table[:, 0], table[:, 1], analog, status, table.shape[1] - width)


def _untidy_rows(text: str, width: int, name: str) -> Array:
    """Line by line: blank fields and lines, closing commas, a sample wrapped over lines, a last line cut short."""
    rows: list[Array] = []
    fields: list[str] = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip(", \t"):
            continue
        more = _BLANK_FIELD.sub(",nan", line.strip()).split(",")
        while more and len(fields) + len(more) != width and more[-1] == "nan":
            more.pop()
        fields += more
        if len(fields) > width:
            raise GridwhyError(
                f"{name}, line {number}: the rows don't have the {width} values that the configuration's channels "
                "need. Check that the .cfg and the .dat belong together."
            )
        if len(fields) == width:
            try:
                rows.append(np.array(fields, dtype=float))
            except ValueError as error:
                raise GridwhyError(f"{name}, line {number}: {error}. Correct it, or export the record again.") from None
            fields = []
    return np.array(rows).reshape(-1, width)
