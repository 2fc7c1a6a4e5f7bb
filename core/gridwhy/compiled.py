"""The one way a numba kernel is declared, and the way its work is shared among the cores."""

import os
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")


def kernel(function: Function) -> Function:
    """Compile on first use, so that work which runs no kernel never loads numba. One kernel can't call another."""

    @wraps(function)
    def run(*arguments: Any) -> Any:
        return _compiled(function).run(arguments)

    return cast(Function, run)


def across_cores(work: Callable[[int], Result], batches: Sequence[int]) -> list[Result]:
    """Each batch's result, in order. Kernels release the GIL, so threads will do."""
    if len(batches) == 1:
        return [work(batches[0])]
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(work, batches))


class _Compiled:
    """A kernel, kept on disk where there is a folder to write to.

    numba trusts its cache, and a damaged one ends the process. So its files are checked against their sums first.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        import numba

        self._compile = numba.njit(nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})
        self._function, self._code = function, self._compile(function)
        self._stem = f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}"
        self._summed = 0  # how many of its signatures were there when the sums were last written
        self._folder: Path | None = None
        try:
            self._code.enable_caching()
            self._folder = Path(str(self._code.stats.cache_path))
            for file in self._files():
                with suppress(FileNotFoundError):
                    if (sums := file.with_name(f"{file.name}.crc")).exists() and sums.read_bytes() == _sum(file):
                        continue
                file.unlink(missing_ok=True)
        except (RuntimeError, OSError):
            self._forgo_cache()

    def run(self, arguments: tuple[Any, ...]) -> Any:
        try:
            result = self._code(*arguments)
        except OSError:  # a full disk; a kernel itself opens no file
            self._forgo_cache()
            return self._code(*arguments)
        if self._summed != len(self._code.overloads):
            self._summed = len(self._code.overloads)
            with suppress(OSError):
                for file in self._files() if self._code.stats.cache_misses else ():
                    file.with_name(f"{file.name}.crc").write_bytes(_sum(file))
        return result

    def _files(self) -> list[Path]:
        return list(self._folder.glob(f"{self._stem}-*.nb[ci]")) if self._folder else []

    def _forgo_cache(self) -> None:
        self._folder, self._code = None, self._compile(self._function)


def _sum(file: Path) -> bytes:
    return b"%08x" % zlib.crc32(file.read_bytes())


_compiled = cache(_Compiled)
