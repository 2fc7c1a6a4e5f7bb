"""`gridwhy backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from gridwhy_dashboard.cli.common import WorkspaceOption, check_out, say


def backup(out: Annotated[Path, typer.Option(help="The file to write.")], workspace: WorkspaceOption = None) -> None:
    """Copy the whole workspace into one file. The server may keep running."""
    from gridwhy.workspace.folder import Workspace

    check_out(out)
    Workspace.back_up(out, workspace)
    say(f"Wrote {out}")


def restore(
    file: Annotated[Path, typer.Argument(help="A backup, of this release or an earlier one.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Put a backup in the workspace's place. What was there is kept in its backups folder."""
    from gridwhy.workspace.folder import Workspace

    kept = Workspace.restore(file, workspace)
    say(f"Restored {file}." + f" What the workspace held before is in {kept}." * bool(kept))
