"""Every page draws, with no console error, no request to another host and no grave fault of accessibility."""

import pytest

from driving import Visitor
from gridwhy.grid.demo import FAULT
from gridwhy.workspace import demo, grid_runs
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.events import Events

WITH_CHARTS = [
    "/",
    "/?tour=4",
    "/grid",
    "/grid?detector=paper",
    "/lines?decision={line}",
    "/lines?record={record}",
    "/lines?record={record}&tab=event",
    "/lines?run={run}",
    "/rules",
    "/training",
    "/training?tab=lines",
    "/validation",
    "/decisions/{grid}?replay=1",
    "/decisions/{line}",
]
WITHOUT = [
    "/grid?source=runs",
    "/lines",
    "/lines?register=1",
    "/rules?criteria=1",
    "/rules?tab=edit",
    "/rules?tab=versions",
    "/validation?tab=claims",
    "/log",
    "/nowhere",
]


@pytest.fixture(scope="module", params=[(False, (1280, 720)), (True, (1920, 1080))], ids=["light", "dark"])
def tab(request, browser, server):
    visitor = Visitor(browser, server.url, dark=request.param[0], size=request.param[1])
    yield visitor
    visitor.context.close()


@pytest.mark.parametrize("address", WITH_CHARTS + WITHOUT)
def test_page(tab, server, address):
    workspace = Workspace(server.workspace)
    tab.problems.clear()
    ids = {"line": demo.disputed_record(workspace), "record": workspace.decisions.get(demo.told_event(workspace)).input}
    ids["run"] = next(event.id for event in Events(workspace).listed() if event.recurring)
    page = tab.open(address.format(grid=grid_runs.record_simulated(workspace, FAULT), **ids))
    assert page.locator(".plot").count() == page.locator(".plot:has(.main-svg)").count() >= (address in WITH_CHARTS)
    assert not page.locator(".notice.error").all_inner_texts()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not tab.problems
    assert not tab.accessibility_faults()
