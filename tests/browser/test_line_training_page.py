"""The lines tab of /training, in Chromium."""

from gridwhy.lines.model.fused import LineModel
from gridwhy.workspace.folder import Workspace

TAB = "/training?tab=lines"


def test_train_compare_approve_export_and_import(visitor, server, tmp_path):
    page, models = visitor.open(TAB), Workspace(server.workspace).models
    assert page.locator(".plot").count() == 4
    assert not visitor.accessibility_faults()

    visitor.fill("Records", "48")
    visitor.click("Train")
    page.get_by_text("Of 48 simulated records").wait_for()
    assert models.in_use("lines").version == 1
    assert page.get_by_role("group", name="Line models").get_by_role("link").count() == 3

    visitor.click("Approve for use")
    page.get_by_text("now diagnoses new records").wait_for()
    assert models.in_use("lines").title == "Simulated feeder, version 2"

    visitor.download("Export").save_as(tmp_path / "feeder.gridwhy")
    assert len(LineModel.load(tmp_path / "feeder.gridwhy").training_index.names) == 48

    visitor.click("Simulated feeder, paper's method, version 1")
    assert "The SVM's search of 441 settings" in visitor.text
    visitor.upload("Import a model", tmp_path / "feeder.gridwhy")
    page.get_by_text("Of 48 simulated records").wait_for()

    (tmp_path / "cut.gridwhy").write_bytes((tmp_path / "feeder.gridwhy").read_bytes()[:5000])
    visitor.upload("Import a model", tmp_path / "cut.gridwhy")
    page.get_by_text("cut.gridwhy: the file is damaged").wait_for()
    assert len(models.versions("lines")) == 3


def test_a_run_can_be_cancelled_and_a_bad_setting_starts_none(visitor, server):
    page, models = visitor.open(TAB), Workspace(server.workspace).models
    before = len(models.versions("lines"))
    visitor.fill("Records", "3")
    visitor.click("Train")
    page.get_by_text("3 records are too few").wait_for()

    visitor.fill("Records", "2000")
    visitor.click("Train")
    page.get_by_role("progressbar", name="Training the line model").wait_for()
    visitor.click("Cancel")
    page.get_by_text("Cancelled.").wait_for()
    assert len(models.versions("lines")) == before


def test_the_inboxs_labels_train_a_model(visitor):
    page = visitor.open(f"{TAB}&source=inbox")
    assert "24 labelled records" in visitor.text
    visitor.click("Train")
    page.get_by_role("heading", name="Inbox labels, version 1").wait_for()
    assert "Of 24 simulated records" in visitor.text
