"""A rule base with all that is known about it: where it came from, what bound it, and what it has seen."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.evidence.confidence import Confidence
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.constraints import Constraints
from gridwhy.rules.decision import Judge, Margin, RuleDecision
from gridwhy.rules.history import History
from gridwhy.rules.parameters import flatten


@dataclass(frozen=True, eq=False)
class CrossCheck:
    """What rules that were trained in the same way said of training cases that they had not seen."""

    folds: Array  # (training cases,): the fold of each
    rows: Array  # the cases that were held out
    beliefs: Array  # (rows, grades)


@dataclass(frozen=True)
class Earned:
    """What training had earned before the rules were edited. An edited model is never surer than that."""

    threshold: float | None
    margin: Margin | None
    tried: bool = True  # whether the rules, as they now stand, have been tried on cases


@dataclass(frozen=True, eq=False, repr=False)
class RuleModel:
    base: RuleBase  # the rules that decide
    expert: RuleBase  # the rules that training starts from; the same as `base` until then
    constraints: Constraints = field(default_factory=Constraints)
    threshold: float | None = None  # a score from it up is the second verdict; without one, the grade is the verdict
    verdicts: tuple[str, str] = ("normal", "alarm")
    target: str = "score"  # what the score estimates
    drafted: bool = False  # the starting rules came from data, not from a person
    simulated: bool = False  # it was trained on simulated data
    training: Cases | None = None
    held_out: Cases | None = None
    fired: Array | None = None  # (rules,): how many training cases reached each rule
    ranges: Array | None = None  # (attributes, 2): the lowest and highest training inputs
    history: History | None = None
    rivals: dict[str, RuleBase] = field(default_factory=dict)  # the same training in other modes, by mode
    tuned: bool = False  # a set of rule bases that has been fitted to cases, which leaves no history
    cross_check: CrossCheck | None = None
    confidence: Confidence | None = None  # for classes: how sure a verdict must be, by the cross-check
    margin: Margin | None = None  # for a quantity: how far off the score was there
    most_clash: float | None = None  # for a set with classes: the most that its rule bases clashed on a training case
    earned: Earned | None = None  # only once it has been edited, and then it states no error bound

    def __post_init__(self) -> None:
        base = self.base
        self.constraints.check(self.expert)
        for cases in (self.training, self.held_out):
            if cases is not None:
                cases.check(base)
        if self.threshold is not None and not (
            base.ordered and base.utilities[0] < self.threshold < base.utilities[-1]
        ):
            lowest, highest = base.utilities[0], base.utilities[-1]
            raise GridwhyError(f"The threshold must lie between ordered grades' utilities, {lowest:g} and {highest:g}.")
        if (
            any(other.layout != base.layout for other in (self.expert, *self.rivals.values()))
            or (self.fired is not None and self.fired.shape != (len(base),))
            or (self.ranges is not None and self.ranges.shape != (len(base.attributes), 2))
            or (self.ranges is not None and not np.isfinite(self.ranges).all())
            or (self.confidence is not None and len(self.confidence.proven) != len(self.judge.names))
            or (self.history is not None and self.history.best.shape[1:] != flatten(base).shape)
        ):
            raise GridwhyError("The model's parts belong to different rule bases.")

    def __repr__(self) -> str:
        return f"<RuleModel: {self.base.size}, {'trained' if self.trained else 'untrained'}>"

    def to_frame(self) -> Any:
        """A pandas frame with a row for each rule, and how many training cases reached it."""
        frame = self.base.to_frame()
        return frame if self.fired is None else frame.assign(cases=self.fired)

    @property
    def trained(self) -> bool:
        return self.tuned or self.history is not None

    @property
    def start(self) -> RuleBase:
        """Where training starts: the expert's rules, with the locked ones as they stand now."""
        locked, beliefs, weights = list(self.constraints.locked), self.expert.beliefs, self.expert.rule_weights
        if not locked:
            return self.expert
        beliefs, weights = beliefs.copy(), weights.copy()
        beliefs[locked], weights[locked] = self.base.beliefs[locked], self.base.rule_weights[locked]
        return replace(self.expert, beliefs=beliefs, rule_weights=weights)

    @property
    def known_range(self) -> Array:
        """(attributes, 2): the inputs that the reference values or the training cases cover."""
        ends = np.array([(attribute.references[0], attribute.references[-1]) for attribute in self.base.attributes])
        if self.ranges is None:
            return ends
        return np.column_stack([np.minimum(ends, self.ranges)[:, 0], np.maximum(ends, self.ranges)[:, 1]])

    @property
    def subject(self) -> tuple[str, ...]:
        """What every version of this rule base reads."""
        return tuple(sorted(attribute.name.casefold() for attribute in self.base.attributes))

    @property
    def edited(self) -> bool:
        """Whether a person has changed its numbers since it was trained."""
        return self.history is not None and not np.array_equal(self.history.best[-1], flatten(self.base))

    @property
    def evidence(self) -> Cases | None:
        """The best cases to judge it on: those held out, or else those it was trained on."""
        return self.training if self.held_out is None else self.held_out

    @property
    def judge(self) -> Judge:
        unproven = self.fired == 0 if self.drafted and self.fired is not None else None
        measured = self.ranges is not None
        lost = bool(self.earned and self.earned.threshold and self.confidence and not self.confidence.threshold)
        untried = self.earned is not None and not self.earned.tried
        learned = (self.confidence, self.margin, measured, self.most_clash, lost, untried)
        return Judge(self.base, self.threshold, self.verdicts, self.target, self.known_range, unproven, *learned)

    def explain(self, x: ArrayLike) -> RuleDecision:
        """The decision on one input, with its whole trace. A missing input needs review."""
        return self.judge.explain(x)
