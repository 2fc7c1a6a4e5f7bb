"""One line verdict, with everything that led to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.evidence.fusion import Fusion
from gridwhy.lines.features.names import NAMES
from gridwhy.lines.features.views import Features
from gridwhy.lines.features.window import Window
from gridwhy.lines.model.review import Acceptance
from gridwhy.lines.recipes import Method
from gridwhy.outcome import Outcome, Status
from gridwhy.words import capital, significant


def quantity(value: float, unit: str, digits: int = 3) -> str:
    if unit == "%" and value >= 200:
        return f"{quantity(value / 100, '', digits)}×"
    number = significant(value, digits) if abs(value) > 1e-6 else "0"
    return (
        f"{number}{unit}"
        if unit == "%"
        else f"{number} {'cycle' if (number, unit) == ('1', 'cycles') else unit}".rstrip()
    )


def likelihood(probability: float) -> str:
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


@dataclass(frozen=True)
class Sign:
    """A measure in which the record resembles the verdict's class and not the runner-up."""

    id: str
    unit: str
    value: float
    usual: float  # the median of the training records of the verdict's class
    rival: str
    rival_usual: float

    @property
    def name(self) -> str:
        return NAMES[self.id]


@dataclass(frozen=True, eq=False)
class Diagnosis:
    name: str
    method: Method
    simulated: bool
    window: Window  # what the model read: .start and .end are on the recording's time axis
    features: Features
    fusion: Fusion
    acceptance: Acceptance
    novelty: float  # above 1, the record is unfamiliar
    doubts: tuple[str, ...]  # reasons for review that no weighing of the sources removes
    signs: tuple[Sign, ...]  # the most telling first
    edited: bool = False

    @property
    def label(self) -> str:
        return self.fusion.label

    @property
    def reasons(self) -> tuple[str, ...]:
        return (*self.doubts, *self.acceptance.reasons(self.fusion))

    @property
    def status(self) -> Status:
        return self.outcome.status

    @property
    def sentence(self) -> str:
        fusion = self.fusion
        if not fusion.combinable:
            return "The sources contradict each other outright, so no class is likelier than another."
        verdict, signs = f"{self.label} ({likelihood(fusion.probability)} likely)", self.signs[:2]
        if not signs:
            return f"The sources point to {verdict}."
        sign = signs[0]
        return (
            f"{capital(verdict)}. The {sign.name} is {quantity(sign.value, sign.unit)}, "
            f"where {quantity(sign.rival_usual, sign.unit)} is usual for {sign.rival}."
        )

    @property
    def outcome(self) -> Outcome:
        fusion = self.fusion
        numbers = {"probability": fusion.probability, "conflict": fusion.conflict, "ignorance": fusion.ignorance}
        numbers["novelty"] = self.novelty
        numbers |= {f"belief in {name}": float(mass) for name, mass in zip(fusion.classes, fusion.belief, strict=True)}
        return Outcome(self.label, self.sentence, self.reasons, numbers, self.simulated)

    def with_reliabilities(self, changes: Mapping[str, float]) -> "Diagnosis":
        """What if these sources were trusted so much? A reliability of 0 switches one off."""
        fusion = self.fusion.with_reliabilities(changes)
        edited = self.edited or not np.array_equal(fusion.reliabilities, self.fusion.reliabilities)
        return replace(self, fusion=fusion, signs=self.signs if fusion.label == self.label else (), edited=edited)
