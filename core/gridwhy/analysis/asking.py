"""Putting a question to its criteria, and fusing what they say."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gridwhy.analysis import thresholds
from gridwhy.analysis.criteria import CRITERIA
from gridwhy.analysis.criteria.table import Criterion, Named
from gridwhy.analysis.questions import BUS, QUESTIONS
from gridwhy.analysis.trace import Answer, Reading
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import RESIDUAL
from gridwhy.evidence.fusion import Fusion, fuse
from gridwhy.rules.model import RuleModel
from gridwhy.words import listed

_ASKED = {question: [each for each in CRITERIA.values() if each.question == question] for question in QUESTIONS}
_SUBJECTS = {
    "fault": "whether it was a fault",
    "cause": "what it was",
    "phases": "which phases",
    "earth": "whether it was to earth",
    "earthing": "how the network is earthed",
    "bay": "which feeder",
    "direction": "which way the fault lies",
    "nature": "how it ended",
}

CARRYING = 0.05  # of the largest bay's change
_PLAINLY = {"forward": "ahead of the relay", "reverse": "behind the relay", BUS: "the bus"}


def phase_names(name: str, phases: str) -> str:
    """Phases that are named by their order of rotation, in the record's own letters."""
    own = {phases["ABC".index(letter)] for letter in name}
    return "CA" if own == {"A", "C"} else "".join(sorted(own))


@dataclass(frozen=True)
class Panel:
    """The criteria in use, and how far each is trusted."""

    models: Mapping[str, RuleModel] = field(default_factory=dict)  # edited rules, by criterion
    trust: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by question, then source or witness

    def read(self, question: str, subject: Any, name: str = "") -> list[Reading]:
        readings = []
        for criterion in _ASKED[question]:
            model = self.models.get(criterion.id) or criterion.model
            measured = criterion.measure(subject)
            if isinstance(measured, str):
                readings.append(Reading(criterion.id, model, name, silence=measured))
                continue
            values, meanings = measured if isinstance(measured, Named) else (measured, criterion.grades)
            if question == "phases":
                meanings = tuple(phase_names(meaning, subject.bay.phases) for meaning in meanings)
            values = tuple(map(float, values))
            readings.append(Reading(criterion.id, model, name, values, tuple(model.base.evaluate(values)[0]), meanings))
        return readings

    def ask(self, question: str, subject: Any) -> Answer:
        return self.answer(question, self.read(question, subject))

    def answer(self, question: str, readings: Sequence[Reading]) -> Answer:
        classes = QUESTIONS[question].classes
        opinions = {}
        for reading in readings:
            opinion = opinions[reading.criterion] = [0.0] * len(classes)
            for meaning, belief in zip(reading.meanings, reading.beliefs, strict=True):
                if meaning in classes:
                    opinion[classes.index(meaning)] += belief
                elif question == "fault":
                    opinion[1] += belief
        return self._fused(question, classes, readings, opinions)

    def choose_bay(self, views: Sequence[View], names: Sequence[str], directions: Sequence[list[Reading]]) -> Answer:
        """A criterion names a bay when it puts the fault ahead of that one and no other, and the bus when behind
        all."""
        by_bay = [own + self.read("bay", view, name) for view, name, own in zip(views, names, directions, strict=True)]
        # A bay that sees a twentieth of what another does is not the faulted one, whether or not it has a direction.
        sizes = [view.peaks[RESIDUAL] if view.disturbance.main.shifted else view.weight for view in views]
        carrying = [size > CARRYING * max(sizes) for size in sizes]
        opinions = {}
        for column in zip(*by_bay, strict=True):
            ahead, behind = zip(*(reading.beliefs or (0.0, 0.0) for reading in column), strict=True)
            alone = [
                own * math.prod(1 - other for other in ahead[:at] + ahead[at + 1 :]) for at, own in enumerate(ahead)
            ]
            bus = min((belief for belief, counts in zip(behind, carrying, strict=True) if counts), default=0.0)
            opinions[column[0].criterion] = [*alone, min(bus * (1 - max(ahead)), 1 - sum(alone))]
        return self._fused("bay", (*names, BUS), [reading for own in by_bay for reading in own], opinions)

    def _fused(
        self, question: str, classes: Sequence[str], readings: Sequence[Reading], opinions: dict[str, list[float]]
    ) -> Answer:
        criteria: list[Criterion] = [CRITERIA[name] for name in opinions]
        trust = self.trust.get(question, {})
        fusion = fuse(
            classes,
            [criterion.title for criterion in criteria],
            list(opinions.values()),
            [trust.get(criterion.title, trust.get(criterion.witness, 1.0)) for criterion in criteria] if trust else 1.0,
            [criterion.witness for criterion in criteria],
        )
        witnesses: dict[str, tuple[str, ...]] = {}
        for criterion in criteria:
            witnesses[criterion.witness] = (*witnesses.get(criterion.witness, ()), criterion.id)
        beliefs = fusion.masses[:-1].tolist()
        belief = max(beliefs)
        label = classes[beliefs.index(belief)] if belief >= thresholds.LIKELY else None
        return Answer(question, tuple(readings), witnesses, fusion, label, _doubt(question, fusion, label, belief))


def _doubt(question: str, fusion: Fusion, label: str | None, belief: float) -> str:
    subject = _SUBJECTS[question]
    if label is None:
        return f"No check can tell {subject}."
    # A witness whose own criteria contradict each other is as good a warning as two witnesses that do.
    verdict = fusion.classes.index(label)
    sides: dict[str, list[str]] = {label: []}
    for source, masses in zip(fusion.sources, fusion.source_masses.tolist(), strict=True):
        most = max(masses[:-1])
        if most - masses[verdict] >= thresholds.DISSENT or most == masses[verdict] >= thresholds.LIKELY:
            sides.setdefault(fusion.classes[masses.index(most)], []).append(source)
    if len(sides) > 1:
        said = [f"{len(own)} for “{_PLAINLY.get(side, side)}”" for side, own in sides.items() if own]
        return f"The checks disagree on {subject}: {listed(said)}."
    if belief < thresholds.SURE:
        return f"Only {belief:.0%} sure of {subject}. Below {thresholds.SURE:.0%}, an engineer checks."
    return ""
