"""Bytes in and out of files, and bytes into text."""

import os
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gridwhy import limits
from gridwhy.errors import GridwhyError

ENCODINGS = ["utf_8", "utf_8_sig", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1251", "cp866", "gb18030"]
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_WORD = re.compile(rb"(?<![0-9A-Za-z])[0-9A-Za-z]*+[\x80-\xff][\x80-\xff0-9@-~]*")
_NO_CYRILLIC_CAPITAL = re.compile(rb"[\x80-\xbf\xe0-\xff]")  # in Windows-1251
_PROBE = "time,Ia\n"


def check_file(path: Path) -> int:
    """The file's size, or an error that says why it can't be read."""
    try:
        size = path.stat().st_size
    except OSError as error:
        raise unreadable(path.name, error) from error
    limits.FILE_MB.check(size / limits.MEGABYTE, path.name)
    if not path.is_file():
        raise GridwhyError(f"{path.name}: this is not a file. Give the path of one.")
    return size


def read_bytes(path: Path | str, most: int = -1) -> bytes:
    """The whole file or its first bytes, or an error that says why it can't be had."""
    path = Path(path)
    check_file(path)
    try:
        with path.open("rb") as stream:
            return stream.read(most)
    except OSError as error:
        raise unreadable(path.name, error) from error


def unreadable(name: str, error: OSError) -> GridwhyError:
    return GridwhyError(f"{name}: can't be read ({error.strerror}). Check the path.")


def decode(data: bytes, encoding: str = "") -> str:
    """In the encoding that the user named, if any."""
    return data.decode(encoding or guess_encoding(telling_part(data)), errors="replace").removeprefix("\ufeff")


def telling_part(data: bytes) -> bytes:
    """The words that are not ASCII, which the numbers around them would drown. UTF-16 shows by its zeros."""
    if b"\0" in data[:200]:
        return data[:2000]
    return b"" if data.isascii() else b" %b " % b" ".join(word[0] for word in islice(_WORD.finditer(data), 20_000))


def guess_encoding(telling: bytes) -> str:
    if not telling:
        return "utf_8"
    if telling.replace(b"\xa0", b"").isascii() and b"\0" not in telling:  # only no-break spaces, a letter in CP866
        return "cp1252"
    import chardet

    # Two Cyrillic capitals are also one Chinese character, but few Chinese names are made of such characters alone.
    likely = [name for name in ENCODINGS if name != "gb18030" or _NO_CYRILLIC_CAPITAL.search(telling)]
    return chardet.detect(telling, include_encodings=likely, max_bytes=len(telling) + 1)["encoding"] or "utf_8"


def check_encoding(name: str) -> None:
    with suppress(LookupError, ValueError):
        if _PROBE.encode(name).decode(name, errors="replace") == _PROBE and b"\n" in _PROBE.encode(name):
            return
    raise GridwhyError(f"{name[:40]!r} is no text encoding. Give one such as utf-8, windows-1251 or gb18030.")


def check_lines(data: bytes, name: str) -> None:
    """Refuse an endless line, without splitting anything."""
    start, most = 0, limits.LINE_BYTES.most
    while len(data) - start > most:
        last = max(data.rfind(end, start, start + most + 1) for end in (b"\n", b"\r"))
        if last < 0:
            ends = [at for end in (b"\n", b"\r") if (at := data.find(end, start)) >= 0]
            limits.LINE_BYTES.check(min(ends, default=len(data)) - start, name)
        start = last + 1


def storable(text: str) -> str:
    """With "?" for what UTF-8 can't hold, such as the bytes of a file name in another code page."""
    return text.encode(errors="replace").decode()


def write_atomic(path: Path | str, data: bytes | Iterable[bytes]) -> None:
    """Write the whole file, at once or in pieces, or leave what was there."""
    path = Path(path)
    partial = path.parent / f".{secrets.token_hex(8)}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as stream:
                stream.writelines([data] if isinstance(data, bytes) else data)
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise GridwhyError(f"{path}: can't be written ({error.strerror}). Choose another place.") from error
