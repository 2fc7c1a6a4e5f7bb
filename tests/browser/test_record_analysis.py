"""A protection engineer reads what happened in a record, asks why, and puts its device right."""

import pytest

from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox
from record_files import ground_fault, write_record


@pytest.fixture
def take(server):
    return lambda path: Intake(Workspace(server.workspace)).files([path])[0].record_id


def test_why_and_a_wiring_correction_with_its_undo(visitor, server, take, tmp_path):
    waves = ground_fault()[1]
    record = take(write_record(tmp_path / "a.cfg", waves | {"Vb": -waves["Vb"]}, device="Reversed"))
    inbox = Inbox(Workspace(server.workspace))
    visitor.open(f"/lines?record={record}")
    visitor.click("Why gridwhy says so")
    visitor.click("Limits and wiring")
    assert "phase A to earth" in visitor.text and "Vb is reversed" in visitor.text
    visitor.click("Which phases?")
    assert "Criterion (opens its rules)" in visitor.text
    assert not visitor.accessibility_faults()

    visitor.click("Reverse Vb")
    assert "Vb is reversed" not in visitor.text and "phase A to earth" in visitor.text
    assert [fix["channels"] for fix in inbox.devices.get(inbox.get(record).device).corrections] == [[4]]
    visitor.click("Undo")
    assert "Vb is reversed" in visitor.text
    assert not inbox.devices.get(inbox.get(record).device).corrections

    visitor.page.get_by_text("Correct a polarity or a ratio").click()
    visitor.click("Keep for this device")
    assert "Reverse Ia, Ib and Ic." in visitor.text
    visitor.click("Why gridwhy says so")
    visitor.click("Which phases?")
    visitor.page.locator('a[href*="criterion="]').first.click()
    assert "/rules" in visitor.settle().url and "Something went wrong" not in visitor.text


def test_a_missing_frequency_is_given_and_leads_back_to_the_record(visitor, take, tmp_path):
    path = write_record(tmp_path / "b.cfg", ground_fault(sag=0.7)[1], device="No frequency")
    path.write_text(path.read_text(encoding="utf-8").replace("\n50\n", "\n\n"), encoding="utf-8")
    record = take(path)
    visitor.open(f"/lines?record={record}")
    visitor.click("Give it")
    visitor.fill("System frequency", "50")
    visitor.click("Save for this device")
    assert record in visitor.page.url and "phase A to earth" in visitor.text


def test_a_double_click_zooms_out_and_leaves_the_cursor(visitor, take, tmp_path):
    record = take(write_record(tmp_path / "c.cfg", ground_fault(sag=0.6)[1]))
    page = visitor.open(f"/lines?record={record}&tab=viewer&v.a=30&v.zoom=10,60")
    page.locator(".plot .nsewdrag").first.dblclick(force=True, delay=40)
    page.wait_for_timeout(700)
    assert "v.zoom" not in visitor.settle().url and "v.a=30" in page.url
