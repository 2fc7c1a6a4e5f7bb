import zipfile
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest

from calling import Caller, in_process
from gridwhy.workspace import grid_runs
from gridwhy_dashboard.features.grid.story import tell
from gridwhy_dashboard.ui.query import Query
from pmu_examples import export, sine, step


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
    assert (edited.outcome.verdict, list(edited.edits)) == ("G3 at 12.00 s: healthy", ["gap"])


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


def test_oscillations_need_no_baseline_and_replay(workspace, command, tmp_path):
    with zipfile.ZipFile(tmp_path / "event.zip", "w") as archive:
        archive.write(export(tmp_path / "a.csv", turbine={1: sine(0.02, 0.7)}), "a.csv")
    found, absent = command("grid", "oscillations", tmp_path / "event.zip", tmp_path / "absent.csv", "--json").json()
    assert (found["file"], found["status"], "error" in absent) == (str(tmp_path / "event.zip"), "accepted", True)
    (one,) = found["oscillations"]
    assert (one["source"], one["beyond"], one["control"]) == ("G2", None, "governor")
    assert (one["frequency_hz"], one["start"]) == (pytest.approx(0.7, abs=0.005), pytest.approx(20, abs=1))
    stored = workspace.decisions.get(found["decision_id"])
    assert workspace.decisions.run_again(stored).decision.outcome == stored.outcome
    assert "grid oscillations" in command("grid", "detect", tmp_path / "a.csv").err


def test_an_export_serves_wherever_a_run_does(workspace, command, tmp_path):
    (tmp_path / "healthy").mkdir()
    for seed in (1, 2):
        export(tmp_path / "healthy" / f"{seed}.csv", seed, load=step(0.02))
    assert command("grid", "calibrate", tmp_path / "healthy", "--out", tmp_path / "baseline", "--use").status == 0
    run = export(tmp_path / "run.csv", 3, turbine={4: step(-0.06)}, field={0: sine(0.02, 0.5, 10)})
    (found,) = command("grid", "detect", run, "--json").json()
    assert (found["verdict"], found["power_unit"]) == ("0.50 Hz oscillation from G1's exciter; G5 faulty", "MW")


def test_the_simulator_forces_an_oscillation(workspace, command, simulated):
    run = simulated("run.csv", "--scenario", "oscillation", "--frequency", 0.6)
    (found,) = command("grid", "detect", run, "--json").json()
    assert (found["verdict"], found["alarms"]) == ("0.60 Hz oscillation from G1", [])


def test_a_zip_of_runs_is_listed_with_the_chosen_detectors_verdicts(workspace, simulated, tmp_path):
    with zipfile.ZipFile(tmp_path / "runs.zip", "w") as archive:
        for name in ("G1", "G4"):
            archive.write(simulated("run.csv", "--generators", name, "--onset", 8), f"{name}.csv")
    tab = Caller(in_process(workspace))
    tab.open("/grid?source=runs")
    tab.act("grid-runs-start_detection", upload=tab.upload({"runs.zip": (tmp_path / "runs.zip").read_bytes()})["token"])
    workspace.jobs.finish(parse_qs(urlsplit(tab.address).query)["job"][0])
    assert "G4's power output has been wrong" in tab.open(tab.address).text
    listed = tab.open(tab.address + "&detector=paper").text
    assert "The paper's verdict" in listed and "G4's power output has been wrong" not in listed


def test_a_long_run_is_stored_through_a_file_as_the_same_decision(workspace, command, simulated, monkeypatch):
    run = simulated("run.csv", "--onset", 8)
    with monkeypatch.context() as patched:
        patched.setattr("gridwhy.files.spool.MOST_IN_MEMORY", 1)
        first, again = (command("grid", "detect", run, "--json").json()[0]["decision_id"] for _ in range(2))
    stored = workspace.decisions.get(first)
    assert workspace.decisions.run_again(stored).decision.outcome == stored.outcome
    assert first == again == command("grid", "detect", run, "--json").json()[0]["decision_id"]
