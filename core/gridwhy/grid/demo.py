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
OSCILLATION = Scenario("oscillation", ("G1",), onset=8.0, duration=40.0, seed=1)
"""It runs for longer, since a swing must hold for a while to count as sustained."""


@dataclass(frozen=True)
class GridDemo:
    baseline: Baseline
    locator: RuleModel


def build(progress: Progress = silent) -> GridDemo:
    progress(0, "Simulating healthy generators")
    baseline = simulated_baseline()
    progress(0.35, "Simulating generator faults")
    locator = with_rivals(locator_task(baseline=baseline).train(Settings(), part(progress, 0.6, 0.9)))
    return GridDemo(baseline, locator)


def paper_demo(progress: Progress = silent) -> RuleModel:
    """The paper's detector for G1."""
    progress(0, "Simulating generator faults")
    return with_rivals(paper_task().train(Settings(), part(progress, 0.5, 0.7)), part(progress, 0.7, 1))


def paper_detector(generator: str) -> RuleModel:
    """Another generator's, with only what judging needs."""
    return replace(paper_task(generator).train(Settings()), history=None, held_out=None)
