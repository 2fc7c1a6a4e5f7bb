"""Belief rules as scikit-learn estimators."""

from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.rules import learning
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.categories import category_text
from gridwhy.rules.decision import RuleDecision
from gridwhy.rules.expert_table.reading import read_model
from gridwhy.rules.history import TABLE_SETTINGS, Mode, Settings
from gridwhy.rules.model import RuleModel
from gridwhy.rules.scoring import verdict_columns
from gridwhy.rules.sets.drafting import MOST_CASES, Drafting
from gridwhy.rules.sets.inputs import Column, categories_of
from gridwhy.rules.sets.rule_set import RuleSet

_ZERO_AND_ONE = (("0", "1"), ("0.0", "1.0"), ("False", "True"))  # classes whose score is the belief in the second
_NUMBERS = {
    "freedom": (Real, 0, 1),
    "reference_freedom": (Real, 0, 1),
    "references": (Integral, 2, 50),
    "pairs": (Integral, 0, 100),
    "generations": (Integral, 1, limits.GENERATIONS.most),
    "smoothing": (Real, 0, 100),
}
_OPTIONAL = ("reference_freedom", "references", "pairs")


class _BeliefRules(BaseEstimator):
    """Without `rules`, `fit` drafts a set of small rule bases: `references`, `pairs` and `ratios` are for that.

    `rules` is the expert's rule base, or the path of an expert table, which `fit` trains with the other settings.
    `reference_freedom` follows `freedom` unless it is given. After `fit`, `model_` is the `RuleModel`.
    A draft takes missing values, and a data frame's columns of words as categories.
    """

    def __init__(
        self,
        rules: RuleBase | RuleModel | Path | str | None = None,
        *,
        freedom: float = 0.3,
        reference_freedom: float | None = None,
        references: int | None = None,
        pairs: int | None = None,
        ratios: bool = True,
        mode: Mode = "adaptive",
        generations: int = TABLE_SETTINGS.generations,
        smoothing: float = TABLE_SETTINGS.smoothing,
        random_state: Any = 0,
    ) -> None:
        self.rules = rules
        self.freedom = freedom
        self.reference_freedom = reference_freedom
        self.references = references
        self.pairs = pairs
        self.ratios = ratios
        self.mode = mode
        self.generations = generations
        self.smoothing = smoothing
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.rules is None
        return tags

    def explain(self, x: ArrayLike) -> RuleDecision:
        """One row's decision, with its whole trace."""
        check_is_fitted(self)
        if isinstance(x, pd.DataFrame):
            named = {attribute.name for attribute in self.model_.base.attributes} <= set(x.columns)
            return self.model_.explain(x if named else self._rows(x))
        return self.model_.explain(np.array(x, dtype=object, ndmin=2)[:, self.columns_] if self._moved else x)

    def decide(self, X: Any) -> pd.DataFrame:
        """Each row's verdict, score, beliefs, status and reasons for review."""
        rows = self._rows(X)
        columns = verdict_columns(self.model_, self.model_.judge.outcomes(rows))
        return pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame) else None)

    @property
    def _moved(self) -> bool:
        return self.columns_ != sorted(self.columns_)

    def _check_parameters(self) -> None:
        for name, (kind, least, most) in _NUMBERS.items():
            if (value := getattr(self, name)) is not None or name not in _OPTIONAL:
                check_scalar(value, name, kind, min_val=least, max_val=most)
                if np.isnan(value):
                    raise ValueError(f"{name} must be a number.")
        check_scalar(self.rules, "rules", (RuleBase, RuleModel, Path, str, type(None)))
        check_scalar(self.ratios, "ratios", (bool, np.bool_))
        check_random_state(self.random_state)
        if self.mode not in get_args(Mode):
            raise ValueError(f"mode must be one of: {', '.join(get_args(Mode))}.")
        if not (isinstance(weights := getattr(self, "class_weight", None), dict | None) or weights == "balanced"):
            raise ValueError('class_weight must be "balanced", a weight for each class, or None.')

    def _start(self, X: Any, y: Any, **checks: Any) -> tuple[RuleModel | None, Array, Array]:
        """The expert's rules, and the checked data with its categories as numbers."""
        try:
            self._check_parameters()
        except (TypeError, ValueError) as error:
            raise _ParameterError(str(error)) from None
        start = read_model(self.rules) if isinstance(self.rules, Path | str) else self.rules
        start = RuleModel(start, start) if isinstance(start, RuleBase) else start
        self.__dict__.pop("n_features_in_", None)
        self.categories_: dict[int, tuple[str, ...]] = {}
        if isinstance(X, pd.DataFrame):
            known = (
                {each.name: each.labels for each in start.base.attributes if each.scale == "category"} if start else {}
            )
            for at, (name, column) in enumerate(X.items()):
                if name in known or (start is None and not _holds_numbers(column)):
                    self.categories_[at] = known.get(name) or categories_of(map(category_text, column), str(name))
        self.gaps_ = "allow-nan" if start is None or isinstance(start.base, RuleSet) else True
        X, y = validate_data(self, self._coded(X), y, ensure_min_samples=2, ensure_all_finite=self.gaps_, **checks)
        return start, X, y

    def _coded(self, X: Any) -> Any:
        if not self.categories_ or np.shape(X)[1:] != (getattr(self, "n_features_in_", np.shape(X)[-1]),):
            return X
        X = pd.DataFrame(X).copy()
        for at, categories in self.categories_.items():
            X.isetitem(at, Column("", categories=categories).codes(map(category_text, X.iloc[:, at])))
        return X

    def _fit(self, start: RuleModel | None, cases: Cases, classes: tuple[str, ...] = ()) -> Self:
        names = list(getattr(self, "feature_names_in_", [f"x{column}" for column in range(cases.inputs.shape[1])]))
        given = self.random_state
        seed = int(given if isinstance(given, Integral) else check_random_state(given).randint(2**31 - 1))
        self.columns_ = list(range(len(names)))
        if start is None:
            columns = [Column(name, categories=self.categories_.get(at, ())) for at, name in enumerate(names)]
            answers = learning.answers_for(cases.targets, classes)
            if classes in _ZERO_AND_ONE:
                answers = replace(answers, ordered=True)
            choices = Drafting(self.references, self.pairs, self.ratios, seed)
            self.model_ = learning.draft_model(cases, columns, answers, choices)
            return self
        base = start.base
        if sorted(names) == sorted(attribute.name for attribute in base.attributes):
            self.columns_ = [names.index(attribute.name) for attribute in base.attributes]
        if not (_has_classes(base, classes) if classes else base.ordered):
            raise GridwhyError("A regressor needs ordered grades, and a classifier the sorted classes as its grades.")
        settings = Settings(self.mode, self.generations, seed, self.smoothing)
        constraints = start.constraints.with_freedom(self.freedom, self.reference_freedom)
        cases = replace(cases, inputs=cases.inputs[:, self.columns_])
        self.model_ = learning.train_model(replace(start, held_out=None), cases, settings, constraints)
        return self

    def _rows(self, X: Any) -> Array:
        check_is_fitted(self)
        rows = validate_data(self, self._coded(X), reset=False, dtype=float, ensure_all_finite=self.gaps_)
        return rows[:, self.columns_]


class _ParameterError(GridwhyError, TypeError):
    """scikit-learn's own is both a `ValueError` and a `TypeError`."""


def _has_classes(base: RuleBase, classes: tuple[str, ...]) -> bool:
    return classes in _ZERO_AND_ONE and base.utilities == (0, 1) if base.ordered else base.grades == classes


def _holds_numbers(column: pd.Series) -> bool:
    return column.dtype.name != "category" and (
        pd.api.types.is_numeric_dtype(column) or all(isinstance(value, Real) for value in column.dropna())
    )


def _cases(X: Array, targets: Array, sample_weight: Any, groups: Any) -> Cases:
    """In an order of their own, with whole weights as copies: the same cases give the same rules, however they come."""
    given = 1.0 if sample_weight is None else sample_weight
    given = np.full(len(X), given) if isinstance(given, Real) else given
    weights = check_array(given, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != targets.shape or weights.min() < 0:
        raise GridwhyError("Give one sample weight for each row, and none below zero.")
    if not weights.any():
        raise GridwhyError("Every sample weight is zero. Give some cases a weight above zero.")
    if groups is not None and np.shape(groups) != targets.shape:
        raise GridwhyError("Give one group for each row.")
    whole = (weights == weights.round()).all() and weights.sum() <= max(MOST_CASES, len(X))
    rows = np.repeat(np.arange(len(X)), weights.astype(int) if whole else weights > 0)
    rows = rows[np.lexsort((weights[rows] * (not whole), targets[rows], *X[rows].T))]
    numbered = None if groups is None else pd.factorize(np.asarray(groups), sort=True)[0][rows]
    return Cases(X[rows], targets[rows], None if whole else weights[rows] / weights[rows].mean(), numbered)


class BeliefRuleRegressor(RegressorMixin, _BeliefRules):
    __doc__ = _BeliefRules.__doc__

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows of one group are never on both sides of the folds in which the rules are chosen and checked."""
        start, X, y = self._start(X, y, y_numeric=True, dtype=float)
        return self._fit(start, _cases(X, y, sample_weight, groups))

    def predict(self, X: Any) -> Array:
        rows = self._rows(X)
        return self.model_.base.score(self.model_.base.predict_beliefs(rows).T)

    def predict_interval(self, X: Any) -> Array:
        """(rows, 2): where the truth lay in nine of ten held-out cases."""
        scores = self.predict(X)
        return self.model_.judge.interval(scores)


class BeliefRuleClassifier(ClassifierMixin, _BeliefRules):
    __doc__ = f"""{_BeliefRules.__doc__}`class_weight` is "balanced", or a weight for each class.\n"""

    def __init__(
        self,
        rules: RuleBase | RuleModel | Path | str | None = None,
        *,
        freedom: float = 0.3,
        reference_freedom: float | None = None,
        references: int | None = None,
        pairs: int | None = None,
        ratios: bool = True,
        class_weight: dict[Any, float] | str | None = None,
        mode: Mode = "adaptive",
        generations: int = TABLE_SETTINGS.generations,
        smoothing: float = TABLE_SETTINGS.smoothing,
        random_state: Any = 0,
    ) -> None:
        given = {name: value for name, value in locals().items() if name not in ("self", "class_weight", "__class__")}
        super().__init__(**given)
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows of one group are never on both sides of the folds in which the rules are chosen and checked."""
        start, X, y = self._start(X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, targets = np.unique(y, return_inverse=True)
        cases = _cases(X, targets, sample_weight, groups)
        if self.class_weight is not None:
            labels = cases.targets.astype(int)
            present = np.unique(labels)
            own = compute_class_weight(self.class_weight, classes=self.classes_[present], y=self.classes_[labels])
            cases = cases.weighted(own[np.searchsorted(present, labels)])
        return self._fit(start, cases, tuple(map(str, self.classes_)))

    def predict_proba(self, X: Any) -> Array:
        """The combined beliefs, with any that is unassigned shared equally."""
        rows = self._rows(X)
        beliefs = self.model_.base.predict_beliefs(rows)
        return beliefs + np.maximum(1 - beliefs.sum(axis=1, keepdims=True), 0) / beliefs.shape[1]

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
