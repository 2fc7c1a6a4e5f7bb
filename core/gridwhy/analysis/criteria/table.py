"""A criterion: something measured, and a small expert rule base that turns it into beliefs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import cleandoc
from typing import Any, NamedTuple

from gridwhy.errors import GridwhyError
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sparse import sparse_rules
from gridwhy.words import listed

ANY = "any"


class Named(NamedTuple):
    """Values, with what each grade would say of this record: "one phase" may mean "B"."""

    values: tuple[float, ...]
    meanings: tuple[str, ...]


Measured = tuple[float, ...] | Named | str  # a text says why the criterion can't apply


@dataclass(frozen=True, eq=False)
class Criterion:
    id: str  # stable: edited rules are stored under it
    title: str
    question: str  # its id
    witness: str  # criteria that read the same quantity share one
    reason: str  # the physics behind the rules
    attributes: tuple[Attribute, ...]
    grades: tuple[str, ...]
    rules: Sequence[Sequence[Any]]  # a cell for each attribute, then beliefs by grade
    measure: Callable[[Any], Measured]

    @cached_property
    def model(self) -> RuleModel:
        """The shipped rules."""
        base = sparse_rules(self.attributes, self.grades, self.rules)
        return RuleModel(base, base, target=self.title)

    def check(self, model: RuleModel) -> None:
        """Refuse rules that read other inputs, or give other grades. Any reference values and beliefs will do."""
        for kind, wanted, found in (
            ("inputs", [a.title for a in self.attributes], [a.title for a in model.base.attributes]),
            ("grades", list(self.grades), list(model.base.grades)),
        ):
            if wanted != found:
                raise GridwhyError(
                    f"These rules don't fit the criterion “{self.title}”. "
                    f"Give them the {kind} {listed([f'“{name}”' for name in wanted])}, in that order."
                )


def criterion(
    id: str,
    title: str,
    question: str,
    witness: str,
    attributes: Sequence[Attribute],
    grades: Sequence[str],
    *rules: Sequence[Any],
) -> Callable[[Callable[[Any], Measured]], Criterion]:
    """Make a criterion of the function that measures its inputs. The docstring is its reason, which users read."""

    def made(measure: Callable[[Any], Measured]) -> Criterion:
        reason = " ".join(cleandoc(measure.__doc__ or "").split())
        return Criterion(id, title, question, witness, reason, tuple(attributes), tuple(grades), rules, measure)

    return made


def scale(name: str, unit: str = "", **references: float) -> Attribute:
    """An input with named reference values."""
    return Attribute(name, tuple(references.values()), tuple(key.replace("_", " ") for key in references), unit)


def flag(name: str) -> Attribute:
    return scale(name, no=0, yes=1)


BEYOND_LOAD = scale("the change, beyond what load explains", "×", load=1, fault=3)

NO_CURRENTS = "The record has no phase currents."
NO_VOLTAGES = "The record has no phase voltages."
NO_RESIDUAL = "The record has no residual current."
NO_U0 = "The record has no voltages to earth."
TOO_BRIEF = "It lasts under a cycle, which is too short for a phasor."
NOT_BRIEF = "It lasts over a cycle."
NO_CHANGE = "Nothing changes suddenly."
NO_BEFORE = "There is no healthy cycle to compare with."
