"""What /validation hands over as tables."""

import csv

from gridwhy.studies.reproduction import PAPERS
from gridwhy_dashboard.features.validation import claims
from gridwhy_dashboard.ui.view import View


def test_the_claims_come_measured_and_their_table_holds_every_one(workspace):
    rows = list(csv.DictReader(claims.measurements(View(workspace)).data.decode("utf-8-sig").splitlines()))
    assert {row["claim"] for row in rows} == {claim.title for paper in PAPERS.values() for claim in paper.claims}
    shares = [row for row in rows if row["unit"] == "%"]
    assert shares and all(0 <= float(row["low"]) <= float(row["high"]) <= 100 for row in shares)
    assert {row["seeds"] for row in shares} == {"seeds 0 to 9"}
