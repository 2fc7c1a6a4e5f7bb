"""The second paper's experiments, for one seed. Every score is on simulated records that nothing was trained on."""

import time
from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.features.examples import extract, prepare
from gridwhy.lines.features.window import fit_framing
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.recipes import PAPER
from gridwhy.lines.simulate import simulate
from gridwhy.lines.sources.dbn import PAPER_LAYERS, fit_dbn
from gridwhy.lines.training import fit

TRAINING = 170
TEST = 1000
FUSED = ("SVM", "DBN")

DEPTHS = {
    "1 layer": PAPER_LAYERS[:1],
    "2 layers": PAPER_LAYERS[:2],
    "3 layers": PAPER_LAYERS,
    "4 layers": (*PAPER_LAYERS, 100),
}
WIDTHS = {"a tenth as wide": (100, 60, 20), "half as wide": (500, 300, 100)}


def paper_method(seed: int) -> dict[str, Any]:
    records, names, groups = prepare(*simulate(TRAINING + TEST, seed), None)
    unread = np.full((len(records), 1), "")  # no verdict is reviewed here, so no record is analysed
    examples = extract(records, names, groups, fit_framing(records[:TRAINING], PAPER.lanes), PAPER, findings=unread)
    training, test = examples.take(np.arange(TRAINING)), examples.take(np.arange(TRAINING, len(examples)))
    model = fit(training, Settings("paper", seed, folds=3))
    known, truth = (np.searchsorted(model.classes, part.labels) for part in (training, test))

    posteriors = model.posteriors(test.views)
    opinions = dict(zip(model.source_names, posteriors, strict=True), fused=model.verdicts(posteriors).probabilities)
    right = {name: opinion.argmax(axis=1) == truth for name, opinion in opinions.items()}
    found: dict[str, Any] = {name: 100 * hits.mean() for name, hits in right.items()}
    found |= {name: 100 * right["fused"][truth == number].mean() for number, name in enumerate(model.classes)}
    for source in FUSED:
        rescued = right["fused"] & ~right[source]
        found[f"{source} rescued"] = 100 * rescued.mean()
        found[f"{source} spoiled"] = 100 * (right[source] & ~right["fused"]).mean()
        found[f"{source} case"] = _clearest(rescued, opinions, source).tolist()

    found["grid"] = (100 * model.search.accuracy).tolist()
    found["best cell"] = 100 * model.search.accuracy.max()
    found["paper's cell"] = found["grid"][model.search.c_powers.index(4)][model.search.g_powers.index(-2)]

    networks = {name: (layers, True) for name, layers in (DEPTHS | WIDTHS).items()}
    for name, (layers, pretrain) in (networks | {"no pre-training": (PAPER_LAYERS, False)}).items():
        began = time.process_time()
        network = fit_dbn(
            training.views["tiles"], known, len(model.classes), layers=layers, pretrain=pretrain, seed=seed
        )
        found[f"{name}, time"] = time.process_time() - began
        found[name] = 100 * np.mean(network.probabilities(test.views["tiles"]).argmax(axis=1) == truth)
    return found


def _clearest(rescued: Array, opinions: dict[str, Array], source: str) -> Array:
    """The two posteriors of the rescued record on which the wrong source was surest; zeros if there is none."""
    row = np.argmax(rescued * np.minimum(opinions[source].max(axis=1), opinions["fused"].max(axis=1)))
    return np.array([opinions[name][row] for name in FUSED]) * rescued[row]
