"""What an edit changes, and what it must leave alone."""

from dataclasses import replace

import numpy as np
import pytest

from gridwhy import BeliefRuleClassifier
from gridwhy.errors import GridwhyError
from gridwhy.files.tables import parse_table
from gridwhy.rules import editing, reshaping
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.comparison import belief_bounds, outside_bounds
from gridwhy.rules.constraints import Constraints
from gridwhy.rules.dataset import prepare
from gridwhy.rules.expert_table.adopting import adopt
from gridwhy.rules.expert_table.reading import from_table
from gridwhy.rules.expert_table.writing import to_table
from gridwhy.rules.history import Settings
from gridwhy.rules.model import RuleModel
from gridwhy.rules.training import train
from rule_examples import gas_frame, ramp_cases, worked

SPARSE = "a,b,no=class,yes=class\n< 5,any,1,0\n>= 5,0 to 2,0.1,0.9\n"


def read(text):
    return from_table(parse_table(text if isinstance(text, bytes) else text.encode(), "rules.csv", expect=("weight",)))


@pytest.fixture(scope="module")
def trained():
    return train(worked(), ramp_cases(0), Settings(generations=40), constraints=Constraints(0.5, 1))


@pytest.fixture(scope="module")
def gases():
    return BeliefRuleClassifier(pairs=1).fit(*gas_frame(0)).model_


def test_a_name_or_a_lock_leaves_the_experts_numbers(trained):
    named = editing.edit_attribute(trained, 0, replace(trained.base.attributes[0], labels=("dry", "")))
    locked = editing.edit_rule(named, replace(editing.current(named, 1), locked=True))
    assert locked.expert.attributes[0].references == (0, 1) != locked.base.attributes[0].references
    assert (locked.expert.beliefs == worked().beliefs).all() and locked.expert.rule_weights[1] == 0.8
    again = train(locked, ramp_cases(1), Settings(generations=20))
    assert (again.base.beliefs[1] == trained.base.beliefs[1]).all() and (again.expert.beliefs == worked().beliefs).all()
    moved = again.base.attributes[0]
    assert moved.label(0) == "dry" and float(moved.label(1)) == pytest.approx(moved.references[1], rel=1e-3)
    assert read(to_table(again)).base.attributes[0].labels == ("dry", "")


def test_blank_bounds_go_on_following_the_freedom(trained):
    model = RuleModel(worked(), worked())
    model = editing.edit_rule(model, replace(editing.current(model, 1), low=(None, 0.75, None), high=(None,) * 3))
    narrow = editing.edit_settings(model, None, 0.1)
    for each in (narrow, read(to_table(narrow))):
        low, high = belief_bounds(each)
        assert (low[1], high[1]) == (pytest.approx([0.1, 0.75, 0]), pytest.approx([0.3, 0.9, 0.1]))
    assert not outside_bounds(trained).any() and outside_bounds(editing.edit_settings(trained, None, 0.01)).any()


def test_reordered_class_columns_relabel_no_case():
    expert = read("a,no=class,yes=class\n0,1,0\n1,0,1\n")
    rows = "a,y\n" + "".join(f"{at / 20},{'yes' if at > 10 else 'no'}\n" for at in range(21))
    model = prepare(parse_table(rows.encode(), "rows.csv"), "y", expert).model
    for table in ("a,Yes=class,no=class\n0,0,1\n1,1,0\n", "a,maybe=class,yes=class,no=class\n0,0,0,1\n1,0,1,0\n"):
        effect = editing.effect(model, adopt(model, read(table)))
        assert (len(effect.fixed), len(effect.broken), effect.error_after) == (0, 0, effect.error_before)


@pytest.mark.parametrize("name", ["weight", "locked", "ID", "b weight", "low min", "x=y", "setting", "threshold"])
def test_an_input_of_any_name_comes_back(name):
    base = worked()
    base = replace(base, attributes=(replace(base.attributes[0], name=name, unit="kg"), base.attributes[1]))
    back = read(to_table(RuleModel(base, base, threshold=0.5, verdicts=("y 0", "y 1"))))
    assert back.base.attributes == base.attributes and back.verdicts == ("y 0", "y 1")
    assert back.base.rule_weights.tolist() == base.rule_weights.tolist()


def test_additions_to_a_set_change_no_belief(gases):
    rows = gases.training.inputs
    grown = reshaping.add_reference(gases, 0, 123.0, "odd")
    grown = reshaping.add_reference(grown, 4, 0, "water")
    grown = reshaping.add_quotient(reshaping.add_rule_base(grown, (3, 4)), 3, (0,))
    assert grown.base.predict_beliefs(rows) == pytest.approx(gases.base.predict_beliefs(rows))
    wider = reshaping.add_input(reshaping.add_grade(grown, "other"), Attribute("age", (0, 40)))
    beliefs = wider.base.predict_beliefs(np.column_stack([rows, np.ones(len(rows))]))
    assert beliefs[:, :-1] == pytest.approx(gases.base.predict_beliefs(rows))
    assert wider.training is None and wider.confidence.proven[-1] is False
    back = reshaping.remove_grade(reshaping.remove_input(wider, 5), 3)
    assert back.base.predict_beliefs(rows) == pytest.approx(gases.base.predict_beliefs(rows))


def test_removing_an_input_from_a_set_is_the_same_as_lacking_it(gases):
    rows = gases.training.inputs.copy()
    rows[:, 1] = np.nan
    without = reshaping.remove_input(gases, 1)
    assert without.base.predict_beliefs(without.training.inputs) == pytest.approx(gases.base.predict_beliefs(rows))
    fewer = reshaping.remove_reference(reshaping.add_reference(gases, 4, 0, "water"), 4, 0)
    assert (fewer.training.inputs[:, 4] == gases.training.inputs[:, 4] - 1).all()


def test_a_table_keeps_its_rules_and_their_locks_as_it_grows(trained):
    model = editing.edit_rule(trained, replace(editing.current(trained, 3), locked=True))
    grown = reshaping.add_input(reshaping.add_reference(model, 0, 0.5), Attribute("c", (0, 1)))
    assert grown.base.shape == (3, 2, 2) and grown.constraints.locked == (10, 11)
    assert grown.base.beliefs[10].tolist() == trained.base.beliefs[3].tolist()
    back = reshaping.remove_reference(reshaping.remove_input(grown, 2), 0, 1)
    assert back.base.beliefs == pytest.approx(trained.base.beliefs) and back.expert.attributes == worked().attributes
    with pytest.raises(GridwhyError, match="two or more"):
        reshaping.remove_reference(back, 0, 0)


def test_a_sparse_table_is_edited_as_written():
    model = editing.edit_written(read(SPARSE), 0, (0.7, 0.3), 1, False)
    model = reshaping.add_grade(reshaping.add_reference(model, 1, 1.0), "maybe")
    model = read(to_table(reshaping.add_input(model, Attribute("c", (0, 1)))))
    assert len(model.base.written) == 2
    assert [model.explain(row).outcome.verdict for row in ([0, 99, 0], [9, 1, 1], [9, 5, 0])] == [
        "no",
        "yes",
        "no verdict",
    ]
    assert model.base.beliefs[0].tolist() == [0.7, 0.3, 0]


def test_rules_from_nothing_say_nothing_until_they_are_written():
    model = reshaping.blank_model([Attribute("heat", (20, 100))], ["fine", "hot"])
    assert model.explain([30]).outcome.status == "review"
    model = editing.edit_rule(model, replace(editing.current(model, 0), beliefs=(1.0, 0.0)))
    assert (model.explain([20]).outcome.status, model.explain([100]).outcome.verdict) == ("accepted", "no verdict")


@pytest.mark.parametrize(("right", "wrong"), [(b",log", b",logs"), (b"confident from", b"confidence from")])
def test_a_misspelt_setting_is_refused(gases, right, wrong):
    with pytest.raises(GridwhyError, match=r"rules\.csv, line"):
        read(to_table(gases).replace(right, wrong))
