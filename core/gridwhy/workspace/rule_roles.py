"""What a stored rule base is used for."""

from gridwhy.grid.detect import is_locator
from gridwhy.rules.model import RuleModel
from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace

USES = {"locator": "for locating generator faults", "paper": "as the paper's detector", "rules": "for scoring tables"}


def role_of(workspace: Workspace, model: RuleModel) -> str:
    """The role that its inputs fit it for."""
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
