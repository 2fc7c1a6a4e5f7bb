"""What the store needs to know about a kind of decision, and nothing else does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from gridwhy.files import bundles
from gridwhy.files.spool import Stored, spooled
from gridwhy.outcome import Outcome
from gridwhy.workspace.store.database import digest
from gridwhy.workspace.store.models import Models, ModelVersion

MODEL = "model"  # the role of a decision's main model

Versions: TypeAlias = Mapping[str, ModelVersion]
"""The stored models that make a decision, by role."""
Judges: TypeAlias = Mapping[str, Any]
"""The same, loaded."""


class Decided(Protocol):
    @property
    def outcome(self) -> Outcome: ...


Input = TypeVar("Input")
Model = TypeVar("Model")
Decision = TypeVar("Decision", bound=Decided)


@dataclass(frozen=True, eq=False)
class Case(Generic[Input, Model, Decision]):
    """An input, the models that judged it, and the decision with its whole trace."""

    kind: str
    name: str
    input: Input
    judges: Judges
    decision: Decision

    @property
    def model(self) -> Model:
        return self.judges[MODEL]


@dataclass(frozen=True)
class Reading:
    """An input as it was read, ready to store. Another mapping or rate is another reading of the same input."""

    input: str  # the input's identity, from its measurements alone. Reviews and labels hang on it
    fingerprint: str  # of all that a decision may depend on
    data: Stored
    station: str = ""
    happened: str = ""  # on the device's clock

    @cached_property
    def hash(self) -> str:
        return digest(self.data)


class Kind(ABC, Generic[Input, Model, Decision]):
    id: str
    revision: int  # raise it when the same input and models may come to another outcome
    names_a_class = False  # whether a review's verdict is also the input's label, which training learns

    @abstractmethod
    def reading(self, value: Input, judges: Judges) -> Reading:
        """Without the input's name, so that a renamed copy is the same input."""

    @abstractmethod
    def unpack(self, data: Stored, name: str) -> Input: ...

    @abstractmethod
    def decide(self, value: Input, judges: Judges, given: str) -> Decision:
        """It must be deterministic. `given` is whatever else was stored with the decision, as JSON."""

    @abstractmethod
    def in_use(self, models: Models, stored: Versions) -> Versions | None:
        """The models that would answer the same question today, if any is in use."""

    def topic(self, judges: Judges) -> str:
        """Sets apart the questions that this kind can ask of one input. Each has its own reviews."""
        return ""

    def verdicts(self, judges: Judges) -> tuple[str, ...]:
        """Those that a reviewer may choose from, besides writing another."""
        return ()

    def learned_from(self, value: Input, judges: Judges) -> bool:
        return False

    @abstractmethod
    def remedy(self, decision: Decision) -> str:
        """What to do once a person has confirmed a verdict that was in doubt."""

    def probability(self, outcome: Outcome) -> float | None:
        return outcome.numbers.get("probability")

    def case(self, name: str, value: Input, judges: Judges, given: str = "") -> Case[Input, Model, Decision]:
        return Case(self.id, name, value, judges, self.decide(value, judges, given))


def bundled(bundle: str, value: Any, identity: str, station: str = "", happened: str = "") -> Reading:
    """The reading of an input that is a dataclass with a `name`."""
    nameless = replace(value, name="")
    data = spooled(lambda file: bundles.write(file, bundle, nameless))
    return Reading(identity, bundles.fingerprint(nameless), data, station, happened)
