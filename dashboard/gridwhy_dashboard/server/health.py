"""`/health`, for a monitor. It needs no sign-in, so it names no folder, address or count."""

from contextlib import suppress

from flask import Flask, Response, jsonify

from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy_dashboard.server.roles import needs


def add_health(server: Flask, workspace: Workspace, prefix: str) -> None:
    """Whoever runs duties beside the pages puts them, by name, in the server's `DUTIES`."""

    @server.get(f"{prefix}health")
    @needs(None)
    def health() -> tuple[Response, int]:
        duties = server.config.get("DUTIES", {})
        checks = {"database": _answers(workspace)} | {name: duty.alive for name, duty in duties.items()}
        well = all(checks.values())
        answer = jsonify(status="ok" if well else "failing", checks=checks)
        answer.cache_control.no_store = True
        return answer, 200 if well else 503


def _answers(workspace: Workspace) -> bool:
    """An open connection would go on reading a file that has been deleted."""
    with suppress(GridwhyError):
        workspace.database.rows("SELECT max(number) FROM decisions")
        return workspace.database.path.is_file()
    return False
