"""How far out a fault is, from one end: several methods side by side, and a range that says what it is made of."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.analysis import distance_loops as loops
from gridwhy.analysis.distance_loops import Loop, Solution
from gridwhy.analysis.header import has_series_capacitor
from gridwhy.analysis.questions import BUS
from gridwhy.analysis.register import Line
from gridwhy.analysis.trace import Fault, Phasors
from gridwhy.arrays import Array
from gridwhy.records.bays import Bay, Bays

# What the range allows for. They are independent, so they add as squares.
LEAST = 0.005  # of the line: towers, joints and sag
RATIO_ERROR = 0.015  # of the distance: a class 1 VT and a 5P CT
MISMATCH = 0.01  # between the VTs of two phases
CLEAN = 0.04  # of a fault current: more distortion than this is put down to its CT
LINE_ERROR = 0.025  # of the distance: the positive-sequence reactance follows from the conductors' spacing
EARTH_ERROR = 0.04  # of the distance, in an earth loop: the zero sequence depends on the soil
COUPLING_ERROR = 0.15  # the same on a transmission line, which often shares its towers or route with another circuit
ANGLE_ERROR = 1.0  # degrees between a VT and a CT
INFEED_ANGLE = 5.0  # degrees by which the fault's current may differ from this end's, for a fault at the far end
LOAD_ANGLE = 5.0  # degrees more, where no healthy cycle shows the load
CAPACITOR_ERROR = 0.2  # of the distance, where a series capacitor and its varistor may be in the loop
WIDE = 0.05  # of the line, either way: a wider range gives its reason

TRANSMISSION = 55e3  # volts between phases; lines below this are taken to be fed from one end
DEAD = 0.3  # of the voltage in the fault: with less before it, the line was dead
LOAD_SPREAD = 0.5  # the share of a feeder's load taken to hang evenly along it, between all and none
INDUCTIVE = (20.0, 120.0)  # degrees: a source impedance outside these has a series capacitor in it

METHODS = {
    "Reactance": "The loop's reactance over the line's. Load, with fault resistance, misleads it.",
    "Takagi": "Takes the fault's current to be in phase with the change in this end's current.",
    "Modified Takagi": "Takes it to be in phase with the residual or the negative-sequence current.",
    "Load-compensated": "For a feeder fed from one end: allows for the load that still flows past the fault.",
    "Source impedance": "For a line fed from both ends: takes the far source to be like the one measured here.",
    "Waveform fit": "Fits the line's resistance and inductance sample by sample, so it needs no settled cycle.",
    "Two-ended": "Finds where both ends' negative-sequence voltages agree. Fault resistance plays no part.",
    "This end alone": "The place that this end's own record gives.",
    "The far end alone": "The place that the far end's record gives, measured from this end.",
    "Both ends": "The two-ended place and each end's own, weighed by their ranges.",
}
_PREFERRED = ("Load-compensated", "Source impedance", "Takagi", "Modified Takagi", "Reactance", "Waveform fit")

MOVING = "The estimate moves from cycle to cycle."
TOLERANCES = "The instrument transformers and the line's data have their tolerances."
CAPACITOR = "The line seems to have a series capacitor, which misleads every method."
_LOAD = "It is not known where along the feeder its load hangs."
_NO_HEALTHY_CYCLE = "The record has no cycle before the fault, to tell load from fault current."
_SATURATION = "The fault current is distorted, as by a CT that saturates."
_SMALL_DIFFERENCE = "The loop's voltage is a small difference between two VTs' readings."
_MISFIT = "The waveforms do not fit the line: a CT may saturate, or an arc distort them."
NEAR_INFEED = 0.3  # of the infeed's angle, for a fault at this end
FAR_INFEED = 0.7  # the rest of it, which grows with the distance
MISFIT_REJECTED = 0.25  # of what the waveform fit leaves, that still spoils a phasor
ANYWHERE = 0.5  # of the line, either way: a wider range is no answer
NO_FLOW = 0.01  # of the fault's power: less than this flowing out of a line is none
FEWEST_FITTED = 7.5  # samples a cycle that the waveform fit needs
FEWEST_FOR_DISTORTION = 8  # samples a cycle that it takes to see a current's distortion
NO_CURRENT = 1e-3  # of the loop's highest current: below it, the impedance is not drawn


@dataclass(frozen=True)
class Method:
    name: str
    share: float  # of the line
    km: float | None
    chosen: bool = False

    @property
    def about(self) -> str:
        return METHODS[self.name]


@dataclass(frozen=True)
class Spread:
    cause: str
    share: float  # of the line, either way


@dataclass(frozen=True)
class Location:
    """Shares are of the line, from this terminal. Without the line's length there are no kilometres."""

    reason: str = ""  # why there is no place, or why its range is wide
    share: float | None = None
    range_share: tuple[float, float] | None = None
    length_km: float | None = None
    resistance_ohm: float | None = None  # as this end sees it
    methods: tuple[Method, ...] = ()
    spreads: tuple[Spread, ...] = ()  # what makes up the range, the largest first

    @property
    def km(self) -> float | None:
        return None if self.share is None or not self.length_km else round(self.share * self.length_km, 2)

    @property
    def range_km(self) -> tuple[float, float] | None:
        if self.range_share is None or not self.length_km:
            return None
        return _outward(self.range_share, self.length_km, 2)

    @property
    def words(self) -> str:
        """To follow the fault's type in a sentence; empty if there is no place."""
        if not self._figures:
            return ""
        place, low, high = self._figures
        if self.length_km:
            return f"about {place} km out ({low} to {high})"
        return f"about {place}% of the way along the line ({low} to {high}%)"

    @property
    def place(self) -> str:
        """With its unit; empty if there is none."""
        return f"{self._figures[0]}{' km' if self.length_km else '%'}" if self._figures else ""

    @property
    def between(self) -> str:
        """The stretch to patrol; empty if there is no place."""
        if not self._figures:
            return ""
        _, low, high = self._figures
        return f"between {low} and {high}{' km from this station' if self.length_km else '% of its length from here'}"

    @property
    def _figures(self) -> tuple[str, ...]:
        """The place and the ends of its range, in km or else in per cent."""
        if self.share is None or self.range_share is None:
            return ()
        whole = self.length_km or 100
        digits = 0 if whole >= 100 else 1 if whole >= 3 else 2
        return tuple(f"{one:.{digits}f}" for one in (self.share * whole, *_outward(self.range_share, whole, digits)))


def _outward(shares: tuple[float, float], whole: float, digits: int) -> tuple[float, float]:
    low, high = (round(share * whole * 10**digits, 6) for share in shares)
    return math.floor(low) / 10**digits, min(math.ceil(high) / 10**digits, whole)


def locate(fault: Fault, bays: Bays, bay: Bay, line: Line | None, earthing: str | None = None) -> Location:
    """The place of a fault on this bay's line, or the reason why the record can't give one."""
    if reason := _obstacle(fault, bay, line, earthing):
        return Location(reason)
    assert fault.type and line
    high = _is_transmission(fault, bays, bay)
    capacitor, radial, y = high and has_series_capacitor(bays.recording), not high, loops.charging(line, bays.frequency)
    found: dict[str, Solution] = {}
    spreads: dict[str, float] = {}
    if fault.phasors is not None and fault.phasors.times.size:
        loop, spreads[MOVING] = _settled(fault.phasors, fault.type, line)
        radial = radial and _feeds_load(loop)
        capacitor |= high and loop.before is not None and not INDUCTIVE[0] < loops.degrees(loop.source) < INDUCTIVE[1]
        found = _by_phasors(loop, y, radial, capacitor)
        if "Load-compensated" in found and (at_end := loop.radial(y, 0.0)):
            spreads[_LOAD] = 2 * abs(at_end.place - found["Load-compensated"].place)
        if plain := found.get("Reactance"):
            spreads[_SATURATION] = _distortion(fault, bays, bay) * abs(loop.total(loop.volts) / loop.drop) * 2
            if loop.weights[2] == -1:
                common = loop.volts[0] - (loop.volts[1] + loop.volts[2]) / 2
                spreads[_SMALL_DIFFERENCE] = MISMATCH * abs(common / loop.drop) / math.sqrt(3)
            if loop.before is None:
                spreads[_NO_HEALTHY_CYCLE] = plain.per_radian * math.radians(LOAD_ANGLE)
    if fitted := _waveform_fit(fault, bays, bay, line):
        spreads[_MISFIT] = fitted[1] * (MISFIT_REJECTED if found else 2)  # phasors reject most of what does not fit
        found["Waveform fit"] = replace(fitted[0], place=loops.uncharged(fitted[0].place, line.z1 * y[1]))
    # A series capacitor sets up swings below the system's frequency. They spoil phasors, but not the line's equation.
    name = next((name for name in ("Waveform fit",) * capacitor + _PREFERRED if name in found), None)
    if name is None:
        return Location("The fault is too brief, or its current too small beside the load, to give a distance.")
    spreads |= _allowances(found[name], fault.type, high, radial, capacitor)
    places = {key: each.place for key, each in found.items()}
    return placed(places[name], spreads, places, name, line.length_km, found[name].ohms)


def _is_transmission(fault: Fault, bays: Bays, bay: Bay) -> bool:
    """By the highest voltage between phases, in the first cycle or the last before the fault is cleared."""
    assert bay.voltages is not None
    size, end = round(bays.cycle), _during(fault, bays).stop
    cycles = (bay.voltages[:, :size], bay.voltages[:, max(end - size, 0) : max(end, size)])
    return any(np.abs(volts - volts[[1, 2, 0]]).max() > math.sqrt(2) * TRANSMISSION for volts in cycles)


def _allowances(best: Solution, fault: str, high: bool, radial: bool, capacitor: bool) -> dict[str, float]:
    place = min(max(best.place, 0.0), 1.0)
    angle = math.radians(math.hypot(ANGLE_ERROR, 0 if radial else INFEED_ANGLE * (NEAR_INFEED + FAR_INFEED * place)))
    infeed = "" if radial else ", and current from the far end shifts what this end sees"
    spreads = {
        f"The fault's resistance is high beside the line's reactance{infeed}.": best.per_radian * angle,
        TOLERANCES: math.hypot(LEAST, RATIO_ERROR * place, LINE_ERROR * place),
    }
    if loops.weights(fault)[0]:
        coupled = ", and on any circuit that runs beside it" if high else ""
        cause = f"An earth fault's distance depends on the soil under the line{coupled}."
        spreads[cause] = (COUPLING_ERROR if high else EARTH_ERROR) * place
    if capacitor:
        spreads[CAPACITOR] = CAPACITOR_ERROR * place
    return spreads


def placed(
    place: float,
    spreads: dict[str, float],
    methods: dict[str, float],
    chosen: str,
    length: float | None,
    ohms: float | None,
) -> Location:
    """A place with its range, both held to the line."""
    reach = math.hypot(*spreads.values())
    ranked = tuple(Spread(cause, share) for cause, share in sorted(spreads.items(), key=lambda pair: -pair[1]) if share)
    shown = tuple(Method(name, at, length and at * length, name == chosen) for name, at in methods.items())
    known = Location("", None, None, length, None, shown, ranked)
    if place - reach > 1 or place + reach < 0:
        side = "beyond the far end of the line" if place > 1 else "behind this end of the line"
        return replace(known, reason=f"The fault measures {side}: it is elsewhere, or the line's data are wrong.")
    if reach > ANYWHERE:
        return replace(known, reason=f"The fault could be anywhere on the line. {ranked[0].cause}")
    return replace(
        known,
        reason=f"The range is wide. {ranked[0].cause}" if reach > WIDE else "",
        share=min(max(place, 0.0), 1.0),
        range_share=(max(min(place, 1) - reach, 0.0), min(max(place, 0) + reach, 1.0)),
        resistance_ohm=None if ohms is None else max(ohms, 0.0),
    )


def _obstacle(fault: Fault, bay: Bay, line: Line | None, earthing: str | None) -> str:
    to_earth = fault.type is not None and bool(loops.weights(fault.type)[0])
    if fault.bay == BUS or fault.direction == "reverse":
        return "The fault measures as not on this line, so it has no distance."
    if not fault.short_circuit or (to_earth and earthing in ("isolated", "compensated")):
        return "One end can't tell the distance of a single earth fault in an isolated or compensated network."
    if bay.voltages is None or bay.currents is None:
        return f"A distance needs the three phase {'voltages' if bay.voltages is None else 'currents'}."
    if fault.type is None:
        return "A distance needs the faulted phases, which the record does not tell."
    if to_earth and bay.between_phases and bay.u0 is None:
        return "An earth fault's distance needs the voltages to earth, and the record has those between phases."
    if line is None or not line.has_impedance:
        return "A distance needs the line's impedances. Add them to the line register."
    if to_earth and not line.z0:
        return "An earth fault's distance needs the line's zero-sequence impedance. Add it to the line register."
    if not bay.primary:
        return "A distance needs primary values, and the record does not state its transformers' ratios."
    return ""


def _by_phasors(loop: Loop, y: loops.Three, radial: bool, capacitor: bool) -> dict[str, Solution]:
    """Those that can be the chosen one on a long line allow for its capacitance."""
    found = {"Reactance": loop.solve(lambda _: loop.drop / loop.z[1])}
    if not loop.added[1]:
        return {}
    if loop.before is not None:
        found["Takagi"] = loop.solve(lambda _: loop.total([loop.change(at)[1] for at in range(3)]), y)
    if loop.weights[0]:
        found["Modified Takagi"] = loop.solve(lambda _: 3 * loop.change(0)[1])
    elif loop.weights[2]:
        found["Modified Takagi"] = loop.solve(lambda _: -2 * loop.change(2)[1])
    if radial and loop.before is not None:
        found["Load-compensated"] = loop.radial(y, LOAD_SPREAD)
    elif loop.before is not None and not capacitor:
        found["Source impedance"] = loop.fed(y, loop.source)
    return {name: solution for name, solution in found.items() if solution}


def _feeds_load(loop: Loop) -> bool:
    """Whether power flowed into the line before the fault, or next to none flowed out."""
    if loop.before is None:
        return True
    volts, amps = (each[1] for each in loop.before)
    return (amps * volts.conjugate()).real > -NO_FLOW * abs(volts * loop.added[1])


def _settled(phasors: Phasors, fault: str, line: Line) -> tuple[Loop, float]:
    """The mean of the cycles that give the middle half of the places, and how far those places spread."""
    assert phasors.voltages is not None and phasors.currents is not None
    volts, amps = (loops.sequences(each, fault, phasors.rotation) for each in (phasors.voltages, phasors.currents))
    weights, z = loops.weights(fault), (line.z0, line.z1, line.z1)
    before, added = None, amps
    if phasors.voltages_before is not None and phasors.currents_before is not None:
        earlier = loops.sequences(np.array([phasors.voltages_before, phasors.currents_before]), fault, phasors.rotation)
        if abs(earlier[1, 0]) > DEAD * np.abs(volts).max():  # a line that is switched on to a fault had no load
            before, added = (tuple(earlier[:, 0].tolist()), tuple(earlier[:, 1].tolist())), amps - earlier[:, 1:]
    turned = (weights @ added).conj()
    slopes = (np.multiply(weights, z) @ amps * turned).imag
    places = (weights @ volts * turned).imag / np.where(slopes, slopes, np.inf)
    order = np.argsort(places)
    middle = order[(len(order) + 1) // 4 : len(order) - (len(order) + 1) // 4]
    means = (tuple(each[:, middle].mean(axis=1).tolist()) for each in (volts, amps))
    return Loop(weights, z, *means, before), float(places[middle[-1]] - places[middle[0]])  # type: ignore[call-arg]


def _during(fault: Fault, bays: Bays) -> slice:
    """The samples between the first step and the first pole's opening."""
    cycle, step = 1 / bays.frequency, 1 / bays.rate
    start = (fault.onset or 0.0) + 2 * bays.lag + step
    if fault.phasors is not None and fault.phasors.times.size:
        end = float(fault.phasors.times[-1])
        start = max(start, float(fault.phasors.times[0]) - cycle, end - 4 * cycle)
    else:
        start, end = start + cycle / 32, (fault.cleared or 0.0) - step
    first, last = bays.times.searchsorted([start, end])
    return slice(first, last)


def _distortion(fault: Fault, bays: Bays, bay: Bay) -> float:
    """The share of the last settled cycle's current that is neither a sine nor a decaying offset, beyond the usual."""
    assert fault.type and bay.currents is not None
    end, size = _during(fault, bays).stop, round(bays.cycle)
    if end < size or size < FEWEST_FOR_DISTORTION:
        return 0.0
    wave, angles = (
        loops.loop_waves(bay.currents[:, end - size : end], fault.type, bay.phases),
        np.arange(size) / bays.cycle,
    )
    basis = np.array([np.cos(2 * np.pi * angles), np.sin(2 * np.pi * angles), np.ones(size), angles])
    fitted = np.linalg.solve(basis @ basis.T, basis @ wave)
    left = np.std(wave - fitted @ basis) * math.sqrt(2) / max(math.hypot(*fitted[:2]), 1e-9)
    return max(float(left) - CLEAN, 0.0)


def _waveform_fit(fault: Fault, bays: Bays, bay: Bay, line: Line) -> tuple[Solution, float] | None:
    assert fault.type and bay.voltages is not None and bay.currents is not None
    during, smoothing = _during(fault, bays), max(round(bays.cycle / 16), 1)
    if (
        fault.onset is None
        or bays.cycle < FEWEST_FITTED
        or during.stop - during.start < max(bays.cycle / 5, smoothing + 4)
    ):
        return None
    cycle, times, kind = 1 / bays.frequency, bays.times[during], (fault.type, bay.phases)
    healthy = fault.onset - cycle / 8
    amps = bay.currents[:, during]
    early = slice(*bays.times.searchsorted([healthy - 1.1 * cycle, fault.onset]))
    if early.stop - early.start < bays.cycle:
        return None
    load = np.interp(
        healthy - (healthy - times) % cycle, bays.times[early], loops.loop_waves(bay.currents[:, early], *kind, 0.0)
    )
    added = (loops.loop_waves(amps, *kind, 0.0) - load) * (1.5 if loops.weights(fault.type)[0] else 1)
    # Summing samples integrates a sine too little, by the same factor as this.
    henries = line.z1.imag / (2 * math.tan(math.pi / bays.cycle))
    resistive = loops.loop_waves(amps, *kind, line.z0.real / line.z1.real if line.z1.real else 0.0) * line.z1.real
    inductive = loops.loop_waves(amps, *kind, line.z0.imag / line.z1.imag) * henries
    return loops.fit_waves(loops.loop_waves(bay.voltages[:, during], *kind), resistive, inductive, added, smoothing)


@dataclass(frozen=True, eq=False)
class Locus:
    """The faulted loop's impedance as a distance relay sees it, in primary ohms, through the start of the fault."""

    loop: str  # "C to earth", "B to C"
    times: Array  # where each cycle ends
    ohms: Array
    settled: Array  # whether the distance was read from that cycle
    line: complex | None  # the whole line's impedance
    fault: complex | None  # the part of it up to the fault


def impedance_locus(fault: Fault, bays: Bays, bay: Bay, line: Line | None) -> Locus | None:
    """None without the voltages, the currents or the phases. Without a line, an earth loop is not compensated."""
    if bay.voltages is None or bay.currents is None or fault.type is None or not fault.short_circuit:
        return None
    cycle, onset = 1 / bays.frequency, fault.onset or 0.0
    settled = fault.phasors.times if fault.phasors is not None and fault.phasors.times.size else np.array([np.inf])
    last = min(settled[-1], fault.cleared or np.inf, onset + 8 * cycle)
    span = slice(*bays.times.searchsorted([onset - 1.25 * cycle, last], side="right"))
    times, size, kind = bays.times[span], round(bays.cycle), (fault.type, bay.phases)
    if times.size < size:
        return None
    to_earth = bool(loops.weights(fault.type)[0])
    amps = bay.currents[:, span]
    waves = np.array([loops.loop_waves(bay.voltages[:, span], *kind), loops.loop_waves(amps, *kind), amps.sum(axis=0)])
    sums = np.cumsum(np.pad(waves * np.exp(-2j * np.pi * bays.frequency * times), ((0, 0), (1, 0))), axis=1)
    ends = np.arange(times.size, size - 1, -max(size // 16, 1))[::-1]
    volts, current, residual = sums[:, ends] - sums[:, ends - size]
    current = current + (line.k0 if line and to_earth else 0) * residual
    flowing = np.abs(current) > NO_CURRENT * np.abs(current).max()
    names = ["ABC"[at] for at in loops.loop_order(fault.type, "ABC")]
    known, share = line.z1 if line and line.has_impedance else None, locate(fault, bays, bay, line).share
    return Locus(
        loop=f"{names[0]} to earth" if to_earth else f"{names[1]} to {names[2]}",
        times=times[ends - 1][flowing],
        ohms=volts[flowing] / current[flowing],
        settled=times[ends - 1][flowing] >= settled[0],
        line=known,
        fault=None if known is None or share is None else share * known,
    )
