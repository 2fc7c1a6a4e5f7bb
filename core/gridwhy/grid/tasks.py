"""What the two detectors train on. Training and held-out cases never share a run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Literal, TypeAlias

import numpy as np

from gridwhy.grid.baseline import Baseline
from gridwhy.grid.calibration import calibrate
from gridwhy.grid.residual import balance
from gridwhy.grid.rulebooks import locator_table, paper_table
from gridwhy.grid.simulation import (
    GENERATORS,
    START_UP_S,
    Fault,
    Scenario,
    location_scenario,
    simulate,
)
from gridwhy.progress import Progress, silent
from gridwhy.rules.cases import Cases
from gridwhy.rules.history import Settings
from gridwhy.rules.model import RuleModel
from gridwhy.rules.training import train

Condition: TypeAlias = Literal["noise", "loads", "neighbour"]
"""Each adds to the one before: sensor noise; load changes; runs with only a neighbour faulty, labelled healthy."""

TRAINING_CASES, HELD_OUT_CASES = 800, 2000
HEALTHY_RUNS, RUNS = 4, 20
PAPER_RUNS = 80  # neighbouring instants are alike, so its few cases are better drawn from many runs
PAPER_FAULTS: tuple[Fault, ...] = ("incipient", "abrupt")
_PURPOSES = ("healthy", "training", "held out")


@dataclass(frozen=True)
class Task:
    table: RuleModel  # the shipped rule table, untrained
    training: Cases
    held_out: Cases

    def train(self, settings: Settings, progress: Progress = silent) -> RuleModel:
        return train(self.table, self.training, settings, held_out=self.held_out, progress=progress)


def run_seeds(seed: int, purpose: str) -> Iterator[int]:
    """Seeds for runs: one purpose's never meet another's, another seed's, or the small ones that people type."""
    first = (1 + seed * len(_PURPOSES) + _PURPOSES.index(purpose)) << 32
    return iter(range(first, first + (1 << 32)))


def simulated_baseline(seed: int = 0) -> Baseline:
    seeds = run_seeds(seed, "healthy")
    return calibrate([simulate(location_scenario(next(seeds), healthy=True)) for _ in range(HEALTHY_RUNS)])


def paper_task(generator: str = "G1", condition: Condition = "noise", seed: int = 0) -> Task:
    """One generator's angle and speed at single instants: healthy runs against the incipient and abrupt scenarios."""
    training = paper_cases(generator, condition, run_seeds(seed, "training"), PAPER_RUNS, TRAINING_CASES)
    held_out = paper_cases(generator, condition, run_seeds(seed, "held out"), RUNS, HELD_OUT_CASES)
    return Task(paper_table(generator, training.inputs), training, held_out)


def paper_cases(
    generator: str,
    condition: Condition,
    seeds: Iterator[int],
    runs: int,
    cases: int,
    *,
    faults: Sequence[Fault] = PAPER_FAULTS,
) -> Cases:
    place, inputs, targets = GENERATORS.index(generator), [], []
    for scenario in paper_scenarios(generator, condition, seeds, runs, faults):
        run = simulate(scenario)
        chosen = np.random.default_rng(scenario.seed).choice(
            np.flatnonzero(run.time > START_UP_S), cases // runs, False
        )
        inputs.append(np.column_stack([run.generators[place].angle, run.generators[place].speed])[chosen])
        targets.append(np.full(len(chosen), generator in scenario.faulty))
    return Cases(np.vstack(inputs), np.concatenate(targets))


def paper_scenarios(
    generator: str, condition: Condition, seeds: Iterator[int], runs: int, faults: Sequence[Fault] = PAPER_FAULTS
) -> Iterator[Scenario]:
    """Half the runs are faulty. As in the paper, the generator fails together with the one before it on the ring."""
    place = GENERATORS.index(generator)
    before, after = GENERATORS[place - 1], GENERATORS[(place + 1) % len(GENERATORS)]
    faulty = cycle(Scenario(fault, (generator, before)) for fault in faults)
    others = [Scenario("healthy")]
    if condition == "neighbour":
        others = [*others, Scenario(faults[0], (before,)), *others, Scenario(faults[-1], (after,))]
    healthy = cycle(others)
    for number in range(runs):
        kind = next(faulty if number % 2 else healthy)
        yield replace(kind, load_changes=condition != "noise", start="random", seed=next(seeds))


def locator_task(seed: int = 0, baseline: Baseline | None = None) -> Task:
    """Mismatch and swing at single instants, of any generator. One is labelled faulty from its fault's onset on."""
    baseline = baseline or simulated_baseline(seed)
    training = _locator_cases(baseline, run_seeds(seed, "training"), RUNS, TRAINING_CASES)
    return Task(locator_table(), training, _locator_cases(baseline, run_seeds(seed, "held out"), RUNS, HELD_OUT_CASES))


def locator_scenarios(seeds: Iterator[int], runs: int) -> Iterator[Scenario]:
    """Faults weak and strong."""
    kinds: tuple[tuple[Fault, float], ...] = (("incipient", 1), ("incipient", 0.25), ("abrupt", 1), ("incipient", 0.15))
    for _, (fault, amplitude) in zip(range(runs), cycle(kinds)):
        yield replace(location_scenario(next(seeds), amplitude=amplitude), fault=fault)


def _locator_cases(baseline: Baseline, seeds: Iterator[int], runs: int, cases: int) -> Cases:
    """Half the cases are from each class."""
    inputs, targets = [], []
    for scenario in locator_scenarios(seeds, runs):
        run = simulate(scenario)
        judged = run.time >= baseline.settling
        moments = []
        for generator, behaviour in zip(run.generators, baseline.generators, strict=True):
            signals = balance(run, generator)
            sigmas = np.abs(behaviour.mismatch(signals, run.rate)) / behaviour.spread
            faulty = (run.time >= scenario.onset) & (generator.name in scenario.faulty)
            moments.append(np.column_stack([sigmas, behaviour.swing(signals, run.rate), faulty])[judged])
        pool, random = np.vstack(moments), np.random.default_rng(scenario.seed)
        for label in (0, 1):
            chosen = random.choice(pool[pool[:, 2] == label], cases // runs // 2, replace=False)
            inputs.append(chosen[:, :2])
            targets.append(chosen[:, 2])
    return Cases(np.vstack(inputs), np.concatenate(targets))
