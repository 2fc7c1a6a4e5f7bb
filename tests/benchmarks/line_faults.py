"""Measures the figures in docs/results-lines.md: python tests/benchmarks/line_faults.py [field|simulated]"""

import sys
from pathlib import Path

import numpy as np

from gridwhy.lines.labels import read_labelled
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.simulate import NON_FAULTS, simulate
from gridwhy.lines.training import train
from gridwhy.records.finding import Layout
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
    each = np.stack([one.fusion.opinions for one in found], axis=1)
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


if __name__ == "__main__":
    parts = {"field": field, "simulated": simulated}
    for name in sys.argv[1:] or parts:
        if name == "field" and not LABELS.exists():
            print("field: skipped, since ../shared/data is absent")
        else:
            parts[name]()
