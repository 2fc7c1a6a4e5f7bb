"""Why a line verdict came out as it did, as plain data. Evidence is the verdict's log odds over the runner-up."""

from dataclasses import dataclass, replace
from math import comb

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.fusion import Fusion, fuse_cases
from gridwhy.lines.features import paper
from gridwhy.lines.features.examples import SKETCH_LANES, sketch
from gridwhy.lines.features.names import NAMES, quantity, stated
from gridwhy.lines.model.diagnosis import Diagnosis, likelihood
from gridwhy.lines.model.fused import LineModel
from gridwhy.lines.sources.dbn import Dbn
from gridwhy.lines.sources.rules import Rules
from gridwhy.lines.sources.svm import Svm, proximity
from gridwhy.rules.base import RuleBase
from gridwhy.rules.trace import Trace
from gridwhy.words import counted

SIMILAR = 3
LOW_GROUPS = (0.0, 0.625, 1.375, 3.625, 5.875)  # multiples of the system frequency: DC, 1st, 2nd-3rd, 4th-6th
HIGH_GROUPS = 4


@dataclass(frozen=True)
class WaveformEvidence:
    """The DBN's integrated gradients, from the training mean to this record."""

    lanes: tuple[str, ...]
    times: Array  # the slots' edges, in seconds on the recording's time axis
    frequencies: Array  # the middle of each band, Hz
    tiles: Array  # lanes x bands x slots
    untimed: float  # from features that have no place in time

    @property
    def slots(self) -> Array:
        """Lanes x slots."""
        return self.tiles.sum(axis=1)


@dataclass(frozen=True)
class SpectrumEvidence:
    """Exact Shapley values of the SVM's machine for the two classes: base + bands + size = its log odds."""

    edges: Array  # Hz
    bands: Array  # one value between each two edges, for all the lanes together
    size: float  # from the lanes' overall power
    base: float  # the mean log odds of the background records
    frequencies: Array  # Hz
    amplitudes: dict[str, Array]  # each lane's spectrum, to draw them on


@dataclass(frozen=True)
class RuleEvidence:
    base: RuleBase
    trace: Trace
    sentence: str


@dataclass(frozen=True)
class SimilarRecord:
    name: str
    label: str
    distance: float  # on the scale of the diagnosis's novelty: above 1 is far
    sketch: dict[str, Array]  # by lane, at the explanation's `sketch_times`


@dataclass(frozen=True)
class Change:
    """Something that gives another verdict, confirmed by fusing again."""

    sentence: str
    label: str
    reliabilities: dict[str, float]  # for `Diagnosis.with_reliabilities`; empty when it is the record that changes


@dataclass(frozen=True)
class Explanation:
    label: str
    rival: str
    waveform: WaveformEvidence
    spectrum: SpectrumEvidence
    rule: RuleEvidence | None
    sketch_times: Array  # seconds from the window's start
    sketch: dict[str, Array]  # this record, thinned as the similar ones are
    similar: tuple[SimilarRecord, ...]  # the nearest; then the runner-up's nearest, if it is not among them
    changes: tuple[Change, ...]
    outlook: str  # what would change the verdict, in one sentence


def explain(model: LineModel, diagnosis: Diagnosis) -> Explanation:
    model = model.for_sampling(diagnosis.window.cycle)
    first, second = diagnosis.fusion.ranking[:2]
    own = sketch(diagnosis.window, model.framing)
    changes = (*_changed_measures(model, diagnosis), *_changed_trust(diagnosis.fusion))
    steady = "No single method or handful of measures changes this verdict."
    return Explanation(
        label=model.classes[first],
        rival=model.classes[second],
        waveform=_on_waveform(model, diagnosis, first, second),
        spectrum=_on_spectrum(model, diagnosis, first, second),
        rule=_by_rule(model, diagnosis),
        sketch_times=np.linspace(0, model.framing.cycles / diagnosis.window.frequency, own.shape[1], endpoint=False),
        sketch=_by_lane(model, own),
        similar=_similar(model, diagnosis, second),
        changes=changes,
        outlook=changes[0].sentence if changes else steady,
    )


def _on_waveform(model: LineModel, diagnosis: Diagnosis, first: int, second: int) -> WaveformEvidence:
    window, tiles = diagnosis.window, diagnosis.features.tiles
    direction = np.eye(len(model.classes))[first] - np.eye(len(model.classes))[second]
    parts = model.required(Dbn).integrated_gradients(diagnosis.features.views["tiles"], direction)
    placed = model.recipe.spectra.in_time(parts[: tiles.size].reshape(tiles.shape), tiles)
    frequencies = model.recipe.spectra.tile_orders(model.framing) * window.frequency
    held = [row for row, lane in enumerate(model.framing.lanes) if lane in window.waves]
    times = np.linspace(window.start, window.end, tiles.shape[-1] + 1)
    return WaveformEvidence(tuple(window.waves), times, frequencies, placed[held], float(parts[tiles.size :].sum()))


def _on_spectrum(model: LineModel, diagnosis: Diagnosis, first: int, second: int) -> SpectrumEvidence:
    window, cycle = diagnosis.window, model.framing.cycle
    edges = np.concatenate([LOW_GROUPS[:-1], np.geomspace(LOW_GROUPS[-1], cycle / 2, HIGH_GROUPS + 1)])
    size = len(edges) - 1  # the group of the features that belong to no frequency
    orders = model.recipe.spectra.orders(model.framing)
    group = np.where(np.isnan(orders), size, np.digitize(orders, edges[1:-1]))
    odds = _coalition_odds(model, diagnosis.features.views["spectrum"], group, size + 1, first, second)
    values = shapley_values(odds)
    amplitudes = {
        lane: np.max([paper.fft_amplitudes(w) for w in waves], axis=0) for lane, waves in window.waves.items()
    }
    frequencies = np.fft.rfftfreq(window.samples, 1 / window.rate)
    return SpectrumEvidence(
        edges * window.frequency, values[:size], float(values[size]), float(odds[0]), frequencies, amplitudes
    )


def _coalition_odds(model: LineModel, spectrum: Array, group: Array, players: int, first: int, second: int) -> Array:
    """The pair's mean log odds for each set of groups taken from this record, the rest coming from the background."""
    machine = model.required(Svm).between(first, second)
    rows, group = machine.scaler(np.vstack([spectrum, model.background])), group[machine.scaler.kept]
    parts = np.zeros((players, len(rows), len(machine.support)))
    for player in np.unique(group):
        own = group == player
        parts[player] = proximity(machine.kernel, rows[:, own], machine.support[:, own]) * own.mean()
    members = _members(players)
    scores = np.mean(
        [machine.scores_from(members @ parts[:, 0] + (1 - members) @ parts[:, row]) for row in range(1, len(rows))],
        axis=0,
    )
    return scores[:, 0] * machine.platt[0, 0] + machine.platt[0, 1]


def _members(players: int) -> Array:
    return ((np.arange(2**players)[:, None] >> np.arange(players)) & 1).astype(float)


def shapley_values(worth: Array) -> Array:
    """From the worth of every coalition, indexed by the bits of its members."""
    players = worth.size.bit_length() - 1
    members = _members(players)
    others = (members.sum(axis=1, keepdims=True) - members).astype(int)
    weights = np.array([1 / (players * comb(players - 1, size)) for size in range(players)])
    return worth @ (weights[others] * (2 * members - 1))


def _by_rule(model: LineModel, diagnosis: Diagnosis) -> RuleEvidence | None:
    rules = model.classifier(Rules)
    if rules is None or np.isnan(values := diagnosis.features.views["measures"][rules.columns]).any():
        return None
    names = [NAMES[model.measures[column]] for column in rules.columns]  # the stored ones may be of an earlier release
    attributes = tuple(replace(one, name=name) for one, name in zip(rules.base.attributes, names, strict=True))
    base = replace(rules.base, attributes=attributes)
    trace = base.explain(values)
    strongest = trace.rules[0]
    terms = zip(base.attributes, base.position(strongest.index), values, strict=True)
    condition = " and ".join(f"{a.name} is {a.label(level)} ({quantity(value, a.unit)})" for a, level, value in terms)
    sentence = (
        f"If {condition}, "
        f"then {base.grades[int(np.argmax(strongest.beliefs))]} is {likelihood(max(strongest.beliefs))} likely."
    )
    return RuleEvidence(base, trace, sentence)


def _by_lane(model: LineModel, sketches: Array) -> dict[str, Array]:
    return dict(zip(model.framing.lanes[:SKETCH_LANES], sketches, strict=False))


def _similar(model: LineModel, diagnosis: Diagnosis, rival: int) -> tuple[SimilarRecord, ...]:
    index = model.training_index
    distances = index.distances_to(diagnosis.features.views["physical"]) / index.limit
    order = np.argsort(distances, kind="stable")
    rows = dict.fromkeys([*order[:SIMILAR], order[index.labels[order] == rival][0]])
    return tuple(
        SimilarRecord(
            index.names[row],
            model.classes[index.labels[row]],
            float(distances[row]),
            _by_lane(model, index.sketches[row]),
        )
        for row in rows
    )


def _changed_trust(fusion: Fusion) -> list[Change]:
    """For each witness, the nearest reliability of its sources, in steps of 0.01, at which another class leads."""
    found = []
    for name in fusion.witnesses:
        members = [one for one in fusion.members(name) if fusion.reliabilities[one]] or list(fusion.members(name))
        now = float(fusion.reliabilities[members].max())
        levels = np.array(sorted(np.arange(101) / 100, key=lambda level: abs(level - now)))
        trust = np.repeat(fusion.reliabilities[:, None], len(levels), axis=1)
        trust[members] = levels
        opinions = np.repeat(fusion.opinions[:, None], len(levels), axis=1)
        probabilities = fuse_cases(opinions, trust, fusion.witness_of).probabilities
        flips = probabilities.max(axis=1) > probabilities[:, fusion.ranking[0]] + 1e-9
        if flips.any():
            level = float(levels[flips.argmax()])
            changes = {fusion.sources[one]: level for one in members}
            label = fusion.with_reliabilities(changes).label
            sentence = f"The verdict becomes {label} if the method “{name}” is trusted {level:.0%}, not {now:.0%}."
            found.append((abs(level - now), Change(sentence, label, changes)))
    return [change for _, change in sorted(found, key=lambda pair: pair[0])]


def _changed_measures(model: LineModel, diagnosis: Diagnosis) -> list[Change]:
    """The fewest of the telling measures that make the runner-up the verdict when they take its usual values."""
    signs, fusion = diagnosis.signs, diagnosis.fusion
    if not signs:
        return []
    views = {name: np.tile(view, (len(signs), 1)) for name, view in diagnosis.features.views.items()}
    for step, sign in enumerate(signs):
        column = model.measures.index(sign.id)
        views["measures"][step:, column] = sign.rival_usual
        views["physical"][step:, column] = replace(diagnosis.features.measures[sign.id], value=sign.rival_usual).feature
    leaders = model.verdicts(model.posteriors(views), fusion.reliabilities).probabilities.argmax(axis=1)
    if not (flips := leaders == fusion.ranking[1]).any():
        return []
    moved, label = signs[: flips.argmax() + 1], signs[0].rival
    named = ", and ".join(stated(sign.id, sign.rival_usual, sign.unit) for sign in moved[:2])
    rest = len(moved) - 2
    more = f", with {counted(rest, 'more measure')} to match" if rest > 0 else ""
    return [Change(f"The verdict becomes {label} if {named}{more}.", label, {})]
