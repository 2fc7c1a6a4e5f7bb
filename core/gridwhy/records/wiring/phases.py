"""Checks of three phases against each other: a dead or reversed one, a ratio, and two that are swapped.

A wiring mistake is there in every cycle, so one balanced cycle anywhere in the record clears the phases.
"""

from collections.abc import Sequence

import numpy as np

from gridwhy.arrays import Array
from gridwhy.records.corrections import correction
from gridwhy.records.phasors import FORTESCUE
from gridwhy.records.wiring.measured import Measured
from gridwhy.words import listed, significant

# Negative over positive sequence in sound running. EN 50160 allows a voltage 2%; loads are less even.
_BALANCED = {"V": 0.02, "I": 0.15}
_FAULTED = 0.5  # and above which the currents are a fault's
_SHIFTED = 0.15  # the zero sequence, above which a phase is earthed
_DEAD = 0.03  # of the other phases
_SURELY_APART, _NEARLY_APART = 0.08, 0.15  # the mean of three unit phasors, where one is 14° or 26° from its place
_SURELY_ALIKE, _NEARLY_ALIKE = 1.5, 2.0  # the largest phase over the smallest
_HARMLESS_RATIO = 1.1  # a voltage's: below this it hides no sag
_ODD_RATIO = 1.8  # a current's: the next tap of a CT is at about twice, and loads are rarely so uneven


def check_phases(found: Measured, currents: Sequence[Measured] = ()) -> None:
    """`currents` are those that flow at these voltages."""
    if len(found.phase_rows) < 3 or not found.steady.size or _balanced(found) or _dead_phase(found):
        return
    _reversed_phase(found)
    if not _balanced(found):
        _voltage_ratios(found, currents) if found.quantity == "V" else _current_ratio(found)


def check_order(currents: Measured, voltages: Measured) -> None:
    """For currents that rotate against their voltages: the swap that leaves them most nearly in phase."""
    cycle = currents.steady[0]
    orders = ([0, 2, 1], [2, 1, 0], [1, 0, 2])
    powers = [np.vdot(currents.phases[order, cycle], voltages.phases[:, cycle]) for order in orders]
    unmoved = int(np.abs(np.real(powers)).argmax())
    rows = [row for place, row in enumerate(currents.phase_rows) if place != unmoved]
    currents.report(
        f"The currents rotate against the voltages: {listed([currents.named(row) for row in rows])} seem swapped.",
        False,
        correction("swapped", "swap", rows),
    )


def _balanced(found: Measured) -> bool:
    """At the start, or in any steady cycle. But a phase that is later earthed then hides its own mistake."""
    limit, (zero, *turning) = _BALANCED[found.quantity], found.sequences
    even = _unbalance(found) < limit
    opening = _unbalance_of(np.abs(FORTESCUE @ found.phases[:, 0]))
    return bool(even[0] or 0 < opening < limit or (even & (zero < _SHIFTED * np.maximum(*turning))).any())


def _unbalance(found: Measured) -> Array:
    return _unbalance_of(found.sequences)


def _unbalance_of(sequences: Array) -> Array:
    turning = sequences[1:]
    return turning.min(axis=0) / np.maximum(turning.max(axis=0), 1e-300)


def _out_of_place(phasors: Array) -> float:
    """0 for three that are 120° apart, whatever their sizes."""
    return float(abs(np.exp(1j * np.angle(phasors)).mean()))


def _residual_share(found: Measured) -> float | None:
    """The residual channel over the sum of the phases, in the first steady cycle."""
    row = found.rows.get(found.residual_role)
    if row is None or not np.ptp(found.waves[row]):
        return None
    cycle = found.steady[0]
    total = found.phases[:, cycle].sum() / (3 if found.quantity == "V" else 1)
    return float(abs(found.phasors[row][cycle]) / max(abs(total), 1e-300))


def _dead_phase(found: Measured) -> bool:
    sizes = np.abs(found.phases)
    place = int(sizes.max(axis=1).argmin())
    one, other = np.delete(found.phases[:, found.steady[0]], place)
    if sizes[place].max() > _DEAD * min(abs(one), abs(other)):
        return sizes[place, found.steady[0]] <= _DEAD * found.level[found.steady[0]]
    row, share = found.phase_rows[place], _residual_share(found)
    if (
        found.quantity == "I"
        and found.level[-1] < 0.5 * found.level[0]
        and sizes[place, 0] > np.diff(found.waves[row]).std()
    ):
        return True  # it carries its load, beside a fault on the other two
    if abs(abs(np.angle(one * np.conj(other), deg=True)) - 120) < 26:
        # A broken conductor looks the same, but its residual channel shows the missing current.
        unconnected = found.quantity == "I" and (not np.ptp(found.waves[row]) if share is None else share < 0.25)
        cause = (
            "it is not connected"
            if unconnected
            else f"its {'CT' if found.quantity == 'I' else 'VT'} or that phase is open"
        )
        sentence = f"{found.named(row)} shows no {found.noun} while the other two phases do: {cause}."
        found.report(sentence, unconnected, correction("dead", "ignore", [row]))
    return True


def _reversed_phase(found: Measured) -> None:
    first = found.phases[:, found.steady[0]]
    errors = [_out_of_place(first * signs) for signs in 1 - 2 * np.eye(3)]
    place = int(np.argmin(errors))
    if not first.all():
        return
    spread = np.abs(first).max() / np.abs(first).min()
    if errors[place] < _NEARLY_APART and spread < _NEARLY_ALIKE:
        row = found.phase_rows[place]
        certain = bool(errors[place] < _SURELY_APART and spread < _SURELY_ALIKE)
        found.report(
            f"{found.named(row)} {'is' if certain else 'seems'} reversed: turned round, it balances the other phases.",
            certain,
            correction("reversed", "scale", [row], [-1]),
        )


def _voltage_ratios(found: Measured, currents: Sequence[Measured]) -> None:
    """The gains that even out the voltages between phases. An earth fault leaves those even, so its U0 is kept."""
    cycle = found.steady[0]
    first = found.phases[:, cycle]
    if cycle > 1 and found.level[cycle - 2] > 0.5 * found.level[cycle]:
        return  # disturbed before it settled
    zero, positive, negative = found.sequences[:, 0]
    loads = [other for other in currents if len(other.phase_rows) == 3 and cycle in other.steady]
    if zero < 0.5 * min(positive, negative) or any(_unbalance(o)[o.steady == cycle][0] > _FAULTED for o in loads):
        return  # the network's own unbalance: a wrong ratio makes as much zero sequence as negative
    terms = first * FORTESCUE[2 if positive > negative else 1]
    gains = np.cross(terms.real, terms.imag)
    if not (np.all(gains > 0) or np.all(gains < 0)):
        return
    gains /= np.median(gains)
    spread, share = gains.max() / gains.min(), _residual_share(found)
    if share is not None and abs(share - 1) < 0.2 and spread > _HARMLESS_RATIO:
        return  # U0 is measured, and agrees
    places = np.flatnonzero(np.abs(gains - 1) > 0.005)
    rows = [found.phase_rows[place] for place in places]
    if rows:
        certain = bool(spread < _HARMLESS_RATIO or loads or (share is not None and share < 0.25))
        reads = listed([f"{found.named(row)} reads {1 / gains[p]:.0%}" for row, p in zip(rows, places, strict=True)])
        found.report(
            f"The voltage ratios {'' if certain else 'seem to '}differ by phase: {reads} of what would balance them.",
            certain,
            correction("voltage-ratio", "scale", rows, gains[places].round(4)),
        )


def _current_ratio(found: Measured) -> None:
    first = found.phases[:, found.steady[0]]
    sizes = np.abs(first)
    if not sizes.all():
        return
    place = int(np.abs(np.log(sizes / np.median(sizes))).argmax())
    others = np.delete(sizes, place)
    factor, share = others.mean() / sizes[place], _residual_share(found)
    if _out_of_place(first) > _SURELY_APART or others.max() > 1.15 * others.min() or (share or 0) > 0.25:
        return
    if max(factor, 1 / factor) > _ODD_RATIO:
        row = found.phase_rows[place]
        found.report(
            f"{found.named(row)} reads {significant(1 / factor, 2)} times the other two phases, at the angle of a "
            "balanced load: its CT ratio seems wrong.",
            False,
            correction("current-ratio", "scale", [row], [round(factor, 3)]),
        )
