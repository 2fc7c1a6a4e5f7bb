"""What a stored rule base is used for."""

from gridwhy.analysis import CRITERIA
from gridwhy.grid.detect import is_locator
from gridwhy.rules.model import RuleModel
from gridwhy.workspace import demo
from gridwhy.workspace.criteria import criterion_of
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.kinds.analysis import role_of_criterion

USES = {"locator": "for locating generator faults", "paper": "as the paper's detector", "rules": "for scoring tables"}
USES |= dict.fromkeys(map(role_of_criterion, CRITERIA), "for analysing records")


def role_of(workspace: Workspace, model: RuleModel) -> str:
    """The role that its inputs fit it for."""
    if criterion := criterion_of(model):
        return role_of_criterion(criterion)
    if is_locator(model) and model.threshold is not None:
        return "locator"
    paper = demo.original(workspace, "paper")
    if paper and model.threshold is not None:
        names = [
            [attribute.name for attribute in each.base.attributes] for each in (model, workspace.models.load(paper))
        ]
        if names[0] == names[1]:
            return "paper"
    return "rules"
