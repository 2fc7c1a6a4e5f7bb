"""Makes the README's pictures from a new workspace: `uv run python docs/screenshots.py`."""

import sys
import tempfile
from pathlib import Path

from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS.parent / "tests"))

from driving import Server, Visitor, chromium  # noqa: E402

with tempfile.TemporaryDirectory() as scratch:
    workspace = Workspace(Path(scratch) / "workspace")
    for role in demo.ROLES:
        demo.in_use(workspace, role)
    workspace.jobs.do(demo.build.given(demo.EVENTS))
    pictures = {
        "record": (f"/lines?decision={demo.told_event(workspace)}", False),
        "events": ("/lines", False),
        "generators": ("/grid", True),
        "fusion": ("/?tour=6", False),
    }
    with Server(workspace.path) as server, chromium() as browser:
        for name, (address, dark) in pictures.items():
            visitor = Visitor(browser, server.url, dark=dark, size=(1360, 840))
            visitor.open(address).screenshot(path=DOCS / "images" / f"{name}.png")
