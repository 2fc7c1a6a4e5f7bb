"""How did it end: standing, cleared by a breaker, self-clearing or intermittent?"""

from dataclasses import dataclass

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria.table import ANY, Measured, criterion, flag, scale

STANDING, CLEARED, SELF_CLEARING, INTERMITTENT = GRADES = ("standing", "cleared", "self-clearing", "intermittent")


@dataclass(frozen=True)
class Ending:
    cycles: float  # how long it is seen to last
    ended: bool
    held: float  # its level at the record's end, over its highest
    opened: bool  # a breaker is seen to interrupt it
    short_circuit: bool
    strikes: int
    spacing: float  # cycles from strike to strike
    spiky: bool  # its current is nothing between them


@criterion(
    "duration",
    "How long it lasts",
    "nature",
    "Waveforms",
    (
        scale("its end", lasts=0, ends=1, breaker_opens=2),
        scale("duration", "cycles", brief=1.5, breaker_time=2.5),
        scale("level at the record's end", "of its highest", fading=0.5, held=0.75),
        flag("short circuit"),
    ),
    GRADES,
    ("breaker opens", ANY, ANY, ANY, {CLEARED: 0.95}),
    ("ends", "brief", ANY, ANY, {SELF_CLEARING: 0.9}),
    ("ends", "breaker time", ANY, "yes", {CLEARED: 0.85}),
    ("ends", "breaker time", ANY, "no", {SELF_CLEARING: 0.75}),
    ("lasts", ANY, "held", ANY, {STANDING: 0.9}),
    ("lasts", ANY, "fading", ANY, {STANDING: 0.4}),
)
def duration(ending: Ending) -> Measured:
    """No relay and breaker together take under two cycles, and a short circuit that lasts longer does not go out by
    itself. An earth fault's small current does."""
    if ending.strikes > 1 and (ending.spacing > thresholds.RESTRIKE or ending.spiky) and not ending.opened:
        return "It goes out and strikes again."
    return ending.ended + ending.opened, ending.cycles, ending.held, ending.short_circuit


@criterion(
    "strikes",
    "Strikes",
    "nature",
    "Waveforms",
    (
        scale("strikes", one=1, more=2),
        scale("time between them", "cycles", every_loop=0.6, apart=thresholds.RESTRIKE),
        flag("no current between them"),
    ),
    GRADES,
    ("more", "apart", ANY, {INTERMITTENT: 0.9}),
    ("more", "every loop", "yes", {INTERMITTENT: 0.9}),
)
def strikes(ending: Ending) -> Measured:
    """An arc that takes up its current again in every half cycle is burning steadily. One that waits longer, or passes
    only spikes, has gone out in between."""
    return "A breaker ends it." if ending.opened else (ending.strikes, ending.spacing, ending.spiky)
