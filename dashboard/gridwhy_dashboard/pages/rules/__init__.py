"""/rules: a rule base's lattice, its cases explained, the expert's workbench and its versions."""

from typing import Any

from gridwhy.rules.dataset import incomplete_notes
from gridwhy.rules.expert_table import read_model
from gridwhy_dashboard.components.controls import segments, upload
from gridwhy_dashboard.components.jobs import demo_panel
from gridwhy_dashboard.components.layout import heading, row, term
from gridwhy_dashboard.components.rule_models import chooser, chosen_version, marks
from gridwhy_dashboard.components.view import Go, Page, View, action, go, region
from gridwhy_dashboard.pages.rules import cases, editor, overview, versions
from gridwhy_dashboard.query import Query

TABS = {"lattice": "The rules", "cases": "Cases explained", "edit": "Edit", "versions": "Versions"}
_DRAW = {"lattice": overview.tab, "cases": cases.tab, "edit": editor.tab, "versions": versions.tab}


def layout(view: View) -> Any:
    lead = [
        "A ",
        term("belief rule base"),
        " is the expert's knowledge as if–then rules, tuned on data within the expert's bounds.",
    ]
    return [heading("Rules", lead, upload("Import rules", import_rules, accept=versions.RULE_FILES)), body(view)]


@region
def body(view: View) -> Any:
    version = chosen_version(view)
    if version is None:
        return demo_panel(view, "paper")
    tab = view.choice("tab", TABS)
    tabs = segments("tab", TABS, tab, label="Views of this rule base", tabs=True, page=None, sort=None)
    return [row(chooser(view, version, "tab"), *marks(view, version)), tabs, _DRAW[tab](view, version.id)]


@action
def import_rules(view: View, fields: Query) -> Go:
    """A model file or an expert table, as a rule base of its own."""
    path = view.workspace.uploads.files(fields.text("upload"))[0]
    model = read_model(path)
    version = view.workspace.models.adopt("rules", path.stem, model, f"From {path.name}")
    notes = incomplete_notes(model.base)
    return go(
        "/rules", model=version.id, say=" ".join([f"Imported {len(model.base)} rules as {version.title}.", *notes])
    )


PAGE = Page("/rules", "Rules", layout)
