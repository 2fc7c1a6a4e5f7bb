"""The threshold that held-out events earn, and the bound that they support."""

import numpy as np
import pytest

from gridwhy.evidence.confidence import beats_chance, earn


def verdicts(top):
    return np.column_stack([top, 1 - np.asarray(top)])


def test_the_threshold_is_the_lowest_that_kept_errors_rare():
    top = np.linspace(0.801, 1, 200)
    found = earn(verdicts(top), (np.arange(200) < 50).astype(int))

    assert (found.threshold, found.confident, found.wrong) == (top[47], 153, 3)
    assert found.proven == (True, False)
    assert found.bound == pytest.approx(4 / 154)
    assert found.passes(verdicts([0.9, 0.82, 0.01])).tolist() == [True, False, False]
    assert found.reasons(verdicts([0.72])[0], ("a", "b")) == ("Only 72% sure. Below 85%, a person checks.",)
    assert "too few cases of the class b" in found.reasons(verdicts([0.01])[0], ("a", "b"), "case")[0]


def test_an_event_counts_once_however_many_cases_it_has():
    sure, right = verdicts(np.full(200, 0.99)), np.zeros(200, int)
    assert earn(sure, right, np.arange(200) % 8).threshold is None
    assert earn(sure, right, np.arange(200) % 9).bound == pytest.approx(0.1)

    one_wrong, groups = (np.arange(200) == 0).astype(int), np.minimum(np.arange(200), 19)
    assert earn(sure, one_wrong).threshold == 0.99
    assert earn(sure, one_wrong, groups).threshold is None
    assert earn(sure, one_wrong, groups, eligible=one_wrong == 0).threshold == 0.99


def test_the_events_that_it_asks_for_give_the_bound_that_it_names():
    def half_sure(count):
        return earn(verdicts(np.resize([0.99, 0.6], count)), np.zeros(count, int))

    more = half_sure(30).events_needed(0.02)
    assert half_sure(30 + more).bound <= 0.02 < half_sure(28 + more).bound
    assert f"With {more} more events and no new error, it would be 2.0%" in half_sure(30).promise()


def test_the_bound_holds_on_new_events_for_an_overconfident_classifier():
    random, errors, bounds = np.random.default_rng(0), [], []
    for _ in range(300):
        top = random.uniform(0.8, 1, 1060)
        wrong = random.random(1060) < 10 * (1 - top) ** 2
        found = earn(verdicts(top[:60]), wrong[:60].astype(int))
        if found.threshold:
            errors.append(wrong[60:][found.passes(verdicts(top[60:]))].mean())
            bounds.append(found.bound)
    assert len(errors) > 250
    assert 0.5 * np.mean(bounds) < np.mean(errors) <= np.mean(bounds)


def test_naming_the_commonest_class_or_a_lucky_few_does_not_beat_chance():
    labels, events = (np.arange(100) < 10).astype(int), np.arange(100)
    assert beats_chance(labels, labels, events)
    assert not beats_chance(0 * labels, labels, events)
    assert not beats_chance(labels, labels, labels)


def test_labels_drawn_by_lot_earn_nothing():
    random = np.random.default_rng(0)
    found = [earn(verdicts(random.random(200)), random.integers(2, size=200)) for _ in range(100)]
    assert sum(one.threshold is not None for one in found) <= 2
