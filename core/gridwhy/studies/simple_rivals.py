"""What a rule model should beat: a regression and a small tree, trained on the same cases."""

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.model import CrossCheck, RuleModel

DEPTH = 4
MOST_CASES = 20_000


def simple_rivals(model: RuleModel, cases: Cases, check: CrossCheck | None) -> dict[str, Array]:
    """Their verdicts on these cases. With a cross-check, each fold is judged by rivals that did not see it."""
    from sklearn import impute, linear_model, pipeline, preprocessing, tree

    training, judge = model.training, model.judge
    if training is None:
        return {}
    quantity = model.base.ordered and model.threshold is None
    line = linear_model.Ridge() if quantity else linear_model.LogisticRegression(max_iter=300)
    small = (tree.DecisionTreeRegressor if quantity else tree.DecisionTreeClassifier)(max_depth=DEPTH, random_state=0)
    rivals = {"Linear regression" if quantity else "Logistic regression": line, f"A tree of depth {DEPTH}": small}
    known, asked = (_features(model.base, each.inputs) for each in (training, cases))
    answers = training.targets if quantity else judge.expected(training.targets)
    own, folds = (
        (np.ones(len(known)), np.zeros(len(asked))) if check is None else (check.folds, check.folds[check.rows])
    )
    found = {name: np.zeros(len(asked), dtype=int) for name in rivals}
    for fold in np.unique(folds):
        rows = np.flatnonzero(own != fold)[:: len(known) // MOST_CASES + 1]
        for name, rival in rivals.items():
            said = np.full((folds == fold).sum(), answers[rows[0]])
            if np.ptp(answers[rows]):
                filled = impute.SimpleImputer(strategy="median", keep_empty_features=True)
                steps = pipeline.make_pipeline(filled, preprocessing.StandardScaler(), rival)
                said = steps.fit(known[rows], answers[rows]).predict(asked[folds == fold])
            found[name][folds == fold] = judge.grade_scores(said) if quantity else said
    return found


def _features(base: RuleBase, rows: Array) -> Array:
    """The measured inputs on the scales that the rules use, with a column for each category."""
    columns = []
    for attribute, values in zip(base.attributes, rows.T, strict=True):
        if attribute.scale == "category":
            columns += [values == code for code in attribute.references]
        else:
            columns.append(np.log(np.maximum(values, attribute.references[0])) if attribute.scale == "log" else values)
    return np.column_stack(columns).astype(float)
