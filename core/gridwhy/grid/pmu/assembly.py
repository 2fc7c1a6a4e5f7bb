"""From an export's columns to its generators and lines, each with power, angle and frequency."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.files.units import find_unit
from gridwhy.grid.pmu import names
from gridwhy.grid.pmu.columns import Column
from gridwhy.grid.pmu.frames import BRIDGED_S, Frames, bridge, find_frames, unwrapped, wrapped
from gridwhy.grid.pmu.names import MEASURES, QUANTITIES, Meaning
from gridwhy.grid.points import Generator, Line, Point, key
from gridwhy.grid.smoothing import level

GENERATOR_KV = 30.0  # no machine's terminals are above this
BAD_STATUS = 0xE000  # IEEE C37.118.2 STAT: bits 15 and 14 mark bad data or a test, and bit 13 a lost clock
LEAST_HZ = 10  # a frequency below this is a deviation, whose sign is no surer than the angle's
COMPARED_S, MOST_COMPARED = 0.5, 12  # angle and frequency are compared over this time, at this many places
AGREES = 0.5  # signs that agree three times in four
REFERRED, SHARED = 0.8, 3  # a reference's motion: of the grid's common one, and times each place's own error
_PRODUCT_UNITS = {"voltage": 1e3, "current": 1.0, "power": 1e6, "frequency": 1.0, "angle": 1.0}  # kV, A, MW, Hz, rad


@dataclass(frozen=True)
class Measured:
    frames: Frames
    generators: tuple[Generator, ...]
    lines: tuple[Line, ...]
    units: dict[str, str]


def assemble(name: str, columns: list[Column]) -> Measured:
    """It empties the list as it goes, so that a long export is never held twice."""
    places = _by_place(name, columns)
    columns.clear()
    every = [column for place in places.values() for column in place.values()]
    if not any(own.keys() & {"p", "im"} for own in places.values()):
        raise GridwhyError(
            f"{name}: header: no generator's columns were recognised. Name them like G1_V_MAG, G1_V_ANG, G1_I_MAG and "
            "G1_I_ANG; like G1_P, G1_Q and G1_FREQ; or like G1_angle, G1_speed and G1_power.",
            Code.COLUMNS,
        )
    times = list({id(column.seconds): column.seconds for column in every}.values())
    frames = find_frames(name, times, len(every))
    rows = {id(seconds): frames.places(seconds) for seconds in times}
    unlabelled = [c.values for c in every if _meaning(c).quantity in ("va", "ia") and not _meaning(c).unit]
    degrees = any(np.fmax.reduce(np.abs(values)) > 2 * np.pi + 0.01 for values in unlabelled)
    del every, unlabelled
    longest = max(round(BRIDGED_S * frames.rate), 1)

    signals: dict[str, dict[str, Array]] = {}
    kinds = {place: max(_meaning(c).kind for c in own.values()) for place, own in places.items()}
    per_unit: set[tuple[str, str]] = set()
    for place in list(places):
        own = signals[place] = {}
        for quantity, column in places.pop(place).items():
            own[quantity] = frames.spread(rows[id(column.seconds)], column.values)
            if quantity != "stat":
                if (scale := _scale(name, column, degrees)) is None:
                    per_unit.add((place, quantity))
                own[quantity] *= scale or 1.0
        _mend(own, longest)
    _make_angles_absolute(signals, frames.rate)

    points, units = [], set()
    nominal = max((round(level(own["f"])) for own in signals.values() if "f" in own), default=0)
    for place, own in signals.items():
        if "p" in own or "im" in own:
            lenders = {quantity: _lender(place, quantity, signals) for quantity in ("vm", "va", "f", "stat")}
            if point := _point(
                place, own | {q: signals[at][q] for q, at in lenders.items() if at}, frames.rate, nominal
            ):
                relative = per_unit & ({(place, "p")} if "p" in own else {(place, "im"), (lenders["vm"], "vm")})
                units.add("pu" if relative else "MW")
                in_kv = lenders["vm"] and (lenders["vm"], "vm") not in per_unit
                points.append((point, kinds[place] or _kind(point, bool(in_kv))))
                own.pop("im", None)
                own.pop("ia", None)
            else:
                raise GridwhyError(f"{name}: {place} {_lacks(own)}. Add the columns, or map them.", Code.COLUMNS)
    if len(units) > 1:
        raise GridwhyError(f"{name}: some power is per unit and some is not. Give all of it in one unit.")
    return Measured(frames, *_sorted(points), {"angle": "rad", "speed": "Hz", "power": units.pop()})


def _meaning(column: Column) -> Meaning:
    assert column.meaning
    return column.meaning


def _by_place(name: str, columns: Sequence[Column]) -> dict[str, dict[str, Column]]:
    """A column that comes again is a copy, or goes on where the first one ends."""
    places: dict[str, dict[str, Column]] = {}
    spelt: dict[str, str] = {}
    for column in columns:
        if not column.meaning or column.meaning.quantity not in QUANTITIES:
            continue
        meaning = column.meaning
        own = places.setdefault(spelt.setdefault(key(meaning.point), meaning.point), {})
        first = own.setdefault(meaning.quantity, column)
        if first is column or meaning.stand_in > _meaning(first).stand_in:
            continue
        if _meaning(first).stand_in > meaning.stand_in:
            own[meaning.quantity] = column
            continue
        _, ours, theirs = np.intersect1d(first.seconds, column.seconds, return_indices=True)
        if not _alike(first.values[ours], column.values[theirs], MEASURES.get(meaning.quantity) == "angle"):
            raise GridwhyError(
                f"{name}: {first.label!r} and {column.label!r} both hold the {QUANTITIES[meaning.quantity]} of "
                f"{meaning.point}, and they differ. Give one recording at a time, or map the columns.",
                Code.COLUMNS,
            )
        if len(theirs) < len(np.unique(column.seconds)):
            seconds, values = np.append(first.seconds, column.seconds), np.append(first.values, column.values)
            own[meaning.quantity] = replace(first, seconds=seconds, values=values)
    return places


def _alike(first: Array, second: Array, is_angle: bool) -> bool:
    """Two meters on one branch differ by their noise alone."""
    both = ~np.isnan(first + second)
    if not both.any():
        return True
    return bool(np.median(np.abs(first - second)[both]) <= (0.5 if is_angle else 0.01 * np.median(np.abs(first[both]))))


def _scale(name: str, column: Column, degrees: bool) -> float | None:
    """What brings a column to kV, A, MW, Hz or radians; None if it is per unit."""
    meaning, usual = _meaning(column), abs(level(column.values, 0.95))
    measure = MEASURES[meaning.quantity]
    if not meaning.unit:
        if measure == "voltage":
            return None if usual < 2 else 1.0 if usual < 1000 else 1e-3
        return np.pi / 180 if measure == "angle" and degrees else 1.0
    unit = find_unit(meaning.unit)
    if unit and unit.quantity == "relative" and unit.scale == 1 and measure in ("voltage", "current", "power"):
        return None
    if not unit or unit.quantity != measure:
        raise GridwhyError(
            f"{name}: {column.label!r} holds a {QUANTITIES[meaning.quantity]}, and {meaning.unit!r} is no unit of "
            "that. Correct the unit, or map the column.",
            Code.COLUMNS,
        )
    return unit.scale / _PRODUCT_UNITS[measure]


def _mend(own: dict[str, Array], longest: int) -> None:
    """Blank the frames that the PMU disowns, and bridge those that are only briefly missing."""
    if "stat" in own:
        own["stat"] = np.nan_to_num(own["stat"]).astype(np.int64) & BAD_STATUS > 0
    if "f" in own and "va" in own and np.isnan(own["f"]).all():
        del own["f"]
    if "f" in own and "va" in own:
        own["f"][(own["f"] == 0) & np.isnan(own["va"])] = np.nan  # some historians blank all but the frequency
    for quantity, values in own.items():
        if quantity != "stat":
            values[own.get("stat", slice(0))] = np.nan
            bridge(values, longest, wraps=MEASURES[quantity] == "angle")


def _square_angles_with_frequency(signals: dict[str, dict[str, Array]], rate: float) -> None:
    """An angle turns at its frequency. Where it doesn't, it counts the other way, or from a bus that is left out."""
    both = [own for own in signals.values() if own.keys() >= {"va", "f"} and level(own["f"]) > LEAST_HZ][:MOST_COMPARED]
    lag = max(round(COMPARED_S * rate), 1)
    if len(both) < 2 or len(both[0]["f"]) < 10 * lag:
        return

    def turns(angles: Iterable[Array]) -> Array:
        found = np.array([wrapped(np.diff(angle[::lag])) for angle in angles])
        return np.nan_to_num(found - np.array([[level(row)] for row in found]))

    logged, implied = turns(own["va"] for own in both), turns(_angle_from(own["f"], rate) for own in both)
    # Signs are compared, so that one leap of an angle weighs no more than any other moment.
    apart = [found - np.median(found, axis=0) for found in (logged, implied)]
    agreement = np.mean(np.sign(logged * implied)), np.mean(np.sign(apart[0] * apart[1]))
    if max(agreement) < 0 and min(agreement) < -AGREES:
        _change_angles(signals, np.negative)
        logged = -logged
    missing = np.median(implied - logged, axis=0)
    shared, own_error, motion = (
        level(np.abs(part).ravel(), 0.9) for part in (missing, implied - logged - missing, np.median(implied, axis=0))
    )
    if shared > max(REFERRED * motion, SHARED * own_error):
        lacking = [wrapped(np.diff(_angle_from(own["f"], rate)) - np.diff(own["va"])) for own in both]
        steps = np.ma.median(np.ma.masked_invalid(lacking), axis=0).filled(0)
        turned = wrapped(np.cumsum(np.append(0.0, steps))).astype(steps.dtype)
        _change_angles(signals, partial(_turn, turned))


def _change_angles(signals: dict[str, dict[str, Array]], change: Callable[[Array], Array]) -> None:
    for own in signals.values():
        for quantity in own.keys() & {"va", "ia"}:
            own[quantity] = change(own[quantity])


def _make_angles_absolute(signals: dict[str, dict[str, Array]], rate: float) -> None:
    """Angles may be exported against one bus's. Energy flow needs that bus's own motion too."""
    for own in signals.values():
        if own.keys() >= {"va", "f"} and not np.nan_to_num(own["va"]).any() and level(own["f"]):
            turned = _angle_from(own["f"], rate)
            _change_angles(signals, partial(_turn, turned))
            return
    _square_angles_with_frequency(signals, rate)


def _turn(by: Array, angle: Array) -> Array:
    return wrapped(angle + by)


def _angle_from(frequency: Array, rate: float) -> Array:
    slip = frequency.astype(float) - round(level(frequency))
    slip = np.where(np.abs(slip) < 5, slip, 0)
    return wrapped(2 * np.pi * (np.cumsum(slip) - slip / 2) / rate).astype(frequency.dtype)


def _lender(place: str, quantity: str, signals: dict[str, dict[str, Array]]) -> str:
    """The place whose column serves this one: itself, or else the bus that its name begins with."""
    if quantity in signals[place]:
        return place
    buses = [bus for bus, own in signals.items() if quantity in own and not own.keys() & {"p", "im"}]
    named = [bus for bus in buses if place.startswith(bus) and not place[len(bus)].isalnum()]
    return max(named, key=len, default="")


def _lacks(own: dict[str, Array]) -> str:
    if "p" in own:
        return "has power, but neither a frequency nor a voltage angle of its own"
    return "has a current, but no " + " or ".join(QUANTITIES[part] for part in ("ia", "vm", "va") if part not in own)


def _point(place: str, own: dict[str, Array], rate: float, nominal: float) -> Generator | None:
    """Phasors are of one phase to earth, as IEEE C37.118 has them, unless they are per unit."""
    power, reactive, angle, speed = own.get("p"), own.get("q"), own.get("va"), own.get("f")
    if power is None:
        if angle is None or not own.keys() >= {"vm", "ia"}:
            return None
        apparent, between = own["vm"] * own["im"] * (0.003 if level(own["vm"], 0.95) >= 2 else 1.0), angle - own["ia"]
        power, reactive = apparent * np.cos(between), apparent * np.sin(between)
    derived = "speed" if speed is None else "angle" if angle is None else ""
    if speed is None:
        if angle is None:
            return None
        speed = (nominal + np.gradient(unwrapped(angle)) * rate / (2 * np.pi)).astype(angle.dtype)
    elif angle is None:
        angle = _angle_from(speed, rate)
    flagged = own["stat"] if "stat" in own and own["stat"].any() else None
    return Generator(
        place,
        angle,
        speed,
        power,
        setpoint=own.get("setpoint"),
        reactive=reactive,
        voltage=own.get("vm"),
        flagged=flagged,
        bus=names.ends(place)[0],
        derived=derived,
    )


def _kind(point: Point, in_kv: bool) -> str:
    bus, far = names.ends(point.name)
    if far:
        near_kv, far_kv = names.rated_kv(bus), names.rated_kv(far)
        return "generator" if near_kv and far_kv and near_kv <= GENERATOR_KV < far_kv else "line"
    at_terminals = in_kv and point.voltage is not None and level(point.voltage) * np.sqrt(3) < 1.25 * GENERATOR_KV
    return names.kind_by_name(point.name) or ("generator" if at_terminals and level(point.power) > 0 else "")


def _sorted(points: Sequence[tuple[Generator, str]]) -> tuple[tuple[Generator, ...], tuple[Line, ...]]:
    """Places of unknown kind are generators if every one of them exports: lines flow either way."""
    unknown = "generator" if all(level(point.power) > 0 for point, kind in points if not kind) else "line"
    generators, lines = [], []
    for point, kind in points:
        bus, far = names.ends(point.name)
        if (kind or unknown) == "line":
            shared = {name: value for name, value in vars(point).items() if name not in ("control", "setpoint")}
            # A line that is measured at both ends has one name at two stations.
            twins = [
                p.bus
                for p, _ in points
                if bus and p.bus not in ("", bus) and p.name.removeprefix(p.bus) == point.name.removeprefix(bus)
            ]
            lines.append(Line(**shared, far=far or (twins[0] if len(twins) == 1 else "")))
        elif far and sum(names.ends(other.name)[0] == bus for other, _ in points) == 1:
            generators.append(replace(point, name=bus, bus=far))  # a machine is known by its bus, and feeds the far one
        else:
            generators.append(point)
    # A substation measures every current from its bus outwards, so there a generator's power reads negative.
    if sum(level(generator.power) for generator in generators) < 0:
        generators = [
            replace(one, power=-one.power, reactive=None if one.reactive is None else -one.reactive)
            for one in generators
        ]
    return tuple(generators), tuple(lines)
