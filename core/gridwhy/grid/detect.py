"""Which generators of a run are faulty, from when, by how much, and why."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gridwhy.errors import GridwhyError
from gridwhy.grid import advice, wording
from gridwhy.grid.baseline import Baseline
from gridwhy.grid.dispatch import LASTS_S
from gridwhy.grid.locator import check_same_grid, locate
from gridwhy.grid.oscillations import wording as swings
from gridwhy.grid.oscillations.result import Oscillation
from gridwhy.grid.oscillations.survey import LEAST_S, Survey, survey
from gridwhy.grid.quality import gap_flaws, inspect_all
from gridwhy.grid.residual import SMOOTHING_S
from gridwhy.grid.rulebooks import MISMATCH, SWING, paper_attributes
from gridwhy.grid.runs import Run, key
from gridwhy.grid.scales import UNKNOWN_UNIT, Scale, power_scale
from gridwhy.grid.scores import HOLD_S, Alarm, GeneratorScores, alarm, room_for, score_generator
from gridwhy.grid.simulation import START_UP_S
from gridwhy.outcome import Outcome
from gridwhy.rules.model import RuleModel
from gridwhy.words import significant

FEWEST_FOR_MOST = 3  # two generators of three may well fail together
BRIEF_S = SMOOTHING_S + HOLD_S  # one bad reading can hold the smoothed mismatch up for this long
LEAST_BELIEF = 0.5  # that a rule must assign for its score to mean much


@dataclass(frozen=True, eq=False)
class Detection:
    run: Run
    scored: tuple[GeneratorScores, ...]  # the generators that were judged, in the run's order
    settling: float  # seconds at the start that were not
    power_unit: str
    doubts: tuple[str, ...]  # about the input
    survey: Survey | None = None  # the paper's detector looks for no oscillations
    flawed: tuple[str, ...] = ()  # the places whose readings can't all be trusted

    @property
    def oscillations(self) -> tuple[Oscillation, ...]:
        return self.survey.oscillations if self.survey else ()

    @cached_property
    def _raised(self) -> tuple[Alarm, ...]:
        raised = (alarm(self.run, one) for one in self.scored)
        return tuple(sorted(filter(None, raised), key=lambda one: one.time))

    @property
    def misfit(self) -> bool:
        """Whether most generators are off balance, which is far likelier to be the baseline's fault than theirs."""
        judged = sum(bool(np.isfinite(one.score).any()) for one in self.scored)
        return self._off_balance >= FEWEST_FOR_MOST and 2 * self._off_balance > judged

    @property
    def _off_balance(self) -> int:
        return sum(one.mismatch is not None and (one.strayed or len(one.alarmed) > 0) for one in self.scored)

    @cached_property
    def alarms(self) -> tuple[Alarm, ...]:
        """Each generator's first alarm, the earliest first."""
        return () if self.misfit else self._raised

    def scores_of(self, generator: str) -> GeneratorScores:
        for one in self.scored:
            if key(one.generator) == key(generator):
                return one
        raise GridwhyError(f"{self.run.name}: no generator called {generator[:40]!r} was judged. Choose another.")

    @cached_property
    def outcome(self) -> Outcome:
        faint = self.survey.faint if self.survey and not (self.alarms or self.oscillations) else ()
        reasons = wording.few_reasons([*self.doubts, *self._alarm_doubts(), *faint])
        numbers = self.survey.numbers if self.survey else {}
        for one in self.scored:
            if np.isfinite(one.score).any():
                numbers[f"{one.generator} highest score"] = round(float(np.nanmax(one.score)), 4)
        for raised in self.alarms:
            numbers[f"{raised.generator} alarm (s)"] = raised.time
            if raised.size is not None:
                numbers[f"{raised.generator} mismatch"] = float(wording.amount(raised.size))
        if self.misfit:
            sentence = (
                f"{self._off_balance} of the {len(self.scored)} generators are off balance at once, so none is blamed."
            )
            verdict, heading = "the baseline doesn't fit", "can't judge: this run is unlike the healthy ones"
            return Outcome(verdict, sentence, reasons, numbers, self.run.simulated, advice.RECALIBRATE, heading)
        said = swings.sentences(self.run, self.oscillations, self.power_unit, sure=not reasons)
        said += [wording.run_sentence(self.run, self.alarms, self.power_unit)] if self.alarms else []
        in_order = sorted(self.alarms, key=lambda raised: self.run.names.index(raised.generator))
        found = [swings.verdict(self.oscillations), wording.verdict(in_order)]
        verdict = "; ".join(filter(None, found)) or ("no alarm, but in doubt" if reasons else "healthy")
        sentence = " ".join(said or [self._quiet_sentence(bool(reasons))])
        verdict, sentence, to_do = map(wording.tidy, (verdict, sentence, self.advice(in_doubt=bool(reasons))))
        possible = "; ".join(
            filter(None, (swings.doubtful_heading(self.oscillations), wording.doubtful_heading(in_order)))
        )
        heading = (wording.tidy(possible) or verdict) if reasons else ""
        return Outcome(verdict, sentence, reasons, numbers, self.run.simulated, to_do, heading)

    @property
    def found_fault(self) -> bool:
        return bool(self.alarms or self.oscillations)

    @cached_property
    def how_sure(self) -> str:
        """How clear the finding is or, with none, what could have been missed. The doubts are the outcome's."""
        said = [swings.agreement(one) for one in self.oscillations[:1]]
        said += [
            wording.alarm_strength(self.run, one, self.scores_of(one.generator))
            for one in self.alarms[: wording.MOST_DESCRIBED]
        ]
        return wording.tidy(" ".join(said or ([] if self.outcome.reasons else self._unseen())))

    def advice(self, *, in_doubt: bool) -> str:
        said = [advice.on_oscillations(self.oscillations, in_doubt=in_doubt)] if self.oscillations else []
        said += [advice.on_alarms(self.alarms, in_doubt=in_doubt)] if self.alarms else []
        rings = self.survey.ringdowns if self.survey else ()
        return " ".join(said) or advice.on_quiet(rings, self.flawed, in_doubt=in_doubt)

    def summary(self) -> dict[str, Any]:
        alarms = [asdict(one) | {"clock": self.run.clock(one.time, 2) or None} for one in self.alarms]
        return {"alarms": alarms} | (self.survey.summary() if self.survey else {"oscillations": [], "ringdowns": []})

    def _alarm_doubts(self) -> list[str]:
        if self.misfit:
            return [
                "The baseline doesn't fit this run: it may be another grid's, or from another dispatch or other units."
            ]
        doubts = []
        if standing := [raised.generator for raised in self.alarms if raised.standing]:
            causes = "a standing fault or a set-point that was not logged"
            doubts.append(f"The gap of {wording.listing(standing)} is there from the start. It may be {causes}.")
        if len(self.alarms) > 1 and self.alarms[0].size is None:
            doubts.append("A fault moves its neighbours' angles and speeds too, so some of these may be healthy.")
        if unsettled := [one.generator for one in self.scored if one.unsettled]:
            who = wording.listing(unsettled)
            doubts.append(f"Incomplete rules leave enough undecided to change the verdict on {who}.")
        for one in self.scored:
            if not len(one.alarmed) and one.score[-1] >= one.threshold:
                doubts.append(f"{one.generator} reaches the alarm level as the run ends, too late for an alarm.")
        for raised in self.alarms:
            if raised.size is not None and raised.cleared is not None and raised.cleared - raised.time < BRIEF_S:
                doubts.append(f"{raised.generator}'s alarm is so brief that a measurement error could explain it.")
            if raised.size is not None and self.scores_of(raised.generator).by_steps:
                if raised.size > 0:
                    doubts.append(f"{raised.generator}'s power steps up, which a new set-point would explain too.")
                elif self.run.time[-1] - raised.time < LASTS_S / 2:
                    doubts.append(f"{raised.generator}'s alarm comes as the run ends, too late to see that it lasts.")
        return doubts

    def _quiet_sentence(self, in_doubt: bool) -> str:
        start, end = self.run.time[0] + self.settling, self.run.time[-1]
        names = [one.generator for one in self.scored if np.isfinite(one.score).any()]
        if not names:
            return "No generator could be judged."
        who = wording.listing(names) if len(names) < 4 else f"any of the {len(names)} generators"
        sentence = f"No alarm on {who} from {self.run.at(start)} to {self.run.at(end)}"
        if in_doubt and self.flawed:
            return f"{sentence}, but some readings of {wording.listing(self.flawed)} can't be trusted."
        if in_doubt:
            return f"{sentence}, but that does not show that the grid is healthy."
        if self.survey is None:
            return f"{sentence}."
        said = [
            f"{sentence}, and no sustained oscillation {swings.band(self.run)}."
            if self.run.duration >= LEAST_S
            else f"{sentence}. The run is too short to rule out an oscillation."
        ]
        if ramps := [one.generator for one in self.scored if one.ramped]:
            said.append(f"{wording.listing(ramps)} ramped as under dispatch.")
        if any(one.by_steps for one in self.scored):
            said.append("Without set-points, a slow loss can't be told from dispatch, nor can an earlier one.")
        return " ".join(said)

    def _unseen(self) -> list[str]:
        least = {one.generator: size for one in self.scored if (size := one.least_fault) is not None}
        if not least:
            return []
        scales = self.power_scales
        low, high = (pick(least, key=lambda name: least[name] * scales[name].factor) for pick in (min, max))
        smallest, largest = significant(least[low] * scales[low].factor, 2), scales[high].said(least[high], 2)
        sizes = largest if scales[low].said(least[low], 2) == largest else f"{smallest} to {largest}"
        varies = ", depending on the generator," * (sizes != largest)
        return [f"A loss of less than {sizes}{varies} would not have shown."]

    @cached_property
    def power_scales(self) -> dict[str, Scale]:
        """Each generator's, all in one unit, so that they can share an axis."""
        own = {name: power_scale(self.run, self.power_unit, name) for name in self.run.names}
        alike = len({scale.unit for scale in own.values()}) == 1
        return own if alike else dict.fromkeys(own, power_scale(self.run, self.power_unit))


def is_locator(model: RuleModel) -> bool:
    names = tuple(key(attribute.name) for attribute in model.base.attributes)
    return model.base.ordered and names == (MISMATCH.name, SWING.name)


def detect(run: Run, baseline: Baseline, model: RuleModel) -> Detection:
    """Judge a run with a locator. Given the paper's detector for one generator instead, judge that generator alone."""
    if not is_locator(model):
        return detect_as_paper(run, [model])
    doubts = [*check_same_grid(run, baseline), *gap_flaws(run)]
    _check_length(run, baseline.settling)
    constant = {name: frozenset(known.constant) for name in run.names if (known := baseline.find(name))}
    inspected = inspect_all(run, constant)
    swinging, scored = survey(run, inspected), []
    for name, room in zip(run.names, room_for(run), strict=True):
        one, own_doubts = locate(run, inspected[name], baseline, model, swinging.oscillations)
        scored += [one.moved_to(room)] if one else []
        doubts += own_doubts
    doubts += [*swinging.flaws, *swinging.doubts]
    if model.base.beliefs.sum(axis=1).min() < LEAST_BELIEF:
        doubts.append("Some rules leave most of their answer undecided, so their scores say little.")
    unit = run.units.get("power") or baseline.units.get("power") or UNKNOWN_UNIT
    flawed = tuple(dict.fromkeys([*(name for name in run.names if inspected[name].flaws), *swinging.flawed]))
    swinging = replace(swinging, power_unit=unit)
    return Detection(run, tuple(scored), baseline.settling, unit, tuple(doubts), swinging, flawed)


def detect_as_paper(run: Run, models: Sequence[RuleModel]) -> Detection:
    """Judge each generator that has a detector by its angle and speed at single instants."""
    _check_length(run, START_UP_S)
    doubts, scored = list(gap_flaws(run)), []
    inspected = inspect_all(run)
    for model in models:
        names = tuple(attribute.name for attribute in model.base.attributes)
        own = [g for g in run.generators if list(map(key, paper_attributes(g.name))) == list(map(key, names))]
        if not own or not model.base.ordered:
            raise GridwhyError(
                f"{run.name}: the rule base reads {wording.listing(names)}. Give a locator, which reads mismatch and "
                "swing, or the paper's detector for one of this run's generators."
            )
        found = inspected[own[0].name]
        skipped = found.doubtful | bool(found.failure) | (run.time < run.time[0] + START_UP_S)
        inputs = [found.mended.angle, found.mended.speed]
        scored.append(score_generator(run, own[0].name, inputs, skipped, model))
        doubts += found.flaws
    if not run.simulated and any(model.simulated for model in models):
        doubts.append("The paper's detector knows only the simulator's angles and speeds, and this run is not from it.")
    if unjudged := [name for name in run.names if name not in {one.generator for one in scored}]:
        doubts.append(f"The paper's detector judges one generator. Not checked: {wording.listing(unjudged)}.")
    return Detection(run, tuple(scored), START_UP_S, run.units.get("power", UNKNOWN_UNIT), tuple(doubts))


def _check_length(run: Run, settling: float) -> None:
    if len(run.time) < run.samples(settling) + run.samples(SMOOTHING_S) + run.samples(HOLD_S) + 1:
        raise GridwhyError(
            f"{run.name}: too short to judge, at {len(run.time):,} samples over {run.duration:.3g} s, as the first "
            f"{settling:g} s only settle the filters. Give at least {settling + BRIEF_S + 0.4:.0f} s."
        )
