"""Oscillations in plain sentences."""

from collections.abc import Sequence

from gridwhy.evidence.masses import belief
from gridwhy.grid.oscillations.episodes import HIGHEST_SHARE, Episode, slowest
from gridwhy.grid.oscillations.flows import Flow
from gridwhy.grid.oscillations.judging import Entry, Verdict
from gridwhy.grid.oscillations.result import Oscillation, RingDown
from gridwhy.grid.runs import Run
from gridwhy.grid.scales import power_scale
from gridwhy.grid.wording import MOST_DESCRIBED, listing
from gridwhy.words import agreeing, counted

POOR_DAMPING = 0.03  # the least that operators commonly accept
SPEAKS = 0.1  # the least belief that counts as having an opinion
UNSEEN = "An oscillation no larger than the grid's own swings would not have shown."
_CONTROLS = {"governor": "its power control", "exciter": "its voltage control"}


def swing_of(run: Run, flow: Flow, unit: str) -> str:
    scale = power_scale(run, unit, flow.point)
    if (flow.reactive_swing or 0) > flow.swing:
        return scale.reactive.said(flow.reactive_swing or 0)
    return scale.said(flow.swing)


def verdict(oscillations: Sequence[Oscillation]) -> str:
    return "; ".join(f"{one.hertz:.2f} Hz oscillation{_origin(one)}" for one in oscillations[:MOST_DESCRIBED])


def doubtful_heading(oscillations: Sequence[Oscillation]) -> str:
    """The swing is in the readings. That it is sustained, and where it comes from, may be what is in doubt."""
    return "; ".join(
        f"power swinging at {one.hertz:.2f} Hz{', possibly' * bool(one.source or one.beyond)}{_origin(one)}"
        for one in oscillations[:MOST_DESCRIBED]
    )


def _origin(one: Oscillation) -> str:
    if one.unit:
        return f" from {one.source}" + (f"'s {one.control}" if one.control else "")
    return f" from beyond {one.beyond}" if one.beyond else f" from {one.source}" if one.source else ", source unknown"


def sentences(run: Run, oscillations: Sequence[Oscillation], unit: str, *, sure: bool) -> list[str]:
    said = [describe(run, one, unit, sure) for one in oscillations[:MOST_DESCRIBED]]
    if rest := oscillations[MOST_DESCRIBED:]:
        said.append(f"Others are at {listing([f'{one.hertz:.2f}' for one in rest])} Hz.")
    return said


def describe(run: Run, one: Oscillation, unit: str, sure: bool) -> str:
    episode, most = one.swing.episode, one.largest
    since = "the start" if episode.start is None else run.at(episode.start, 0)
    when = f"has swung at {one.hertz:.2f} Hz since {since}"
    if episode.end is not None:
        when = f"swung at {one.hertz:.2f} Hz from {since} to {run.at(episode.end, 0)}"
    said = f"The grid's power {when}, most of all at {most.point}: by {swing_of(run, most, unit)}, peak to peak."
    if one.unit:
        own = "" if most is one.unit else f", though that unit swings by only {swing_of(run, one.unit, unit)}"
        return f"{said} {_driver(one)} {'drives' if sure else 'seems to drive'} it{own}."
    said += " No measured generator drives it" if one.swing.units else " No generator is measured"
    if one.beyond:
        return f"{said}: it seems to come in from beyond {one.beyond}."
    return f"{said}: it seems to enter the measured lines at {one.source}." if one.source else f"{said}."


def _driver(one: Oscillation) -> str:
    return f"{one.source}'s {one.control} ({_CONTROLS[one.control]})" if one.control else f"{one.source}"


def agreement(one: Oscillation) -> str:
    """How many of the witnesses back the verdict. Their fused probability is no measured error rate."""
    lasting = _backing(one.verdicts[0], f"that the {one.hertz:.2f} Hz swing is sustained")
    source = agreement_on_source(one)
    return f"{lasting} Other methods look for its source. {source}" if lasting and source else lasting or source


def agreement_on_source(one: Oscillation) -> str:
    return _backing(one.verdicts[1], f"that {one.source} drives it") if one.unit else ""


def _backing(verdict: Verdict, claim: str) -> str:
    if (fusion := verdict.fusion) is None:
        return ""
    votes = [fusion.classes[own.argmax()] for own in belief(fusion.witness_masses) if own.max() >= SPEAKS]
    if not (backing := votes.count(verdict.label or "")):
        return ""
    if len(votes) == 1:
        return f"One method says {claim}, and no other has an opinion."
    return f"{agreeing(backing, len(votes), 'method')} {claim}."


def unplaced(subject: str, entry: Entry | None, has_units: bool) -> str:
    if entry is None:
        cause = "an unmeasured unit, a load, or a mode that has lost its damping"
        return f"{subject} has no source among the measured {'units' if has_units else 'places'}. It may be {cause}."
    side = f"beyond {entry.line}" if entry.line else f"at or behind {entry.bus}"
    return f"{subject} has no source among the measured units, and the lines give only its direction: look {side}."


def band(run: Run) -> str:
    return f"between {slowest(run):.2f} and {HIGHEST_SHARE * run.rate:.3g} Hz"


def quiet(run: Run, places: int) -> str:
    return f"No sustained oscillation {band(run)} at {counted(places, 'measured place')}, over {run.duration:,.0f} s."


def ring_down(run: Run, one: RingDown, unit: str) -> str:
    episode = one.episode
    began = "at the start" if episode.start is None else f"at {run.at(episode.start, 0)}"
    return (
        f"A swing of {swing_of(run, one.largest, unit)} at {episode.hertz:.2f} Hz began {began} and died away, with "
        f"{episode.damping:.1%} damping{', which is poor' * (episode.damping < POOR_DAMPING)}."
    )


def unsure(run: Run, episode: Episode) -> str:
    since = "from the start" if episode.start is None else f"from {run.at(episode.start, 0)}"
    return (
        f"{episode.point} swings at {episode.hertz:.2f} Hz {since}, too faintly or too briefly to tell forcing from a "
        "poorly damped mode. A longer recording would tell."
    )
