"""An expert editing a rule, and an expert approving a training run."""

import re

from playwright.sync_api import expect

from driving import Visitor
from gridwhy.rules.expert_table import read_model
from gridwhy.workspace.folder import Workspace
from rule_examples import WORKED_TABLE, ramp_table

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
    click_on(visitor, page.locator(".plot text", has_text=re.compile("^R18$")))
    assert "then R18 says" in visitor.text

    believe(visitor, 0.9, 0.9, 0, 0)
    assert "✗ Sum. The beliefs sum to 1.8" in visitor.text
    save(visitor, "too much belief")
    assert "Nothing was saved" in visitor.text
    believe(visitor, 0.6, 0, 0, 0.4)
    assert "✓ Sum" in visitor.text and "✗ Shape" in visitor.text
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
    assert verdict.text_content() == "faulty" and page.locator(".plot").count() == 4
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
    assert "/log" in page.url and "Scored 2 rows of rows.csv; 1 need review" in visitor.text
    visitor.click("rows.csv, line 2")
    assert "the rules put score at 0.314" in visitor.text


def test_an_expert_trains_on_a_table_and_approves_the_run(visitor, server, tmp_path):
    (tmp_path / "expert.csv").write_text(WORKED_TABLE)
    page = visitor.open("/training")
    visitor.upload("Train on your own table", ramp_table(tmp_path / "ramp.csv"))
    assert "drafted 49 rules" in visitor.text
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
    assert max(errors["Constrained"], errors["Fixed domain"], errors["Unconstrained"]) < errors["Expert"] / 2
    assert "At a bound" in visitor.text and "Never fired" in visitor.text
    page.get_by_role("slider").fill("7")
    visitor.settle()
    assert "The rules at generation 7" in visitor.text and not visitor.accessibility_faults()

    visitor.click("Fixed domain")
    visitor.click("Approve and put in use")
    models = Workspace(server.workspace).models
    assert models.in_use("rules").title == "ramp, version 2"
    assert models.load(models.in_use("rules")).history.settings.mode == "fixed"
