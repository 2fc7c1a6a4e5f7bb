"""Measures the figures in docs/results-lines.md: python tests/benchmarks/line_faults.py [part ...]

The parts are field, harder, aside, laid, teaching, simulated and minirocket. The last needs aeon.
"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import laid_events
from gridwhy.lines.features.examples import prepare
from gridwhy.lines.features.shapes import shapes
from gridwhy.lines.features.window import cut, fit_framing
from gridwhy.lines.labels import read_labelled
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.simulate import NON_FAULTS, simulate
from gridwhy.lines.sources.ridge import fit_ridge
from gridwhy.lines.teaching import lesson
from gridwhy.lines.training import train
from gridwhy.records.finding import Layout
from gridwhy.records.signals import signals
from gridwhy.studies.line_evaluation import evaluate
from gridwhy.studies.metrics import score
from gridwhy.studies.splits import repeated_folds

LABELS = Path(__file__).parents[3] / "shared" / "data" / "line-faults" / "labels.csv"
ASIDE = {"4", "8", "11", "16", "17", "21", "22", "28", "32", "34", "38"}  # strict groups
SEEDS = range(100, 103)
FRESH = 1000  # added to a seed, for records that its model has not seen


def field_records(column="group"):
    read = read_labelled(LABELS, Layout.parse("Ia,Ib,Ic,In,Va,Vb,Vc", 4096, 50), column)
    return read.recordings, read.labels, read.groups


def field():
    for method, column in (("best", "strict_group"), ("best", "group"), ("paper", "group")):
        _print(f"{method} by {column}", evaluate(*field_records(column), Settings(method)))


def harder():
    records, labels, groups = field_records("strict_group")
    noisy = [laid_events.noisy(record, 30, seed) for seed, record in enumerate(records)]
    _print("30 dB, in all the records", evaluate(noisy, labels, groups))
    _print("30 dB, in the held-out ones only", evaluate(records, labels, groups, tested=noisy))
    for cycle in (32, 16):
        slow = [laid_events.slowed(record, cycle) for record in records]
        _print(f"held out at {cycle} samples a cycle", evaluate(records, labels, groups, tested=slow))


def _print(title, found):
    wrong = np.array(found.names)[np.nonzero(found.accepted & ~found.right)[1]]
    print(f"{title}: {found.sentence} By repeat: {found.right.mean(axis=1).round(3)}")
    for name, scores in (found.sources | found.witnesses | {"Fused": found.scores}).items():
        print(f"  {name}: {scores.accuracy:.1%}, macro-F1 {scores.macro_f1:.3f}, log-loss {scores.log_loss:.3f}")
    print(f"  {found.classes}: {found.confusion.tolist()}")
    print(f"  accepted, by true class: {np.bincount(found.truth, found.accepted.sum(axis=0)).tolist()}")
    print(f"  accepted and wrong: {dict(Counter(wrong.tolist()))}", flush=True)


def _trained_on(rows, records, labels, groups):
    return train(*([own[row] for row in rows] for own in (records, labels, groups)), Settings(slower=False))


def aside():
    """Trains on the strict groups that the design had in view, and tests on the others."""
    records, labels, groups = field_records("strict_group")
    apart = np.isin(groups, list(ASIDE))
    model = _trained_on(np.flatnonzero(~apart), records, labels, groups)
    found = [(model.diagnose(records[row]), labels[row]) for row in np.flatnonzero(apart)]
    right = np.array([one.label == label for one, label in found])
    accepted = np.array([one.status == "accepted" for one, _ in found])
    print(
        f"set aside: {right.sum()} of {len(found)} right, {accepted.sum()} accepted, {sum(accepted & ~right)} wrongly"
    )


def laid(seed=1):
    """A standing fault may be called permanent; any other confident verdict is wrong."""
    for column in ("strict_group", "group"):
        records, labels, groups = field_records(column)
        model = train(records, labels, groups, Settings(slower=False))
        found = [model.diagnose(event) for event in laid_events.laid_events(records, 300, seed)]
        accepted = Counter(f"{one.name} as {one.label}" for one in found if one.status == "accepted")
        wrong = sum(n for said, n in accepted.items() if not (said.startswith("standing") and "permanent" in said))
        print(f"by {column}: {wrong} of {len(found)} laid events accepted wrongly. Accepted: {dict(accepted)}")
        print(f"  {model.acceptance.promise()} {model.source_names}: {model.reliabilities.round(2)}")


def teaching():
    """From 24 labelled simulated records, 24 more in three rounds: those that would teach most, or any."""
    accuracy = {"ranked": [], "by lot": []}
    for seed in SEEDS:
        (records, labels), (fresh, truth) = simulate(200, seed), simulate(200, FRESH + seed)
        pool = records, labels, range(200)
        for way, scores in accuracy.items():
            known = list(range(24))
            for _ in range(3):
                rest = [row for row in range(200) if row not in known]
                if way == "ranked":
                    model = _trained_on(known, *pool)
                    rest.sort(key=lambda row: -lesson(model.diagnose(records[row]).outcome.numbers))
                known += rest[:8]
            model = _trained_on(known, *pool)
            scores.append(
                np.mean([model.diagnose(one).label == label for one, label in zip(fresh, truth, strict=True)])
            )
    print({way: f"{np.mean(own):.1%} ({min(own):.1%} to {max(own):.1%})" for way, own in accuracy.items()})


def minirocket():
    """The Shapes source alone, on all four lanes, against aeon's MiniRocket on U0 alone. One core, compiled already."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    for column in ("strict_group", "group"):
        records, labels, groups = field_records(column)
        y, events = (np.unique(own, return_inverse=True)[1] for own in (labels, groups))
        read = [signals(record) for record in records]
        framing = fit_framing(prepare(records, labels, None)[0], 4)
        windows, u0 = [cut(one, framing) for one in read], np.array([[one.per_unit["U0"]] for one in read])

        def ours(rows, windows=windows, framing=framing, y=y, events=events):
            def view(rows):
                return np.array([shapes(windows[row], framing) for row in rows])

            fitted = fit_ridge(view(rows), y[rows], events[rows], y.max() + 1)
            return lambda rows: fitted.scores(view(rows)).argmax(axis=1)

        def theirs(rows, u0=u0, y=y):
            fitted = MiniRocketClassifier(random_state=0).fit(u0[rows], y[rows])
            return lambda rows: fitted.predict(u0[rows])

        for name, fit in (("Shapes", ours), ("MiniRocket", theirs)):
            runs, right = [], []
            for rows, test in (fold for repeat in repeated_folds(y, events) for fold in repeat):
                began = time.process_time()
                predict, fitted = fit(rows), time.process_time()
                right += (predict(test) == y[test]).tolist()
                runs.append(((fitted - began) / len(rows), (time.process_time() - fitted) / len(test)))
            fitting, predicting = 1000 * np.median(runs, axis=0)
            print(f"{name} by {column}: {np.mean(right):.1%}; ms a record: fit {fitting:.2f}, predict {predicting:.2f}")


def simulated():
    for method in ("best", "paper"):
        runs = [_on_fresh_records(method, seed) for seed in SEEDS]
        print(f"{method}, 170 to train and 1,000 to test: mean (least to most) over {len(runs)} seeds")
        for name in runs[0]:
            values = [run[name] for run in runs]
            print(f"  {name}: {np.mean(values):.3f} ({min(values):.3f} to {max(values):.3f})", flush=True)


def _on_fresh_records(method, seed):
    model = train(*simulate(170, seed), None, Settings(method, seed, slower=False))
    records, labels = simulate(1000, FRESH + seed)
    found, truth = [model.diagnose(record) for record in records], np.searchsorted(model.classes, labels)
    fused = np.array([one.fusion.probabilities for one in found])
    accepted = np.array([one.status == "accepted" for one in found])
    each = np.stack([one.fusion.opinions for one in found], axis=1)
    figures = {}
    for name, probabilities in zip((*model.source_names, "Fused"), (*each, fused), strict=True):
        scores = score(truth, np.nan_to_num(probabilities, nan=1 / len(model.classes)))
        figures |= {f"{name} accuracy": scores.accuracy, f"{name} log-loss": scores.log_loss}
    others = simulate(250, FRESH + seed, NON_FAULTS)[0]
    return figures | {
        "accepted": accepted.mean(),
        "accepted and wrong": (accepted & (fused.argmax(axis=1) != truth)).mean(),
        "faults called unfamiliar": np.mean([one.novelty > 1 for one in found]),
        "non-faults accepted": np.mean([model.diagnose(record).status == "accepted" for record in others]),
    }


if __name__ == "__main__":
    parts = {part.__name__: part for part in (field, harder, aside, laid, teaching, simulated)}
    for name in sys.argv[1:] or parts:
        if name not in ("simulated", "teaching") and not LABELS.exists():
            print(f"{name}: skipped, since ../shared/data is absent")
        else:
            (parts | {"minirocket": minirocket})[name]()
