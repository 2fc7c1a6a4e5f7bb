"""Generator runs in the workspace: judging files, calibrating on uploads, and judging simulated scenarios."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

from gridwhy.errors import Code, GridwhyError
from gridwhy.files import bundles
from gridwhy.grid.baseline import Baseline
from gridwhy.grid.calibration import calibrate
from gridwhy.grid.detect import Detection
from gridwhy.grid.oscillations.survey import Survey
from gridwhy.grid.pmu.columns import Mapped
from gridwhy.grid.pmu.names import Meaning
from gridwhy.grid.reading import Unread, all_read, read_together
from gridwhy.grid.runs import Run
from gridwhy.grid.simulation import GENERATORS, Scenario, simulate
from gridwhy.progress import Progress, part
from gridwhy.rules.model import RuleModel
from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.cache import cache_key
from gridwhy.workspace.jobs.tasks import task
from gridwhy.workspace.kinds import kind_of, oscillations
from gridwhy.workspace.kinds.base import MODEL, Case, Versions
from gridwhy.workspace.kinds.grid import BASELINE, KIND, RunCase
from gridwhy.workspace.notices import news
from gridwhy.workspace.store.decisions import Batch, Entry, StoredDecision
from gridwhy.workspace.store.log import Search
from gridwhy.workspace.store.models import ModelVersion

_MAPPED = "PMU column "


@dataclass(frozen=True)
class Judged:
    """One uploaded recording: its decision's id, or why it has none."""

    file: str
    decision: str = ""
    error: str = ""
    columns: dict[str, Meaning | None] = field(default_factory=dict)  # by label, where mapping them would help


def mapped_columns(workspace: Workspace) -> dict[str, Meaning]:
    return {label: Meaning(**json.loads(said)) for label, said in workspace.remembered.all(_MAPPED).items()}


def remember_columns(workspace: Workspace, columns: Mapped) -> None:
    with workspace.database.transaction():
        for label, meaning in columns.items():
            workspace.remembered.put(_MAPPED + label, json.dumps(asdict(meaning)), noted=("Mapped a column", label))


def judge_run(
    workspace: Workspace, run: Run, path: str, baseline: ModelVersion, model: ModelVersion
) -> tuple[str, Detection]:
    """Detect, and record the decision. Returns its id too."""
    versions = {MODEL: model, BASELINE: baseline}
    case = KIND.case(run.name, run, workspace.models.load_all(versions))
    return record_run(workspace, case, versions, path), case.decision


def survey_run(workspace: Workspace, run: Run, path: str) -> tuple[str, Survey]:
    case = oscillations.KIND.case(run.name, run, {})
    return record_run(workspace, case, {}, path), case.decision


def case_of(
    workspace: Workspace, run: Run, baseline: ModelVersion, model: ModelVersion
) -> tuple[Case[Run, Any, Any], Versions]:
    """A PMU export that the baseline doesn't fit is searched for oscillations."""
    versions = {MODEL: model, BASELINE: baseline}
    try:
        return KIND.case(run.name, run, workspace.models.load_all(versions)), versions
    except GridwhyError as error:
        if error.code != Code.BASELINE or not run.from_pmus:
            raise
    return oscillations.KIND.case(run.name, run, {}), {}


def record_run(
    workspace: Workspace, case: Case[Run, Any, Any], versions: Versions, path: str, arrived: bool | None = None
) -> str:
    """Returns the decision's id. An alarm or a sustained oscillation may be news."""
    found, reading = case.decision.summary(), KIND.reading(case.input, {})
    entry = Entry(case.name, reading, case.decision.outcome, path)
    with workspace.database.transaction():
        decision_id = workspace.decisions.record_all(kind_of(case.kind), [entry], versions, Batch())[0]
        if found.get("alarms") or found["oscillations"]:
            news.note(workspace.database, reading.input, reading.happened, arrived, decision_id)
    return decision_id


@task("Judging the runs")
def judge_upload(workspace: Workspace, progress: Progress, upload: str, baseline: int, model: int) -> list[Judged]:
    """One bad file doesn't stop the rest."""
    paths, results = workspace.uploads.files(upload), list[Judged]()
    versions = workspace.models.get(baseline, "baseline"), workspace.models.get(model, "rules")
    progress(0, "Reading the files")
    for run in read_together(paths, mapped_columns(workspace)):
        progress(len(results) / max(len(paths), len(results) + 1), f"Judging {run.name}")
        if isinstance(run, Unread):
            results.append(Judged(run.name, error=str(run.error), columns=run.columns))
            continue
        try:
            results.append(Judged(run.name, record_run(workspace, *case_of(workspace, run, *versions), run.name)))
        except GridwhyError as error:
            results.append(Judged(run.name, error=str(error)))
    return results


@task("Calibrating")
def calibrate_upload(workspace: Workspace, progress: Progress, upload: str, name: str, power_unit: str) -> int:
    """Learns a baseline from all the files, and puts it in use."""
    progress(0, "Reading the files")
    try:
        runs = all_read(read_together(workspace.uploads.files(upload), mapped_columns(workspace)))
    except GridwhyError as error:
        if error.code != Code.COLUMNS:
            raise
        raise GridwhyError(f"{error} To map them, first give one of these files to Upload runs.") from None
    baseline = calibrate(runs, power_unit=power_unit, progress=part(progress, 0.6, 1))
    with workspace.database.transaction():
        version = workspace.models.save("baseline", name, baseline)
        workspace.models.approve("baseline", version)
    return version.id


def recent_decisions(workspace: Workspace, most: int) -> list[StoredDecision]:
    found = [line for kind in (KIND, oscillations.KIND) for line in workspace.log.find(Search(kind=kind.id), size=most)]
    lines = sorted(found, key=lambda line: line.row["number"], reverse=True)[:most]
    named = {(line.row["id"], line.row["name"]): None for line in lines}
    return [replace(workspace.decisions.get(decision_id), name=name) for decision_id, name in named]


def simulator_models(workspace: Workspace) -> tuple[ModelVersion, ModelVersion]:
    """The locator in use, and the simulator's own baseline, whichever grid's is in use."""
    locator, baseline = workspace.models.in_use("locator"), demo.original(workspace, "baseline")
    if locator is None or baseline is None:
        raise GridwhyError("The demo's generator models are still being made. Try again in a moment.")
    return locator, baseline


def simulated_case(workspace: Workspace, scenario: Scenario) -> RunCase:
    return judged_scenario(scenario, *map(workspace.models.load, simulator_models(workspace)))


@lru_cache(maxsize=8)
def judged_scenario(scenario: Scenario, locator: RuleModel, baseline: Baseline) -> RunCase:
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
