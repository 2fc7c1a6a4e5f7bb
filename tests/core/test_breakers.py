"""The test for a breaker that is getting slower, and the reading of a person's verdict."""

import numpy as np
import pytest
from scipy.stats import kendalltau

from gridwhy.analysis import wording
from gridwhy.analysis.breakers import growing, growth
from gridwhy.analysis.protection import Operation
from gridwhy.analysis.trace import Fault
from gridwhy.analysis.verdicts import FAULT_TYPES, Verdict, read_verdict


def sound(random, count):
    """The arc goes out at the next current zero, and now and then the breaker sticks."""
    return 0.04 + random.uniform(0, 0.01, count) + 0.1 * (random.random(count) < 0.05)


def named(*series):
    return growing([growth(list(times)) for times in series])


def test_the_chance_is_kendalls_with_a_correction_for_continuity():
    times = (sound(np.random.default_rng(1), 30) + np.linspace(0, 0.005, 30)).round(3)
    theirs = kendalltau(range(30), times, method="asymptotic", alternative="greater").pvalue
    assert theirs < growth(list(times)).chance < 1.15 * theirs


@pytest.mark.parametrize("count", [8, 15, 30])
def test_no_wolf_is_cried_on_noise(count):
    random = np.random.default_rng(count)
    assert not any(named(*(sound(random, count) for _ in range(500))))
    wild = [named(random.normal(0.08, 0.02, count))[0] for _ in range(500)]
    assert np.mean(wild) <= 0.02


def test_nor_on_a_few_operations_one_slow_one_a_slight_rise_or_a_repair():
    steady = [0.045] * 20
    for times in (np.linspace(0.04, 0.1, 7), [*steady, 0.2], np.linspace(0.04, 0.046, 30), steady):
        assert named(times) == [False]
    assert named([*np.linspace(0.04, 0.09, 30), *steady]) == [False]


def test_a_climb_is_found_among_many_sound_breakers_and_through_wild_times():
    random = np.random.default_rng(2)
    worn = [sound(random, 30) + np.linspace(0, 0.03, 30) for _ in range(20)]
    found = named(*worn, *(sound(random, 30) for _ in range(300)))
    assert sum(found[:20]) >= 19 and not any(found[20:])
    assert named(np.linspace(0.04, 0.07, 8)) == [True]


@pytest.mark.parametrize("kind", FAULT_TYPES)
def test_the_analysis_own_words_are_read_back(kind):
    assert read_verdict(kind.lower()) == read_verdict(wording.verdict(Fault(kind, 0.1))) == Verdict(kind)
    assert read_verdict(wording.verdict(Fault(kind, 0.1, bay="Feeder 2"))) == Verdict(kind, place="Feeder 2")
    assert read_verdict(wording.verdict(Fault(kind, 0.1, direction="reverse"))) == Verdict(kind, behind=True)
    headline = wording.fault_heading(Fault(kind, 0.1, direction="reverse"), {}, Operation(), ())
    assert read_verdict(headline) == Verdict(kind, behind=True)


@pytest.mark.parametrize(
    ("text", "fault", "cause"),
    [
        *((f"No fault: {words}", "none", cause) for cause, words in wording.CAUSES.items()),
        ("Switching", "none", "switching"),
        ("not a fault", "none", ""),
        ("A-C", "CA", ""),
        ("phase B to ground", "BG", ""),
        ("Phase A to earth, and a tree", "AG", ""),
        ("Phase B to earth and a broken pole", "BG", ""),
        ("Earth fault", "untyped", ""),
        ("Phase A or phase B to earth", "other", ""),
        ("not switching", "other", ""),
        ("A fault after switching", "other", ""),
        ("A test", "other", ""),
    ],
)
def test_a_persons_words_are_counted_only_as_what_they_plainly_say(text, fault, cause):
    assert read_verdict(text) == Verdict(fault, cause)
