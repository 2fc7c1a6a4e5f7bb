"""`gridwhy sample` writes what the walk-throughs read."""

from pathlib import Path

import pytest


def test_the_sample_records_give_the_faults_that_were_simulated(command, tmp_path):
    command("sample", "records", "--out", tmp_path / "sample")
    said = command("lines", "analyse", tmp_path / "sample/records", "--lines", tmp_path / "sample/lines.csv", "--json")
    found = {Path(each["file"]).stem: each for each in said.json()}
    assert len(found) == 15 and all(each["simulated"] for each in found.values())
    failed = found["Riverside failed reclose"]
    assert (failed["fault"], failed["reclose"], failed["status"]) == ("BC", "failed", "accepted")
    assert failed["distance_km"] == pytest.approx(5.1, abs=0.2)
    assert found["Northgate line fault, near end"]["event"] == found["Southgate line fault, far end"]["event"]


def test_the_sample_records_replace_nothing(command, tmp_path):
    (tmp_path / "lines.csv").write_text("mine")
    assert "Give a new folder" in command("sample", "records", "--out", tmp_path).err
    assert (tmp_path / "lines.csv").read_text() == "mine"


def test_the_sample_export_points_to_the_unit_that_was_forced(command, tmp_path):
    command("sample", "pmu", "--out", tmp_path / "export.csv")
    (found,) = command("grid", "oscillations", tmp_path / "export.csv", "--json").json()
    (one,) = found["oscillations"]
    assert (one["source"], one["control"], found["status"], found["simulated"]) == ("G4", "governor", "accepted", True)
    assert one["frequency_hz"] == pytest.approx(1.2, abs=0.02)
    assert one["start"] == pytest.approx(20, abs=1)
