"""Whether a breaker is getting slower, from its times between the trip and the clearing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

LATEST = 30  # operations that are looked at
FEWEST = 8  # with fewer, a steady climb comes by chance too often
LEAST_RISE = 0.010  # s: an arc goes out at a current zero, so a sound breaker's time varies by half a cycle
_MOST_CHANCE = 0.01  # that one sound breaker's times climb so steadily
_FALSE_SHARE = 0.05  # of the breakers that are named, however many are tested


@dataclass(frozen=True)
class Growth:
    operations: int  # that were looked at
    early: float  # the median time of their first third, in seconds
    late: float  # and of their last third
    chance: float | None  # of so steady a climb, if their order were random; None if they are too few


def growth(times: Sequence[float]) -> Growth:
    """From one breaker's times, oldest first. The chance rests on their order alone, so no wild time sways it."""
    latest = np.array(times[-LATEST:])
    third = max(len(latest) // 3, 1)
    chance = _mann_kendall(latest) if len(latest) >= FEWEST else None
    return Growth(len(latest), float(np.median(latest[:third])), float(np.median(latest[-third:])), chance)


def _mann_kendall(times: np.ndarray) -> float:
    """One-sided, corrected for ties and for continuity."""
    score = np.triu(np.sign(times[None, :] - times[:, None])).sum()
    if score <= 0:
        return 1.0
    count, ties = len(times), np.unique(times, return_counts=True)[1]
    variance = (count * (count - 1) * (2 * count + 5) - (ties * (ties - 1) * (2 * ties + 5)).sum()) / 18
    return math.erfc((score - 1) / math.sqrt(2 * variance)) / 2


def growing(breakers: Sequence[Growth]) -> list[bool]:
    """Among many sound breakers some always seem to climb, so the limit follows Benjamini and Hochberg."""
    chances = sorted(one.chance for one in breakers if one.chance is not None)
    passing = [chance for rank, chance in enumerate(chances, 1) if chance <= _FALSE_SHARE * rank / len(chances)]
    limit = min(max(passing, default=-1.0), _MOST_CHANCE)
    return [one.chance is not None and one.chance <= limit and one.late - one.early >= LEAST_RISE for one in breakers]
