"""Generator decisions in plain sentences."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from gridwhy.grid.runs import Run
from gridwhy.grid.scales import OF_OUTPUT, power_scale
from gridwhy.grid.scores import Alarm, GeneratorScores
from gridwhy.words import listed, significant

MOST_NAMED = 10
MOST_DESCRIBED = 3
MOST_REASONS = 12
CLEARLY_ABOVE = 1.5  # times the alarm level
AGAINST = "for its speed and controls"  # what a gap is measured against


def listing(names: Sequence[str]) -> str:
    many = len(names) > MOST_NAMED
    return listed([*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} more"] if many else names)


def tidy(text: str) -> str:
    """A planning model pads its names with spaces."""
    return " ".join(text.split())


def short_names(names: Sequence[str], most: int) -> list[str]:
    """Cut to that length, by dropping first what they all begin and end with, and then their middles."""
    if max(map(len, names), default=0) <= most:
        return list(names)
    if len(names) > 1:
        first = _shared_words(names)
        last = _shared_words([name[first:][::-1] for name in names])
        names = [name[first : len(name) - last] or name for name in names]
    head = (most - 1) // 2
    return [name if len(name) <= most else f"{name[:head]}…{name[head + 1 - most :]}" for name in names]


def _shared_words(names: Sequence[str]) -> int:
    """How many characters of whole words they all begin with."""
    shared = "".join(letters[0] for letters in takewhile(lambda at: len(set(at)) == 1, zip(*names, strict=False)))
    return len(re.sub(r"[^\W_]+$", "", shared))


def few_reasons(reasons: Sequence[str]) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(map(tidy, reasons)))
    if len(distinct) > MOST_REASONS:
        distinct[MOST_REASONS - 1 :] = [f"There are {len(distinct) - MOST_REASONS + 1} more reasons like these."]
    return tuple(distinct)


def amount(value: float, unit: str = "") -> str:
    return f"{significant(value)} {unit}".rstrip()


def gap(run: Run, unit: str, generator: str, size: float) -> str:
    """How a generator's output differs from what its speed and controls call for: "11.5 MW too high"."""
    scale = power_scale(run, unit, generator)
    side = "low" if size < 0 else "high"
    return (
        f"too {side} by {scale.said(abs(size))}" if scale.unit == OF_OUTPUT else f"{scale.said(abs(size))} too {side}"
    )


def times(ratio: float) -> str:
    return f"{significant(ratio, 2)} times"


def verdict(alarms: Sequence[Alarm]) -> str:
    faulty = [alarm.generator for alarm in alarms if not alarm.standing]
    offset = [alarm.generator for alarm in alarms if alarm.standing]
    parts = [f"{listing(names)} {what}" for names, what in ((faulty, "faulty"), (offset, "off balance")) if names]
    return "; ".join(parts)


def doubtful_heading(alarms: Sequence[Alarm]) -> str:
    """The alarm is a fact, and its cause is not."""
    return f"alarm on {listing([alarm.generator for alarm in alarms])}, possibly a fault" if alarms else ""


def alarm_sentence(run: Run, alarm: Alarm, unit: str) -> str:
    """The size is the median over the whole alarm."""
    if alarm.size is None:
        ending = "" if alarm.cleared is None else f", and cleared at {run.at(alarm.cleared, 2)}"
        return (
            f"{alarm.generator}'s angle and speed look like a fault's. It alarmed at {run.at(alarm.time, 2)}{ending}."
        )
    since = "the start" if alarm.onset is None else f"about {run.at(alarm.onset)}"
    size = gap(run, unit, alarm.generator, alarm.size)
    if alarm.cleared is None:
        return f"{alarm.generator}'s power output has been wrong since {since}: typically {size} {AGAINST}."
    return (
        f"{alarm.generator}'s power output was wrong from {since} until about {run.at(alarm.cleared)}: "
        f"typically {size} {AGAINST}."
    )


def alarm_strength(run: Run, alarm: Alarm, scores: GeneratorScores) -> str:
    """How far, and for how long, it was past the alarm level."""
    seconds = amount(round(np.diff(scores.alarmed).sum() / run.rate, 2))
    lasted = f"alarm {'has lasted' if alarm.cleared is None else 'lasted'} {seconds} s"
    if alarm.size is None or not (level := scores.least_fault):
        return f"{alarm.generator}'s {lasted}."
    ratio = abs(alarm.size) / level
    size = f"{times(ratio)} the alarm level" if ratio >= CLEARLY_ABOVE else "not far past the alarm level"
    return f"{alarm.generator}'s gap is {size}, and its {lasted}."


def run_sentence(run: Run, alarms: Sequence[Alarm], unit: str) -> str:
    most = MOST_DESCRIBED if alarms and alarms[0].size is not None else 1  # with no sizes, all would read alike
    described = [alarm_sentence(run, alarm, unit) for alarm in alarms[:most]]
    if others := [alarm.generator for alarm in alarms[most:]]:
        described.append(f"{listing(others)} alarmed too.")
    return " ".join(described)
