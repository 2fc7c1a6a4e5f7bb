"""The catalogue of criteria."""

from gridwhy.analysis.criteria import direction, earthing, fault, nature, phases
from gridwhy.analysis.criteria.table import Criterion

CRITERIA = {
    found.id: found
    for module in (fault, phases, direction, earthing, nature)
    for found in vars(module).values()
    if isinstance(found, Criterion)
}
