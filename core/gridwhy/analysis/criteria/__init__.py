"""The catalogue of criteria."""

from gridwhy.analysis.criteria import earthing, nature, phases
from gridwhy.analysis.criteria.direction import bays, earth_faults, short_circuits
from gridwhy.analysis.criteria.fault import brief, contacts, currents, standing, voltages
from gridwhy.analysis.criteria.table import Criterion

_MODULES = (currents, voltages, brief, contacts, standing, phases, short_circuits, earth_faults, bays, earthing, nature)
CRITERIA = {found.id: found for module in _MODULES for found in vars(module).values() if isinstance(found, Criterion)}
