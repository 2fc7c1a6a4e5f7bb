from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gridwhy
from gridwhy.errors import GridwhyError, LimitError
from gridwhy.files import bundles
from gridwhy.rules.cases import Cases
from gridwhy.rules.comparison import contenders, freedom_curve, standing, with_rivals
from gridwhy.rules.constraints import Constraints, RuleBounds, has_dip
from gridwhy.rules.drafting import draft
from gridwhy.rules.history import Settings
from gridwhy.rules.model import RuleModel
from gridwhy.rules.projection import project
from gridwhy.rules.training import train
from rule_examples import ramp_cases, random_base, worked

SEEDS = st.integers(0, 10**6)
SHORT = Settings(generations=40)


def projected(point, low, high, total=1.0):
    return project(np.array([[point]]), np.array([low]), np.array([high]), np.array([total]))[0, 0]


def one_peak(row):
    peak = int(np.argmax(row))
    return (np.diff(row[: peak + 1]) >= -1e-9).all() and (np.diff(row[peak:]) <= 1e-9).all()


def test_the_worked_projections():
    assert projected([0.53, 0.05, 0.04, 0.05, 0.33], [0] * 5, [1] * 5) == pytest.approx([0.53, *[0.1175] * 4])
    assert projected([0.6, 0, 0.1, 0.5], [0.4, 0, 0, 0], [1, 0.5, 0.35, 0.35]) == pytest.approx(
        [0.55, 0.15, 0.15, 0.15]
    )


@given(SEEDS, st.integers(2, 6), st.floats(0.02, 1))
def test_the_projection_is_as_near_as_a_solver_gets_for_any_peak(seed, grades, freedom):
    random = np.random.default_rng(seed)
    expert = random_base(random, (2,), grades, unimodal=True, complete=seed % 2).beliefs[0]
    low, high, point = (
        (expert - freedom).clip(0),
        (expert + freedom).clip(max=1),
        expert + random.normal(0, 0.4, grades),
    )
    found = projected(point, low, high, expert.sum())
    assert one_peak(found) and (low <= found + 1e-12).all() and (found <= high + 1e-12).all()
    assert found.sum() == pytest.approx(expert.sum(), abs=1e-10)
    distances = []
    for peak in range(grades):
        signs = np.where(np.arange(grades - 1) < peak, 1, -1)
        conditions = [
            {"type": "eq", "fun": lambda x: x.sum() - expert.sum()},
            {"type": "ineq", "fun": lambda x, signs=signs: signs * np.diff(x)},
        ]
        solved = minimize(
            lambda x: ((x - point) ** 2).sum(), expert, bounds=np.c_[low, high], constraints=conditions, tol=1e-10
        )
        distances += [solved.fun] if solved.success else []
    assert ((found - point) ** 2).sum() <= min(distances) + 1e-7


@settings(max_examples=30)
@given(SEEDS, st.integers(2, 6), st.floats(0, 1), st.sampled_from([0, 1]), st.sampled_from(["adaptive", "fixed"]))
def test_no_generation_breaks_a_bound_or_the_shape(seed, grades, freedom, moving, mode):
    random = np.random.default_rng(seed)
    expert = random_base(random, (3, 4), grades, unimodal=True, complete=seed % 3)
    narrow = RuleBounds(5, tuple((expert.beliefs[5] - 0.01).clip(0)), tuple((expert.beliefs[5] + 0.01).clip(max=1)))
    cases = Cases(random.uniform(-1, 2, (60, 2)), random.random(60))
    model = train(expert, cases, Settings(mode, 20, seed), constraints=Constraints(freedom, moving, (4,), (narrow,)))

    history, reach = model.history, np.full((12, 1), freedom)
    reach[4], reach[5] = 0, 0.01
    beliefs = history.best[:, : 12 * grades].reshape(-1, 12, grades)
    assert (np.abs(beliefs - expert.beliefs) <= reach + 1e-9).all() and (beliefs >= 0).all()
    assert np.abs(beliefs.sum(axis=2) - expert.beliefs.sum(axis=1)).max() < 1e-9
    assert all(one_peak(row) for row in beliefs.reshape(-1, grades))
    low, high = history.domain()
    assert (low[:-1] - 1e-9 <= history.best[1:]).all() and (history.best[1:] <= high[:-1] + 1e-9).all()
    assert ((model.base.rule_weights >= 0.5) & (model.base.rule_weights <= 1)).all()
    assert model.base.rule_weights[4] == expert.rule_weights[4]
    for before, after in zip(expert.attributes, model.base.attributes, strict=True):
        assert min(before.weight, 0.7) <= after.weight <= 1
        assert (
            np.abs(np.subtract(after.references, before.references)).max()
            <= moving * np.diff(before.references).max() / 2
        )
    assert history.error[-1] == pytest.approx(cases.error(model.base)) and (np.diff(history.error) <= 0).all()


def test_training_learns_and_narrows_its_domain():
    held_out = ramp_cases(1)
    model = train(worked(), ramp_cases(0), constraints=Constraints(1), held_out=held_out)
    history = model.history
    assert held_out.error(model.base) < held_out.error(worked()) / 4
    assert history.held_out_error[[0, -1]] == pytest.approx([held_out.error(worked()), held_out.error(model.base)])
    assert np.ptp(history.domain(200), axis=0).sum() < np.ptp(history.domain(0), axis=0).sum() / 2


def test_the_seed_alone_decides_the_result():
    def run(seed, held_out=None):
        return train(worked(), ramp_cases(0), replace(SHORT, seed=seed), held_out=held_out).base.beliefs.tolist()

    assert run(0) == run(0, ramp_cases(5)) != run(1)


def test_a_long_table_trains_alike_on_any_number_of_cores(monkeypatch):
    def run(cores):
        monkeypatch.setattr("os.cpu_count", lambda: cores)
        return train(worked(), cases, replace(SHORT, generations=5))

    cases = ramp_cases(0, 15_000)
    alone, shared = run(1), run(4)
    assert alone.base.beliefs.tolist() == shared.base.beliefs.tolist()
    assert shared.history.error[-1] == pytest.approx(cases.error(shared.base))


def test_rules_that_no_case_reaches_keep_the_experts_values():
    expert = random_base(np.random.default_rng(0), (4, 2), 4, unimodal=True)
    inputs = np.random.default_rng(1).uniform(*expert.attributes[0].references[:2], (100, 2))
    model = train(expert, Cases(inputs, inputs[:, 0] > inputs[:, 0].mean()), replace(SHORT, smoothing=0.2))
    assert model.fired[4:].tolist() == [0] * 4
    assert model.base.beliefs[4:] == pytest.approx(expert.beliefs[4:], abs=1e-12)
    assert np.abs(model.base.beliefs[:4] - expert.beliefs[:4]).max() > 0.05


def test_more_freedom_buys_less_error_with_more_drift():
    model = with_rivals(train(worked(), ramp_cases(0), Settings(generations=80), held_out=ramp_cases(1)))
    runs = {name: standing(model, base) for name, base in contenders(model).items()}
    assert list(runs) == ["expert", "adaptive", "fixed", "unconstrained"]
    assert runs["unconstrained"].error < runs["adaptive"].error < runs["expert"].error
    curve = freedom_curve(model, (0, 1))
    assert curve[0].drift == pytest.approx(0) and curve[0.3].drift < curve[1].drift
    assert curve[0].error > curve[0.3].error > curve[1].error


def test_progress_can_cancel():
    def stop(share, message):
        if share > 0.5:
            raise KeyboardInterrupt(message)

    with pytest.raises(KeyboardInterrupt, match="Generation 21 of 40"):
        train(worked(), ramp_cases(0), SHORT, progress=stop)


def test_what_cannot_be_trained_is_refused():
    with pytest.raises(GridwhyError, match=r"The rule “If .*one peak"):
        train(worked(second=(0.5, 0, 0.5)), ramp_cases(0))
    with pytest.raises(GridwhyError, match="same target"):
        train(worked(), Cases(np.eye(2), [1, 1]))
    with pytest.raises(LimitError, match=r"8 × 8 × 8 × 8.*4,096 rules.*fewer"):
        train(random_base(np.random.default_rng(0), (8,) * 4, 2), Cases(np.eye(4), range(4)))


def test_a_draft_follows_the_data_with_one_peak_in_every_rule():
    base = draft(ramp_cases(0), ["a", "b"])
    assert not has_dip(base.beliefs).any()
    assert ramp_cases(1).error(base) < ramp_cases(1).targets.var() / 20


def test_a_drafted_rule_with_no_case_near_it_needs_review():
    along = np.linspace(0, 1, 200)
    cases = Cases(np.c_[along, along], along)
    base = draft(cases, ["a", "b"])
    model = train(RuleModel(base, base, drafted=True), cases, SHORT)
    assert [model.explain(x).outcome.status for x in ([0.5, 0.5], [0.05, 0.95])] == ["accepted", "review"]


def test_a_saved_model_decides_the_same():
    model = with_rivals(train(worked(), ramp_cases(0), SHORT, held_out=ramp_cases(1)))
    loaded = bundles.unpack(bundles.pack("rules", model), "rules", RuleModel)
    assert loaded.explain([0.3, 0.7]) == model.explain([0.3, 0.7])
    assert bundles.pack("rules", loaded) == bundles.pack("rules", model)


def test_the_estimators_work_in_scikit_learn():
    cases = ramp_cases(0)
    regressor = make_pipeline(StandardScaler(), clone(gridwhy.BeliefRuleRegressor(generations=20)))
    assert cross_val_score(regressor, cases.inputs, cases.targets, cv=3).min() > 0.95
    labels = np.array(["ends", "middle", "ends"])[(cases.inputs[:, 0] * 3).astype(int)]
    assert cross_val_score(gridwhy.BeliefRuleClassifier(generations=20), cases.inputs, labels, cv=3).min() > 0.9


def test_the_estimator_matches_columns_to_the_experts_attributes_by_name():
    cases = ramp_cases(0)
    swapped = pd.DataFrame({"b": cases.inputs[:, 1], "a": cases.inputs[:, 0]})
    fitted = gridwhy.BeliefRuleRegressor(worked(), generations=20).fit(swapped, cases.targets)
    assert fitted.predict(swapped) == pytest.approx(fitted.model_.base.predict(cases.inputs))
    assert fitted.explain(swapped[:1]).inputs == fitted.explain(swapped.to_numpy()[0]).inputs == tuple(cases.inputs[0])
