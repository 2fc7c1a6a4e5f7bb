"""Training a line model. Whatever weighs or judges the sources is fitted to their out-of-fold predictions."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias, cast

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.reliability import temper
from gridwhy.lines.features.examples import Examples, extract, prepare
from gridwhy.lines.features.names import NAMES
from gridwhy.lines.features.window import Framing, fit_framing
from gridwhy.lines.model.fused import Classifier, LineModel, Source
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.model.training_index import joined_groups, near_duplicates, remember
from gridwhy.lines.recipes import Ingredient
from gridwhy.lines.sources import svm
from gridwhy.lines.sources.dbn import fit_dbn
from gridwhy.lines.sources.folds import Fold, at_most, grouped_folds
from gridwhy.lines.sources.forest import fit_forest
from gridwhy.lines.sources.logistic import fit_logistic
from gridwhy.lines.sources.ridge import fit_ridge
from gridwhy.lines.sources.rules import fit_rules
from gridwhy.lines.sources.tally import fit_tally
from gridwhy.lines.training.weighing import weigh
from gridwhy.progress import Progress, part, silent
from gridwhy.records.recording import Recording

MOST_SEARCHED = 400  # records in the c-g search
BACKGROUND = 8
FEW_GROUPS = 5


Learner: TypeAlias = Callable[[Array, Array, Array, Progress], Classifier | None]
"""Fits a source to features, labels and groups."""


def train(
    recordings: Sequence[Recording],
    labels: Sequence[str],
    groups: Sequence[str] | None = None,
    settings: Settings = Settings(),  # noqa: B008
    progress: Progress = silent,
) -> LineModel:
    """Records that share a group are of one event, and never fall on both sides of a split."""
    progress(0.0, "Finding each record's onset")
    records, names, numbers = prepare(recordings, labels, groups)
    framing = fit_framing(records, settings.recipe.lanes)
    slower = framing.slowed(settings.slower_cycles)
    share = 1 / (1 + len(slower))
    examples = extract(records, names, numbers, framing, settings.recipe, part(progress, 0.0, 0.3 * share))
    model, others = fit(examples, settings, part(progress, 0.3 * share, share)), []
    findings = examples.views["finding"]
    for number, own in enumerate(slower if model.acceptance.threshold else (), start=1):
        step = _slowly(part(progress, number * share, (number + 1) * share), own)
        del examples  # before the next are made
        examples = extract(records, names, numbers, own, settings.recipe, part(step, 0, 0.3), findings)
        others.append(fit(examples, settings, part(step, 0.3, 1.0)))
    return replace(model, slower=tuple(others))


def _slowly(progress: Progress, framing: Framing) -> Progress:
    return lambda share, message: progress(share, f"For relays of {framing.cycle:g} samples a cycle. {message}")


def fit(examples: Examples, settings: Settings, progress: Progress = silent) -> LineModel:
    names, labels = np.unique(examples.labels, return_inverse=True)
    classes, recipe = tuple(names.tolist()), settings.recipe
    duplicates = near_duplicates(examples)
    groups = joined_groups(examples.groups, duplicates)
    folds = grouped_folds(labels, groups, settings.folds, settings.seed)
    search = _search(examples.views["spectrum"], labels, groups, settings, part(progress, 0.0, 0.25))

    learners = _learners(examples, classes, settings, search)
    efforts = np.cumsum([0, *(one.effort for one in recipe.sources)])
    edges = 0.25 + 0.73 * efforts / efforts[-1]
    learned = {}
    for one, start, end in zip(recipe.sources, edges, edges[1:], strict=False):
        step = part(progress, start, end)
        if found := _learn(one, learners[one.name], examples, labels, groups, folds, settings.seed, step):
            learned[one] = found
    predictions = np.array([posteriors for _, posteriors in learned.values()])

    progress(0.98, "Weighing the sources")
    temperatures, reliabilities = np.ones(len(learned)), np.array([float(one.fused) for one in learned])
    if recipe.weighed:
        fair = _fairly_tested(labels, folds)
        temperatures, reliabilities = weigh(list(learned), predictions[:, fair], labels[fair], groups[fair])
    weighed = zip(learned.items(), temperatures.tolist(), reliabilities.tolist(), strict=True)
    spectra = np.ma.masked_invalid(examples.views["spectrum"], copy=False)
    model = LineModel(
        settings=settings,
        classes=classes,
        framing=examples.framing,
        measures=examples.measures,
        sources=tuple(Source(one.name, one.view, classifier, *trust) for (one, (classifier, _)), *trust in weighed),
        search=search,
        background=spectra[at_most(labels, BACKGROUND, settings.seed)].filled(spectra.mean(axis=0).filled(0.0)),
        training_index=remember(examples, labels, groups),
        held_out=temper(predictions, temperatures),
        simulated=bool(examples.simulated.any()),
        warnings=tuple(cautions(examples, duplicates)),
    )
    return model if model.acceptance.threshold else replace(model, warnings=(*model.warnings, _NOTHING_HELD))


def _search(spectra: Array, labels: Array, groups: Array, settings: Settings, progress: Progress) -> svm.GridSearch:
    recipe = settings.recipe
    rows = at_most(labels, MOST_SEARCHED, settings.seed)
    return svm.search(
        spectra[rows],
        labels[rows],
        grouped_folds(labels[rows], groups[rows], recipe.search_folds or settings.folds, settings.seed),
        c_powers=recipe.c_powers,
        g_powers=recipe.g_powers,
        kernel=settings.kernel,
        select=settings.select,
        progress=progress,
    )


def _learners(
    examples: Examples, classes: tuple[str, ...], settings: Settings, search: svm.GridSearch
) -> dict[str, Learner]:
    count, seed, select = len(classes), settings.seed, settings.select
    c, g = (2.0**power for power in search.best)

    def machine(x: Array, y: Array, groups: Array, progress: Progress) -> Classifier:
        return svm.fit_svm(x, y, count, c=c, g=g, kernel=settings.kernel, select=select)

    def network(x: Array, y: Array, groups: Array, progress: Progress) -> Classifier:
        hidden, pretrain = settings.hidden, settings.pretrain
        return fit_dbn(x, y, count, layers=hidden, pretrain=pretrain, select=select, seed=seed, progress=progress)

    def plane(x: Array, y: Array, groups: Array, progress: Progress) -> Classifier:
        return fit_logistic(x, y, groups, count, seed=seed)

    def forest(x: Array, y: Array, groups: Array, progress: Progress) -> Classifier:
        return fit_forest(x, y, groups, count, seed=seed)

    def rules(x: Array, y: Array, groups: Array, progress: Progress) -> Classifier | None:
        names = [NAMES[id_] for id_ in examples.measures]
        return fit_rules(x, y, groups, classes=classes, names=names, units=examples.units)

    def shapes(x: Array, y: Array, groups: Array, progress: Progress) -> Classifier:
        return fit_ridge(x, y, groups, count)

    def tally(x: Array, y: Array, groups: Array, progress: Progress) -> Classifier:
        return fit_tally(x, y, groups, count)

    return {
        "SVM": machine,
        "DBN": network,
        "Logistic": plane,
        "Trees": forest,
        "Rules": rules,
        "Shapes": shapes,
        "Analysis": tally,
    }


def _learn(
    source: Ingredient,
    learner: Learner,
    examples: Examples,
    labels: Array,
    groups: Array,
    folds: Sequence[Fold],
    seed: int,
    progress: Progress,
) -> tuple[Classifier, Array] | None:
    """The classifier of all the records, and each record's posterior from one that had not seen its group."""
    features, fits = examples.views[source.view], []
    for number, rows in enumerate([*(train for train, _ in folds), np.arange(len(labels))]):
        step = part(progress, number / (len(folds) + 1), (number + 1) / (len(folds) + 1))
        step(0.0, f"{source.name}: fit {number + 1} of {len(folds) + 1}")
        lessons, of = examples.lessons(source.view, rows, source.most, seed)
        fits.append(learner(lessons, labels[of], groups[of], step))
    final = fits.pop()
    if final is None:
        return None
    tested = [(one, test) for one, (_, test) in zip(fits, folds, strict=True) if one is not None]
    if isinstance(final, svm.Svm):
        scores = np.zeros((len(labels), len(final.intercepts)))
        for one, test in tested:
            scores[test] = cast(svm.Svm, one).scores(features[test])
        fair = _fairly_tested(labels, folds)
        final = svm.platt_scaled(final, scores[fair], labels[fair])
        return final, final.couple(scores)
    posteriors = np.full((len(labels), final.classes), np.nan)
    for one, test in tested:
        posteriors[test] = one.probabilities(features[test])
    return final, posteriors


def _fairly_tested(labels: Array, folds: Sequence[Fold]) -> Array:
    """The records whose class was among those trained on when they were held out."""
    fair = np.zeros(len(labels), dtype=bool)
    for train, test in folds:
        fair[test] = np.isin(labels[test], labels[train])
    return fair if fair.any() else ~fair


_NOTHING_HELD = "No probability was reliable enough out of fold, so every verdict of this model will need review."


def cautions(examples: Examples, duplicates: Sequence[tuple[int, int]]) -> list[str]:
    """What the user should know about these labelled records."""

    def some(names: Sequence[str]) -> str:
        return "; ".join(names[:3]) + (f"; and {len(names) - 3:,} more" if len(names) > 3 else "")

    found = []
    if duplicates:
        pairs = [f"{examples.names[first]} and {examples.names[second]}" for first, second in duplicates]
        found.append(
            f"Near-duplicate records are in different groups ({some(pairs)}). "
            "Give each such pair one group, or a test on them will flatter the model."
        )
    events = Counter(label for label, _ in set(zip(examples.labels.tolist(), examples.groups.tolist(), strict=True)))
    if rare := [f"{label}: {count}" for label, count in sorted(events.items()) if count < FEW_GROUPS]:
        found.append(f"Some classes have few separate events ({some(rare)}), so expect less of the model on them.")
    if doubtful := examples.names[examples.doubtful].tolist():
        found.append(
            f"Some records are short, undisturbed, clipped or lack a channel ({some(doubtful)}), but were used."
        )
    if 0 < examples.simulated.sum() < len(examples):
        found.append("Some records are simulated, so the model counts as simulated and accepts no recorded record.")
    return found
