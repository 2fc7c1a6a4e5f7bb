"""Measures the figures in docs/results-rules.md: python tests/benchmarks/rule_results.py [STUDY]"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.ensemble import RandomForestRegressor

from gridwhy.files.tables import read_table
from gridwhy.grid.tasks import Task, locator_task, paper_task
from gridwhy.rules.comparison import standing
from gridwhy.rules.constraints import Constraints
from gridwhy.rules.dataset import prepare
from gridwhy.rules.expert_table.reading import read_model
from gridwhy.rules.history import TABLE_SETTINGS, Settings
from gridwhy.rules.sets.drafting import Drafting
from gridwhy.rules.training import train

PIPELINE = Path(__file__).parents[3] / "shared" / "data" / "pipeline-leak"
SEEDS = range(10)


def leak_data(expert=None):
    return prepare(read_table(PIPELINE / "train.csv"), "leak_size", expert, test=read_table(PIPELINE / "test.csv"))


def leak():
    model = leak_data(read_model(PIPELINE / "expert-rules.csv")).model
    return Task(model, model.training, model.held_out)


def forest_error(training, test, seed):
    forest = RandomForestRegressor(random_state=seed).fit(training.inputs, training.targets)
    return np.mean((forest.predict(test.inputs) - test.targets) ** 2)


def pipeline():
    expert = leak()
    print(f"The experts' rules, untrained: {expert.held_out.error(expert.table.base):.3f}")
    print(f"Random forest: {np.mean([forest_error(expert.training, expert.held_out, seed) for seed in SEEDS]):.3f}")
    drafts = [expert.held_out.error(leak_data().draft(Drafting(seed=seed)).base) for seed in SEEDS]
    print(f"drafted: {np.mean(drafts):.3f} ({min(drafts):.3f} to {max(drafts):.3f})")
    for name, task, settings, constraints in (
        *((f"freedom {level}", expert, TABLE_SETTINGS, Constraints(level, level)) for level in (0.3, 0.5, 1)),
        ("freedom 1, references held", expert, TABLE_SETTINGS, Constraints(1)),
        ("freedom 1, the paper's method", expert, Settings(), Constraints(1)),
        ("unconstrained", expert, replace(TABLE_SETTINGS, mode="unconstrained"), Constraints(1, 1)),
    ):
        models = (train(task.table, task.training, replace(settings, seed=s), constraints=constraints) for s in SEEDS)
        results = [standing(task.table, model.base) for model in models]
        errors = [result.error for result in results]
        print(
            f"{name}: {np.mean(errors):.3f} ({min(errors):.3f} to {max(errors):.3f}; seed 0 {errors[0]:.3f}),"
            f" moved {np.mean([r.drift for r in results]):.0%}, dips {np.mean([r.dips for r in results]):.1f}"
        )


def onset():
    """Where the error on test.csv lies: the rows labelled 0 whose flow has already dropped as in a leak."""
    task = leak()
    dropped = np.median(task.training.inputs[task.training.targets > 0, 0]) / 2
    early, known = ((cases.targets == 0) & (cases.inputs[:, 0] < dropped) for cases in (task.held_out, task.training))
    print(f"{early.sum()} test rows and {known.sum()} training rows have no leak and a flow below {dropped:.3g}")
    forest = RandomForestRegressor(random_state=0).fit(task.training.inputs, task.training.targets)
    rules = train(task.table, task.training, TABLE_SETTINGS, constraints=Constraints(1, 1)).base
    for name, model in (("freedom 1, seed 0", rules), ("forest", forest)):
        errors = (model.predict(task.held_out.inputs) - task.held_out.targets) ** 2
        print(f"{name}: {errors.mean():.3f}, of which {errors[early].sum() / len(errors):.3f} from those rows")


def choice():
    """Cross-validation inside train.csv: three repeats of five folds."""
    task = leak()
    cases = task.training
    folds = [np.random.default_rng(seed).permutation(len(cases)) % 5 == k for seed in range(3) for k in range(5)]
    print(f"Random forest: {np.mean([forest_error(cases.take(~fold), cases.take(fold), 0) for fold in folds]):.3f}")
    for moving, smoothing in product((0, 1), (0, 0.05, 0.2, 0.6)):
        errors = []
        for seed, fold in enumerate(folds):
            settings = replace(TABLE_SETTINGS, seed=seed, smoothing=smoothing)
            model = train(task.table, cases.take(~fold), settings, constraints=Constraints(1, moving))
            errors.append(cases.take(fold).error(model.base))
        print(f"reference freedom {moving}, smoothing {smoothing}: {np.mean(errors):.3f}")


def domain():
    """Both modes get the same seed, and so the same cases; the interval is of the paired difference."""
    free = leak()
    free = replace(free, table=replace(free.table, constraints=Constraints(1)))
    for name, task_for in (
        ("Paper's detector, with load changes", lambda seed: paper_task(condition="loads", seed=seed)),
        ("Fault locator", locator_task),
        ("Pipeline leak, freedom 1", lambda seed: free),
    ):
        errors = []
        for seed in SEEDS:
            task = task_for(seed)
            errors.append(
                [task.train(Settings(mode, seed=seed)).history.held_out_error[-1] for mode in ("adaptive", "fixed")]
            )
        adaptive, fixed = np.transpose(errors)
        low, high = stats.ttest_rel(adaptive, fixed).confidence_interval()
        print(
            f"{name}: adaptive {adaptive.mean():.4f}, fixed {fixed.mean():.4f},"
            f" difference {low:+.4f} to {high:+.4f}, adaptive better in {(adaptive < fixed).sum()} of {len(SEEDS)}"
        )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (pipeline, onset, choice, domain)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", choices=studies)
    chosen = parser.parse_args().study
    for study in [studies[chosen]] if chosen else studies.values():
        study()
