"""How the record analysis did on records whose answers are known. `tests/benchmarks/record_analysis.py` measures it."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FILE = Path(__file__).with_suffix(".json")


@dataclass(frozen=True)
class Scoring:
    data: str  # the data set's name
    simulated: bool
    unseen: bool  # the part set aside, as first scored. If not, all the records, which the criteria were since tuned on
    version: str  # of the gridwhy that was scored
    records: int
    confident: int
    confident_wrong: int  # in type, feeder or direction
    wrong: int  # the same, confident or not
    measures: dict[str, list[int]]  # by name: how many were right, of how many that have an answer


@cache
def scorings() -> tuple[Scoring, ...]:
    return tuple(Scoring(**one) for one in json.loads(FILE.read_text(encoding="utf-8")))


def scoring(*, simulated: bool, unseen: bool) -> Scoring:
    return next(one for one in scorings() if (one.simulated, one.unseen) == (simulated, unseen))
