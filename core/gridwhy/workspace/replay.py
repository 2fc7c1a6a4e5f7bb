"""Replay: does a stored input, run through its stored models, still give the stored result?"""

import math
from dataclasses import dataclass

from gridwhy.errors import GridwhyError
from gridwhy.outcome import Outcome
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.kinds.base import Versions
from gridwhy.workspace.store.decisions import StoredDecision

TOLERANCE = 1e-5  # single-precision sums differ a little between processors


@dataclass(frozen=True)
class Replay:
    outcome: Outcome
    differences: list[str]  # empty when it is identical
    later_engine: bool  # whether this kind's engine has been revised since the decision


@dataclass(frozen=True)
class Today:
    """What the models now in use make of a stored input. It is not recorded."""

    versions: Versions
    outcome: Outcome | None
    error: str = ""  # why they can't judge it
    learned_from: bool = False


def differences(stored: Outcome, again: Outcome) -> list[str]:
    """Empty when they are identical. The wording of sentences may change between releases, and is not compared."""
    found = [
        f"{name}: was {before!r}, is now {after!r}"
        for name, before, after in (("verdict", stored.verdict, again.verdict), ("status", stored.status, again.status))
        if before != after
    ]
    for name, was in stored.numbers.items():
        if (now := again.numbers.get(name)) is None:
            found.append(f"{name}: was {was:.8g}, is no longer given")
        elif not math.isclose(was, now, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
            found.append(f"{name}: was {was:.8g}, is now {now:.8g}")
    return found


def replay(workspace: Workspace, stored: StoredDecision) -> Replay:
    again = workspace.decisions.run_again(stored).decision.outcome
    return Replay(again, differences(stored.outcome, again), stored.revision < kind_of(stored.kind).revision)


def today(workspace: Workspace, stored: StoredDecision) -> Today | None:
    """None if no model in use answers the same question."""
    kind = kind_of(stored.kind)
    versions = kind.in_use(workspace.models, stored.versions)
    if versions is None:
        return None
    try:
        case = workspace.decisions.run_again(stored, versions)
    except GridwhyError as error:
        return Today(versions, None, str(error))
    return Today(versions, case.decision.outcome, learned_from=kind.learned_from(case.input, case.judges))
