"""What the user's generator runs and PMU exports have shown, from the record alone."""

from dataclasses import dataclass

from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.store.decisions import StoredDecision

# An outcome's numbers name each alarm and each oscillation.
_FOUND = "(instr(numbers, ' alarm (s)\"') OR instr(numbers, '\"oscillation 1 '))"
_OWN_RUNS = (
    "decisions d INDEXED BY decisions_on_runs CROSS JOIN latest ON latest.question = d.question AND decision = number"
    " WHERE kind IN ('grid', 'oscillations')"
    " AND EXISTS (SELECT 1 FROM occurrences o WHERE o.input = d.input AND o.decision = d.number AND NOT demo)"
    " AND d.input NOT IN (SELECT input FROM replacements)"
)
_UNREVIEWED = "d.question NOT IN (SELECT question FROM reviews)"
_MOST_PRESSING = 3


@dataclass(frozen=True)
class Finding:
    decision: StoredDecision
    fault: bool  # an alarm or an oscillation; if not, the run only needs review


@dataclass(frozen=True)
class Findings:
    runs: int
    faulty: int  # of those, the ones with an alarm or an oscillation that no one has reviewed
    waiting: int  # for a review
    pressing: list[Finding]  # of either sort: faults first, and then the latest


def findings(workspace: Workspace) -> Findings:
    database = workspace.database
    with database.snapshot():
        ((runs, faulty, waiting),) = database.rows(
            f"SELECT count(DISTINCT input), count(DISTINCT input) FILTER (WHERE {_FOUND} AND {_UNREVIEWED}),"
            f" count(DISTINCT input) FILTER (WHERE waiting) FROM {_OWN_RUNS}"
        )
        pressing = database.rows(
            f"SELECT id, {_FOUND} found, max(number) FROM {_OWN_RUNS} AND {_UNREVIEWED} AND (found OR waiting)"
            f" GROUP BY input ORDER BY 2 DESC, 3 DESC LIMIT {_MOST_PRESSING}"
        )
        listed = [Finding(workspace.decisions.get(decision), bool(found)) for decision, found, _ in pressing]
    return Findings(runs, faulty, waiting, listed)
