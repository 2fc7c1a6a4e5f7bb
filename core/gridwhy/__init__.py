"""Explains power-grid fault decisions."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_LAZY = {
    "analyse": "gridwhy.analysis",
    "read_run": "gridwhy.grid.reading",
    "find_oscillations": "gridwhy.grid.oscillations.survey",
    "calibrate": "gridwhy.grid.calibration",
    "detect": "gridwhy.grid.detect",
    "read_rules": "gridwhy.rules.expert_table.reading",
    "RuleBase": "gridwhy.rules.base",
    "RuleSet": "gridwhy.rules.sets.rule_set",
    "fuse_classifiers": "gridwhy.studies.classifier_fusion",
    "RuleModel": "gridwhy.rules.model",
    "BeliefRuleRegressor": "gridwhy.rules.estimator",
    "BeliefRuleClassifier": "gridwhy.rules.estimator",
    "LineModel": "gridwhy.lines.model.fused",
    "LineFaultClassifier": "gridwhy.lines.estimator",
}
__all__ = list(_LAZY)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    """The engine is imported on first use, so that the command starts at once."""
    if name not in _LAZY:
        raise AttributeError(f"module 'gridwhy' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
