"""A fault's place from the records of both ends of its line, whose clocks need not agree (IEEE C37.114)."""

import math
from collections.abc import Mapping
from itertools import combinations
from statistics import median

from gridwhy.analysis import distance
from gridwhy.analysis import distance_loops as loops
from gridwhy.analysis.distance import Location, placed
from gridwhy.analysis.events import Id, offset
from gridwhy.analysis.events_links import SAME_CURRENT, SAME_LEVEL, opposite_ends, phases
from gridwhy.analysis.register import Line
from gridwhy.analysis.signature import Signature

SEARCHED = (-0.25, 1.25)  # shares of the line
MOST_PAIRS = 12
_DISAGREE = "The two ends, each alone, do not agree with both together."
LOADED = 0.05  # of the fault's current: two records that both send this much load the same way are not of two ends
SAME_REACTANCE = 0.05  # share by which two ends' data for one line may differ
SAME_WINDOW = 0.6  # cycles by which the two ends' windows may lie apart
LEAST_LEVER = 0.2  # of the line: errors in its data count at least as they do this far from its middle


def locate_from_both_ends(signatures: Mapping[Id, Signature], line: Line | None = None) -> dict[Id, Location]:
    """For each of an event's records that has a partner at its line's other end: the place, from its own terminal.

    Without `line`, it is the one that either record was analysed with. All records of one terminal get one place.
    """
    usable = sorted(key for key, each in signatures.items() if each.windows and each.direction != "reverse")
    solved = []
    for one, other in combinations(usable[:MOST_PAIRS], 2):
        a, b = signatures[one], signatures[other]
        own = line if line and line.has_impedance else _line_of(a) or _line_of(b)
        if own and _facing(a, b) and (found := _solve(a, b, own)):
            solved.append((found[1], one, other, own, found[0]))
    located: dict[Id, Location] = {}
    if solved:
        reach, one, other, own, place = min(solved, key=lambda each: each[:3])
        ends = [{one}, {other}]
        for _, first, second, _, _ in solved:
            for side, facing in ((0, other), (1, one)):
                ends[side] |= {first, second} - {facing} if facing in (first, second) else set()
        for side, share in enumerate((place, 1 - place)):
            near, far = ([signatures[key] for key in sorted(keys)] for keys in (ends[side], ends[1 - side]))
            located |= dict.fromkeys(ends[side], _together(share, reach, near, far, own))
    return located


def _line_of(signature: Signature) -> Line | None:
    return Line(signature.line[2] or None, signature.line[0], signature.line[1]) if signature.line else None


def _facing(a: Signature, b: Signature) -> bool:
    """Where no load shows it, two ends differ in their currents, and have the same line or add up to it."""
    if phases(a) != phases(b) or a.direction != "forward" or b.direction != "forward":
        return False
    if opposite_ends(a, b):
        return True
    if not (a.line and b.line and a.volts and b.volts and math.isclose(a.volts, b.volts, rel_tol=SAME_LEVEL)):
        return False
    if (
        a.power
        and b.power
        and a.power * b.power > 0
        and min(a.load or 0, b.load or 0) > LOADED * max(a.added + b.added)
    ):
        return False
    sources = [median(volts / math.hypot(*amps) for _, volts, *amps in each.windows if any(amps)) for each in (a, b)]
    one_terminal = math.isclose(*sources, rel_tol=SAME_CURRENT)
    return math.isclose(a.line[1], b.line[1], rel_tol=SAME_REACTANCE) and not one_terminal


def _solve(a: Signature, b: Signature, line: Line) -> tuple[float, float] | None:
    """The share of the line from a, and how far off it may be, from the windows that both ends took together."""
    shift, y, found = offset(a, b), loops.charging(line, a.frequency)[1], []
    for time, *mine in a.windows:
        then, *theirs = min(b.windows, key=lambda window: abs(window[0] + shift - time))
        if abs(then + shift - time) <= SAME_WINDOW / a.frequency and (met := _meeting(mine, theirs, line.z1, y)):
            found.append(met)
    if not found:
        return None
    places = sorted(place for place, _ in found)
    place, moved = median(places), places[-1 - (len(places) + 1) // 4] - places[(len(places) + 1) // 4]
    sensors = median(per_share for _, per_share in found) * distance.RATIO_ERROR * math.sqrt(2)
    data = (distance.LINE_ERROR + distance.CAPACITOR_ERROR * (a.capacitor or b.capacitor)) * max(
        abs(place - 0.5), LEAST_LEVER
    )
    return place, math.hypot(distance.LEAST, sensors, data, moved)


def _meeting(near: list[float], far: list[float], z: complex, y: complex) -> tuple[float, float] | None:
    """Where both ends give the fault's voltage one size, and how far that moves with a relative error in one."""

    def sizes(place: float) -> tuple[float, float]:
        mine, theirs = (
            abs(loops.carried(volts, complex(*amps), z, y, share)[0])
            for (volts, *amps), share in ((near, place), (far, 1 - place))
        )
        return mine - theirs, mine

    low, high = SEARCHED
    (below, _), (above, _) = sizes(low), sizes(high)
    if not below < 0 < above:
        return None
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (middle, high) if sizes(middle)[0] < 0 else (low, middle)
    slope = (sizes(middle + 0.01)[0] - sizes(middle - 0.01)[0]) / 0.02
    return (middle, sizes(middle)[1] / slope) if slope > 0 else None


def _reach(signature: Signature, capacitor: bool) -> float:
    """One end's own range, with the allowance for a series capacitor that only another record shows."""
    share, reach = signature.place
    return math.hypot(reach, distance.CAPACITOR_ERROR * share * (capacitor and not signature.capacitor))


def _together(place: float, reach: float, near: list[Signature], far: list[Signature], line: Line) -> Location:
    """The two-ended place and each end's own, weighed by their ranges. The range grows with their disagreement."""
    capacitor = any(each.capacitor for each in near + far)
    estimates = {"Two-ended": (place, reach)}
    for name, records in (("This end alone", near), ("The far end alone", far)):
        if own := [(each.place[0], _reach(each, capacitor)) for each in records if each.place]:
            share, spread = min(own, key=lambda each: each[1])
            estimates[name] = (share if records is near else 1 - share, spread)
    weight = sum(spread**-2 for _, spread in estimates.values())
    best = sum(share / spread**2 for share, spread in estimates.values()) / weight
    scatter = sum((share - best) ** 2 / spread**2 for share, spread in estimates.values()) / weight
    cause = distance.CAPACITOR if capacitor else distance.TOLERANCES
    spreads = {cause: min(spread for _, spread in estimates.values()), _DISAGREE: math.sqrt(scatter)}
    methods = {name: share for name, (share, _) in estimates.items()} | {"Both ends": best}
    return placed(best, spreads, methods, "Both ends", line.length_km, None)
