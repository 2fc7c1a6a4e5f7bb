"""A detector tried on whole simulated runs that it was not trained on. Its held-out cases are moments of these."""

from dataclasses import dataclass
from functools import lru_cache

from gridwhy.grid.baseline import Baseline
from gridwhy.grid.detect import detect, is_locator
from gridwhy.grid.simulation import Scenario, simulate
from gridwhy.grid.tasks import RUNS, locator_scenarios, paper_scenarios, run_seeds
from gridwhy.rules.model import RuleModel


@dataclass(frozen=True)
class TriedRun:
    scenario: Scenario
    missed: tuple[str, ...]  # faulty generators that raised no alarm
    blamed: tuple[str, ...]  # healthy ones that did
    in_doubt: bool

    @property
    def right(self) -> bool:
        return not (self.missed or self.blamed)


@lru_cache(maxsize=4)
def tried_runs(model: RuleModel, baseline: Baseline) -> tuple[TriedRun, ...]:
    """For a locator, or the paper's detector for G1. The baseline is the simulator's."""
    seeds = run_seeds(0, "held out")
    scenarios = locator_scenarios(seeds, RUNS) if is_locator(model) else paper_scenarios("G1", "noise", seeds, RUNS)
    return tuple(try_run(scenario, model, baseline) for scenario in scenarios)


def try_run(scenario: Scenario, model: RuleModel, baseline: Baseline) -> TriedRun:
    detection = detect(simulate(scenario), baseline, model)
    faulty = {one.generator for one in detection.scored} & set(scenario.faulty)
    named = {alarm.generator for alarm in detection.alarms}
    missed, blamed = tuple(sorted(faulty - named)), tuple(sorted(named - faulty))
    return TriedRun(scenario, missed, blamed, bool(detection.outcome.reasons))
