"""Bytes on their way to or from the store. Many of them wait in a temporary file, so that no input is held twice."""

import io
import tempfile
import weakref
from collections.abc import Callable
from typing import IO, Any, TypeAlias

from gridwhy import limits
from gridwhy.errors import GridwhyError

MOST_IN_MEMORY = 4 * limits.MEGABYTE


class Spool:
    def __init__(self) -> None:
        self.file: IO[bytes] = tempfile.SpooledTemporaryFile(MOST_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def __len__(self) -> int:
        return self.file.seek(0, io.SEEK_END)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process is sent the bytes themselves."""
        return bytes, (opened(self).read(),)


Stored: TypeAlias = bytes | Spool


def spooled(write: Callable[[IO[bytes]], object]) -> Stored:
    """What `write` writes."""
    spool = Spool()
    try:
        write(spool.file)
        return spool if len(spool) > MOST_IN_MEMORY else opened(spool).read()
    except OSError as error:
        raise GridwhyError(f"{tempfile.gettempdir()}: can't be written ({error.strerror}). Make room there.") from error


def opened(data: Stored) -> IO[bytes]:
    """At its first byte."""
    if isinstance(data, bytes):
        return io.BytesIO(data)
    data.file.seek(0)
    return data.file
