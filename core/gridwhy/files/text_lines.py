"""A text file's lines, a block at a time, so that a large table is never in memory as text."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from gridwhy.errors import GridwhyError
from gridwhy.files.text import check_lines, guess_encoding, telling_part, unreadable

_BLOCK = 2_000_000  # bytes or characters; more than the longest line allowed
_TELLING_BYTES = 200_000


class TextLines:
    def __init__(self, name: str, opener: Callable[[], BinaryIO], encoding: str = "") -> None:
        self.name, self._opener = name, opener
        self.most = 1  # no fewer than its lines
        telling = b""
        for block in self._raw_blocks():
            check_lines(block, name)
            self.most += block.count(b"\n") + (block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0)
            if not encoding and len(telling) < _TELLING_BYTES and b"\0" not in telling:
                telling += telling_part(block)
        self._encoding = encoding or guess_encoding(telling)

    def cells(self) -> int:
        """About how many cells it holds, by its separators."""
        return self.most + sum(max(map(block.count, b",;\t|")) for block in self._raw_blocks())

    def blocks(self) -> Iterator[list[str]]:
        """Each line ends in a newline, but perhaps the last. No block ends inside quotation marks."""
        with self._opened() as stream:
            text = io.TextIOWrapper(stream, self._encoding, errors="replace")
            first = True
            while lines := text.readlines(_BLOCK):
                whole = "".join(lines)
                if "\0" in whole:
                    raise GridwhyError(f"{self.name}: this is not a text table. Save it as CSV or xlsx.")
                quotes, size = whole.count('"'), 0
                while quotes % 2 and size < _BLOCK and (line := text.readline()):
                    lines.append(line)
                    quotes, size = quotes + line.count('"'), size + len(line)
                if first:
                    lines[0], first = lines[0].removeprefix("\ufeff"), False
                yield lines

    def _raw_blocks(self) -> Iterator[bytes]:
        with self._opened() as stream:
            while block := stream.read(_BLOCK):
                yield block + stream.readline(_BLOCK)

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with self._opener() as stream:
                yield stream
        except OSError as error:
            raise unreadable(self.name, error) from error
        except UnicodeError as error:
            raise GridwhyError(f"{self.name}: it is not written in {self._encoding}. Save it as UTF-8.") from error
