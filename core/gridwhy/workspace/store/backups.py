"""Whole copies of a workspace's database, and opening one: each is checked, and brought up to today's format."""

import lzma
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace.store import migrations
from gridwhy.workspace.store.database import RESTORE, Database, explained, now

FOLDER = "backups"
_SIDE_FILES = ("-wal", "-shm")
_IN_EVERY_FORMAT = {"blobs", "models", "decisions", "reviews"}


def open_database(file: Path, starter: Path | None = None) -> Database:
    """Make it if there is none, empty or from a packed one. The caller holds the workspace's opening lock."""
    if not file.exists():
        if (log := _beside(file, "-wal")).exists() and log.stat().st_size:
            raise GridwhyError(f"{file}: it is missing, though {log.name} is there. {RESTORE}", Code.WORKSPACE)
        with _whole_or_absent(file) as partial:
            partial.touch(mode=0o600)
            if starter:
                partial.write_bytes(lzma.decompress(starter.read_bytes()))
            migrations.migrate(Database(partial))
    elif (found := format_of(file)) < migrations.FORMAT:
        _check_unused(file, "An earlier gridwhy is using this workspace. Stop it, and this one will upgrade it.")
        back_up(file, _kept(file, f"format-{found}"))
        migrations.migrate(Database(file))
    return Database(file)


def back_up(file: Path, out: Path) -> None:
    """A copy of one moment, also while others write."""
    with _whole_or_absent(out) as partial, explained(str(out)), closing(_connect(file)) as source:
        partial.touch(mode=0o600)
        with closing(_connect(partial)) as copy:
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")  # so that the copy is one file, and can be read anywhere


def restore(backup: Path, file: Path) -> Path | None:
    """Put a backup in a workspace's place. Returns where what was there is kept."""
    if not backup.is_file():
        raise GridwhyError(f"{backup}: there is no such file. Give one that a backup wrote.")
    remedy = "Nothing was changed. Choose another backup."
    format_of(backup, remedy, thorough=True)
    with _whole_or_absent(file) as partial:
        back_up(backup.resolve(), partial)
        return _set_aside(file)


def _set_aside(file: Path) -> Path | None:
    """Also a damaged one, which may hold something that the backup lacks."""
    if file.exists() and file.stat().st_size:
        _check_unused(file, "The workspace is in use. Stop its server and commands, then restore.")
    kept = _kept(file, "before-restore")
    for ending in _SIDE_FILES:  # SQLite would lay a log that was left behind over the restored file
        if (side := _beside(file, ending)).exists():
            side.replace(_beside(kept, ending))
    if not file.exists():
        return None
    with suppress(OSError):  # a second name, so that a kill just now leaves no workspace without its file
        kept.hardlink_to(file)
    return kept if kept.exists() else file.replace(kept)


def _check_unused(file: Path, refusal: str) -> None:
    try:
        with closing(_connect(file)) as connection:
            connection.execute("PRAGMA busy_timeout = 0")
            connection.execute("PRAGMA journal_mode = DELETE")  # refused while anyone else has it open
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise GridwhyError(refusal, Code.WORKSPACE) from error


def format_of(file: Path, remedy: str = RESTORE, thorough: bool = False) -> int:
    """Changes nothing, since the file may be damaged or another program's."""
    found, tables, trouble = 0, set(), ""
    if file.stat().st_size:  # or SQLite would take it for a new one, and delete its log
        try:
            with closing(_connect(file)) as connection:
                found = connection.execute("PRAGMA user_version").fetchone()[0]
                tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
                if thorough and connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                    trouble = "it is damaged"
        except sqlite3.DatabaseError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
                with explained(str(file)):
                    raise
            trouble = f"it is damaged ({error})"
    if not (trouble or tables):
        trouble = "it is empty, as a copy is that was cut short or made without its -wal file"
    elif not trouble and (found < 1 or not tables >= _IN_EVERY_FORMAT):
        trouble = "it is another program's database"
    if trouble:
        raise GridwhyError(f"{file}: {trouble}. {remedy}", Code.WORKSPACE)
    if found > migrations.FORMAT:
        raise GridwhyError(f"{file}: a newer gridwhy made this workspace. Upgrade gridwhy to open it.", Code.WORKSPACE)
    return found


def _connect(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.resolve().as_uri()}?mode=rw", uri=True, timeout=60)


def _beside(file: Path, ending: str) -> Path:
    return file.with_name(file.name + ending)


def _kept(file: Path, why: str) -> Path:
    (folder := file.parent / FOLDER).mkdir(mode=0o700, exist_ok=True)
    for cut_short in folder.glob(".*.partial*"):
        cut_short.unlink()
    return folder / f"{why}-{now().replace(':', '')}-{secrets.token_hex(2)}.db"


@contextmanager
def _whole_or_absent(file: Path) -> Iterator[Path]:
    partial = file.resolve().with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open("r+b") as written:
                os.fsync(written.fileno())
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise GridwhyError(f"{file}: can't be written ({error.strerror}). Choose another place.") from error
