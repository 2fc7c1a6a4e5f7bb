"""Sets of small rule bases: their fusion, their drafting, and the confidence that they earn."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import gridwhy
from gridwhy import BeliefRuleClassifier, BeliefRuleRegressor
from gridwhy.errors import GridwhyError
from gridwhy.evidence.masses import dempster
from gridwhy.files import bundles
from gridwhy.files.tables import parse_table
from gridwhy.rules import editing, effects
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.cases import Cases
from gridwhy.rules.comparison import outside_bounds
from gridwhy.rules.expert_table.reading import from_table
from gridwhy.rules.expert_table.writing import to_table
from gridwhy.rules.flip import smallest_flip
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.training import train
from gridwhy.studies.validation import trial
from rule_examples import gas_frame, ramp_cases, worked


def two_bases(last=(0.5, 0.2)):
    beliefs = [(0.5, 0.5), (0.9, 0.1), (0.1, 0.9), (0.8, 0.2), last]
    inputs = (Attribute("a", (0, 1)), Attribute("b", (1, 100), scale="log"))
    return RuleSet(inputs, ("ok", "bad"), (0, 1), beliefs, np.ones(5), False, parts=((), (0,), (1,)))


@pytest.fixture(scope="module")
def gases():
    X, y = gas_frame(0)
    return BeliefRuleClassifier().fit(X, y)


def test_a_worked_fusion():
    base = two_bases()
    # a at 0.25: odds of 9^0.75 × (1/9)^0.25 = 3. b at 1: odds of 4.
    assert base.predict_beliefs([[0.25, 1]])[0] == pytest.approx([12 / 13, 1 / 13])
    # b at 10 is half way on its log scale: plausibilities √(0.8 × 0.8) and √(0.2 × 0.5).
    assert base.predict([[0.5, 10]])[0] == pytest.approx(0.8 / (0.8 + 0.1**0.5))
    masses = np.array([(0.5, 0.5, 0), (0.1, 0.9, 0), (0.5, 0.2, 0.3)])
    assert base.predict_beliefs([[1, 100]])[0] == pytest.approx(dempster(masses).masses[:2])


def test_a_missing_input_is_ignorance_and_keeps_its_review():
    model = RuleModel(two_bases(), two_bases())
    outcome = model.explain([np.nan, 1]).outcome
    assert (outcome.verdict, outcome.reasons) == ("ok", ("a is missing.",))
    assert outcome.numbers == pytest.approx({"belief in ok": 0.8, "belief in bad": 0.2})
    assert np.isnan(model.base.predict([[np.nan, 1]])).all()
    assert model.explain([np.nan, np.nan]).outcome.verdict == "no verdict"


def test_rules_that_rule_out_every_class_go_to_review():
    base = replace(two_bases(), beliefs=[(0.5, 0.5), (1, 0), (1, 0), (0, 1), (0, 1)])
    assert "contradict" in RuleModel(base, base).explain([0.5, 10]).outcome.reasons[-1]


def test_the_shares_are_the_verdict_exactly(gases):
    base, rows = gases.model_.base, gases.model_.training.inputs[:20]
    beliefs = base.predict_beliefs(rows)
    top = np.sort(beliefs, axis=1)
    assert base.shares(rows, beliefs).sum(axis=0) == pytest.approx(np.log(top[:, -1] / top[:, -2]))
    assert base.fusion(rows[0]).belief == pytest.approx(beliefs[0], abs=1e-9)
    trace = base.explain(rows[0])
    strongest = trace.rules[0]
    silenced = base.beliefs.copy()
    silenced[strongest.index] = 0
    assert replace(base, beliefs=silenced).predict(rows[:1])[0] == pytest.approx(strongest.score_without)
    assert trace.score == pytest.approx(top[0, -1]) and len(trace.to_frame().join(base.to_frame())) == len(trace.rules)
    assert max(len(repr(each)) for each in (base, trace, gases.model_, gases.explain(rows[0]))) < 200


def test_a_draft_finds_logs_ratios_and_categories_and_leaves_noise_out(gases):
    X, y = gas_frame(1)
    base = gases.model_.base
    assert [attribute.scale for attribute in base.attributes] == ["log", "log", "log", "linear", "category"]
    names = [lattice.name for lattice in base.lattices]
    assert "CH4/H2" in names and "cooling" in names and not any("noise" in name for name in names)
    assert gases.score(X, y) > 0.88
    assert 3 not in effects.importance(gases.model_)
    assert gases.score(X.assign(C2H2=np.nan), y) > 0.5


def test_a_draft_finds_a_pair_that_neither_input_hints_at():
    X = np.random.default_rng(0).uniform(-1, 1, (900, 25))
    y = X[:, 3] * X[:, 17] > 0
    fitted = BeliefRuleClassifier().fit(X[:600], y[:600])
    assert fitted.model_.base.parts[1] == (3, 17) and len(fitted.model_.base.parts) < 5
    assert fitted.score(X[600:], y[600:]) > 0.95
    assert fitted.model_.base.predict(X) == pytest.approx(fitted.predict_proba(X)[:, 1])


def test_confidence_is_earned(gases):
    X, y = gas_frame(2, 3000)
    decided = gases.decide(X)
    sure = (decided.status == "accepted").to_numpy()
    assert sure.mean() > 0.4 and np.mean(decided.verdict[sure] != y[sure]) <= gases.model_.confidence.bound + 0.01
    for seed in range(5):
        generator = np.random.default_rng(seed)
        noise = BeliefRuleClassifier().fit(generator.normal(size=(300, 8)), generator.choice(["ok", "fault"], 300))
        assert (noise.decide(generator.normal(size=(200, 8))).status == "accepted").mean() < 0.05


def test_an_experts_table_earns_its_confidence_too():
    generator = np.random.default_rng(0)
    rules = replace(worked(), ordered=False, utilities=(0, 1, 2), grades=("a", "b", "c"))
    X = generator.random((300, 2))
    fitted = BeliefRuleClassifier(rules, generations=10).fit(X, generator.choice(list("abc"), 300))
    assert (fitted.decide(X).status == "review").all()
    assert fitted.model_.base.predict(X) == pytest.approx(fitted.model_.base.predict_beliefs(X).max(axis=1))


def test_a_quantity_gets_an_interval_that_holds():
    generator = np.random.default_rng(0)
    X = generator.uniform(size=(2500, 3))
    y = 5 * X[:, 0] * X[:, 1] + generator.normal(0, 0.2, 2500)
    fitted = BeliefRuleRegressor(random_state=None).fit(X[:500], y[:500])
    low, high = fitted.predict_interval(X[500:]).T
    assert 0.86 < np.mean((low <= y[500:]) & (y[500:] <= high)) < 0.95 and np.mean(high - low) < 0.8
    assert "nine times in ten" in fitted.explain(X[0]).outcome.sentence
    assert (BeliefRuleRegressor().fit(X, generator.normal(size=2500)).decide(X).status == "review").all()


@pytest.mark.parametrize(("column", "value", "reason"), [("H2", -500, "negative"), ("cooling", "water", "categories")])
def test_an_impossible_input_goes_to_review(gases, column, value, reason):
    X = gas_frame(1)[0]
    row = X[(gases.decide(X).status == "accepted")].head(1)
    assert reason in gases.decide(row.assign(**{column: value})).reasons.iloc[0]


def test_weights_move_the_verdicts():
    generator = np.random.default_rng(0)
    y = generator.random(600) < 0.1
    X = (y + generator.normal(size=600))[:, None]
    plain, balanced = (BeliefRuleClassifier(class_weight=how).fit(X, y) for how in (None, "balanced"))
    weighted = BeliefRuleClassifier().fit(X, y, sample_weight=np.where(y, 4.5, 0.5))
    assert plain.predict(X)[y].mean() < 0.3 and min(each.predict(X)[y].mean() for each in (balanced, weighted)) > 0.55


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_set_comes_back_from_its_table_and_its_file_unchanged(gases, form):
    model = editing.edit_rule(gases.model_, replace(editing.current(gases.model_, 3), locked=True))
    model = editing.edit_attribute(model, 0, replace(model.base.axes[0], labels=("", "=low", "", "", "high")))
    rows = model.base.rows(gas_frame(3)[0]) * [[3, 1, 1, 1, 1]]
    rows[::7, 1] = np.nan
    back = from_table(parse_table(to_table(model, form), f"rules.{form}", expect=("weight",)))
    stored = bundles.unpack(bundles.pack("rules", model), "rules", RuleModel)
    assert stored.judge.outcomes(rows) == model.judge.outcomes(rows)
    said = [[(o.verdict, o.sentence, o.reasons) for o in each.judge.outcomes(rows)] for each in (model, back)]
    assert said[0] == said[1] and (back.base.axes, back.constraints) == (model.base.axes, model.constraints)
    assert form == "xlsx" or to_table(back) == to_table(model)


def test_training_a_set_keeps_its_locks_and_bounds():
    blank = replace(two_bases(), beliefs=[(0.5, 0.5), (0.9, 0.1), (0.5, 0.5), (0, 0), (0, 0)])
    model = editing.edit_rule(
        RuleModel(blank, blank), replace(editing.current(RuleModel(blank, blank), 1), locked=True)
    )
    generator = np.random.default_rng(0)
    inputs = np.column_stack([generator.random(400), 10 ** generator.uniform(0, 2, 400)])
    trained = train(model, Cases(inputs, inputs[:, 0] + np.log10(inputs[:, 1]) > 1.4))
    assert trained.base.beliefs[1].tolist() == [0.9, 0.1] and trained.base.beliefs[2] == pytest.approx([0.2, 0.8])
    assert trained.base.beliefs[3, 0] > 0.9 < trained.base.beliefs[4, 1] and not outside_bounds(trained).any()


def test_the_smallest_flip_of_a_set_flips_it(gases):
    for row in gases.model_.training.inputs[:60:12]:
        flip = smallest_flip(gases.model_, row)
        assert gases.model_.explain(flip.inputs).outcome.verdict == flip.verdict != gases.explain(row).outcome.verdict


def test_validation_sets_it_beside_simpler_models_on_held_out_folds(gases):
    found = trial(gases.model_)
    assert found.held_out and found.accuracy("This model") > found.accuracy("A tree of depth 4")
    assert 0.7 < found.accuracy("Logistic regression") < 1


def test_train_and_the_estimator_share_their_defaults():
    cases = ramp_cases(0, 40)
    fitted, trained = BeliefRuleRegressor(worked()).fit(cases.inputs, cases.targets).model_, train(worked(), cases)
    assert (fitted.history.settings, fitted.constraints) == (trained.history.settings, trained.constraints)


@parametrize_with_checks([BeliefRuleClassifier(), BeliefRuleRegressor()])
def test_scikit_learn_accepts_the_estimators(estimator, check):
    check(estimator)


def test_own_classifiers_are_fused_by_their_worth():
    generator = np.random.default_rng(0)
    y = generator.integers(3, size=600)

    def classifier(skill):
        odds = np.exp(skill * (np.eye(3)[y] * skill + generator.normal(size=(600, 3))))
        return odds / odds.sum(axis=1, keepdims=True)

    given = {"one": classifier(1.4), "two": classifier(1.4), "guess": generator.dirichlet(np.ones(3) / 3, 600)}
    fused = gridwhy.fuse_classifiers(given, np.array(list("abc"))[y])
    frame = fused.to_frame()
    assert frame.accuracy["Dempster's rule"] > frame.accuracy[["one", "two"]].max() + 0.05
    assert frame.reliability["guess"] < 0.4 and frame.reliability["one"] > 0.8
    assert frame.log_loss["Yager's rule"] > frame.log_loss["Dempster's rule"] and "Murphy's rule" in frame.index
    assert fused.explain(5).probabilities == pytest.approx(fused.predict_proba(given)[5])
    with pytest.raises(GridwhyError, match="two, case 1"):
        gridwhy.fuse_classifiers(given | {"two": given["two"] * 2}, y)


def test_a_frame_with_words_goes_through_a_pipeline():
    from sklearn.model_selection import cross_val_score

    X, y = gas_frame(0, 200)
    X["cooling"] = pd.Categorical(X["cooling"].mask(np.arange(200) % 9 == 0))
    assert cross_val_score(BeliefRuleClassifier(pairs=1), X, y, cv=2).mean() > 0.7


def test_a_wild_reading_does_not_stretch_an_inputs_scale():
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = X[:, 0] > 0
    X[:3, 0] = -9999, -9999, 1e9
    assert BeliefRuleClassifier().fit(X, y).score(X, y) > 0.93


def test_signs_of_two_classes_at_once_go_to_review():
    generator = np.random.default_rng(0)
    y = generator.choice(["healthy", "hot", "arcing"], 300)
    X = np.column_stack([50 + 40 * (y == "hot"), 20 + 150 * (y == "arcing")]) + generator.normal(0, 5, (300, 2))
    decided = BeliefRuleClassifier().fit(X, y).decide([[90, 20], [50, 170], [98, 170]])
    assert decided.status.tolist() == ["accepted", "accepted", "review"] and "different answers" in decided.reasons[2]
