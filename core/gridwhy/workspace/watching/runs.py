"""PMU exports and generator runs from a watched folder. The files of one recording are read together."""

from collections.abc import Callable, Sequence

from gridwhy.errors import readable
from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.summary import without_name
from gridwhy.workspace.watching.inputs import Inputs
from gridwhy.workspace.watching.opened import Opened
from gridwhy.workspace.watching.sorting import is_table


def store_runs(workspace: Workspace, inputs: Inputs, opened: Sequence[Opened], end: Callable[[Opened], None]) -> None:
    """The tables among them lie in one directory."""
    tables = [one for one in opened if is_table(one.file.names[0])]
    for group in filter(None, [tables, *([archive] for archive in opened if archive not in tables)]):
        for one in group:
            one.stored += 1
        waiting = _store(workspace, inputs, group, end)
        with workspace.database.transaction():
            for one in waiting:
                end(one)


def _store(workspace: Workspace, inputs: Inputs, group: list[Opened], end: Callable[[Opened], None]) -> list[Opened]:
    """Returns the files that it has not ended: those that failed, an archive, and the parts of a recording."""
    from gridwhy.grid.reading import Unread, read_together
    from gridwhy.workspace.grid_runs import case_of, mapped_columns, record_run

    models, waiting = [demo.in_use(workspace, role) for role in ("baseline", "locator")], list(group)
    for run in read_together([inputs.on_disk(one.file) for one in group], mapped_columns(workspace)):
        one = max(group, key=lambda one: (run.name.startswith(one.file.names[0]), len(one.file.names[0])))
        try:
            if isinstance(run, Unread):
                raise run.error
            case, versions = case_of(workspace, run, *models)
        except Exception as error:
            one.problems.append(without_name(str(readable(error, run.name)), one.file.names[0]))
            continue
        packed = not is_table(one.file.names[0])
        path = inputs.path_of(one.file) + f"/{run.name}" * (packed and run.name != one.file.names[0])
        with workspace.database.transaction():
            if not inputs.has_run(one.file, case):
                inputs.add_run(one.file, path, record_run(workspace, case, versions, path, one.file.news))
            if run.name == one.file.names[0] and not packed:
                end(one)
                waiting.remove(one)
    return waiting
