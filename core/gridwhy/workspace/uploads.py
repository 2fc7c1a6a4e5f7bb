"""Files sent from a browser, kept for a day in the cache. The browser knows them only by a token."""

import hashlib
import re
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gridwhy import limits
from gridwhy.errors import GridwhyError

_TOKEN = "[0-9a-f]{24}"
_KEPT_SECONDS = 86_400
_MOST_PACKED = 1000  # times its size that a zip can hold
_DEEPEST = 30  # folders in a name; those further out are dropped


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def receive(self, files: Iterable[tuple[str, Iterable[bytes]]]) -> str:
        """Keep files under their relative names, a piece at a time. The same files always get the same token."""
        try:
            self._folder.parent.mkdir(mode=0o700, exist_ok=True)
            self._folder.mkdir(exist_ok=True)
            self._sweep()
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                hashes = _write(files, Path(scratch))
                token = hashlib.sha256(repr(sorted(hashes.items())).encode()).hexdigest()[:24]
                for name in hashes:  # over an earlier copy too, which may have been damaged since
                    (self._folder / token / name).parent.mkdir(parents=True, exist_ok=True)
                    Path(scratch, name).replace(self._folder / token / name)
                (self._folder / token).touch()
        except OSError as error:
            raise GridwhyError(f"The upload can't be kept ({error.strerror}). Nothing was changed.") from error
        return token

    def folder(self, token: str) -> Path:
        folder = self._folder / token
        if not re.fullmatch(_TOKEN, token) or not any(path.is_file() for path in folder.rglob("*")):
            raise GridwhyError("That upload is no longer here. Upload it again.")
        return folder

    def files(self, token: str) -> list[Path]:
        return sorted(path for path in self.folder(token).rglob("*") if path.is_file())

    def small_file(self, token: str) -> Path:
        """The first file, if the server can read it without a job. Whatever may be larger is read in one."""
        path = self.files(token)[0]
        most = limits.PAGE_ZIP_MB if zipfile.is_zipfile(path) else limits.PAGE_FILE_MB  # a model, or a workbook
        most.check(unpacked_size(path) / limits.MEGABYTE, path.name)
        return path

    def discard(self, token: str) -> None:
        if re.fullmatch(_TOKEN, token):
            shutil.rmtree(self._folder / token, ignore_errors=True)

    def _sweep(self) -> None:
        for old in self._folder.iterdir():
            with suppress(FileNotFoundError):  # another upload's scratch folder
                if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    shutil.rmtree(old, ignore_errors=True)


def unpacked_size(path: Path) -> int:
    """The bytes in a file, or the most that it may hold if it is a zip, a workbook or a model."""
    with suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError), zipfile.ZipFile(path) as archive:
        sizes = (
            member.file_size * (_MOST_PACKED if member.filename.lower().endswith((".zip", ".xlsx")) else 1)
            for member in archive.infolist()
        )
        return max(sum(sizes), path.stat().st_size)
    return path.stat().st_size


def _write(files: Iterable[tuple[str, Iterable[bytes]]], folder: Path) -> dict[str, str]:
    """Each file's hash, by the name that it was written under."""
    hashes: dict[str, str] = {}
    size = 0
    for given, pieces in files:
        limits.FILES.check(len(hashes) + 1, "The upload")
        name, whole = _safe(given), hashlib.sha256()
        if name in hashes:
            raise GridwhyError(f"The upload has two files called {name}. Rename one, or upload their folder.")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("xb") as copy:
            for piece in pieces:
                size += len(piece)
                limits.UPLOAD_MB.check(-(-size // limits.MEGABYTE), "The upload")
                copy.write(piece)
                whole.update(piece)
        hashes[name] = whole.hexdigest()
    if not hashes:
        raise GridwhyError("No file arrived. Choose at least one.")
    return hashes


def _safe(name: str) -> str:
    parts = re.split(r"[/\\]", re.sub(r"[\x00-\x1f:]", "_", name))
    return "/".join([part for part in parts if part.strip(". ")][-_DEEPEST:]) or "unnamed"
