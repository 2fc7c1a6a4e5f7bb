"""The words that have a meaning of their own in an expert table."""

from collections.abc import Sequence

from gridwhy.files.tables import fold
from gridwhy.rules import table_settings

CLASS = "class"  # in place of a utility, for grades with no order
FREE = "freedom"  # in place of a bound, leaves it to the freedom
INPUT = "input:"  # opens the heading of an input whose name would mean something else
FIRED = "training cases"
_REMARKS = (
    *("rule", "rule no", "rule nr", "rule number", "rule id", "rule #", "id", "no", "nr", "n°", "#", "index", "row"),
    *("unnamed: 0", "note", "notes", "comment", "comments"),
)


def other_columns(names: Sequence[str], grades: Sequence[str]) -> set[str]:
    """The headings that are no input's."""
    others = ["weight", "rule weight", "locked", "threshold", FIRED, *table_settings.COLUMNS, *_REMARKS]
    others += [f"{grade} {end}" for grade in grades for end in ("min", "max")]
    others += [f"{name} {kind}" for name in names for kind in ("label", "weight", "references")]
    return set(map(fold, others))
