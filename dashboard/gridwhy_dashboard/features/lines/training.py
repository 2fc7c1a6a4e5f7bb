"""The lines tab of /training: train a line model, see how it learned, compare runs, and approve one."""

from typing import Any, cast

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.lines import demo as line_demo
from gridwhy.lines.model.fused import KIND, LineModel
from gridwhy.lines.model.settings import Settings, parse_layers
from gridwhy.lines.recipes import RECIPES, Method
from gridwhy.lines.sources.dbn import Dbn
from gridwhy.studies.line_evaluation import held_out, slower_relays
from gridwhy.workspace import line_training
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.line_training import ROLE
from gridwhy.workspace.people import Role
from gridwhy.workspace.store.database import when
from gridwhy.workspace.store.models import ModelVersion
from gridwhy_dashboard.features.accounts.history import made_by
from gridwhy_dashboard.features.lines.figures import training as figures
from gridwhy_dashboard.ui import controls
from gridwhy_dashboard.ui.chart import charts
from gridwhy_dashboard.ui.controls import button, download_link, link, number_field, select
from gridwhy_dashboard.ui.jobs import demo_panel, job_panel, shows
from gridwhy_dashboard.ui.layout import (
    badge,
    card,
    details,
    facts,
    note,
    notice,
    row,
    simulated_badge,
    stack,
    term,
)
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import File, Go, View, action, download, go, region

_METHODS = {method: recipe.title for method, recipe in RECIPES.items()}
_SOURCES = {"simulated": "Simulated records", "inbox": "The inbox's labelled records"}
_KERNELS = {"rbf": "Radial basis", "linear": "Linear"}
_RUNS_AT_ONCE = 8


def tab(view: View) -> Any:
    return stack(new_run(view), runs(view))


@region
def new_run(view: View) -> Any:
    source, asked = view.choice("source", _SOURCES), view.prefixed("lines.")
    main = [select("method", "Method", _METHODS, asked.get("method", "best"), width=320)]
    if source == "simulated":
        main.append(number_field("records", "Records", asked.get("records", line_demo.RECORDS), width=100))
        lead, ready = "Ground faults of four kinds on a simulated 10 kV feeder, made afresh from the seed.", True
    else:
        lead, ready = _inbox_labels(view)
    main += [
        number_field("seed", "Seed", asked.get("seed", 0), width=100),
        controls.submit("Train", disabled=not ready),
    ]
    more = row(
        select("kernel", "SVM kernel", _KERNELS, asked.get("kernel", "rbf")),
        controls.text_field("layers", "DBN layers", asked.get("layers", ""), placeholder="The method's own"),
        number_field("features", "Features kept, by ANOVA", asked.get("features", ""), placeholder="All", width=170),
        controls.checkbox("pretrain", "Pre-train the DBN", asked.get("pretrain") != "0"),
    )
    return card(
        controls.form(start, row(*main), details("More settings", more), source=source),
        title="Train a line-fault model",
        lead=lead,
        tools=controls.segments("source", _SOURCES, source, label="What to train on"),
    )


def _inbox_labels(view: View) -> tuple[Any, bool]:
    counts = Inbox(view.workspace).trainable()
    if len(counts) < 2:
        return html.Span(["Label records of two classes or more ", link("in the inbox", "/lines"), " first."]), False
    listed = ", ".join(f"{label} {count:,}" for label, count in counts.items())
    return f"{sum(counts.values()):,} labelled records: {listed}.", True


@action(Role.REVIEWER)
def start(view: View, fields: Query) -> Go:
    settings = Settings(
        method=cast(Method, fields.choice("method", _METHODS)),
        seed=fields.integer("seed", 0),
        kernel="linear" if fields.choice("kernel", _KERNELS) == "linear" else "rbf",
        layers=parse_layers(fields.text("layers")),
        pretrain=fields.flag("pretrain", True),
        select=fields.integer("features", 1, 1) if fields.text("features") else None,
    )
    simulated = (
        fields.integer("records", line_demo.RECORDS) if fields.choice("source", _SOURCES) == "simulated" else None
    )
    key = line_training.submit(view.workspace, settings, simulated)
    names = ("method", "records", "seed", "kernel", "layers", "features", "pretrain")
    return go(None, {f"lines.{name}": fields.text(name) or None for name in names}, line_job=key, line_model=None)


@shows(line_training.run, in_background=True)
def _address(job: Job) -> Go:
    return go("/training", tab="lines", line_job=job.key)


@region
def runs(view: View) -> Any:
    """The chosen version; else the result of the run asked for; else the model in use."""
    models = view.workspace.models
    job = view.job(key) if (key := view.text("line_job")) else None
    if job and job.status == "done" and not job.does(line_training.run):
        raise GridwhyError("That job did not train a line model. Press Train to start one.")
    waiting = [job_panel(view, key, "Training the line model")] if job and job.status != "done" else []
    version: ModelVersion | None
    if view.text("line_model"):
        version = models.get(view.integer("line_model", 0), KIND)
    elif job:
        version = models.get(made, KIND) if (made := job.result(line_training.run)) else None
    else:
        version = models.in_use(ROLE)
        waiting = [] if version else demo_panel(view, ROLE)
    return stack(*waiting, *(_trained(view, version) if version else ()), _comparison(view, version))


def _trained(view: View, version: ModelVersion) -> list[Any]:
    model: LineModel = view.workspace.models.load(version)
    tested, curves, threshold = held_out(model), model.required(Dbn).curves, model.acceptance.threshold
    in_use = view.workspace.models.in_use(ROLE) == version
    numbers = {
        "Accuracy": f"{tested.scores.accuracy:.1%}",
        "Confident": f"{tested.accepted_share:.0%}",
        "Of those, right": "–" if tested.accepted_accuracy is None else f"{tested.accepted_accuracy:.1%}",
        term("Macro-F1"): f"{tested.scores.macro_f1:.2f}",
        term("Log-loss"): f"{tested.scores.log_loss:.2f}",
        "Confident from": "never" if threshold is None else f"{threshold:.1%}",
    }
    opening = card(
        html.P(tested.sentence, className="sentence"),
        *(notice(warning, "warning") for warning in model.warnings),
        facts(numbers, large=True),
        html.P(model.acceptance.promise()) if threshold else None,
        *map(note, slower_relays(model)),
        note(
            f"It reads {model.framing.cycles:.0f} cycles of {', '.join(model.framing.lanes)}. These ",
            term("held-out"),
            " predictions also set its threshold and each source's ",
            term("reliability"),
            ", so the figures lean a little high.",
        ),
        title=version.title,
        tools=[
            simulated_badge(version.simulated),
            badge("In use", "info") if in_use else button("Approve for use", approve, look="primary", model=version.id),
            link("Where it errs", "/validation", model=version.id, look="button"),
            download_link("Export", export, line_model=version.id),
        ],
    )
    drawn = [figures.sources_chart(model, tested), figures.search_chart(model.search)]
    drawn += [figures.pretraining_chart(curves, model.settings.hidden)] if curves.reconstruction.size else []
    return [opening, card(charts(*drawn, figures.tuning_chart(curves)), title="How it learned")]


def _comparison(view: View, shown: ModelVersion | None) -> Any:
    versions, in_use = view.workspace.models.versions(KIND), view.workspace.models.in_use(ROLE)
    first, pager = paging(view, len(versions), _RUNS_AT_ONCE, "line_page")
    listed, rows = versions[first : first + _RUNS_AT_ONCE], []
    for version in listed:
        found = line_training.summary(view.workspace, version)
        marks = [simulated_badge(version.simulated), " ", badge("In use", "info") if version == in_use else None]
        right = "–" if found["accepted_accuracy"] is None else f"{found['accepted_accuracy']:.1%}"
        rows.append(
            (
                [link(version.title, line_model=version.id), " ", *marks],
                [when(version.created), made_by(view.workspace, version)],
                *(found["method"], f"{found['records']:,}", f"{found['accuracy']:.1%}"),
                *(f"{found['macro_f1']:.2f}", f"{found['log_loss']:.2f}", f"{found['accepted_share']:.0%}", right),
            )
        )
    headings = (
        "Model",
        "Made",
        "Method",
        "Records",
        "Accuracy",
        "Macro-F1",
        "Log-loss",
        "Confident",
        "Of those, right",
    )
    current = listed.index(shown) if shown in listed else None
    return card(
        table(headings, rows, label="Line models", numeric=range(3, 9), current=current) if rows else note("None yet."),
        pager if len(versions) > _RUNS_AT_ONCE else None,
        title="Compare runs",
        lead="Each is scored on its own held-out records, so compare only those that learned from the same ones.",
        tools=controls.upload("Import a model", import_model),
    )


@action(Role.REVIEWER)
def approve(view: View, fields: Query) -> Go:
    version = view.workspace.models.get(fields.integer("model", 0), KIND)
    view.workspace.models.approve(ROLE, version)
    return go(say=f"{version.title} now diagnoses new records. Past decisions keep the model that made them.")


@action(Role.REVIEWER)
def import_model(view: View, fields: Query) -> Go:
    version = view.workspace.models.import_file(KIND, view.workspace.uploads.small_file(fields.text("upload")))
    return go(line_model=version.id, line_job=None, line_page=None, say=f"Imported {version.title}.")


@download("training-lines-export", Role.VIEWER)
def export(view: View) -> File:
    version = view.workspace.models.get(view.integer("line_model", 0), KIND)
    return File(f"{version.title}.gridwhy", view.workspace.models.export(version))
