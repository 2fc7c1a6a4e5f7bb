"""A model's trial, against scikit-learn and a case worked by hand."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix, f1_score

from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.model import RuleModel
from gridwhy.studies.validation import ErrorRates, trial

BASE = RuleBase((Attribute("x", (0.0, 1.0)),), ("normal", "fault"), (0.0, 1.0), np.eye(2), np.ones(2))
CASES = Cases([[0.0], [0.1], [0.45], [0.6], [0.8], [1.0], [9.0]], [0, 0, 1, 0, 1, 1, 1])


def test_a_detector_worked_by_hand():
    found = trial(RuleModel(BASE, BASE, threshold=0.5, held_out=CASES))
    assert found.confusion(found.own).tolist() == [[2, 1], [1, 3]]
    assert found.error_rates(found.own)[1] == ErrorRates(cases=4, missed=1, others=3, false_alarms=1)
    assert found.cases(found.own, None, None).tolist() == [3, 2]
    assert found.cases(found.own, 1, 0).tolist() == [2]
    assert found.accepted.tolist() == [True] * 6 + [False]
    referred, accuracy = found.referral
    assert referred[:3] == pytest.approx([0, 1 / 7, 2 / 7])
    assert accuracy[:3] == pytest.approx([5 / 7, 5 / 6, 1])


def test_rules_with_no_held_out_cases_say_so():
    assert trial(RuleModel(BASE, BASE)) is None
    assert not trial(RuleModel(BASE, BASE, training=CASES)).held_out


def test_rules_whose_grades_are_classes_state_a_probability():
    classes = replace(BASE, ordered=False)
    found = trial(RuleModel(classes, classes, held_out=CASES))
    assert found.scored is None
    assert found.observed.tolist() == [True, True, False, False, True, True, True]
    assert found.stated.min() > 0.5


def test_a_line_model_agrees_with_scikit_learn(workspace):
    model = workspace.models.load(workspace.models.in_use("lines-paper"))
    found, probabilities = trial(model), model.held_out_probabilities
    truth, said = model.training_index.labels, probabilities.argmax(axis=1)
    assert np.array_equal(found.confusion("Fused"), confusion_matrix(truth, said))
    assert found.macro_f1("Fused") == pytest.approx(f1_score(truth, said, average="macro"))
    observed, stated = calibration_curve(truth == said, probabilities.max(axis=1), n_bins=10)
    assert found.calibration.observed == pytest.approx(observed)
    assert found.calibration.stated == pytest.approx(stated)
    for (row, column), count in np.ndenumerate(found.confusion("SVM alone")):
        assert len(found.cases("SVM alone", row, column)) == count
