"""The catalogue of criteria."""

from gridwhy.analysis.criteria.table import Criterion
from gridwhy.rules.base import Attribute

_RESIDUAL = Criterion(
    "earth-current",
    "Residual current",
    "earth",
    "Currents",
    "Current that leaves by the phases and does not come back by them has gone to earth.",
    (Attribute("residual over phase change", (0.03, 0.12), ("nil", "clear")),),
    ("to earth", "clear of earth"),
    ({"clear of earth": 0.9}, {"to earth": 0.95}),
)

CRITERIA = {criterion.id: criterion for criterion in (_RESIDUAL,)}
