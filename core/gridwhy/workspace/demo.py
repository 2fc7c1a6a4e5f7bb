"""The models that a new workspace starts with, and the two faults that it opens on. All are simulated."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gridwhy.progress import Progress, part, silent
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.tasks import task
from gridwhy.workspace.kinds.base import MODEL
from gridwhy.workspace.people import GRIDWHY, acting
from gridwhy.workspace.store.decisions import Batch, Entry
from gridwhy.workspace.store.models import ModelVersion


@dataclass(frozen=True)
class Role:
    kind: str
    part: str  # of the demo, which makes the role's first model
    name: str  # of that model


# These two parts make no model, so each serves as its own role.
EVENTS = "events"
RUN = "fault"
PARTS = {
    EVENTS: "relay records",
    "grid": "generator faults",
    RUN: "a generator fault",
    "lines": "line faults",
    "paper": "the paper's generator detector",
}
ROLES = {
    "baseline": Role("baseline", "grid", "Ten simulated generators"),
    "locator": Role("rules", "grid", "Fault locator"),
    "paper": Role("rules", "paper", "Paper's detector, G1"),
    "lines": Role("lines", "lines", "Simulated feeder"),
}
_RECORDS = 24
_KEPT_EVERY = 10  # samples, of a mismatch that is smoothed over a hundred
_NOTE = "The demo's, made from simulated data"


def missing(workspace: Workspace, roles: Iterable[str] = (*ROLES, EVENTS, RUN)) -> list[str]:
    """The parts of the demo that these roles still wait for."""
    waiting = (role for role in roles if not (original(workspace, role) or workspace.remembered.get(f"demo {role}")))
    return list(dict.fromkeys(ROLES[role].part if role in ROLES else role for role in waiting))


def original(workspace: Workspace, role: str) -> ModelVersion | None:
    """The demo's own model for a role, whichever is in use today."""
    return workspace.models.in_use(f"demo {role}")


def told_event(workspace: Workspace) -> str:
    """The id of the demo's latest analysis that places a fault on its line."""
    return workspace.database.value(
        "SELECT d.id FROM occurrences o JOIN decisions d ON d.number = o.decision WHERE o.demo AND o.kind = 'analysis'"
        " ORDER BY json_extract(numbers, '$.distance_km') IS NULL, happened DESC LIMIT 1"
    )


def told_run(workspace: Workspace) -> str:
    """The id of the demo's decision on its generator fault."""
    return workspace.database.value(
        "SELECT d.id FROM occurrences o JOIN decisions d ON d.number = o.decision WHERE o.demo AND o.kind = 'grid'"
    )


def told_mismatch(workspace: Workspace) -> tuple[list[float], dict[str, list[float]]]:
    """That run's times, and each generator's power mismatch in MW. They are kept, to be shown without the engine."""
    times, mismatches = json.loads(workspace.remembered.get(f"demo {RUN}") or "")
    return times, mismatches


@acting(GRIDWHY)
def ask(workspace: Workspace, which: str) -> str:
    """The key of the job that builds a part. One that stopped is left for the user to try again."""
    key = build.given(which).key
    if workspace.jobs.state(key).status in ("unknown", "done") and which in missing(workspace):
        workspace.jobs.submit(build.given(which), again=True)
    return key


@acting(GRIDWHY)
def submit_missing(workspace: Workspace, *roles: str) -> list[str]:
    """Ask for the parts that these roles wait for. Returns the jobs' keys."""
    return [workspace.jobs.submit(build.given(which), again=True) for which in missing(workspace, roles)]


@acting(GRIDWHY)
def in_use(workspace: Workspace, role: str, progress: Progress = silent) -> ModelVersion:
    """The model in use for a role, building the demo's if there is none."""
    while (version := workspace.models.in_use(role)) is None:
        workspace.jobs.do(build.given(ROLES[role].part), progress, again=True)
    return version


@task("Building the example models")
@acting(GRIDWHY)
def build(workspace: Workspace, progress: Progress, which: str) -> None:
    _BUILDERS[which](workspace, progress)


def _add_grid(workspace: Workspace, progress: Progress) -> None:
    from gridwhy.grid.demo import build

    _install(workspace, vars(build(progress)))


def _add_paper(workspace: Workspace, progress: Progress) -> None:
    from gridwhy.grid.demo import paper_demo

    _install(workspace, {"paper": paper_demo(progress)})


def _add_run(workspace: Workspace, progress: Progress) -> None:
    from gridwhy.grid.demo import FAULT
    from gridwhy.grid.dynamics import BASE_MVA
    from gridwhy.grid.simulation import simulate
    from gridwhy.workspace.kinds.grid import BASELINE, KIND

    if missing(workspace, ("baseline", "locator")):
        workspace.jobs.do(build.given("grid"), progress, again=True)
    roles = {MODEL: "locator", BASELINE: "baseline"}
    versions = {judge: version for judge, role in roles.items() if (version := original(workspace, role))}
    case = KIND.case(FAULT.title, simulate(FAULT), workspace.models.load_all(versions))
    entry = Entry(case.name, KIND.reading(case.input, case.judges), case.decision.outcome)
    kept = slice(case.input.samples(case.decision.settling), None, _KEPT_EVERY)
    mismatches = {
        one.generator: (BASE_MVA * one.mismatch[kept]).round(2).tolist()
        for one in case.decision.scored
        if one.mismatch is not None
    }
    with workspace.database.transaction():
        workspace.decisions.record_all(KIND, [entry], versions, Batch(demo=True))
        workspace.remembered.put(f"demo {RUN}", json.dumps([case.input.time[kept].round(2).tolist(), mismatches]))


def _add_classifier(workspace: Workspace, progress: Progress) -> None:
    from gridwhy.lines.demo import demo_model, demo_records
    from gridwhy.workspace.inbox.intake import add_demo

    model = demo_model(part(progress, 0, 0.95))
    records, labels = demo_records(_RECORDS)
    with workspace.database.transaction():
        versions = _install(workspace, {"lines": model})
        known = zip(add_demo(workspace, records, versions[0]), labels, strict=True)
        workspace.labels.say("label", known, "file", "the simulator")


def _add_events(workspace: Workspace, progress: Progress) -> None:
    from gridwhy.analysis.register import Register
    from gridwhy.analysis.simulation.demo import demo_records
    from gridwhy.workspace.inbox.intake import add_demo
    from gridwhy.workspace.inbox.register import Lines

    records, lines = demo_records()
    with workspace.database.transaction():
        Lines(workspace.database, demo=True).take(Register(lines))
        add_demo(workspace, records)
        workspace.remembered.put(f"demo {EVENTS}", "built")


_BUILDERS = {EVENTS: _add_events, "grid": _add_grid, RUN: _add_run, "lines": _add_classifier, "paper": _add_paper}


def _install(workspace: Workspace, models: Mapping[str, object]) -> list[ModelVersion]:
    versions = []
    with workspace.database.transaction():
        for role, model in models.items():
            versions.append(workspace.models.adopt(ROLES[role].kind, ROLES[role].name, model, _NOTE))
            workspace.models.approve(f"demo {role}", versions[-1])
            if workspace.models.in_use(role) is None:
                workspace.models.approve(role, versions[-1])
    return versions
