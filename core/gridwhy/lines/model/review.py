"""Why a line verdict needs a person to look at it, apart from its probability."""

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.fusion import Fusion
from gridwhy.lines.features.finding import told
from gridwhy.lines.features.names import quantity, stated
from gridwhy.words import listed

MOST_DISAGREEMENT = 0.1  # a witness that leans less than this to another class is undecided, not opposed
LEAST_THRESHOLD = 0.6  # low, since the witnesses must also agree
LOOSEST_BOUND = 0.2  # four events' worth of right verdicts: labelled events are scarce, and the bound is always shown
LOOSEST_UNWEIGHED = 0.04  # 24 events' worth, for a method whose posteriors are taken as they are

SIMULATED_MODEL = "The model learned from simulated records, and this one was recorded. Train on your own records."
UNFAMILIAR = "The record is unlike those the model learned from, and may be no fault that it knows."


def disagreement(fusion: Fusion) -> tuple[str, ...]:
    if not fusion.combinable:
        return ("The methods contradict each other outright, so they cannot be combined.",)
    votes, dissent = fusion.votes, zip(fusion.witnesses, fusion.dissent, strict=True)
    against = {name: votes[name] for name, own in dissent if own > MOST_DISAGREEMENT}
    sides = {label: [f"“{name}”" for name in against if against[name] == label] for label in against.values()}
    said = [f"{listed(names)} {'point' if names[1:] else 'points'} to {label}" for label, names in sides.items()]
    return (f"The methods disagree: {'; '.join(said)}.",) if said else ()


def overruled(finding: str, label: str) -> str:
    return f"The record analysis finds {told(finding)}, which is not how the model knows {label} to look."


def out_of_range(label: str, id_: str, unit: str, value: float, known: Array) -> str:
    opening = f"The record is unlike any {label} that the model learned from: {stated(id_, value, unit)}"
    if not (known := known[~np.isnan(known)]).size:
        return f"{opening}."
    return f"{opening}, and theirs ran from {quantity(known.min(), unit)} to {quantity(known.max(), unit)}."
