"""Every page draws and fits the screen, with no console error, no request to another host and no grave fault of
accessibility; and every chart downloads with its names."""

import csv
import re

import pytest

from driving import Visitor
from gridwhy.grid.demo import FAULT
from gridwhy.workspace import demo, grid_runs
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.events import Events
from samples import disputed_record

WITH_CHARTS = [
    "/",
    "/?tour=4",
    "/grid",
    "/grid?detector=paper",
    "/lines?decision={line}",
    "/lines?record={record}",
    "/lines?record={record}&tab=event",
    "/lines?run={run}",
    "/trends",
    "/rules",
    "/training",
    "/training?tab=lines",
    "/validation",
    "/validation?tab=claims",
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
    "/log",
    "/jobs",
    "/service",
    "/people",
    "/trail",
    "/nowhere",
]


# Each chart's CSV, by its own button; and the words that the chart shows on its axes, in its cells and on its bars.
DOWNLOADS = """async () => {
    const found = [], {save} = gridwhy;
    for (const chart of document.querySelectorAll("figure.chart")) {
        const text = await new Promise((saved) => {
            gridwhy.save = (_, content) => saved(content);
            chart.querySelector(".savers button:last-child").click();
        });
        const shown = [...chart.querySelectorAll(":is(.xtick, .ytick, .heatmap-label) > text, .bartext")];
        const words = (label) => [...label.childNodes].map((line) => line.textContent).join(" ");
        const labels = shown.map((label) => [words(label), Boolean(label.closest(".xtick, .ytick"))]);
        found.push([chart.querySelector("strong").textContent, text, labels]);
    }
    gridwhy.save = save;
    return found;
}"""
# Whatever stands out past the window's edge, or is cut off in the menu.
MISFITS = """() => {
    const outside = ({left, right}) => left < 0 || right > innerWidth;
    const cut = (part) => outside(part.getBoundingClientRect()) || part.scrollWidth > part.clientWidth + 1;
    const parts = [document.documentElement, ...document.querySelectorAll(".top :is(a, button, nav)")];
    return parts.filter((part) => part.checkVisibility() && cut(part)).map((part) => part.className || part.tagName);
}"""


@pytest.fixture(scope="module", params=[(False, 1440, 390), (True, 1920, 820)], ids=["light", "dark"])
def tab(request, browser, server):
    visitor = Visitor(browser, server.url, dark=request.param[0])
    visitor.widths = request.param[1:]
    yield visitor
    visitor.context.close()


@pytest.mark.parametrize("address", WITH_CHARTS + WITHOUT)
def test_page(tab, server, address):
    workspace = Workspace(server.workspace)
    tab.problems.clear()
    ids = {"line": disputed_record(workspace), "record": workspace.decisions.get(demo.told_event(workspace)).input}
    ids["run"] = next(event.id for event in Events(workspace).listed() if event.recurring)
    wide, narrow = ({"width": width, "height": 900} for width in tab.widths)
    tab.page.set_viewport_size(wide)
    unfolded = f"{address}{'&' if '?' in address else '?'}show=all"
    page = tab.open(unfolded.format(grid=grid_runs.record_simulated(workspace, FAULT), **ids))
    assert page.locator(".plot").count() == page.locator(".plot:has(.main-svg)").count() >= (address in WITH_CHARTS)
    assert not page.locator(".notice.error").all_inner_texts()
    assert not page.evaluate(MISFITS)
    assert not [fault for download in page.evaluate(DOWNLOADS) for fault in left_out(*download)]
    page.set_viewport_size(narrow)
    page.get_by_role("button", name="Menu", exact=True).click()
    assert not tab.settle().evaluate(MISFITS)
    page.keyboard.press("Escape")
    assert not tab.problems
    assert not tab.accessibility_faults()


def left_out(title, text, labels):
    """The names and counts that a chart shows and its CSV lacks. A number or date on an axis is no name."""
    (first, *_), *rows = csv.reader(text.lstrip("\ufeff").splitlines())
    if rows and first != "series":  # it gives its own table, in its own words
        return []
    cells = " ".join(" ".join(cell for row in rows for cell in row).split())
    wanted = {" ".join(word.split()) for word, tick in labels if not (tick and re.search(r"^\W*\d|\s\W?\d", word))}
    return [f"{title}: {word}" for word in wanted if word not in cells] if rows else [f"{title}: no rows"]
