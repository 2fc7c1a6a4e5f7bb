"""Training a stored rule base as a job. The result stays in the cache until someone keeps it."""

from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.progress import Progress, part
from gridwhy.rules import comparison
from gridwhy.rules.history import Settings
from gridwhy.rules.model import RuleModel
from gridwhy.rules.training import check_trainable, train
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.queue import publish
from gridwhy.workspace.store.database import digest
from gridwhy.workspace.store.models import ModelVersion

TASK = "train rules"
LIVE_POINTS = 100


def submit(
    workspace: Workspace,
    version: ModelVersion,
    settings: Settings,
    freedom: float,
    reference_freedom: float | None,
    curve: bool,
) -> str:
    """The key of the job that trains this version on its own cases. What cannot be trained is refused at once."""
    model: RuleModel = workspace.models.load(version)
    if model.training is None:
        raise GridwhyError(f"{version.title} has no cases to train on. Upload a table for it.")
    check_trainable(model.expert, model.training, settings)
    model.constraints.with_freedom(freedom, reference_freedom)  # refuses one out of range
    job: dict[str, Any] = {"model": version.id, "settings": asdict(settings), "curve": curve}
    job |= {"freedom": freedom, "reference_freedom": reference_freedom}
    done = workspace.jobs.state(workspace.jobs.key(TASK, **job)).result
    evicted = bool(done) and any(workspace.cache.get(key) is None for key in done["trained"].values())
    return workspace.jobs.submit(TASK, again=evicted, **job)


def run(
    workspace: Workspace,
    progress: Progress,
    model: int,
    settings: dict[str, Any],
    freedom: float,
    reference_freedom: float | None,
    curve: bool,
) -> dict[str, Any]:
    start = workspace.models.load(workspace.models.get(model, "rules"))
    runs = 3 + curve * len(set(comparison.FREEDOMS) - {freedom})
    every = settings["generations"] // LIVE_POINTS + 1
    trained = train(
        start,
        start.training,
        Settings(**settings),
        constraints=start.constraints.with_freedom(freedom, reference_freedom),
        held_out=start.held_out,
        progress=part(progress, 0, 1 / runs),
        watch=lambda errors: publish({"every": every, "errors": errors[::every].tolist()}),
    )
    kept = {}
    for mode, result in comparison.in_every_mode(trained, part(progress, 1 / runs, 3 / runs)).items():
        data = bundles.pack("rules", result)
        kept[mode] = digest(data)
        workspace.cache.put(kept[mode], data)
    points = (
        comparison.freedom_curve(trained, comparison.FREEDOMS, reference_freedom, part(progress, 3 / runs, 1))
        if curve
        else {}
    )
    return {"trained": kept, "curve": [[level, asdict(result)] for level, result in points.items()]}


@lru_cache(maxsize=3)
def trained_model(workspace: Workspace, key: str) -> RuleModel:
    """The model that a finished job's result names."""
    data = workspace.cache.get(key)
    if data is None:
        raise GridwhyError("This run is no longer in the cache. Train again: the same settings give the same rules.")
    return bundles.unpack(data, "rules", RuleModel)


def keep(workspace: Workspace, start: ModelVersion, trained: RuleModel, note: str, name: str = "") -> ModelVersion:
    """Store a run as the next version of the rule base it started from, or under another name."""
    workspace.models.check_new_name(start, name)
    newest = workspace.models.versions("rules", start.name)[0]
    # Other runs from the same rules may have been kept since; only a person's edit must not be written over.
    same_rules = bundles.pack("rules", _starting_point(workspace.models.load(newest))) == bundles.pack(
        "rules", _starting_point(trained)
    )
    based_on = newest.id if same_rules else start.id
    return workspace.models.save("rules", name or start.name, trained, note, based_on=based_on)


def _starting_point(model: RuleModel) -> RuleModel:
    constraints = replace(model.constraints, freedom=0, reference_freedom=0)
    return RuleModel(model.expert, model.expert, constraints, model.threshold)
