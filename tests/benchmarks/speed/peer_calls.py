"""The peers' side of each comparison. Runs in their environment; reads the arrays that calls.py reads."""

import itertools

import numpy as np
from timing import answer, timed

BATCH = 5_000  # desdeo-brb holds rows × rules × grades at once, and is faster on parts than on the whole


def _rule_model(given, backend):
    from desdeo_brb import BRBModel
    from desdeo_brb.models import RuleBase

    references = np.split(given["references"], np.cumsum(given["shape"])[:-1])
    base = RuleBase(
        precedent_referential_values=references,
        consequent_referential_values=given["utilities"],
        belief_degrees=given["beliefs"],
        rule_weights=given["rule_weights"] / given["rule_weights"].sum(),
        attribute_weights=np.tile(given["attribute_weights"], (len(given["beliefs"]), 1)),
        rule_antecedent_indices=np.array(list(itertools.product(*map(range, given["shape"])))),
    )
    return BRBModel(references, given["utilities"], base, backend=backend)


def score_rows(path):
    """By the fastest of its three ways, chosen on one batch."""
    from desdeo_brb.jax_backend import full_inference_jax_jit

    given = dict(np.load(path))
    model, shape = _rule_model(given, "jax"), tuple(given["shape"].tolist())
    base, flat = model.rule_base, model._flatten_params()
    fixed = (given["utilities"], base.rule_antecedent_indices, *given["beliefs"].shape, len(shape), shape)
    ways = {
        "NumPy": _rule_model(given, "numpy").predict_values,
        "JAX": model.predict_values,
        "JAX, compiled": lambda rows: np.asarray(full_inference_jax_jit(flat, rows, *fixed)),
    }
    batches = np.array_split(given["inputs"], max(1, len(given["inputs"]) // BATCH))
    way = min(ways, key=lambda name: timed(lambda: ways[name](batches[0]), 2)[0])
    seconds, scores = timed(lambda: np.concatenate([ways[way](rows) for rows in batches]), 3 if len(flat) < 1000 else 1)
    return {"seconds": seconds, "scores": scores, "way": way}


def train_rules(path):
    """JAX is by far its fastest back end for training. It compiles anew in every fit."""
    given = dict(np.load(path))
    model = _rule_model(given, "jax")
    model.predict_values(given["inputs"])
    seconds, _ = timed(lambda: model.fit(given["inputs"], given["targets"]))
    return {"seconds": seconds, "scores": model.predict_values(given["held_out_inputs"])}


def fuse(path, repeats):
    """Its mass functions are built before the clock starts."""
    from pyds import MassFunction

    sources = np.load(path)["sources"]
    classes = "abcdefgh"[: sources.shape[-1] - 1]
    sets = [*classes, classes]
    pairs = [
        [MassFunction(dict(zip(sets, one, strict=True))) for one in case] for case in sources.swapaxes(0, 1).tolist()
    ]
    seconds, fused = timed(lambda: [first.combine_conjunctive(second) for first, second in pairs], repeats)
    return {"seconds": seconds, "masses": [[one[focus] for focus in sets] for one in fused]}


def search_svm(path):
    """On features that are scaled beforehand for each fold, so that it pays for no pipeline."""
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    given = np.load(path)
    scaled, labels, fold_of = given["scaled"], given["labels"], given["fold_of"]
    rows = np.arange(scaled[..., 0].size).reshape(len(scaled), -1)
    folds = [(own[fold_of != fold], own[fold_of == fold]) for fold, own in enumerate(rows)]
    powers = 2.0 ** np.arange(-10, 11)
    search = GridSearchCV(SVC(), {"C": powers, "gamma": powers / scaled.shape[-1]}, cv=folds, refit=False)
    seconds, _ = timed(lambda: search.fit(np.concatenate(scaled), np.tile(labels, len(scaled))))
    return {"seconds": seconds, "accuracy": search.cv_results_["mean_test_score"].reshape(21, 21)}


def train_dbn(path, seed):
    """Three RBMs, whose weights start an MLP of the same layers. It does best on standardised features."""
    from sklearn.neural_network import BernoulliRBM, MLPClassifier
    from sklearn.preprocessing import StandardScaler, minmax_scale

    given = np.load(path)
    scaler = StandardScaler().fit(given["features"])
    features, labels = scaler.transform(given["features"]).astype(np.float32), given["labels"]
    layers = (1000, 600, 200)

    def train():
        network, below = MLPClassifier(layers, "logistic", batch_size=32, random_state=seed), minmax_scale(features)
        network.partial_fit(features[:32], labels[:32], classes=np.unique(labels))  # makes its layers
        for depth, units in enumerate(layers):
            machine = BernoulliRBM(units, learning_rate=0.02, batch_size=32, n_iter=10, random_state=seed)
            below = machine.fit_transform(below)
            network.coefs_[depth][:], network.intercepts_[depth][:] = machine.components_.T, machine.intercept_hidden_
        for _ in range(50):  # with half as many it is six points less accurate
            network.partial_fit(features, labels)
        return network

    seconds, network = timed(train)
    predicted = network.predict(scaler.transform(given["test_features"]).astype(np.float32))
    return {"seconds": seconds, "accuracy": np.mean(predicted == given["test_labels"])}


answer(globals())
