"""The error counts that a report prints are those of the published results."""

import re
from pathlib import Path

from gridwhy.studies.track_record import of_pmu_runs

RESULTS = Path(__file__).parents[2] / "docs" / "results-generators.md"


def test_the_counts_for_pmu_runs_are_the_totals_of_the_published_table():
    section = RESULTS.read_text(encoding="utf-8").partition("## PMU exports")[2].partition("###")[0]
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in section.splitlines() if line.startswith("|")]
    rows = {name: rest for name, *rest in cells}
    slips, sensors = rows["**Confident and wrong**"], rows["A failed sensor, which always needs review"]
    assert len(of_pmu_runs().tests) == len(slips)
    for grid, tally in enumerate(of_pmu_runs().tests):
        runs = [re.fullmatch(r"(\d+) of (\d+) \((\d+)\)", row[grid]) for row in rows.values()]
        counts = [run.groups() for run in runs if run]
        counts += [(*sensors[grid].split(" of "), 0)] if sensors[grid] else []
        right, cases, confident = (sum(map(int, column)) for column in zip(*counts, strict=True))
        assert (tally.cases, tally.wrong, tally.confident) == (cases, cases - right, confident)
        assert slips[grid] == f"{tally.slips} of {cases}"
        assert tally.name.endswith(rows[""][grid].partition(", ")[2])
