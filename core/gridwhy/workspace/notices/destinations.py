"""Who is told, and of what."""

from dataclasses import dataclass, field

from gridwhy import limits
from gridwhy.analysis.trace import Severity
from gridwhy.errors import GridwhyError
from gridwhy.workspace.notices import addresses
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import Database

USUAL_LEAST = Severity.CLEARED
NEVER = max(Severity) + 1  # as the least severity: told of no line event


@dataclass(frozen=True)
class Destination:
    id: int
    name: str  # says where it leads, and holds no secret
    address: str = field(repr=False)
    least: int  # the lowest severity that it is told of
    generators: bool  # whether it is told of alarms and oscillations

    @property
    def told_of(self) -> str:
        return f"Line events: {choices()[self.least]}. Generators: {'yes' if self.generators else 'no'}."


class Destinations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Destination]:
        return [Destination(*row) for row in self._database.rows("SELECT * FROM destinations ORDER BY id")]

    def get(self, number: int) -> Destination:
        for destination in self.all():
            if destination.id == number:
                return destination
        raise GridwhyError(f"There is no destination {number}. Choose one from the list.")

    def add(self, address: str, least: int = USUAL_LEAST, generators: bool = True) -> Destination:
        """It is told of what comes from now on."""
        limits.TEXT.check(len(address), "The address")
        address, name = addresses.checked(address)
        with self._database.transaction():
            if self._database.value("SELECT 1 FROM destinations WHERE address = ?", (address,)):
                raise GridwhyError(f"{name}: it is a destination already.")
            added = "INSERT INTO destinations VALUES (NULL, ?, ?, ?, ?) RETURNING id"
            return self._noted("Set up notices", self._database.value(added, (name, address, least, generators)))

    def choose(self, number: int, least: int, generators: bool) -> Destination:
        """The events that only the new choice takes in are past, and a review of one must not make it news."""
        with self._database.transaction():
            self._database.rows(
                "INSERT OR IGNORE INTO told SELECT input, ? FROM news JOIN records r ON r.id = input"
                " JOIN events e ON e.id = r.event_id LEFT JOIN events run ON run.id = e.run"
                " WHERE NOT pending AND max(e.severity, coalesce(run.severity, 0)) >= ?",
                (self.get(number).id, least),
            )
            changed = "UPDATE destinations SET least = ?, generators = ? WHERE id = ?"
            self._database.rows(changed, (least, generators, number))
            return self._noted("Changed notices", number)

    def remove(self, number: int) -> Destination:
        """With the notices that wait for it."""
        with self._database.transaction():
            destination = self._noted("Stopped notices", number)
            self._database.rows("DELETE FROM destinations WHERE id = ?", (number,))
        return destination

    def _noted(self, what: str, number: int) -> Destination:
        """Everyone may read the trail, so it names no one's address."""
        destination = self.get(number)
        trail.note(self._database, what, f"destination {number}", destination.told_of)
        return destination


def choices() -> dict[int, str]:
    """The least severities that can be chosen, in words."""
    named = {int(one): f"{one.words}, or worse" for one in Severity}
    return named | {0: "every event", max(Severity).value: "still standing", NEVER: "none"}
