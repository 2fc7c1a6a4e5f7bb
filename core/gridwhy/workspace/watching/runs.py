"""PMU exports and generator runs from a watched folder. The files of one recording are read together."""

import posixpath
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from gridwhy.errors import GridwhyError, readable
from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.summary import without_name
from gridwhy.workspace.watching.inputs import Inputs
from gridwhy.workspace.watching.ledger import File
from gridwhy.workspace.watching.opened import Opened
from gridwhy.workspace.watching.sorting import first_time, is_table


def begun_with(files: Sequence[File], earlier: Sequence[File], inputs: Inputs) -> list[File]:
    """Those of the earlier tables that begin when one of these does, and so may be parts of its recording."""
    from gridwhy.grid.reading import FOLLOWS_S
    from gridwhy.grid.runs import clock_time

    def starts(tables: Sequence[File]) -> dict[File, datetime]:
        found = {}
        for file in tables:
            with suppress(GridwhyError, OSError):
                if first := first_time(inputs.on_disk(file)):
                    found[file] = clock_time(first)
        return found

    ours = starts(files).values() if earlier else ()
    theirs = starts(earlier) if ours else {}
    return [
        file for file, start in theirs.items() if any(abs(start - own).total_seconds() <= FOLLOWS_S for own in ours)
    ]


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
    from gridwhy.grid.reading import Unread, read_runs, read_together
    from gridwhy.workspace.grid_runs import case_of, mapped_columns, record_run

    models, waiting = [demo.in_use(workspace, role) for role in ("baseline", "locator")], list(group)
    first, columns = group[0], mapped_columns(workspace)
    if packed := not is_table(first.file.names[0]):
        above = posixpath.dirname(inputs.path_of(first.file))
        runs = read_runs(inputs.on_disk(first.file), columns, lambda name: f"{above}/{name}" in first.run_tables)
    else:
        runs = read_together([inputs.on_disk(one.file) for one in group], columns)
    for run in runs:
        one = max(group, key=lambda one: (run.name.startswith(one.file.names[0]), len(one.file.names[0])))
        try:
            if isinstance(run, Unread):
                raise run.error
            case, versions = case_of(workspace, run, *models)
        except Exception as error:
            one.problems.append(without_name(str(readable(error, run.name)), one.file.names[0]))
            continue
        fellows = [other.file for other in group if other is not one and run.name != one.file.names[0]]
        path = inputs.path_of(one.file) + f"/{run.name}" * (packed and run.name != one.file.names[0])
        news = any(file.news for file in (one.file, *fellows))
        with workspace.database.transaction():
            if not inputs.has_run(one.file, case):
                inputs.add_run(one, path, record_run(workspace, case, versions, path, news), fellows)
            if run.name == one.file.names[0] and not packed:
                end(one)
                waiting.remove(one)
    return waiting
