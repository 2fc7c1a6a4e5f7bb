import numpy as np
import pandas as pd
import pytest

import gridwhy
from calling import Caller, in_process
from gridwhy.files.tables import parse_table, read_table
from gridwhy.rules import editing
from gridwhy.rules.constraints import Constraints, has_dip
from gridwhy.rules.dataset import prepare
from gridwhy.rules.history import Settings
from gridwhy.rules.training import train
from gridwhy.workspace.folder import Workspace
from rule_examples import WORKED_TABLE, gas_frame, ramp_cases, ramp_table, worked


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
    assert "small rule bases" in done.err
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


def drafted(command, tmp_path, frame, *options):
    frame.to_csv(tmp_path / "t.csv", index=False)
    return command("rules", "train", tmp_path / "t.csv", "--target", "y", "--out", tmp_path / "m", *options)


def scored(command, tmp_path, frame, model="m"):
    frame.to_csv(tmp_path / "new.csv", index=False)
    return command("rules", "predict", tmp_path / "new.csv", "--model", tmp_path / model, "--json").json()


def test_a_zero_or_one_target_keeps_its_score_and_its_names(command, tmp_path):
    X, y = gas_frame(0)
    drafted(command, tmp_path, X.assign(y=(y == "arcing") * 1))
    command("rules", "export", "--model", tmp_path / "m", "--out", tmp_path / "m.csv")
    new = gas_frame(1, 60)[0]
    new.loc[0, "H2"] = np.nan
    rows, again = (scored(command, tmp_path, new, model) for model in ("m", "m.csv"))
    assert [row | {"decision_id": 0} for row in rows] == [row | {"decision_id": 0} for row in again]
    assert {row["verdict"] for row in rows} == {"y: no", "y: yes"}
    assert all(row["score"] == pytest.approx(row["beliefs"]["y: yes"]) for row in rows[1:])
    assert (rows[0]["score"], rows[0]["status"], rows[0]["verdict"][:2]) == (None, "review", "y:")
    assert all(command("replay", row["decision_id"], "--json").json()["identical"] for row in rows[:2])


def test_a_table_is_read_as_its_author_meant_it(command, tmp_path):
    X, y = gas_frame(0)
    frame = X.assign(sample_id=np.arange(500) * 7, remark=[f"seen by {n}" for n in range(500)], y=pd.factorize(y)[0])
    said = drafted(command, tmp_path, frame).err
    assert "Left out 'sample_id'" in said and "Left out 'remark'" in said and "Read 'cooling' as categories" in said
    assert gridwhy.read_rules(tmp_path / "m").grades == ("0", "1", "2")
    assert (
        "training rows, so it would test nothing" in drafted(command, tmp_path, frame, "--test", tmp_path / "t.csv").err
    )
    y[3] = "n/a"
    assert "line 5, column 'y'" in drafted(command, tmp_path, X.assign(y=y)).err
    drafted(command, tmp_path, X.assign(y=y), "--skip-incomplete", "--balanced")
    assert gridwhy.read_rules(tmp_path / "m").grades == ("arcing", "healthy", "thermal")


def test_every_class_of_a_sorted_table_is_on_both_sides_of_the_hold_out():
    X, y = gas_frame(0, 120)
    table = parse_table(X.assign(y=y).sort_values("y").to_csv(index=False).encode(), "sorted.csv")
    dataset = prepare(table, "y", hold_out=True)
    assert set(dataset.cases.targets) == set(dataset.held_out.targets) == {0, 1, 2}


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_scored_table_comes_back_row_for_row(command, expert, tmp_path, name):
    (tmp_path / "rows.csv").write_text("unit,b,a,status\n007,0.6,0.25,new\n=1+1,,0.25,old\n007,0.6,0.25,new\n")
    command("rules", "predict", tmp_path / "rows.csv", "--model", expert, "--out", tmp_path / name)
    back = read_table(tmp_path / name)
    assert back.columns[:6] == ("unit", "b", "a", "status", "verdict", "score")
    assert back.texts("unit")[::2] == ["007", "007"] and back.texts("status") == ["new", "old", "new"]
    assert back.texts("gridwhy status") == ["accepted", "review", "accepted"]
    assert back.numbers("score")[0] == pytest.approx(0.314149, abs=1e-6)


def test_own_classifiers_are_fused_from_a_table(command, tmp_path):
    generator = np.random.default_rng(0)
    truth = generator.integers(2, size=200)
    good = 1 / (1 + np.exp(-2 * (2 * truth - 1 + generator.normal(size=200))))
    frame = pd.DataFrame({"truth": np.array(["steady", "arc"])[truth], "svm: arc": good, "svm: steady": 1 - good})
    frame = frame.assign(my_guess_arc=generator.uniform(0, 100, 200))
    frame.loc[0, "truth"] = ""
    frame.to_csv(tmp_path / "p.csv", index=False)
    found = command("rules", "fuse", tmp_path / "p.csv", "--row", 1, "--out", tmp_path / "out.csv", "--json").json()
    assert found["reliabilities"]["svm"] > 0.9 and found["reliabilities"]["my_guess"] < 0.4
    assert read_table(tmp_path / "out.csv").texts("verdict")[0] == found["row"]["label"]
    shown = command("rules", "fuse", tmp_path / "p.csv", "--row", 2).out
    assert all(shown.count(f"{rule}'s rule") == 2 for rule in ("Dempster", "Yager", "Murphy"))
    frame.iloc[:, :3].to_csv(tmp_path / "p.csv", index=False)
    assert "fewer than two classifiers" in command("rules", "fuse", tmp_path / "p.csv").err


def test_the_page_shows_moved_reference_values_and_rules_left_outside_their_bounds(workspace):
    tab = Caller(in_process(workspace))
    model = train(worked(), ramp_cases(0), Settings(generations=30), constraints=Constraints(0.5, 1))
    wide, narrow = (
        tab.open(f"/rules?model={workspace.models.save('rules', 'ramp', each).id}").text
        for each in (model, editing.edit_settings(model, None, 0.01))
    )
    assert "Every rule stayed within its limits" in wide and "Training moved 4 reference values" in wide
    outside = (np.abs(model.base.beliefs - worked().beliefs).max(axis=1) > 0.01).sum()
    assert "Every rule stayed" not in narrow and outside and f"leaves {outside} rule" in narrow
