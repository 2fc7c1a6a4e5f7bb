"""The record analysis's criteria, as rule bases that people read and edit. One is stored when it is first opened."""

from gridwhy.analysis import CRITERIA
from gridwhy.errors import GridwhyError
from gridwhy.rules.model import RuleModel
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.kinds.analysis import KIND, role_of_criterion
from gridwhy.workspace.people import GRIDWHY, Role, acting, actor
from gridwhy.workspace.store.models import ModelVersion


def criterion_of(model: RuleModel) -> str | None:
    """The id of the criterion that these rules can stand for."""
    for criterion in CRITERIA.values():
        if criterion.title == model.target:
            try:
                criterion.check(model)
            except GridwhyError:
                continue
            return criterion.id
    return None


def edited(workspace: Workspace, criterion_id: str) -> ModelVersion | None:
    """The version that is in use in place of gridwhy's own."""
    return KIND.in_use(workspace.models, {}).get(role_of_criterion(criterion_id))


def held(workspace: Workspace, criterion_id: str) -> ModelVersion | None:
    """The version in use, if it is stored yet."""
    if criterion_id not in CRITERIA:
        raise GridwhyError(f"There is no criterion {criterion_id[:40]!r}. Choose one from the list.")
    shipped = workspace.models.equal("rules", CRITERIA[criterion_id].model)
    used = shipped == workspace.models.in_use(role_of_criterion(criterion_id))
    return edited(workspace, criterion_id) or (shipped if used else None)


def opened(workspace: Workspace, criterion_id: str) -> ModelVersion:
    """The version in use. Unless someone has put their own in its place, that is this release's."""
    if version := held(workspace, criterion_id):
        return version
    actor().require(Role.REVIEWER)
    criterion, models, role = CRITERIA[criterion_id], workspace.models, role_of_criterion(criterion_id)
    with acting(GRIDWHY), workspace.database.transaction():
        shipped = models.adopt("rules", f"Criterion: {criterion.title}", criterion.model, "gridwhy's own")
        for each in (f"demo {role}", role):
            models.approve(each, shipped)
    return shipped
