"""How a generator detector's accuracy on single moments relates to its accuracy on whole runs."""

from collections.abc import Sequence
from typing import Any

from dash import html

from gridwhy.grid.detect import is_locator
from gridwhy.grid.scores import HOLD_S
from gridwhy.grid.trial import TriedRun, tried_runs
from gridwhy.rules.model import RuleModel
from gridwhy.words import counted
from gridwhy.workspace import demo
from gridwhy.workspace.rule_roles import role_of
from gridwhy_dashboard.features.rules.models import stored
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.fold import fold
from gridwhy_dashboard.ui.view import View, region

_PURPOSES = {
    "locator": "This is a fault locator: its rules find faulty generators on any grid, as they do in the tour.",
    "paper": "This is the published method's detector, kept to show what training can gain. It watches one simulated "
    "generator, G1, by its angle and speed.",
}


def purpose(view: View, model: RuleModel) -> Any:
    role, locator = role_of(view.workspace, model), view.workspace.models.in_use("locator")
    if role not in _PURPOSES:
        return None
    said: list[Any] = [_PURPOSES[role], " Each case is one generator at one moment." * model.simulated]
    if role == "paper" and locator:
        said += [
            " The tour, and the verdicts on your runs, use ",
            link("the fault locator", "/rules", model=locator.id),
            ".",
        ]
    return html.P(said)


@region
def moments_and_runs(view: View, version_id: int) -> Any:
    _, model = stored(view, version_id)
    baseline = demo.original(view.workspace, "baseline")
    if baseline is None or not model.simulated or not model.evidence or role_of(view.workspace, model) not in _PURPOSES:
        return None

    def measured() -> list[Any]:
        runs = tried_runs(model, view.workspace.models.load(baseline))
        return [html.P(on_moments(model)), html.P(on_runs(runs, is_locator(model)))]

    lead = (
        f"A moment is not a verdict. An alarm needs {HOLD_S:g} s of faulty moments in a row, so a stray wrong moment "
        "raises none, and a few missed ones only delay it."
    )
    return fold(view, "runs", "Right on moments, and right on runs", measured, lead=lead)


def on_moments(model: RuleModel) -> str:
    cases = model.evidence
    assert cases is not None
    said, faulty = model.judge.classify(cases.inputs) == 1, model.judge.expected(cases.targets) == 1
    false = (said & ~faulty).sum() or "none"
    return (
        f"Of {len(cases):,} simulated moments {'kept out of' if model.held_out else 'used in'} training, it missed "
        f"{(faulty & ~said).sum():,} of the {faulty.sum():,} faulty ones, and took {false} of the "
        f"{(~faulty).sum():,} healthy ones for faulty."
    )


def on_runs(runs: Sequence[TriedRun], locator: bool = True) -> str:
    right, judged = (
        sum(run.right for run in runs),
        "named exactly the faulty generators" if locator else "judged G1 rightly",
    )
    said = f"Of {len(runs)} whole simulated runs kept out of training, it {judged} in {right}."
    if right == len(runs):
        return said
    missed, blamed = sum(bool(run.missed) for run in runs), sum(bool(run.blamed) for run in runs)
    return (
        f"{said} It missed a fault in {counted(missed, 'run')}, and blamed a healthy generator in {blamed or 'none'}."
    )
