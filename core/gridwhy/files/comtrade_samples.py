"""The rows of a COMTRADE data file."""

import io
import re
from array import array
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array, steps_of
from gridwhy.compiled import kernel
from gridwhy.errors import GridwhyError
from gridwhy.files.cells import usual_exponents
from gridwhy.files.comtrade_config import Analog, Config
from gridwhy.files.text import check_lines, decode

_VALUE_TYPES = {"BINARY": "<i2", "BINARY32": "<i4", "FLOAT32": "<f4"}
_NO_STAMP = 0xFFFFFFFF
_PADDING = 0x1A1A1A1A
_BLANK_FIELD = re.compile(r",[ \t]*(?=,|$)")
_GROUPED = re.compile(rb"\b[1-9]\d{0,2}\.\d{3}\b")  # 14.723, where a spreadsheet writes decimals with commas
_FRACTION = re.compile(rb"\.(?!\d{3}\b)|\b(?:0|\d{4,})\.")  # what shows that points are decimal points after all
_VALUES_AT_ONCE = 1 << 16  # a block that stays in the processor's cache while it is turned and scaled


@dataclass(frozen=True, eq=False)
class Rows:
    """Views of the file's own table, so that a large record is copied only once."""

    numbers: Array  # (rows,)
    stamps: Array  # (rows,) as written
    raw: Array  # (rows, channels) before a·x + b
    states: Array  # (rows, status channels), or (rows, bytes) in a binary file
    undeclared: int = 0  # values in each row beyond those that the configuration declares

    def ticks(self, count: int) -> Array:
        """The first rows' stamps; NaN where one is missing."""
        stamps = self.stamps[:count]
        if stamps.dtype != np.uint32:
            return stamps.astype(float)
        # They count in 32 bits: they wrap in a long record, and some devices start below zero.
        ticks = np.zeros(count)
        for part, steps in steps_of(stamps):
            ticks[1:][part] = ticks[part.start] + np.cumsum(steps.view(np.int32), dtype=float)
        ticks[stamps == _NO_STAMP] = np.nan
        return ticks

    def analog(self, count: int, config: Config) -> tuple[Array, int]:
        """The first rows' values as (channels, rows), NaN where they are missing; and how many are."""
        described = [(each.gain, each.offset, _marker(each, config)) for each in config.analog]
        gain, offset, marker = np.array(described).reshape(-1, 3).T[:, :, None]
        values, missing = np.empty((len(described), count)), 0
        step = max(_VALUES_AT_ONCE // max(len(described), 1), 256)
        with np.errstate(all="ignore"):
            for start in range(0, count, step):
                block = values[:, start : start + step]
                block[...] = self.raw[start : start + block.shape[1]].T
                absent = block == marker if self.raw.dtype.kind == "i" else (block == marker) | ~(abs(block) < 3.4e38)
                block *= gain
                block += offset
                if absent.any():
                    block[absent] = np.nan
                    missing += int(np.count_nonzero(absent))
        return values, missing

    def status(self, count: int, config: Config) -> Array:
        """The first rows' states as (status channels, rows)."""
        states = np.empty((self.states.shape[1], count), np.uint8)
        for start in range(0, count, 1024):
            states[:, start : start + 1024] = self.states[start : min(start + 1024, count)].T
        if config.format == "ASCII":
            return states
        bits = states[:, None, :] >> np.arange(8, dtype=np.uint8)[:, None]
        bits &= 1
        return bits.reshape(-1, count)[: len(config.status_names)]


@lru_cache(maxsize=64)
def row_type(kind: str, analog: int, status: int) -> np.dtype:
    """One row of a binary data file."""
    words = -(-status // 16)
    return np.dtype(
        [("number", "<u4"), ("stamp", "<u4"), ("analog", _VALUE_TYPES[kind], (analog,)), ("status", "u1", (2 * words,))]
    )


def parse_rows(data: bytes | memoryview, config: Config, name: str) -> Rows:
    return _text_rows(bytes(data), config, name) if config.format == "ASCII" else _binary_rows(data, config, name)


def _marker(analog: Analog, config: Config) -> float:
    """What stands for a missing value in this channel; NaN if nothing does."""
    if config.format == "FLOAT32":
        return np.nan
    if config.format != "ASCII" and config.revision > 1991:
        return -(2.0**15) if config.format == "BINARY" else -(2.0**31)
    if config.format != "ASCII":  # the first revision's marker, 0xFFFF, is also the ordinary value -1
        return -1.0 if 0 <= analog.least < analog.greatest else np.nan
    if config.revision == 2013:  # it leaves the field empty, but some devices keep the old marker outside their range
        return 99999.0 if analog.least < analog.greatest < 99999 else np.nan
    if config.revision == 1999 and analog.greatest <= 99999:
        return 99999.0
    return 999999.0 if analog.greatest <= 999999 else np.nan


def _binary_rows(data: bytes | memoryview, config: Config, name: str) -> Rows:
    status = len(config.status_names)
    layout = row_type(config.format, len(config.analog), status)
    rows = np.frombuffer(data, layout, count=len(data) // layout.itemsize)
    numbers = rows["number"]
    if rows.size and numbers[-1] in (0, _PADDING):
        rows = rows[: rows.size - np.argmax((numbers[::-1] != 0) & (numbers[::-1] != _PADDING))]
        numbers = rows["number"]
    limits.SAMPLES.check(rows.size * (len(config.analog) + status / 8), name)
    if rows.size > 1 and rows.size != config.segments[-1][1] and (numbers[1:] - numbers[:-1] <= 1).mean() < 0.5:
        raise GridwhyError(
            f"{name}: its rows don't fit the configuration's {config.format} format with {len(config.analog)} analog "
            f"and {status} status channels. Check that the .cfg and the .dat belong together."
        )
    return Rows(numbers, rows["stamp"], rows["analog"], rows["status"][:, : -(-status // 8)])


def _text_rows(data: bytes, config: Config, name: str) -> Rows:
    check_lines(data, name)
    data = data.rstrip(b"\x1a\0 \t\r\n") if data.isascii() else decode(data).replace("\x1a", "").encode()
    if b"\0" in data[:4096]:
        raise GridwhyError(f"{name}: it is binary, but the configuration says ASCII. Check that they belong together.")
    if b"," not in data:  # saved again by a spreadsheet
        if b";" in data and (grouped := _GROUPED.search(data)) and not _FRACTION.search(data):
            raise GridwhyError(
                f"{name}: {grouped[0].decode()} could be a decimal or hold a thousands separator. "
                "Use the file as the device wrote it."
            )
        data = data.replace(b";", b",").replace(b"\t", b",")
    if len(data) > limits.SAMPLES.most:
        limits.SAMPLES.check(max(map(data.count, (b",", b"\n", b"\r"))), name)
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    count = len(config.analog)
    width = 2 + count + len(config.status_names)
    data += b"\n"
    text = np.frombuffer(data, np.uint8)
    most = min(int(np.count_nonzero(text == ord("\n"))), len(data) // width) + 1
    table, states = np.empty((most, 2 + count)), np.empty((most, len(config.status_names)), np.uint8)
    if (rows := _whole_numbers(text, table, states)) >= 0:
        return Rows(table[:rows, 0], table[:rows, 1], table[:rows, 2:], states[:rows])
    table = np.empty((0, 0))
    if b"D" in data or b"d" in data:
        data = usual_exponents(data.decode()).encode()
    with suppress(ValueError):
        table = np.loadtxt(io.BytesIO(data), delimiter=",", comments=None, ndmin=2)
    if table.shape[1] < width:
        table = _untidy_rows(data, width, name)
    states = (table[:, 2 + count : width] > 0).view(np.uint8)
    return Rows(table[:, 0], table[:, 1], table[:, 2 : 2 + count], states, table.shape[1] - width)


@kernel
def _whole_numbers(text: Array, table: Array, states: Array) -> int:
    """The usual file: a line for each sample, of whole numbers or blanks. The count of rows, or -1 for any other.

    The text must end in a newline, which stops every scan.
    """
    zero, comma, minus, space, newline = 48, 44, 45, 32, 10
    at, one = np.uint64(0), np.uint64(1)  # an unsigned index is not checked for counting from the end
    rows, numbers = 0, table.shape[1]
    last = numbers + states.shape[1] - 1
    while at < text.size:
        if text[at] <= space:
            at += one
            continue
        if rows == table.shape[0]:
            return -1
        for column in range(last + 1):
            if column >= numbers and text[at] | 1 == zero + 1 and text[at + one] == comma:
                states[rows, column - numbers] = text[at] - zero
                at += one
            else:
                while text[at] == space:
                    at += one
                negative = text[at] == minus
                at += np.uint64(negative)
                value = digits = 0
                while zero <= text[at] <= zero + 9:
                    value, digits = 10 * value + text[at] - zero, digits + 1
                    at += one
                if digits > 18 or (not digits and (negative or column == 0)):
                    return -1
                if column >= numbers:
                    states[rows, column - numbers] = value > 0 and not negative
                else:
                    table[rows, column] = (-value if negative else value) if digits else np.nan
                while text[at] <= space and text[at] != newline:
                    at += one
            if text[at] != (newline if column == last else comma):
                return -1
            at += one
        rows += 1
    return rows


def _untidy_rows(data: bytes, width: int, name: str) -> Array:
    """Line by line: blank fields and lines, closing commas, a sample wrapped over lines, a last line cut short."""
    values = array("d")
    fields: list[str] = []
    for number, written in enumerate(io.BytesIO(data), 1):
        line = written.decode().strip()
        if not line.strip(", \t"):
            continue
        more = _BLANK_FIELD.sub(",nan", line).split(",")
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
                values.extend(map(float, fields))
            except ValueError as error:
                found = str(error).partition(": ")[2][:40]
                raise GridwhyError(
                    f"{name}, line {number}: {found} is not a number. Correct it, or export the record again."
                ) from None
            fields = []
    return np.frombuffer(values).reshape(-1, width)
