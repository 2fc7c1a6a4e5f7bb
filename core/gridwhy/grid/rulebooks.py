"""The shipped rule tables: the locator's, and the one for the paper's detector. Both have 6 × 5 rules."""

from dataclasses import replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import RuleBase
from gridwhy.rules.constraints import Constraints
from gridwhy.rules.model import RuleModel

GRADES = ("healthy", "doubtful", "likely fault", "fault")
UTILITIES = np.linspace(0, 1, len(GRADES))
THRESHOLD = 0.5

MISMATCH = Attribute("mismatch", (0, 5, 8, 12, 20, 40), ("nil", "usual", "raised", "high", "very high", "extreme"), "σ")
SWING = Attribute("swing", (0, 3, 8, 16, 32), ("calm", "usual", "brisk", "hard", "violent"), "× healthy")
HEALTHY_SIGMAS, FAULTY_SIGMAS, CERTAIN_SIGMAS = 5.0, 8.0, 30.0  # for a calm machine
DOUBLING_SWING = 6.0  # the swing at which the variance of a healthy mismatch doubles


def allowance(swing: Array) -> Array:
    """How much wider a healthy mismatch spreads when the machine swings harder than its balance was learned on."""
    return np.sqrt(1 + (swing / DOUBLING_SWING) ** 2)


def locator_table() -> RuleModel:
    """Healthy up to 5 σ, likely faulty at 8 σ and surely so at 30 σ, with each limit widened by the swing.

    A fault's first moments pass through the healthy range while labelled faulty, which would teach the rules to alarm
    there. So the rules up to 5 σ are locked, and the rest have less freedom than usual.
    """
    sigmas = np.array(MISMATCH.references)[:, None] / allowance(np.array(SWING.references))
    levels = np.interp(sigmas, (HEALTHY_SIGMAS, FAULTY_SIGMAS, CERTAIN_SIGMAS), (0, 0.7, 1))
    table = level_table((MISMATCH, SWING), levels)
    locked = tuple(range((MISMATCH.references.index(HEALTHY_SIGMAS) + 1) * len(SWING.references)))
    return replace(table, constraints=Constraints(freedom=0.15, locked=locked))


def paper_attributes(generator: str) -> tuple[str, str]:
    return f"{generator} angle", f"{generator} speed"


def paper_table(generator: str, inputs: Array) -> RuleModel:
    """References at quantiles of the training inputs; the fault level rises with angle and with speed either way."""
    labels = (
        ("lowest", "very low", "low", "high", "very high", "highest"),
        ("lowest", "low", "centre", "high", "highest"),
    )
    attributes = tuple(
        Attribute(name, tuple(np.quantile(values, np.linspace(0.01, 0.99, len(names))).round(5)), names, unit)
        for name, values, names, unit in zip(
            paper_attributes(generator), inputs.T, labels, ("rad", "rad/s"), strict=True
        )
    )
    return level_table(attributes, 0.7 * np.linspace(0, 1, 6)[:, None] + 0.3 * np.abs(np.linspace(-1, 1, 5)))


def level_table(attributes: tuple[Attribute, ...], levels: Array) -> RuleModel:
    """Each rule's fault level, 0 to 1, is split between the two grades around it."""
    beliefs = np.column_stack([np.interp(levels.ravel(), UTILITIES, peak) for peak in np.eye(len(GRADES))]).round(2)
    beliefs[np.arange(len(beliefs)), beliefs.argmax(axis=1)] += 1 - beliefs.sum(axis=1)
    base = RuleBase(attributes, GRADES, tuple(UTILITIES), beliefs, np.ones(len(beliefs)))
    return RuleModel(
        base, base, threshold=THRESHOLD, verdicts=("healthy", "faulty"), target="the fault score", simulated=True
    )
