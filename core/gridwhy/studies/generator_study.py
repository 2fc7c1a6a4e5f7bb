"""The first paper's experiments, for one seed. Every figure is for G1, on runs that nothing was trained on."""

from dataclasses import replace
from typing import get_args

import numpy as np

from gridwhy.grid.dynamics import RATE
from gridwhy.grid.rulebooks import THRESHOLD
from gridwhy.grid.simulation import START_UP_S, Scenario, trajectory
from gridwhy.grid.tasks import HELD_OUT_CASES, RUNS, Condition, paper_cases, paper_task, run_seeds
from gridwhy.rules.cases import Cases
from gridwhy.rules.constraints import has_dip
from gridwhy.rules.history import Settings
from gridwhy.studies import generator_rivals as rivals

AGREED = 1e-3  # rad and rad/s


def accuracy(scorer: rivals.Scorer, cases: Cases) -> float:
    return float(100 * np.mean((scorer(cases.inputs) >= THRESHOLD) == cases.targets))


def trajectories(seed: int) -> dict[str, float]:
    """How soon healthy generators agree, and how far an incipient fault sets G1 apart from G3 to G8."""
    calm = Scenario("healthy", load_changes=False, start="random" if seed else "paper", seed=seed)
    healthy, faulty = trajectory(calm), trajectory(replace(calm, fault="incipient"))
    apart = np.maximum(np.abs(healthy.angle), np.abs(healthy.speed)).max(axis=0) >= AGREED
    found = {"agreed": (np.flatnonzero(apart)[-1] + 1) / RATE}
    for signal in ("angle", "speed"):
        values = getattr(faulty, signal)[:, round(START_UP_S * RATE) :]
        outside = (values[0] > values[2:8].max()) | (values[0] < values[2:8].min())
        found[f"{signal} apart"] = 100 * outside.mean()
    return found


def detectors(seed: int) -> dict[str, float]:
    found = {}
    for condition in get_args(Condition):
        task = paper_task("G1", condition, seed)
        table = task.table.base
        models = {"adaptive": task.train(Settings(seed=seed)).base, "expert": table}
        models["traditional"] = task.train(Settings("unconstrained", seed=seed)).base
        scorers = {name: base.predict for name, base in models.items()} | {
            "bp": rivals.back_propagation(task.training, seed),
            "elm": rivals.extreme_learning(task.training, seed),
            "rbf": rivals.radial_basis(task.training, seed),
        }
        if condition == "noise":
            models["fixed"] = task.train(Settings("fixed", seed=seed)).base
            scorers |= {"fixed": models["fixed"].predict, "tree": rivals.fault_tree(table, task.training, seed)}
            for name, base in models.items():
                found[f"{name} dips"] = float(has_dip(base.beliefs).sum())
                found[f"{name} drift"] = float(np.abs(base.beliefs - table.beliefs).mean())
                found[f"{name} error"] = task.held_out.error(base)
            for fault in ("incipient", "abrupt"):
                seeds = run_seeds(seed, "held out")
                cases = paper_cases("G1", condition, seeds, RUNS, HELD_OUT_CASES, faults=(fault,))
                found[fault] = accuracy(scorers["adaptive"], cases)
        found |= {f"{name}, {condition}": accuracy(scorer, task.held_out) for name, scorer in scorers.items()}
    return found
