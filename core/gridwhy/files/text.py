"""Bytes in and out of files, and bytes into text."""

import os
import secrets
from pathlib import Path

from gridwhy import limits
from gridwhy.errors import GridwhyError

ENCODINGS = ["utf_8", "utf_8_sig", "utf_16", "cp1252", "cp1251", "cp866", "gb18030"]
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


def read_bytes(path: Path | str) -> bytes:
    """The whole file, or an error that says why it can't be had."""
    path = Path(path)
    try:
        limits.FILE_MB.check(path.stat().st_size / limits.MEGABYTE, path.name)
        if not path.is_file():
            raise GridwhyError(f"{path.name}: this is not a file. Give the path of one.")
        return path.read_bytes()
    except OSError as error:
        raise GridwhyError(f"{path.name}: can't be read ({error.strerror}). Check the path.") from error


def is_plain(data: bytes) -> bool:
    """ASCII, which needs no guess at its encoding. UTF-16 without a mark would pass, but for its zeros."""
    return data.isascii() and b"\0" not in data


def decode(data: bytes, encoding: str = "") -> str:
    """In the encoding that the user named, if any."""
    if encoding or is_plain(data):
        return data.decode(encoding or "ascii", errors="replace").removeprefix("\ufeff")
    import chardet

    found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    return data.decode(found or "utf_8", errors="replace")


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


def write_atomic(path: Path | str, data: bytes) -> None:
    """Write the whole file or leave what was there."""
    path = Path(path)
    partial = path.parent / f".{secrets.token_hex(8)}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise GridwhyError(f"{path}: can't be written ({error.strerror}). Choose another place.") from error
