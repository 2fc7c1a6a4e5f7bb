"""Every oscillation in a run, with its source, and the verdict on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gridwhy.errors import GridwhyError
from gridwhy.grid import advice
from gridwhy.grid.oscillations import wording
from gridwhy.grid.oscillations.criteria import GOVERNOR, LEADING, LONG_S, MOVING, NO_UNIT, RANDOM, SUSTAINED, Swing
from gridwhy.grid.oscillations.episodes import HIGHEST_SHARE, SHORTEST_S, Episode, find_episodes
from gridwhy.grid.oscillations.flows import Flow, measure_flows
from gridwhy.grid.oscillations.judging import SURE, Verdict, ask, entry, largest, source_of
from gridwhy.grid.oscillations.result import Oscillation, RingDown
from gridwhy.grid.oscillations.spectra import Channel
from gridwhy.grid.quality import Inspection, gap_flaws, inspect_all, opens_with_swing
from gridwhy.grid.runs import Run
from gridwhy.grid.scales import UNKNOWN_UNIT
from gridwhy.grid.simulation import START_UP_S
from gridwhy.grid.wording import amount, few_reasons, listing, tidy
from gridwhy.outcome import Outcome
from gridwhy.words import counted

WORTH_ASKING = {"hold": 8.0, "prominence": 8.0}  # below either, the criteria all say "passing"
LEAST_S = 2 * SHORTEST_S
UNSURE = 0.4  # a probability of being sustained above which a passing swing is still reported
HARMONIC_HZ, NEAR_HARMONIC_HZ = 0.003, 0.015  # for each multiple: how exactly a steady and a wandering one is measured
SIDE_LINE = 0.15  # of a stronger oscillation's size: its by-products are smaller than this
SECOND_SOURCE = 0.3  # of the leading unit's energy
RESISTING = 0.9  # of its active swing, in reactive power against the voltage: a regulator's answer, and no forcing
SOLE_SOURCE = 0.35  # of all that units give and take: one that feeds all the others gives about half
RIVAL = 0.3  # the belief in a second unit at which a person should weigh the two
FEWEST_PLACES = 4  # with fewer, there is too little to compare a unit's energy with
AGC_HZ, AGC_MARGIN = 0.55, 3  # AGC moves a unit every 2 s or more; a resonance may enlarge that sawtooth this much
RING_RISE, RING_FIT, RING_SIZE = 4.0, 0.93, 0.005  # times the swing before it; of one exponential; of a place's load
BRIEF_PROMINENCE = 25.0  # times the spectrum beside it: more than loads stir a mode to
FAINT_PROMINENCE, FAINT_RISE = 20.0, 3.0  # times the spectrum beside it, and the swing before it
FLAT = 0.7  # of its life: a ring-down holds for less
FASTEST_HZ = 2.5  # the machines' own modes reach this far
DELAYS_S = (0.05, 0.1, 0.15, 0.2)  # by which a PMU's filter may hold its frequency back
MOST_RING_DOWNS = 3
MOST_MISSING = 0.1  # of a place's frames
FLAT_WITHOUT_DECAY = 0.5  # of its life, that a swing which fits no decay must hold for
AGC_MATCH = 0.03  # cycles by which a sawtooth may miss a whole number in AGC's period
FEEDS = 0.1  # of all that units give and take: a unit with less is no second source
LIKELY_CONTROL = 0.6  # the probability above which the governor or the exciter is named
ELSEWHERE = 0.05  # of a unit's swing, that the other places show between them if it is real
REVERSED_SHARE = 0.2  # of all that units give and take: a reversed current on a unit that takes this much would matter
SKIRT_HZ = 0.1  # a lesser swing this near a stronger one is its skirt


@dataclass(frozen=True, eq=False)
class Survey:
    run: Run
    oscillations: tuple[Oscillation, ...]  # the sustained ones, strongest first
    ringdowns: tuple[RingDown, ...]
    channels: tuple[Channel, ...]  # the places that were judged
    flaws: tuple[str, ...]  # of the input
    unsure: tuple[str, ...]  # swings that may or may not be sustained
    power_unit: str
    faint: tuple[str, ...] = ()  # lines that only just fail the test, which speak against a verdict of nothing
    flawed: tuple[str, ...] = ()  # the places that the flaws are of

    @property
    def doubts(self) -> tuple[str, ...]:
        """About the oscillations, and not about the input."""
        return (*(doubt for one in self.oscillations for doubt in one.doubts), *self.unsure)

    @property
    def numbers(self) -> dict[str, float]:
        numbers = {}
        for order, one in enumerate(self.oscillations, 1):
            numbers[f"oscillation {order} (Hz)"] = round(one.hertz, 3)
            numbers[f"oscillation {order} size"] = float(amount(one.size))
        return numbers

    @cached_property
    def outcome(self) -> Outcome:
        reasons = few_reasons([*self.flaws, *self.doubts, *(() if self.oscillations else self.faint)])
        verdict = wording.verdict(self.oscillations) or "no sustained oscillation" + ", but in doubt" * bool(reasons)
        said = wording.sentences(self.run, self.oscillations, self.power_unit, sure=not reasons) or [
            wording.quiet(self.run, len(self.channels))
        ]
        said += [wording.ring_down(self.run, one, self.power_unit) for one in self.ringdowns[: not self.oscillations]]
        to_do = self.advice(in_doubt=bool(reasons))
        heading = (wording.doubtful_heading(self.oscillations) or verdict) if reasons else ""
        verdict, sentence, to_do, heading = map(tidy, (verdict, " ".join(said), to_do, heading))
        return Outcome(verdict, sentence, reasons, self.numbers, self.run.simulated, to_do, heading)

    def advice(self, *, in_doubt: bool) -> str:
        said = advice.on_oscillations(self.oscillations, in_doubt=in_doubt)
        return said or advice.on_quiet(self.ringdowns, self.flawed, in_doubt=in_doubt)

    @property
    def how_sure(self) -> str:
        return tidy(wording.agreement(self.oscillations[0])) if self.oscillations else wording.UNSEEN

    @property
    def found_fault(self) -> bool:
        return bool(self.oscillations)

    def summary(self) -> dict[str, Any]:
        return {
            "oscillations": [one.summary(self.run) for one in self.oscillations],
            "ringdowns": [one.summary(self.run) for one in self.ringdowns],
        }


def find_oscillations(run: Run) -> Survey:
    """Check the sensors, then find what swings and why. It needs no baseline."""
    if run.duration < LEAST_S:
        raise GridwhyError(
            f"{run.name}: at {run.duration:.3g} s it is too short to tell a sustained oscillation from a passing one. "
            f"Give at least {LEAST_S:g} s; a minute is better."
        )
    return survey(run, inspect_all(run))


def survey(run: Run, inspected: Mapping[str, Inspection[Any]]) -> Survey:
    channels = tuple(
        Channel(run, one.mended, one.doubtful)
        for one in inspected.values()
        if not one.failure and not one.doubtful.all()
    )
    # A few seconds that are missing at one place hide no sustained oscillation, and nor does a line that opens.
    flawed = {name: one for name, one in inspected.items() if one.failure or one.doubtful.mean() > MOST_MISSING}
    flaws = [flaw for one in flawed.values() for flaw in one.flaws]
    if run.from_pmus and HIGHEST_SHARE * run.rate < FASTEST_HZ:
        flaws.append(
            f"At {run.rate:.3g} frames a second, a swing above {HIGHEST_SHARE * run.rate:.2g} Hz is missed or "
            "shows at a false frequency. Export 10 or more."
        )
    found, rings, unsure, faint = [], [], [], []
    settling = START_UP_S if not run.from_pmus and (run.simulated or opens_with_swing(run)) else 0.0
    for episode in find_episodes(run, channels, settling):
        lasting = None
        if all(getattr(episode, name) > least for name, least in WORTH_ASKING.items()):
            swing = Swing(episode, measure_flows(channels, episode.hertz, episode.steady))
            if not swing.flows or _is_agc(swing):
                continue
            lasting = ask("lasting", swing)
            if lasting.label == SUSTAINED:
                found.append(_explain(run, swing, lasting))
                continue
        decays = episode.decay_fit > RING_FIT and episode.damping > 0
        if (lasting and 1 - lasting.probability > UNSURE) or _is_brief(episode, decays):
            unsure.append(episode)
        elif (not decays and _is_burst(channels, episode)) or _is_late(run, channels, episode):
            unsure.append(replace(episode, start=episode.struck))
        elif _is_faint(episode):
            faint.append(wording.unsure(run, episode))
        elif decays and episode.rise > RING_RISE:
            rings.append(replace(episode, start=episode.struck))
    oscillations = _without_by_products(found)
    doubts = [wording.unsure(run, one) for one in unsure if not any(_explains(it, one) for it in oscillations)]
    ringdowns = _ring_downs(channels, [one for one in rings if not any(_explains(it, one) for it in oscillations)])
    unit = run.units.get("power", UNKNOWN_UNIT)
    said = (*gap_flaws(run), *flaws), tuple(doubts[:2])
    return Survey(run, oscillations, ringdowns, channels, *said, unit, tuple(faint[:2]), tuple(flawed))


def _is_brief(episode: Episode, decays: bool) -> bool:
    """It stands far out and does not fade, but it stopped, or the run did, before it had held for long."""
    stands_out = episode.prominence > BRIEF_PROMINENCE and not episode.rise < 2 * RING_RISE
    return stands_out and episode.hold > (FLAT if decays else FLAT_WITHOUT_DECAY) * episode.life


def _is_faint(episode: Episode) -> bool:
    """It appeared, and has kept its size and phase since, but only just fails to stand out enough."""
    appeared = episode.rise > FAINT_RISE and episode.end is None
    return appeared and episode.prominence > FAINT_PROMINENCE and episode.hold > LONG_S and episode.wander < RANDOM


def _at_peak(channels: Sequence[Channel], episode: Episode) -> Swing | None:
    """Only of a swing that is large, and far larger than the grid's own."""
    if episode.surge > 2 * RING_RISE and (flows := measure_flows(channels, episode.hertz, episode.peak)):
        return Swing(episode, flows) if _is_large(largest(flows)) else None
    return None


def _is_large(flow: Flow) -> bool:
    return max(flow.swing, flow.reactive_swing or 0) > RING_SIZE * flow.load


def _is_burst(channels: Sequence[Channel], episode: Episode) -> bool:
    """It keeps its size while one unit feeds it, and then stops. Nothing feeds a ring-down."""
    swing = _at_peak(channels, episode) if FLAT * episode.life < episode.hold < LEAST_S else None
    return bool(swing and swing.units and swing.lead("energy") > SOLE_SOURCE)


def _is_late(run: Run, channels: Sequence[Channel], episode: Episode) -> bool:
    """The recording ends before it could either fade or hold."""
    just_begun = episode.struck is not None and run.time[-1] - episode.struck < LEAST_S
    return episode.cut_off and just_begun and _at_peak(channels, episode) is not None


def _is_agc(swing: Swing) -> bool:
    """A unit that is moved in even steps leaves a sawtooth, whose size follows from the rate of its move."""
    hertz = swing.episode.hertz
    if hertz > AGC_HZ or not any(
        abs(hertz * seconds - round(hertz * seconds)) < AGC_MATCH for seconds in (2, 3, 4, 5, 6)
    ):
        return False
    sawtooth = max((2 * abs(flow.drift) / (np.pi * hertz) for flow in swing.units), default=0.0)
    return all(
        flow.swing < AGC_MARGIN * sawtooth and (flow.reactive_swing or 0) < AGC_MARGIN * sawtooth
        for flow in swing.flows
    )


def _explain(run: Run, swing: Swing, lasting: Verdict) -> Oscillation:
    source = ask("source", swing)
    swing = source_of(swing, source)
    unit, subject = swing.source, f"The {swing.episode.hertz:.2f} Hz oscillation"
    doubts = []
    if lasting.probability < SURE:
        doubts.append(f"{subject} stands out too little to be sure that it is more than a poorly damped mode.")
    if swing.episode.runs_away:
        doubts.append(f"{subject} grows ever faster, like a mode that has lost its damping. Check the stabilisers too.")
    if unit is None:
        enters = entry(swing.flows, swing.episode.hertz)
        doubts.append(wording.unplaced(subject, enters, bool(swing.units)))
        doubts += _polarity_doubts(swing)
        return Oscillation(swing, (lasting, source), entry=enters, doubts=tuple(doubts))

    control = ask("control", swing)
    others = [
        flow.point
        for flow in swing.units
        if flow is not unit and flow.energy > SECOND_SOURCE * abs(unit.energy) and swing.share(flow, "energy") > FEEDS
    ]
    if source.probability < SURE:
        doubts.append(f"{subject} points to {unit.point} only weakly. Compare the units' energy flows.")
    elif swing.share(unit, "energy") < SOLE_SOURCE and (rival := _rival(source)):
        doubts.append(f"{subject} points to {unit.point}, but {rival} has signs of a source too. Check both.")
    elif others:
        doubts.append(f"{subject} is also fed by {listing(others)}: a second source, or a unit with poor damping.")
    if delayed := _leader_if_delayed(swing, unit):
        doubts.append(
            f"{subject} would point to {delayed} if the frequency lags the power, as a PMU's may. "
            "Export the voltage angles to settle it."
        )
    if unit.excitation is not None and unit.excitation < -RESISTING:
        doubts.append(f"{unit.point} mostly resists a swing of its voltage, which may come from an unmeasured unit.")
    if len(swing.flows) < FEWEST_PLACES:
        doubts.append(
            f"With only {counted(len(swing.flows), 'place')} measured, an unmeasured unit could be the source instead."
        )
    if _alone(swing, unit):
        doubts.append(f"Only {unit.point}'s own readings show the oscillation, so it may be in its meter.")
    doubts += _polarity_doubts(swing)
    named = control.label if control.probability > LIKELY_CONTROL else None
    if control.label and (control.probability < SURE or (control.label == GOVERNOR and _is_field_driven(unit))):
        doubts.append(f"{unit.point}'s swing fits both its governor and its exciter. Check both.")
    return Oscillation(swing, (lasting, source, control), named, others=tuple(others), doubts=tuple(doubts))


def _rival(source: Verdict) -> str:
    """Another unit that some criterion believes in."""
    beliefs = (pair for reading in source.readings for pair in zip(reading.meanings, reading.beliefs, strict=True))
    return next((name for name, belief in beliefs if belief > RIVAL and name not in (source.label, NO_UNIT)), "")


def _is_field_driven(unit: Flow) -> bool:
    """A turbine that drives a swing makes its rotor give out energy. This one doesn't, and its field moves."""
    return unit.field is not None and unit.rotor is not None and unit.field > MOVING and unit.rotor < LEADING


def _leader_if_delayed(swing: Swing, unit: Flow) -> str:
    """Where angles come from frequency, its delay turns energy that only goes to and fro into energy that flows."""
    if not unit.by_frequency:
        return ""
    for delay in DELAYS_S:
        turn = np.exp(-2j * np.pi * swing.episode.hertz * delay)
        flows = [
            replace(one, energy=one.energy - one.active_energy + (complex(one.stored, one.active_energy) * turn).imag)
            if one.by_frequency
            else one
            for one in swing.flows
        ]
        mended = Swing(swing.episode, tuple(flows))
        if (leader := mended.leader("energy")) and leader.point != unit.point and mended.lead("energy") > SOLE_SOURCE:
            return leader.point
    return ""


def _alone(swing: Swing, unit: Flow) -> bool:
    """Power that really swings goes somewhere, and moves the machine or its bus."""
    others = [flow for flow in swing.flows if flow is not unit]
    taken = sum(max(flow.swing, flow.reactive_swing or 0) for flow in others)
    return bool(others) and taken < ELSEWHERE * unit.swing


def _polarity_doubts(swing: Swing) -> list[str]:
    return [
        f"{flow.point}'s power reads negative. Unless it pumps, its current is reversed, and so is its energy flow."
        for flow in swing.units
        if flow.absorbs and (flow is swing.source or swing.share(flow, "energy") < -REVERSED_SHARE)
    ]


def _overlap(one: Episode, other: Episode) -> bool:
    return one.steady.start < other.steady.stop and other.steady.start < one.steady.stop


def _multiple(of: Episode, one: Episode, within: float) -> int:
    times = round(one.hertz / of.hertz)
    return times if times > 1 and abs(one.hertz - times * of.hertz) < times * within and _overlap(of, one) else 0


def _explains(oscillation: Oscillation, episode: Episode) -> bool:
    """Whether a lesser swing is its harmonic, its skirt, or its own dying away."""
    own = oscillation.swing.episode
    return bool(_multiple(own, episode, NEAR_HARMONIC_HZ)) or abs(own.hertz - episode.hertz) < SKIRT_HZ


def _without_by_products(found: Sequence[Oscillation]) -> tuple[Oscillation, ...]:
    """A harmonic may be as large as its fundamental. A second source may lie near one, but not exactly on it."""
    kept: list[Oscillation] = []
    for one in sorted(found, key=lambda one: one.hertz):
        for at, lower in enumerate(kept):
            own, its = lower.swing.episode, one.swing.episode
            alike = one.size < SIDE_LINE * lower.size or (one.unit is not None and one.source == lower.source)
            if _multiple(own, its, NEAR_HARMONIC_HZ if alike else HARMONIC_HZ) and (
                alike or one.unit is None or one.doubts
            ):
                kept[at] = replace(lower, harmonics=(*lower.harmonics, one.hertz))
                break
        else:
            kept.append(one)
    ordered: list[Oscillation] = []
    for one in sorted(kept, key=lambda one: -one.size):
        stronger = [other for other in ordered if _overlap(other.swing.episode, one.swing.episode)]
        own_source = one.unit is not None and not one.doubts and one.source not in [it.source for it in stronger]
        if own_source or not any(
            one.size < SIDE_LINE * other.size
            or abs(one.hertz - other.hertz) < SKIRT_HZ
            or (one.verdicts[0].probability < SURE)
            for other in stronger
        ):
            ordered.append(one)
    return tuple(ordered)


def _ring_downs(channels: Sequence[Channel], episodes: Sequence[Episode]) -> tuple[RingDown, ...]:
    found: list[RingDown] = []
    for episode in episodes[: 3 * MOST_RING_DOWNS]:
        if flows := measure_flows(channels, episode.hertz, episode.peak):
            found += [RingDown(episode, most)] if _is_large(most := largest(flows)) else []
    return tuple(sorted(found, key=lambda one: -one.largest.swing)[:MOST_RING_DOWNS])
