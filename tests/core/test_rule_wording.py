from dataclasses import replace

import numpy as np

from gridwhy.files.cells import class_key
from gridwhy.grid.rulebooks import locator_table
from gridwhy.rules.cases import Cases
from gridwhy.rules.wording import how_sure, rule_sentence
from gridwhy.workspace.kinds.base import MODEL
from gridwhy.workspace.kinds.table import KIND


def test_a_rule_reads_as_a_sentence_with_its_strongest_answer_first():
    base = locator_table().base
    assert rule_sentence(base, 0) == "If mismatch is nil and swing is calm, then healthy (100%)"
    assert (
        rule_sentence(base, 20) == "If mismatch is very high and swing is calm, then fault (59%) or likely fault (41%)"
    )


def test_no_error_rate_is_given_that_was_not_measured():
    model = locator_table()
    outcome = model.explain([30, 1]).outcome
    assert "no error rate is known" in how_sure(model, outcome)
    cases = Cases(np.array([[0.0, 1], [30, 1], [1, 1]]), np.array([0.0, 1, 1]))
    assert "no error rate is known" in how_sure(replace(model, training=cases), outcome)
    assert "right on 2 of 3 unseen simulated cases" in how_sure(replace(model, held_out=cases), outcome)


def test_a_row_in_doubt_is_not_to_be_acted_on():
    sure, strange, blank = locator_table().judge.outcomes([[30, 1], [900, 1], [np.nan, 1]])
    assert sure.advice.startswith("Follow") and strange.advice.startswith("Don't act") and "missing" in blank.advice


def test_a_review_of_leak_1_still_speaks_of_leak_yes():
    assert class_key("leak: yes") == class_key("leak 1") != class_key("leak: no") == class_key("leak 0")
    drafted = replace(locator_table(), drafted=True, target="the score")
    old, new = (replace(drafted, verdicts=names) for names in (("leak 0", "leak 1"), ("leak: no", "leak: yes")))
    assert KIND.topic({MODEL: old}) == KIND.topic({MODEL: new})
