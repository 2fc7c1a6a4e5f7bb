"""How often gridwhy is wrong, as counts. What needs no training is measured for a release, and ships with it."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gridwhy.analysis.track_record import scoring

_SCORINGS = {
    (False, True): "Real records that were kept aside for a test",
    (False, False): "Those and the other real records, after later tuning on them",
    (True, False): "Another simulator's records, some used in its design",
}
_ANALYSIS = (
    "Wrong means in the fault's type, feeder or direction, where that is known; some known answers were worked out "
    "from the waveforms (model-labelled). The first test is the fair one, though small and of an earlier build. "
    "The others flatter it. None counts errors of distance: a fault can lie outside its range. None of this was "
    "measured on your network. Source and method: the manual's results."
)


@dataclass(frozen=True)
class Tally:
    name: str  # what was tested
    simulated: bool
    cases: int
    wrong: int
    confident: int
    slips: int  # confident, yet wrong


@dataclass(frozen=True)
class TrackRecord:
    tests: tuple[Tally, ...]  # the fairest first; none where nothing was measured
    source: str  # how they were measured, and how far they can be trusted


def of_analysis() -> TrackRecord:
    tests = []
    for (simulated, unseen), name in _SCORINGS.items():
        one = scoring(simulated=simulated, unseen=unseen)
        tests.append(Tally(name, simulated, one.records, one.wrong, one.confident, one.confident_wrong))
    return TrackRecord(tuple(tests), _ANALYSIS)


@cache
def of_pmu_runs() -> TrackRecord:
    """The totals of the table in docs/results-generators.md, which tests/benchmarks/pmu.py measures."""
    held = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return TrackRecord(tuple(Tally(**test) for test in held["tests"]), held["source"])
