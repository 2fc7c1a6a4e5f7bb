"""Reads and diagnoses many records, on this machine's cores or on a Dask cluster, in bounded memory.

Workers are sent the files' bytes and the model's, so they need no view of the disk or the workspace.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, TypeAlias

from gridwhy.errors import Code, GridwhyError, readable
from gridwhy.files import bundles
from gridwhy.lines.model.fused import LineModel
from gridwhy.outcome import Outcome
from gridwhy.records.finding import Layout, RecordFile
from gridwhy.workspace.cases import pack_input, unpack_input
from gridwhy.workspace.inbox.devices import Device
from gridwhy.workspace.jobs.worker import tethered

_MOST_RECORDS, _MOST_BYTES = 100, 16_000_000  # in one worker's share of a round
_FEWEST_TO_SHARE = 300  # fewer records are done before another process has started


@dataclass(frozen=True)
class Packed:
    """A recording as the workspace stores it."""

    path: str
    data: bytes


@dataclass(frozen=True)
class Result:
    path: str
    error: str = ""  # why it has no verdict
    code: Code = Code.INPUT
    record_id: str = ""  # empty if it could not be read
    device: Device | None = None
    started: str = ""
    simulated: bool = False
    notes: tuple[str, ...] = ()
    data: bytes = b""
    outcome: Outcome | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    beliefs: dict[str, float] = field(default_factory=dict)
    conflict: float = 0.0
    decision_id: str | None = None


Task: TypeAlias = RecordFile | Packed | Result  # a Result is a file that could not even be loaded


@dataclass(frozen=True, eq=False)  # joblib's Dask back end hashes what it calls
class Examiner:
    model: bytes
    layout: Layout
    mappings: Mapping[str, Mapping[str, int]]

    def __call__(self, tasks: list[Task]) -> list[Result]:
        model = _open_model(self.model)
        return [task if isinstance(task, Result) else self._examine(task, model) for task in tasks]

    def _examine(self, task: RecordFile | Packed, model: LineModel) -> Result:
        name, result = PurePosixPath(task.path).name, Result(task.path)
        try:
            read = task.read(self.layout) if isinstance(task, RecordFile) else unpack_input("lines", task.data, name)
            recording = read.mapped(self.mappings)
            result = Result(
                task.path,
                record_id=recording.identity,
                device=Device.of(recording),
                started=recording.started,
                simulated=recording.simulated,
                notes=recording.notes,
                data=pack_input("lines", recording),
            )
            diagnosis = model.diagnose(recording)
        except Exception as error:
            said = readable(error, name)
            return replace(result, error=str(said), code=said.code)
        fusion = diagnosis.fusion
        return replace(
            result,
            outcome=diagnosis.outcome,
            probabilities=dict(zip(fusion.classes, fusion.probabilities.tolist(), strict=True)),
            beliefs=dict(zip(fusion.classes, fusion.belief.tolist(), strict=True)),
            conflict=fusion.conflict,
        )


def examine_all(
    tasks: Iterable[Task], count: int, examiner: Examiner, workers: int = 1, scheduler: str | None = None
) -> Iterator[list[Result]]:
    """The results, in order, a share at a time. `workers` is as joblib counts them: -1 is one for each core."""
    shares = _shares(tasks)
    if scheduler is None and (workers == 1 or count < _FEWEST_TO_SHARE):
        yield from map(examiner, shares)
        return
    import joblib

    with ExitStack() as stack:
        if scheduler:
            stack.enter_context(_client(scheduler))
            stack.enter_context(joblib.parallel_config("dask", n_jobs=-1, wait_for_workers_timeout=30))
        else:
            stack.enter_context(tethered(n_jobs=workers))
        # In rounds, since joblib would otherwise run ahead of whoever stores the results.
        while this_round := list(islice(shares, 2 * max(joblib.effective_n_jobs(None), 1))):
            parallel = joblib.Parallel(batch_size=1, pre_dispatch="all", max_nbytes=None)
            yield from parallel(joblib.delayed(examiner)(share) for share in this_round)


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
        size += sum(map(len, task.contents)) if isinstance(task, RecordFile) else len(task.data)
        if len(share) == _MOST_RECORDS or size >= _MOST_BYTES:
            yield share
            share, size = [], 0
    if share:
        yield share


@lru_cache(maxsize=1)
def _open_model(data: bytes) -> LineModel:
    return bundles.unpack(data, "lines", LineModel)
