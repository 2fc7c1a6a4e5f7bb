"""Training a stored rule base as a job. The result stays in the cache until someone keeps it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.files.tables import Table, read_table
from gridwhy.progress import Progress, part
from gridwhy.rules import comparison, learning
from gridwhy.rules.dataset import Dataset, Kind, prepare
from gridwhy.rules.history import Settings
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.drafting import Drafting
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.training import check_trainable, train
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.queue import publish
from gridwhy.workspace.jobs.tasks import task
from gridwhy.workspace.store.database import digest
from gridwhy.workspace.store.models import ModelVersion

LIVE_POINTS = 100


@dataclass(frozen=True)
class Trained:
    models: dict[str, str]  # by mode: the key of the model in the cache
    curve: list[tuple[float, comparison.Standing]]  # at each freedom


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
    work = run.given(version.id, settings, freedom, reference_freedom, curve)
    done = workspace.jobs.state(work.key).result(run)
    evicted = done is not None and any(workspace.cache.get(key) is None for key in done.models.values())
    return workspace.jobs.submit(work, again=evicted)


@task("Training the rules")
def run(
    workspace: Workspace,
    progress: Progress,
    model: int,
    settings: Settings,
    freedom: float,
    reference_freedom: float | None,
    curve: bool,
) -> Trained:
    start = workspace.models.load(workspace.models.get(model, "rules"))
    fused, checks = isinstance(start.base, RuleSet), 0 if start.simulated else 2
    runs = 1 + checks + (not fused) * (2 + curve * len(set(comparison.FREEDOMS) - {freedom}))
    every = settings.generations // LIVE_POINTS + 1
    trained = train(
        start,
        start.training,
        settings,
        constraints=start.constraints.with_freedom(freedom, reference_freedom),
        held_out=start.held_out,
        progress=part(progress, 0, 1 / runs),
        watch=lambda errors: publish({"every": every, "errors": errors[::every].tolist()}),
    )
    if checks:  # the demo's rules have their own ways to doubt
        steps = part(progress, 1 / runs, (1 + checks) / runs)
        trained = learning.cross_checked(trained, start, settings, in_order=True, progress=steps)
    done, kept = (3 + checks) / runs, {}
    modes = {"adaptive": trained} if fused else comparison.in_every_mode(trained, part(progress, done - 2 / runs, done))
    for mode, result in modes.items():
        data = bundles.pack("rules", learning.like(result, trained))
        kept[mode] = digest(data)
        workspace.cache.put(kept[mode], data)
    if fused or not curve:
        return Trained(kept, [])
    points = comparison.freedom_curve(trained, comparison.FREEDOMS, reference_freedom, part(progress, done, 1))
    return Trained(kept, list(points.items()))


@dataclass(frozen=True)
class TableSetup:
    """How to read an uploaded table. The files are given by their tokens."""

    table: str
    target: str
    inputs: tuple[str, ...] = ()
    kind: Kind = "auto"
    test: str = ""
    skip_incomplete: bool = False
    weight: str = ""
    balanced: bool = False

    def dataset(self, workspace: Workspace, expert: RuleModel | None = None) -> Dataset:
        return prepare(
            uploaded_table(workspace, self.table),
            self.target,
            expert,
            attributes=self.inputs,
            kind=self.kind,
            test=uploaded_table(workspace, self.test) if self.test else None,
            hold_out=True,
            skip_incomplete=self.skip_incomplete,
            weight=self.weight,
            balanced=self.balanced,
        )


def uploaded_table(workspace: Workspace, token: str) -> Table:
    return _read(workspace.uploads.small_file(token))


@lru_cache(maxsize=2)
def _read(path: Path) -> Table:
    """An upload's path holds the hash of its content, so it can be read once."""
    return read_table(path)


@task("Drafting rules")
def draft(workspace: Workspace, progress: Progress, setup: TableSetup, choices: Drafting, name: str) -> int:
    """The id of the new rule base."""
    dataset = setup.dataset(workspace)
    said = " ".join([f"Drafted from {uploaded_table(workspace, setup.table).name}.", *dataset.notes])[:500]
    return workspace.models.start("rules", name, dataset.draft(choices, progress), said).id


@lru_cache(maxsize=3)
def trained_model(workspace: Workspace, key: str) -> RuleModel:
    """The model that a finished job's result names."""
    data = workspace.cache.get(key)
    if data is None:
        raise GridwhyError("This run is no longer in the cache. Train again: the same settings give the same rules.")
    return bundles.unpack(data, "rules", RuleModel)


def untrained(trained: RuleModel, start: RuleModel) -> RuleModel:
    """The rules that a run started from. No person stands behind a draft, so it keeps the doubts that it had earned."""
    model = replace(trained, base=trained.start, history=None, rivals={})
    return learning.like(model, start if start.drafted else RuleModel(model.base, model.base))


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
