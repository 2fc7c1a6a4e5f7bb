from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from desdeo_brb import inference as oracle
from hypothesis import given
from hypothesis import strategies as st

from gridwhy.errors import GridwhyError
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import BATCH
from gridwhy.rules.flip import smallest_flip
from gridwhy.rules.model import RuleModel
from rule_examples import random_base, worked

SEEDS = st.integers(0, 10**6)
SHAPES = st.lists(st.integers(2, 5), min_size=1, max_size=4)


def test_the_worked_example():
    trace = worked().explain([0.25, 0.6])
    weights = {rule.index: rule.weight for rule in trace.rules}
    assert [weights[rule] for rule in range(4)] == pytest.approx([0.386392, 0.378585, 0.077278, 0.157744], abs=1e-6)
    assert trace.beliefs == pytest.approx([0.512084, 0.347535, 0.140381], abs=1e-6)
    assert trace.score == pytest.approx(0.314149, abs=1e-6)
    assert trace.unassigned == 0


def test_an_incomplete_rule_gives_an_interval():
    trace = worked(second=(0.2, 0.5, 0)).explain([0.25, 0.6])
    assert trace.unassigned == pytest.approx(0.103023, abs=1e-6)
    assert trace.interval == pytest.approx((0.258301, 0.361324), abs=1e-6)
    assert trace.score == pytest.approx(np.mean(trace.interval))


def oracle_weights(base, inputs):
    matches = oracle.input_transform(inputs, [np.array(attribute.references) for attribute in base.attributes])
    attribute_weights = np.tile(base.attribute_weights, (len(base), 1))
    return oracle.compute_activation_weights(
        matches, np.array([*np.ndindex(*base.shape)]), base.rule_weights, attribute_weights
    )


@given(SEEDS, SHAPES, st.integers(2, 6), st.booleans())
def test_it_agrees_with_desdeo(seed, shape, grades, complete):
    random = np.random.default_rng(seed)
    base = random_base(random, shape, grades, complete=complete)
    inputs = random.uniform(-1.5, 3, (300, len(shape)))
    inputs[0] = [attribute.references[1] for attribute in base.attributes]
    weights = oracle_weights(base, inputs)
    beliefs = oracle.compute_combined_belief_degrees(base.beliefs, weights)
    assert np.abs(base.predict_beliefs(inputs) - beliefs).max() < 1e-9
    assert np.abs(base.predict(inputs) - oracle.compute_output(beliefs, np.array(base.utilities))).max() < 1e-9
    assert base.fire_counts(inputs).tolist() == (weights > 0).sum(axis=0).tolist()
    in_runs = np.repeat(np.arange(40), random.integers(1, 40, 40))  # as training sorts its cases
    assert np.abs(base.predict_beliefs(inputs[in_runs]) - beliefs[in_runs]).max() < 1e-9


@given(SEEDS, SHAPES)
def test_a_rules_influence_is_the_score_without_it(seed, shape):
    random = np.random.default_rng(seed)
    base = random_base(random, shape, 4, complete=False)
    inputs = np.array([[random.uniform(a.references[0], a.references[-1]) for a in base.attributes]])
    trace, weights = base.explain(inputs[0]), oracle_weights(base, inputs)
    assert trace.score == pytest.approx(base.predict(inputs)[0], abs=1e-12)
    for rule in trace.rules:
        assert rule.weight == pytest.approx(weights[0, rule.index], abs=1e-9)
        others = np.where(np.arange(len(base)) == rule.index, 0, weights)
        beliefs = oracle.compute_combined_belief_degrees(base.beliefs, others / others.sum())
        assert rule.score_without == pytest.approx(
            oracle.compute_output(beliefs, np.array(base.utilities))[0], abs=1e-9
        )


def test_an_input_past_the_references_is_clamped_and_marked():
    trace = worked().explain([1.2, 1])
    assert [match.clamped for match in trace.matches] == [True, False]
    assert [(rule.index, rule.score_without) for rule in trace.rules] == [(3, None)]
    assert trace.score == 1


def test_batches_of_any_length_and_frames_by_name():
    base, inputs = worked(), np.random.default_rng(0).random((2 * BATCH + 9, 2))
    scores = base.predict(inputs)
    edges = [0, BATCH - 1, BATCH, -1]
    assert scores[edges] == pytest.approx([base.explain(inputs[at]).score for at in edges])
    assert base.predict(pd.DataFrame({"b": inputs[:, 1], "other": 0, "a": inputs[:, 0]})) == pytest.approx(scores)
    assert base.predict(np.empty((0, 2))).shape == (0,)
    with pytest.raises(GridwhyError, match="2 inputs"):
        base.predict([[1, 2, 3]])


@pytest.mark.parametrize("gap", [np.nan, np.inf, None])
def test_a_missing_input_has_no_score_and_needs_review(gap):
    base = worked()
    assert np.isnan(base.predict([[gap, 0.5], [0.5, 0.5]])).tolist() == [True, False]
    decision = RuleModel(base, base).explain([gap, 0.5])
    assert (decision.trace, decision.outcome.reasons, decision.outcome.numbers) == (None, ("a is missing.",), {})


def test_only_an_input_far_outside_needs_review():
    model = RuleModel(worked(), worked())
    assert model.explain([1.1, 0.5]).outcome.status == "accepted"
    assert "far outside" in model.explain([3, 0.5]).outcome.reasons[0]
    assert replace(model, ranges=np.array([[0, 3], [0, 1]])).explain([3, 0.5]).outcome.status == "accepted"


def test_unassigned_belief_needs_review_when_it_could_change_the_verdict():
    base = worked(second=(0.2, 0.5, 0))
    assert RuleModel(base, base, threshold=0.35).explain([0.25, 0.6]).outcome.status == "review"
    assert RuleModel(base, base, threshold=0.37).explain([0.25, 0.6]).outcome.status == "accepted"


def test_a_score_never_rounds_onto_the_threshold():
    judge = RuleModel(worked(), worked(), threshold=0.5).judge
    assert [judge.score_text(score) for score in (0.49998, 0.5, 0.61234)] == ["0.49998", "0.5", "0.612"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rule_weights": [1, 0, 1, 1]}, "The rule “If .*weight"),
        ({"beliefs": np.full((4, 3), 0.5)}, "The rule “If .*more than 1"),
        ({"beliefs": np.full((4, 3), np.nan)}, "The rule “If .*missing"),
        ({"beliefs": np.zeros((3, 3))}, "4 rules"),
        ({"utilities": (0, 1, 0.5)}, "in order"),
    ],
)
def test_a_malformed_rule_base_is_refused(change, message):
    with pytest.raises(GridwhyError, match=message):
        replace(worked(), **change)


@pytest.mark.parametrize(
    "settings", [{"references": (0, 1), "weight": 0}, {"references": (1, 0)}, {"references": (0,)}]
)
def test_a_malformed_attribute_is_refused(settings):
    with pytest.raises(GridwhyError, match="speed"):
        Attribute("speed", **settings)


@given(SEEDS)
def test_the_flip_is_real_and_as_near_as_a_full_scan_finds(seed):
    random = np.random.default_rng(seed)
    base = random_base(random, (4, 3), 3)
    model, ends = (
        RuleModel(base, base, threshold=0.5),
        np.array([a.references[:: len(a.references) - 1] for a in base.attributes]),
    )
    start = random.uniform(ends[:, 0], ends[:, 1])
    scan = np.stack(np.meshgrid(*(np.linspace(*pair, 120) for pair in ends)), axis=-1).reshape(-1, 2)
    flipped = scan[(base.predict(scan) >= 0.5) != (base.predict(start)[0] >= 0.5)]
    flip = smallest_flip(model, start)
    if len(flipped) > 20:
        assert model.explain(flip.inputs).outcome.verdict == flip.verdict != model.explain(start).outcome.verdict
        assert flip.distance <= 1.06 * np.linalg.norm((flipped - start) / np.ptp(ends, axis=1), axis=1).min() + 0.01


def test_a_model_that_never_alarms_has_no_flip():
    base = replace(worked(), beliefs=np.tile([1, 0, 0], (4, 1)))
    assert smallest_flip(RuleModel(base, base, threshold=0.5), [0.5, 0.5]) is None
