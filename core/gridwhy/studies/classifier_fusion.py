"""Fusing anyone's classifiers from their probabilities: how far to trust each, and what each rule makes of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.evidence import masses
from gridwhy.evidence.confidence import Confidence
from gridwhy.evidence.fusion import Fusion, fuse
from gridwhy.evidence.reliability import fit_reliabilities, log_loss
from gridwhy.files.cells import fold
from gridwhy.files.tables import Table
from gridwhy.outcome import Outcome
from gridwhy.rules.assurance import confidence_from
from gridwhy.rules.categories import UNKNOWN, category_codes, category_text
from gridwhy.rules.dataset import groups_of
from gridwhy.rules.folds import FOLDS, deal
from gridwhy.rules.sets.inputs import categories_of
from gridwhy.words import percent

RULES = {"Dempster": masses.dempster, "Yager": masses.yager, "Murphy": masses.murphy}
TARGETS = ("truth", "true", "true class", "label", "class", "target", "actual", "y")
FEWEST_CASES = 10
MOST_FITTED = 3_000  # cases from which the reliabilities are learned
ROUNDED = 0.02  # probabilities that sum to within this of 1 were rounded


@dataclass(frozen=True)
class Standing:
    name: str
    accuracy: float  # a case on which a classifier is silent counts against it
    log_loss: float
    reliability: float | None = None  # a classifier's; a rule of combination has none


@dataclass(frozen=True, eq=False, repr=False)
class FusedClassifiers:
    classes: tuple[str, ...]
    sources: tuple[str, ...]
    opinions: Array  # (sources, cases, classes); NaN where a classifier is silent
    labels: Array  # (cases,): the true class's index, or −1
    reliabilities: Array
    standings: tuple[Standing, ...]  # the rules, with reliabilities learned on other cases; then each classifier
    confidence: Confidence

    def __repr__(self) -> str:
        right = f"{self.standings[0].accuracy:.1%} right by Dempster's rule"
        return f"<FusedClassifiers: {len(self.sources)} classifiers, {len(self.classes)} classes, {right}>"

    def to_frame(self) -> Any:
        """A pandas frame of the accuracy and log-loss of each rule and classifier, and the learned reliabilities."""
        import pandas as pd

        return pd.DataFrame(list(map(vars, self.standings))).set_index("name")

    def explain(self, case: int) -> Fusion:
        """The whole breakdown of one of the cases."""
        return fuse(self.classes, self.sources, self.opinions[:, case], self.reliabilities)

    def predict_proba(self, probabilities: Mapping[str, ArrayLike] | None = None, rule: str = "Dempster") -> Array:
        """The fused probabilities of new cases, or else of those that it was given."""
        if rule not in RULES or (probabilities is not None and set(probabilities) != set(self.sources)):
            raise GridwhyError(f"Give the probabilities of {', '.join(self.sources)}, and one of {', '.join(RULES)}.")
        given = None if probabilities is None else {name: probabilities[name] for name in self.sources}
        return _fused(self.opinions if given is None else _stacked(given, len(self.classes)), self.reliabilities, rule)

    def outcomes(self) -> list[Outcome]:
        probabilities = self.predict_proba()
        conflict = masses.dempster(masses.discount(self.opinions, self.reliabilities)).conflict
        found = []
        for own, clash, heard in zip(probabilities, conflict, ~np.isnan(self.opinions[..., 0]).T, strict=True):
            reasons = [f"{name} gave no probabilities." for name, on in zip(self.sources, heard, strict=True) if not on]
            reasons += self.confidence.reasons(own, self.classes, "case")
            label = self.classes[own.argmax()] if heard.any() else "no verdict"
            numbers = {f"probability of {c}": p for c, p in zip(self.classes, own.tolist(), strict=True)}
            said = f"Together, the classifiers give {label} {percent(own.max())}."
            found.append(Outcome(label, said, tuple(reasons), numbers | {"conflict": float(clash)}))
        return found

    def verdict_columns(self) -> dict[str, list[Any]]:
        outcomes = self.outcomes()
        return {
            "verdict": [each.verdict for each in outcomes],
            **{name: [each.numbers[name] for each in outcomes] for name in outcomes[0].numbers},
            "status": [each.status for each in outcomes],
            "reasons": [" ".join(each.reasons) for each in outcomes],
        }


def fuse_classifiers(
    probabilities: Mapping[str, ArrayLike],
    y: ArrayLike,
    classes: Sequence[Any] | None = None,
    groups: ArrayLike | None = None,
) -> FusedClassifiers:
    """Each classifier's probabilities (cases, classes), on cases that it was not trained on, and the true classes.

    The columns follow `classes`, by default the sorted values of `y`, as in scikit-learn.
    """
    truth = np.asarray(y, dtype=object).ravel().tolist()
    known = sorted({each for each in truth if category_text(each) not in ("", "nan")}) if classes is None else classes
    names = tuple(map(category_text, known))
    codes = category_codes(names, map(category_text, truth))
    if (codes == UNKNOWN).any():
        raise GridwhyError(f"The class {truth[(codes == UNKNOWN).argmax()]!r} is not one of: {', '.join(names)}.")
    return _learned(names, probabilities, codes, None if groups is None else np.asarray(groups))


def fuse_table(table: Table, target: str = "") -> FusedClassifiers:
    """A column of true classes, blank where unknown, and a column for each classifier and class, headed `svm: arc`."""
    column = table.require(target) if target else target_of(table)
    headed: dict[str, dict[str, str]] = {}
    stated = {fold(text): text for text in dict.fromkeys(table.texts(column))}
    for heading in (each for each in table.columns if each != column):
        cuts = [
            (heading[: at.start()].strip(), heading[at.end() :].strip()) for at in re.finditer(r"[:_.| /-]+", heading)
        ]
        named = [cut for cut in cuts if fold(cut[1]) in stated and cut[0]]
        named += [heading.partition(":")[::2]] * (":" in heading)
        for source, name in named[:1]:
            headed.setdefault(source.strip(), {})[fold(name)] = heading
            stated.setdefault(fold(name), name.strip())
    if len(headed) < 2:
        raise GridwhyError(
            f"{table.name}: found the probabilities of fewer than two classifiers. "
            "Head each column with a classifier and a class, such as 'svm: arcing'."
        )
    classes = categories_of(stated.values(), f"{table.name}, column {column!r}")
    given = {}
    for source, own in headed.items():
        lacking = [name for name in classes if fold(name) not in own]
        if len(lacking) > (len(classes) == 2):
            raise GridwhyError(f"{table.name}: no column '{source}: {lacking[0]}'. Add it, with 0 where it has none.")
        values = {key: table.numbers(heading) for key, heading in own.items()}
        total = sum(values.values())
        whole = 100 if np.nanmedian(np.append(total, 0)) > 50 or (lacking and np.nanmax(np.append(total, 0)) > 2) else 1
        given[source] = np.column_stack([values.get(fold(name), whole - total) for name in classes]) / whole
    try:
        return _learned(classes, given, category_codes(classes, table.texts(column)), groups_of(table, column))
    except GridwhyError as error:
        raise error.about(table.name) from None


def target_of(table: Table) -> str:
    if found := next(filter(None, map(table.find, TARGETS)), None):
        return found
    plain = [column for column in table.columns if ":" not in column]
    if len(plain) != 1:
        raise GridwhyError(f"{table.name}: which column holds the true classes? Head it 'truth', or name it.")
    return plain[0]


def _stacked(probabilities: Mapping[str, ArrayLike], count: int) -> Array:
    found: list[Array] = []
    for name, given in probabilities.items():
        own = np.array(given, dtype=float)
        own = np.column_stack([1 - own, own]) if own.ndim == 1 and count == 2 else own
        if own.ndim != 2 or own.shape != (len(found[0]) if found else len(own), count):
            raise GridwhyError(f"{name}: give a row of {count} probabilities for each case.")
        total = own.sum(axis=1, keepdims=True)
        for row in np.flatnonzero((own < -1e-9).any(axis=1) | (total[:, 0] > 1 + ROUNDED)).tolist():
            raise GridwhyError(f"{name}, case {row + 1}: give probabilities from 0 to 1 that sum to 1 at most.")
        found.append(np.where(total > 0, own.clip(0) / np.where(total > 1 - ROUNDED, total, 1), np.nan))
    return np.array(found)


def _fused(opinions: Array, reliabilities: Array, rule: str) -> Array:
    return masses.pignistic(RULES[rule](masses.discount(opinions, reliabilities)).masses)


def _learned(
    classes: tuple[str, ...], probabilities: Mapping[str, ArrayLike], codes: Array, groups: Array | None
) -> FusedClassifiers:
    limits.CLASSIFIERS.check(len(probabilities), "The fusion")
    if len(probabilities) < 2 or len(classes) < 2:
        raise GridwhyError("A fusion needs two or more classifiers, and two or more classes.")
    opinions, labels = _stacked(probabilities, len(classes)), np.nan_to_num(codes, nan=-1).astype(int)
    known = np.flatnonzero(labels >= 0)
    if opinions.shape[1] != len(labels) or (groups is not None and groups.shape != labels.shape):
        raise GridwhyError("Give one true class, and one group if any, for each row of probabilities.")
    blocks = known if groups is None else groups[known]
    if len(known) < FEWEST_CASES or len(np.unique(blocks)) < 2:
        raise GridwhyError(f"Reliabilities need the true classes of {FEWEST_CASES} or more cases, in several groups.")
    said, truth, folds = opinions[:, known], labels[known], deal(labels[known], blocks, FOLDS, seed=0)

    def learn(among: Array) -> Array:
        rows = np.random.default_rng(0).permutation(np.flatnonzero(among))[:MOST_FITTED]
        return fit_reliabilities(said[:, rows], truth[rows])

    fused = {rule: np.empty(said.shape[1:]) for rule in RULES}
    for held in (folds == each for each in np.unique(folds)):
        trust = learn(~held)
        for rule in RULES:
            fused[rule][held] = _fused(said[:, held], trust, rule)
    reliabilities, heard = learn(folds >= 0), ~np.isnan(said[..., 0])

    def standing(name: str, own: Array, spoke: Array, reliability: float | None = None) -> Standing:
        return Standing(name, float(np.mean(spoke & (own.argmax(axis=1) == truth))), log_loss(own, truth), reliability)

    standings = [standing(f"{rule}'s rule", own, heard.sum(axis=0) > 0) for rule, own in fused.items()]
    for name, own, spoke, reliability in zip(probabilities, said, heard, reliabilities.tolist(), strict=True):
        standings.append(standing(name, masses.pignistic(masses.discount(own)), spoke, reliability))
    confidence = confidence_from(fused["Dempster"], truth, blocks, heard.mean(axis=0) == 1)
    return FusedClassifiers(classes, tuple(probabilities), opinions, labels, reliabilities, (*standings,), confidence)
