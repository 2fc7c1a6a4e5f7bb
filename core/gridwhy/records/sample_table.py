"""A record given as a table of samples, with or without a header and a time column."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.files.cells import is_number, split_unit, tidy
from gridwhy.files.clock import time_heading
from gridwhy.files.tables import Hints, Table
from gridwhy.files.units import find_unit, seconds_in
from gridwhy.files.waveforms import Channel, Waveforms
from gridwhy.records.channels import recognise
from gridwhy.records.names import base_unit, is_relative
from gridwhy.records.sample_times import sample_times, system_frequency

_COUNTER = re.compile(r"n|no\.?|#|index|sample|sample[ _]?(?:no\.?|number|index)|unnamed: 0|date|datum|дата", re.I)
_UNIT_PLACES = (  # Ia [kA] Feeder 4, Ia (primary, kA); Ia in kA, Ia/A; Ia_kA, kA Ia
    re.compile(r"[(\[{<](?:pri\w*[, ]+)?(?P<unit>[^()\[\]{}<>]+)[)\]}>]", re.I),
    re.compile(r"(?<=.)(?:\s+in\s+|\s*[/,]\s*)(?P<unit>[^\s/,]+)$"),
    re.compile(r"(?<=.)[ _.](?P<unit>[kKкКmMмМμ][^\W\d_]+|pu|p\.u\.)$|^(?P<opening>k[AV])[ _]"),
)
_PHASE_B = re.compile(r"[/,] ?B$|[(\[][Bb][)\]]")
_HIGHEST_VOLTAGE = 3e6  # V: above any network's surges
_SKIP = ("", "-", "_")
_OVER_RANGE = 9e37  # instruments write 9.9e37 for a value off their scale, and 9.91e37 for none
_PREFIXES = {1e3: "k", 1e-3: "m", 1e-6: "µ"}


@dataclass(frozen=True)
class Layout:
    """What the user says about records that don't say so themselves."""

    channels: tuple[str, ...] = ()  # a name for each column: Ia, 3I0, time..., or - to leave one out
    rate: float | None = None  # samples a second
    frequency: float | None = None  # the system's, in Hz
    header_row: int | None = None  # the header's line in the file, from 1; 0 if there is none
    separator: str = ""  # comma, semicolon, tab, bar or space; or the character itself
    time_column: str = ""  # its heading, or its number from 1; - if there is none
    time_unit: str = ""  # s, ms, us, ns...
    encoding: str = ""  # of any record's text: windows-1251, gb18030...

    def __post_init__(self) -> None:
        object.__setattr__(self, "channels", tuple(self.channels))  # JSON gives a list back
        for option, value, least, most in (("rate", self.rate, 1, 1e9), ("frequency", self.frequency, 10, 1000)):
            if value is not None and not least <= value <= most:
                raise GridwhyError(f"A {option} of {value:g} Hz can't be right. Give one from {least} to {most:,.0f}.")
        if self.time_unit and seconds_in(self.time_unit) is None:
            raise GridwhyError(f"{self.time_unit[:40]!r} is no unit of time. Give s, ms, us, ns, min or h.")
        Hints(self.header_row, self.separator, self.encoding)

    @classmethod
    def parse(
        cls, channels: str | None = None, rate: float | None = None, frequency: float | None = None, **others: Any
    ) -> "Layout":
        """With the channels as people type them: Ia,Ib,Ic. Any other field may be given, or None."""
        text = (channels or "").strip()
        names = re.split(r"[,;]", text) if re.search(r"[,;]", text) else text.split()
        given = {field: value for field, value in others.items() if value is not None}
        return cls(tuple(name.strip() for name in names), rate, frequency, **given)

    @property
    def hints(self) -> Hints:
        return Hints(self.header_row, self.separator, self.encoding)


def table_waveforms(table: Table, layout: Layout) -> Waveforms:
    notes: list[str] = []
    time, channels = _columns(table, layout, notes)
    if not channels:
        raise GridwhyError(
            f"{table.name}: it has no column of samples. Give a table with currents or voltages.", Code.LAYOUT
        )
    analog = np.array([table.numbers(column) for column in channels])
    if missing := sum(map(_blank_over_range, analog)):
        notes.append(f"{missing:,} values are marked as missing.")
    if time is not None:
        named = layout.channels[time] if len(layout.channels) == len(table.columns) else ""
        times = sample_times(table, time, layout.time_unit or time_heading(named) or "", layout.rate, analog, notes)
    elif layout.rate:
        times = np.arange(len(table)) / layout.rate
    else:
        raise GridwhyError(f"{table.name}: it has no time column. Give its sampling rate.", Code.RATE)
    frequency = layout.frequency or system_frequency(times, analog)
    if frequency and not layout.frequency:
        notes.append(f"The system frequency was taken from the waveforms: {frequency:g} Hz.")
    return Waveforms(
        name=table.name,
        times=times,
        channels=tuple(channels.values()),
        analog=analog,
        frequency=frequency,
        notes=tuple(notes),
    )


def _blank_over_range(wave: Array) -> int:
    marked = (wave > _OVER_RANGE) | (wave < -_OVER_RANGE)
    wave[marked] = np.nan
    return int(np.count_nonzero(marked))


def _columns(table: Table, layout: Layout, notes: list[str]) -> tuple[int | None, dict[int, Channel]]:
    """The time's column, and each channel's. What the user names wins over the header."""
    names, headed = layout.channels, _headed(table)
    clocks = [at for at in headed if time_heading(table.columns[at]) is not None and (at == 0 or _rises(table, at))]
    if len(names) == len(headed):
        said = [at for at, name in enumerate(names) if time_heading(name) is not None]
        time = _chosen_time(table, layout) if layout.time_column else next(iter(said), None)
        # Names that would make a channel of the time were meant for another file of the batch.
        if layout.time_column or said or not clocks or names[clocks[0]] in _SKIP:
            return time, _named(headed, {at: names[at] for at in headed if at != time and at not in said}, notes)

    time = _chosen_time(table, layout) if layout.time_column else clocks[0] if clocks else _unnamed_time(table, headed)
    left = {at: c for at, c in headed.items() if at != time and at not in clocks and not _COUNTER.fullmatch(c.name)}
    for at in [at for at in left if table.has_header and not recognise((left[at],)).bays]:
        if held := _other_than_samples(table, at):
            notes.append(f"Column {left.pop(at).name} {held}, and was left out.")
    if not table.has_header:
        left = {at: Channel(f"Column {order}") for order, at in enumerate(left, 1)}
    wanted = [name for name in names if time is None or time_heading(name) is None]
    if names and len(wanted) == len(left):
        return time, _named(left, dict(zip(left, wanted, strict=True)), notes)
    if names:
        mismatch = f"{len(left)} columns{' beside the time' * (time is not None)}, but {len(wanted)} channels are named"
        if not (table.has_header and recognise(tuple(left.values())).bays):
            raise GridwhyError(
                f"{table.name}: it has {mismatch}. Name each column, with - for one to leave out.", Code.CHANNELS
            )
        notes.append(f"It has {mismatch}, so its own header was followed.")
    return time, left


def _headed(table: Table) -> dict[int, Channel]:
    """Each column as its heading describes it."""
    lettered = any(map(_PHASE_B.search, table.columns))  # so "/A" and "(A)" are a phase
    channels = {}
    for at, heading in enumerate(table.columns):
        name, bracketed = split_unit(heading)
        if lettered and bracketed.upper() in ("A", "B", "C", "N"):
            channels[at] = Channel(f"{name} {bracketed}", table.unit_in_row(at))
        elif find_unit(bracketed) or table.unit_in_row(at):
            channels[at] = Channel(name, table.unit(at))
        else:
            channels[at] = _with_unit(table, at, lettered) or Channel(name, bracketed)
    return channels


def _with_unit(table: Table, column: int, lettered: bool) -> Channel | None:
    """The channel, if its heading holds a unit elsewhere than in closing brackets."""
    heading = tidy(table.columns[column])
    for place in _UNIT_PLACES:
        for found in place.finditer(heading):
            name = " ".join(f"{heading[: found.start()]} {heading[found.end() :]}".split())
            channel = Channel(name, found["unit"] or found["opening"])
            if (lettered and len(channel.unit) == 1) or channel.unit.lower() in ("ua", "uv", "in", "un"):
                continue  # these name a phase or a channel
            if is_relative(channel) or (
                _quantity(channel.unit) and not (place is _UNIT_PLACES[-1] and _is_level(table, column, channel))
            ):
                return channel
    return None


def _is_level(table: Table, column: int, channel: Channel) -> bool:
    """Whether the kV or MV after its name is the network's, as in "Ia 110 kV" and "Va MV", and so is no unit."""
    quantity, scale = base_unit(channel)
    if quantity != "V" or scale < 1:
        return False
    if _meant(channel.name) == "current":
        return True
    if not table.is_numeric(column):
        return False
    sizes = np.abs(table.numbers(column))
    return bool(((sizes > _HIGHEST_VOLTAGE / scale) & (sizes < _OVER_RANGE)).any())


def _meant(name: str) -> str:
    """The quantity that a name alone gives."""
    return {"I": "current", "V": "voltage", "U": "voltage"}.get("".join(recognise((Channel(name),)).roles)[:1], "")


def _named(headed: dict[int, Channel], names: dict[int, str], notes: list[str]) -> dict[int, Channel]:
    """The columns under the user's names. A unit stays, unless it is of the other quantity, as a current probe's is."""
    channels, probes = {}, {}
    for at, said in names.items():
        channel, (name, unit) = headed[at], split_unit(said)
        if name in _SKIP or _COUNTER.fullmatch(name):
            continue
        meant = _meant(name)
        if not unit and meant and channel.unit and _quantity(channel.unit) != meant:
            if _quantity(channel.unit) and (own := find_unit(channel.unit)):
                probes[at] = own.scale, "A" if meant == "current" else "V"
            channel = replace(channel, unit="")
        channels[at] = replace(channel, name=name, unit=unit or channel.unit)
    overruled = ", ".join(channels[at].name for at in probes)
    if len({scale for scale, _ in probes.values()}) > len({symbol for _, symbol in probes.values()}):
        # An oscilloscope picks mV or V for each channel, and without that they could not be compared.
        for at, (scale, symbol) in probes.items():
            channels[at] = replace(channels[at], unit=_PREFIXES.get(scale, "") + symbol)
        notes.append(f"The header's unit for {overruled} is of another quantity. Only its prefix was kept.")
    elif probes:
        notes.append(f"The header's unit for {overruled} is of another quantity, and was dropped.")
    return channels


def _quantity(unit: str) -> str:
    found = find_unit(unit)
    return found.quantity if found and found.quantity in ("current", "voltage") else ""


def _chosen_time(table: Table, layout: Layout) -> int | None:
    said = layout.time_column.strip()
    if said in _SKIP:
        return None
    if said.isdecimal() and len(said) < 6 and 1 <= int(said) <= len(table.columns):
        return int(said) - 1
    return table.index(said)


def _unnamed_time(table: Table, headed: dict[int, Channel]) -> int | None:
    """The first column, if it only ever rises and its heading says nothing else."""
    named = _COUNTER.fullmatch(headed[0].name) or recognise((headed[0],)).bays
    otherwise = bool(named) and not seconds_in(table.time_unit(0))
    return 0 if len(headed) > 1 and _rises(table, 0) and (table.is_clock(0) or not otherwise) else None


def _other_than_samples(table: Table, column: int) -> str:
    try:
        return "is empty" if np.isnan(table.numbers(column)).all() else ""
    except GridwhyError:
        return "" if any(map(is_number, table.texts(column))) else "holds text"


def _rises(table: Table, column: int) -> bool:
    """Whether it could be a time: it advances, and never goes back."""
    try:
        seconds = table.times(column, "s").seconds
    except GridwhyError:
        return False
    steps = np.diff(seconds[~np.isnan(seconds)])
    return steps.size > 1 and bool((steps >= 0).all() and steps.any())
