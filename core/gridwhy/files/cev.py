"""SEL's compressed event reports (.cev): pairs of label and value lines, a table of samples, then the settings.

The families differ in which labels they have, so everything is found by its label.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.cells import split_unit
from gridwhy.files.cev_scaling import is_filtered, is_rms_scaled
from gridwhy.files.comtrade import usable_count
from gridwhy.files.text import check_lines, decode
from gridwhy.files.units import find_unit
from gridwhy.files.waveforms import Channel, Side, Waveforms

_FRAMING = dict.fromkeys(b"\0\x02\x03\x0c\x11\x13\x1a")  # what a serial link and its file transfer add
_FIRST_LABELS = re.compile(r'"(?:FID|MONTH_?)" *,')
_SETTINGS = re.compile(r'^"SETTINGS".*\n?', re.MULTILINE)
_CHECKSUM = re.compile(r'"([0-9A-Fa-f]{4})"[ \t]*$')
_CURRENT = re.compile(r"I[ABCNGPR](?:[LXYTSUW]|W?\d)?|3I[02]")
_VOLTAGE = re.compile(r"V(?:[ABCSN]|AB|BC|CA)[YZ12]?|V1MEM")
_NO_VALUE = -99999  # a differential relay's terminal that is not connected
_DATE = ("YEAR", "MONTH", "DAY", "HOUR", "MIN")
_PHASE_CURRENT = re.compile(r"I[ABC](?:[LXYSTUW]|W\d)?")


@dataclass(frozen=True)
class _Line:
    number: int
    cells: list[str]  # without the checksum
    sound: bool  # whether it has a checksum that holds


def parse_cev(data: bytes, name: str, encoding: str = "") -> Waveforms:
    check_lines(data, name)
    limits.EVENT_REPORT_VALUES.check(data.count(b","), name)
    text = re.sub(r"\r+\n?", "\n", decode(data, encoding).translate(_FRAMING))
    start = _FIRST_LABELS.search(text)
    if not start:
        raise GridwhyError(
            f"{name}: it is not a compressed SEL event report. Fetch the event with CEV, or as COMTRADE."
        )
    report, *rest = _SETTINGS.split(text[start.start() :], maxsplit=1)
    settings, closed, following = "".join(rest).lstrip().removeprefix('"').partition('",')
    settings = re.sub(r"[^\S\n]", " ", settings)  # tabs and no-break spaces
    lines = list(_lines(report, text.count("\n", 0, start.start()), name))
    at = next((at for at, line in enumerate(lines) if "TRIG" in line.cells), None)
    if at is None:
        raise GridwhyError(f"{name}: it has no table of samples. Fetch the whole event report again.")
    summary, labels = _summary(lines[:at]), lines[at].cells
    width = labels.index("TRIG")
    rows, more = _sample_rows(lines[at + 1 :], width, name, whole=bool(rest))

    notes: list[str] = []
    doubts: list[str] = []
    if more or (closed and _FIRST_LABELS.search(following)):
        notes.append("The file holds more than one report; the first was read.")
    summed = lines[: at + 1] + rows * any(line.sound for line in rows)  # some relays put no checksum on their rows
    if any(line.sound for line in summed) and (damaged := [line.number for line in summed if not line.sound]):
        doubts.append(f"The checksum fails on line {damaged[0]:,} ({len(damaged):,} in all): it is damaged or edited.")
    cycles = _number(summary, "NUM_OF_CYC")
    per_cycle = _number(summary, "SAM/CYC_A") or (len(rows) / cycles if cycles else 0.0)
    if not 1 <= per_cycle <= 1000:
        per_cycle = 4.0
        doubts.append("It states no sampling rate, so a standard report's four samples a cycle were assumed.")
    declared = round(per_cycle * cycles)
    usable_count(min(len(rows), declared or len(rows)), declared, name, notes, doubts)  # a raw one has a cycle more

    named = [(place, labels[place]) for place in range(width) if labels[place] not in ("", "*")]
    values = _values(rows, [place for place, _ in named], name)
    kept = [row for row in range(len(named)) if not np.isnan(values[row]).all()]
    if not kept:
        raise GridwhyError(f"{name}: its table holds no analog values. Fetch the event report again.")
    channels = tuple(_channel(named[row][1], summary, settings) for row in kept)
    analog = values[kept]
    tracked = _tracked_frequency(channels, analog, summary, settings, notes)
    times = np.arange(len(rows)) / (per_cycle * tracked)

    marks = [line.cells[width] if len(line.cells) > width else "" for line in rows]
    largest = next((row for row, mark in enumerate(marks) if "*" in mark), None)
    trigger = next((row for row, mark in enumerate(marks) if ">" in mark), largest)  # * hides > where both fall
    if trigger is None:
        notes.append("No row is marked as the trigger, so the report's time was taken for the first sample's.")
    currents = {c.name: analog[row] for row, c in enumerate(channels) if _PHASE_CURRENT.fullmatch(c.name)}
    stated = {key: _number(summary, key) for key in currents}
    scaled = is_rms_scaled(currents, stated, largest, round(per_cycle))
    filtered = scaled is not False and is_filtered(list(currents.values()), round(per_cycle))
    if scaled is None and not filtered:
        doubts.append("This raw report has no summary currents to tell its scale by; it was taken as scaled to RMS.")
    status_names, status = _status(" ".join(labels[width + 1 :]).split(), rows, width + 1, name, notes)
    return Waveforms(
        name=name,
        times=times,
        channels=channels,
        analog=analog,
        frequency=50.0 if (_number(summary, "NFREQ") or tracked) < 55 else 60.0,
        status_names=status_names,
        status=status,
        station=summary.get("SID") or _setting(settings, "SID|TID"),
        device=summary.get("RID") or _setting(settings, "RID|RELID") or summary.get("FID", ""),
        started=_started(summary, float(times[trigger or 0])),
        trigger=None if trigger is None else float(times[trigger]),
        filtered=filtered,
        rms_scaled=scaled is not False,
        header="\n".join([*(f"{key} = {value}" for key, value in summary.items() if value), "", settings.strip()]),
        notes=tuple(notes),
        doubts=tuple(doubts),
    )


def _lines(report: str, skipped: int, name: str) -> Iterator[_Line]:
    """A quoted cell, and a list of labels, may run over several lines of the file."""
    parts: list[str] = []
    quotes = 0
    for number, line in enumerate(io.StringIO(report), skipped + 1):
        parts.append(line.rstrip("\n"))
        quotes += line.count('"')
        if quotes % 2 or (parts[0].startswith('"') and line.rstrip().endswith(",")):
            continue
        held, first, breaks, parts = " ".join(parts), number - len(parts) + 1, len(parts) - 1, []
        ending = _CHECKSUM.search(held[-12:])
        body = held[: len(held) - len(ending[0])] if ending else held
        sound = "FID=" in body and not body.isascii()  # a station's name, whose bytes depend on the encoding
        if ending and not sound:
            surplus = (int(ending[1], 16) - sum(map(ord, body)) + breaks * ord(" ")) % 0x10000
            # A line break counts as it was sent, and some relays count the start-of-text character in.
            sound = surplus in (0, 10 * breaks, 13 * breaks, 23 * breaks, 2 * (first == skipped + 1))
        if body.strip(", \t"):
            try:
                cells = next(csv.reader([body.removesuffix(",")], skipinitialspace=True))
            except csv.Error:
                raise GridwhyError(f"{name}, line {first}: a cell never ends. Fetch the event report again.") from None
            yield _Line(first, [cell.strip() for cell in cells], sound)


def _summary(lines: list[_Line]) -> dict[str, str]:
    """Each label's value. Labels lose their unit, and the underscore that some relays end them with."""
    summary: dict[str, str] = {}
    pending = iter(line.cells for line in lines)
    for labels in pending:
        alone = labels[-1].startswith("FID=")
        for label, value in [("FID", labels[-1])] if alone else zip(labels, next(pending, []), strict=False):
            summary.setdefault(split_unit(label)[0].rstrip("_"), value.removeprefix("FID="))
    return summary


def _sample_rows(lines: list[_Line], width: int, name: str, whole: bool) -> tuple[list[_Line], bool]:
    """The table's rows, and whether another report follows them."""
    following = next((at for at, line in enumerate(lines) if {"FID", "MONTH"} & set(line.cells[:2])), None)
    rows = [line for line in lines[:following] if not line.cells[0].startswith("=")]  # the relay's prompt
    if rows and not whole and len(rows[-1].cells) < max(len(rows[0].cells), width) and not rows[-1].sound:
        rows.pop()  # cut off in mid-row
    for line in rows:
        if len(line.cells) < width:
            raise GridwhyError(
                f"{name}, line {line.number}: {len(line.cells)} values where {width} are expected. "
                "Fetch the event report again."
            )
    return rows, following is not None


def _values(rows: list[_Line], places: list[int], name: str) -> Array:
    values = np.empty((len(places), len(rows)))
    for at, line in enumerate(rows):
        try:
            values[:, at] = [float(line.cells[place].strip("$") or "nan") for place in places]  # $$$ is an overflow
        except ValueError:
            raise GridwhyError(f"{name}, line {line.number}: a value is no number. Fetch the report again.") from None
    values[np.isinf(values) | (values == _NO_VALUE).all(axis=1, keepdims=True)] = np.nan
    return values


def _status(
    names: list[str], rows: list[_Line], place: int, name: str, notes: list[str]
) -> tuple[tuple[str, ...], Array]:
    """The Relay Word: hexadecimal digits whose bits follow the names. A row without one keeps the last."""
    words = ["".join(line.cells[place:]).replace(" ", "") for line in rows]
    word = next(filter(None, words), "")
    digits = len(word)
    if not word or names == ["RLY_BITS"] or not 0 <= 4 * digits - len(names) < 32:
        if word:
            notes.append("The report doesn't name each of its status bits, so they were left out.")
        return (), np.zeros((0, 0), np.uint8)
    packed = bytearray()
    for line, given in zip(rows, words, strict=True):
        word = given or word
        if len(word) != digits or not re.fullmatch("[0-9A-Fa-f]+", word):
            raise GridwhyError(f"{name}, line {line.number}: its status bits are damaged. Fetch the report again.")
        packed += bytes.fromhex(word + "0" * (digits % 2))
    bits = np.unpackbits(np.frombuffer(packed, np.uint8).reshape(len(rows), -1), axis=1)
    used = [bit for bit, label in enumerate(names) if label != "*"]
    return tuple(names[bit] for bit in used), np.ascontiguousarray(bits[:, used].T)


def _channel(label: str, summary: dict[str, str], settings: str) -> Channel:
    """Older relays state no unit: they report primary amperes and kilovolts."""
    name, unit = split_unit(label)
    name = summary.get(name.replace("ANA", "ERAQ")) or name if re.fullmatch(r"ANA\d+", name) else name
    if not unit:
        unit = "A" if _CURRENT.fullmatch(name) else "kV" if _VOLTAGE.fullmatch(name) else ""
        unit = {"FREQ": "Hz", "VDC": "V"}.get(name, unit)
    found = find_unit(unit)
    kind = {"current": "CTR", "voltage": "PTR"}.get(found.quantity) if found and name != "VDC" else None
    if not kind:
        return Channel(name, unit)
    side: Side = "secondary" if summary.get("PRIM_VAL", "YES").upper() == "NO" else "primary"
    ratio = _number(summary, f"{kind}_{name}")
    if ratio <= 1:  # the 400 series writes 1 there, and the true ratio under its terminal's letter
        terminals = {"IN": ["N"], "IP": ["P"], "VS": ["S"]}.get(name, [name[2:], "", "W", "Y"])
        keys = [kind + terminal for terminal in terminals]
        ratio = next(filter(None, (_number(summary, key) or _float(_setting(settings, key)) for key in keys)), ratio)
    return Channel(name, unit, side=side, ratio=ratio or None)


def _tracked_frequency(
    channels: tuple[Channel, ...], analog: Array, summary: dict[str, str], settings: str, notes: list[str]
) -> float:
    """The relay samples in step with the system, so its rate follows the frequency that it measured."""
    logged = [float(np.nanmedian(analog[row])) for row, channel in enumerate(channels) if channel.name == "FREQ"]
    stated = [_number(summary, "FREQ"), _number(summary, "NFREQ"), _float(_setting(settings, "NFREQ|FNOM"))]
    frequency = next((value for value in (*logged, *stated) if 40 <= value <= 70), None)
    if frequency is None:
        notes.append("It states no system frequency, so its times were counted at 60 Hz.")
    return frequency or 60.0


def _started(summary: dict[str, str], before_trigger: float) -> str:
    with suppress(ValueError, OverflowError):
        year, month, day, hour, minute = (int(summary.get(key, "")) for key in _DATE)
        year += 0 if year >= 100 else 2000 if year < 70 else 1900
        seconds = float(summary.get("SEC", "")) + _number(summary, "MSEC") / 1e3 - before_trigger
        return (datetime(year, month, day, hour, minute) + timedelta(seconds=seconds)).isoformat(" ")
    return ""


def _setting(settings: str, keys: str) -> str:
    found = re.search(rf"(?<!\S)(?:{keys}) *:?= *([^\n]*?)(?= +\w+ *:?=| *$)", settings, re.MULTILINE)
    return found[1].strip('" ') if found else ""


def _number(summary: dict[str, str], key: str) -> float:
    return _float(summary.get(key, ""))


def _float(text: str) -> float:
    """0 for what is no finite, positive number."""
    with suppress(ValueError):
        return value if 0 < (value := float(text)) < 1e12 else 0.0
    return 0.0
