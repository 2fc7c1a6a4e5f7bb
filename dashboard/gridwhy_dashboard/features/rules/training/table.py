"""Turning an uploaded table into a rule base that is ready to train."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from gridwhy.errors import GridwhyError
from gridwhy.files.tables import Table, read_table
from gridwhy.rules.dataset import Dataset, input_columns, prepare
from gridwhy.rules.expert_table import read_model
from gridwhy.rules.history import TABLE_SETTINGS
from gridwhy.rules.model import RuleModel
from gridwhy.rules.training import check_trainable
from gridwhy_dashboard.features.rules.models import RULE_FILES, stored
from gridwhy_dashboard.ui.controls import TABLE_FILES, button, checkbox, link, select, text_field, upload
from gridwhy_dashboard.ui.layout import card, note, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go, region

DRAFT, UPLOADED = "draft", "file"
MOST_LISTED = 60


@lru_cache(maxsize=2)
def _read(path: Path) -> Table:
    """An upload's path holds the hash of its content, so it can be read once."""
    return read_table(path)


def _file(view: View, name: str) -> Path:
    return view.workspace.uploads.files(view.text(name))[0]


def _target(view: View, table: Table) -> str:
    return view.choice("t.target", table.columns, table.columns[-1])


def _inputs(view: View, table: Table) -> dict[int, bool]:
    """The columns that a draft could read, by place, and whether each is ticked."""
    usual, target = input_columns(table, _target(view, table)), _target(view, table)
    listed = [(at, column) for at, column in enumerate(table.columns[:MOST_LISTED]) if column != target]
    return {at: view.flag(f"t.use{at}", column in usual) for at, column in listed}


def _expert(view: View) -> RuleModel | None:
    source = view.text("t.start", DRAFT)
    if source in (DRAFT, UPLOADED):
        return read_model(_file(view, "t.expert")) if source == UPLOADED else None
    return stored(view, view.integer("t.start", 0))[1]


def _dataset(view: View) -> Dataset:
    table, expert = _read(_file(view, "table")), _expert(view)
    ticked = [] if expert else [table.columns[at] for at, used in _inputs(view, table).items() if used]
    if not expert and not ticked:
        raise GridwhyError("Tick at least one column as an input.")
    dataset = prepare(
        table,
        _target(view, table),
        expert,
        attributes=ticked,
        references=view.integer("t.references", 0, 2, 50) if view.text("t.references") else None,
        test=_read(_file(view, "t.test")) if view.text("t.test") else None,
        hold_out=True,
        skip_incomplete=view.flag("t.skip"),
    )
    check_trainable(dataset.model.expert, dataset.cases, TABLE_SETTINGS)
    return dataset


def table_setup(view: View) -> Any:
    return card(
        choices(view), preview(view), title="Train on your own table", tools=link("Cancel", "/training", look="small")
    )


@region
def choices(view: View) -> Any:
    table, source = _read(_file(view, "table")), view.text("t.start", DRAFT)
    starts = {DRAFT: "Draft them from the data"} | {
        str(each.id): each.title for each in view.workspace.models.newest("rules")
    }
    if view.text("t.expert"):
        starts[UPLOADED] = _file(view, "t.expert").name
    tested = (
        f"Tested on {_file(view, 't.test').name}."
        if view.text("t.test")
        else "Without one, a quarter of the table is held out."
    )
    drafting = []
    if source == DRAFT:
        counts = {"": "Automatic"} | {str(count): str(count) for count in range(2, 10)}
        drafting = [
            select("t.references", "Reference values for each input", counts, view.text("t.references"), width=240),
            *(checkbox(f"t.use{at}", table.columns[at], used) for at, used in _inputs(view, table).items()),
        ]
    return [
        note(f"{table.name} has {len(table):,} rows and {len(table.columns)} columns."),
        row(
            select("t.target", "Column to learn", table.columns, _target(view, table), width=240),
            select("t.start", "Starting rules", starts, source, width=280),
            upload("Upload an expert table", receive, accept=RULE_FILES, into="t.expert"),
        ),
        row(*drafting),
        row(upload("Upload a held-out table", receive, accept=TABLE_FILES, into="t.test"), note(tested)),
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
    ]


@region
def preview(view: View) -> Any:
    dataset = _dataset(view)
    size = f"{len(dataset.model.base):,} rules, and {len(dataset.cases):,} cases to train on."
    return [notice(" ".join([size, *dataset.notes])), row(button("Use this table", use_table, look="primary"))]


@action
def receive(view: View, fields: Query) -> Go:
    """Keep an upload in the address, once it has been read without error."""
    into, token = fields.choice("into", ("table", "t.expert", "t.test")), fields.text("upload")
    path = view.workspace.uploads.files(token)[0]
    (read_model if into == "t.expert" else _read)(path)
    if into == "table":
        return go("/training", table=token)
    return go(None, {into: token} | ({"t.start": UPLOADED} if into == "t.expert" else {}))


@action
def use_table(view: View, fields: Query) -> Go:
    path, dataset = _file(view, "table"), _dataset(view)
    said = " ".join([f"Cases from {path.name}.", *dataset.notes])[:500]
    models, name = view.workspace.models, view.text("t.name", path.stem)
    start = stored(view, view.integer("t.start", 0))[0] if view.text("t.start").isdecimal() else None
    if start and start.name == view.text("t.name"):  # only if someone says so is it another rule base's next version
        version = models.save("rules", name, dataset.model, said, based_on=start.id)
    else:
        version = models.start("rules", name, dataset.model, said)
    return go("/training", model=version.id, say=f"{version.title} is ready to train.")
