"""The generator models that a new workspace starts with. All are made from simulated runs."""

from dataclasses import dataclass, replace

from gridwhy.grid.baseline import Baseline
from gridwhy.grid.simulation import Scenario
from gridwhy.grid.tasks import locator_task, paper_task, simulated_baseline
from gridwhy.progress import Progress, part, silent
from gridwhy.rules.comparison import with_rivals
from gridwhy.rules.history import Settings
from gridwhy.rules.model import RuleModel

FAULT = Scenario("incipient", ("G1",), onset=8.0, seed=1)
"""The fault that the dashboard opens on."""


@dataclass(frozen=True)
class GridDemo:
    baseline: Baseline
    locator: RuleModel
    paper: RuleModel  # the paper's detector for G1


def build(progress: Progress = silent) -> GridDemo:
    progress(0, "Simulating healthy generators")
    baseline = simulated_baseline()
    progress(0.25, "Simulating generator faults")
    locator = with_rivals(locator_task(baseline=baseline).train(Settings(), part(progress, 0.4, 0.6)))
    progress(0.7, "Training the paper's detector")
    paper = with_rivals(paper_task().train(Settings()), part(progress, 0.85, 1))
    return GridDemo(baseline, locator, paper)


def paper_detector(generator: str) -> RuleModel:
    """Another generator's, with only what judging needs."""
    return replace(paper_task(generator).train(Settings()), history=None, held_out=None)
