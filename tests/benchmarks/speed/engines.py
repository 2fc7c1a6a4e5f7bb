"""The engines, against the fastest library for each job."""

from pathlib import Path
from statistics import mean, median

import inputs
import numpy as np
from rows import Row

FIELD = Path(__file__).parents[4] / "shared" / "data" / "line-faults" / "labels.csv"
FIELD_LAYOUT = ("Ia,Ib,Ic,In,Va,Vb,Vc", 4096, 50)
ONE_POINT = 0.01  # accuracies this close count as equal


def _gap(ours, theirs, name):
    return float(np.abs(np.array(ours.result[name]) - theirs.result[name]).max())


def scoring(bench):
    for shape, times in (((6, 5), 30), ((5, 5, 5, 5), 200)):
        folder = inputs.scoring(bench.seed, 100_000, *shape)
        ours = bench.call("score_rows", folder / "arrays.npz", folder / "rules.csv", bench.repeats)
        theirs = bench.peer_call("score_rows", folder / "arrays.npz")
        gap = _gap(ours, theirs, "scores")
        note = f"desdeo-brb ({theirs.result['way']}); scores differ by {gap:.0e} at most"
        work = f"Score 100,000 rows, {np.prod(shape)} rules"
        yield Row(work, "Python", ours.seconds, peer=theirs.seconds, times=times, sound=gap < 1e-9, note=note)


def rule_training(bench):
    seconds, accuracy = ([], []), ([], [])
    for generator in ("G3", "G6", "G9"):
        folder = inputs.detector_cases(bench, generator)
        arrays = folder / "arrays.npz"
        truth = np.load(arrays)["held_out_targets"]
        both = bench.call("train_rules", arrays, folder / "rules.csv", 3), bench.peer_call("train_rules", arrays)
        for side, spent in enumerate(both):
            seconds[side].append(spent.seconds)
            accuracy[side].append(np.mean((np.array(spent.result["scores"]) >= 0.5) == truth))
    (ours, theirs), (right, peer_right) = map(mean, seconds), map(mean, accuracy)
    work, note = "Train 30 rules on 800 samples", f"desdeo-brb (JAX); held out, {right:.1%} against {peer_right:.1%}"
    yield Row(work, "Python", ours, peer=theirs, times=20, most=0.5, sound=right >= peer_right, note=note)
    options = ("--target", "target", "--rules", folder / "rules.csv", "--generations", 200, "--out", folder / "model")
    yield Row(work, "command", bench.command("rules", "train", folder / "cases.csv", *options).seconds)


def fusion(bench):
    arrays = inputs.masses(bench.seed, 10_000) / "arrays.npz"
    ours, theirs = bench.call("fuse", arrays, bench.repeats), bench.peer_call("fuse", arrays, bench.repeats)
    gap = _gap(ours, theirs, "masses")
    note = f"py_dempster_shafer; masses differ by {gap:.0e} at most"
    yield Row("10,000 fusions", "Python", ours.seconds, peer=theirs.seconds, times=100, sound=gap < 1e-12, note=note)


def sources(bench):
    folder = inputs.paper_features(bench)
    ours, theirs = bench.call("search_svm", folder / "svm.npz"), bench.peer_call("search_svm", folder / "svm.npz")
    same = int(np.isclose(ours.result["accuracy"], theirs.result["accuracy"], rtol=0, atol=1e-12).sum())
    work, note = "The SVM's 441-cell search", f"GridSearchCV; {same} of 441 scores are the same"
    yield Row(work, "Python", ours.seconds, peer=theirs.seconds, times=4, sound=same == 441, note=note)

    calls = (bench.call, bench.peer_call)
    runs = [[call("train_dbn", folder / "dbn.npz", seed) for seed in range(3)] for call in calls]
    ours, theirs = (median(one.seconds for one in side) for side in runs)
    right, peer_right = (mean(one.result["accuracy"] for one in side) for side in runs)
    note = f"BernoulliRBM with MLPClassifier; on fresh records, {right:.1%} against {peer_right:.1%}"
    yield Row("DBN training", "Python", ours, peer=theirs, times=6, sound=right >= peer_right - ONE_POINT, note=note)


def simulation(bench):
    work = "Simulate ten generators for 20 s"
    yield Row(work, "Python", bench.call("simulate_grid", bench.seed, bench.repeats).seconds, most=0.05)
    yield Row(work, "command", bench.command("grid", "simulate", "--out", bench.folder() / "run.csv").seconds)


def field_records(bench):
    """On the field recordings beside the project; without them, on as many simulated records."""
    labels, layout, kind = FIELD, FIELD_LAYOUT, "field"
    if not labels.exists():
        labels, layout, kind = inputs.records(bench.seed, 156) / "records" / "labels.csv", ("", None, None), "simulated"
    named = zip(("--channels", "--rate", "--frequency"), layout, strict=True)
    options = [part for option in named if option[1] for part in option]
    record, model = labels.parent / labels.read_text().splitlines()[1].split(",")[0], bench.folder() / "model"

    work = f"Train on 156 {kind} records"
    yield Row(work, "Python", bench.call("train_lines", labels, layout).seconds, most=30)
    yield Row(work, "command", bench.command("lines", "train", labels, "--out", model, *options).seconds, most=30)
    explained = bench.call("explain_record", model, record, layout, bench.repeats)
    yield Row("Read, diagnose and explain one record", "Python", explained.seconds, most=0.1)
    seconds = median(bench.command("lines", "diagnose", record, "--model", model, *options).seconds for _ in range(3))
    yield Row("Diagnose one record", "command", seconds, most=2)


GROUPS = (scoring, rule_training, fusion, sources, simulation, field_records)
