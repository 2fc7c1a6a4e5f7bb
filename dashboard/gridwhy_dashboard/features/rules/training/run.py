"""A finished run of rule training: compare it, replay its search, and approve it."""

from dataclasses import replace
from typing import Any

import numpy as np
from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.rules.comparison import contenders, standing
from gridwhy.rules.history import History
from gridwhy.rules.model import RuleModel
from gridwhy.rules.parameters import Layout, describe, rebuild
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.workspace import rule_training
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.rules.figures.lattice import lattice_chart
from gridwhy_dashboard.features.rules.figures.search import error_name, price_chart, runs_chart, search_chart
from gridwhy_dashboard.features.rules.models import approve, stored
from gridwhy_dashboard.features.rules.runs import moments_and_runs
from gridwhy_dashboard.features.rules.table import rule_table
from gridwhy_dashboard.features.rules.training.words import cases_named, fidelity, gain, promise, to_check
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import checkbox, form, link, select, slider, submit, text_field
from gridwhy_dashboard.ui.layout import card, columns, note, row, stack, term
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import Go, View, action, go, region

RUNS = {
    "expert": "Expert",
    "adaptive": "Within limits",
    "fixed": "Within limits, fixed search",
    "unconstrained": "Without limits",
}
MOST_PARAMETERS = 200


def _result(view: View, version_id: int, key: str) -> RuleModel:
    """The job's model in the chosen mode or, without a job, the stored one."""
    model = stored(view, version_id)[1]
    if key:
        job = view.workspace.jobs.state(key)
        if (done := job.result(rule_training.run)) is None or job.settings["model"] != version_id:
            raise GridwhyError("That run is not a finished training of this rule base. Train again.")
        runs = done.models
        model = rule_training.trained_model(
            view.workspace, runs.get(view.choice("pick", RUNS, "adaptive"), runs["adaptive"])
        )
    return model


def _trained(view: View, version_id: int, key: str) -> tuple[RuleModel, History]:
    model = _result(view, version_id, key)
    if model.history is None:
        raise GridwhyError("This rule base has not been trained.")
    return model, model.history


@region
def results(view: View, version_id: int, key: str) -> Any:
    if (model := _result(view, version_id, key)).tuned:
        return _fused_results(view, version_id, key, model)
    model, history = _trained(view, version_id, key)
    pick = view.choice("pick", RUNS, "adaptive") if key else history.settings.mode
    names = RUNS | ({"expert": "Draft"} if model.drafted else {})
    runs = {name: standing(model, base) for name, base in contenders(model).items()}
    done = view.workspace.jobs.state(key).result(rule_training.run)
    if done and done.curve:
        picture = price_chart(model, dict(done.curve))
    else:
        picture = runs_chart({names[name]: result for name, result in runs.items()}, error_name(model))
    rows = [
        [
            link(names[name], None, pick=name) if key else names[name],
            *(f"{result.error:.4g}", f"{result.accuracy:.1%}", f"{result.drift:.1%}", result.dips),
        ]
        for name, result in runs.items()
    ]
    headings = [f"On {cases_named(model)}", "Error", "Right", "Belief moved", "Rules that contradict themselves"]
    standings = table(headings, rows, label="The runs compared", numeric=(1, 2, 3, 4), current=list(runs).index(pick))
    opening = row(link("Open these rules", "/rules", look="small", model=version_id))
    ending = (
        _approval(view, version_id, key, f"{names[pick]}, freedom {model.constraints.freedom:g}") if key else opening
    )
    sentence = html.P(f"{gain(model)} {fidelity(model)}", className="sentence")
    lead = [
        "Training looks for each number within a range, its ",
        term("search domain"),
        ", which narrows as it learns. Drag the slider to replay the run.",
    ]
    return [
        card(sentence, columns(chart(picture), stack(standings, ending)), note(promise(model))),
        moments_and_runs(view, version_id) if not key else None,
        card(replay(view, version_id, key), title="How the search closed in", lead=lead),
        card(listing(view, version_id, key), title="Rules to check", lead=to_check(model)),
    ]


def _fused_results(view: View, version_id: int, key: str, model: RuleModel) -> list[Any]:
    sentence = html.P(f"{gain(model)} {fidelity(model)}", className="sentence")
    opening = row(link("Open these rules", "/rules", look="small", model=version_id))
    ending = (
        _approval(view, version_id, key, f"Fitted again, freedom {model.constraints.freedom:g}") if key else opening
    )
    return [
        card(sentence, note(promise(model)), ending),
        card(listing(view, version_id, key), title="Rules to check", lead=to_check(model)),
    ]


def _approval(view: View, version_id: int, key: str, said: str) -> html.Form:
    version, model = stored(view, version_id)
    return form(
        keep,
        row(text_field("note", "Note", said, width=300), text_field("name", "Name", version.name, width=230)),
        row(submit("Approve and put in use", use=1), submit("Save without using", look="button", use=0)),
        None
        if isinstance(model.base, RuleSet)
        else note("The marked row becomes a new version. Click another row's name to choose it instead."),
        model=version_id,
        run=key,
    )


@region
def replay(view: View, version_id: int, key: str) -> Any:
    model, history = _trained(view, version_id, key)
    last, layout = history.settings.generations, Layout.of(model.base)
    generation = round(min(max(view.number("generation", last), 0), last))
    moved = np.abs(history.best[-1] - history.best[0]) / np.maximum(history.bounds[1] - history.bounds[0], 1e-300)
    usual = int(np.argmax(np.abs(history.best[-1] - history.best[0])[layout.beliefs]))
    parameter = view.integer("parameter", usual, 0, len(moved) - 1)
    listed = sorted({*np.argsort(-moved, kind="stable")[:MOST_PARAMETERS].tolist(), parameter})
    then = replace(model, base=rebuild(model.expert, history.best[generation]))
    low, high = map(layout.rule_beliefs, history.domain(generation))
    rule = parameter // layout.grades if parameter < layout.beliefs.stop else None
    rival, shown = model.rivals.get("unconstrained"), view.flag("unconstrained")
    title = f"The rules at generation {generation}"
    lattice = lattice_chart(
        then, chosen=rule, rival=rival if shown else None, domain=(low, high), title=title, compact=True
    )
    return [
        row(
            slider("generation", "Generation", generation, 0, last, 1, width=440),
            select(
                "parameter", "Number to follow", {at: describe(model.base, at) for at in listed}, parameter, width=440
            ),
            checkbox("unconstrained", "Show the result without limits", shown) if rival else None,
        ),
        columns(chart(search_chart(model, history, parameter, generation)), chart(lattice)),
    ]


@region
def listing(view: View, version_id: int, key: str) -> Any:
    return rule_table(view, _result(view, version_id, key), None if key else version_id)


@action(Role.REVIEWER)
def keep(view: View, fields: Query) -> Go:
    version, start = stored(view, fields.integer("model", 0))
    model = _result(view, version.id, fields.text("run"))
    if view.text("pick") == "expert":
        model = rule_training.untrained(model, start)
    kept = rule_training.keep(view.workspace, version, model, fields.text("note"), fields.text("name"))
    return go("/rules", model=kept.id, say=approve(view, kept) if fields.flag("use") else f"Saved as {kept.title}.")
