"""What a record holds after the window that a model reads. A class says nothing of that."""

from dataclasses import replace

import numpy as np

from gridwhy.lines.features.course import NOTICEABLE, Course
from gridwhy.lines.features.window import LANES, Window
from gridwhy.records.signals import Signals

LATE = 0.25  # the share of the window that shows how it ends
GROWTH = 1.5  # times its level as the window ends: a disturbance that passes this has grown
FADED = 0.25  # of that level: one that falls below this has died away


def to_the_end(record: Signals, window: Window) -> Window:
    """The window carried on to the record's end. It is the window itself if less than a cycle is left."""
    first = round((window.start - record.start) * record.rate)
    if (record.samples - first) / record.cycle < window.samples / window.cycle + 1:
        return window
    waves = {}
    for lane, unit in window.units.items():
        values = record.per_unit if unit == "pu" else record.values
        waves[lane] = np.array([values[role][first:] for role in LANES[lane]])
    return replace(window, waves=waves, cycle=record.cycle, onset=record.onset - first)


def unread(window: Window, read: Course, whole: Course) -> tuple[str, ...]:
    """A reason for review, if the record does not go on as the window ends."""
    if whole.cycles <= read.cycles:
        return ()
    late = (1 - LATE) * read.cycles
    begins, ends = (round((cycles - 1) * whole.cycle) for cycles in (late, read.cycles))
    before, after = whole.departure[begins : ends + 1].max(), whole.departure[ends:]
    ending = after[-round(LATE * ends) :].max()
    striking = bool(((whole.strikes >= late) & (whole.strikes < read.cycles)).any())
    if after.max() > GROWTH * before + NOTICEABLE:
        change = "the disturbance grows"
    elif whole.held and whole.left > GROWTH * read.left + NOTICEABLE:
        change = "the disturbance comes back and stays"
    elif (whole.strikes >= read.cycles).any() and not striking:
        change = "the signals jump again"
    elif (read.held or striking) and ending < max(FADED * before, NOTICEABLE) < before:
        change = "the disturbance dies away"
    elif striking and ending <= NOTICEABLE and whole.strikes[-1] < whole.cycles - read.cycles / 2:
        change = "the sudden jumps stop"
    else:
        return ()
    length = 1000 * read.cycles / window.frequency
    return (f"The model reads only {length:.0f} ms of the record, and after that {change}.",)
