"""Which records and runs people may be told of. It is noted in the transaction that stores them."""

from datetime import date, timedelta

from gridwhy.workspace.store.database import Database

RECENT = timedelta(days=3)  # by a device's clock, either side of today


def is_recent(happened: str) -> bool:
    try:
        return abs(date.fromisoformat(happened[:10]) - date.today()) <= RECENT
    except ValueError:
        return False


def note(database: Database, identity: str, happened: str, arrived: bool | None, decision: str | None = None) -> None:
    """`arrived` is whether it has come by itself, just now. What a person imports is news only if it is recent.

    Only the destinations that are set up by now will hear of it.
    """
    if is_recent(happened) if arrived is None else arrived:
        database.rows(
            "INSERT OR IGNORE INTO news SELECT ?, ?, id, ? FROM destinations ORDER BY id DESC LIMIT 1",
            (identity, decision, bool(decision)),  # a record is weighed once it is placed in an event
        )
