"""When a classifier may be confident: a threshold earned on held-out events, and the error bound that they support.

Cases of one event are much alike, so each event counts once, however many cases it has.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.words import counted, percent

ERROR_RATE = 0.02  # the most that confident verdicts may be wrong, out of fold
LOOSEST_BOUND = 0.1  # so nine events' worth of right verdicts are needed before any is confident
LEAST_THRESHOLD = 0.8  # a less likely verdict is never confident, however well such verdicts did
ABOVE_CHANCE = 3.0  # standard errors: the sources were chosen and weighed on the same verdicts, which flatters them
FEWEST_CASES, FEWEST_EVENTS = 3, 2  # of a class that were found out of fold, before that class can be confident
NEAR_AIM = 1.25  # times the aim: a bound this near it is told how to halve instead


@dataclass(frozen=True)
class Confidence:
    """What held out of fold."""

    threshold: float | None  # the least probability that is confident; None when none could be trusted
    proven: tuple[bool, ...]  # for each class, whether it was found in events that the classifier had not seen
    events: int  # how many were held out
    confident: float  # how many events' worth of their verdicts passed
    wrong: float  # and how many of those were wrong
    aim: float = ERROR_RATE

    def __post_init__(self) -> None:
        if not (self.threshold is None or 0 < self.threshold <= 1) or not (self.wrong >= 0 and 0 < self.aim < 1):
            raise GridwhyError("The model's threshold is damaged. Train or export the model again.")

    def passes(self, probabilities: Array) -> Array:
        """For probabilities (..., classes), which verdicts are sure enough."""
        sure = probabilities.max(axis=-1) >= (self.threshold or np.inf)
        return sure & np.array(self.proven)[probabilities.argmax(axis=-1)]

    @property
    def bound(self) -> float | None:
        """The conformal bound on the expected share of confident verdicts that are wrong, on new events that come
        as these did. It is the held-out error with one more event counted, and counted as wrong."""
        return None if self.threshold is None else (self.wrong + 1) / (self.confident + 1)

    def events_needed(self, bound: float) -> int | None:
        """How many more events would bring the bound down so far, if none of them were confident and wrong."""
        if self.threshold is None:
            return None
        return max(0, ceil(((self.wrong + 1) / bound - 1 - self.confident) * self.events / self.confident - 1e-9))

    def promise(self, event: str = "event") -> str:
        """The bound, and what would tighten it."""
        if (bound := self.bound) is None:
            return f"The model's {counted(self.events, event)} earn no confidence, so every verdict needs review."
        said = (
            f"The model's {counted(self.events, event)} support a bound of {percent(bound)}: on new {event}s "
            "like them, expect no more than that share of its confident verdicts to be wrong."
        )
        goal = bound / 2 if bound < NEAR_AIM * self.aim else self.aim
        more = counted(self.events_needed(goal) or 1, f"more {event}")
        return f"{said} With {more} and no new error, it would be {percent(goal)}."

    def reasons(self, probabilities: Array, classes: tuple[str, ...], event: str = "event") -> tuple[str, ...]:
        """Why one verdict (classes) is not confident; nothing if it is."""
        if self.passes(probabilities):
            return ()
        if self.threshold is None:
            return (
                f"The model was not right often enough on held-out {event}s to be sure of any. Label more of them.",
            )
        if (top := float(probabilities.max())) < self.threshold:
            gap = min(self.threshold - top, 1 - self.threshold)
            digits = 0 if gap > 0.01 else 1 if gap > 0.001 else 3
            return (f"Only {top:.{digits}%} sure. Below {self.threshold:.{digits}%}, a person checks.",)
        label = classes[int(probabilities.argmax())]
        return (f"The model has seen too few {event}s of the class {label} to be trusted on it.",)


def event_shares(groups: Array) -> Array:
    """Each case's share of its event."""
    _, event, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / sizes[event]


def beats_chance(said: Array, labels: Array, groups: Array) -> bool:
    """Whether held-out verdicts are right clearly more often than the same verdicts, shuffled, would be."""
    shares, classes = event_shares(groups), max(said.max(), labels.max()) + 1
    events = shares.sum()
    chance = np.bincount(said, shares, classes) @ np.bincount(labels, shares, classes) / events**2
    spread = np.sqrt(max(chance * (1 - chance), 0) / events)
    return bool(shares @ (said == labels) / events - chance > ABOVE_CHANCE * spread + 1e-9)


def earn(
    probabilities: Array,
    labels: Array,
    groups: Array | None = None,
    eligible: Array | None = None,
    *,
    aim: float = ERROR_RATE,
    least: float = LEAST_THRESHOLD,
    loosest: float = LOOSEST_BOUND,
) -> Confidence:
    """The lowest threshold, from `least`, above which held-out verdicts (cases, classes) kept to the error rate.

    Without `groups`, each case is an event. `eligible` marks the cases that nothing else sends to review.
    A threshold whose bound would be above `loosest` rests on too few events, and does not count.
    """
    groups = np.arange(len(labels)) if groups is None else groups
    said, top, shares = probabilities.argmax(axis=1), probabilities.max(axis=1), event_shares(groups)
    right, events = said == labels, len(np.unique(groups))
    found = [groups[right & (labels == label)] for label in range(probabilities.shape[1])]
    proven = tuple(len(own) >= FEWEST_CASES and len(np.unique(own)) >= FEWEST_EVENTS for own in found)
    kept = (top >= least) & np.array(proven)[said] & (True if eligible is None else eligible)
    levels, level = np.unique(top[kept], return_inverse=True)
    above, wrong = (np.bincount(level, own[kept])[::-1].cumsum()[::-1] for own in (shares, shares * ~right))
    held = np.flatnonzero((wrong <= aim * above) & (wrong + 1 <= max(loosest, 2 * aim) * (above + 1) + 1e-9))
    if not held.size:
        return Confidence(None, proven, events, 0.0, 0.0, aim)
    lowest = held[0]
    return Confidence(min(float(levels[lowest]), 1.0), proven, events, float(above[lowest]), float(wrong[lowest]), aim)
