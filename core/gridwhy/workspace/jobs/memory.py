"""How much memory this process may really use."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller: versions 2 and 1


def usable_memory(groups: Path = Path("/proc/self/cgroup"), mount: Path = Path("/sys/fs/cgroup")) -> int:
    """The computer's, in bytes, or the least that Linux allows a container or a service that this process is in."""
    least = psutil.virtual_memory().total
    for line in groups.read_text(encoding="utf-8", errors="replace").splitlines() if groups.exists() else ():
        _, controller, path = line.split(":", 2)
        own = PurePosixPath(path.lstrip("/"))
        for group in (own, *own.parents) if controller in _LIMIT_FILES else ():
            with suppress(OSError, ValueError):  # a group outside the container, or "max"
                least = min(least, int((mount / controller / group / _LIMIT_FILES[controller]).read_bytes()))
    return least
