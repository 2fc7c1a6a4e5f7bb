import csv

from calling import Caller, in_process
from gridwhy.grid.simulation import Scenario
from gridwhy.workspace import grid_runs
from gridwhy.workspace.folder import Workspace
from record_archive import review


def test_a_decision_is_reported_replayed_and_exported(command, workspace, tmp_path):
    stored = workspace.decisions.get(grid_runs.record_simulated(workspace, Scenario("abrupt", duration=10)))
    assert command("report", stored.id, "--out", tmp_path / "r.html").status == 0
    assert stored.input_hash in (tmp_path / "r.html").read_text(encoding="utf-8")
    replayed = command("replay", stored.id, "--json").json()
    assert (replayed["decision_id"], replayed["identical"], replayed["differences"]) == (stored.id, True, [])
    assert replayed["recorded"] == replayed["replayed"]
    assert command("log", "--find", stored.id, "--out", tmp_path / "log.csv").status == 0
    with (tmp_path / "log.csv").open(encoding="utf-8-sig") as stream:
        assert [row["verdict"] for row in csv.DictReader(stream)] == [stored.outcome.verdict]


def test_an_unknown_decision_gets_one_line_and_no_file(command, tmp_path):
    result = command("report", "nope", "--out", tmp_path / "r.html")
    assert (result.status, result.err) == (1, "This workspace has no decision 'nope'. Look for it in the log.\n")
    assert not (tmp_path / "r.html").exists()


def test_a_recorded_simulated_case_keeps_its_badge(workspace):
    tab = Caller(in_process(workspace))
    tab.open("/rules?tab=cases&if.0=0.1")
    tab.act("rules-cases-record_case", model=workspace.models.in_use("paper").id)
    assert "badge simulated" in tab.open(tab.address).text
    _, report = tab.download("handover-report", {"report_of": tab.path.rpartition("/")[2]})
    assert b"What-if report" in report and b'class="badge simulated"' in report


def test_a_runs_table_puts_a_review_before_gridwhys_status_and_advice(command, tmp_path):
    command("sample", "pmu", "--out", export := tmp_path / "pmu.csv")
    (found,) = command("grid", "oscillations", export, "--json").json()
    review(Workspace(), found["decision_id"])
    assert "Confirmed." in command("grid", "oscillations", export).out
    review(Workspace(), found["decision_id"], "A planned test")
    table = command("grid", "oscillations", export).out
    assert ("Overridden." in table, found["advice"] in table) == (True, False)
