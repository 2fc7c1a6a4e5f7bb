"""The criterion that reads the relay's status channels."""

from gridwhy.analysis.criteria.table import (
    NO_CHANGE,
    Measured,
    criterion,
    flag,
)
from gridwhy.analysis.view import View


@criterion(
    "relay",
    "The relay's own view",
    "fault",
    "Contacts",
    (flag("picks up or trips"),),
    ("fault", "switching"),
    ("yes", {"fault": 0.5}),
)
def relay(view: View) -> Measured:
    """A relay that picks up after a sudden change has probably seen a fault. One that does not may be set not to."""
    rises = [time for each in view.bay.contacts if each.kind in ("pickup", "trip") for time in each.rises]
    if not rises or view.disturbance.edge is None:
        return NO_CHANGE if rises else "No status channel shows a pick-up or a trip."
    start, stop = view.waves.time(view.disturbance.onset), view.waves.time(view.disturbance.limit)
    return (any(start <= time <= stop for time in rises),)
