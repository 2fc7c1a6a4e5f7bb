"""What happened in a relay record, told by the textbook's criteria with no training."""

from gridwhy.analysis.criteria import CRITERIA
from gridwhy.analysis.engine import analyse
from gridwhy.analysis.questions import QUESTIONS
from gridwhy.analysis.result import REVISION, Analysis

__all__ = ["CRITERIA", "QUESTIONS", "REVISION", "Analysis", "analyse"]
