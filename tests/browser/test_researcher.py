"""The researcher: each claim beside our measurement, with the assumptions and the command; and where a model errs."""

import csv

from playwright.sync_api import expect

from gridwhy.studies.reproduction import PAPERS
from gridwhy.workspace.folder import Workspace

SHOWN = {"reproduces": "Reproduced", "partly reproduces": "Partly reproduced", "does not reproduce": "Not reproduced"}


def test_each_claim_is_measured_over_seeds_and_the_command_gives_the_same(visitor, server, command):
    visitor.open("/validation")
    page = visitor.click("The papers' claims")
    assert "Measured for release" in visitor.text and "seeds 0 to 9" in visitor.text
    assert "The recordings are private" in visitor.text

    visitor.fill("Seeds", "2")
    visitor.click("Measure again")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Measured here, by")).to_be_visible(timeout=400_000)
    visitor.settle()
    assert "gridwhy reproduce --seed 0 --seeds 2" in visitor.text

    claims = command("reproduce", "--seeds", 2, "--json", "--workspace", server.workspace).json()["claims"]
    assert len(claims) == sum(len(paper.claims) for paper in PAPERS.values())
    for claim in claims:
        shown = page.get_by_role("article", name=claim["title"], exact=True).inner_text()
        assert claim["claim"] in shown
        assert claim["finding"] in shown
        assert SHOWN.get(claim["verdict"], claim["verdict"].capitalize()) in shown.splitlines()
        assert all(len(one["seeds"]) == 2 and one["low"] <= one["mean"] <= one["high"] for one in claim["measures"])

    rescue = page.get_by_role("article", name="Fusion rescues each source's errors")
    rescue.get_by_role("link", name="Figures and assumptions").click()
    visitor.settle()
    for words in ("The SVM says", "The DBN says", "Mean (95% interval)", "Ours are simulated"):
        assert words in rescue.inner_text()
    assert not visitor.accessibility_faults()

    rows = list(csv.DictReader(visitor.download("Download as CSV").path().read_text("utf-8-sig").splitlines()))
    assert [float(row["mean (simulated)"]) for row in rows if row["measure"]] == [
        m["mean"] for c in claims for m in c["measures"]
    ]
    assert {row["claim"] for row in rows} == {claim["title"] for claim in claims}


def test_a_cell_of_any_models_confusion_matrix_opens_its_cases(visitor, server):
    catalogue = Workspace(server.workspace).models
    page = visitor.open("/validation")
    for version in (*catalogue.versions("lines"), *catalogue.versions("rules")):
        page.get_by_label("Model").first.select_option(str(version.id))
        visitor.settle()
        cell = page.locator(".heatmap-label text").first
        count = cell.text_content()
        page.wait_for_timeout(400)  # or this click and the last make a double one
        cell.click(force=True)
        expect(page.get_by_text(f"{count} cases, the surest first")).to_be_visible()

        case = page.get_by_label("Cases", exact=True).get_by_role("link").nth(1)
        name = case.inner_text()
        case.click()
        expect(page.get_by_role("heading", name=f"{name}: truly")).to_be_visible()
    visitor.settle()
    assert not visitor.accessibility_faults()
