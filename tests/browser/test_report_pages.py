"""A manager's report: one file that opens offline, can be signed, and prints whole on two pages."""

import re
from dataclasses import replace

import pytest

from driving import Visitor
from gridwhy.analysis.simulation import Feeder, Network, Protection, Recorder, ShortCircuit, record, simulate
from gridwhy.grid.demo import FAULT
from gridwhy.grid.reading import read_run
from gridwhy.grid.simulation import simulate as simulate_grid
from gridwhy.lines.simulate import record as line_record
from gridwhy.workspace.kinds import TITLES, kind_of
from gridwhy_dashboard.report.document import render
from pmu_examples import export, sine

LONG = "Riverside 110/20 kV substation, the northern switch room, second disturbance recorder " * 3
CAUSE = "The crew patrolled the whole stretch, and found a branch on the middle conductor near the river crossing. "
MODELS = {
    "grid": {"model": "locator", "baseline": "baseline"},
    "lines": {"model": "lines"},
    "table": {"model": "locator"},
}
# Whatever lies outside its sheet or over the footer, and how far the text had to shrink.
MEASURED = """() => {
    const parts = [...document.querySelectorAll(".content :is(h1, h2, p, li, dd, td, span, .plot)")];
    const outside = parts.filter((part) => {
        const sheet = part.closest(".sheet"), own = part.getBoundingClientRect();
        return own.bottom > sheet.querySelector("footer").getBoundingClientRect().top
            || own.right > sheet.getBoundingClientRect().right + 1;
    });
    const zooms = [...document.querySelectorAll(".content")].map((content) => content.currentCSSZoom);
    return { outside: outside.map((part) => part.textContent), zoom: Math.min(...zooms) };
}"""


def an_input(kind, tmp_path):
    if kind == "analysis":
        feeders = tuple(Feeder(f"Feeder {n} to the northern estate", 3 + n / 4, load_mva=1) for n in range(1, 25))
        fault = ShortCircuit("CG", feeders[3].name, 2, protection=Protection(dead_time=0.2))
        return record(simulate(Network("Large", 20, "solid", feeders), fault, 0.5), Recorder(per_cycle=32), "many bays")
    if kind == "oscillations":
        return read_run(export(tmp_path / "run.csv", turbine={2: sine(0.02, 2.2)}))
    if kind == "grid":
        return simulate_grid(FAULT)
    return line_record("arcing", 9) if kind == "lines" else (9.0, 1.5)


def decided(workspace, kind, tmp_path, name, reasons=()):
    versions = {role: workspace.models.in_use(used) for role, used in MODELS.get(kind, {}).items()}
    case = kind_of(kind).case(name, an_input(kind, tmp_path), workspace.models.load_all(versions))
    outcome = replace(case.decision.outcome, reasons=(*case.decision.outcome.reasons, *reasons))
    return workspace.decisions.get(workspace.decisions.record(case, versions, outcome))


@pytest.fixture
def printed(browser, workspace, tmp_path):
    """Opens a decision's report offline, and checks that all of it lies on two pages of either size."""
    reader = Visitor(browser, tmp_path.as_uri(), offline=True)

    def check(stored, name, least_zoom):
        (tmp_path / f"{name}.html").write_text(render(workspace, stored.id), encoding="utf-8")
        page = reader.open(f"/{name}.html")
        assert page.locator(".plot").count() == page.locator(".plot:has(.main-svg)").count() >= 2
        for paper in ("A4", "Letter"):
            pdf = page.pdf(format=paper, path=tmp_path / f"{name}-{paper}.pdf")
            assert len(re.findall(rb"/Type\s*/Page\b", pdf)) == 2
        page.emulate_media(media="print")
        measured = page.evaluate(MEASURED)
        assert not measured["outside"] and measured["zoom"] >= least_zoom
        page.emulate_media(media="null")
        return reader

    yield check
    reader.context.close()
    assert not reader.problems


@pytest.mark.parametrize("kind", TITLES)
def test_every_kind_says_all_that_a_signer_needs(workspace, printed, kind, tmp_path):
    reader = printed(stored := decided(workspace, kind, tmp_path, "North"), "plain", 0.9)
    happened, sure, action = reader.page.locator(".answers dd").all_inner_texts()
    assert happened == stored.outcome.sentence and sure and action
    for words in (
        "How often gridwhy is wrong",
        "Source",
        "No one has reviewed",
        "What the signer attests",
        "Signature",
    ):
        assert words in reader.text
    assert reader.page.locator(".headlines dd").count() and reader.page.locator("tbody tr").count()
    assert "What-if" not in reader.text and "✓" not in reader.text
    assert not reader.accessibility_faults()


@pytest.mark.parametrize("kind", TITLES)
def test_long_names_many_reasons_and_many_reviews_lose_nothing(workspace, printed, kind, tmp_path):
    reasons = [f"Channel {n} is clipped in the fault, so its current may be higher than it reads." for n in range(10)]
    stored = decided(workspace, kind, tmp_path, LONG, reasons)
    text = printed(stored, "doubted", 0.7).text
    assert all(words in text for words in (*reasons, LONG.strip()))

    for number in range(30):
        workspace.reviews.add(stored, f"Reviewer {number}", f"{number}: {CAUSE * 3}", f"tree contact {number}")
    text = printed(stored, "reviewed", 0.7).text
    assert all(f"{number}: {CAUSE}" in text for number in range(30))
    assert "Overridden by Reviewer 29" in text and "no longer applies" in text and "keep people away" in text
