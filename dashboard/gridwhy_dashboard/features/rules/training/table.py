"""Turning an uploaded table into a rule base that is ready to train."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.files.tables import Table
from gridwhy.rules.dataset import NOT_INPUTS, Dataset, Kind, why_unused
from gridwhy.rules.expert_table.reading import read_model
from gridwhy.rules.history import TABLE_SETTINGS
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.drafting import Drafting
from gridwhy.rules.training import check_trainable
from gridwhy.workspace import rule_training
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.people import Role
from gridwhy.workspace.rule_training import TableSetup, uploaded_table
from gridwhy_dashboard.features.rules import whole
from gridwhy_dashboard.features.rules.models import RULE_FILES, marks, stored
from gridwhy_dashboard.ui.controls import TABLE_FILES, button, checkbox, link, select, text_field, upload
from gridwhy_dashboard.ui.jobs import job_panel, shows
from gridwhy_dashboard.ui.layout import card, details, note, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go, region

DRAFT, UPLOADED = "draft", "file"
MOST_LISTED = 60
_KINDS = {"auto": "Automatic", "classes": "Classes", "quantity": "A quantity"}


def _file(view: View, name: str) -> Path:
    return view.workspace.uploads.small_file(view.text(name))


def _table(view: View) -> Table:
    return uploaded_table(view.workspace, view.text("table"))


def _target(view: View, table: Table) -> str:
    usual = next((column for column in reversed(table.columns) if column.lower() not in NOT_INPUTS), table.columns[-1])
    return view.choice("t.target", table.columns, usual)


def _inputs(view: View, table: Table) -> dict[int, tuple[bool, str]]:
    """The columns that a draft could read, by place: whether each is ticked, and why it would not be by default."""
    others = (_target(view, table), view.text("t.weight"))
    reasons = {
        at: why_unused(table, column, others[0]) for at, column in enumerate(table.columns) if column not in others
    }
    return {at: (view.flag(f"t.use{at}", not why) if at < MOST_LISTED else not why, why) for at, why in reasons.items()}


def _expert(view: View) -> RuleModel | None:
    source = view.text("t.start", DRAFT)
    if source in (DRAFT, UPLOADED):
        return read_model(_file(view, "t.expert")) if source == UPLOADED else None
    return stored(view, view.integer("t.start", 0))[1]


def _setup(view: View) -> TableSetup:
    table, drafting = _table(view), view.text("t.start", DRAFT) == DRAFT
    ticked = tuple(table.columns[at] for at, (used, _) in _inputs(view, table).items() if used) if drafting else ()
    if drafting and not ticked:
        raise GridwhyError("Tick at least one column as an input.")
    kind, weight = cast(Kind, view.choice("t.kind", _KINDS)), view.choice("t.weight", ("", *table.columns))
    given = (view.text("t.test"), view.flag("t.skip"), weight, view.flag("t.balanced"))
    return TableSetup(view.text("table"), _target(view, table), ticked, kind, *given)


def _dataset(view: View, setup: TableSetup) -> Dataset:
    dataset = setup.dataset(view.workspace, _expert(view))
    if dataset.model:
        check_trainable(dataset.model.expert, dataset.cases, TABLE_SETTINGS)
    return dataset


def table_setup(view: View) -> Any:
    if view.text("drafting"):
        return drafted(view)
    return card(
        choices(view), preview(view), title="Train on your own table", tools=link("Cancel", "/training", look="small")
    )


@region
def choices(view: View) -> Any:
    table, source = _table(view), view.text("t.start", DRAFT)
    starts = {DRAFT: "Draft them from the data"} | {
        str(each.id): each.title for each in view.workspace.models.newest("rules")
    }
    if view.text("t.expert"):
        starts[UPLOADED] = _file(view, "t.expert").name
    tested: list[Any] = [note("Without one, a quarter of the table is held out.")]
    if view.text("t.test"):
        tested = [note(f"Tested on {_file(view, 't.test').name}."), link("Do without it", None, {"t.test": None})]
    inputs, drafting = [], []
    if source == DRAFT:
        inputs = [
            checkbox(f"t.use{at}", table.columns[at] + f" ({why})" * bool(why), used)
            for at, (used, why) in _inputs(view, table).items()
            if at < MOST_LISTED
        ]
        counts = {"": "Automatic"} | {str(count): str(count) for count in range(2, 10)}
        pairs = {"": "As they earn it"} | {str(count): str(count) for count in (0, 2, 5, 10, 20)}
        drafting = [
            select("t.kind", "A target of numbers holds", _KINDS, view.text("t.kind", "auto"), width=190),
            select("t.references", "Reference values for each input", counts, view.text("t.references"), width=210),
            select("t.pairs", "Rule bases on two inputs", pairs, view.text("t.pairs"), width=180),
            checkbox("t.ratios", "Try ratios and shares", view.flag("t.ratios", True)),
        ]
    weights = {"": "All alike"} | {column: column for column in table.columns[:MOST_LISTED]}
    return [
        note(f"{table.name} has {len(table):,} rows and {len(table.columns)} columns."),
        row(
            select("t.target", "Column to learn", table.columns, _target(view, table), width=240),
            select("t.start", "Starting rules", starts, source, width=280),
            upload("Upload an expert table", receive, accept=RULE_FILES, into="t.expert"),
        ),
        html.Div([note("Inputs"), row(*inputs)]) if inputs else None,
        row(upload("Upload a held-out table", receive, accept=TABLE_FILES, into="t.test"), *tested),
        row(
            text_field(
                "t.name",
                "Name for the rule base",
                view.get("t.name"),
                placeholder=Path(table.name).stem,
                width=240,
                lazy=True,
            ),
            checkbox("t.skip", "Skip incomplete rows", view.flag("t.skip")),
        ),
        details(
            "More choices",
            row(*drafting),
            row(
                select("t.weight", "How much each row counts", weights, view.text("t.weight"), width=190),
                checkbox("t.balanced", "Let each class count alike", view.flag("t.balanced")),
            ),
            opened=any(map(view.get, ("t.kind", "t.references", "t.pairs", "t.ratios", "t.weight", "t.balanced"))),
        ),
    ]


@region
def preview(view: View) -> Any:
    try:
        dataset = _dataset(view, _setup(view))
    except GridwhyError as error:  # the choices above put it right, so they must stay
        return notice(str(error), "error")
    cases = f"{len(dataset.cases):,} cases to train on."
    size = f"{dataset.model.base.size}, and {cases}" if dataset.model else f"There are {cases}"
    use = button("Use this table" if dataset.model else "Draft the rules", use_table, look="primary")
    return [notice(" ".join([size, *dataset.notes])), row(use)]


@region
def drafted(view: View) -> Any:
    key = view.text("drafting")
    back = link("Back to the choices", None, drafting=None, look="small")
    if (version_id := view.job(key).result(rule_training.draft)) is None:
        return [job_panel(view, key), row(back)]
    version, _ = stored(view, version_id)
    opening = link("Open these rules", "/rules", look="primary", model=version_id)
    title = row(html.H2(version.title), *marks(view, version))
    return [card(html.Div([title, row(back, opening)], className="pager")), whole.tab(view, version_id)]


@shows(rule_training.draft)
def _address(job: Job) -> Go:
    return go("/training", table=job.settings["setup"]["table"], drafting=job.key)


@action(Role.REVIEWER)
def receive(view: View, fields: Query) -> Go:
    """Keep an upload in the address, once it has been read without error."""
    into, token = fields.choice("into", ("table", "t.expert", "t.test")), fields.text("upload")
    if into == "t.expert":
        read_model(view.workspace.uploads.small_file(token))
    else:
        uploaded_table(view.workspace, token)
    if into == "t.test":
        _dataset(view, replace(_setup(view), test=token))
    if into == "table":
        return go("/training", table=token)
    return go(None, {into: token} | ({"t.start": UPLOADED} if into == "t.expert" else {}))


@action(Role.REVIEWER)
def use_table(view: View, fields: Query) -> Go:
    path, setup = _file(view, "table"), _setup(view)
    dataset = _dataset(view, setup)
    if dataset.model is None:
        counts = [view.integer(name, 0) if view.text(name) else None for name in ("t.references", "t.pairs")]
        asked = Drafting(counts[0], counts[1], view.flag("t.ratios", True))
        work = rule_training.draft.given(setup, asked, view.text("t.name", path.stem))
        return go(None, drafting=view.workspace.jobs.submit(work, again=True))
    said = " ".join([f"Cases from {path.name}.", *dataset.notes])[:500]
    models, name = view.workspace.models, view.text("t.name", path.stem)
    start = stored(view, view.integer("t.start", 0))[0] if view.text("t.start").isdecimal() else None
    if start and start.name == view.text("t.name"):  # only if someone says so is it another rule base's next version
        version = models.save("rules", name, dataset.model, said, based_on=start.id)
    else:
        version = models.start("rules", name, dataset.model, said)
    return go("/training", model=version.id, say=f"{version.title} is ready to train.")
