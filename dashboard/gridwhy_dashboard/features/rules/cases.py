"""Any rule base's cases, each explained; and scoring a table of new ones."""

from dataclasses import replace
from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules import editing
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.effects import inputs_read
from gridwhy.rules.model import RuleModel
from gridwhy.words import capital
from gridwhy.workspace.kinds.base import MODEL
from gridwhy.workspace.kinds.table import KIND
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.rules.decision import RESET, decision_panel, workings_fold
from gridwhy_dashboard.features.rules.draft import read_draft
from gridwhy_dashboard.features.rules.models import stored
from gridwhy_dashboard.features.rules.scoring import own_rows
from gridwhy_dashboard.features.rules.story import WHAT_IF, what_if
from gridwhy_dashboard.features.rules.training.words import cases_named
from gridwhy_dashboard.ui.controls import button, link, segments
from gridwhy_dashboard.ui.layout import badge, card, note, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import Go, View, action, go, region

PAGE_SIZE = 10
MOST_COLUMNS = 8


@region
def tab(view: View, version_id: int) -> Any:
    _, model = stored(view, version_id)
    shown = [explained(view, version_id), listing(view, version_id) if model.evidence else None]
    return [own_rows(view, version_id), *shown] if view.text("scoring") else [*shown, own_rows(view, version_id)]


def _chosen(query: Query, model: RuleModel) -> tuple[int | None, Array]:
    """The case in the address, or else one that is worth a look; with no cases, the middle of the rule base."""
    cases = model.evidence
    if cases is None:
        return None, np.array(
            [each.value_at(np.array((len(each.references) - 1) / 2)) for each in model.base.attributes]
        )
    if query.get("case") is None:
        highest = np.flatnonzero(cases.targets >= np.quantile(cases.targets, 0.9))[:500]
        number = int(highest[np.argsort(cases.take(highest).errors(model.base))[len(highest) * 3 // 4]])
    else:
        number = query.integer("case", 0, 0, len(cases) - 1)
    return number, cases.inputs[number]


@region
def explained(view: View, version_id: int) -> Any:
    _, saved = stored(view, version_id)
    draft = read_draft(view, saved)
    model, (number, inputs) = draft.model, _chosen(view, draft.footing)
    case = what_if(model, inputs, view)
    panel = partial(
        decision_panel, view, model, case, simulated=model.simulated and number is not None, case_link="case"
    )
    if number is None or model.evidence is None:
        about: list[Any] = [
            note("This rule base has no cases, so these inputs are the middle of its range. Type your own.")
        ]
    else:
        target = model.evidence.targets[number]
        truth = model.judge.names[model.judge.expected(np.array([target]))[0]]
        measured = f" ({target:.3g})" if model.base.ordered and model.threshold is None else ""
        right = badge("Right", "good") if truth == case.decision.outcome.verdict else badge("Wrong", "error")
        about = [
            None if case.edits else right,
            note(f"Case {number + 1} of {cases_named(model)}. In truth: {truth}{measured}."),
        ]
    if draft.changes:
        alike = [(a.name, a.scale == "category" and a.labels) for a in saved.base.attributes] == [
            (a.name, a.scale == "category" and a.labels) for a in model.base.attributes
        ]
        before = f"Without them the verdict is {saved.explain(case.inputs).outcome.verdict}. " if alike else ""
        warning = notice([f"Shown with your unsaved edits. {before}", link("Back to the editor", None, tab="edit")])
        return [warning, *panel(row(*about)), workings_fold(view, model, case)]
    record = button("Record and report", record_case, look="small", model=version_id)
    return [*panel(row(*about, record)), workings_fold(view, model, case)]


@region
def listing(view: View, version_id: int) -> Any:
    _, saved = stored(view, version_id)
    draft = read_draft(view, saved)
    if (cases := draft.model.evidence) is None:
        return None
    judge = draft.model.judge
    verdicts, truths = judge.classify(cases.inputs), judge.expected(cases.targets)
    groups = {"all": np.arange(len(cases)), "wrong": np.flatnonzero(verdicts != truths)}
    effect = editing.effect(saved, draft.model) if draft.changes else None
    groups |= effect.groups if effect else {}
    among = view.text("among") if view.text("among") in groups else "all"
    names = {name: capital(name) for name in groups} | {"wrong": "Judged wrongly"}
    start, pager = paging(view, len(groups[among]), PAGE_SIZE)
    numbers = groups[among][start : start + PAGE_SIZE].tolist()
    scores, read = judge.base.predict(cases.inputs[numbers]).tolist(), inputs_read(judge.base)[:MOST_COLUMNS]
    attributes = [judge.base.attributes[at] for at in read]
    rows = [
        [
            link(f"Case {number + 1}", None, RESET, case=number),
            *map(_cell, attributes, cases.inputs[number, read].tolist()),
            judge.score_text(score) if isfinite(score) else "–",
            judge.names[verdicts[number]],
            [judge.names[truths[number]], " ", badge("Wrong", "error") if verdicts[number] != truths[number] else None],
        ]
        for number, score in zip(numbers, scores, strict=True)
    ]
    headings = [
        "Case",
        *(attribute.title for attribute in attributes),
        "Score" if judge.base.ordered else "Weight of the answer",
        "Verdict",
        "In truth",
    ]
    options = {key: f"{name} ({len(groups[key]):,})" for key, name in names.items()}
    shown = table(headings, rows, label="Cases", numeric=range(1, len(headings) - 2))
    tools = segments("among", options, among, label="Which cases", page=None)
    return card(shown, pager, title=f"The {cases_named(draft.model)}", tools=tools)


def _cell(attribute: Attribute, value: float) -> str:
    return replace(attribute, unit="").quantity(value) if isfinite(value) else "–"


@action(Role.REVIEWER)
def record_case(view: View, fields: Query) -> Go:
    """The real inputs are recorded; the what-if goes along in the address, where it stays marked."""
    version, model = stored(view, fields.integer("model", 0))
    number, inputs = _chosen(view, model)
    edits = {WHAT_IF + name: value for name, value in view.prefixed(WHAT_IF).items()}
    if number is None:
        inputs, edits = model.base.rows(what_if(model, inputs, view).inputs)[0], {}
    name = "Typed inputs" if number is None else f"{version.name}, case {number + 1}"
    case = KIND.case(name, inputs, {MODEL: model})
    outcome = replace(case.decision.outcome, simulated=model.simulated and number is not None)
    return go(f"/decisions/{view.workspace.decisions.record(case, {MODEL: version}, outcome)}", edits)
