"""The catalogue of criteria."""

from gridwhy.analysis.criteria import direction, earthing, nature, phases
from gridwhy.analysis.criteria.fault import brief, contacts, currents, standing, voltages
from gridwhy.analysis.criteria.table import Criterion

CRITERIA = {
    found.id: found
    for module in (currents, voltages, brief, contacts, standing, phases, direction, earthing, nature)
    for found in vars(module).values()
    if isinstance(found, Criterion)
}
