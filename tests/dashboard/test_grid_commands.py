import pandas as pd
import pytest

from gridwhy.workspace import grid_runs
from gridwhy_dashboard.features.grid.story import tell
from gridwhy_dashboard.ui.query import Query


@pytest.fixture
def simulated(command, tmp_path):
    def make(name, *options):
        assert command("grid", "simulate", "--out", tmp_path / name, *options).status == 0
        return tmp_path / name

    return make


def test_the_seed_fixes_the_file(simulated):
    first, again, other = (simulated(f"{n}.csv", "--seed", seed).read_bytes() for n, seed in enumerate((1, 1, 2)))
    assert first == again != other


def test_simulate_calibrate_detect(workspace, command, simulated, tmp_path):
    healthy = [simulated(f"{seed}.csv", "--scenario", "healthy", "--seed", seed) for seed in (1, 2)]
    faulty = simulated("faulty.csv", "--generators", "g3", "--onset", 9)
    assert "G10" in command("grid", "calibrate", *healthy, "--out", tmp_path / "baseline").out
    arguments = ("grid", "detect", tmp_path / "absent.csv", faulty, "--baseline", tmp_path / "baseline", "--json")
    ran = command(*arguments)
    bad, good = ran.json()
    assert (ran.status, set(bad), len(ran.err.splitlines())) == (1, {"file", "error", "code"}, 1)
    assert [(alarm["generator"], 9.3 < alarm["time"] < 10) for alarm in good["alarms"]] == [("G3", True)]
    assert (good["status"], good["reasons"], good["simulated"]) == ("accepted", [], True)
    assert command(*arguments).json()[1]["decision_id"] == good["decision_id"]

    case = workspace.decisions.case(good["decision_id"])
    assert case.decision.outcome == workspace.decisions.get(good["decision_id"]).outcome
    assert (tell(case, Query()).outcome.verdict, tell(case, Query()).edits) == ("G3 faulty", {})
    edited = tell(case, Query({"t": "12", "if.0": "2"}))
    assert (edited.outcome.verdict, list(edited.edits)) == ("G3 at 12.00 s: healthy", ["mismatch"])


def test_a_failed_calibration_writes_nothing(command, simulated, tmp_path):
    frame = pd.read_csv(simulated("run.csv", "--scenario", "healthy"))
    frame.loc[900:, "G2_power"] -= 0.3
    frame.to_csv(tmp_path / "run.csv", index=False)
    ran = command("grid", "calibrate", tmp_path / "run.csv", "--out", tmp_path / "baseline")
    assert (ran.status, (tmp_path / "baseline").exists()) == (1, False)
    assert ran.err.startswith("run.csv: G2's power balance shifts by")


def test_other_generators_paper_detectors_are_cached(workspace, monkeypatch):
    monkeypatch.setattr(grid_runs, "GENERATORS", ("G1", "G2"))
    assert len(grid_runs.paper_detectors(workspace)) == 1
    workspace.jobs.do(grid_runs.train_paper_detectors.given())
    assert [model.base.attributes[0].name for model in grid_runs.paper_detectors(workspace)] == ["G1 angle", "G2 angle"]


def test_a_baseline_is_not_written_over_a_healthy_run(command, simulated):
    run = simulated("healthy.csv", "--scenario", "healthy")
    before = run.read_bytes()
    ran = command("grid", "calibrate", run, "--out", run)
    assert (ran.status, run.read_bytes()) == (1, before)
    assert "would replace" in ran.err
