"""Each claim of both papers beside our measurement."""

from collections import Counter
from typing import Any

from dash import html

from gridwhy.files.export import table_bytes
from gridwhy.studies.claims import Claim, Example, Finding, Paper, Verdict, examine
from gridwhy.studies.reproduction import PAPERS, Results, findings
from gridwhy.workspace import reproduction
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.jobs.tasks import Work
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.evidence.figures import fusion_charts
from gridwhy_dashboard.features.validation.figures.claims import finding_charts, overview_chart, surface_chart
from gridwhy_dashboard.ui.chart import chart, charts
from gridwhy_dashboard.ui.controls import download_link, form, link, number_field, submit
from gridwhy_dashboard.ui.jobs import job_panel, shows
from gridwhy_dashboard.ui.layout import (
    Tone,
    attributes,
    badge,
    card,
    columns,
    note,
    row,
    simulated_badge,
    stack,
)
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import File, Go, View, action, download, go, region

_LOOKS: dict[Verdict, tuple[str, Tone, str]] = {  # the badge's mark and tone, and the words for a count of them
    "reproduces": ("✓", "good", "reproduced"),
    "partly reproduces": ("≈", "warning", "partly reproduced"),
    "does not reproduce": ("✕", "error", "not reproduced"),
    "inconclusive": ("?", "info", "inconclusive"),
    "can't be tested": ("–", "plain", "that can't be tested"),
}
_CLAIMS = {f"{paper.key}-{claim.key}": claim for paper in PAPERS.values() for claim in paper.claims}


def _work(query: Query) -> Work[reproduction.Measured]:
    return reproduction.work(query.integer("seed", 0), query.integer("seeds", reproduction.SEEDS))


def _results(view: View) -> Results | None:
    measured = view.job(_work(view).key).result(reproduction.run)
    return measured.studies if measured else None


@shows(reproduction.run)
def _address(job: Job) -> Go:
    return go("/validation", tab="claims", seed=job.settings["seed"], seeds=job.settings["seeds"])


def _finding(view: View, claim: Claim) -> Finding | None:
    """None for a claim whose study has not run."""
    if claim.study is None:
        return examine(claim, ())
    results = _results(view)
    return examine(claim, results[claim.study.__name__]) if results else None


@region
def tab(view: View) -> Any:
    settings, job, results = _work(view).settings, view.job(_work(view).key), _results(view)
    command = f"gridwhy reproduce --seed {settings['seed']} --seeds {settings['seeds']}"
    fields = [
        number_field("seeds", "Seeds", settings["seeds"], width=80),
        number_field("seed", "First seed", settings["seed"], width=100),
        submit("Measure the claims", look="button" if results else "primary", disabled=job.active),
        download_link("Download as CSV", measurements) if results else None,
    ]
    controls = html.Div(fields, className="row", style={"alignItems": "flex-end"})
    if results:
        tally = Counter(one.judgement.verdict for paper in PAPERS.values() for one in findings(paper, results))
        said = [f"{tally[verdict]} {words}" for verdict, (_, _, words) in _LOOKS.items() if tally[verdict]]
        sentence = f"Of the papers' {len(_CLAIMS)} claims: {', '.join(said)}."
    else:
        sentence = (
            f"The papers make {len(_CLAIMS)} claims, listed below. Measuring them takes a few minutes, once. "
            "It runs in the background, and carries on from where it stopped."
        )
    method = note(
        "Each seed draws new data and trains again. Figures are means, with 95% intervals over the seeds; a claim is "
        "inconclusive when its interval lies on both sides. The same run by command: ",
        html.Code(command),
    )
    return [
        card(row(html.P(sentence, className="sentence"), simulated_badge()), method, form(measure, controls)),
        job_panel(view, job.key, "Measuring the papers' claims") if job.status != "unknown" else None,
        *(_paper(view, paper, results) for paper in PAPERS.values()),
    ]


def _paper(view: View, paper: Paper, results: Any) -> Any:
    overview = overview_chart(findings(paper, results), "The accuracies that it prints, and ours") if results else None
    listed = [_claim(view, f"{paper.key}-{claim.key}") for claim in paper.claims]
    return card(chart(overview) if overview else None, html.Div(listed, className="claims"), title=paper.title)


@region
def _claim(view: View, key: str) -> Any:
    claim = _CLAIMS[key]
    finding, opened = _finding(view, claim), view.flag(f"open.{key}")
    if finding is None:
        verdict, measured = badge("Not measured yet"), html.P("–")
    else:
        mark, tone, _ = _LOOKS[finding.judgement.verdict]
        verdict, measured = (
            badge(f"{mark} {finding.judgement.verdict.capitalize()}", tone),
            html.P(finding.judgement.sentence),
        )
    toggle = None
    if claim.assumptions:
        toggle = link("Hide" if opened else "Figures and assumptions", None, {f"open.{key}": None if opened else 1})
    summary = columns(
        html.Div([html.H3(claim.title), verdict]),
        html.Div([note(f"The paper, {claim.where}"), html.P(claim.says)]),
        html.Div([note("Here"), measured, toggle]),
        widths="3fr 4fr 5fr",
    )
    return html.Article([summary, *(_evidence(claim, finding) if opened else ())], **attributes(aria_label=claim.title))


def _evidence(claim: Claim, finding: Finding | None) -> list[Any]:
    parts: list[Any] = []
    if finding and claim.measures:
        rows = [
            [one.label, found.text(one.digits, one.unit), "–" if one.paper is None else f"{one.paper:g}"]
            for one, found in zip(claim.measures, finding.estimates, strict=True)
        ]
        numbers = table(["Measure", "Mean (95% interval)", "The paper"], rows, label=claim.title, numeric=(1, 2))
        parts.append(columns(stack(*map(chart, finding_charts(finding))), numbers))
    for exhibit in finding.judgement.exhibits if finding else ():
        if isinstance(exhibit, Example):
            parts += [html.H4(exhibit.title), charts(*fusion_charts(exhibit.fusion))]
        else:
            parts.append(charts(surface_chart(exhibit)))
    return [*parts, html.H4("Assumptions"), html.Ul([html.Li(text) for text in claim.assumptions])]


@action(Role.REVIEWER)
def measure(view: View, fields: Query) -> Go:
    view.workspace.jobs.submit(work := _work(fields))
    return go(seed=work.settings["seed"], seeds=work.settings["seeds"])


@download("validation-claims-measurements", Role.VIEWER)
def measurements(view: View) -> File:
    rows = [
        (claim.title, finding.judgement.verdict, one.label, one.unit, one.paper, found.mean, found.low, found.high)
        for claim in _CLAIMS.values()
        if (finding := _finding(view, claim))
        for one, found in zip(claim.measures, finding.estimates, strict=True)
    ]
    headings = ("claim", "verdict", "measure", "unit", "paper", "mean (simulated)", "low", "high")
    return File("claims.csv", table_bytes({name: [row[at] for row in rows] for at, name in enumerate(headings)}))
