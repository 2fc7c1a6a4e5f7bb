"""/rules: a rule base's lattice, its cases explained, the expert's workbench and its versions."""

from typing import Any

import dash
from dash import html

from gridwhy.rules.dataset import incomplete_notes
from gridwhy.rules.expert_table.reading import read_model
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.rules import cases, editor, overview, own_fusion, versions, whole
from gridwhy_dashboard.features.rules.criteria import criteria_page, criterion_notice, unstored_criterion
from gridwhy_dashboard.features.rules.models import RULE_FILES, chooser, chosen_version, marks, stored
from gridwhy_dashboard.features.rules.structure_forms import new_rules
from gridwhy_dashboard.features.rules.training.words import promise
from gridwhy_dashboard.ui.controls import link, segments, upload
from gridwhy_dashboard.ui.jobs import demo_panel
from gridwhy_dashboard.ui.layout import heading, row, term
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go, region

TABS = {"whole": "The whole model", "lattice": "The rules", "cases": "Cases explained", "edit": "Edit"}
TABS |= {"versions": "Versions"}
_DRAW = {"whole": whole.tab, "lattice": overview.tab, "cases": cases.tab, "edit": editor.tab, "versions": versions.tab}


@region
def layout(view: View) -> Any:
    if view.flag("criteria"):
        return criteria_page(view)
    if brief := unstored_criterion(view):
        return brief
    lead = ["The ", term("belief rule base", "if–then rules"), " behind each verdict, to read, test and change."]
    if task := view.choice("task", ("", "new", "fuse")):
        return [heading("Rules", lead), new_rules() if task == "new" else own_fusion.page(view)]
    tools = [
        link("Criteria", "/rules", look="button", criteria=1),
        upload("Import rules", import_rules, accept=RULE_FILES),
        link("Start from nothing", "/rules", look="button", task="new"),
        link("Fuse classifiers", "/rules", look="button", task="fuse"),
    ]
    if (version := chosen_version(view)) is None:
        return [heading("Rules", lead, *tools), *demo_panel(view, "paper")]
    tab = view.choice("tab", TABS, "whole" if isinstance(stored(view, version.id)[1].base, RuleSet) else "lattice")
    tabs = segments("tab", TABS, tab, label="Views of this rule base", tabs=True, page=None, sort=None)
    return [
        heading("Rules", lead, *tools),
        criterion_notice(view, version),
        html.Div([tabs, row(chooser(view, version, "tab"), *marks(view, version))], className="tabs-and-marks"),
        _DRAW[tab](view, version.id),
    ]


@action(Role.REVIEWER)
def import_rules(view: View, fields: Query) -> Go:
    """A model file or an expert table, as a rule base of its own."""
    path = view.workspace.uploads.small_file(fields.text("upload"))
    model, models = read_model(path), view.workspace.models
    version = models.equal("rules", model) or models.start("rules", path.stem, model, f"From {path.name}")
    notes = [*incomplete_notes(model.base), *[promise(model)] * (model.earned is not None)]
    return go("/rules", model=version.id, say=" ".join([f"Imported {model.base.size} as {version.title}.", *notes]))


dash.register_page(__name__, path="/rules", name="Rules", order=40)
