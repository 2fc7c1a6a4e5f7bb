"""Any stored model on the cases that it was checked with."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from dash import html

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.lines.model.fused import LineModel
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.studies.validation import NO_ANSWER, Trial
from gridwhy.words import percent
from gridwhy.workspace.store.models import ModelVersion
from gridwhy_dashboard.features.evidence.figures import votes_chart
from gridwhy_dashboard.features.evidence.story import fusion_sentence
from gridwhy_dashboard.features.lines.figures.evidence import Sketch, sketches_chart
from gridwhy_dashboard.features.rules.figures.fused import fused_chart, shares_chart
from gridwhy_dashboard.features.rules.figures.trace import beliefs_chart, matches_chart
from gridwhy_dashboard.features.validation.figures.errors import calibration_chart, confusion_chart, referral_chart
from gridwhy_dashboard.features.validation.tallies import tally_numbers
from gridwhy_dashboard.report.track_record import caveat, tally, trial_of
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.chart import chart, charts
from gridwhy_dashboard.ui.controls import link, select
from gridwhy_dashboard.ui.fold import fold
from gridwhy_dashboard.ui.jobs import demo_panel
from gridwhy_dashboard.ui.layout import (
    card,
    columns,
    empty,
    facts,
    note,
    notice,
    row,
    simulated_badge,
    status_badge,
    term,
)
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import View, region

_PAGE = 8
_CASE = dict.fromkeys(("case", "page"))
_CELL = _CASE | dict.fromkeys(("truth", "said"))
_KINDS = {"lines": "Lines", "rules": "Rules"}


@region
def tab(view: View) -> Any:
    catalogue = view.workspace.models
    versions = {one.id: f"{label}: {one.title}" for kind, label in _KINDS.items() for one in catalogue.versions(kind)}
    first = catalogue.in_use("lines")
    if view.get("model") is None and first is None:
        return demo_panel(view, "lines")
    chosen = view.text("model", str(first.id) if first else "")
    return [row(select("model", "Model", versions, chosen, also=_CELL | {"by": None})), _model(view, chosen)]


def _opened(view: View, model_id: str) -> tuple[ModelVersion, Any, Trial | None]:
    version = view.workspace.models.get(int(model_id) if model_id.isdecimal() and len(model_id) < 12 else None)
    if version.kind not in _KINDS:
        raise GridwhyError(f"{version.title} is a baseline, which gives no verdicts. Choose a model from the list.")
    model = view.workspace.models.load(version)
    return version, model, trial_of(model)


def _tried(view: View, model_id: str) -> tuple[Any, Trial, str]:
    """The model, its trial, and whose verdicts the address asks for."""
    _, model, trial = _opened(view, model_id)
    if trial is None:
        raise GridwhyError("This model has no cases with known answers. Train it on a table first.")
    return model, trial, view.choice("by", trial.verdicts)


@region
def _model(view: View, model_id: str) -> Any:
    version, model, trial = _opened(view, model_id)
    if trial is None:
        train = link("Train it", "/training", look="primary", tab="rules", model=version.id)
        return empty("This rule table has met no cases yet", note("Train it on a table with known answers."), train)
    return [
        _headline(version, model, trial),
        card(columns(_errors(view, model_id), _cases(view, model_id), widths="5fr 6fr"), _case(view, model_id)),
        *(
            fold(view, name, title, partial(draw, view, model_id), lead=lead)
            for name, title, lead, draw in (
                ("sureness", "Does it know when it is unsure?", "What it claims, against what holds", _sureness),
                ("rivals", "Would something simpler do as well?", "Its parts and rivals, on the same cases", _rivals),
            )
        ),
    ]


def _headline(version: ModelVersion, model: Any, trial: Trial) -> Any:
    own = tally(model, trial, version.simulated)
    said = f"It is wrong on {own.wrong:,} of {own.cases:,} {own.name.lower()}."
    if own.wrong:
        said += f" It sends {own.wrong - own.slips:,} of those for review, and is confident of {own.slips:,}."
    title = row(html.H2(version.title), simulated_badge(version.simulated))
    warned = caveat(model, trial)
    warning = note(warned) if trial.held_out else notice(warned, "warning")
    return card(title, tally_numbers(own), html.P(said, className="sentence"), warning if warned else None)


@region
def _sureness(view: View, model_id: str) -> Any:
    _, trial, _ = _tried(view, model_id)
    numbers: dict[Any, str] = {term("Macro-F1"): f"{trial.macro_f1(trial.own):.2f}"}
    if trial.scored:
        numbers["Mean squared error"] = f"{np.mean((trial.stated - trial.observed) ** 2):.3g}"
    return [charts(calibration_chart(trial), referral_chart(trial)), facts(numbers)]


def _rate(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "–"


def _cell(view: View, trial: Trial) -> tuple[int | None, int | None]:
    truth, said = (
        view.integer(name, 0, 0, len(trial.classes) - 1) if view.text(name) else None for name in ("truth", "said")
    )
    return truth, said


@region
def _errors(view: View, model_id: str) -> Any:
    _, trial, by = _tried(view, model_id)
    rows = [
        [
            name,
            f"{rates.cases:,}",
            f"{_rate(rates.missed, rates.cases)} ({rates.missed:,})",
            f"{_rate(rates.false_alarms, rates.others)} ({rates.false_alarms:,})",
        ]
        for name, rates in zip(trial.classes, trial.error_rates(by), strict=True)
    ]
    if trial.scored and len(rows) == 2:
        del rows[0]  # the normal verdict's row would only mirror the alarm's
    return [
        chart(confusion_chart(trial, by, _cell(view, trial))),
        table(["Class", "Cases", "Missed", "False alarms"], rows, label="Errors by class", numeric=(1, 2, 3)),
        note("A miss is a case of the class called something else. A false alarm is another case called this."),
    ]


@region
def _cases(view: View, model_id: str) -> Any:
    model, trial, by = _tried(view, model_id)
    truth, said = _cell(view, trial)
    found = trial.cases(by, truth, said)
    options = {"": "Any"} | {str(number): name for number, name in enumerate(trial.classes)}
    what = "error" if truth is None and said is None else "case"
    filters = row(
        select("by", "Verdicts of", list(trial.verdicts), by, also=_CASE, width=200),
        select("truth", "Truth", options, truth, also=_CASE),
        select("said", "Verdict", options, said, also=_CASE),
    )
    counted = {0: f"No such {what}s", 1: f"One {what}"}.get(len(found), f"{len(found):,} {what}s, the surest first")
    title = row(html.H2(counted), link("Show all the errors", None, _CELL, look="small") if what == "case" else None)
    if not len(found):
        return [filters, title]
    start, pager = paging(view, len(found), _PAGE)
    shown, opened = found[start : start + _PAGE].tolist(), view.integer("case", int(found[0]))
    rows = [
        [
            link(_name(model, trial, case), None, {"show.case": None}, case=case),
            trial.classes[trial.truth[case]],
            "none" if (verdict := trial.verdicts[by][case]) == NO_ANSWER else trial.classes[verdict],
            status_badge("accepted" if trial.accepted[case] else "review"),
            f"{trial.stated[case]:.3g}" if trial.scored else percent(trial.stated[case]),
        ]
        for case in shown
    ]
    headings = ["Case", "Truth", "Verdict", "Status", "Score" if trial.scored else "How sure"]
    if by != trial.own:  # those two columns are of the whole model
        headings, rows = headings[:3], [cells[:3] for cells in rows]
    listed = table(
        headings, rows, label="Cases", numeric=(4,), current=shown.index(opened) if opened in shown else None
    )
    return [filters, title, listed, pager if len(found) > _PAGE else None]


def _name(model: Any, trial: Trial, case: int) -> str:
    if trial.inputs is None:
        return model.training_index.names[case]
    values = list(zip(model.base.attributes, trial.inputs[case], strict=True))
    named = (f"{each.name} {'missing' if np.isnan(value) else each.quantity(value)}" for each, value in values[:3])
    return ", ".join(named) + ", …" * (len(values) > 3)


@region
def _case(view: View, model_id: str) -> Any:
    """The chosen case; until one is chosen, the first of the list."""
    model, trial, by = _tried(view, model_id)
    listed = trial.cases(by, *_cell(view, trial))
    if view.get("case") is None and not len(listed):
        return None
    case = view.integer("case", int(listed[0]) if len(listed) else 0, 0, len(trial.truth) - 1)

    def content() -> Any:
        return _record(model, case) if trial.inputs is None else _row(model, trial.inputs[case])

    title = f"{_name(model, trial, case)}: truly {trial.classes[trial.truth[case]]}"
    chosen = any(view.text(name) for name in ("case", "truth", "said"))
    return html.Div(fold(view, "case", title, content, opened=chosen), role="status")


def _record(model: LineModel, case: int) -> list[Any]:
    fusion = model.fuse(model.held_out[:, case])
    label, waves = model.classes[model.training_index.labels[case]], model.training_index.sketches[case]
    sketch = Sketch(
        label, theme.class_colours(model.classes)[label], dict(zip(model.framing.lanes, waves, strict=False))
    )
    cycles = np.linspace(0, model.framing.cycles, waves.shape[1], endpoint=False)
    drawn = sketches_chart("The record", "As the model remembers it, scaled to its peak.", cycles, "cycles", [sketch])
    return [html.P(fusion_sentence(fusion)), charts(replace(drawn, wide=False), votes_chart(fusion))]


def _row(model: RuleModel, inputs: Array) -> list[Any]:
    decision, base = model.explain(inputs), model.base
    if decision.trace is None:
        return []
    if isinstance(base, RuleSet):
        drawn = (shares_chart(model, base, decision.trace), fused_chart(base, decision.trace))
    else:
        drawn = (beliefs_chart(model, decision.trace), matches_chart(base, decision.trace))
    return [html.P(decision.outcome.sentence), charts(*drawn)]


@region
def _rivals(view: View, model_id: str) -> Any:
    _, trial, by = _tried(view, model_id)
    rows = [
        [
            link(name, None, _CASE, by=name),
            f"{trial.accuracy(name):.1%}",
            f"{100 * (trial.accuracy(name) - trial.accuracy(trial.own)):+.1f}" if name != trial.own else "",
            "–" if (silent := int((trial.verdicts[name] == NO_ANSWER).sum())) else f"{trial.macro_f1(name):.2f}",
            f"{silent:,}" if silent else "",
        ]
        for name in trial.verdicts
    ]
    headings = ["Verdicts of", "Right", "Difference (points)", term("Macro-F1"), "No answer"]
    return table(headings, rows, label="Parts and rivals", numeric=(1, 2, 3, 4), current=list(trial.verdicts).index(by))
