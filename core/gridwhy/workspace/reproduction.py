"""The job that measures the papers' claims. Each study and seed is cached, so a stopped run carries on."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from gridwhy import __version__, limits
from gridwhy.errors import GridwhyError
from gridwhy.progress import Progress, silent
from gridwhy.studies.claims import Study
from gridwhy.studies.reproduction import PAPERS, studies
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.cache import cache_key
from gridwhy.workspace.jobs.tasks import Work, task
from gridwhy.workspace.jobs.worker import tethered

SEEDS = 10
_SHIPPED = Path(__file__).with_name("claims.json")


@dataclass(frozen=True)
class Measured:
    studies: dict[str, list[dict[str, Any]]]  # by name: what each seed gave
    seeds: list[int]
    version: str  # of the gridwhy that measured


@cache
def shipped() -> Measured:
    """The measurement that comes with this release. `python -m gridwhy.workspace.reproduction` makes it again."""
    return Measured(**json.loads(_SHIPPED.read_bytes()))


def work(seed: int = 0, seeds: int = SEEDS, papers: Sequence[str] = tuple(PAPERS)) -> Work[Measured]:
    """The job, with its settings checked. The page and the command ask for the same one, and so share one run."""
    limits.SEEDS.check(seeds, "The studies")
    if seeds < 1 or not 0 <= seed <= 2**32 - seeds:
        raise GridwhyError(f"Ask for one seed or more, all from 0 to {2**32 - 1}.")
    if unknown := set(papers) - set(PAPERS):
        raise GridwhyError(f"There is no paper named {min(unknown)!r}. Choose {' or '.join(PAPERS)}.")
    return run.given(seed, seeds, [key for key in PAPERS if key in papers])


@task("Measuring the papers' claims")
def run(workspace: Workspace, progress: Progress, seed: int, seeds: int, papers: list[str]) -> Measured:
    from joblib import Parallel, delayed

    wanted, numbers = studies([PAPERS[key] for key in papers]), range(seed, seed + seeds)
    runs = {(name, number): workspace.cache.get(_key(name, number)) for number in numbers for name in wanted}
    missing = [pair for pair, found in runs.items() if found is None]

    def report(done: int) -> None:
        progress(done / len(runs), f"{done} of {len(runs)} experiments done")

    report(len(runs) - len(missing))
    with tethered(n_jobs=-1 if len(missing) > 1 else 1):
        work = (delayed(_measure)(wanted[name], name, number) for name, number in missing)
        finished = Parallel(return_as="generator_unordered", batch_size=1)(work)
        for done, (name, number, found) in enumerate(finished, len(runs) - len(missing) + 1):
            runs[name, number] = found
            workspace.cache.put(_key(name, number), found)
            report(done)
    return Measured({name: [runs[name, number] for number in numbers] for name in wanted}, list(numbers), __version__)


def _key(study: str, seed: int) -> str:
    return cache_key("study", study, seed)


def _measure(study: Study, name: str, seed: int) -> tuple[str, int, dict[str, Any]]:
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):  # so that a seed gives the same sums on any number of cores
        return name, seed, study(seed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measured = run.function(Workspace(folder), silent, 0, SEEDS, list(PAPERS))
    _SHIPPED.write_text(json.dumps(vars(measured), default=float, separators=(",", ":")) + "\n", encoding="utf-8")
