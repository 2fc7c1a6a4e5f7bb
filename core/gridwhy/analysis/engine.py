"""From a record to its analysis."""

from collections.abc import Mapping, Sequence
from typing import Any

from gridwhy.analysis.result import Analysis
from gridwhy.outcome import Outcome
from gridwhy.records.recording import Recording
from gridwhy.rules.model import RuleModel


def analyse(
    recording: Recording, lines: Sequence[Any] | None = None, criteria: Mapping[str, RuleModel] | None = None
) -> Analysis:
    """What happened in a record. `lines` are the register's rows that may apply; `criteria` are edited rules, by id."""
    reason = "No criterion has been applied to it."
    return Analysis(recording, Outcome("Can't tell", reason, (reason,), {}, recording.simulated))
