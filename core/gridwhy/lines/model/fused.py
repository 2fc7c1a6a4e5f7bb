"""The line-fault model: several sources, fused by Dempster's rule."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias, TypeVar, cast

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.evidence.fusion import fuse
from gridwhy.evidence.masses import dempster, discount, pignistic
from gridwhy.evidence.reliability import temper
from gridwhy.files import bundles
from gridwhy.lines.checks import finite, indices, require
from gridwhy.lines.features.examples import sketch
from gridwhy.lines.features.names import NAMES
from gridwhy.lines.features.views import features, widths
from gridwhy.lines.features.window import Framing, cut
from gridwhy.lines.model import review
from gridwhy.lines.model.diagnosis import Diagnosis, Sign
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.model.training_index import TrainingIndex
from gridwhy.lines.recipes import Method, Recipe, View
from gridwhy.lines.sources.dbn import Dbn
from gridwhy.lines.sources.forest import Forest
from gridwhy.lines.sources.logistic import Logistic
from gridwhy.lines.sources.rules import Rules
from gridwhy.lines.sources.svm import GridSearch, Svm
from gridwhy.records.recording import Recording
from gridwhy.records.signals import signals

KIND = "lines"
REVISION = 2  # raised whenever the same record and model could get another verdict
SIGNS = 12

Classifier: TypeAlias = Svm | Dbn | Logistic | Forest | Rules
Wanted = TypeVar("Wanted", bound=Classifier)


@dataclass(frozen=True)
class Source:
    name: str
    view: View
    classifier: Svm | Dbn | Logistic | Forest | Rules
    temperature: float
    reliability: float  # 0 for a source that is shown beside the fusion and takes no part in it

    def __post_init__(self) -> None:
        require(0 < self.temperature < np.inf and 0 <= self.reliability <= 1, "weighing of sources")

    @property
    def width(self) -> int:
        return self.classifier.width if isinstance(self.classifier, Rules) else self.classifier.scaler.width


def fused(posteriors: Array, reliabilities: Array) -> Array:
    """The probabilities (records x classes) from tempered posteriors (sources x records x classes)."""
    return pignistic(dempster(discount(posteriors, reliabilities)).masses)


@dataclass(frozen=True, eq=False)
class LineModel:
    settings: Settings
    classes: tuple[str, ...]
    framing: Framing
    measures: tuple[str, ...]
    sources: tuple[Source, ...]
    search: GridSearch
    background: Array  # a few training records' spectra, which Shapley values are measured from
    training_index: TrainingIndex
    held_out: Array  # sources x training records x classes: tempered posteriors, each made out of fold
    acceptance: review.Acceptance
    simulated: bool  # whether any training record was
    warnings: tuple[str, ...]

    def __post_init__(self) -> None:
        count, records = len(self.classes), len(self.training_index.names)
        width = widths(self.framing, self.recipe, len(self.measures))
        require(
            count > 1 and len(self.acceptance.proven) == count and indices(self.training_index.labels, count), "classes"
        )
        require(
            len(set(self.training_index.labels)) == count and self.training_index.scaler.width == len(self.measures),
            "classes",
        )
        require(all(s.width == width.get(s.view) and s.classifier.classes == count for s in self.sources), "sources")
        require(set(self.measures) <= set(NAMES), "list of measures")
        views = {source.classifier.kind: source.view for source in self.sources}
        require((views.get("svm"), views.get("dbn")) == ("spectrum", "tiles"), "sources")
        whole = [s.classifier.scaler.kept.size == s.width for s in self.sources if isinstance(s.classifier, Logistic)]
        require(all(whole), "logistic regression")
        require(self.held_out.shape == (len(self.sources), records, count), "held-out predictions")
        require(self.background.size and finite(self.background, len(self.background), width["spectrum"]), "SVM")

    @classmethod
    def load(cls, path: Path | str) -> "LineModel":
        return bundles.load(path, KIND, cls)

    def save(self, path: Path | str) -> None:
        bundles.save(path, KIND, self)

    @property
    def method(self) -> Method:
        return self.settings.method

    @property
    def recipe(self) -> Recipe:
        return self.settings.recipe

    @property
    def source_names(self) -> tuple[str, ...]:
        return tuple(source.name for source in self.sources)

    @property
    def reliabilities(self) -> Array:
        return np.array([source.reliability for source in self.sources])

    @property
    def held_out_probabilities(self) -> Array:
        """The fused probabilities of each training record, from sources that had not seen its group."""
        return fused(self.held_out, self.reliabilities)

    @property
    def held_out_accepted(self) -> Array:
        return self.acceptance.passes(self.held_out_probabilities) & (
            self.training_index.distances <= self.training_index.limit
        )

    def classifier(self, kind: type[Wanted]) -> Wanted | None:
        return next((source.classifier for source in self.sources if isinstance(source.classifier, kind)), None)

    def required(self, kind: type[Wanted]) -> Wanted:
        """The SVM or the DBN, which every model has."""
        return cast(Wanted, self.classifier(kind))

    def posteriors(self, views: Mapping[str, Array]) -> Array:
        """Each source's tempered posteriors (sources x records x classes), from views of records x features."""
        raw = np.array([source.classifier.probabilities(views[source.view]) for source in self.sources])
        return temper(raw, np.array([source.temperature for source in self.sources]))

    def learned_from(self, recording: Recording) -> bool:
        """Whether this record was among the training records, under any name."""
        index = self.training_index
        if index.identities:
            return recording.identity in index.identities
        try:
            return index.holds_sketch(sketch(cut(signals(recording), self.framing), self.framing))
        except GridwhyError:  # training would have refused it too
            return False

    def diagnose(self, recording: Recording) -> Diagnosis:
        window = cut(signals(recording), self.framing)
        found = features(window, self.framing, self.recipe, self.measures)
        posteriors = self.posteriors({name: view[None] for name, view in found.views.items()})[:, 0]
        fusion = fuse(self.classes, self.source_names, posteriors, self.reliabilities)
        novelty = self.training_index.novelty(found.views["physical"])
        doubts = [review.SIMULATED_MODEL] if self.simulated and not recording.simulated else []
        doubts += [*window.doubts, *([review.unfamiliar(novelty)] if novelty > 1 else [])]
        first, second = fusion.ranking[:2]
        usual = self.usual[0]
        signs = tuple(
            Sign(m.id, m.unit, m.value, float(usual[first, column]), self.classes[second], float(usual[second, column]))
            for column in self._telling(found.views["physical"], first, second)
            for m in [found.measures[self.measures[column]]]
        )
        return Diagnosis(
            name=recording.name,
            method=self.method,
            simulated=recording.simulated,
            window=window,
            features=found,
            fusion=fusion,
            acceptance=self.acceptance,
            novelty=novelty,
            doubts=tuple(doubts),
            signs=signs,
        )

    @cached_property
    def usual(self) -> tuple[Array, Array, Array]:
        """For each class and measure: the median in engineering units, the median as the sources read it, and
        the mean distance from that."""
        rows = [self.training_index.labels == number for number in range(len(self.classes))]
        physical = self.training_index.physical
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # a class may lack a lane altogether
            middle = np.array([np.nanmedian(physical[own], axis=0) for own in rows])
            spread = np.array(
                [np.nanmean(np.abs(physical[own] - mid), axis=0) for own, mid in zip(rows, middle, strict=True)]
            )
            return np.array([np.nanmedian(self.training_index.measures[own], axis=0) for own in rows]), middle, spread

    def _telling(self, physical: Array, first: int, second: int) -> Array:
        """The measures that lie nearer the first class than the second. Those that count for most in the logistic
        regression come first or, where it does not read them, those with the widest margin."""
        _, middle, spread = self.usual
        scale = spread[first] + spread[second] + 0.2 * self.training_index.scaler.deviation
        margin = (np.abs(physical - middle[second]) - np.abs(physical - middle[first])) / scale
        for source in self.sources:
            if isinstance(plane := source.classifier, Logistic) and source.view == "physical":
                moved = plane.scaler(physical) - plane.scaler(middle[second])
                margin = np.where(margin > 0, moved * (plane.weights[:, first] - plane.weights[:, second]), 0.0)
        order = np.argsort(-margin, kind="stable")[:SIGNS]
        return order[margin[order] > 0]
