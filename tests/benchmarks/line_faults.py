"""Measures the figures in docs/results-lines.md: python tests/benchmarks/line_faults.py [field|simulated|speed]..."""

import resource
import sys
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from gridwhy.lines.examples import extract, framing_for, prepare
from gridwhy.lines.explanation import explain
from gridwhy.lines.folds import grouped_folds
from gridwhy.lines.labels import read_labelled
from gridwhy.lines.reading import Layout
from gridwhy.lines.settings import Settings
from gridwhy.lines.simulate import NON_FAULTS, simulate
from gridwhy.lines.sources import dbn, svm
from gridwhy.lines.training import train
from gridwhy.studies.line_evaluation import evaluate
from gridwhy.studies.metrics import score

LABELS = Path(__file__).parents[3] / "shared" / "data" / "line-faults" / "labels.csv"
SEEDS = range(100, 110)
FRESH = 1000  # added to a seed, for records that its model has not seen


def field_records(column="group"):
    read = read_labelled(LABELS, Layout.parse("Ia,Ib,Ic,In,Va,Vb,Vc", 4096, 50), column)
    return read.recordings, read.labels, read.groups


def field():
    for method, column in (("best", "group"), ("best", "strict_group"), ("paper", "group")):
        found = evaluate(*field_records(column), Settings(method))
        print(f"{method} by {column}: {found.sentence} By repeat: {found.right.mean(axis=1).round(3)}")
        for name, scores in (found.sources | {"Fused": found.scores}).items():
            print(f"  {name}: {scores.accuracy:.1%}, macro-F1 {scores.macro_f1:.3f}, log-loss {scores.log_loss:.3f}")
        print(f"  {found.classes}: {found.confusion.tolist()}", flush=True)


def simulated():
    for method in ("best", "paper"):
        runs = [_on_fresh_records(method, seed) for seed in SEEDS]
        print(f"{method}, 170 to train and 1,000 to test: mean (least to most) over {len(runs)} seeds")
        for name in runs[0]:
            values = [run[name] for run in runs]
            print(f"  {name}: {np.mean(values):.3f} ({min(values):.3f} to {max(values):.3f})", flush=True)


def _on_fresh_records(method, seed):
    model = train(*simulate(170, seed), None, Settings(method, seed))
    records, labels = simulate(1000, FRESH + seed)
    found, truth = [model.diagnose(record) for record in records], np.searchsorted(model.classes, labels)
    fused = np.array([one.fusion.probabilities for one in found])
    accepted = np.array([one.status == "accepted" for one in found])
    each = np.stack([one.fusion.posteriors for one in found], axis=1)
    figures = {}
    for name, probabilities in zip((*model.source_names, "Fused"), (*each, fused), strict=True):
        scores = score(truth, probabilities)
        figures |= {f"{name} accuracy": scores.accuracy, f"{name} log-loss": scores.log_loss}
    others = simulate(250, FRESH + seed, NON_FAULTS)[0]
    return figures | {
        "accepted": accepted.mean(),
        "accepted and wrong": (accepted & (fused.argmax(axis=1) != truth)).mean(),
        "faults called unfamiliar": np.mean([one.novelty > 1 for one in found]),
        "non-faults called unfamiliar": np.mean([model.diagnose(record).novelty > 1 for record in others]),
    }


@contextmanager
def timed(what, count=1):
    start = time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"{what}: {(time.process_time() - start) / count:.4g} s of one core; peak {peak:.0f} MB", flush=True)


def speed():
    train(*simulate(24))  # imports and compiles
    with threadpool_limits(1):
        if LABELS.exists():
            with timed("Read and train on the field records"):
                records, labels, groups = field_records()
                model = train(records, labels, groups)
            with timed("Diagnose and explain one", len(records)):
                for record in records:
                    explain(model, model.diagnose(record))
        _against_scikit_learn()
        for method, count in (("best", 200), ("best", 2000), ("paper", 2000)):
            records, labels = simulate(count)
            with timed(f"Train {method} on {count:,} simulated records"):
                train(records, labels, None, Settings(method))


def _against_scikit_learn():
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    records, names, groups = prepare(*simulate(1170), None)
    views = extract(records, names, groups, framing_for(records, "paper"), "paper").views
    truth = np.unique(names, return_inverse=True)[1]
    known, spectra, tiles = truth[:170], views["spectrum"][:170], views["tiles"]

    # The peer is given its folds already scaled, so that it spends nothing on a pipeline.
    folds = grouped_folds(known, groups[:170], 10, seed=0)
    powers = 2.0 ** np.array(svm.PAPER_POWERS)
    grid = {"C": powers, "gamma": powers / spectra.shape[1]}
    scaled = [svm.fit_scaler(spectra[rows], known[rows])(spectra) for rows, _ in folds]
    with timed("The 441-cell search"):
        ours = svm.search(spectra, known, folds).accuracy.ravel()
    with timed("The same by GridSearchCV"):
        searches = [
            GridSearchCV(SVC(), grid, cv=[f], refit=False).fit(x, known) for x, f in zip(scaled, folds, strict=True)
        ]
    theirs = np.mean([search.cv_results_["mean_test_score"] for search in searches], axis=0)
    print(f"  cells with the same score: {np.isclose(ours, theirs).sum()} of {ours.size}")

    with timed("The DBN"):
        network = dbn.fit_dbn(tiles[:170], known, 4)
    print(f"  accuracy {score(truth[170:], network.probabilities(tiles[170:])).accuracy:.1%}")
    for epochs in (dbn.TUNING_EPOCHS, 50):
        with timed(f"BernoulliRBM and MLPClassifier, {epochs} epochs"), warnings.catch_warnings(action="ignore"):
            peer = _peer_dbn(tiles[:170], known, epochs)
        print(f"  accuracy {np.mean(peer(tiles[170:]) == truth[170:]):.1%}")


def _peer_dbn(features, labels, epochs):
    from sklearn.neural_network import BernoulliRBM, MLPClassifier
    from sklearn.preprocessing import MinMaxScaler, StandardScaler

    scaler = StandardScaler().fit(features)
    inputs, below = scaler.transform(features), MinMaxScaler().fit_transform(features)
    network = MLPClassifier(dbn.PAPER_LAYERS, "logistic", batch_size=dbn.BATCH, random_state=0)
    network.partial_fit(inputs[:4], labels[:4], classes=range(4))  # makes the layers
    for depth, units in enumerate(dbn.PAPER_LAYERS):
        machine = BernoulliRBM(units, learning_rate=dbn.BINARY_RATE, batch_size=dbn.BATCH, random_state=0)
        below = machine.fit_transform(below)
        network.coefs_[depth][:], network.intercepts_[depth][:] = machine.components_.T, machine.intercept_hidden_
    for _ in range(epochs):
        network.partial_fit(inputs, labels)
    return lambda rows: network.predict(scaler.transform(rows))


if __name__ == "__main__":
    parts = {"field": field, "simulated": simulated, "speed": speed}
    for name in sys.argv[1:] or parts:
        if name == "field" and not LABELS.exists():
            print("field: skipped, since ../shared/data is absent")
        else:
            parts[name]()
