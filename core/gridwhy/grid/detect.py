"""Which generators of a run are faulty, from when, by how much, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridwhy.errors import GridwhyError
from gridwhy.grid import wording
from gridwhy.grid.baseline import Baseline
from gridwhy.grid.locator import check_same_grid, locate
from gridwhy.grid.quality import gap_flaws, inspect
from gridwhy.grid.residual import SMOOTHING_S
from gridwhy.grid.rulebooks import MISMATCH, SWING, paper_attributes
from gridwhy.grid.runs import Run, key
from gridwhy.grid.scores import HOLD_S, Alarm, GeneratorScores, alarm, score_generator
from gridwhy.grid.simulation import START_UP_S
from gridwhy.outcome import Outcome
from gridwhy.rules.model import RuleModel

MOST_REASONS = 12
BRIEF_S = SMOOTHING_S + HOLD_S  # one bad reading can hold the smoothed mismatch up for this long


@dataclass(frozen=True, eq=False)
class Detection:
    run: Run
    scored: tuple[GeneratorScores, ...]  # the generators that were judged, in the run's order
    settling: float  # seconds at the start that were not
    power_unit: str
    doubts: tuple[str, ...]  # about the input

    @cached_property
    def alarms(self) -> tuple[Alarm, ...]:
        """Each generator's first alarm, the earliest first."""
        raised = (alarm(self.run, one) for one in self.scored)
        return tuple(sorted(filter(None, raised), key=lambda one: one.time))

    def scores_of(self, generator: str) -> GeneratorScores:
        for one in self.scored:
            if key(one.generator) == key(generator):
                return one
        raise GridwhyError(f"{self.run.name}: no generator called {generator[:40]!r} was judged. Choose another.")

    @cached_property
    def outcome(self) -> Outcome:
        reasons = [*self.doubts, *self._alarm_doubts()]
        if len(reasons) > MOST_REASONS:
            reasons[MOST_REASONS - 1 :] = [f"There are {len(reasons) - MOST_REASONS + 1} more reasons like these."]
        numbers = {}
        for one in self.scored:
            if np.isfinite(one.score).any():
                numbers[f"{one.generator} highest score"] = round(float(np.nanmax(one.score)), 4)
        for raised in self.alarms:
            numbers[f"{raised.generator} alarm (s)"] = raised.time
            if raised.size is not None:
                numbers[f"{raised.generator} mismatch"] = float(wording.amount(raised.size))
        sentence = wording.run_sentence(self.alarms, self.power_unit) or self._quiet_sentence(bool(reasons))
        in_order = sorted(self.alarms, key=lambda raised: self.run.names.index(raised.generator))
        return Outcome(wording.verdict(in_order, bool(reasons)), sentence, tuple(reasons), numbers, self.run.simulated)

    def _alarm_doubts(self) -> list[str]:
        doubts = []
        if standing := [raised.generator for raised in self.alarms if raised.standing]:
            causes = "a standing fault or a set-point that was not logged"
            if len(standing) > len(self.scored) / 2:
                causes = f"a baseline from another grid, {causes}"
            doubts.append(f"The mismatch of {wording.listing(standing)} is there from the start. It may be {causes}.")
        if len(self.alarms) > 1 and self.alarms[0].size is None:
            doubts.append("A fault moves its neighbours' angles and speeds too, so some of these may be healthy.")
        if unsettled := [one.generator for one in self.scored if one.unsettled]:
            who = wording.listing(unsettled)
            doubts.append(f"Incomplete rules leave enough belief unassigned to change the verdict on {who}.")
        for one in self.scored:
            if not len(one.alarmed) and one.score[-1] >= one.threshold:
                doubts.append(f"{one.generator}'s score crosses the threshold as the run ends, too late for an alarm.")
        for raised in self.alarms:
            if raised.size is not None and raised.cleared is not None and raised.cleared - raised.time < BRIEF_S:
                doubts.append(f"{raised.generator}'s alarm is so brief that a measurement error could explain it.")
        return doubts

    def _quiet_sentence(self, in_doubt: bool) -> str:
        start, end = self.run.time[0] + self.settling, self.run.time[-1]
        names = [one.generator for one in self.scored]
        who = wording.listing(names) if len(names) < 4 else f"any of the {len(names)} generators"
        sentence = f"No alarm on {who} from {start:.1f} s to {end:.1f} s"
        if in_doubt:
            return f"{sentence}, but that does not show that the grid is healthy."
        largest = [
            (float(np.abs(one.mismatch[np.isfinite(one.score)]).max()), one.generator)
            for one in self.scored
            if one.mismatch is not None
        ]
        if not largest:
            return f"{sentence}."
        size, name = max(largest)
        return f"{sentence}. The largest power mismatch was {wording.amount(size, self.power_unit)}, on {name}."


def is_locator(model: RuleModel) -> bool:
    names = tuple(key(attribute.name) for attribute in model.base.attributes)
    return model.base.ordered and names == (MISMATCH.name, SWING.name)


def detect(run: Run, baseline: Baseline, model: RuleModel) -> Detection:
    """Judge a run with a locator. Given the paper's detector for one generator instead, judge that generator alone."""
    if not is_locator(model):
        return detect_as_paper(run, [model])
    doubts = [*check_same_grid(run, baseline), *gap_flaws(run)]
    _check_length(run, baseline.settling)
    scored = []
    for generator in run.generators:
        one, own_doubts = locate(run, generator, baseline, model)
        scored += [one] if one else []
        doubts += own_doubts
    if model.base.beliefs.sum(axis=1).min() < 0.5:
        doubts.append("Some rules leave most of their belief unassigned, so their scores say little.")
    unit = run.units.get("power") or baseline.units.get("power") or wording.UNKNOWN_UNIT
    return Detection(run, tuple(scored), baseline.settling, unit, tuple(doubts))


def detect_as_paper(run: Run, models: Sequence[RuleModel]) -> Detection:
    """Judge each generator that has a detector by its angle and speed at single instants."""
    _check_length(run, START_UP_S)
    doubts, scored = list(gap_flaws(run)), []
    for model in models:
        names = tuple(attribute.name for attribute in model.base.attributes)
        own = [g for g in run.generators if list(map(key, paper_attributes(g.name))) == list(map(key, names))]
        if not own or not model.base.ordered:
            raise GridwhyError(
                f"{run.name}: the rule base reads {wording.listing(names)}. Give a locator, which reads mismatch and "
                "swing, or the paper's detector for one of this run's generators."
            )
        found = inspect(run, own[0])
        skipped = found.doubtful | (run.time < run.time[0] + START_UP_S)
        inputs = np.column_stack([found.mended.angle, found.mended.speed])
        scored.append(score_generator(run, own[0].name, inputs, skipped, model))
        doubts += found.flaws
    if not run.simulated and any(model.simulated for model in models):
        doubts.append("The paper's detector knows only the simulator's angles and speeds, and this run is not from it.")
    if unjudged := [name for name in run.names if name not in {one.generator for one in scored}]:
        doubts.append(f"The paper's detector judges one generator. Not checked: {wording.listing(unjudged)}.")
    return Detection(run, tuple(scored), START_UP_S, run.units.get("power", wording.UNKNOWN_UNIT), tuple(doubts))


def _check_length(run: Run, settling: float) -> None:
    if len(run.time) < run.samples(settling) + run.samples(SMOOTHING_S) + run.samples(HOLD_S) + 1:
        raise GridwhyError(
            f"{run.name}: too short to judge, at {len(run.time):,} samples over {run.duration:.3g} s, as the first "
            f"{settling:g} s only settle the filters. Give at least {settling + BRIEF_S + 0.4:.0f} s."
        )
