"""How well a line method does on events that it has not seen: the whole of training is repeated inside each fold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import lru_cache

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.limits import MEGABYTE
from gridwhy.lines.features.examples import Examples, extract, prepare
from gridwhy.lines.features.window import Framing, fit_framing, serving
from gridwhy.lines.model.fused import LineModel
from gridwhy.lines.model.review import MOST_DISAGREEMENT
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.model.training_index import near_duplicates
from gridwhy.lines.training import cautions, fit
from gridwhy.progress import Progress, part, silent
from gridwhy.records.recording import Recording
from gridwhy.studies.metrics import Scores, confusion, score
from gridwhy.studies.splits import repeated_folds

MOST_REPEATS = 100
_FEATURES_AT_ONCE = 400 * MEGABYTE  # each worker has a copy of them


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Held-out predictions, pooled over the folds. Scores are means over the repeats."""

    classes: tuple[str, ...]
    names: tuple[str, ...]
    truth: Array
    probabilities: Array  # repeats x records x classes
    posteriors: dict[str, Array]  # the same for each source
    heard: dict[str, Array]  # and for each witness of several sources
    accepted: Array  # repeats x records
    simulated: bool
    warnings: tuple[str, ...]

    @property
    def scores(self) -> Scores:
        return self._mean(self.probabilities)

    @property
    def sources(self) -> dict[str, Scores]:
        return {name: self._mean(posteriors) for name, posteriors in self.posteriors.items()}

    @property
    def witnesses(self) -> dict[str, Scores]:
        """Those of several sources. Any other is its one source."""
        return {f"{name} witness": self._mean(probabilities) for name, probabilities in self.heard.items()}

    @property
    def right(self) -> Array:
        return self.probabilities.argmax(axis=2) == self.truth

    @property
    def accepted_share(self) -> float:
        return float(self.accepted.mean())

    @property
    def accepted_accuracy(self) -> float | None:
        return float(self.right[self.accepted].mean()) if self.accepted.any() else None

    @property
    def confusion(self) -> Array:
        """Summed over the repeats."""
        truth = np.tile(self.truth, len(self.probabilities))
        return confusion(truth, self.probabilities.argmax(axis=2).ravel(), len(self.classes))

    @property
    def sentence(self) -> str:
        opening = (
            f"Of {len(self.names):,} {'simulated ' * self.simulated}records, each judged by a model that had not "
            f"seen its event, {self.scores.accuracy:.1%} are right."
        )
        if (right := self.accepted_accuracy) is None:
            return f"{opening} All would go to review."
        return f"{opening} It would be confident of {self.accepted_share:.1%}, and {right:.1%} of those are right."

    @property
    def in_short(self) -> str:
        right = self.accepted_accuracy
        sure = "none is confident" if right is None else f"{self.accepted_share:.0%} are confident ({right:.1%} right)"
        return f"{self.scores.accuracy:.1%} are right, and {sure}."

    def _mean(self, repeats: Array) -> Scores:
        repeats = np.where(np.isnan(repeats), 1 / len(self.classes), repeats)  # a silent source has no preference
        return Scores(*np.mean([list(vars(score(self.truth, one)).values()) for one in repeats], axis=0).tolist())


def held_out(model: LineModel) -> Evaluation:
    """A model's own out-of-fold predictions. They also set its reliabilities and threshold, so they lean high."""
    posteriors = dict(zip(model.source_names, model.held_out[:, None], strict=True))
    probabilities, accepted = model.held_out_probabilities[None], model.held_out_accepted[None]
    names, truth = model.training_index.names, model.training_index.labels
    heard = {name: own[None] for name, own in _witnesses(model, model.held_out).items()}
    return Evaluation(
        model.classes, names, truth, probabilities, posteriors, heard, accepted, model.simulated, model.warnings
    )


def slower_relays(model: LineModel) -> list[str]:
    """A sentence on each slower version's own out-of-fold predictions."""
    return [f"At {one.framing.cycle:g} samples a cycle: {held_out(one).in_short}" for one in model.slower]


def _witnesses(model: LineModel, posteriors: Array) -> dict[str, Array]:
    """The probabilities that each witness of several sources gives alone."""
    found = {}
    for name in (name for name, sources in Counter(model.witness_of).items() if sources > 1):
        trust = model.reliabilities * (np.array(model.witness_of) == name)
        if not trust.any():  # left out of the fusion, and shown as it would be
            trust = 1.0 * (np.array(model.witness_of) == name)
        found[name] = model.verdicts(posteriors, trust).probabilities
    return found


def evaluate(
    recordings: Sequence[Recording],
    labels: Sequence[str],
    groups: Sequence[str] | None = None,
    settings: Settings = Settings(),  # noqa: B008
    *,
    folds: int = 5,
    repeats: int = 3,
    workers: int = -1,
    progress: Progress = silent,
    tested: Sequence[Recording] | None = None,
) -> Evaluation:
    """`tested` are other versions of the same records, noisier or slower, that are held out in their place."""
    if folds < 2 or not 1 <= repeats <= MOST_REPEATS:
        raise GridwhyError(f"Ask for 2 folds or more, and 1 to {MOST_REPEATS} repeats.")
    records, names, numbers = prepare(recordings, labels, groups)
    classes, truth = np.unique(names, return_inverse=True)

    others = records if tested is None else prepare(tested, labels, groups)[0]
    recipe = settings.recipe
    whole = extract(records, names, numbers, fit_framing(records, recipe.lanes), recipe, part(progress, 0.0, 0.05))

    @lru_cache(maxsize=1)
    def examples(framing: Framing) -> tuple[Examples, Examples]:
        """To train on, and to test."""
        findings = whole.views["finding"]
        own = whole if framing == whole.framing else extract(records, names, numbers, framing, recipe, silent, findings)
        return own, own if tested is None else extract(others, names, numbers, framing, replace(recipe, noise=None))

    splits = []
    for repeat, own in enumerate(repeated_folds(names, numbers, folds, repeats, settings.seed)):
        for train, test in own:
            framing = fit_framing([records[row] for row in train], recipe.lanes)
            framings = [framing, *framing.slowed(settings.slower_cycles)]
            served = np.array([serving(framings, others[row].cycle) for row in test])
            splits += [(repeat, train, test[served == one], framings[one]) for one in np.unique(served)]
    if any(len(set(truth[train])) < 2 for _, train, _, _ in splits):
        raise GridwhyError("A fold would train on one class alone. Label more separate events of the rarer classes.")
    from joblib import Parallel, cpu_count, delayed

    splits.sort(key=lambda split: astuple(split[3]))  # so that one framing's features are held at a time
    if workers == -1:
        size = sum(view.nbytes for view in (*whole.views.values(), *whole.noisy.values()))
        workers = min(cpu_count(), max(_FEATURES_AT_ONCE // size, 1))
    progress(0.05, f"Training on {len(splits)} folds")
    jobs = (
        delayed(_test_fold)(examples(own)[0].take(train), examples(own)[1].take(test), settings)
        for _, train, test, own in splits
    )
    results = Parallel(workers, return_as="generator")(jobs)

    shape = (repeats, len(truth), len(classes))
    probabilities, accepted = np.zeros(shape), np.zeros(shape[:2], dtype=bool)
    posteriors: dict[str, Array] = {}
    heard: dict[str, Array] = {}
    for done, ((repeat, train, test, _), (sources, witnesses, together, sure)) in enumerate(
        zip(splits, results, strict=True), 1
    ):
        known = np.eye(len(classes))[np.unique(truth[train])]  # a fold may have trained without a rare class
        probabilities[repeat, test], accepted[repeat, test] = together @ known, sure
        for pooled, opinions in ((posteriors, sources), (heard, witnesses)):
            for name, opinion in opinions.items():
                pooled.setdefault(name, np.full(shape, np.nan))[repeat, test] = opinion @ known
        progress(0.05 + 0.95 * done / len(splits), f"Fold {done} of {len(splits)} tested")
    return Evaluation(
        classes=tuple(classes.tolist()),
        names=tuple(whole.names.tolist()),
        truth=truth,
        probabilities=probabilities,
        posteriors=posteriors,
        heard=heard,
        accepted=accepted,
        simulated=bool(whole.simulated.any()),
        warnings=tuple(cautions(whole, near_duplicates(whole))),
    )


def _test_fold(
    train: Examples, test: Examples, settings: Settings
) -> tuple[dict[str, Array], dict[str, Array], Array, Array]:
    """Each source's and witness's opinions, the fused probabilities, and which verdicts `diagnose` would accept."""
    model = fit(train, settings)
    posteriors = model.posteriors(test.views)
    probabilities, disagreement = model.verdicts(posteriors)
    trusted = ~test.doubtful & (test.simulated | (not model.simulated)) & (disagreement <= MOST_DISAGREEMENT)
    units = dict(zip(test.measures, test.units, strict=True))
    for row, said in enumerate(probabilities.argmax(axis=1)):
        views = {name: view[row] for name, view in test.views.items()}
        trusted[row] &= (
            model.training_index.novelty(views["physical"]) <= 1 and not model.objections(views, units)[said]
        )
    sources = dict(zip(model.source_names, posteriors, strict=True))
    return sources, _witnesses(model, posteriors), probabilities, model.acceptance.passes(probabilities) & trusted
