"""Files sent from a browser, kept for a day in the cache. The browser knows them only by a token."""

import hashlib
import re
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from gridwhy import limits
from gridwhy.errors import GridwhyError

_KEPT_SECONDS = 86_400


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def receive(self, files: Sequence[tuple[str, IO[bytes]]]) -> str:
        """Keep files under their relative names. The same files always get the same token."""
        limits.FILES.check(len(files), "The upload")
        if not files:
            raise GridwhyError("No file arrived. Choose at least one.")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._sweep()
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                partial, whole = Path(scratch) / "files", hashlib.sha256()
                for name, stream in sorted(files, key=lambda file: file[0]):
                    path = partial.joinpath(*_safe_parts(name))
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("x+b") as copy:
                        shutil.copyfileobj(stream, copy)
                        copy.seek(0)
                        whole.update(name.encode() + hashlib.file_digest(copy, "sha256").digest())
                kept = self._folder / whole.hexdigest()[:24]
                if kept.exists():
                    kept.touch()
                else:
                    partial.rename(kept)
        except OSError as error:
            raise GridwhyError(f"The upload can't be kept ({error.strerror}). Nothing was changed.") from error
        return kept.name

    def folder(self, token: str) -> Path:
        if not re.fullmatch("[0-9a-f]{24}", token) or not (self._folder / token).is_dir():
            raise GridwhyError("That upload is no longer here. Upload it again.")
        return self._folder / token

    def files(self, token: str) -> list[Path]:
        return sorted(path for path in self.folder(token).rglob("*") if path.is_file())

    def _sweep(self) -> None:
        for old in self._folder.iterdir():
            if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(old, ignore_errors=True)


def _safe_parts(name: str) -> list[str]:
    parts = re.split(r"[/\\]", re.sub(r"[\x00-\x1f:]", "_", name))
    return [part for part in parts if part.strip(". ")] or ["unnamed"]
