"""The evidence algebra, against an independent library, the paper's example and its own laws."""

import evidencelib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridwhy.errors import GridwhyError
from gridwhy.evidence import masses
from gridwhy.evidence.fusion import fuse
from gridwhy.evidence.reliability import fit_reliabilities, fit_temperature, log_loss, temper

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@st.composite
def evidence(draw):
    """Posteriors, from flat to nearly certain, and reliabilities that include both ends."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    sources, classes = draw(st.integers(2, 5)), draw(st.integers(2, 6))
    posteriors = rng.dirichlet(np.full(classes, draw(st.sampled_from([0.5, 1.0, 10.0]))), sources)
    trust = st.one_of(st.sampled_from([0.0, 1.0]), st.floats(0.01, 0.99))
    return posteriors, np.array(draw(st.lists(trust, min_size=sources, max_size=sources)))


def fusion_of(posteriors, reliabilities=1.0, witnesses=None):
    sources, classes = np.shape(posteriors)
    names = [f"c{i}" for i in range(classes)], [f"s{i}" for i in range(sources)]
    return fuse(*names, posteriors, reliabilities, witnesses)


@quick
@given(evidence())
def test_every_rule_and_measure_agrees_with_evidencelib(case):
    posteriors, reliabilities = case
    names = [f"c{i}" for i in range(posteriors.shape[1])]
    frame = evidencelib.Frame.dst(names)
    focal = [*frame.symbols(), frame.total]
    theirs = [
        frame.mass(dict(zip(names, row, strict=True)), tolerance=1e-15).discount(trust)
        for row, trust in zip(posteriors, reliabilities, strict=True)
    ]
    mean = frame.mass({part: np.mean([one.mass(part) for one in theirs]) for part in focal}, tolerance=1e-15)
    ours = masses.discount(posteriors, reliabilities)
    fused, combined = masses.dempster(ours), theirs[0].dempster(*theirs[1:])
    for found, expected in [
        (fused.masses, [combined.mass(part) for part in focal]),
        (fused.conflict, theirs[0].conjunctive(*theirs[1:]).conflict),
        (masses.yager(ours).masses, [theirs[0].yager(*theirs[1:]).mass(part) for part in focal]),
        (masses.murphy(ours).masses, [mean.dempster(*[mean] * (len(theirs) - 1)).mass(part) for part in focal]),
        (masses.belief(fused.masses), [combined.belief(name) for name in names]),
        (masses.plausibility(fused.masses), [combined.plausibility(name) for name in names]),
        (masses.pignistic(fused.masses), [combined.pignistic()[name] for name in names]),
    ]:
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


def test_the_papers_worked_example():
    fusion = fusion_of([[0.039740, 0.268672, 0.506380, 0.185208], [0.000718, 0.772286, 0.168866, 0.058130]])
    assert fusion.conflict == pytest.approx(0.696203, abs=1e-6)
    assert fusion.belief == pytest.approx([0.000094, 0.682995, 0.281472, 0.035439], abs=1e-6)
    assert (fusion.label, fusion.ignorance) == ("c1", 0.0)


@quick
@given(evidence())
def test_the_steps_and_the_shares_add_up_to_the_whole(case):
    fusion = fusion_of(*case)
    first, second = fusion.ranking[:2]
    assert fusion.shares.sum() == pytest.approx(np.log(fusion.plausibility[first] / fusion.plausibility[second]))
    assert np.prod([1 - step.conflict for step in fusion.steps]) == pytest.approx(1 - fusion.conflict)
    assert len(fusion.steps) == max(np.count_nonzero(case[1]) - 1, 0)
    if fusion.steps:
        assert fusion.steps[-1].after == pytest.approx(fusion.masses)
    for combined in fusion.by_rule.values():
        assert combined.min() >= 0
        assert combined.sum() == pytest.approx(1)
    assert (fusion.belief <= fusion.probabilities).all()
    assert (fusion.probabilities <= fusion.plausibility).all()


@quick
@given(evidence())
def test_order_does_not_matter_and_a_source_switched_off_is_as_good_as_absent(case):
    posteriors, reliabilities = case
    fusion = fusion_of(posteriors, reliabilities)
    assert fusion_of(posteriors[::-1], reliabilities[::-1]).masses == pytest.approx(fusion.masses)
    absent = fusion_of(posteriors[1:], reliabilities[1:])
    silent = fusion_of(np.vstack([posteriors[0] * np.nan, posteriors[1:]]), reliabilities)
    for rule, expected in absent.by_rule.items():
        assert fusion.with_reliabilities({"s0": 0}).by_rule[rule] == pytest.approx(expected)
        assert silent.by_rule[rule] == pytest.approx(expected)


def test_outright_contradiction_cannot_be_combined():
    fusion = fusion_of([[1, 0, 0], [0, 1, 0], [0, 0.5, 0.5]])
    assert (fusion.combinable, fusion.conflict, fusion.ignorance) == (False, 1.0, 1.0)
    assert [step.conflict for step in fusion.steps] == [1.0]
    assert np.isfinite(fusion.shares).all()
    assert fusion.with_reliabilities({"s0": 0}).label == "c1"


def test_a_batch_gives_what_its_cases_give_alone():
    sources = np.random.default_rng(0).dirichlet(np.ones(5), (3, 20))
    sources[:2, 7] = np.eye(5)[:2]
    witnesses = [masses.by_witness(sources[:, case], ("a", "b", "a")) for case in range(20)]
    np.testing.assert_allclose(masses.by_witness(sources, ("a", "b", "a")), np.stack(witnesses, axis=1))
    for rule in (masses.dempster, masses.yager, masses.murphy):
        alone = [rule(sources[:, case]) for case in range(20)]
        np.testing.assert_allclose(rule(sources).masses, [one.masses for one in alone])
        np.testing.assert_allclose(rule(sources).conflict, [one.conflict for one in alone])


@pytest.mark.parametrize(
    ("changes", "message"), [({"s0": 1.2}, "0 to 1"), ({"s0": np.nan}, "0 to 1"), ({"other": 0.5}, "no source")]
)
def test_a_bad_what_if_is_refused(changes, message):
    with pytest.raises(GridwhyError, match=message):
        fusion_of([[0.5, 0.5], [0.1, 0.9]]).with_reliabilities(changes)


def test_beliefs_short_of_one_hold_ignorance_and_those_over_one_are_refused():
    fusion = fusion_of([[0.5, 0.3], [0, 0]], [0.5, 1])
    np.testing.assert_allclose(fusion.source_masses, [[0.25, 0.15, 0.6], [0, 0, 1]])
    assert fusion.heard == (0,)
    with pytest.raises(GridwhyError, match=r"s0.*1\.02"):
        fusion_of([[0.5, 0.52], [0.1, 0.9]])


@quick
@given(evidence())
def test_within_a_witness_copies_silence_and_order_change_nothing(case):
    opinions, trust = case
    count = len(trust)
    once = fusion_of(opinions, trust, ["other"] + ["one"] * (count - 1))
    more = np.vstack([opinions, opinions[-1], opinions[-1], 0 * opinions[0], np.nan * opinions[0]])
    again = fusion_of(more[::-1], [1, 1, trust[-1], trust[-1], *trust[::-1]], ["one"] * (count + 3) + ["other"])
    assert again.masses == pytest.approx(once.masses)
    assert again.conflict == pytest.approx(once.conflict)
    thrice = fusion_of(opinions[[0, 0, 0]], trust[0], ["one"] * 3)
    assert thrice.masses == pytest.approx(once.source_masses[0])


@quick
@given(evidence())
def test_at_equal_ignorance_the_cautious_rule_takes_the_least_canonical_weights(case):
    sources = masses.discount(case[0], 0.8)
    weights = (sources[:, -1:] / masses.plausibility(sources)).min(axis=0)
    simple = np.column_stack([np.diag(1 - weights), weights])
    assert masses.cautious(sources) == pytest.approx(masses.dempster(simple).masses)


def test_one_witness_said_three_times_does_not_outvote_another():
    opinions = [[0.8, 0.1], [0.05, 0.9], [0.8, 0.1], [0.8, 0.1]]
    assert fusion_of(opinions).label == "c0"
    fusion = fusion_of(opinions, witnesses=["measures", "shape", "measures", "measures"])
    assert (fusion.label, fusion.votes) == ("c1", {"measures": "c0", "shape": "c1"})
    assert fusion.members("measures") == (0, 2, 3)
    assert fusion.disagreement == pytest.approx(0.7)
    assert [step.witness for step in fusion.steps] == ["shape"]
    assert fusion.with_reliabilities({"s1": 0}).votes == {"measures": "c0"}


def test_witnesses_that_are_unsure_alike_conflict_but_do_not_disagree():
    fusion = fusion_of([[0.4, 0.3, 0.3]] * 3)
    assert fusion.conflict > 0.8
    assert fusion.disagreement == 0


def calibrated(cases=3000):
    rng = np.random.default_rng(1)
    posteriors = rng.dirichlet(np.full(4, 0.3), cases)
    return posteriors, rng.multinomial(1, posteriors).argmax(axis=1)


def test_the_temperature_undoes_overconfidence():
    posteriors, labels = calibrated()
    overconfident = temper(posteriors, 0.5)
    overconfident[:10] = np.nan
    assert fit_temperature(overconfident, labels) == pytest.approx(2.0, rel=0.1)


def test_noise_is_discounted_and_a_repeated_source_is_not_counted_twice():
    posteriors, labels = calibrated()
    sources = np.stack([posteriors, posteriors, posteriors[::-1]])
    reliabilities = fit_reliabilities(sources, labels)
    fused = masses.pignistic(masses.dempster(masses.discount(sources, reliabilities)).masses)
    assert reliabilities[2] < 0.1 < 0.95 < reliabilities.max()
    assert log_loss(fused, labels) < log_loss(posteriors, labels) + 0.005


def test_restraint_holds_reliabilities_together_when_the_cases_weigh_little():
    posteriors, labels = calibrated(200)
    sources = np.stack([posteriors, posteriors[::-1]])
    assert np.ptp(fit_reliabilities(sources, labels, restraint=0.5)) > 0.7
    assert np.ptp(fit_reliabilities(sources, labels, np.full(200, 0.001), restraint=0.5)) < 0.1
