"""`gridwhy serve`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from gridwhy_dashboard.cli.common import WorkspaceOption, open_workspace, say


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Other machines need accounts, or GRIDWHY_PASSWORD.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 8050, or a free port if it is taken.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = True,
    public_url: Annotated[
        list[str] | None,
        typer.Option(help="An address that users type, such as https://example.org/gridwhy/. May be repeated."),
    ] = None,
    watch: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", help="Analyse the records that arrive in this folder. May be repeated."),
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Open the dashboard."""
    from gridwhy_dashboard.server import serving as server
    from gridwhy_dashboard.server.access import Access

    access = Access(host, tuple(public_url or ()), os.environ.get("GRIDWHY_PASSWORD", ""))
    server.serve(open_workspace(workspace), access, port, browser, say, watch or [])
