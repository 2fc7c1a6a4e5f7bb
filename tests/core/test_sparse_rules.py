from dataclasses import replace

import numpy as np
import pytest

from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.files.tables import parse_table
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.cases import Cases
from gridwhy.rules.expert_table.reading import from_table
from gridwhy.rules.expert_table.writing import to_table
from gridwhy.rules.history import Settings
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sparse import sparse_rules
from gridwhy.rules.training import train
from rule_examples import WORKED_TABLE, random_base

RANGES = """\
heat,load,cool=class,warm=class,hot=class
< 40,any,1,0,0
40 to 70,0.2..1.5,0,1,0
> 70,,0,0,1
50-60,1.2–1.5,0,0.2,0.8
"""
POINTS = "x,y,a=class,b=class\n1,10,1,0\n2,30,0,1\n4,20,0,1\n"


def read(content):
    return from_table(parse_table(content.encode() if isinstance(content, str) else content, "rules.csv"))


def coded():
    return sparse_rules(
        [Attribute("size", (0.1, 0.3), ("small", "large")), Attribute("angle", (0, 30, 60, 90, 180), unit="°")],
        ("fault", "none"),
        [("large", "<= 30", {"fault": 0.9}), ("small", "any", {"none": 0.8})],
    )


@pytest.mark.parametrize("content", [RANGES, RANGES.replace(",", ";").replace("0.", "0,").replace("1.", "1,")])
@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        ((39.9, 1), "cool"),
        ((-500, 90), "cool"),
        ((40, 0.2), "warm"),
        ((70, 1.5), "warm"),
        ((70.1, 1), "hot"),
        ((900, 0), "hot"),
        ((55, 1.3), "hot"),
        ((55, 1.19), "warm"),
        ((45, 1.51), "no verdict"),
        ((45, 0.19), "no verdict"),
    ],
)
def test_a_range_holds_to_its_ends_and_no_further(content, row, verdict):
    outcome = read(content).explain(row).outcome
    assert (outcome.verdict, bool(outcome.reasons)) == (verdict, verdict == "no verdict")


def test_where_no_one_wrote_a_rule_the_verdict_needs_review():
    model = read(POINTS)
    assert not model.explain((1, 10)).outcome.reasons
    silent = model.explain((4, 10))
    assert silent.trace.unassigned == 1 and "no rule speaks" in silent.outcome.sentence
    assert silent.outcome.reasons == ("No rule says what holds when x is 4 and y is 10.",)
    assert model.explain((1.55, 10)).outcome.reasons


def test_any_is_short_for_every_reference_value():
    short = read("x,y,low=0,high=1\n0,any,1,0\n1,0,0.4,0.6\n1,5,0,1\n")
    full = read("x,y,low=0,high=1\n0,0,1,0\n0,5,1,0\n1,0,0.4,0.6\n1,5,0,1\n")
    assert np.array_equal(short.base.beliefs, full.base.beliefs) and not full.base.written


def test_rules_that_cross_are_averaged_so_that_a_contradiction_goes_to_review():
    model = read("x,y,a=class,b=class\n>= 1,any,1,0\nany,>= 1,0,1\n")
    assert model.explain((2, 2)).trace.beliefs == (0.5, 0.5) and model.explain((2, 2)).outcome.reasons
    assert not model.explain((2, 0)).outcome.reasons


@pytest.mark.parametrize("heading", ["Rule No.", "No.", "index", "", "Unnamed: 0", "Regel"])
def test_a_column_that_counts_the_rules_is_no_input(heading):
    header, *rules = WORKED_TABLE.splitlines()
    table = "\n".join([f"{heading},{header}", *(f"{at},{rule}" for at, rule in enumerate(rules, 1)), ""])
    assert read(table).base.predict([[0.25, 0.6]]) == pytest.approx([0.314149], abs=1e-6)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("70 to 40", "backwards"),
        ("40 to much", "not a number"),
        ("#REF!", "not a number"),
        ("40 or 70", "not a number"),
    ],
)
def test_a_bad_condition_is_refused_with_its_place(cell, message):
    with pytest.raises(GridwhyError, match=f"line 3, column 'heat'.*{message}"):
        read(RANGES.replace("40 to 70", cell))


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "model",
    [
        lambda: read(RANGES),
        lambda: read(POINTS),
        lambda: RuleModel(coded(), coded()),
        lambda: read("x,y,a=0,b=1,locked,a min\n-5 to -1,any,1,0,yes,\nany,2 to 3,0.5,0.5,,0.4\n"),
    ],
)
def test_a_sparse_table_is_exported_and_imported_unchanged(model, form):
    model = model()
    again = read(to_table(model, form))
    assert (again.base.attributes, again.constraints) == (model.base.attributes, model.constraints)
    assert np.array_equal(again.base.beliefs, model.base.beliefs)
    assert again.base.written[: len(model.base.written)] == model.base.written
    assert to_table(again) == to_table(model)
    assert bundles.unpack(bundles.pack("rules", model), "rules", RuleModel).base.written == model.base.written


def test_training_leaves_ignorance_alone_and_its_result_exports():
    cases = Cases(np.random.default_rng(0).uniform((0.1, 0), (0.3, 180), (60, 2)), np.arange(60) % 2)
    model = train(coded(), cases, Settings(generations=10))
    assert not np.array_equal(model.base.beliefs, coded().beliefs) and not model.base.beliefs[7:].any()
    rows = np.column_stack([np.linspace(0, 0.4, 50), np.linspace(180, 0, 50)])
    assert read(to_table(model)).base.predict_beliefs(rows) == pytest.approx(model.base.predict_beliefs(rows))


@pytest.mark.parametrize("shape", [(4,), (3, 4), (2, 3, 2)])
def test_one_row_gives_what_a_batch_does(shape):
    random = np.random.default_rng(1)
    base = random_base(random, shape, 4, complete=False)
    base = replace(base, beliefs=base.beliefs * (random.random((len(base), 1)) < 0.7))
    rows = random.uniform(-1.2, 2, (200, len(shape)))
    for row, expected in zip(rows.tolist(), base.predict_beliefs(rows), strict=True):
        beliefs, ignorance = base.evaluate(row)
        assert [*beliefs, ignorance] == pytest.approx([*expected, 1 - expected.sum()], abs=1e-12)


def test_a_missing_input_leaves_only_what_holds_whatever_its_value():
    assert coded().evaluate((0.05, np.nan)) == ([0, 0.8], pytest.approx(0.2))
    assert coded().evaluate((0.5, np.nan)) == coded().evaluate((np.nan, np.nan)) == ([0, 0], 1)
    assert coded().evaluate((np.inf, -np.inf))[0] == [0.9, 0]
