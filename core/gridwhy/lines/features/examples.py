"""Labelled records reduced to what training needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.lines.features.finding import finding
from gridwhy.lines.features.keeping import Keeper
from gridwhy.lines.features.physical import resolved
from gridwhy.lines.features.views import features
from gridwhy.lines.features.window import Framing, Outline, Window, cut
from gridwhy.lines.recipes import Recipe
from gridwhy.lines.sources.folds import at_most
from gridwhy.progress import Progress, silent
from gridwhy.records.recording import Recording
from gridwhy.records.signals import Signals, signals

SKETCH_LANES = 2
SKETCH_POINTS = 512


@dataclass(frozen=True, eq=False)
class Examples:
    """Every array has one row for each record."""

    framing: Framing
    measures: tuple[str, ...]
    units: tuple[str, ...]
    names: Array
    identities: Array
    labels: Array
    groups: Array
    simulated: Array
    doubtful: Array  # whether a channel is missing, clipped or the like
    sketches: Array  # records x lanes x points
    views: dict[str, Array]
    noisy: dict[str, Array]  # the views of a noisy copy of each record; none if the method makes no copies

    def __len__(self) -> int:
        return len(self.names)

    def take(self, rows: Array) -> "Examples":
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        views, noisy = ({name: view[rows] for name, view in own.items()} for own in (self.views, self.noisy))
        return replace(self, views=views, noisy=noisy, **arrays)

    def lessons(self, view: str, rows: Array, most: int | None, seed: int) -> tuple[Array, Array]:
        """What a source learns from: these records' features and their copies', `most` in all, and the row of each."""
        versions = [own[view] for own in (self.views, self.noisy) if view in own]
        of = np.tile(rows, len(versions))
        drawn = at_most(self.labels[of], most or len(of), seed)
        return np.vstack([one[of[drawn[drawn // len(rows) == at]]] for at, one in enumerate(versions)]), of[drawn]


def check_classes(labels: Iterable[str]) -> None:
    classes = sorted(set(map(str, labels)))
    if len(classes) < 2:
        found = f"Every record is labelled {classes[0]!r}" if classes else "There are no labelled records"
        raise GridwhyError(f"{found}, so there is nothing to tell apart. Label records of two classes or more.")
    limits.LINE_CLASSES.check(len(classes), "The labels")


def prepare(
    recordings: Sequence[Recording], labels: Sequence[str], groups: Sequence[str] | None
) -> tuple[list[Outline], Array, Array]:
    """Check the labels, and give each record its own group where there are none."""
    if len(labels) != len(recordings) or (groups is not None and len(groups) != len(labels)):
        raise GridwhyError("Give one label, and one group or none, for each record.")
    check_classes(labels)
    limits.TRAINING_RECORDS.check(len(recordings), "The labels")
    numbers = np.arange(len(labels)) if groups is None else np.unique(np.array(groups, str), return_inverse=True)[1]
    keeper = Keeper()

    def outline(at: int) -> Outline:
        record = signals(recordings[at])
        size = record.recording.size + sum(wave.nbytes for wave in (*record.values.values(), *record.per_unit.values()))
        return Outline.of(record, keeper.keep(record, size, lambda: signals(recordings[at])))

    return [outline(at) for at in range(len(recordings))], np.array(labels, str), numbers


def extract(
    records: Sequence[Outline],
    labels: Array,
    groups: Array,
    framing: Framing,
    recipe: Recipe,
    progress: Progress = silent,
    findings: Array | None = None,
) -> Examples:
    """`findings` are the view of that name, if the records have been analysed already."""
    fullest = cut(max(records, key=lambda record: len(record.roles.intersection(framing.roles))).read(), framing)
    measured = {
        id_: one for id_, one in features(fullest, framing, recipe).measures.items() if resolved(id_, framing.cycle)
    }
    views, noisy, sketches, facts = [], [], [], []
    for number, outline in enumerate(records):
        progress(number / len(records), f"Measuring record {number + 1:,} of {len(records):,}")
        record = outline.read()
        recording, window = record.recording, cut(record, framing)
        views.append(features(window, framing, recipe, list(measured)).views)
        views[-1]["finding"] = np.array([finding(recording)]) if findings is None else findings[number]
        if recipe.noise is not None:
            noisy.append(features(cut(_noisy(record, recipe.noise), framing), framing, recipe, list(measured)).views)
        sketches.append(sketch(window, framing))
        facts.append((recording.name, recording.identity, recording.simulated, bool(window.doubts)))
    names, identities, simulated, doubtful = map(np.array, zip(*facts, strict=True))
    return Examples(
        framing=framing,
        measures=tuple(measured),
        units=tuple(measure.unit for measure in measured.values()),
        names=names,
        identities=identities,
        labels=labels,
        groups=groups,
        simulated=simulated,
        doubtful=doubtful,
        sketches=np.array(sketches),
        views=_stacked(views),
        noisy=_stacked(noisy),
    )


def _stacked(views: Sequence[dict[str, Array]]) -> dict[str, Array]:
    """Takes the arrays out of `views`, so that no more than one view is ever held twice."""
    return {name: np.array([one.pop(name) for one in views]) for name in list(views[0])} if views else {}


def _noisy(record: Signals, decibels: float) -> Signals:
    """The noise is drawn from the record's own contents, so it is the same in every fold and on every run."""
    recording = record.recording
    rows = sorted(recording.roles.values())
    waves = np.nan_to_num(recording.analog[rows])
    noise = np.random.default_rng(int(recording.identity, 16)).standard_normal(waves.shape)
    analog = recording.analog.astype(float)
    analog[rows] += noise * waves.std(axis=1, keepdims=True) * 10 ** (-decibels / 20)
    return signals(replace(recording, analog=analog))


def sketch(window: Window, framing: Framing) -> Array:
    """The first lanes thinned to each stretch's least and greatest value, in the order that they came."""
    lanes = framing.lanes[:SKETCH_LANES]
    thinned = np.zeros((len(lanes), SKETCH_POINTS // 2, 2), np.float32)
    starts = np.linspace(0, framing.samples, SKETCH_POINTS // 2, endpoint=False).astype(int)
    starts = starts[starts < window.samples]
    for row, lane in enumerate(lanes):
        if lane in window.waves:
            wave = window.waves[lane][0]
            extremes = np.column_stack([np.minimum.reduceat(wave, starts), np.maximum.reduceat(wave, starts)])
            falling = np.diff(wave[starts], append=wave[-1]) < 0
            thinned[row, : len(starts)] = np.where(falling[:, None], extremes[:, ::-1], extremes)
    return thinned.reshape(len(lanes), -1)
