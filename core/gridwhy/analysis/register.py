"""The line register: each line's length, impedances and earthing, and the records that a row applies to."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from gridwhy.errors import GridwhyError
from gridwhy.files import cells
from gridwhy.files.export import Form, plain_text, table_bytes
from gridwhy.files.tables import Table, fold, read_table

EARTHINGS = ("solid", "resistor", "isolated", "compensated")
NUMBERS = ("length_km", "r1_ohm", "x1_ohm", "r0_ohm", "x0_ohm")
_EARTHING_WORDS = {
    "isolated": r"isolated|insulated|un(earthed|grounded)|floating",
    "compensated": r"compensat|resonant|petersen|coil|arcsuppression",
    "resistor": r"resist|low(z|impedance)|^n[eg]r$",
    "solid": r"^(solid|direct|effective|multi(earthed|grounded))",
}
_OTHER_NAMES = {"station": ("substation",), "bay": ("feeder", "circuit"), "earthing": ("grounding", "neutral")}
KM_IN = {"": 1.0, "km": 1.0, "m": 1e-3, "mi": 1.609344, "mile": 1.609344, "miles": 1.609344, "ft": 0.0003048}
_OHMS = ("", "ohm", "ohms", "ω")
_UNIT_IN_NAME = rf"(?:m?ohm|m?ω|/|per).*|pu|kft|{'|'.join(filter(None, KM_IN))}"  # those that are refused too


@dataclass(frozen=True)
class Line:
    """One row of the register. Impedances are the whole line's, in primary ohms. What is not known is None."""

    length_km: float | None = None
    r1_ohm: float | None = None
    x1_ohm: float | None = None
    r0_ohm: float | None = None
    x0_ohm: float | None = None
    earthing: str = ""  # one of EARTHINGS
    station: str = ""
    bay: str = ""  # with none, the row is for the station's other bays
    file: str = ""  # in place of a station and a bay: the one record that the row is for
    source: str = "register"  # or "header", where the record itself states it

    def __post_init__(self) -> None:
        for name in NUMBERS:
            value = getattr(self, name)
            if value is not None and not (0 < value < 1e6 or (value == 0 and name[0] == "r")):
                raise GridwhyError(f"{name} is {value:g}. Give the whole line's value, above 0, or leave it empty.")
        for resistance, reactance in (NUMBERS[1:3], NUMBERS[3:]):
            if (getattr(self, resistance) is None) != (getattr(self, reactance) is None):
                raise GridwhyError(f"{resistance} and {reactance} go together. Give both, or neither.")
        if self.earthing and self.earthing not in EARTHINGS:
            raise GridwhyError(f"{self.earthing[:40]!r} is no earthing. Write one of: {', '.join(EARTHINGS)}.")

    @property
    def title(self) -> str:
        return Path(self.file).name or f"{self.station} {self.bay}".strip()

    @property
    def has_impedance(self) -> bool:
        return self.x1_ohm is not None

    @property
    def z1(self) -> complex:
        """0 where it is not known, as is `z0`."""
        return complex(self.r1_ohm or 0, self.x1_ohm or 0)

    @property
    def z0(self) -> complex:
        return complex(self.r0_ohm or 0, self.x0_ohm or 0)

    @property
    def k0(self) -> complex:
        """The residual compensation factor, (Z0 − Z1) / 3 Z1."""
        return (self.z0 - self.z1) / (3 * self.z1) if self.z0 and self.z1 else 0j

    @property
    def key(self) -> tuple[str, str, str]:
        """What it applies to. Two rows of a register never share it."""
        return ("", "", "/".join(_parts(self.file))) if self.file else (fold(self.station), bay_key(self.bay), "")


@dataclass(frozen=True)
class Register:
    lines: tuple[Line, ...] = ()
    folder: str = ""  # where the rows' `file` paths start from; empty for a register that was uploaded or typed
    chosen: Line | None = None  # the row for every record, where `for_record` has found one

    def find(
        self, station: str = "", bay: str = "", file: Path | str = "", channels: Sequence[str] = ()
    ) -> Line | None:
        """The row for a record's file, or else for its station and bay, or else for its station.

        A bay is also known by a word of its name, or of the names of all its `channels`: F4 in "F4 Mill Lane".
        """
        rows = self._by_station.get(fold(station), {})
        line = self._for_file(file) or _for_bay(rows, bay, channels) or rows.get("")
        if line is not None and not line.earthing and (earthing := self.earthing(station)):
            return replace(line, earthing=earthing)
        return line

    def for_record(self, path: Path | str) -> "Register":
        """The register for the record at this path, whatever name the record goes by."""
        line = self._for_file(path)
        return self if line is None else Register(chosen=line)

    def earthing(self, station: str = "", file: Path | str = "") -> str:
        """The earthing that the file's row states, or that the station's rows agree on; else empty."""
        if (line := self._for_file(file)) and line.earthing:
            return line.earthing
        stated = {row.earthing for row in self._by_station.get(fold(station), {}).values()} - {""}
        return stated.pop() if len(stated) == 1 else ""

    @cached_property
    def _by_station(self) -> dict[str, dict[str, Line]]:
        stations: dict[str, dict[str, Line]] = {}
        for line in self.lines:
            if not line.file:
                stations.setdefault(line.key[0], {})[line.key[1]] = line
        return stations

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[tuple[str, ...], Line]]]:
        names: dict[str, list[tuple[tuple[str, ...], Line]]] = {}
        for line in self.lines:
            if parts := line.file and _parts(Path(self.folder, line.file.replace("\\", "/"))):
                names.setdefault(parts[-1], []).append((parts, line))
        return names

    def _for_file(self, file: Path | str) -> Line | None:
        """One path must end in the other, as an upload has lost its folders. The longest match wins, if it is alone."""
        if self.chosen or not self._by_name:
            return self.chosen
        parts = _parts(file)
        rows = self._by_name.get(parts[-1], []) if parts else []
        if rows and self.folder and len(parts) > 1 and Path(file).exists():
            parts = _parts(Path(file).parent.resolve() / Path(file).name)
        shared = [(min(len(own), len(parts)), own, line) for own, line in rows]
        matches = [(count, line) for count, own, line in shared if own[-count:] == parts[-count:]]
        best = [line for count, line in matches if count == max(count for count, _ in matches)]
        return best[0] if len(best) == 1 else None


def read_register(path: Path | str) -> Register:
    return Register(lines_in(read_table(path, expect=("x1_ohm",))), str(Path(path).parent.resolve()))


def register_bytes(lines: Sequence[Line], form: Form = "csv") -> bytes:
    """The rows as `read_register` reads them."""
    names = ["station", "bay", *["file"] * any(line.file for line in lines), "earthing", *NUMBERS]
    return table_bytes({name: [getattr(line, name) for line in lines] for name in names}, form)


def read_earthing(text: str) -> str:
    """One of EARTHINGS for any of its usual names. Other text is left as it is."""
    return next((name for name, words in _EARTHING_WORDS.items() if re.search(words, fold(text))), text)


def lines_in(table: Table) -> tuple[Line, ...]:
    texts = {name: _texts(table, name) for name in ("station", "bay", "file", "earthing")}
    if not any(texts["station"]) and not any(texts["file"]):
        raise GridwhyError(f"{table.name}: no column says which records a row is for. Add station and bay, or file.")
    numbers = _numbers(table)
    lines: dict[tuple[str, str, str], Line] = {}
    for row in range(len(table)):
        station, bay, file, earthing = (column[row] for column in texts.values())
        length, r1, x1, r0, x0 = (column[row] if math.isfinite(column[row]) else None for column in numbers)
        if not earthing and (length, r1, x1, r0, x0) == (None,) * 5:
            continue  # a note, or a line that is yet to be filled in
        try:
            if not station and not file:
                raise GridwhyError("it names no station and no file. Fill one in.")
            line = Line(length, r1, x1, r0, x0, read_earthing(earthing), station, bay, file)
            if replace(lines.setdefault(line.key, line), station=station, bay=bay, file=file) != line:
                raise GridwhyError(f"{file or f'{station} {bay}'.strip()} has another row, which differs. Keep one.")
        except GridwhyError as error:
            raise error.about(table.place(row)) from None
    if not lines:
        raise GridwhyError(f"{table.name}: no row gives a length, an impedance or an earthing. Fill them in.")
    return tuple(lines.values())


def _texts(table: Table, name: str) -> list[str]:
    column = next(filter(None, map(table.find, (name, *_OTHER_NAMES.get(name, ())))), None)
    texts = table.texts(column) if column else [""] * len(table)
    return ["" if text in cells.MISSING else plain_text(text) for text in texts]


def _numbers(table: Table) -> list[list[float]]:
    """The length in km and the impedances in ohms, from columns in any of the usual units."""
    columns = {name: _column(table, name) for name in NUMBERS}
    if any(columns.values()) and not columns["x1_ohm"]:
        table.require("x1_ohm")
    found: list[list[float]] = []
    for name, headed in columns.items():
        if headed is None:
            found.append([math.nan] * len(table))
            continue
        column, written = headed
        unit, _, per = written.partition("/")
        values = table.numbers(column)
        if name == "length_km" and unit in KM_IN and not per:
            values = values * KM_IN[unit]
        elif name == "length_km" or unit not in _OHMS or per not in KM_IN:
            wanted = "km" if name == "length_km" else "primary ohms"
            raise GridwhyError(f"{table.name}, column {column!r}: its unit is not known. Give it in {wanted}.")
        elif per:
            length, length_unit = columns["length_km"] or (table.require("length_km"), "")
            values = values * table.complete(length) * KM_IN[length_unit] / KM_IN[per]
        found.append(values.tolist())
    return found


def _column(table: Table, name: str) -> tuple[str, str] | None:
    """The column for one of NUMBERS, and its unit: in brackets, in a row, or as in length_mi and "X1 in ohm/km"."""
    short = name.partition("_")[0]
    if column := table.find(name) or table.find(short):
        return column, fold(table.unit(column)).replace("per", "/")
    fitting = [
        (column, match[1].replace("per", "/"))
        for column in table.columns
        if (match := re.fullmatch(rf"{short}(?:in|,|/(?=o|ω))?({_UNIT_IN_NAME})", fold(column)))
    ]
    if len(fitting) > 1:
        raise GridwhyError(f"{table.name}: both {fitting[0][0]!r} and {fitting[1][0]!r} give {short}. Remove one.")
    return fitting[0] if fitting else None


def _parts(file: Path | str) -> tuple[str, ...]:
    """A path as it is compared: either slash, any letter case, and a .dat as its .cfg."""
    path = os.path.normpath(cells.tidy(str(file)).replace("\\", "/")).replace("\\", "/").casefold()
    return tuple(part for part in re.sub(r"\.(cfg|dat)$", "", path).split("/") if part not in ("", ".", ".."))


def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", cells.tidy(name).casefold()))


def bay_key(name: str) -> str:
    return " ".join(_words(name))


def _for_bay(rows: dict[str, Line], bay: str, channels: Sequence[str]) -> Line | None:
    if bay_key(bay) in rows and bay:
        return rows[bay_key(bay)]
    for names in ([bay], channels):
        found = [key for key in rows if key and names and all(f" {key} " in f" {bay_key(name)} " for name in names)]
        if found:
            longest = max(found, key=len)
            return rows[longest] if all(f" {key} " in f" {longest} " for key in found) else None
    return None
