"""The files in folders and .zip archives. An archive is read where it lies, so nothing in it is ever written out."""

import io
import lzma
import os
import posixpath
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gridwhy import limits
from gridwhy.errors import GridwhyError, LimitError
from gridwhy.files.text import decode, read_bytes

_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, NotImplementedError, ValueError)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DEEPEST = 4  # archives within archives; each stays open in memory


@dataclass(frozen=True)
class Entry:
    name: str  # the path to show; inside an archive, "faults.zip/bay 1/a.cfg"
    read: Callable[..., bytes]  # all of it, or the most bytes that it is given; GridwhyError if it can't be had
    named: bool = False  # asked for by name, not found in a folder

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1].lower()


def list_entries(paths: Iterable[Path], root: Path | None = None) -> list[Entry]:
    """Every file at or under the paths, in order of name. Names are shown relative to `root`, if it is given."""
    listing = _Listing(root)
    entries: list[Entry] = []
    for path in paths:
        for entry in listing.under(path):
            entries.append(entry)
            limits.FILES.check(len(entries), path.name or str(path))
    return entries


def path_key(path: str) -> str:
    """What two spellings of one file's path share: Windows ignores letter case, and macOS takes accents apart."""
    return unicodedata.normalize("NFC", path).casefold()


def unpack(data: bytes, name: str) -> list[Entry]:
    """The files of an archive that is already in memory."""
    return _Listing(None).unpacked(name, partial(zipfile.ZipFile, io.BytesIO(data)))


class _Listing:
    def __init__(self, root: Path | None) -> None:
        self.root = root
        self.opened: dict[int, tuple[str, zipfile.ZipFile]] = {}  # one archive at each depth stays open
        self.files = self.size = 0  # of the outermost archive, with all that is in it

    def under(self, path: Path) -> Iterator[Entry]:
        named = not path.is_dir()
        for file in [path] if named else _walk(path):
            relative = (file.relative_to(self.root) if self.root else file).as_posix()
            # Bytes of another code page are spelt out: as "?", two records' names would become one.
            shown = os.fsencode(relative).decode(errors="backslashreplace")
            entry = Entry(shown, partial(read_bytes, file), named)
            yield from self.unpacked(shown, partial(zipfile.ZipFile, file)) if entry.suffix == ".zip" else [entry]

    def unpacked(self, name: str, opener: Callable[[], zipfile.ZipFile], depth: int = 1) -> list[Entry]:
        """An archive's files, or one entry that says why there are none."""
        if depth == 1:
            self.files = self.size = 0
        try:
            return list(self._members(name, opener, depth))
        except GridwhyError as error:
            if depth > 1 and isinstance(error, LimitError):
                raise
            return [Entry(name, partial(_raise, error), named=True)]

    def _members(self, name: str, opener: Callable[[], zipfile.ZipFile], depth: int) -> Iterator[Entry]:
        if depth > _DEEPEST:
            raise GridwhyError(f"{name}: it lies inside {_DEEPEST} other archives. Unpack it first.")
        members = [member for member in self._open(name, opener, depth).infolist() if not member.is_dir()]
        self.files += len(members)
        self.size += sum(member.file_size for member in members)
        limits.FILES.check(self.files, name)
        limits.UNPACKED_MB.check(self.size / limits.MEGABYTE, name)
        for inner, member in sorted(zip(_names(members), members, strict=True), key=lambda pair: pair[0]):
            parts = [part for part in inner.replace("\\", "/").split("/") if part not in ("", ".", "..")]
            if not parts or any(_is_hidden(part) for part in parts):
                continue
            shown = "/".join([name, *parts])
            entry = Entry(shown, partial(self._read, name, opener, depth, member, shown))
            if entry.suffix == ".zip":
                yield from self.unpacked(shown, partial(_open_in_memory, entry), depth + 1)
            else:
                yield entry

    def _open(self, name: str, opener: Callable[[], zipfile.ZipFile], depth: int) -> zipfile.ZipFile:
        if depth not in self.opened or self.opened[depth][0] != name:
            try:
                self.opened[depth] = name, opener()
            except GridwhyError:
                raise
            except FileNotFoundError:
                raise GridwhyError(f"{name}: there is no such file. Check the path.") from None
            except _DAMAGE as error:
                raise GridwhyError(f"{name}: it is not a whole .zip archive. Copy or pack it again.") from error
        return self.opened[depth][1]

    def _read(
        self,
        name: str,
        opener: Callable[[], zipfile.ZipFile],
        depth: int,
        member: zipfile.ZipInfo,
        shown: str,
        most: int = -1,
    ) -> bytes:
        limits.FILE_MB.check(member.file_size / limits.MEGABYTE, shown)
        if member.flag_bits & _ENCRYPTED:
            raise GridwhyError(f"{shown}: it is protected by a password. Unpack the archive first.")
        archive = self._open(name, opener, depth)
        try:
            with archive.open(member) as stream:
                return stream.read(member.file_size + 1 if most < 0 else most)  # never more than was declared
        except _DAMAGE as error:
            raise GridwhyError(f"{shown}: it can't be unpacked ({error}). Pack the archive again.") from error


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        yield from (Path(parent, name) for name in sorted(files) if not _is_hidden(name))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """Windows packs names in its own code page, which `zipfile` takes for CP437."""
    local = [member.filename for member in members if not member.flag_bits & _UTF8_NAME]
    decoded = decode("\n".join(local).encode("cp437", "replace")).split("\n")
    mended = dict(zip(local, decoded, strict=True)) if len(decoded) == len(local) else {}
    return [mended.get(member.filename, member.filename) for member in members]


def _open_in_memory(entry: Entry) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(entry.read()))


def _raise(error: GridwhyError, _most: int = -1) -> bytes:
    raise error
