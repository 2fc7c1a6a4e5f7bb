"""The residual channel against the sum of its phases: is it dead, reversed, mis-scaled, another's, or a magnitude?"""

from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.records.corrections import correction
from gridwhy.records.quality import is_magnitude
from gridwhy.records.wiring.measured import Measured
from gridwhy.words import significant

_OF_THE_CHANGE = 0.3  # the sum counts above this share of the phases' change: unlike CTs make less of a balanced one
_OF_THE_LEVEL = {"I": 0.01, "V": 0.03}  # and above this share of the phases, which is the transformers' class
_OVER_THE_NOISE = 8.0
_SAME = 1.25  # a ratio within this is the transformers' errors
_ALIKE, _ROUGHLY_ALIKE = 0.15, 0.6  # the share of the channel that the sum doesn't explain
_DISTORTED = 0.2  # harmonics over the whole, above which a CT may have saturated and the sum be false
_USUAL_SCALES = {"I": (1 / 3,), "V": (3.0, 3**0.5, 3**-0.5, 1 / 3)}  # I0 for 3I0; and the ways of an open delta
_FAINTEST = 0.002  # of the phases: in a residual current smaller than this, their errors drown any fit
_OF_A_STEP = 0.03  # of a step in the phases: two CTs a degree off each leave this much of it in their sum
_NEXT_TAP = 1.45  # a CT's ratio is wrong by at least this; less is the phases' errors, in a heavy fault
_SURE = 6.0  # standard errors from a sound channel; half as many from a dead one


@dataclass(frozen=True)
class _Fit:
    ratio: complex  # channel over sum
    misfit: float
    size: float  # of the channel, over the sum's
    points: int

    @property
    def sound(self) -> bool:
        return 1 / _SAME < self.ratio.real < _SAME and self.misfit < _ROUGHLY_ALIKE


def check_residual(found: Measured) -> None:
    """Where several channels may be the residual, the first that is sound is taken."""
    role = found.residual_role
    row = found.rows.get(role)
    if row is None:
        return
    whole = len(found.phase_rows) == 3
    wave = found.waves[row]
    if is_magnitude(wave, found.grid.times) and wave.max() > (0.01 * found.level.max() if whole else 0):
        _ignore(found, row, "magnitude", "is a magnitude, not a waveform")
        return
    if not whole:
        return
    scale = 3 if found.quantity == "V" else 1
    total = _with_changes(found.phases.sum(axis=0))
    telling = _telling(found, total)
    if telling.sum() < 2:  # one cycle fits any ratio, and may be noise
        if scale * np.abs(found.phasors[row]).max() > max(_OF_THE_CHANGE * found.level.max(), 5 * np.abs(total).max()):
            _ignore(found, row, "foreign", "is large while the phases are balanced, so it measures something else")
        elif _faintly_reversed(found, row):
            _reversed(found, row)
        return
    fits = {
        other: _fit(scale * found.phasors[other], total, telling, found.level) for other in (row, *found.source.others)
    }
    if better := [other for other, fit in fits.items() if fit.sound]:
        found.rows[role] = better[0]
    elif not _mostly_agrees(found, row, scale):
        _explain(found, row, fits[row], float(np.abs(total[telling]).max()))


def _mostly_agrees(found: Measured, row: int, scale: int) -> bool:
    """Whether it equals the sum in most of its own strong cycles, so that the odd ones are a saturating CT's."""
    own = scale * found.phasors[row]
    strong = np.abs(own) > 0.5 * np.abs(own).max()
    agreeing = np.abs(own - found.phases.sum(axis=0))[strong] < (_SAME - 1) * np.abs(own[strong])
    return bool(agreeing.sum() > max(0.5 * strong.sum(), 1))


def _with_changes(phasors: Array) -> Array:
    """Each cycle, then each change over two cycles, in which the steady errors of the load cancel."""
    return np.concatenate([phasors, phasors[..., 2:] - phasors[..., :-2]], axis=-1)


def _telling(found: Measured, total: Array) -> Array:
    sizes, cycles = np.abs(total), found.level.size
    noise = np.sort(sizes[cycles:])[(cycles - 2) // 8] if cycles > 2 else 0.0
    level = np.concatenate([found.level, np.maximum(found.level[2:], found.level[:-2])])
    floor = np.maximum(
        _OF_THE_LEVEL[found.quantity] * level, _OF_THE_CHANGE * np.abs(_with_changes(found.phases)).max(axis=0)
    )
    return sizes > np.maximum(floor, max(_OVER_THE_NOISE * noise, 0.02 * sizes.max(), 0.002 * level.max()))


def _fit(phasors: Array, total: Array, telling: Array, level: Array) -> _Fit:
    """Where the sum tells, and wherever else the channel is as large as a fault would make it."""
    channel, used = _with_changes(phasors), telling.copy()
    used[: level.size] |= (np.abs(phasors) > _OF_THE_CHANGE * level) & (level > 0.01 * level.max())
    channel, total = channel[used], total[used]
    both, own, summed = np.vdot(total, channel), np.vdot(channel, channel).real, np.vdot(total, total).real
    explained = abs(both) ** 2 / (own * summed) if own else 0.0
    return _Fit(complex(both / summed), max(1 - explained, 0.0) ** 0.5, float(own / summed) ** 0.5, total.size)


def _explain(found: Measured, row: int, fit: _Fit, largest: float) -> None:
    name, size, sign = found.named(row), abs(fit.ratio), np.sign(fit.ratio.real)
    in_line = abs(fit.ratio.imag) < 0.27 * size  # within 15°
    usual = [way for way in _USUAL_SCALES[found.quantity] if abs(size / way - 1) < 0.15]
    if in_line and usual and fit.misfit < _ROUGHLY_ALIKE:
        found.scale(row, 1 / usual[0])
        fit, size = replace(fit, ratio=fit.ratio / usual[0]), size / usual[0]
        if fit.sound:
            return
    trusted = found.quantity == "V" or _undistorted(found)
    alike = in_line and fit.misfit < _ALIKE
    if replace(fit, ratio=-fit.ratio).sound or (
        sign < 0 and not trusted and 0.5 < size < 3 and fit.misfit < _ROUGHLY_ALIKE
    ):
        _reversed(found, row)
    elif found.quantity == "I" and in_line and sign > 0 and 1 / _NEXT_TAP < size < _NEXT_TAP:
        return
    elif alike and (trusted or (fit.points > 5 and not 0.5 < size < 3)):
        found.report(
            f"{name} reads {significant(size)} times the sum of the phases{', reversed' * bool(sign < 0)}: "
            "its ratio is not the one stated.",
            True,
            correction("residual-ratio", "scale", [row], [float(f"{sign / size:.4g}")]),
        )
    elif fit.size < 0.1 and (trusted or _unmoved(found, row)):
        _ignore(found, row, "dead", f"stays dead while the phases show an earth {found.noun}")
    elif trusted and largest > 0.1 * found.level[0]:
        _ignore(found, row, "foreign", "doesn't follow the sum of the phases, so it belongs to another circuit")
    elif _faintly_reversed(found, row):
        _reversed(found, row)


def _unmoved(found: Measured, row: int) -> bool:
    """Whether it stays at its noise through a fault on one phase, which no saturating CT can feign."""
    own, changes = np.abs(found.phasors[row]), np.sort(np.abs(found.phases - found.phases[:, :1]).max(axis=1))
    return not np.ptp(found.waves[row]) or bool(own.max() < 4 * np.median(own) and changes[1] < 0.5 * changes[2])


def _faintly_reversed(found: Measured, row: int) -> bool:
    """A healthy feeder's residual current may be lost in the noise of its phases, cycle by cycle.

    A fit over the whole record still shows its sign. The differences between phases take up the CTs' errors of ratio
    and, a quarter of a cycle earlier, of angle.
    """
    largest = np.abs(found.phasors[row]).max()
    if found.quantity == "V" or found.level.max() > min(3 * found.level[0], largest / _FAINTEST):
        return False
    if largest < _OF_A_STEP * np.abs(found.phases[:, 1:] - found.phases[:, :-1]).max(initial=0):
        return False
    a, b, c = (found.waves[phase] for phase in found.phase_rows)
    now, earlier = slice(quarter := max(round(found.grid.cycle / 4), 1), None), slice(-quarter)
    differences = [wave[part] for wave in (a - b, b - c) for part in (now, earlier)]
    terms = np.array([found.waves[row][now], *differences, np.ones(a.size - quarter), (a + b + c)[now]])
    products = terms @ terms.T
    try:
        inverse = np.linalg.inv(products[:-1, :-1])
    except np.linalg.LinAlgError:
        return False
    weights = inverse @ products[:-1, -1]
    variance = inverse[0, 0] * (products[-1, -1] - weights @ products[:-1, -1]) / a.size
    return bool(-2 < weights[0] < -0.5 and 0 <= variance < min(-2 * weights[0], 1 - weights[0]) ** 2 / _SURE**2)


def _reversed(found: Measured, row: int) -> None:
    found.report(
        f"{found.named(row)} is reversed: it is the opposite of the sum of the phases.",
        True,
        correction("residual-reversed", "scale", [row], [-1]),
    )
    if turned := [one.correction["channels"][0] for one in found.findings if one.code == "reversed" and one.certain]:
        rows = [phase for phase in found.phase_rows if phase not in turned]
        found.report(
            f"With a phase and {found.named(row)} both reversed, it may be the other two phases that are.",
            False,
            correction("polarity", "scale", rows, [-1] * len(rows)),
        )


def _ignore(found: Measured, row: int, code: str, what: str) -> None:
    instead = " The sum of the phases is read instead." if len(found.phase_rows) == 3 else ""
    found.report(f"{found.named(row)} {what}.{instead}", True, correction(f"residual-{code}", "ignore", [row]))


def _undistorted(found: Measured) -> bool:
    """Whether the sum is a clean sine, on a drift, in most of its strong cycles."""
    sizes = np.abs(found.phases.sum(axis=0))
    total = np.sum([found.waves[row] for row in found.phase_rows], axis=0)
    cycles = np.array(
        [found.grid.cycle_of(total, number) for number in np.flatnonzero(sizes >= 0.5 * sizes.max())[:12]]
    )
    angles = 2 * np.pi * np.arange(cycles.shape[1]) / found.grid.cycle
    basis = np.array([np.cos(angles), np.sin(angles), np.ones(angles.size), angles])
    rest = cycles - cycles @ np.linalg.pinv(basis) @ basis
    return bool(np.median(rest.std(axis=1) - _DISTORTED * cycles.std(axis=1)) < 0)
