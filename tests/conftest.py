from pathlib import Path

import pytest
from hypothesis import settings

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
