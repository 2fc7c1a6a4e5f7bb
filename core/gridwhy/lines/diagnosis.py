"""One line verdict, with everything that led to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.evidence.fusion import Fusion
from gridwhy.lines.features.views import Features
from gridwhy.lines.features.window import Window
from gridwhy.lines.review import Acceptance
from gridwhy.lines.settings import Method
from gridwhy.outcome import Outcome, Status


def quantity(value: float, unit: str) -> str:
    number = np.format_float_positional(value, 3, fractional=False, trim="-") if abs(value) > 1e-6 else "0"
    return f"{number}{unit}" if unit == "%" else f"{number} {unit}".rstrip()


def likelihood(probability: float) -> str:
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


@dataclass(frozen=True)
class Sign:
    """A measure in which the record resembles the verdict's class and not the runner-up."""

    name: str
    unit: str
    value: float
    usual: float  # the median of the training records of the verdict's class
    rival: str
    rival_usual: float

    @property
    def text(self) -> str:
        usual = quantity(self.rival_usual, self.unit)
        return f"{self.name} is {quantity(self.value, self.unit)} (usually {usual} for {self.rival})"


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
        opening = f"The likeliest class is {self.label}, at {likelihood(fusion.probability)}"
        signs = " and ".join(sign.text for sign in self.signs[:2])
        return f"{opening}: {signs}." if signs else f"{opening}."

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
