import numpy as np
import pytest

import gridwhy
from gridwhy.rules.constraints import has_dip
from gridwhy.workspace.folder import Workspace
from rule_examples import WORKED_TABLE, ramp_table


@pytest.fixture
def expert(tmp_path):
    (tmp_path / "expert.csv").write_text(WORKED_TABLE)
    return tmp_path / "expert.csv"


def test_each_row_is_scored_recorded_once_and_replays(command, expert, tmp_path):
    (tmp_path / "rows.csv").write_text("B,note,A\n0.6,x,0.25\n,x,0.25\n0.6,x,50\n")
    first, again = (
        command("rules", "predict", tmp_path / "rows.csv", "--model", expert, "--json").json() for _ in range(2)
    )
    assert first == again
    assert [row["status"] for row in first] == ["accepted", "review", "review"]
    assert first[0]["score"] == pytest.approx(0.314149, abs=1e-6) and first[1]["score"] is None
    assert list(first[0]["beliefs"].values()) == pytest.approx([0.512084, 0.347535, 0.140381], abs=1e-6)
    decisions = Workspace().decisions
    for row in first:
        stored = decisions.get(row["decision_id"])
        assert decisions.run_again(stored).decision.outcome == stored.outcome
    assert stored.name == "rows.csv, line 4"


def test_training_is_repeatable_and_its_model_predicts(command, expert, tmp_path):
    table, test = ramp_table(tmp_path / "train.csv"), ramp_table(tmp_path / "test.csv", seed=1)
    asked = (
        "rules",
        "train",
        table,
        "--target",
        "y",
        "--rules",
        expert,
        "--test",
        test,
        "--generations",
        60,
        "--seed",
        3,
    )
    summary = command(*asked, "--out", tmp_path / "one", "--json").json()
    assert "adaptive" in command(*asked, "--out", tmp_path / "two").out
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    scores = [row["score"] for row in command("rules", "predict", test, "--model", tmp_path / "one", "--json").json()]
    error = np.mean((scores - np.loadtxt(test, delimiter=",", skiprows=1)[:, 2]) ** 2)
    assert error == pytest.approx(summary["test_error"]) and error < summary["runs"]["expert"]["error"] / 2


def test_a_draft_says_so_and_exports(command, tmp_path):
    done = command(
        "rules", "train", ramp_table(tmp_path / "t.csv"), "--target", "y", "--out", tmp_path / "m", "--generations", 5
    )
    assert "drafted 49 rules" in done.err
    command("rules", "export", "--model", tmp_path / "m", "--out", tmp_path / "m.xlsx")
    assert gridwhy.read_rules(tmp_path / "m.xlsx").beliefs == pytest.approx(gridwhy.read_rules(tmp_path / "m").beliefs)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("a,b,y\n0,0,0\n1,NaN,1\n", (), "line 3, column 'b'"),
        ("a,b,y\n0,0,0\n1,0,1\n", (), "column 'b': every training row has the same value"),
        ("a,b,y\n0,0,1\n1,1,1\n", (), "column 'y': every training row has the same value"),
        ("a,y\n0,0\n1,1\n", (), "no column 'b'"),
        ("a,b,y\n0,0,low\n1,1,huge\n", (), "'huge' is unknown"),
        ("a,b,y\n0,0,0\n1,1,1\n", ("--freedom", "nan"), "from 0 to 1"),
        ("a,b,y\n0,0,0\n1,1,1\n", ("--generations", 10**9), "over the limit"),
        ("", (), "empty"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(command, expert, tmp_path, table, options, message):
    (tmp_path / "t.csv").write_text(table)
    done = command(
        "rules", "train", tmp_path / "t.csv", "--target", "y", "--rules", expert, "--out", tmp_path / "m", *options
    )
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1) and message in done.err
    assert not (tmp_path / "m").exists() and not Workspace().models.versions("rules")


def test_a_column_in_another_unit_is_refused(command, expert, tmp_path):
    expert.write_text(WORKED_TABLE.replace("a,", "a (MW),"))
    (tmp_path / "rows.csv").write_text("a (kW),b\n0.2,0.3\n")
    assert "in kW, not MW" in command("rules", "predict", tmp_path / "rows.csv", "--model", expert).err


def test_the_pipeline_leak(command, shared, tmp_path):
    folder = shared / "pipeline-leak"
    asked = ("rules", "train", folder / "train.csv", "--target", "leak_size", "--rules", folder / "expert-rules.csv")
    summary = command(
        *asked, "--freedom", 1, "--test", folder / "test.csv", "--out", tmp_path / "leak", "--json"
    ).json()
    assert summary["runs"]["expert"]["error"] == pytest.approx(3.554, abs=1e-3)
    assert summary["test_error"] <= 0.5
    assert not has_dip(gridwhy.read_rules(tmp_path / "leak").beliefs).any()
