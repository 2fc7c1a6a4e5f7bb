"""The user's own runs on /grid: the baseline, uploads, and the list of what was judged."""

from textwrap import shorten
from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.grid.baseline import Baseline
from gridwhy.outcome import Outcome
from gridwhy.words import counted
from gridwhy.workspace import demo, grid_runs
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.people import Role
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy.workspace.store.models import ModelVersion
from gridwhy_dashboard.features.grid.columns import mapping_card
from gridwhy_dashboard.features.grid.panel import DETECTORS, as_paper
from gridwhy_dashboard.features.grid.scenario import AFRESH
from gridwhy_dashboard.features.grid.uploading import judge, only_decision_of, start
from gridwhy_dashboard.ui.controls import (
    TABLE_FILES,
    download_link,
    form,
    link,
    select,
    submit,
    text_field,
    upload,
)
from gridwhy_dashboard.ui.jobs import job_panel, shows
from gridwhy_dashboard.ui.layout import card, details, note, notice, row, simulated_badge, status_badge, term
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import File, Go, View, action, download, go, region

_RUN_FILES = f"{TABLE_FILES},.zip"
_QUIET = ("healthy", "no sustained oscillation")
_LONGEST_FINDING = 220
_RECENT, _RESULTS_AT_ONCE = 8, 25


def _last_calibration(view: View) -> tuple[str, str]:
    """The grid's name and power unit as typed, or else those of the user's own baseline in use."""
    version = demo.in_use(view.workspace, "baseline")
    own = version.id != getattr(demo.original(view.workspace, "baseline"), "id", None)
    usual = (version.name, view.workspace.models.load(version).units.get("power", "")) if own else ("", "")
    name, unit = view.get("grid_name"), view.get("power_unit")
    return usual[0] if name is None else name, usual[1] if unit is None else unit


@region
def baseline_card(view: View) -> Any:
    view.job(view.text("job"))  # a calibration that ends changes the baseline in use
    models, version = view.workspace.models, demo.in_use(view.workspace, "baseline")
    baseline: Baseline = models.load(version)
    known = f"Version {version.version}: {counted(len(baseline.generators), 'generator')}, "
    known += f"from {baseline.seconds:.0f} s of healthy running at {baseline.rate:.3g} Hz."
    name, unit = _last_calibration(view)
    others = {other.id: other.title for other in models.versions("baseline")}
    return card(
        html.Div([row(html.Strong(version.name), simulated_badge(baseline.simulated)), note(known)]),
        *(notice(doubt, "warning") for doubt in baseline.doubts),
        row(
            text_field("grid_name", "Grid's name", name, placeholder="My grid", width=128),
            text_field("power_unit", "Power unit", unit, placeholder="MW, pu…", width=96),
        ),
        upload(
            "Calibrate on healthy runs",
            start_calibration,
            accept=_RUN_FILES,
            many=True,
            look="primary" if baseline.simulated else "button",
        ),
        details(
            "Import, export or change",
            row(
                upload("Import a baseline", import_baseline, look="small"),
                download_link("Export", export_baseline, look="small", baseline=version.id),
            ),
            form(
                use_baseline,
                select("baseline", "Stored baselines", others, version.id),
                submit("Use this one", look="small"),
            ),
        ),
        title="1. Baseline",
        lead=html.Span(["Lost power is judged against the ", term("baseline"), " in use. Oscillations need none."]),
    )


@region
def runs_card(view: View) -> Any:
    view.job(view.text("job"))
    recent, chosen = grid_runs.recent_decisions(view.workspace, _RECENT), view.text("decision")
    items = [
        html.Li(
            [
                _open(one.name, one.id, current=one.id == chosen),
                note(
                    "Locator: " * _by_paper(view), one.outcome.headline + ", needs review" * bool(one.outcome.reasons)
                ),
            ]
        )
        for one in recent
    ]
    return card(
        upload("Upload runs", start_detection, accept=_RUN_FILES, many=True, look="primary"),
        html.Ul(items, className="recent-runs") if items else None,
        link("All of them, in the log", "/log", kind="grid") if len(items) == _RECENT else None,
        title="2. Runs",
    )


def _open(name: str, decision_id: str, current: bool = False) -> html.A:
    return link(name, None, AFRESH, decision=decision_id, current=current)


@region
def job_report(view: View) -> Any:
    if not (key := view.text("job")):
        return None
    job = view.job(key)
    if job.status != "done":
        return job_panel(view, key)
    if baseline := job.result(grid_runs.calibrate_upload):
        title = view.workspace.models.get(baseline).title
        return notice(
            f"Calibrated: “{title}” is now the baseline in use. Upload runs to judge them against it.", "good"
        )
    if (files := job.result(grid_runs.judge_upload)) is None:
        raise GridwhyError("That job is not about generator runs.")
    return None if only_decision(view) else [_batch(view, files), None if view.text("decision") else mapping_card(view)]


def only_decision(view: View) -> str | None:
    return only_decision_of(view.job(key)) if (key := view.text("job")) else None


@shows(grid_runs.judge_upload, grid_runs.calibrate_upload)
def _address(job: Job) -> Go:
    return go("/grid", source="runs", job=job.key)


def _finding(outcome: Outcome) -> list[Any]:
    said = outcome.reasons[0] if outcome.reasons else "" if outcome.verdict in _QUIET else outcome.sentence
    return [outcome.headline, note(shorten(said, _LONGEST_FINDING, placeholder="…")) if said else None]


def _by_paper(view: View) -> bool:
    return view.choice("detector", DETECTORS) == "paper"


def _outcome(view: View, stored: StoredDecision) -> Outcome:
    """That of the detector that is chosen."""
    if not _by_paper(view):
        return stored.outcome
    try:
        return as_paper(
            view.workspace.decisions.case(stored.id).input, grid_runs.paper_detectors(view.workspace)
        ).outcome
    except GridwhyError as error:
        return Outcome("not judged", "", (str(error),), {}, heading="not judged")


def _batch(view: View, files: list[grid_runs.Judged]) -> Any:
    """Files that failed come first, then those for review, then alarms."""
    judged = [(one, _outcome(view, view.workspace.decisions.get(one.decision))) for one in files if one.decision]
    judged.sort(key=lambda pair: (not pair[1].reasons, pair[1].verdict in _QUIET))
    rows: list[list[Any]] = [
        [one.file, one.error.removeprefix(one.file).lstrip(":, "), "Not judged"] for one in files if one.error
    ]
    rows += [
        [
            html.Span(_open(one.file, one.decision), className="unbroken"),
            _finding(outcome),
            status_badge(outcome.status),
        ]
        for one, outcome in judged
    ]
    first, pager = paging(view, len(rows), _RESULTS_AT_ONCE, "results")
    doubtful = sum(bool(outcome.reasons) for _, outcome in judged)
    summary = f"{len(judged)} of {len(rows)} judged, {doubtful} for review"
    dismiss = link("Dismiss", job=None, results=None, look="small")
    if view.text("decision"):
        return row(note(f"The last upload: {summary}."), link("List them", decision=None, look="small"), dismiss)
    listed = table(
        ("File", "The paper's verdict" if _by_paper(view) else "Verdict", "Status"),
        rows[first : first + _RESULTS_AT_ONCE],
        label="Uploaded runs",
    )
    return card(listed, pager if len(rows) > _RESULTS_AT_ONCE else None, title=summary, tools=dismiss)


@action(Role.REVIEWER)
def start_calibration(view: View, fields: Query) -> Go:
    name, unit = (text.strip() for text in _last_calibration(view))
    name = name or "My grid"
    return go(decision=None, job=start(view, grid_runs.calibrate_upload.given(fields.text("upload"), name, unit)).key)


@action(Role.REVIEWER)
def start_detection(view: View, fields: Query) -> Go:
    return judge(view, fields.text("upload"))


@action(Role.REVIEWER)
def import_baseline(view: View, fields: Query) -> Go:
    models = view.workspace.models
    return _use(view, models.import_file("baseline", view.workspace.uploads.small_file(fields.text("upload"))))


@action(Role.REVIEWER)
def use_baseline(view: View, fields: Query) -> Go:
    return _use(view, view.workspace.models.get(fields.integer("baseline", 0), "baseline"))


def _use(view: View, version: ModelVersion) -> Go:
    view.workspace.models.approve("baseline", version)
    return go(job=None, say=f"“{version.title}” is now the baseline in use.")


@download("grid-runs-export_baseline", Role.VIEWER)
def export_baseline(view: View) -> File:
    version = view.workspace.models.get(view.integer("baseline", 0), "baseline")
    return File(f"{version.name}.baseline", view.workspace.models.export(version))
