import numpy as np
import pytest

from gridwhy.studies.claims import examine
from gridwhy.studies.generator_paper import PAPER
from gridwhy.studies.generator_study import detectors, trajectories

CLAIMS = {claim.key: claim for claim in PAPER.claims}


@pytest.fixture(scope="module")
def measured():
    return {study: study(0) for study in (detectors, trajectories)}


def test_every_claim_is_judged_from_its_study(measured):
    for claim in PAPER.claims:
        finding = examine(claim, [measured[claim.study]] if claim.study else [])
        assert finding.judgement.sentence
        assert np.isfinite([estimate.mean for estimate in finding.estimates]).all()


def test_the_rivals_are_no_straw_men(measured):
    assert min(measured[detectors][f"{rival}, noise"] for rival in ("bp", "elm", "rbf", "tree", "traditional")) > 98
    assert measured[detectors]["adaptive dips"] == 0


@pytest.mark.parametrize(("rival", "verdict"), [(82, "reproduces"), (99.2, "does not reproduce")])
def test_a_verdict_follows_the_measurements(rival, verdict):
    runs = [{"adaptive, noise": 99 + n / 100, "traditional, noise": rival, "expert, noise": 95} for n in range(10)]
    assert examine(CLAIMS["traditional"], runs).judgement.verdict == verdict
