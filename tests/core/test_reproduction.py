"""Intervals, verdicts on claims, and the job that measures them."""

from dataclasses import replace

import numpy as np
import pytest
from joblib import parallel_config
from scipy import stats

from gridwhy import __version__
from gridwhy.errors import GridwhyError
from gridwhy.studies.claims import Claim, Judgement, Measure, Paper, above, estimate, examine, overall, percent
from gridwhy.studies.reproduction import PAPERS, findings
from gridwhy.workspace import reproduction
from gridwhy.workspace.folder import Workspace


def test_the_interval_is_students():
    values = np.random.default_rng(0).normal(75, 3, 10)
    found = estimate(values)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(0.95))
    assert estimate([1.0, 3.0]).text(1, "s") == "2.0 s (-10.7 to 14.7)"
    assert estimate([80.0]).text(1, "%") == "80.0%"


def test_no_interval_passes_what_is_possible():
    claim = Claim("", "", "", "", lambda samples: Judgement("inconclusive", percent(samples, "right")))
    measures = (Measure("right", ""), Measure("wrong", ""), Measure("time", "", "s"))
    runs = [{"right": 97.0, "wrong": 3.0, "time": 90.0}, {"right": 99.0, "wrong": 1.0, "time": 110.0}]
    finding = examine(replace(claim, measures=measures), runs)
    assert finding.judgement.sentence == "98.0% (85.3 to 100.0)"
    assert [(round(one.low, 1), round(one.high, 1)) for one in finding.estimates] == [
        (85.3, 100),
        (0, 14.7),
        (0, 227.1),
    ]


def test_the_release_comes_with_every_claim_measured():
    measured = reproduction.shipped()
    assert (measured.version, measured.seeds) == (__version__, list(range(10)))
    found = [finding for paper in PAPERS.values() for finding in findings(paper, measured.studies)]
    assert len(found) == 23
    assert {len(one.seeds) for finding in found for one in finding.estimates} == {10}


@pytest.mark.parametrize(
    ("values", "bar", "verdict"),
    [
        ([80, 81, 82], 75, "reproduces"),
        ([70, 71, 72], 75, "does not reproduce"),
        ([70, 77, 84], 75, "inconclusive"),
        ([99], 75, "inconclusive"),
        ([75, 75], 75, "does not reproduce"),
        ([61, 71, 81], np.array([60, 70, 80]), "reproduces"),
    ],
)
def test_a_claim_holds_only_when_its_whole_interval_does(values, bar, verdict):
    assert above(np.array(values, dtype=float), bar) == verdict


def test_a_claim_of_several_parts():
    assert overall("reproduces", "reproduces") == "reproduces"
    assert overall("reproduces", "inconclusive") == "partly reproduces"
    assert overall("inconclusive", "does not reproduce") == "does not reproduce"


def test_the_worked_example_needs_its_misprints_mended():
    claim = next(claim for claim in PAPERS["lines"].claims if claim.key == "worked-example")
    judgement = examine(claim, ()).judgement
    assert judgement.verdict == "partly reproduces"
    assert "K = 0.696203, and high resistance at 0.682995" in judgement.sentence


def test_a_stopped_run_carries_on_and_more_seeds_reuse_the_earlier_ones(tmp_path, monkeypatch):
    ran, broken = [], {7}

    def squares(seed):
        if seed in broken:
            raise GridwhyError("The power went.")
        ran.append(seed)
        return {"square": float(seed**2)}

    def judge(samples):
        return Judgement(above(samples["square"]), "")

    paper = Paper("toy", "", (Claim("square", "", "", "", judge, squares, (Measure("square", ""),)),))
    monkeypatch.setitem(PAPERS, "toy", paper)
    monkeypatch.setattr(reproduction, "tethered", lambda **_: parallel_config("sequential"))
    jobs = Workspace(tmp_path).jobs

    def measure(seeds):
        return jobs.do(reproduction.work(5, seeds, ["toy"])).studies

    with pytest.raises(GridwhyError, match="power"):
        measure(3)
    broken.clear()
    measure(3)
    [finding] = findings(paper, measure(4))
    assert ran == [5, 6, 7, 8]
    assert finding.estimates[0].seeds == (25, 36, 49, 64)


@pytest.mark.parametrize("wrong", [{"seeds": 0}, {"seeds": 101}, {"seed": 2**32 - 1}, {"papers": ["third"]}])
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(GridwhyError):
        reproduction.work(**wrong)
