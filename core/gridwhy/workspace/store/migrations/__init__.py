"""The numbered steps that make a database, and that bring an earlier release's up to date.

Step N is `format_N.sql`, then, if there is one, `carry_over(database)` in `format_N.py`. A released step never changes.
"""

import sqlite3
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace.store.database import RESTORE, Database

FORMAT = 2
_HERE = Path(__file__).parent
_ONLY_ADDED_TO = ("models", "approvals", "decisions", "occurrences", "reviews", "labels", "trail")


def migrate(database: Database) -> None:
    """All the steps are one transaction, so a kill leaves the earlier format whole. Closes the database."""
    database.rows("PRAGMA foreign_keys = OFF")  # a table is rebuilt while others point to it
    try:
        with database.transaction() as connection:
            broken = len(database.rows("PRAGMA foreign_key_check"))
            _guard(connection, False)
            for number in range(database.value("PRAGMA user_version") + 1, FORMAT + 1):
                for statement in _statements(_HERE / f"format_{number}.sql"):
                    connection.execute(statement)
                if (_HERE / f"format_{number}.py").exists():
                    import_module(f"{__name__}.format_{number}").carry_over(database)
            _guard(connection, True)
            if len(database.rows("PRAGMA foreign_key_check")) > broken:
                raise GridwhyError(f"{database.path}: parts of it are missing. {RESTORE}", Code.WORKSPACE)
            connection.execute(f"PRAGMA user_version = {FORMAT}")
    finally:
        database.close()


def _statements(file: Path) -> Iterator[str]:
    """One at a time, since `executescript` would commit."""
    statement = ""
    for line in file.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def _guard(connection: sqlite3.Connection, guarded: bool) -> None:
    """Outside a migration, the record is only ever added to."""
    for table in _ONLY_ADDED_TO:
        for change in ("update", "delete"):
            name = f"{table}_no_{change}"
            connection.execute(
                f"CREATE TRIGGER {name} BEFORE {change} ON {table} "
                f"BEGIN SELECT RAISE(ABORT, '{table} are only ever added to'); END"
                if guarded
                else f"DROP TRIGGER IF EXISTS {name}"
            )
