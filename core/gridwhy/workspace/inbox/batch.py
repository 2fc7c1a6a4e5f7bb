"""Shares many records among this machine's cores or a Dask cluster's, in bounded memory."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from typing import Any

from gridwhy.errors import GridwhyError
from gridwhy.records.finding import RecordFile
from gridwhy.workspace.inbox.examining import Examiner, Result, Task
from gridwhy.workspace.jobs.worker import tethered

_MOST_RECORDS, _MOST_BYTES = 100, 16_000_000  # in one worker's share of a round
_FEWEST_TO_SHARE = 300  # fewer records are done before another process has started


def examine_all(
    tasks: Iterable[Task], count: int, examiner: Callable[[], Examiner], workers: int = 1, scheduler: str | None = None
) -> Iterator[list[Result]]:
    """The results, in order, a share at a time. `workers` is as joblib counts them: -1 is one for each core.

    The examiner is asked for as the work goes on, so that it knows what people have settled meanwhile.
    """
    shares = _shares(tasks)
    if scheduler is None and (workers == 1 or count < _FEWEST_TO_SHARE):
        yield from (examiner()(share) for share in shares)
        return
    import joblib

    with ExitStack() as stack:
        if scheduler:
            stack.enter_context(_client(scheduler))
            stack.enter_context(joblib.parallel_config("dask", n_jobs=-1, wait_for_workers_timeout=30))
        else:
            stack.enter_context(tethered(n_jobs=workers))
        # In rounds, since joblib would otherwise run far ahead of whoever stores the results. One is stored while the
        # next is examined.
        under_way: Any = None
        try:
            while this_round := list(islice(shares, 2 * max(joblib.effective_n_jobs(None), 1))):
                done = list(under_way or ())
                parallel = joblib.Parallel(batch_size=1, pre_dispatch="all", max_nbytes=None, return_as="generator")
                under_way = parallel(map(joblib.delayed(examiner()), this_round))
                yield from done
            yield from under_way or ()
        finally:
            if under_way:
                with warnings.catch_warnings(action="ignore"):  # of the results that a cancelled import leaves
                    under_way.close()


def _client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise GridwhyError("--scheduler needs Dask. Install it with: pip install 'dask[distributed]'.") from None
    try:
        return Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise GridwhyError(f"{scheduler}: no Dask scheduler answers there. Give it as tcp://host:8786.") from error


def _shares(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    share: list[Task] = []
    size = 0
    for task in tasks:
        share.append(task)
        size += sum(map(len, task.contents)) if isinstance(task, RecordFile) else len(getattr(task, "data", b""))
        if len(share) == _MOST_RECORDS or size >= _MOST_BYTES:
            yield share
            share, size = [], 0
    if share:
        yield share
