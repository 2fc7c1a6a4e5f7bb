"""Drafted belief rules beside InterpretML's EBM and a random forest, all with their defaults, on the same folds.

    uv run --with interpret-core python tests/benchmarks/rule_peers.py [TABLE]... [--cache FOLDER] [--only MODEL]

Each fold's result of a peer is kept in the cache folder, so a peer is trained once. Times are CPU seconds on one core.
"""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets, ensemble, metrics, model_selection
from threadpoolctl import threadpool_limits

GASES = Path(__file__).resolve().parents[3] / "shared/data/transformer-gases"
BLANK = 0.05


def blanked(X, seed):
    return X.mask(np.random.default_rng(seed).random(X.shape) < BLANK)


def gases(blank=False):
    table = pd.read_csv(next(GASES.glob("*.csv")))
    X = table.drop(columns=["fault", "fold"])
    folds = model_selection.PredefinedSplit(table["fold"]).split()
    return blanked(X, 0) if blank else X, table["fault"].to_numpy(str), list(folds)


def bundled(load):
    X, y = load(return_X_y=True, as_frame=True)
    split = model_selection.KFold if y.dtype.kind == "f" else model_selection.StratifiedKFold
    return X, y.to_numpy(), list(split(5, shuffle=True, random_state=0).split(X, y))


def interacting(rows=8_000):
    """Made up: a dozen inputs that act in pairs and in threes, three of them not at all."""
    generator = np.random.default_rng(12)
    x = generator.uniform(-1, 1, (12, rows))
    level = np.sin(3 * x[0] * x[1]) + 2 * np.abs(x[2] - x[3]) + np.maximum(x[4], x[5] * x[0]) + x[6] * np.cos(3 * x[7])
    level += x[8] * x[2] * x[4] + generator.normal(0, 0.1, rows)
    X, cut = pd.DataFrame(x.T).add_prefix("x"), rows * 3 // 4
    return X, (level > np.quantile(level, 0.6)).astype(int), [(np.arange(cut), np.arange(cut, rows))]


TABLES = {
    "gases": gases,
    "gases-blank": lambda: gases(blank=True),
    "wine": lambda: bundled(datasets.load_wine),
    "cancer": lambda: bundled(datasets.load_breast_cancer),
    "diabetes": lambda: bundled(datasets.load_diabetes),
    "interacting": interacting,
}


def learner(name, quantity):
    if name == "forest":
        return (ensemble.RandomForestRegressor if quantity else ensemble.RandomForestClassifier)(random_state=0)
    if name == "ebm":
        from interpret import glassbox

        return (glassbox.ExplainableBoostingRegressor if quantity else glassbox.ExplainableBoostingClassifier)(n_jobs=1)
    import gridwhy

    return (gridwhy.BeliefRuleRegressor if quantity else gridwhy.BeliefRuleClassifier)()


def one_fold(name, X, y, train, test):
    model = learner(name, y.dtype.kind == "f")
    start = time.process_time()
    model.fit(X.iloc[train], y[train])
    result = {"seconds": time.process_time() - start, "answers": model.predict(X.iloc[test]).tolist()}
    result["blanked"] = model.predict(blanked(X, 1).iloc[test]).tolist()
    if name == "rules":
        result["bases"] = len(model.model_.base.parts) - 1
        if y.dtype.kind == "f":
            low, high = model.predict_interval(X.iloc[test]).T
            result["covered"] = ((low <= y[test]) & (y[test] <= high)).tolist()
        else:
            result["confident"] = (model.decide(X.iloc[test])["status"] == "accepted").tolist()
    return result


def measure(table, name, cache):
    X, y, folds = TABLES[table]()
    results = []
    for fold, (train, test) in enumerate(folds):
        kept = cache / f"{table}-{name}-{fold}.json"
        if name == "rules" or not kept.exists():
            kept.write_text(json.dumps(one_fold(name, X, y, train, test)))
        results.append(json.loads(kept.read_text()))

    def pooled(key):
        return np.concatenate([result[key] for result in results])

    truth = np.concatenate([y[test] for _, test in folds])
    score = metrics.r2_score if y.dtype.kind == "f" else metrics.accuracy_score
    line = f"{table:12} {name:7} {score(truth, pooled('answers')):7.1%}"
    line += f"  blanks only when scoring {score(truth, pooled('blanked')):6.1%}"
    line += f"  {np.mean([result['seconds'] for result in results]):7.2f} s"
    if "bases" in results[0]:
        line += f"  {np.mean([result['bases'] for result in results]):.0f} rule bases"
    if "covered" in results[0]:
        line += f"  {pooled('covered').mean():.1%} inside the interval"
    if "confident" in results[0] and (sure := pooled("confident")).any():
        line += f"  {sure.mean():.1%} confident, {(pooled('answers') == truth)[sure].mean():.1%} of those right"
    return line


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--cache", type=Path, default=Path(".benchmarks/rule-peers"))
    parser.add_argument("--only", action="append", choices=["rules", "ebm", "forest"])
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for table in options.tables:
            if table.startswith("gases") and not GASES.exists():
                print(f"{table}: skipped, since {GASES} is absent")
                continue
            for name in options.only or ("rules", "ebm", "forest"):
                print(measure(table, name, options.cache), flush=True)
