"""The part of the demo that the overview shows comes ready made, so that the very first start waits for nothing.

`python -m gridwhy.workspace.starter` makes it again. A test says when that is due.
"""

import lzma
import tempfile
from pathlib import Path

from gridwhy.workspace import demo
from gridwhy.workspace.folder import DATABASE, STARTER, Workspace
from gridwhy.workspace.people import GRIDWHY, acting


@acting(GRIDWHY)
def build(folder: Path) -> Workspace:
    workspace = Workspace(folder)
    for part in (demo.EVENTS, demo.RUN):
        workspace.jobs.do(demo.build.given(part))
    return workspace


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch)).close()
        STARTER.write_bytes(lzma.compress((Path(scratch) / DATABASE).read_bytes()))
