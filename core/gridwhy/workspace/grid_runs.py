"""Generator runs in the workspace: judging files, calibrating on uploads, and judging simulated scenarios."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.grid.baseline import Baseline
from gridwhy.grid.calibration import calibrate
from gridwhy.grid.detect import Detection
from gridwhy.grid.runs import read_run
from gridwhy.grid.simulation import GENERATORS, Scenario, simulate
from gridwhy.progress import Progress, part
from gridwhy.rules.model import RuleModel
from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.cache import cache_key
from gridwhy.workspace.jobs.tasks import task
from gridwhy.workspace.kinds.base import MODEL
from gridwhy.workspace.kinds.grid import BASELINE, KIND, RunCase
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy.workspace.store.log import Search
from gridwhy.workspace.store.models import ModelVersion


@dataclass(frozen=True)
class Judged:
    """One uploaded file: its decision's id, or why it has none."""

    file: str
    decision: str = ""
    error: str = ""


def judge_file(
    workspace: Workspace, path: Path, baseline: ModelVersion, model: ModelVersion, shown: str = ""
) -> tuple[str, Detection]:
    """Detect, and record the decision. Returns its id too."""
    run = read_run(path)
    versions = {MODEL: model, BASELINE: baseline}
    case = KIND.case(run.name, run, workspace.models.load_all(versions))
    return workspace.decisions.record(case, versions, path=shown or str(path)), case.decision


@task("Judging the runs")
def judge_upload(workspace: Workspace, progress: Progress, upload: str, baseline: int, model: int) -> list[Judged]:
    """One bad file doesn't stop the rest."""
    paths, results = workspace.uploads.files(upload), []
    versions = workspace.models.get(baseline, "baseline"), workspace.models.get(model, "rules")
    for done, path in enumerate(paths):
        progress(done / len(paths), f"Judging {path.name}")
        try:
            results.append(Judged(path.name, judge_file(workspace, path, *versions, path.name)[0]))
        except GridwhyError as error:
            results.append(Judged(path.name, error=str(error)))
    return results


@task("Calibrating")
def calibrate_upload(workspace: Workspace, progress: Progress, upload: str, name: str, power_unit: str) -> int:
    """Learns a baseline from all the files, and puts it in use."""
    paths, runs = workspace.uploads.files(upload), []
    for done, path in enumerate(paths):
        progress(0.6 * done / len(paths), f"Reading {path.name}")
        runs.append(read_run(path))
    baseline = calibrate(runs, power_unit=power_unit, progress=part(progress, 0.6, 1))
    with workspace.database.transaction():
        version = workspace.models.save("baseline", name, baseline)
        workspace.models.approve("baseline", version)
    return version.id


def recent_decisions(workspace: Workspace, most: int) -> list[StoredDecision]:
    lines = workspace.log.find(Search(kind=KIND.id), size=most)
    named = {(line.row["id"], line.row["name"]): None for line in lines}
    return [replace(workspace.decisions.get(decision_id), name=name) for decision_id, name in named]


def simulator_models(workspace: Workspace) -> tuple[ModelVersion, ModelVersion]:
    """The locator in use, and the simulator's own baseline, whichever grid's is in use."""
    locator, baseline = workspace.models.in_use("locator"), demo.original(workspace, "baseline")
    if locator is None or baseline is None:
        raise GridwhyError("The demo's generator models are still being made. Try again in a moment.")
    return locator, baseline


def simulated_case(workspace: Workspace, scenario: Scenario) -> RunCase:
    return _simulated_case(scenario, *map(workspace.models.load, simulator_models(workspace)))


@lru_cache(maxsize=8)
def _simulated_case(scenario: Scenario, locator: RuleModel, baseline: Baseline) -> RunCase:
    return KIND.case(scenario.title, simulate(scenario), {MODEL: locator, BASELINE: baseline})


def record_simulated(workspace: Workspace, scenario: Scenario) -> str:
    locator, baseline = simulator_models(workspace)
    return workspace.decisions.record(simulated_case(workspace, scenario), {MODEL: locator, BASELINE: baseline})


def paper_detectors(workspace: Workspace) -> tuple[RuleModel, ...]:
    """The paper's detector for G1, and those for the other generators once `train_paper_detectors` has made them."""
    first = workspace.models.load(demo.in_use(workspace, "paper"))
    stored = (workspace.cache.get(_paper_key(name)) for name in GENERATORS[1:])
    return (first, *(_opened(data) for data in stored if data))


@task("Training the other nine detectors")
def train_paper_detectors(workspace: Workspace, progress: Progress) -> None:
    from gridwhy.grid.demo import paper_detector

    for done, name in enumerate(GENERATORS[1:]):
        progress(done / (len(GENERATORS) - 1), f"Training the detector for {name}")
        if not workspace.cache.get(_paper_key(name)):
            workspace.cache.put(_paper_key(name), bundles.pack("rules", paper_detector(name)))


def _paper_key(generator: str) -> str:
    return cache_key("paper detector", generator)


@lru_cache(maxsize=len(GENERATORS))
def _opened(data: bytes) -> RuleModel:
    return bundles.unpack(data, "rules", RuleModel)
