"""The guided tour: six steps through the demo, each with its words, its charts and the way to its own page."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from dash import html

from gridwhy.grid.demo import FAULT
from gridwhy.grid.moment import telling_moment
from gridwhy.rules.comparison import standing
from gridwhy.studies.validation import trial
from gridwhy.workspace import demo
from gridwhy.workspace.grid_runs import simulated_case
from gridwhy.workspace.kinds.grid import RunCase
from gridwhy.workspace.kinds.lines import LineCase
from gridwhy_dashboard.features.evidence.figures import fusion_charts
from gridwhy_dashboard.features.evidence.story import fusion_sentence
from gridwhy_dashboard.features.grid.figures import timeline, topology
from gridwhy_dashboard.features.rules.figures.lattice import lattice_chart
from gridwhy_dashboard.features.validation.figures.errors import confusion_chart, referral_chart
from gridwhy_dashboard.report.telling import tell
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import link, segments
from gridwhy_dashboard.ui.figure import Chart
from gridwhy_dashboard.ui.jobs import demo_panel
from gridwhy_dashboard.ui.layout import card, columns, note, row, simulated_badge, term
from gridwhy_dashboard.ui.view import View


@dataclass(frozen=True)
class Step:
    title: str
    paragraphs: list[Any]
    charts: list[Chart]
    onward: html.A
    widths: str | None = None


def generator_case(view: View, *, healthy: bool = False) -> RunCase:
    return simulated_case(view.workspace, replace(FAULT, fault="healthy") if healthy else FAULT)


def line_case(view: View) -> tuple[str, LineCase]:
    decision_id = demo.disputed_record(view.workspace)
    return decision_id, view.workspace.decisions.case(decision_id)


def _grid_charts(case: RunCase) -> list[Chart]:
    generator, time = telling_moment(case.decision, None)
    return [timeline(case.decision, generator, time, live=False), topology(case.decision, generator, time).still()]


def _healthy(view: View) -> Step:
    case = generator_case(view, healthy=True)
    words = [
        [
            "Ten generators swing as loads come and go. gridwhy has learned each one's ",
            term("baseline"),
            " from healthy runs, and watches the power that it leaves unexplained.",
        ],
        html.Strong(case.decision.outcome.sentence),
    ]
    return Step(
        "A healthy grid", words, _grid_charts(case), link("Change the scenario", "/grid", fault="healthy"), "5fr 2fr"
    )


def _fault(view: View) -> Step:
    case = generator_case(view)
    words = [
        "The same run, with a small fault. It is hard to see in the swings, but one generator's power stops adding up.",
        html.Strong(case.decision.outcome.sentence),
    ]
    return Step("A fault begins", words, _grid_charts(case), link("Click any moment of it", "/grid"), "5fr 2fr")


def _why(view: View) -> Step:
    story = tell(generator_case(view))
    words = [
        [
            "The alarm comes from a ",
            term("belief rule base"),
            ", not a black box. It reads the generator's ",
            term("mismatch"),
            " and ",
            term("swing"),
            ", and only the nearest rules fire. Their ",
            term("belief", "beliefs"),
            " combine into a ",
            term("score"),
            ", and the score decides.",
        ],
        html.Strong(story.change),
    ]
    return Step("Why it alarmed", words, list(story.why[:2]), link("Try a what-if", "/grid"))


def _rules_kept(view: View) -> Step:
    version, model = _demo_model(view, "paper")
    kept, free = standing(model, model.base), standing(model, model.rivals["unconstrained"])
    words = [
        [
            "Training tunes the rules to data, but its ",
            term("search domain"),
            " stays within the expert's bounds, and each rule stays ",
            term("unimodal"),
            ".",
        ],
        html.Strong(
            f"Kept in bounds, {kept.dips} of {len(model.base)} rules contradict themselves, and {kept.accuracy:.1%} of "
            f"held-out cases are right. Trained freely, {free.dips} do, and {free.accuracy:.1%} are right."
        ),
    ]
    drawn = lattice_chart(model, rival=model.rivals["unconstrained"], compact=True).still()
    return Step("The expert's rules are kept", words, [drawn], link("Open the rules", "/rules", model=version))


def _conflict(view: View) -> Step:
    decision_id, case = line_case(view)
    fusion = case.decision.fusion
    words = [
        [
            "For a fault on a line, several ",
            term("witness", "witnesses"),
            " each spread their belief over the classes. Where one believes what another does not, they are in ",
            term("conflict"),
            ". It is shown hatched, not hidden.",
        ],
        html.Strong(fusion_sentence(fusion)),
    ]
    onward = link("Switch a source off", f"/decisions/{decision_id}")
    return Step("Where evidence conflicts", words, list(fusion_charts(fusion)), onward)


def _errors(view: View) -> Step:
    version, model = _demo_model(view, "lines")
    tried = trial(model)
    assert tried is not None  # a line model always keeps its held-out records
    wrong = ~tried.right
    words = [
        [
            "No model is always right. This one was tested on ",
            term("held-out"),
            " records. When it is unsure, or a record is unlike any it knows, it says “needs review”.",
        ],
        html.Strong(
            f"It was wrong on {wrong.sum()} of {len(wrong)} records, and would have sent "
            f"{(wrong & ~tried.accepted).sum()} of those to a person."
        ),
    ]
    drawn = [confusion_chart(tried, tried.own).still("Cells off the diagonal are errors."), referral_chart(tried)]
    return Step("Where the model errs", words, drawn, link("Open the errors", "/validation", model=version))


def _demo_model(view: View, role: str) -> tuple[int, Any]:
    version = demo.original(view.workspace, role)
    assert version is not None  # the tour waits for the demo
    return version.id, view.workspace.models.load(version)


_STEPS: dict[str, Callable[[View], Step]] = {
    "Healthy": _healthy,
    "Fault": _fault,
    "Why": _why,
    "The expert": _rules_kept,
    "Conflict": _conflict,
    "Errors": _errors,
}


def layout(view: View) -> Any:
    number, last = view.integer("tour", 1, 1, len(_STEPS)), len(_STEPS)
    names = {place: f"{place}. {name}" for place, name in enumerate(_STEPS, 1)}
    buttons = row(
        link("Back", None, look="button", tour=number - 1 or None),
        link("Next" if number < last else "Finish", None, look="primary", tour=number + 1 if number < last else None),
    )
    top = html.Div([segments("tour", names, number, label="Steps of the tour"), buttons], className="pager")
    if waiting := demo_panel(view, "locator", "lines", "paper"):
        return [top, *waiting]
    step = list(_STEPS.values())[number - 1](view)
    words = html.Div(
        [
            note(f"Step {number} of {last}"),
            html.H1(step.title),
            *map(html.P, step.paragraphs),
            row(step.onward, simulated_badge()),
        ],
        className="narration",
    )
    return [top, card(columns(words, columns(*map(chart, step.charts), widths=step.widths), widths="1fr 3fr"))]
