"""From scores to verdicts, each with its sentence and its grounds for doubt."""

from dataclasses import dataclass
from math import isfinite

import numpy as np
from numpy.typing import ArrayLike

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.outcome import Outcome
from gridwhy.rules import inference
from gridwhy.rules.base import TOLERANCE, RuleBase
from gridwhy.rules.trace import Trace
from gridwhy.words import listed

FAR = 0.25  # an input this share of the known range beyond either end is far outside it
MAJORITY = 0.5
NO_VERDICT = "no verdict"


@dataclass(frozen=True)
class RuleDecision:
    inputs: tuple[float | None, ...]
    trace: Trace | None  # None when an input is missing
    outcome: Outcome


@dataclass(frozen=True, eq=False)
class Judge:
    """The part of a model that decides."""

    base: RuleBase
    threshold: float | None
    verdicts: tuple[str, str]
    target: str
    known_range: Array  # (attributes, 2)
    unproven: Array | None  # (rules,): rules that neither a person nor any data stands behind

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
        if self.base.ordered:
            return self.grade_scores(self.base.predict(X))
        return self.base.predict_beliefs(X).argmax(axis=1)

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
        return RuleDecision(inputs, None if None in inputs else self.base.explain(rows), self.outcomes(rows)[0])

    def outcomes(self, X: ArrayLike) -> list[Outcome]:
        """Each row's outcome. One row alone goes the same way, so a batch replays row by row."""
        base, rows = self.base, self.base.rows(X)
        beliefs = base.predict_beliefs(rows)
        scores = inference.score(beliefs.T, base.utilities) if base.ordered else beliefs.max(axis=1)
        verdicts = self.grade_scores(scores) if base.ordered else beliefs.argmax(axis=1)
        doubts, names = self._doubts(rows, beliefs, scores), self.names
        keys = ("score", *(f"belief in {grade}" for grade in base.grades))
        figures = np.column_stack([scores, beliefs]).round(12).tolist()
        outcomes = []
        for row, (values, verdict, numbers) in enumerate(zip(rows.tolist(), verdicts.tolist(), figures, strict=True)):
            reasons = tuple(doubts.get(row, ()))
            if isfinite(numbers[0]):
                name = names[verdict] if any(numbers[1:]) else NO_VERDICT
                sentence = self._sentence(values, verdict, numbers)
                outcomes.append(Outcome(name, sentence, reasons, dict(zip(keys, numbers, strict=True))))
            else:
                outcomes.append(Outcome(NO_VERDICT, "There is no score, because an input is missing.", reasons, {}))
        return outcomes

    def _sentence(self, values: list[float], verdict: int, numbers: list[float]) -> str:
        pairs = zip(self.base.attributes, values, strict=True)
        given = listed([f"{attribute.name} at {attribute.quantity(value)}" for attribute, value in pairs])
        if not any(numbers[1:]):
            return f"With {given}, no rule speaks."
        if not self.base.ordered:
            return f"With {given}, the rules believe most in {self.base.grades[verdict]} ({numbers[1 + verdict]:.0%})."
        if self.threshold is None:
            ground = f"nearest to the grade {self.base.grades[verdict]} ({self.base.utilities[verdict]:.3g})"
        else:
            side = "at" if numbers[0] == self.threshold else "above" if verdict else "below"
            ground = f"{side} the threshold of {self.threshold:g}: {self.verdicts[verdict]}"
        return f"With {given}, the rules put {self.target} at {self.score_text(numbers[0])}, {ground}."

    def _doubts(self, rows: Array, beliefs: Array, scores: Array) -> dict[int, list[str]]:
        """The reasons for review, by row."""
        base, complete = self.base, np.isfinite(scores)
        doubts: dict[int, list[str]] = {}
        nearest = np.zeros(len(rows), dtype=int)
        if base.written or self.unproven is not None:
            nearest[complete] = base.nearest_rules(rows[complete])
        for at, (attribute, values) in enumerate(zip(base.attributes, rows.T, strict=True)):
            low, high = self.known_range[at]
            for row in np.flatnonzero(~np.isfinite(values)).tolist():
                doubts.setdefault(row, []).append(f"{attribute.name} is missing.")
            far = np.isfinite(values) & (np.abs(values - (low + high) / 2) > (0.5 + FAR) * (high - low))
            if base.written:
                far &= ~(complete & base.open_ends[nearest, at, (values > high).astype(int)])
            for row in np.flatnonzero(far).tolist():
                doubts.setdefault(row, []).append(
                    f"{attribute.name} is {attribute.quantity(values[row])}, far outside what the model knows "
                    f"({low:.4g} to {attribute.quantity(high)})."
                )
        unassigned = 1 - beliefs.sum(axis=1)
        unwritten = complete & bool(base.written) & (base.beliefs.sum(axis=1)[nearest] == 0)
        for row in np.flatnonzero(unwritten).tolist():
            doubts.setdefault(row, []).append(f"No rule says what holds when {base.condition(nearest[row])}.")
        if base.ordered:
            reach = base.reach(unassigned)
            unsettled = self.grade_scores(scores - reach) != self.grade_scores(scores + reach)
        else:
            unsettled = np.diff(np.sort(beliefs, axis=1)[:, -2:], axis=1)[:, 0] < unassigned
            for row in np.flatnonzero((beliefs.max(axis=1) <= MAJORITY) & ~unwritten).tolist():
                doubts.setdefault(row, []).append("No class has more than half of the belief.")
        for row in np.flatnonzero(unsettled & (unassigned > TOLERANCE) & ~unwritten).tolist():
            doubts.setdefault(row, []).append(
                f"Incomplete rules leave {unassigned[row]:.0%} of the belief unassigned, enough to change the verdict."
            )
        if self.unproven is not None:
            for row in np.flatnonzero(complete & self.unproven[nearest]).tolist():
                doubts.setdefault(row, []).append("The nearest rule was drafted with no training case near it.")
        return doubts
