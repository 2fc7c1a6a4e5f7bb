"""The one way a numba kernel is declared, and the way its work is shared among the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")


def kernel(function: Function) -> Function:
    """Compile on first use, so that work which runs no kernel never loads numba. One kernel can't call another."""

    @wraps(function)
    def run(*arguments: Any) -> Any:
        return _compiled(function)(*arguments)

    return cast(Function, run)


def across_cores(work: Callable[[int], Result], batches: Sequence[int]) -> list[Result]:
    """Each batch's result, in order. Kernels release the GIL, so threads will do."""
    if len(batches) == 1:
        return [work(batches[0])]
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(work, batches))


@cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The result is kept on disk where there is a folder to write to."""
    import numba

    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})(function)
    with suppress(RuntimeError):  # no writable cache folder: compile in each process
        compiled.enable_caching()
    return compiled
