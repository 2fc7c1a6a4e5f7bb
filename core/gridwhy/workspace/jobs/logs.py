"""The operator's logs, which every process of a workspace writes to."""

import io
import logging
import re
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from filelock import FileLock

_MOST_BYTES = 2_000_000
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class _Shared(RotatingFileHandler):
    """The file is open only under a lock, so that any process may rotate it."""

    def __init__(self, path: Path, kept: int) -> None:
        super().__init__(path, "a", _MOST_BYTES, kept, "utf-8", delay=True, errors="backslashreplace")
        self._turn = FileLock(path.parents[1] / "locks" / "logs.lock", timeout=5, poll_interval=0.002)

    def _open(self) -> io.TextIOWrapper:
        Path(self.baseFilename).touch(mode=0o600)
        return super()._open()

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError), self._turn:  # a full disk
            super().emit(record)
            stream, self.stream = self.stream, None
            if stream:
                stream.close()


class _OneLine(logging.Formatter):
    """A name with a line break in it can't pass for another entry."""

    def format(self, record: logging.LogRecord) -> str:
        said = _CONTROL.sub(" ", record.getMessage()) + " (errors.log has the details)" * bool(record.exc_info)
        return f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S%z')} {record.levelname:<7} {said}"


def keep_logs(workspace: Path) -> None:
    """What happens goes to `logs/gridwhy.log`, tracebacks to `logs/errors.log`, and warnings to standard error too."""
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    handlers[0].setLevel(logging.WARNING)
    with suppress(OSError):  # a full disk
        (folder := workspace / "logs").mkdir(mode=0o700, exist_ok=True)
        handlers += [
            errors := _Shared(folder / "errors.log", kept=1),
            running := _Shared(folder / "gridwhy.log", kept=9),
        ]
        errors.setLevel(logging.ERROR)
        running.setFormatter(_OneLine())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s[%(process)d]: %(message)s", handlers=handlers)
    logging.getLogger("gridwhy").setLevel(logging.INFO)
