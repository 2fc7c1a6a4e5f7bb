import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hypothesis import settings

# As the command does, and before numpy loads: two test processes' linear algebra would only wait for each other's.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data that lies beside the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the evaluation data in ../shared/data is absent")
    return folder


@pytest.fixture(autouse=True)
def own_workspace(tmp_path, monkeypatch):
    """No test touches the user's workspace."""
    monkeypatch.setenv("GRIDWHY_WORKSPACE", str(tmp_path / "workspace"))


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """A workspace with the demo built, and a line model of the paper's method. Tests get copies of it.

    While working on the pages, name a folder in GRIDWHY_TEST_DEMO to build it there once.
    """
    own = tmp_path_factory.getbasetemp()
    run = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    folder = os.environ.get("GRIDWHY_TEST_DEMO") or run / "demo"
    with FileLock(f"{folder}.lock"):  # the test processes share one
        return _with_demo(folder)


def _with_demo(folder):
    from gridwhy.lines.model.settings import Settings
    from gridwhy.lines.simulate import simulate
    from gridwhy.lines.training import train
    from gridwhy.workspace import demo
    from gridwhy.workspace.folder import Workspace

    workspace = Workspace(folder)
    for part in demo.missing(workspace):
        workspace.jobs.do(demo.build.given(part))
    if not workspace.models.in_use("lines-paper"):
        paper = train(*simulate(170, seed=1), None, Settings("paper", folds=3))
        version = workspace.models.save("lines", "Simulated feeder, paper's method", paper)
        workspace.models.approve("lines-paper", version)
    return workspace.path


@pytest.fixture(scope="session")
def copy_demo(demo_folder):
    def copy(folder):
        folder.mkdir(exist_ok=True)
        with (
            closing(sqlite3.connect(demo_folder / "workspace.db")) as source,
            closing(sqlite3.connect(folder / "workspace.db")) as target,
        ):
            source.backup(target)
        return folder

    return copy


@pytest.fixture
def workspace(tmp_path, copy_demo):
    """The test's own workspace, with the demo in it. Commands use it too."""
    from gridwhy.workspace.folder import Workspace

    return Workspace(copy_demo(tmp_path / "workspace"))


@pytest.fixture
def watched(workspace, tmp_path, monkeypatch):
    """A folder whose files are read with no waiting; and a destination, to which nothing is ever sent."""
    from gridwhy.workspace.watching import ledger
    from watched import Watched

    for wait in ("QUIET", "TABLE_QUIET", "FELLOW_QUIET", "FOR_PARTNER"):
        monkeypatch.setattr(ledger, wait, 0)
    workspace.database.rows("INSERT INTO destinations VALUES (NULL, 'Nowhere', '', 0, 1)")
    return Watched(workspace, tmp_path / "share")


@pytest.fixture
def command(capsys, monkeypatch):
    """Run `gridwhy ...` in this process."""
    from gridwhy_dashboard.cli.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gridwhy", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ended.value.code or 0, out=out, err=err, json=lambda: json.loads(out))

    return run
