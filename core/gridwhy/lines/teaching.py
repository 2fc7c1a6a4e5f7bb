"""Which unlabelled records are most worth a label."""

from collections.abc import Mapping

FAMILIAR, STRANGE = 0.5, 2.0  # novelties: below the first a record adds nothing new, and above the second, all it can
FLAWED = 0.2  # what is left of the lesson of a record with a missing or clipped channel, or the like


def lesson(numbers: Mapping[str, float]) -> float:
    """How much a record's label would teach the model, from 0 to 1. `numbers` are those of its verdict's outcome.

    A label teaches where two classes are close, where the witnesses disagree, and where the record is unfamiliar.
    """
    beliefs = sorted((value for name, value in numbers.items() if name.startswith("belief in ")), reverse=True)
    if len(beliefs) < 2:
        return 0.0
    strange = min(max((numbers.get("novelty", 0.0) - FAMILIAR) / (STRANGE - FAMILIAR), 0.0), 1.0)
    known = (beliefs[0] - beliefs[1]) * (1 - numbers.get("disagreement", 0.0)) * (1 - strange / 2)
    return (1 - known) * (FLAWED if numbers.get("flaws") else 1.0)
