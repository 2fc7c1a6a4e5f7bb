"""Two people at one decision, and one person working through the inbox."""

from driving import Visitor
from gridwhy.grid.demo import FAULT
from gridwhy.workspace import demo, grid_runs
from gridwhy.workspace.folder import Workspace
from samples import disputed_record


def test_the_later_reviewer_sees_the_newer_review_and_keeps_what_was_typed(browser, server, visitor):
    workspace = Workspace(server.workspace)
    stored = workspace.decisions.get(demo.told_event(workspace))
    other = Visitor(browser, server.url)
    for tab, name, reason in ((visitor, "Night shift", "Looks right"), (other, "Day shift", "Found on feeder 3")):
        tab.open(f"/lines?record={stored.input}&tab=label")
        tab.fill("Your name", name)
        tab.fill("Reason", reason)
    other.fill("Right verdict", "Phase C to earth on Feeder 3")
    other.click("Override")
    assert other.page.get_by_label("Reason").first.input_value() == ""
    other.context.close()

    page = visitor.click("Accept")
    assert "Yours is not saved" in visitor.text
    assert page.locator(".verdict-name").first.inner_text() == "Phase C to earth on Feeder 3"
    assert page.get_by_label("Reason").first.input_value() == "Looks right"
    assert len(workspace.reviews.of(stored)) == 1
    visitor.click("Accept")
    assert "Confirmed by Night shift" in visitor.text


def test_a_new_class_does_not_linger_in_its_field(server, visitor):
    workspace = Workspace(server.workspace)
    record = workspace.decisions.get(disputed_record(workspace)).input
    page = visitor.open(f"/lines?record={record}&tab=label")
    visitor.fill("Or a new class", "bird")
    visitor.click("Save label")
    page.locator("select[name=label]").select_option("arcing")
    visitor.click("Save label")
    assert workspace.labels.get(record).value == "arcing"


def test_the_menu_brings_the_log_up_to_date(server, visitor):
    visitor.open("/log")
    assert "No decision yet" in visitor.text
    grid_runs.record_simulated(Workspace(server.workspace), FAULT)
    visitor.click("Log").get_by_text("1 on record").wait_for()
