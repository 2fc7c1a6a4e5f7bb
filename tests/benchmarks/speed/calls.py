"""gridwhy's Python interface, timed. Each function runs in a process of its own, and imports only what it times."""

from pathlib import Path

import numpy as np
from timing import answer, timed


def build_demo(folder):
    from gridwhy.workspace import demo
    from gridwhy.workspace.folder import Workspace

    workspace = Workspace(folder)
    seconds, _ = timed(lambda: [workspace.jobs.do(demo.build.given(part)) for part in demo.missing(workspace)])
    workspace.close()
    return {"seconds": seconds}


def _in_use(folder, role):
    from gridwhy.workspace.folder import Workspace

    models = Workspace(folder).models
    return models.load(models.in_use(role))


def score_rows(path, rules, repeats):
    from gridwhy import read_rules

    base, inputs = read_rules(rules), np.load(path)["inputs"]
    seconds, scores = timed(lambda: base.predict(inputs), repeats)
    return {"seconds": seconds, "scores": scores}


def train_rules(path, rules, repeats):
    from gridwhy import read_rules
    from gridwhy.rules.cases import Cases
    from gridwhy.rules.history import Settings
    from gridwhy.rules.training import train

    given, base = dict(np.load(path)), read_rules(rules)
    seconds, model = timed(lambda: train(base, Cases(given["inputs"], given["targets"]), Settings()), repeats)
    return {"seconds": seconds, "scores": model.base.predict(given["held_out_inputs"])}


def fuse(path, repeats):
    from gridwhy.evidence.masses import dempster

    sources = np.load(path)["sources"]
    seconds, fused = timed(lambda: dempster(sources), repeats)
    return {"seconds": seconds, "masses": fused.masses}


def search_svm(path):
    from gridwhy.lines.sources.svm import search

    given = dict(np.load(path))
    fold_of = given["fold_of"]
    folds = [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in np.unique(fold_of)]
    search(given["features"], given["labels"], folds[:1], c_powers=(0,), g_powers=(0,))  # imports and compiles
    seconds, found = timed(lambda: search(given["features"], given["labels"], folds))
    return {"seconds": seconds, "accuracy": found.accuracy}


def train_dbn(path, seed):
    from gridwhy.lines.sources.dbn import fit_dbn

    given = dict(np.load(path))
    fit_dbn(given["features"], given["labels"], 4, layers=(4,))  # imports
    seconds, network = timed(lambda: fit_dbn(given["features"], given["labels"], 4, seed=seed))
    predicted = network.probabilities(given["test_features"]).argmax(axis=1)
    return {"seconds": seconds, "accuracy": np.mean(predicted == given["test_labels"])}


def simulate_grid(seed, repeats):
    from gridwhy.grid.simulation import Scenario, simulate

    return {"seconds": timed(lambda: simulate(Scenario("abrupt", seed=seed)), repeats)[0]}


def explain_record(model_path, path, layout, repeats):
    from gridwhy import LineModel
    from gridwhy.lines.explanation import explain
    from gridwhy.lines.reading import read_recording
    from gridwhy.records.finding import Layout

    model, said = LineModel.load(Path(model_path)), Layout.parse(*layout)
    return {"seconds": timed(lambda: explain(model, model.diagnose(read_recording(path, said))).outlook, repeats)[0]}


def diagnose_records(workspace, folder):
    """A plain loop in one process, which stores nothing."""
    from gridwhy.lines.reading import read_recording

    model, paths = _in_use(workspace, "lines"), sorted(Path(folder).glob("*.cfg"))
    return {"seconds": timed(lambda: [model.diagnose(read_recording(path)).outcome for path in paths])[0]}


def analyse_records(paths):
    from statistics import median

    from gridwhy import analyse
    from gridwhy.lines.reading import read_recording

    return {"seconds": median(timed(lambda path=path: analyse(read_recording(path)).outcome, 2)[0] for path in paths)}


def survey_export(path, repeats):
    from gridwhy import find_oscillations, read_run

    return {"seconds": timed(lambda: find_oscillations(read_run(path)).outcome, repeats)[0]}


def detect_run(workspace, baseline_path, path):
    from gridwhy import detect, read_run
    from gridwhy.files import bundles
    from gridwhy.grid.baseline import Baseline

    locator, baseline = _in_use(workspace, "locator"), bundles.load(Path(baseline_path), "baseline", Baseline)
    seconds, alarms = timed(lambda: detect(read_run(path), baseline, locator).alarms)
    return {"seconds": seconds, "alarms": [alarm.generator for alarm in alarms]}


def read_record(path):
    from gridwhy.lines.reading import read_recording

    return {"seconds": timed(lambda: read_recording(path))[0]}


def train_lines(labels, layout):
    from gridwhy.lines.labels import read_labelled
    from gridwhy.lines.training import train
    from gridwhy.records.finding import Layout

    def work():
        read = read_labelled(Path(labels), Layout.parse(*layout))
        return train(read.recordings, read.labels, read.groups)

    return {"seconds": timed(work)[0]}


def train_table(path):
    from gridwhy.files.tables import read_table
    from gridwhy.rules.dataset import prepare
    from gridwhy.rules.sets.drafting import Drafting

    def work():
        return prepare(read_table(path), "target").draft(Drafting())

    return {"seconds": timed(work)[0]}


if __name__ == "__main__":
    answer(globals())
