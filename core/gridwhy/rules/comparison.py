"""What the constraints cost: the same training in other modes, and at other freedoms."""

from dataclasses import replace
from typing import get_args

from gridwhy.errors import GridwhyError
from gridwhy.progress import Progress, part, silent
from gridwhy.rules.history import Mode
from gridwhy.rules.model import RuleModel
from gridwhy.rules.training import train


def with_rivals(model: RuleModel, progress: Progress = silent) -> RuleModel:
    """The trained model, with the results of its training in the other two modes."""
    if model.history is None or model.training is None:
        raise GridwhyError("Only a trained model can be compared. Train it first.")
    settings, rivals = model.history.settings, {}
    for step, mode in enumerate(mode for mode in get_args(Mode) if mode != settings.mode):
        steps = part(progress, step / 2, (step + 1) / 2)
        rivals[mode] = train(model, model.training, replace(settings, mode=mode), progress=steps).base
    return replace(model, rivals=rivals)
