"""What a window shows, in words that are true of its waveforms whatever its class."""

import numpy as np

from gridwhy.arrays import Array, spans
from gridwhy.lines.features.course import NOTICEABLE, Course
from gridwhy.lines.features.physical import DIP
from gridwhy.lines.features.waves import delayed
from gridwhy.lines.features.window import PHASE_CURRENTS, PHASE_VOLTAGES, RESIDUAL_CURRENT, Window
from gridwhy.words import listed, significant

DEAD = 0.2  # of the largest voltage
DIED_AWAY, COMES_BACK, AS_STRONG = 0.1, 0.3, 0.9  # of a wave's peak
STANDS_OUT = 8.0  # times the median change, which noise alone does not reach


def happened(window: Window, course: Course) -> str:
    body = _voltages(window, course) if course.lane == PHASE_VOLTAGES else _one_lane(window, course)
    if course.strikes.size < 2:
        return body
    span = significant(1000 * np.ptp(course.strikes) / window.frequency, 2)
    return f"{body} The signals jump suddenly {_times(course.strikes.size)} in {span} ms."


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _voltages(window: Window, course: Course) -> str:
    first, last = course.levels[:, 0], course.levels[:, -1]
    if last.max() < DEAD:
        return f"All three voltages fall away, and end under {np.floor(100 * last.max()) + 1:.0f}% of their largest."
    if first.max() < DEAD:
        return f"All three voltages start under {np.floor(100 * first.max()) + 1:.0f}% of their largest, and then rise."
    if course.departure.max() <= NOTICEABLE:
        steady = f"Taken over a cycle, every phase voltage stays within {NOTICEABLE:.0%} of how it began."
        return " ".join([*_brief(window), steady])
    live = first >= DEAD
    lowest = np.where(live, course.levels[:, : course.risen + 1].min(axis=1) / np.maximum(first, DEAD), np.inf)
    shares = np.where(live[:, None], course.levels / np.maximum(first, DEAD)[:, None], np.nan)
    deepest, highest = np.nanmin(shares), shares.max(axis=1)
    fallen = lowest < 1 - max(NOTICEABLE, 0.5 * (1 - lowest.min()))
    later = ""
    if deepest < min(lowest.min(), 1) - DIP:
        later = f" Later, phase {'ABC'[np.nanargmin(shares) // shares.shape[1]]}'s is down to {deepest:.0%}."
    if fallen.all():
        opening = f"All three voltages fall, the lowest to {lowest.min():.0%} of how it began."
    elif fallen.sum() == 2:
        one, other = np.flatnonzero(fallen)
        opening = (
            f"The voltages of phases {'ABC'[one]} and {'ABC'[other]} fall, "
            f"to {lowest[one]:.0%} and {lowest[other]:.0%} of how they began."
        )
    elif fallen.any():
        opening = f"Phase {'ABC'[lowest.argmin()]}'s voltage falls to {lowest.min():.0%} of how it began."
    elif highest.min() > 1 + max(NOTICEABLE, 0.5 * (highest.max() - 1)):
        opening = f"All three voltages rise, the highest to {highest.max():.0%} of how it began."
    else:
        phase = "ABC"[course.moved.max(axis=1).argmax()]
        opening = f"Phase {phase}'s voltage moves furthest, by {course.departure.max():.0%}."
    opening += later
    if lost := [name for name, end in zip("ABC", shares[:, -1], strict=True) if end < DEAD]:
        whose = f"phase {lost[0]} has" if len(lost) == 1 else f"phases {listed(lost)} have"
        return f"{opening} At the end {whose} under {DEAD:.0%} of the voltage left."
    if course.left <= NOTICEABLE:
        return f"{opening} At the end the voltages are back within {NOTICEABLE:.0%}."
    trend = "and not returning" if course.held else "but returning"
    return f"{opening} At the end the voltages are still {course.left:.0%} out, {trend}."


def _brief(window: Window) -> list[str]:
    """A disturbance of the voltages that is too brief to move their fundamentals."""
    now, before = delayed(window.waves[PHASE_VOLTAGES], window.cycle)
    change = np.abs(now - before)
    most = change.max(axis=1)
    if most.max() < max(DIP, STANDS_OUT * float(np.median(change))):
        return []
    phase = "ABC"[most.argmax()]
    return [
        f"For a moment, phase {phase}'s voltage differs from the cycle before by {most.max():.0%} of its usual peak."
    ]


def _one_lane(window: Window, course: Course) -> str:
    lane = RESIDUAL_CURRENT if RESIDUAL_CURRENT in window.waves else course.lane
    waves, half = np.abs(window.waves[lane]), round(window.cycle / 2)
    peak = float(waves.max())
    subject = {RESIDUAL_CURRENT: "The earth current", "U0": "The neutral voltage"}.get(lane)
    if lane == PHASE_CURRENTS:
        subject = f"Phase {'ABC'[waves.max(axis=1).argmax()]}'s current"
        waves = waves[[waves.max(axis=1).argmax()]]
    if not peak:
        return f"{subject} is zero throughout."
    size = f"{significant(peak)} {window.units[lane]}".rstrip()
    left = waves[:, -2 * half :].max() / peak
    if left < DIED_AWAY:
        ending = "has died away by the end"
    else:
        ending = "is as strong at the end" if left > AS_STRONG else f"is still at {left:.0%} of that at the end"
    returns = _returns(waves.max(axis=0), half)
    broken = f" It drops away and comes back {_times(returns)}." if returns else ""
    return f"{subject} peaks at {size}, and {ending}.{broken}"


def _returns(sizes: Array, half: int) -> int:
    """How often a wave comes back after it has been small for over half a cycle."""
    bursts = spans(sizes > DIED_AWAY * sizes.max())
    gaps = zip(bursts[:-1, 1], bursts[1:, 0], strict=True)
    return sum(start - end > half and sizes[start:].max() > COMES_BACK * sizes.max() for end, start in gaps)
