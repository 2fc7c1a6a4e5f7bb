"""An expert editing a rule, and an expert approving a training run."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from driving import Visitor
from gridwhy.files.tables import read_table
from gridwhy.rules.expert_table.reading import read_model
from gridwhy.workspace.folder import Workspace
from rule_examples import WORKED_TABLE, gas_frame, ramp_table

GRADES = ("healthy", "doubtful", "likely fault", "fault")


def believe(visitor, *beliefs):
    for grade, belief in zip(GRADES, beliefs, strict=True):
        visitor.fill(f"Belief in {grade}", str(belief))


def save(visitor, note):
    visitor.fill("What changed, and why", note)
    visitor.click("Save as a new version")


def click_on(visitor, mark):
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    visitor.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    visitor.page.wait_for_timeout(150)
    visitor.page.mouse.down()
    visitor.page.mouse.up()
    visitor.settle()


def test_an_expert_edits_a_rule(visitor, server, tmp_path):
    page = visitor.open("/rules")
    click_on(visitor, page.locator(".plot .barlayer .point").nth(17))
    chosen = [page.get_by_label(name).locator("option:checked").text_content() for name in ("angle is", "speed is")]
    assert chosen == ["high", "centre"]

    believe(visitor, 0.9, 0.9, 0, 0)
    assert "✗ Sum. The beliefs sum to 1.8" in visitor.text
    save(visitor, "too much belief")
    assert "Nothing was saved" in visitor.text
    believe(visitor, 0.6, 0, 0, 0.4)
    assert "✗ Sum" not in visitor.text and "✗ Shape" in visitor.text
    believe(visitor, 1, 0, 0, 0)
    visitor.fill("Upper bound on healthy", "0,8")
    assert "✗ Bounds" in visitor.text
    visitor.fill("Upper bound on healthy", "")
    assert re.search(r"\d+ cases? fixed, [1-9]\d* newly missed", visitor.text)
    assert not visitor.accessibility_faults()

    page.locator(".row", has_text="Newly missed:").get_by_role("link").first.click()
    visitor.settle()
    assert (
        "Without them the verdict is faulty" in visitor.text
        and page.locator(".verdict-name").text_content() == "healthy"
    )
    visitor.click("Back to the editor")
    visitor.click("Undo")
    assert "No edits yet" in visitor.text

    believe(visitor, 0, 0, 0.25, 0.75)
    page.get_by_label("Lock it in training").check()
    page.reload()
    visitor.settle()
    save(visitor, "<b>A high angle</b> is a fault")
    assert "<b>A high angle</b> is a fault" in visitor.text and "0, 0, 0.25, 0.75" in visitor.text
    visitor.download("Export xlsx").save_as(tmp_path / "rules.xlsx")
    exported = read_model(tmp_path / "rules.xlsx")
    assert (exported.base.beliefs[17].tolist(), exported.constraints.locked) == ([0, 0, 0.25, 0.75], (17,))

    visitor.click("Restore")
    visitor.upload("Import a table as the next version", tmp_path / "rules.xlsx")
    versions = Workspace(server.workspace).models.versions("rules", "Paper's detector, G1")
    assert [version.note for version in versions[:2]] == ["From rules.xlsx", "Restored version 1"]
    assert versions[1].hash == versions[-1].hash


def test_two_editors_do_not_overwrite_each_other(visitor, browser, server):
    models = Workspace(server.workspace).models
    other, address = Visitor(browser, server.url), f"/rules?model={models.in_use('locator').id}&tab=edit"
    for editor, rule, weight in ((visitor, 20, "0.61"), (other, 21, "0.62")):
        editor.open(f"{address}&rule={rule}")
        editor.fill("Rule weight", weight)
    save(other, "first")
    other.context.close()
    save(visitor, "second")
    assert "while you were editing" in visitor.text
    visitor.page.reload()
    visitor.settle()
    visitor.click("Carry the edits over to version 2")
    save(visitor, "second")
    assert models.load(models.versions("rules", "Fault locator")[0]).base.rule_weights[19:21].tolist() == [0.61, 0.62]


def test_a_case_follows_its_what_if(visitor):
    page = visitor.open("/rules?tab=cases")
    verdict = page.locator(".verdict-name")
    assert verdict.text_content() == "faulty" and page.locator(".plot").count() == 1
    visitor.click("Apply the smallest change")
    assert verdict.text_content() == "healthy" and "What-if: edited input" in visitor.text
    visitor.fill("What if G1 angle", "")
    assert "Needs review" in visitor.text and page.locator(".plot").count() == 0
    visitor.click("Back to the real inputs")
    visitor.click("Record and report")
    assert "/decisions/" in page.url and verdict.text_content() == "faulty"


def test_imported_rules_score_a_table_into_the_log(visitor, tmp_path):
    (tmp_path / "worked.csv").write_text(WORKED_TABLE)
    (tmp_path / "rows.csv").write_text("a;b\n0,25;0,6\n;1\n")
    page = visitor.open("/rules")
    visitor.upload("Import rules", tmp_path / "worked.csv")
    visitor.click("Cases explained")
    visitor.upload("Score a table", tmp_path / "rows.csv")
    expect(page.get_by_text("Scored 2 rows of rows.csv; 1 need review")).to_be_visible(timeout=60_000)
    visitor.download("Download the table with verdicts").save_as(tmp_path / "scored.csv")
    assert read_table(tmp_path / "scored.csv").texts("status") == ["accepted", "review"]
    visitor.click("See them in the log")
    visitor.click("rows.csv, line 2")
    assert "the rules put score at 0.314" in visitor.text


def test_an_expert_trains_on_a_table_and_approves_the_run(visitor, server, tmp_path):
    (tmp_path / "expert.csv").write_text(WORKED_TABLE)
    page = visitor.open("/training")
    visitor.upload("Train on your own table", ramp_table(tmp_path / "ramp.csv"))
    assert "225 cases to train on" in visitor.text
    visitor.upload("Upload an expert table", tmp_path / "expert.csv")
    assert "4 rules, and 225 cases to train on. Held out 75 of 300 rows" in visitor.text
    visitor.click("Use this table")

    visitor.fill("Generations", "10000")
    visitor.click("Train")
    expect(page.get_by_text("The error so far")).to_be_visible(timeout=60_000)
    visitor.click("Cancel")
    expect(page.get_by_text("Cancelled.")).to_be_visible(timeout=60_000)

    visitor.fill("Generations", "60")
    visitor.click("Train")
    expect(page.get_by_text("The price of trusting the expert")).to_be_visible(timeout=60_000)
    visitor.settle()
    rows = page.get_by_role("group", name="The runs compared").locator("tbody tr").all_inner_texts()
    errors = {row.split("\t")[0]: float(row.split("\t")[1]) for row in rows}
    assert (
        max(errors["Within limits"], errors["Within limits, fixed search"], errors["Without limits"])
        < errors["Expert"] / 2
    )
    assert "At a limit" in visitor.text and "Never applied" not in visitor.text
    page.get_by_role("slider").fill("7")
    visitor.settle()
    assert "The rules at generation 7" in visitor.text and not visitor.accessibility_faults()

    visitor.click("Within limits, fixed search")
    visitor.click("Approve and put in use")
    models = Workspace(server.workspace).models
    assert models.in_use("rules").title == "ramp, version 2"
    assert models.load(models.in_use("rules")).history.settings.mode == "fixed"


def test_a_table_is_drafted_explained_and_edited(visitor, server, tmp_path):
    X, y = gas_frame(0)
    X.assign(sample_id=np.arange(500) * 3, state=y).to_csv(tmp_path / "gases.csv", index=False)
    page = visitor.open("/training")
    visitor.upload("Train on your own table", tmp_path / "gases.csv")
    assert (
        not page.get_by_role("checkbox", name="sample_id").is_checked()
        and page.get_by_role("checkbox", name="cooling").is_checked()
    )
    visitor.upload("Upload a held-out table", tmp_path / "gases.csv")
    assert "it would test nothing" in visitor.text and "cases to train on" in visitor.text
    visitor.click("Draft the rules")
    expect(page.get_by_text("Which inputs matter")).to_be_visible(timeout=60_000)
    visitor.click("Open these rules")
    assert "The effect of C2H2" in visitor.text and not visitor.accessibility_faults()
    visitor.click("CH4/H2")
    assert "The rules on CH4/H2" in visitor.text

    visitor.click("Cases explained")
    verdict = page.locator(".verdict-name").text_content()
    assert "What speaks for it, and against" in visitor.text and not visitor.accessibility_faults()
    visitor.click("Apply the smallest change")
    assert page.locator(".verdict-name").text_content() != verdict
    visitor.fill("What if H2", "")
    assert "H2 is missing" in visitor.text
    assert page.locator(".verdict-name").text_content() in {f"Not sure, possibly “{name}”" for name in y}

    visitor.click("Edit")
    visitor.click("Add or remove")
    page.get_by_text("Inputs", exact=True).click()
    page.get_by_label("Input to remove").select_option(label="C2H2")
    visitor.click("Remove the input")
    broken = int(re.search(r"(\d+) broken", visitor.text)[1])
    visitor.click(f"all {broken}")
    assert f"of {broken}" in visitor.text and "Save or discard them first" in visitor.text
    visitor.click("Versions")
    visitor.download("Export CSV").save_as(tmp_path / "edited.csv")
    assert "C2H2" not in [each.name for each in read_model(tmp_path / "edited.csv").base.attributes]


def test_an_expert_starts_from_nothing(visitor, server):
    page = visitor.open("/rules")
    visitor.click("Start from nothing")
    visitor.fill("Name for the rule base", "Oil")
    visitor.fill("First input", "heat (C)")
    visitor.fill("First input's reference values", "cool = 40, hot = 90")
    visitor.fill("Answers", "fine = 0, bad = 1")
    visitor.click("Write the rules")
    visitor.fill("Belief in fine", "1")
    page.get_by_label("If heat is").select_option(label="hot")
    visitor.settle()
    visitor.fill("Belief in bad", "1")
    visitor.click("An input")
    page.get_by_text("Add or remove a reference value").click()
    visitor.fill("New reference value", "50")
    visitor.click("Add it")
    visitor.click("A rule")
    page.get_by_label("If heat is").select_option(label="hot")
    visitor.settle()
    visitor.fill("Rule weight", "0.5")
    visitor.click("Threshold")
    visitor.fill("Threshold", "0.4")
    save(visitor, "first rules")
    visitor.click("Use for scoring tables")
    models = Workspace(server.workspace).models
    model = models.load(models.in_use("rules"))
    assert np.allclose(model.base.beliefs, [[1, 0], [0.8, 0.2], [0, 1]]) and model.threshold == 0.4
    assert model.base.rule_weights.tolist() == [1, 1, 0.5] and model.base.attributes[0].unit == "C"

    visitor.click("Edit")
    visitor.click("Threshold")
    visitor.fill("Threshold", "")
    save(visitor, "no threshold")
    visitor.click("Use for scoring tables")
    assert models.load(models.in_use("rules")).threshold is None
    visitor.click("Restore")
    assert models.in_use("rules").version == 4 and models.load(models.in_use("rules")).threshold == 0.4


def test_a_lattice_of_three_inputs_shows_the_slice_that_it_names(visitor, tmp_path):
    rules = [f"{a},{b},{c},1,{1 - c},{c},{5 * c}" for a in (0, 1) for b in (0, 1) for c in (0, 1)]
    (tmp_path / "three.csv").write_text("\n".join(["a,b,c,weight,no=0,yes=1,training cases", *rules]))
    page = visitor.open("/rules")
    visitor.upload("Import rules", tmp_path / "three.csv")
    assert page.get_by_label("and c is").locator("option:checked").text_content() == "1"
    panels = page.evaluate("document.querySelector('.plot').data[0].hovertext")
    assert len(panels) == 4 and all("c is 1, then yes (100%)" in panel for panel in panels)


def test_own_classifiers_are_fused_on_the_page(visitor, tmp_path):
    generator = np.random.default_rng(0)
    truth = generator.integers(2, size=100)
    given = {
        f"{name}: arc": 1 / (1 + np.exp(2 - 4 * truth + 2 * generator.normal(size=100))) for name in ("svm", "net")
    }
    pd.DataFrame({"truth": np.array(["steady", "arc"])[truth], **given}).to_csv(tmp_path / "p.csv", index=False)
    visitor.open("/rules")
    visitor.click("Fuse classifiers")
    visitor.upload("Upload probabilities", tmp_path / "p.csv")
    assert "Murphy's rule" in visitor.text and "Taken together" in visitor.text
    assert not visitor.accessibility_faults()
    visitor.download("Download the table with verdicts").save_as(tmp_path / "fused.csv")
    assert len(read_table(tmp_path / "fused.csv").texts("verdict")) == 100
