import numpy as np

from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import RuleBase
from gridwhy.rules.editing import differences
from gridwhy.rules.model import RuleModel


def model(top=60.001, weight=0.5):
    base = RuleBase((Attribute("speed", (59.0, top)),), ("low", "high"), (0.0, 1.0), np.eye(2), np.array([weight, 1.0]))
    return RuleModel(base, base)


def test_a_small_edit_is_a_difference_and_shows_the_digits_that_tell():
    assert differences(model(), model()) == []
    assert differences(model(), model(top=60.004)) == [("speed: reference values", "59, 60.001", "59, 60.004")]
    assert differences(model(), model(weight=0.5002)) == [("If speed is 59: weight", "0.5", "0.5002")]
    assert differences(model(), model(weight=0.71234)) == [("If speed is 59: weight", "0.5", "0.712")]
