import os

import pytest

from driving import CHROMIUM, Server, Visitor, chromium


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        if os.environ.get("CI"):
            pytest.fail("CI needs Chromium")
        pytest.skip("no Chromium on the PATH; install it, or set CHROMIUM to a Chromium or Chrome executable")
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory, copy_demo):
    """One server for each test file, on a workspace that holds the demo."""
    with Server(copy_demo(tmp_path_factory.mktemp("served") / "workspace")) as running:
        yield running
    assert "Traceback" not in running.log.read_text(), running.log.read_text()


@pytest.fixture
def visitor(browser, server):
    """Fails the test on a console error or a request to another host."""
    tab = Visitor(browser, server.url)
    yield tab
    tab.context.close()
    assert not tab.problems
