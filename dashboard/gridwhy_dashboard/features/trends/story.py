"""The trends in plain sentences."""

from collections.abc import Mapping, Sequence

from gridwhy.analysis.breakers import FEWEST
from gridwhy.words import capital, counted, percent
from gridwhy.workspace.trends.counts import Breakers, Feeder, Overruled
from gridwhy.workspace.trends.periods import Period


def opening(period: Period, totals: Mapping[str, int], feeders: Sequence[Feeder], breakers: Breakers) -> str:
    events, faults = sum(totals.values()), totals["serious"] + totals["fault"]
    if not events:
        said = [f"There is no event {period.words}."]
    else:
        said = [f"{capital(counted(events, 'event'))} {period.words}, with {_faults(faults, totals['serious'])}."]
    if feeders[1:] and feeders[0].faults > feeders[1].faults:
        said.append(f"{feeders[0].name} had the most faults, {feeders[0].faults:,}.")
    if count := len(breakers.growing):
        said.append(f"{'One breaker is' if count == 1 else f'{count:,} breakers are'} getting slower.")
    return " ".join(said)


def _faults(faults: int, serious: int) -> str:
    if not faults:
        return "no fault found"
    some = f"{serious:,} {'was' if serious == 1 else 'were'}" if serious else "none was"
    return f"{counted(faults, 'fault')}, of which {some} serious"


def left_out(undated: int) -> str:
    """Ends the caption of a chart of events over time, whose bars would otherwise not add up to the total."""
    return f" Left out: {counted(undated, 'event')} with no believable date." if undated else ""


def of_breakers(breakers: Breakers) -> str:
    if not breakers.timed:
        return "No breaker has been timed yet. That takes a record with the relay's trip signal, and a clock."
    few = f"too few operations to tell whether it is slowing, which takes {FEWEST} operations of one breaker"
    if not breakers.tested:
        return f"{capital(counted(breakers.timed, 'breaker'))} {_has(breakers.timed)} been timed, with {few}."
    growing, untested = len(breakers.growing), breakers.timed - breakers.tested
    said = f"{counted(breakers.tested, 'breaker')} {_has(breakers.tested)} operated often enough to tell, and "
    said += f"{growing:,} {'is' if growing == 1 else 'are'} getting slower." if growing else "none shows a steady rise."
    said += f" Have {'its' if growing == 1 else 'their'} mechanism and trip coil checked." * bool(growing)
    return said + f" {untested:,} more {_has(untested)} {few}." * bool(untested)


def of_reviews(said: Overruled, period: Period) -> str:
    if said.share is None:
        return f"No one has reviewed an event {period.words}, so there is nothing to count yet."
    whole = f"People overrode {said.overruled:,} of the {counted(said.reviewed, 'verdict')} that they reviewed"
    confident = f"{said.confident_overruled:,} of {said.confident:,}" if said.confident else "none was reviewed"
    return (
        f"{whole} ({percent(said.share)}). Of those that gridwhy was confident of: {confident}. "
        "People choose what to review, so this is no error rate for all verdicts."
    )


def _has(count: int) -> str:
    return "has" if count == 1 else "have"
