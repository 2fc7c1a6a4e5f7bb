"""The classifiers, against scikit-learn and against their own definitions."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, f1_score, log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from gridwhy.errors import GridwhyError
from gridwhy.lines.explanation import shapley_values
from gridwhy.lines.sources import forest, ridge, svm
from gridwhy.lines.sources.common import fit_scaler, record_weights, sigmoid
from gridwhy.lines.sources.dbn import fit_dbn
from gridwhy.lines.sources.folds import at_most, grouped_folds
from gridwhy.lines.sources.logistic import fit_logistic
from gridwhy.lines.sources.rules import fit_rules
from gridwhy.studies.metrics import score
from gridwhy.studies.splits import repeated_folds


def blobs(classes=4, count=120, features=8, apart=1.5):
    return make_classification(
        count, features, n_informative=5, n_classes=classes, n_clusters_per_class=1, class_sep=apart, random_state=1
    )


@pytest.mark.parametrize("classes", [2, 4])
def test_the_search_scores_every_cell_as_grid_search_cv_does(classes):
    X, y = blobs(classes, apart=0.8)
    folds, powers = grouped_folds(y, np.arange(len(y)), 4, seed=0), (-6, -2, 0, 2, 6, 10)
    grid = {"svc__C": [2.0**p for p in powers], "svc__gamma": [2.0**p / X.shape[1] for p in powers]}
    oracle = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=folds, refit=False).fit(X, y)

    found = svm.search(X, y, folds, c_powers=powers, g_powers=powers)

    assert found.accuracy.ravel() == pytest.approx(oracle.cv_results_["mean_test_score"], abs=1e-12)
    assert 2.0 ** found.best[0] == oracle.best_params_["svc__C"]


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("classes", [2, 4])
def test_stored_arrays_give_libsvms_scores(kernel, classes):
    X, y = blobs(classes)
    machine = svm.fit_svm(X[:80], y[:80], classes, c=4, g=0.5, kernel=kernel)
    scaled = machine.scaler(X) / np.sqrt(X.shape[1])
    oracle = SVC(C=4, gamma=0.5, kernel=kernel, decision_function_shape="ovo").fit(scaled[:80], y[:80])
    expected = oracle.decision_function(scaled[80:]).reshape(40, -1) * (-1 if classes == 2 else 1)

    assert machine.scores(X[80:]) == pytest.approx(expected, abs=1e-5)
    assert machine.between(1, 0).scores(X[80:])[:, 0] == pytest.approx(-expected[:, 0], abs=1e-5)


@given(st.lists(st.floats(0.01, 1), min_size=4, max_size=4))
def test_coupling_recovers_the_probabilities_behind_consistent_pairs(weights):
    truth = np.array(weights) / sum(weights)
    machine = replace(svm.fit_svm(*blobs(), 4, c=1, g=1, kernel="rbf"), platt=np.tile([1.0, 0.0], (6, 1)))
    first, second = np.triu_indices(4, 1)
    assert machine.couple(np.log(truth[first] / truth[second])[None])[0] == pytest.approx(truth, abs=1e-9)


def test_platt_scaling_finds_the_sigmoid_that_made_the_labels():
    random = np.random.default_rng(0)
    scores = random.normal(size=(20_000, 1))
    labels = (random.random(20_000) > sigmoid(3 * scores[:, 0] - 1)).astype(int)
    machine = svm.platt_scaled(svm.fit_svm(*blobs(2), 2, c=1, g=1, kernel="rbf"), scores, labels)
    assert machine.platt[0] == pytest.approx([3, -1], abs=0.1)


def test_a_class_without_records_is_never_predicted():
    X, y = blobs(3)
    y, groups = np.where(y == 1, 3, y), np.arange(len(y))
    for source in (
        svm.fit_svm(X, y, 4, c=4, g=1, kernel="rbf"),
        fit_logistic(X, y, groups, 4),
        forest.fit_forest(X, y, groups, 4),
        fit_dbn(X, y, 4, layers=(32,)),
    ):
        predicted = source.probabilities(X).argmax(axis=1)
        assert 1 not in predicted
        assert (predicted == y).mean() > 0.85


def test_selection_keeps_the_features_with_the_largest_f():
    X, y = blobs(features=30)
    assert set(fit_scaler(X, y, select=6).kept) == set(np.argsort(-f_classif(X, y)[0])[:6])


@pytest.mark.parametrize("classes", [2, 4])
def test_logistic_and_trees_predict_as_scikit_learn_does(classes):
    X, y = blobs(classes)
    groups = np.arange(80)
    scaled, weights = fit_scaler(X[:80], y[:80])(X), record_weights(y[:80], groups)
    plane = LogisticRegression(max_iter=1000).fit(scaled[:80], y[:80], weights)
    trees = ExtraTreesClassifier(forest.TREES, max_features=0.3, max_leaf_nodes=forest.MOST_LEAVES, random_state=0)
    votes = trees.fit(scaled[:80], y[:80], weights).predict_proba(scaled[80:])

    assert fit_logistic(X[:80], y[:80], groups, classes).probabilities(X[80:]) == pytest.approx(
        plane.predict_proba(scaled[80:])
    )
    # The trees are random, so they can only be as near to scikit-learn's as its own are to each other.
    ours = forest.fit_forest(X[:80], y[:80], groups, classes).probabilities(X[80:])
    theirs, again = votes, trees.set_params(random_state=1).fit(scaled[:80], y[:80], weights).predict_proba(scaled[80:])
    assert np.abs(ours - theirs).mean() < 1.3 * np.abs(again - theirs).mean()
    assert np.corrcoef(forest.importances(scaled[:80], y[:80], groups, 0), trees.feature_importances_)[0, 1] > 0.95


def test_trees_stop_at_their_size_and_at_records_that_cannot_be_parted():
    random = np.random.default_rng(0)
    trees = forest.fit_forest(random.random((600, 3)), random.integers(2, size=600), np.arange(600), 2)
    assert set(np.diff(trees.roots)) == {2 * forest.MOST_LEAVES - 1}
    alike = forest.fit_forest(np.ones((4, 3)), np.array([0, 1, 0, 1]), np.arange(4), 2)
    assert alike.probabilities(np.ones((1, 3)))[0] == pytest.approx([0.5, 0.5])


def test_the_ridge_is_scikit_learns_on_the_same_scaling():
    X, y = blobs(features=300)
    groups = np.arange(80) // 2
    weights = record_weights(y[:80], groups)
    centred = X - np.average(X[:80], 0, weights)
    scaled = centred / (np.sqrt((centred[:80] ** 2).mean(axis=0)) + ridge.LEAST_DEVIATION)
    penalty = ridge.PENALTY * (scaled[:80] ** 2).sum(axis=1).mean()
    theirs = Ridge(penalty).fit(scaled[:80], np.eye(4)[y[:80]], weights).predict(scaled[80:])
    assert ridge.fit_ridge(X[:80], y[:80], groups, 4).scores(X[80:]) == pytest.approx(theirs, abs=1e-4)


def test_a_forest_whose_nodes_loop_is_refused():
    X, y = blobs()
    trees = forest.fit_forest(X, y, np.arange(len(y)), 4)
    with pytest.raises(GridwhyError, match="damaged"):
        replace(trees, children=np.zeros_like(trees.children))


def test_the_dbn_learns_and_records_its_curves():
    X, y = blobs(count=300, features=20)
    network = fit_dbn(X[:200], y[:200], 4, layers=(64, 32))
    curves = network.curves

    assert (network.probabilities(X[200:]).argmax(axis=1) == y[200:]).mean() > 0.8
    assert curves.reconstruction.shape == (2, 10)
    assert (curves.reconstruction[:, -1] < curves.reconstruction[:, 0]).all()
    assert curves.loss[-1] < curves.loss[0] / 2
    assert fit_dbn(X, y, 4, layers=(8,), pretrain=False).curves.reconstruction.size == 0


def test_integrated_gradients_add_up_to_the_change_in_log_odds():
    X, y = blobs()
    network, direction = fit_dbn(X, y, 4, layers=(32, 16), select=6), np.array([1.0, 0, -1, 0])
    change = (network.logits(X[0]) - network.logits(X.mean(axis=0))) @ direction
    parts = network.integrated_gradients(X[0], direction)

    assert parts.sum() == pytest.approx(change, abs=1e-3)
    assert np.count_nonzero(parts) == 6


def test_shapley_values_are_the_mean_gain_over_every_order():
    worth, expected = np.random.default_rng(0).normal(size=16), np.zeros(4)
    for order in permutations(range(4)):
        joined = 0
        for player in order:
            expected[player] += (worth[joined | 1 << player] - worth[joined]) / 24
            joined |= 1 << player
    assert shapley_values(worth) == pytest.approx(expected)


def test_the_rule_base_stands_on_the_measures_that_decide():
    X = np.random.default_rng(0).random((300, 6))
    y = (X[:, 4] > 0.5) + 2 * (X[:, 1] > 0.5)
    rules = fit_rules(X[:200], y[:200], np.arange(200), classes="abcd", names="uvwxyz", units=[""] * 6)

    assert set(rules.columns[:2]) == {1, 4}
    assert (rules.probabilities(X[200:]).argmax(axis=1) == y[200:]).mean() > 0.8


@given(st.integers(0, 1000))
def test_folds_hold_each_record_out_once_and_never_split_a_group(seed):
    random = np.random.default_rng(seed)
    labels, groups = random.choice(3, 40, p=[0.8, 0.15, 0.05]), random.integers(0, 12, 40)
    for folds in repeated_folds(labels, groups, folds=5, repeats=2, seed=seed):
        assert sorted(np.concatenate([test for _, test in folds])) == list(range(40))
        assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)


def test_a_sample_keeps_a_rare_class_whole():
    labels = np.array([0] * 100 + [1] * 3)
    assert np.bincount(labels[at_most(labels, 20, seed=0)]).tolist() == [17, 3]


def test_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth, probabilities = random.integers(0, 4, 60), random.dirichlet(np.ones(4), 60)
    predicted, scores = probabilities.argmax(axis=1), score(truth, probabilities)

    assert scores.accuracy == pytest.approx(accuracy_score(truth, predicted))
    assert scores.macro_f1 == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert scores.log_loss == pytest.approx(log_loss(truth, probabilities))
