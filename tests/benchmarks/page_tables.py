"""The browser's work for a page of a long table: gridwhy's `table` against Dash AG Grid.

uv run --with dash-ag-grid python tests/benchmarks/page_tables.py
"""

import sys
import threading
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from statistics import median

import waitress
from dash import Dash, Input, Output, html
from dash_ag_grid import AgGrid

from gridwhy_dashboard.ui.layout import badge
from gridwhy_dashboard.ui.table import table

sys.path.append(str(Path(__file__).parents[1]))

from driving import chromium

COLUMNS = list("abcdefg")
SHOWN = """async (text) => {
    const pause = (ms) => new Promise((go) => setTimeout(go, ms));
    while (!document.body.textContent.includes(text)) await pause(40);
    await pause(300);
}"""


def rows(page):
    return [{column: f"value {page}-{row}-{column}" for column in COLUMNS} for row in range(25)]


def ours(page):
    marked = (row | {"b": html.A(row["b"], href="./"), "e": badge(row["e"])} for row in rows(page))
    return table(COLUMNS, (list(row.values()) for row in marked), label="Rows")


def grid():
    columns = [{"field": column} | ({"cellRenderer": "markdown"} if column == "b" else {}) for column in COLUMNS]
    options = {"domLayout": "autoHeight", "animateRows": False}
    return AgGrid(id="rows", rowData=rows(0), columnDefs=columns, columnSize="sizeToFit", dashGridOptions=options)


def serve(listed, changed, draw):
    app = Dash(assets_folder=str(files("gridwhy_assets")), assets_ignore="router|chart")
    app.layout = [html.Button("Next", id="next"), listed]
    app.callback(Output("rows", changed), Input("next", "n_clicks"), prevent_initial_call=True)(draw)
    server = waitress.create_server(app.server, host="127.0.0.1", port=0)
    threading.Thread(target=server.run, daemon=True).start()
    return f"http://127.0.0.1:{server.effective_port}"


def visit(browser, url):
    """Milliseconds of the page's own thread, to open it and to turn a page."""
    with browser.new_context() as context:
        page, totals = context.new_page(), []
        meter = context.new_cdp_session(page)
        meter.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(url)
        for turn in range(6):
            page.evaluate(SHOWN, f"value {turn}-24-b")
            metrics = meter.send("Performance.getMetrics")["metrics"]
            totals += [1000 * metric["value"] for metric in metrics if metric["name"] == "TaskDuration"]
            page.evaluate("document.getElementById('next').click()")
    return totals[0], median(after - before for before, after in pairwise(totals))


urls = {"table": serve(html.Div(ours(0), id="rows"), "children", ours), "AG Grid": serve(grid(), "rowData", rows)}
with chromium() as started:
    visits = [[visit(started, url) for url in urls.values()] for _ in range(3)]
for name, own in zip(urls, zip(*visits, strict=True), strict=True):
    print("{}: {:.0f} ms to open, {:.0f} ms to turn a page".format(name, *map(median, zip(*own, strict=True))))
