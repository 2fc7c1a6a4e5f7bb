"""One line verdict, with everything that led to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.evidence.confidence import Confidence
from gridwhy.evidence.fusion import Fusion
from gridwhy.lines.features.finding import told
from gridwhy.lines.features.names import NAMES, quantity, stated
from gridwhy.lines.features.views import Features
from gridwhy.lines.features.window import Window
from gridwhy.lines.model import review
from gridwhy.lines.model.advice import advice, class_words, doubtful_heading, sure_heading
from gridwhy.lines.recipes import Method
from gridwhy.outcome import Outcome, Status
from gridwhy.words import agreeing, capital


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
    acceptance: Confidence
    novelty: float  # above 1, the record is unfamiliar
    doubts: tuple[str, ...]  # reasons for review that no weighing of the sources removes
    objections: tuple[tuple[str, ...], ...]  # for each class, why the record may not be accepted as it
    against: tuple[str, ...]  # for each class, the analysis's finding if that speaks against it
    happened: str  # what the record shows, in words
    notes: tuple[str, ...]  # faults of the wiring that were allowed for
    signs: tuple[Sign, ...]  # the most telling first
    edited: bool = False

    @property
    def label(self) -> str:
        return self.fusion.label

    @property
    def reasons(self) -> tuple[str, ...]:
        fusion = self.fusion
        if not fusion.combinable:
            return (*self.doubts, *review.disagreement(fusion))
        objection = self.objections[fusion.ranking[0]]
        unsure = self.acceptance.reasons(fusion.probabilities, fusion.classes)
        return (*self.doubts, *objection, *review.disagreement(fusion), *unsure)

    @property
    def misfit(self) -> bool:
        """Whether the record does not look like its class, which is then only the nearest that the model knows."""
        return self.novelty > 1 or bool(self.fusion.combinable and self.objections[self.fusion.ranking[0]])

    @property
    def status(self) -> Status:
        return self.outcome.status

    @property
    def sentence(self) -> str:
        return " ".join([self.happened, self._said, *self.notes])

    @property
    def _said(self) -> str:
        fusion = self.fusion
        if not fusion.combinable or not fusion.votes:
            return "The methods make no class likelier than another."
        if found := self.against[fusion.ranking[0]]:
            return f"The record analysis finds {told(found)}, which speaks against the nearest class, {self.label}."
        if self.misfit:
            return f"The nearest class is {self.label}, but the record is unlike those that the model learned it from."
        return f"{'The nearest class is' if self.reasons else 'It is classed as'} {class_words(self.label)}."

    @property
    def agreement(self) -> str:
        """How sure the witnesses are, which a reader knows as methods. Empty if they come to no class."""
        fusion = self.fusion
        if not fusion.combinable or not (votes := list(fusion.votes.values())):
            return ""
        agreed = agreeing(votes.count(self.label), len(votes), "method")
        if self.misfit:
            return f"{agreed}, but they can only choose among the classes that they know."
        return f"{agreed}. Taken together, it is {likelihood(fusion.probability)} likely."

    @property
    def telling(self) -> str:
        """The measure that does most to set the verdict apart from the runner-up, if one does."""
        if not self.signs:
            return ""
        sign = self.signs[0]
        usual, rival = quantity(sign.usual, sign.unit), quantity(sign.rival_usual, sign.unit)
        said = capital(stated(sign.id, sign.value, sign.unit))
        return f"{said}: nearer to {self.label} (usually {usual}) than to {sign.rival} ({rival})."

    @property
    def outcome(self) -> Outcome:
        fusion = self.fusion
        numbers = {"probability": fusion.probability, "conflict": fusion.conflict, "ignorance": fusion.ignorance}
        numbers |= {
            "novelty": self.novelty,
            "disagreement": fusion.disagreement,
            "flaws": float(len(self.window.doubts)),
        }
        numbers |= {f"belief in {name}": float(mass) for name, mass in zip(fusion.classes, fusion.belief, strict=True)}
        reasons = self.reasons
        action = advice(self.label, self.finding, confident=not reasons)
        return Outcome(self.label, self.sentence, reasons, numbers, self.simulated, action, self._heading)

    @property
    def _heading(self) -> str:
        if not self.reasons:
            return sure_heading(self.label)
        label = self.label if self.fusion.combinable and self.fusion.votes else None
        return doubtful_heading(label, self.finding, fits=not self.misfit, flawed=bool(self.window.doubts))

    @property
    def finding(self) -> str:
        """The record analysis's."""
        return str(self.features.views["finding"][0])

    @property
    def remedy(self) -> str:
        """What to do if the class is right."""
        return advice(self.label, self.finding, confident=True)

    def with_reliabilities(self, changes: Mapping[str, float]) -> "Diagnosis":
        """What if these sources were trusted so much? A reliability of 0 switches one off."""
        fusion = self.fusion.with_reliabilities(changes)
        edited = self.edited or not np.array_equal(fusion.reliabilities, self.fusion.reliabilities)
        return replace(self, fusion=fusion, signs=self.signs if fusion.label == self.label else (), edited=edited)
