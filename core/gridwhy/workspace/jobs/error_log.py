"""Where an operator finds unexpected errors."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path


def log_errors(workspace: Path) -> None:
    """Write this process's warnings and errors to standard error, and to `logs/errors.log` in the workspace."""
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    with suppress(OSError):  # a full disk
        (folder := workspace / "logs").mkdir(mode=0o700, exist_ok=True)
        handlers.append(RotatingFileHandler(folder / "errors.log", "a", 2_000_000, 1, "utf-8", delay=True))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s[%(process)d]: %(message)s", handlers=handlers)
