"""What to do about a record: it follows from what happened, and is never an all-clear where there is doubt."""

import numpy as np
import pytest

from gridwhy.analysis import analyse
from gridwhy.analysis.register import Line, Register
from gridwhy.analysis.simulation import demo_records
from gridwhy.analysis.wording import bay_words
from gridwhy.lines.model.advice import advice
from gridwhy.words import agreeing, objecting
from textbook_faults import HEALTHY, OPEN, faulted, made

BEFORE, FAULT = (0, HEALTHY), (0.1, faulted("CG"))


@pytest.mark.parametrize(
    ("states", "words", "never"),
    [
        ([], "Nothing to do.", "patrol"),
        ([FAULT, (0.18, OPEN)], "If it is still out, patrol", "Nothing"),
        ([FAULT, (0.18, OPEN), (0.45, HEALTHY)], "Nothing urgent, as the line came back", "control room"),
        ([FAULT, (0.18, OPEN), (0.45, faulted("CG")), (0.53, OPEN)], "keep the line out", "Nothing"),
        ([FAULT, (0.18, HEALTHY)], "Find which breaker, recloser or fuse", "Nothing"),
        ([FAULT], "confirm with the control room now", "Nothing"),
        ([(0.1, faulted("CG", behind=True)), (0.18, HEALTHY)], "Nothing to do on this line", "patrol"),
        ([(0.1, HEALTHY * [0, 1, 1, 1, 1, 1])], "and its fuses", "Nothing"),
        ([(0.1, HEALTHY * [1, 1, 1, 0, 1, 1])], "a broken conductor may lie live", "Nothing"),
    ],
)
def test_the_advice_follows_from_what_happened(states, words, never):
    said = analyse(made(BEFORE, *states)).summary()["advice"]
    assert words in said and never not in said


def test_the_stretch_to_patrol_holds_the_fault():
    register = Register((Line(40, 4, 16, 12, 48, file="made"),))  # the fault is half way
    said = analyse(made(BEFORE, FAULT, (0.18, OPEN)), register).outcome.advice
    low, _, high, unit = said.partition("between ")[2].split()[:4]
    assert float(low) < 20 < float(high) and unit == "km"


@pytest.mark.parametrize("name", ["W", "I_230kV", "J03", "L1"])
def test_a_bay_known_only_by_a_code_is_called_a_bay(name):
    assert bay_words(name) == f"bay {name}" and bay_words(name, "the line of ") == f"the line of bay {name}"


@pytest.mark.parametrize("name", ["Farms", "Feeder 4", "LINE 2", "BAY 7", "the line", ""])
def test_a_name_that_reads_as_a_place_is_left_alone(name):
    assert bay_words(name, "the line of ") == name


def test_a_standing_earth_fault_and_a_slow_breaker_are_called_out():
    records, lines = demo_records()
    said = {one.name: analyse(one, Register(lines)).outcome.advice for one in records}
    assert [name for name, own in said.items() if "live conductor" in own] == ["Hilltop standing earth fault"]
    assert [name for name, own in said.items() if "slow to clear" in own] == ["Riverside slow breaker"]


@pytest.mark.parametrize("states", [[], [FAULT, (0.18, OPEN), (0.45, HEALTHY)], [FAULT]])
def test_a_verdict_in_doubt_gets_a_check_and_no_all_clear(states):
    analysis = analyse(made(BEFORE, *states))
    question = "phases" if states else "fault"
    sources = analysis.answers[question].fusion.sources
    doubted = analysis.with_reliabilities(question, dict(zip(sources, np.full(len(sources), 0.2), strict=True))).outcome
    assert doubted.reasons and doubted.advice.startswith("Have an engineer check")
    assert "Nothing" not in doubted.advice and "atrol" not in doubted.advice


def test_a_class_is_as_urgent_as_the_record_analysis_finds_it():
    assert "live conductor" in advice("bird", "standing", True) and "“bird”" in advice("bird", "standing", True)
    assert "live conductor" not in advice("arcing", "self-clearing", True)
    doubted = advice("high resistance", "", False)
    assert "live conductor" in doubted and "Look for" not in doubted


def test_agreement_is_counted_in_words():
    assert [objecting(*counts, "check") for counts in ((0, 6), (1, 9), (2, 14))] == [
        "No check speaks against it",
        "One of nine checks speaks against it",
        "Two of 14 checks speak against it",
    ]
    said = [agreeing(*counts, "method") for counts in ((4, 5), (1, 3), (2, 2), (12, 12))]
    assert said == [
        "Four of five methods agree",
        "One of three methods agrees",
        "Both methods agree",
        "All 12 methods agree",
    ]
