"""The line-fault model: several sources, fused within witnesses and then between them."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias, TypeVar, cast

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.evidence.confidence import Confidence, beats_chance, earn
from gridwhy.evidence.fusion import Fusion, Verdicts, fuse, fuse_cases
from gridwhy.evidence.reliability import temper
from gridwhy.files import bundles
from gridwhy.lines.checks import finite, indices, require
from gridwhy.lines.features.course import course
from gridwhy.lines.features.examples import sketch
from gridwhy.lines.features.finding import finding
from gridwhy.lines.features.names import NAMES
from gridwhy.lines.features.sequel import to_the_end, unread
from gridwhy.lines.features.telling import happened
from gridwhy.lines.features.views import features, widths
from gridwhy.lines.features.window import Framing, cut, serving
from gridwhy.lines.model import review
from gridwhy.lines.model.diagnosis import Diagnosis, Sign
from gridwhy.lines.model.looks import Looks, looks
from gridwhy.lines.model.ranges import ClassRange, class_ranges, within_own
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.model.training_index import MOST_DEVIATIONS, TrainingIndex
from gridwhy.lines.recipes import Method, Recipe, View
from gridwhy.lines.sources.dbn import Dbn
from gridwhy.lines.sources.forest import Forest
from gridwhy.lines.sources.logistic import Logistic
from gridwhy.lines.sources.ridge import Ridge
from gridwhy.lines.sources.rules import Rules
from gridwhy.lines.sources.svm import GridSearch, Svm
from gridwhy.lines.sources.tally import Tally
from gridwhy.records.recording import Recording
from gridwhy.records.signals import Signals, signals

KIND = "lines"
REVISION = 2  # raised whenever the same record and model could get another verdict
SIGNS = 12  # the most measures that are kept as signs of a verdict

Classifier: TypeAlias = Svm | Dbn | Logistic | Forest | Rules | Ridge | Tally
Wanted = TypeVar("Wanted", bound=Classifier)
# Of a measure's spread over all classes, so that one which hardly varies in two does not seem telling.
SHARED_SPREAD = 0.2


@dataclass(frozen=True)
class Source:
    name: str
    view: View
    classifier: Classifier
    temperature: float
    reliability: float  # 0 for a source that is shown beside the fusion and takes no part in it

    def __post_init__(self) -> None:
        require(0 < self.temperature < np.inf and 0 <= self.reliability <= 1, "weighing of sources")

    @property
    def width(self) -> int:
        return (
            self.classifier.width
            if isinstance(self.classifier, Rules | Ridge | Tally)
            else self.classifier.scaler.width
        )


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
    simulated: bool  # whether any training record was
    warnings: tuple[str, ...]
    slower: "tuple[LineModel, ...]" = ()  # learned from the same records at lower samplings, the fastest first

    def __post_init__(self) -> None:
        count, records = len(self.classes), len(self.training_index.names)
        width = widths(self.framing, self.recipe, len(self.measures))
        require(count > 1 and indices(self.training_index.labels, count), "classes")
        require(
            len(set(self.training_index.labels)) == count and self.training_index.scaler.width == len(self.measures),
            "classes",
        )
        require(all(s.width == width.get(s.view) and s.classifier.classes == count for s in self.sources), "sources")
        require(set(self.measures) <= set(NAMES), "list of measures")
        require(all(one.classes == self.classes and not one.slower for one in self.slower), "slower versions")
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
    def witness_of(self) -> tuple[str, ...]:
        return tuple(self.recipe.witness_of(source.name) for source in self.sources)

    def fuse(self, posteriors: Array) -> Fusion:
        """Of one record's tempered posteriors (sources x classes)."""
        return fuse(self.classes, self.source_names, posteriors, self.reliabilities, self.witness_of)

    def verdicts(self, posteriors: Array, reliabilities: Array | None = None) -> Verdicts:
        """Of many records' (sources x records x classes)."""
        return fuse_cases(posteriors, self.reliabilities if reliabilities is None else reliabilities, self.witness_of)

    @cached_property
    def looks(self) -> Looks:
        return looks(self.training_index, self.measures)

    @cached_property
    def ranges(self) -> tuple[ClassRange, ...]:
        return class_ranges(self.training_index, self.looks.faultless)

    @cached_property
    def held_out_probabilities(self) -> Array:
        """The fused probabilities of each training record, from sources that had not seen its group."""
        return self.verdicts(self.held_out).probabilities

    @cached_property
    def _held_out_unopposed(self) -> Array:
        index, (probabilities, disagreement) = self.training_index, self.verdicts(self.held_out)
        said = probabilities.argmax(axis=1)
        allowed = self.looks.allows_own(said) & within_own(index, self.ranges, said)
        allowed &= beats_chance(said, index.labels, index.groups)
        return allowed & (index.distances <= index.limit) & (disagreement <= review.MOST_DISAGREEMENT)

    @cached_property
    def acceptance(self) -> Confidence:
        """Worked out from the held-out predictions and never stored, so an earlier model gets today's rules."""
        index = self.training_index
        verdicts = (self.held_out_probabilities, index.labels, index.groups)
        if not self.recipe.weighed:  # plain posteriors are sure of much that is wrong, so every error counts
            familiar = index.distances <= index.limit
            by_record = earn(*verdicts[:2], None, familiar, loosest=review.LOOSEST_UNWEIGHED).threshold
            return earn(*verdicts, familiar, least=by_record or np.inf, loosest=review.LOOSEST_UNWEIGHED)
        return earn(*verdicts, self._held_out_unopposed, least=review.LEAST_THRESHOLD, loosest=review.LOOSEST_BOUND)

    @property
    def held_out_accepted(self) -> Array:
        return self.acceptance.passes(self.held_out_probabilities) & self._held_out_unopposed

    def for_sampling(self, cycle: float) -> "LineModel":
        """The version that reads a record of so many samples a cycle."""
        versions = (self, *self.slower)
        return versions[serving([one.framing for one in versions], cycle)]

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
        record = signals(recording)
        return self.for_sampling(record.cycle)._diagnose(record)

    def _diagnose(self, record: Signals) -> Diagnosis:
        recording, window = record.recording, cut(record, self.framing)
        found = features(window, self.framing, self.recipe, self.measures)
        found.views["finding"] = np.array([finding(recording)])
        fusion = self.fuse(self.posteriors({name: view[None] for name, view in found.views.items()})[:, 0])
        novelty = self.training_index.novelty(found.views["physical"])
        doubts = [review.SIMULATED_MODEL] if self.simulated and not recording.simulated else []
        doubts += [*window.doubts, *([review.UNFAMILIAR] if novelty > 1 else [])]
        whole = to_the_end(record, window)
        event = found.course if whole is window else course(whole)
        doubts += unread(window, found.course, event)
        seen = str(found.views["finding"][0])
        first, second = fusion.ranking[:2]
        usual = self.usual[0]
        signs = tuple(
            Sign(m.id, m.unit, m.value, float(usual[first, column]), self.classes[second], float(usual[second, column]))
            for column in self._telling(found.views["physical"], found.views["measures"] == 0, first, second)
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
            objections=self.objections(found.views, {id_: one.unit for id_, one in found.measures.items()}),
            against=tuple("" if self.looks.allows(seen, number) else seen for number in range(len(self.classes))),
            happened=happened(whole, event),
            notes=tuple(one.sentence for one in record.findings if one.certain),
            signs=signs,
        )

    def objections(self, views: Mapping[str, Array], units: Mapping[str, str]) -> tuple[tuple[str, ...], ...]:
        """For each class, why one record may not be accepted as it. `units` are those of the measures."""
        index, found, each = self.training_index, str(views["finding"][0]), []
        scaled = np.where(np.isnan(views["physical"]), np.nan, index.scaler(views["physical"], MOST_DEVIATIONS))
        for number, (name, usual) in enumerate(zip(self.classes, self.ranges, strict=True)):
            own = [] if self.looks.allows(found, number) else [review.overruled(found, name)]
            if usual.excludes(scaled):
                column = int(usual.beyond(scaled).argmax())
                id_, known = self.measures[column], index.measures[index.labels == number, column]
                own.append(review.out_of_range(name, id_, units[id_], views["measures"][column], known))
            each.append(tuple(own))
        return tuple(each)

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

    def _telling(self, physical: Array, absent: Array, first: int, second: int) -> Array:
        """The measures that lie nearer the first class than the second. Those that count for most in the logistic
        regression come first or, where it does not read them, those with the widest margin. What is `absent`, such as a
        span of no edges, is no sign."""
        _, middle, spread = self.usual
        scale = spread[first] + spread[second] + SHARED_SPREAD * self.training_index.scaler.deviation
        margin = (np.abs(physical - middle[second]) - np.abs(physical - middle[first])) / scale
        for source in self.sources:
            if isinstance(plane := source.classifier, Logistic) and source.view == "physical":
                moved = plane.scaler(physical) - plane.scaler(middle[second])
                margin = np.where(margin > 0, moved * (plane.weights[:, first] - plane.weights[:, second]), 0.0)
        margin[absent] = 0.0
        order = np.argsort(-margin, kind="stable")[:SIGNS]
        return order[margin[order] > 0]
