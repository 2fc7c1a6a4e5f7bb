"""From scores to verdicts, each with its sentence and its grounds for doubt."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import isfinite, nan
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.evidence.confidence import Confidence
from gridwhy.files.cells import tidy
from gridwhy.outcome import Outcome
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import TOLERANCE, RuleBase
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.trace import Trace
from gridwhy.words import listed

FAR = 0.25  # an input this share of the known range beyond either end is far outside it
MAJORITY = 0.5  # of the belief, that the likeliest class needs
NO_VERDICT = "no verdict"
COVERAGE = 0.9  # of the held-out cases, that a quantity's interval holds
LEAST_EXPLAINED = 0.1  # a score that explains less of a quantity's variance is hardly better than its mean
AMOUNTS = ("ppm", "ppb", "ppmv", "μl/l", "ul/l", "mg/l", "mg/kg")  # units in which nothing is negative
MOST_NAMED = 10  # inputs that a sentence lists
FEW_PARTS = 3  # rule bases: a set with more names only the inputs that weigh most

# The rules know nothing of the equipment behind a table, so the advice is about the verdict alone.
ACT = "Follow your own procedure for this finding. Confirm the readings before any costly step."
CHECK = "Don't act on this yet. Have someone who knows the equipment check the readings and decide."
FILL_IN = "Supply the missing readings, and score the row again."
ADD_A_RULE = "Have someone who knows the equipment decide, and add a rule for such cases."


@dataclass(frozen=True)
class Margin:
    """How far off a quantity's score was on held-out cases."""

    width: float  # the truth lay within this of the score in `COVERAGE` of them
    explained: float  # the share of their variance that the score explained


@dataclass(frozen=True, repr=False)
class RuleDecision:
    inputs: tuple[float | None, ...]
    trace: Trace | None  # None when a single table lacks an input
    outcome: Outcome

    def __repr__(self) -> str:
        return f"<RuleDecision: {self.outcome.verdict}, {self.outcome.status}. {self.outcome.sentence}>"

    def to_frame(self) -> Any:
        """A pandas frame of the fired rules."""
        return (self.trace or Trace((), (), (), 1, (nan, nan), nan)).to_frame()


@dataclass(frozen=True, eq=False)
class Judge:
    """The part of a model that decides."""

    base: RuleBase
    threshold: float | None
    verdicts: tuple[str, str]
    target: str
    known_range: Array  # (attributes, 2)
    unproven: Array | None  # (rules,): rules that neither a person nor any data stands behind
    confidence: Confidence | None = None
    margin: Margin | None = None
    measured: bool = False  # whether the known range comes from cases
    most_clash: float | None = None
    discredited: bool = False  # whether an edit has cost it all of its confidence
    untried: bool = False  # whether it was edited after training, with no cases to try the edit on

    @property
    def names(self) -> tuple[str, ...]:
        """The verdicts that `classify` counts through."""
        return self.base.grades if self.threshold is None else self.verdicts

    @property
    def edges(self) -> Array:
        """The scores at which the verdict changes: the threshold, or else half way between each two grades."""
        utilities = np.array(self.base.utilities)
        return (utilities[1:] + utilities[:-1]) / 2 if self.threshold is None else np.array([self.threshold])

    def grade_scores(self, scores: Array) -> Array:
        """Each score's verdict, as an index into `names`."""
        return np.searchsorted(self.edges, scores, side="right")

    def classify(self, X: ArrayLike) -> Array:
        """Each complete row's verdict, as an index into `names`."""
        return self.verdicts_of(self.base.predict_beliefs(X))

    def verdicts_of(self, beliefs: Array) -> Array:
        return self.grade_scores(self.base.score(beliefs.T)) if self.base.ordered else beliefs.argmax(axis=1)

    def sureness(self, beliefs: Array) -> Array:
        """(rows, names): the belief in each verdict. With a threshold, the score's place between it and an end."""
        if self.threshold is None:
            return beliefs
        ends = (self.base.utilities[0], self.threshold, self.base.utilities[-1])
        second = np.interp(self.base.score(beliefs.T), ends, (0, 0.5, 1))
        return np.column_stack([1 - second, second])

    def interval(self, scores: Array) -> Array:
        """(rows, 2): where a quantity lay in nine of ten held-out cases, around their scores."""
        width = nan if self.margin is None else self.margin.width
        lowest = 0 if self.base.utilities[0] >= 0 else -np.inf
        return np.column_stack([np.maximum(scores - width, lowest), scores + width])

    def expected(self, targets: Array) -> Array:
        """The right verdict for each target, as an index into `names`."""
        return self.grade_scores(targets) if self.base.ordered else targets.astype(int)

    def score_text(self, score: float) -> str:
        """Three digits, or as many as it takes to show which side of the threshold it is on."""
        digits = 3
        while self.threshold is not None and digits < 12:
            if (float(f"{score:.{digits}g}") - self.threshold) * (score - self.threshold) > 0:
                break
            digits += 1
        return f"{score:.{digits}g}"

    def explain(self, x: ArrayLike) -> RuleDecision:
        rows = self.base.rows(x)
        if len(rows) != 1:
            raise GridwhyError("A decision is explained one row at a time.")
        inputs = tuple(value if isfinite(value) else None for value in rows[0].tolist())
        traced = None not in inputs or isinstance(self.base, RuleSet)
        return RuleDecision(inputs, self.base.explain(rows) if traced else None, self.outcomes(rows)[0])

    def outcomes(self, X: ArrayLike) -> list[Outcome]:
        """Each row's outcome. One row alone goes the same way, so a batch replays row by row."""
        base, rows = self.base, self.base.rows(X)
        beliefs = base.predict_beliefs(rows)
        scores, verdicts = base.score(beliefs.T), self.verdicts_of(beliefs).tolist()
        doubts, names = self.doubts(rows, beliefs), self.names
        keys = ["score", *(f"belief in {grade}" for grade in base.grades)]
        figures = np.column_stack([scores, beliefs])
        if self.margin is not None:
            keys, figures = [*keys, "low", "high"], np.hstack([figures, self.interval(scores)])
        whole, grounds = np.all(np.isfinite(rows), axis=1).tolist(), self._grounds(rows, beliefs)
        outcomes = []
        for row, numbers in enumerate(figures.round(12).tolist()):
            reasons, verdict = tuple(doubts.get(row, ())), verdicts[row]
            if not isfinite(numbers[0]) or not grounds[row]:
                outcomes.append(_undecided("There is no score, because an input is missing.", reasons, {}, FILL_IN))
                continue
            named = dict(zip(keys, numbers, strict=True))
            if not whole[row]:
                del named["score"]
            if any(numbers[1 : 1 + len(base.grades)]):
                advice = FILL_IN if not whole[row] else CHECK if reasons else ACT
                sentence = self._sentence(grounds[row], verdict, numbers)
                outcomes.append(Outcome(names[verdict], sentence, reasons, named, advice=advice))
            else:
                outcomes.append(_undecided(f"{grounds[row]}, no rule speaks.", reasons, named, ADD_A_RULE))
        return outcomes

    def _grounds(self, rows: Array, beliefs: Array) -> list[str]:
        """How each row's sentence opens: with the inputs read, or in a large set with the two that weigh most."""
        base = self.base
        if isinstance(base, RuleSet):
            values, read = base.values(rows), sorted({at for part in base.parts for at in part})
        else:
            values, read = rows, list(range(len(base.attributes)))
        if isinstance(base, RuleSet) and len(base.parts) > FEW_PARTS:
            shown, opening = base.weightiest(rows, beliefs).tolist(), "Mainly from"
        else:
            shown, opening = [read[:MOST_NAMED]] * len(rows), "With"
        axes, found = base.axes, []
        for own, chosen in zip(values.tolist(), shown, strict=True):
            given = [
                f"{axes[at].name} at {axes[at].quantity(own[at])}" for at in chosen if at >= 0 and isfinite(own[at])
            ]
            known = any(map(isfinite, own))
            found.append(f"{opening} {listed(given)}" if given else "With nothing to go on" if known else "")
        return found

    def _sentence(self, grounds: str, verdict: int, numbers: list[float]) -> str:
        base = self.base
        if not base.ordered:
            return f"{grounds}, the rules point to {base.grades[verdict]}."
        if self.threshold is not None and self.target.endswith("score"):  # which is no quantity of the user's
            return f"{grounds}, the rules say “{self.verdicts[verdict]}”."
        if self.threshold is None:
            side = f"nearest to the grade {base.grades[verdict]} ({base.utilities[verdict]:.3g})"
        else:
            side = "at" if numbers[0] == self.threshold else "above" if verdict else "below"
            side = f"{side} the threshold of {self.threshold:g}: {self.verdicts[verdict]}"
        spread = "" if self.margin is None else f" ({numbers[-2]:.3g} to {numbers[-1]:.3g}, nine times in ten)"
        return f"{grounds}, the rules put {self.target} at {self.score_text(numbers[0])}{spread}, {side}."

    def doubts(self, rows: Array, beliefs: Array) -> dict[int, list[str]]:
        """The reasons for review, by row."""
        base, answered = self.base, np.isfinite(beliefs[:, 0])
        doubts: dict[int, list[str]] = {}

        def doubt(flags: Array, reason: Callable[[int], str]) -> None:
            for row in np.flatnonzero(flags).tolist():
                doubts.setdefault(row, []).append(reason(row))

        nearest = np.zeros((len(base.lattices), len(rows)), dtype=int)
        if base.written or self.unproven is not None:
            nearest[:, answered] = base.nearest_rules(rows[answered])
        for at, (attribute, values) in enumerate(zip(base.attributes, rows.T, strict=True)):
            strange = self._is_strange(attribute, values, *self.known_range[at])
            if base.written:
                above = (values > self.known_range[at, 1]).astype(int)
                strange &= ~(answered & base.open_ends[nearest[0], at, above]) | _is_impossible(attribute, values)
            doubt(strange | ~np.isfinite(values), partial(self._input_doubt, at, values))
        unwritten = answered & bool(base.written) & (base.beliefs.sum(axis=1)[nearest[0]] == 0)
        doubt(unwritten, lambda row: f"No rule says what holds when {base.condition(nearest[0, row])}.")
        doubt(answered & self.untried, lambda _: "The rules were changed after training, and not tried on cases since.")
        unassigned, unsure = 1 - beliefs.sum(axis=1), np.zeros(len(rows), dtype=bool)
        if (confidence := self.confidence) is not None:
            sureness = self.sureness(np.nan_to_num(beliefs))
            unsure = answered & ~confidence.passes(sureness)
            lost = self.discredited and "Since an edit, the rules are too often sure and wrong on their own cases."
            doubt(
                unsure & ~unwritten, lambda row: lost or " ".join(confidence.reasons(sureness[row], self.names, "case"))
            )
        if self.margin is not None and self.margin.explained < LEAST_EXPLAINED:
            doubt(answered, lambda _: "On held-out cases, the rules did hardly better than always giving the mean.")
        if self.margin is not None and self.threshold is not None and confidence is None:
            low, high = self.interval(base.score(beliefs.T)).T
            astride = (low < self.threshold) & (self.threshold <= high)
            doubt(astride, lambda _: "Its likely range reaches both sides of the threshold.")
        if base.ordered:
            scores, reach = base.score(beliefs.T), base.reach(unassigned)
            unsettled = self.grade_scores(scores - reach) != self.grade_scores(scores + reach)
        else:
            unsettled = np.diff(np.sort(beliefs, axis=1)[:, -2:], axis=1)[:, 0] < unassigned
            divided = (beliefs.max(axis=1) <= MAJORITY) & ~unwritten & ~unsure
            doubt(divided, lambda _: "No class has more than half of the rules' support.")
        doubt(
            unsettled & (unassigned > TOLERANCE) & ~unwritten,
            lambda row: (
                f"Incomplete rules leave {unassigned[row]:.0%} of the answer undecided, enough to change the verdict."
            ),
        )
        if isinstance(base, RuleSet):
            doubt(
                base.contradicts(rows), lambda _: "The rules contradict each other outright: each answer is ruled out."
            )
            if self.most_clash is not None:
                torn = base.clash(rows) > self.most_clash + 1e-6
                doubt(torn, lambda _: "Its inputs point to different answers, more strongly than in any training case.")
        if self.unproven is not None:
            untested = (self.unproven[nearest] & (nearest >= 0)).any(axis=0)
            doubt(answered & untested, lambda _: "The nearest rule was drafted with no training case near it.")
        return doubts

    def _is_strange(self, attribute: Attribute, values: Array, low: float, high: float) -> Array:
        if attribute.scale == "category":
            return ~np.isin(values, attribute.references)
        far = _is_far(values, low, high)
        return far | _is_impossible(attribute, values) | ((values < 0) & (low >= 0) & self.measured)

    def _input_doubt(self, at: int, values: Array, row: int) -> str:
        attribute, (low, high) = self.base.attributes[at], self.known_range[at]
        if not isfinite(values[row]):
            return f"{attribute.name} is missing."
        if attribute.scale == "category":
            return f"{attribute.name} is none of the categories that the model knows."
        given = f"{attribute.name} is {attribute.quantity(values[row])}"
        if _is_impossible(attribute, values[row]):
            return f"{given}, which is impossible: it can't be negative."
        how = "far outside" if _is_far(values[row], low, high) else "negative, unlike"
        return f"{given}, {how} what the model knows ({low:.4g} to {attribute.quantity(high)})."


def _undecided(sentence: str, reasons: tuple[str, ...], numbers: dict[str, float], advice: str) -> Outcome:
    return Outcome(NO_VERDICT, sentence, reasons, numbers, advice=advice, heading=NO_VERDICT)


def _is_far(values: Array, low: float, high: float) -> Array:
    return np.abs(values - (low + high) / 2) > (0.5 + FAR) * (high - low)


def _is_impossible(attribute: Attribute, values: Array) -> Array:
    return (values < 0) & (tidy(attribute.unit).lower() in AMOUNTS and attribute.references[0] >= 0)
