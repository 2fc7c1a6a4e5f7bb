"""A decision as it is told: the same words and charts on a page and in the report."""

from dataclasses import dataclass, field

from gridwhy.outcome import Outcome
from gridwhy_dashboard.ui.figure import Chart


def happened_heading(look: str) -> str:
    """A verdict that waits for a review is not told as a fact."""
    return "What may have happened" if look == "review" else "What happened"


@dataclass(frozen=True)
class Advice:
    """What follows an outcome's sentence, which says what happened."""

    sure: str  # how sure we are; an outcome's reasons for review are listed under it
    action: str  # what to do
    fault: bool = False  # whether something is wrong on the grid, which gives the verdict the colour of faults
    once_confirmed: str = ""  # what to do once a person has confirmed a verdict that needed review


@dataclass(frozen=True)
class Story:
    outcome: Outcome  # of the edited inputs, if there are edits
    advice: Advice
    change: str  # what would change the verdict
    why: tuple[Chart, ...]  # two to four; the most telling first
    signals: tuple[Chart, ...]  # one or two, of the input itself
    limits: tuple[str, ...]  # what the model can't be trusted for
    facts: dict[str, str] = field(default_factory=dict)  # the key numbers, with their units
    edits: dict[str, str] = field(default_factory=dict)  # what-if changes: an input's name, and "from → to"
    technical: frozenset[str] = frozenset()  # the facts that only an engineer reads, which are never set large
