"""Small rule bases and tables that the tests share."""

import numpy as np
import pandas as pd

from gridwhy.files.export import table_bytes
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases

WORKED_TABLE = """\
a,b,weight,low=0,middle=0.5,high=1,b weight
0,0,1,1,0,0,0.5
0,1,0.8,0.2,0.8,0,0.5
1,0,0.6,0,0.6,0.4,0.5
1,1,1,0,0,1,0.5
"""


def worked(second=(0.2, 0.8, 0)):
    attributes = (Attribute("a", (0, 1)), Attribute("b", (0, 1), weight=0.5))
    beliefs = [(1, 0, 0), second, (0, 0.6, 0.4), (0, 0, 1)]
    return RuleBase(attributes, ("low", "middle", "high"), (0, 0.5, 1), beliefs, [1, 0.8, 0.6, 1])


def random_base(random, shape, grades, *, complete=True, unimodal=False):
    count = int(np.prod(shape))
    attributes = tuple(
        Attribute(f"x{at}", tuple(np.cumsum(random.uniform(0.2, 1, size)) - 1), weight=random.uniform(0.3, 1))
        for at, size in enumerate(shape)
    )
    beliefs = random.dirichlet(np.ones(grades), count)
    if unimodal:
        beliefs = np.exp(-((np.arange(grades) - random.uniform(0, grades, (count, 1))) ** 2))
        beliefs /= beliefs.sum(axis=1, keepdims=True)
    if not complete:
        beliefs *= random.uniform(0.5, 1, (count, 1))
    names = tuple(f"g{at}" for at in range(grades))
    return RuleBase(attributes, names, tuple(np.linspace(0, 1, grades)), beliefs, random.uniform(0.5, 1, count))


def ramp_cases(seed, count=300):
    """A target that rises with the first input, and a little with the second."""
    inputs = np.random.default_rng(seed).random((count, 2))
    return Cases(inputs, 0.8 * inputs[:, 0] ** 2 + 0.2 * inputs[:, 1])


def ramp_table(path, seed=0, count=300):
    cases = ramp_cases(seed, count)
    path.write_bytes(table_bytes({"a": cases.inputs[:, 0], "b": cases.inputs[:, 1], "y": cases.targets}))
    return path


def gas_frame(seed, count=500):
    """Made-up gases whose class hangs on one ratio, one level and a category. `noise` tells nothing."""
    generator = np.random.default_rng(seed)
    size = generator.normal(4, 1.5, count)
    X = pd.DataFrame({name: np.exp(size + generator.normal(size=count)) for name in ("H2", "CH4", "C2H2")}).round(3)
    X["noise"], X["cooling"] = generator.uniform(-1, 1, count), generator.choice(["air", "oil"], count)
    heat = np.abs(np.log(X.CH4 / X.H2)) + 0.8 * (X.cooling == "air") + generator.normal(0, 0.1, count)
    return X, np.where(X.C2H2 > 300, "arcing", np.where(heat > 1.3, "thermal", "healthy"))
