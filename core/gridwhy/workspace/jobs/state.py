"""Each job's state, in a small SQLite file of its own: progress waits for no other save, and its loss harms nothing."""

import json
import sqlite3
from contextlib import closing, suppress
from dataclasses import astuple, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace.jobs.tasks import Result, Task
from gridwhy.workspace.people import GRIDWHY, Known, Person, Role

_KEPT = 200  # jobs that have ended
_DAMAGE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)
_TABLE = """CREATE TABLE IF NOT EXISTS jobs (
    key TEXT PRIMARY KEY, status TEXT, task TEXT, title TEXT, settings TEXT, asked REAL,
    share REAL, message TEXT, code TEXT, live TEXT, cancelling INTEGER, person TEXT)"""
_ACTIVE = "status IN ('queued', 'running')"


@dataclass(frozen=True)
class Job:
    key: str
    status: Literal["queued", "running", "done", "failed", "cancelled", "interrupted", "unknown"]
    task: str = ""
    title: str = ""
    settings: dict[str, Any] = field(default_factory=dict)  # as JSON
    asked: float = 0.0  # when, in seconds since 1970; it tells one attempt from the next
    share: float = 0.0
    message: str = ""
    code: Code | None = None  # of the error that it failed with
    live: Any = None  # what the task last published
    cancelling: bool = False
    person: Person = GRIDWHY  # who asked for it, and for whom it acts
    output: Any = None  # the result as JSON, which the cache holds

    @property
    def active(self) -> bool:
        return self.status in ("queued", "running")

    @property
    def said(self) -> str:
        """Its progress in words."""
        return f"{self.share:.0%} · {self.message}"

    def does(self, *tasks: Task[Any, Any]) -> bool:
        return any(task.name == self.task for task in tasks)

    def result(self, task: Task[Any, Result]) -> Result | None:
        """None unless it is a finished run of that task."""
        return task.read(self.output) if self.status == "done" and self.does(task) else None


_COLUMNS = [column.name for column in fields(Job) if column.name != "output"]
_INSERT = f"INTO jobs ({', '.join(_COLUMNS)}) VALUES ({', '.join(f':{column}' for column in _COLUMNS)})"


class States:
    """The file is opened for each use, and made afresh if it is missing or damaged."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, key: str) -> Job:
        return next(iter(self._jobs("key = ?", key)), Job(key, "unknown"))

    def active(self) -> list[Job]:
        """The oldest first."""
        return self._jobs(f"{_ACTIVE} ORDER BY asked")

    def recent(self) -> list[Job]:
        return self._jobs("true ORDER BY asked DESC")

    def begin(self, job: Job) -> None:
        """A new attempt, in place of any other."""
        self._execute(f"INSERT OR REPLACE {_INSERT}", _row(job))
        self.forget(but=_KEPT)

    def update(self, job: Job) -> None:
        """Neither a later attempt nor a request to cancel is written over."""
        changes = ", ".join(f"{column} = :{column}" for column in ("status", "share", "message", "code", "live"))
        self._execute(f"INSERT {_INSERT} ON CONFLICT (key) DO UPDATE SET {changes} WHERE asked = :asked", _row(job))

    def cancel(self, key: str) -> None:
        ended = "CASE status WHEN 'queued' THEN 'cancelled' ELSE status END"
        self._execute(f"UPDATE jobs SET cancelling = true, status = {ended} WHERE key = ? AND {_ACTIVE}", [key])

    def forget(self, but: int = 0) -> None:
        """The jobs that have ended, but for the newest few."""
        old = f"SELECT key FROM jobs WHERE NOT {_ACTIVE} ORDER BY asked DESC LIMIT -1 OFFSET ?"
        self._execute(f"DELETE FROM jobs WHERE key IN ({old})", [but])

    def _jobs(self, where: str, *values: str) -> list[Job]:
        with suppress(GridwhyError):  # pages can be read on a disk too full to make the file
            return [_job(row) for row in self._execute(f"SELECT * FROM jobs WHERE {where}", values)]
        return []

    def _execute(self, statement: str, values: Any, *, mending: bool = True) -> list[sqlite3.Row]:
        try:
            if not self._path.exists():
                self._path.touch(mode=0o600)
            with closing(sqlite3.connect(self._path, timeout=20, isolation_level=None)) as connection:
                connection.row_factory = sqlite3.Row
                connection.executescript(f"PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; {_TABLE}")
                return connection.execute(statement, values).fetchall()
        except (OSError, sqlite3.DatabaseError) as error:
            if mending and getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                with suppress(OSError):
                    self._path.unlink()
                return self._execute(statement, values, mending=False)
            said = f"The list of jobs can't be written ({error}). Check the free disk space, then retry."
            raise GridwhyError(said, Code.WORKSPACE) from error


def _row(job: Job) -> dict[str, Any]:
    written = {"settings": job.settings, "live": job.live, "person": astuple(job.person)}
    return vars(job) | {column: json.dumps(value) for column, value in written.items()}


def _job(row: sqlite3.Row) -> Job:
    read: dict[str, Any] = {"settings": json.loads(row["settings"]), "live": json.loads(row["live"])}
    read |= {"code": row["code"] and Code(row["code"]), "cancelling": bool(row["cancelling"])}
    name, role, known = json.loads(row["person"])
    read |= {"person": Person(name, Role(role), Known(known))}
    return Job(**dict(row) | read)
