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
    headline,
    headlines,
    note,
    row,
    simulated_badge,
    stack,
)
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import File, Go, View, action, download, go, region

_LOOKS: dict[Verdict, tuple[str, Tone]] = {
    "reproduces": ("Reproduced", "good"),
    "partly reproduces": ("Partly reproduced", "info"),
    "does not reproduce": ("Not reproduced", "warning"),
    "inconclusive": ("Inconclusive", "plain"),
    "can't be tested": ("Can't be tested", "plain"),
}
_CLAIMS = {f"{paper.key}-{claim.key}": claim for paper in PAPERS.values() for claim in paper.claims}


def _work(query: Query) -> Work[reproduction.Measured]:
    return reproduction.work(query.integer("seed", 0), query.integer("seeds", reproduction.SEEDS))


def _measured(view: View) -> tuple[reproduction.Measured, bool]:
    """What was measured here, if it has been, and else what the release came with; and which of the two it is."""
    here = view.job(_work(view).key).result(reproduction.run)
    return here or reproduction.shipped(), here is not None


@shows(reproduction.run)
def _address(job: Job) -> Go:
    return go("/validation", tab="claims", seed=job.settings["seed"], seeds=job.settings["seeds"])


def _finding(view: View, claim: Claim) -> Finding:
    return examine(claim, _measured(view)[0].studies[claim.study.__name__] if claim.study else ())


def _seeds(measured: reproduction.Measured) -> str:
    first, last = measured.seeds[0], measured.seeds[-1]
    return f"seed {first}" if first == last else f"seeds {first} to {last}"


@region
def tab(view: View) -> Any:
    job, (measured, here) = view.job(_work(view).key), _measured(view)
    tally = Counter(_finding(view, claim).judgement.verdict for claim in _CLAIMS.values())
    numbers = (headline(str(tally[verdict]), words, tone=tone) for verdict, (words, tone) in _LOOKS.items())
    where = "here, by gridwhy" if here else "for release"
    said = (
        f"gridwhy is built on two research papers, which make {len(_CLAIMS)} claims. We tested all that we could, on "
        f"simulated data. Measured {where} {measured.version}, with {_seeds(measured)}."
    )
    opening = row(html.P(said, className="sentence"), simulated_badge())
    return [
        card(headlines(*numbers), opening, *_again(view, job)),
        job_panel(view, job.key, "Measuring the papers' claims") if job.status != "unknown" else None,
        *(_paper(view, paper, measured.studies) for paper in PAPERS.values()),
    ]


def _again(view: View, job: Job) -> list[Any]:
    settings = _work(view).settings
    fields = [
        number_field("seeds", "Seeds", settings["seeds"], width=80),
        number_field("seed", "First seed", settings["seed"], width=100),
        submit("Measure again", look="button", disabled=job.active),
        download_link("Download as CSV", measurements),
    ]
    method = note(
        "Each seed is a fresh draw of the data. Figures are means, with 95% intervals in brackets; a claim is "
        "inconclusive when its interval lies on both sides. Measuring takes a few minutes, in the background. "
        "By command: ",
        html.Code(f"gridwhy reproduce --seed {settings['seed']} --seeds {settings['seeds']}"),
    )
    return [form(measure, html.Div(fields, className="row", style={"alignItems": "flex-end"})), method]


def _paper(view: View, paper: Paper, results: Results) -> Any:
    overview = overview_chart(findings(paper, results), "The accuracies that it prints, and ours")
    listed = [_claim(view, f"{paper.key}-{claim.key}") for claim in paper.claims]
    return card(chart(overview) if overview else None, html.Div(listed, className="claims"), title=paper.title)


@region
def _claim(view: View, key: str) -> Any:
    claim = _CLAIMS[key]
    finding, opened = _finding(view, claim), view.flag(f"open.{key}")
    toggle = None
    if claim.assumptions:
        toggle = link("Hide" if opened else "Figures and assumptions", None, {f"open.{key}": None if opened else 1})
    summary = columns(
        html.Div([html.H3(claim.title), badge(*_LOOKS[finding.judgement.verdict])]),
        html.Div([note(f"The paper, {claim.where}"), html.P(claim.says)]),
        html.Div([note("What we found"), html.P(finding.judgement.sentence), toggle]),
        widths="3fr 4fr 5fr",
    )
    return html.Article([summary, *(_evidence(claim, finding) if opened else ())], **attributes(aria_label=claim.title))


def _evidence(claim: Claim, finding: Finding) -> list[Any]:
    parts: list[Any] = []
    if claim.measures:
        rows = [
            [one.label, found.text(one.digits, one.unit), "–" if one.paper is None else f"{one.paper:g}"]
            for one, found in zip(claim.measures, finding.estimates, strict=True)
        ]
        numbers = table(["Measure", "Mean (95% interval)", "The paper"], rows, label=claim.title, numeric=(1, 2))
        parts.append(columns(stack(*map(chart, finding_charts(finding))), numbers))
    for exhibit in finding.judgement.exhibits:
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
    """A row for each measure of each claim; one for a claim that has none."""
    measured, rows = _measured(view)[0], []
    for claim in _CLAIMS.values():
        finding = _finding(view, claim)
        figures: list[tuple[Any, ...]] = [
            (one.label, one.unit, one.paper, found.mean, found.low, found.high)
            for one, found in zip(claim.measures, finding.estimates, strict=True)
        ]
        told = (finding.judgement.sentence, _seeds(measured) if claim.study else "", measured.version)
        for own in figures or [("", "", None, None, None, None)]:
            rows.append((claim.title, finding.judgement.verdict, *own, *told))
    headings = ["claim", "verdict", "measure", "unit", "paper", "mean (simulated)", "low", "high"]
    headings += ["finding", "seeds", "version"]
    return File("claims.csv", table_bytes({name: [row[at] for row in rows] for at, name in enumerate(headings)}))
