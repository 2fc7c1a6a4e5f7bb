"""The stakeholder, the auditor and the manager, each from start to finish."""

import csv
import io
import re
import time
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import pytest
from playwright.sync_api import expect

from driving import Server, Visitor
from gridwhy.grid.demo import FAULT
from gridwhy.workspace import demo, grid_runs
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.kinds.table import KIND
from samples import disputed_record


def decision_of(kind, workspace):
    if kind == "grid":
        return grid_runs.record_simulated(workspace, FAULT)
    if kind == "analysis":
        return demo.told_event(workspace)
    if kind == "lines":
        return disputed_record(workspace)
    version, row = workspace.models.in_use("locator"), (9.0, 1.5)
    return workspace.decisions.record(
        KIND.case("a row", row, {"model": workspace.models.load(version)}), {"model": version}
    )


def test_the_very_first_start_shows_both_faults_and_builds_the_rest(browser, tmp_path):
    deadline = time.monotonic() + 400
    with Server(tmp_path / "new") as server:
        visitor = Visitor(browser, server.url)
        visitor.page.goto(server.url)
        expect(visitor.page.locator("#react-entry-point .verdict")).to_have_count(2, timeout=240_000)
        assert visitor.settle().locator(".plot .main-svg").count() >= 3
        while demo.missing(Workspace(server.workspace)):  # the rest follows unasked
            assert time.monotonic() < deadline
            time.sleep(0.2)
        assert "Building the example models" in visitor.open("/jobs").locator("main").inner_text()
        assert not visitor.problems
        visitor.context.close()


def test_a_stakeholder_sees_a_fault_explained_and_takes_the_tour_by_keyboard(visitor):
    page = visitor.open("/")
    assert "G1 faulty" in visitor.text
    assert page.locator(".verdict .simulated").count() == page.locator(".verdict svg").count() == 2
    visitor.click("Take the five-minute tour")
    titles = []
    for step in range(1, 8):
        titles.append(page.locator("h1").inner_text())
        assert f"Step {step} of 7" in visitor.text
        assert page.locator(".plot .main-svg").count()
        page.get_by_role("link", name="Next" if step < 7 else "Finish").press("Enter")
        visitor.settle()
    assert titles[0] == "A healthy grid" and titles[-1] == "Where it errs" and len(set(titles)) == 7
    assert page.locator(".verdict").count() == 2
    page.go_back()
    assert visitor.settle().locator("h1").inner_text() == titles[-1]


def test_an_auditor_replays_a_decision_after_a_retrain_and_a_restart(browser, workspace):
    with Server(workspace.path) as server:
        visitor = Visitor(browser, server.url)
        visitor.open("/grid")
        link = visitor.click("Record and report").url.removeprefix(server.url)
        visitor.fill("Your name", "Day shift")
        visitor.fill("Right verdict", "Meter test")
        visitor.click("Override")
        assert "An override needs the right verdict and a reason" in visitor.text
        visitor.fill("Reason", "Planned work on the meter")
        visitor.click("Override")
        visitor.context.close()

    old = workspace.models.in_use("locator")
    changed = replace(workspace.models.load(old), threshold=0.8)
    workspace.models.approve("locator", workspace.models.save("rules", old.name, changed))

    with Server(workspace.path) as server:
        visitor = Visitor(browser, server.url)
        visitor.open("/log")
        page = visitor.fill("Search", "planned work")
        assert page.locator("tbody tr").count() == 1
        sheet = openpyxl.load_workbook(io.BytesIO(visitor.download("Export xlsx").path().read_bytes())).active
        assert [row[0] for row in sheet.values] == ["decision_id", link[-16:]]
        page.locator("tbody a").click()
        assert visitor.settle().url.startswith(server.url + link)
        visitor.click("For an auditor")
        visitor.click("Replay")
        for said in ("Replayed: identical", "Overridden by Day shift", old.title, f"By {old.name}, version 2"):
            assert said in visitor.text
        assert not visitor.problems
        visitor.context.close()


def test_a_manager_downloads_the_report_of_the_verdict_on_the_page(server, visitor):
    visitor.open(f"/decisions/{decision_of('analysis', Workspace(server.workspace))}")
    verdict = visitor.page.locator(".verdict-name").first.text_content()
    assert f'"verdict-name">{verdict}<' in visitor.download("Download the report").path().read_text(encoding="utf-8")


def test_a_report_marks_what_if_inputs(server, visitor):
    visitor.open(f"/decisions/{decision_of('table', Workspace(server.workspace))}")
    visitor.fill("What if mismatch", "0,055")
    report = visitor.download("Download the report").path().read_text(encoding="utf-8")
    assert "these inputs were edited" in report
    assert re.search(r"mismatch: 9 σ → 0\.055 σ", report)
    assert "The recorded verdict is “faulty”" in report


def test_a_chart_downloads_as_svg_and_its_data_as_csv(visitor):
    visitor.open("/grid?fault=oscillation&why=source")
    title = "Each witness, and the result"
    assert ElementTree.parse(visitor.download(f"Download {title} as SVG").path()).getroot().tag.endswith("svg")
    rows = csv.DictReader(io.StringIO(visitor.download(f"Download {title} as CSV").path().read_text("utf-8-sig")))
    totals = {}
    for row in rows:
        totals[row["y"]] = totals.get(row["y"], 0) + float(row["x"])
    assert len(totals) > 3
    assert list(totals.values()) == pytest.approx([1] * len(totals), abs=1e-3)
