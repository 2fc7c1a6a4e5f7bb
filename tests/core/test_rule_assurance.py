"""Tables and edits that could make a rule base sure and wrong."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gridwhy import BeliefRuleClassifier, BeliefRuleRegressor
from gridwhy.files import bundles
from gridwhy.files.tables import parse_table
from gridwhy.rules import editing, learning, reshaping
from gridwhy.rules.assurance import rechecked
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.dataset import prepare
from gridwhy.rules.expert_table.adopting import adopt
from gridwhy.rules.expert_table.reading import from_table
from gridwhy.rules.expert_table.writing import to_table
from gridwhy.rules.folds import copies
from gridwhy.rules.history import Settings
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.drafting import Drafting
from gridwhy.workspace.rule_training import untrained
from gridwhy_dashboard.features.rules.training.words import cost_of_change


def table_of(frame):
    return parse_table(frame.to_csv(index=False).encode(), "cases.csv")


def drafted(frame):
    return prepare(table_of(frame), "y").draft(Drafting())


def read(data):
    return from_table(parse_table(data, "rules.csv", expect=("weight",)))


def accepted(model, rows):
    return np.array([outcome.status == "accepted" for outcome in model.judge.outcomes(rows)])


def noise(seed, count, inputs=5):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(count, inputs)).round(3)).add_prefix("x")
    return frame.assign(y=generator.choice(["ok", "bad"], count))


def hot(seed, count=300):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame({"heat": generator.uniform(20, 100, count), "load": generator.uniform(0, 100, count)})
    return frame.assign(y=np.where(frame.heat > 70, "bad", "ok"))


def reversed_rules(model):
    for rule in range(len(model.base))[model.base.lattices[1].rules]:
        edit = editing.current(model, rule)
        model = editing.edit_rule(model, replace(edit, beliefs=edit.beliefs[::-1]))
    return model


@pytest.fixture(scope="module")
def sure():
    return drafted(hot(0))


@pytest.mark.parametrize(("jitter", "named"), [(0, False), (0.02, False), (0.2, True)])
def test_repeated_readings_of_one_thing_prove_nothing(jitter, named):
    shares = []
    for seed in range(15):  # 25 random labels now and then follow an input by chance, so one table would not tell
        frame = noise(seed, 25).loc[np.repeat(range(25), 10)]
        frame.iloc[:, :5] += np.random.default_rng(1).normal(0, jitter, (250, 5))
        frame = frame.assign(transformer_id=[f"T{at}" for at in frame.index]) if named else frame
        model = drafted(frame.sample(frac=1, random_state=0))
        assert model.confidence.events == 25
        shares.append(accepted(model, noise(99, 200).iloc[:, :5]).mean())
    assert np.mean(shares) < 0.05


def test_rows_that_are_merely_alike_are_no_copies():
    generator = np.random.default_rng(0)
    flags, spread = generator.integers(2, size=(400, 4)), generator.lognormal(0, 2, (400, 4))
    classes = np.repeat(generator.normal(0, 10, (4, 5)), 100, axis=0) + generator.normal(0, 0.1, (400, 5))
    assert [len(set(copies(rows))) for rows in (flags, spread, classes)] == [400] * 3


def test_a_rare_fault_that_the_inputs_do_not_show_is_never_confidently_missed():
    X, y = noise(0, 500).iloc[:, :5], np.arange(500) < 8
    assert BeliefRuleClassifier().fit(X, y).model_.confidence.threshold is None
    shown = X.assign(x0=X.x0 + 8 * y)
    assert (BeliefRuleClassifier().fit(shown, y).decide(shown).status == "accepted").mean() > 0.9


def test_a_column_that_restates_the_target_is_left_out_unless_asked_for():
    frame = hot(0, 60)
    table = table_of(frame.assign(action=frame.y.map({"bad": "replace"}), code=frame.y.map({"bad": 7, "ok": 3})))
    found = prepare(table, "y")
    assert [column.name for column in found.columns] == ["heat", "load"] and "gives the target away" in found.notes[0]
    assert prepare(table, "y", attributes=["code"]).columns[0].name == "code"


def test_a_column_that_is_nearly_the_target_is_left_out_and_a_good_sign_is_kept():
    frame, rows = hot(0, 200), np.arange(200)
    bad = frame.y == "bad"
    found = prepare(table_of(frame.assign(replaced=(bad ^ (rows < 8)) * 1, alarm=(bad ^ (rows < 30)) * 1)), "y")
    assert [column.name for column in found.columns] == ["heat", "load", "alarm"]
    frame["y"] = frame.heat + np.random.default_rng(0).normal(0, 3, 200)
    found = prepare(table_of(frame.assign(fahrenheit=(1.8 * frame.y + 32).round())), "y")
    assert [column.name for column in found.columns] == ["heat", "load"]


def test_a_loggers_code_in_training_does_not_make_it_a_reading():
    frame = hot(0)
    frame.loc[:5, "heat"], frame.loc[6:9, "heat"] = -999, 9999
    rows = [[30, 50], [-999, 50], [9999, 50], [-200, 50], [3000, 50]]
    assert accepted(drafted(frame), rows).tolist() == [True, False, False, False, False]


def test_an_edit_that_breaks_the_cases_loses_its_confidence_until_it_is_taken_back(sure):
    rows = hot(1).iloc[:, :2]
    broken = rechecked(reversed_rules(sure), sure)
    assert accepted(sure, rows).mean() > 0.8 and not accepted(broken, rows).any()
    assert "Since an edit" in broken.explain([30, 50]).outcome.reasons[0]
    assert not accepted(read(to_table(broken)), rows).any()
    broken = bundles.unpack(bundles.pack("rules", broken), "rules", RuleModel)
    assert accepted(rechecked(reversed_rules(broken), broken), rows).mean() > 0.8
    retrained = learning.train_model(broken, broken.training, Settings(), broken.constraints.with_freedom(0, 0))
    assert not accepted(retrained, rows).any()


def test_adding_an_input_does_not_hide_a_bad_edit(sure):
    harmless = rechecked(reshaping.add_input(sure, Attribute("age", (0, 40))), sure)
    assert harmless.confidence == sure.confidence and "lose all 300" in cost_of_change(sure, harmless)[0]
    wider = reshaping.add_input(reversed_rules(sure), Attribute("age", (0, 40)))
    assert not accepted(rechecked(wider, sure), hot(1).iloc[:, :2].assign(age=10)).any()


def test_a_lock_keeps_the_promise_and_a_changed_table_does_not(sure):
    assert rechecked(editing.edit_rule(sure, replace(editing.current(sure, 1), locked=True)), sure).earned is None
    exported = to_table(sure)
    assert read(exported).earned is None and adopt(sure, read(exported)).earned is None
    swapped = read(exported.replace(b"bad=class,ok=class", b"ok=class,bad=class"))
    assert swapped.earned is not None and not accepted(adopt(sure, swapped), hot(1).iloc[:, :2]).any()


def test_a_changed_export_needs_review_until_it_is_tried_on_cases(sure):
    rows, exported = hot(1).iloc[:, :2], to_table(sure)
    swapped = read(exported.replace(b"bad=class,ok=class", b"ok=class,bad=class"))
    assert not accepted(swapped, rows).any() and not accepted(read(to_table(swapped)), rows).any()
    assert "not tried on cases" in swapped.explain([30, 50]).outcome.reasons[0]
    assert not accepted(rechecked(reversed_rules(read(exported)), read(exported)), rows).any()

    edit = editing.current(sure, 1)
    nudged = editing.edit_rule(sure, replace(edit, beliefs=tuple(0.99 * each + 0.005 for each in edit.beliefs)))
    slight = read(to_table(rechecked(nudged, read(exported))))
    tried = adopt(sure, slight)
    assert not accepted(slight, rows).any() and accepted(tried, rows).mean() > 0.8
    again = read(to_table(tried))
    assert again.earned is not None and (accepted(again, rows) == accepted(tried, rows)).all()


@pytest.mark.parametrize("setting", ["confident from", "highest case", "most clash"])
def test_an_export_whose_trust_was_changed_needs_review(sure, setting):
    frame = pd.read_csv(io.BytesIO(to_table(sure)))
    frame.loc[frame.setting == setting, "setting value"] = "0.51" if setting == "confident from" else "999"
    assert not accepted(read(frame.to_csv(index=False).encode()), hot(1).iloc[:, :2]).any()


def test_an_export_may_lose_digits_in_a_spreadsheet_but_not_its_tiny_beliefs(sure):
    frame, beliefs = pd.read_csv(io.BytesIO(to_table(sure))), ["bad=class", "ok=class"]
    shown = frame[beliefs].map(lambda belief: float(f"{belief:.2e}" if belief < 1e-4 else f"{belief:.9f}"))
    assert read(frame.assign(**shown).to_csv(index=False).encode()).earned is None
    rounded = read(frame.assign(**frame[beliefs].round(6)).to_csv(index=False).encode())
    assert not accepted(rounded, hot(1).iloc[:, :2]).any()


def test_guessing_rules_stay_unsure_without_their_threshold_or_their_training():
    frame = noise(0, 200)
    model, rows = drafted(frame.assign(y=(frame.y == "bad") * 1)), noise(1, 100).iloc[:, :5]
    assert not accepted(rechecked(editing.edit_settings(model, None, 0.3), model), rows).any()
    trained = learning.train_model(model, model.training, Settings(), model.constraints)
    assert not accepted(untrained(trained, model), rows).any()


def test_a_draft_trained_again_on_its_own_table_gets_no_surer():
    frame = noise(0, 100, 40)
    frame["y"] = np.where(frame.x0 + frame.x1 + np.random.default_rng(1).normal(0, 1.5, 100) > 0, "ok", "bad")
    again = prepare(table_of(frame), "y", read(to_table(drafted(frame))))
    trained = learning.train_model(again.model, again.cases, Settings(), again.model.constraints, in_order=True)
    assert accepted(trained, noise(1, 200, 40).iloc[:, :40]).mean() < 0.1


def test_a_quantity_near_a_new_threshold_goes_to_review():
    X = np.random.default_rng(0).uniform(0, 10, (300, 1))
    model = BeliefRuleRegressor().fit(X, X[:, 0] + np.random.default_rng(1).normal(size=300)).model_
    edited = rechecked(editing.edit_settings(model, 5, 0.3), model)
    assert accepted(edited, [[1], [4.7], [5.3], [9]]).tolist() == [True, False, False, True]
