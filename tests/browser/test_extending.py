"""Pages as a Dash developer would write them, dropped into a copy of the package."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import gridwhy_dashboard
from driving import Server

MANUAL = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")
EXAMPLE = next(block for block in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL) if "dcc.Dropdown" in block)

MIXED = """
import dash
from dash import Input, Output, callback, clientside_callback, dcc, html

from gridwhy.errors import GridwhyError
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.layout import heading
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import current_workspace, region

dash.register_page(__name__, path="/mixed", name="Mixed")


@region
def layout(view):
    beside = [html.Button("Count", id="count"), html.P(id="counted"), html.P(id="doubled")]
    slow = [html.Button("Slowly", id="slowly"), html.Div(id="slow"), dcc.Link("To bay 7", href="/bays/7?phase=B")]
    return [heading("Mixed"), beside, slow, link("Show", word="first"), link("Change", word="second"), inside(view)]


@region
def inside(view):
    if word := view.text("word"):
        return table(["Field", "Echo"], [[dcc.Input(word, id="word"), html.Span(id="echo")]], label="Inside")


@callback(Output("counted", "children"), Input("count", "n_clicks"))
def count(clicks):
    if clicks == 2:
        raise GridwhyError("Twice is too often.")
    return f"{clicks or 0} clicks in {current_workspace().path.name}"


clientside_callback("(clicks) => `doubled: ${2 * clicks}`", Output("doubled", "children"), Input("count", "n_clicks"))


@callback(Output("echo", "children"), Input("word", "value"))
def echo(word):
    return word.upper()


@callback(Output("slow", "children"), Input("slowly", "n_clicks"), background=True, prevent_initial_call=True)
def slowly(clicks):
    return html.Strong("From another process")
"""

BAY = """
import dash
from dash import html

from gridwhy_dashboard.ui.controls import link

dash.register_page(__name__, path_template="/bays/<bay>", name="Bay")


def layout(bay, phase="A", **_):
    return [html.H1(f"Bay {bay}, phase {phase}"), link("Phase C", phase="C")]
"""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory, copy_demo):
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(Path(gridwhy_dashboard.__file__).parent, folder / "gridwhy_dashboard")
    for name, source in {"example": EXAMPLE, "mixed": MIXED, "bay": BAY}.items():
        (package / "pages" / f"{name}.py").write_text(source, encoding="utf-8")
    with Server(copy_demo(folder / "ours"), env={"PYTHONPATH": str(folder)}) as running:
        yield running
    assert "Traceback" not in running.log.read_text(), running.log.read_text()


@pytest.fixture(autouse=True)
def patience():
    expect.set_options(timeout=60_000)


def test_the_manuals_example_page(visitor):
    assert len(EXAMPLE.splitlines()) <= 20
    visitor.open("/log")
    page = visitor.click("Example")
    expect(page.locator(".gtitle")).to_have_text("G1, in a simulated fault")
    before = page.locator(".js-line").get_attribute("d")
    page.locator("#example-generator").click()
    page.get_by_role("option", name="G3").click()
    expect(page.locator(".gtitle")).to_have_text("G3, in a simulated fault")
    assert page.locator(".js-line").get_attribute("d") != before
    assert page.title() == "Example · gridwhy"
    assert visitor.click("Generators").locator(".plot .main-svg").count()


def test_ordinary_callbacks_work_beside_and_inside_regions(visitor):
    page = visitor.open("/mixed")
    expect(page.locator("#counted")).to_have_text("0 clicks in ours")
    visitor.click("Count")
    expect(page.locator("#doubled")).to_have_text("doubled: 2")
    for name, word in (("Show", "FIRST"), ("Change", "SECOND")):
        visitor.click(name)
        expect(page.locator("#echo")).to_have_text(word)
    page.locator("#word").fill("typed")
    expect(page.locator("#echo")).to_have_text("TYPED")
    expect(page.locator("#counted")).to_have_text("1 clicks in ours")
    visitor.click("Count")
    expect(page.locator("#toasts .error")).to_contain_text("Twice is too often.")


def test_a_pages_own_background_callback_runs(visitor):
    visitor.open("/mixed")
    expect(visitor.click("Slowly").locator("#slow strong")).to_have_text("From another process")


def test_a_stock_layout_gets_its_path_and_query(visitor):
    visitor.open("/mixed")
    title = visitor.click("To bay 7").locator("h1")
    expect(title).to_have_text("Bay 7, phase B")
    assert visitor.click("Phase C").locator("h1").inner_text() == "Bay 7, phase C"
    visitor.page.go_back()
    expect(title).to_have_text("Bay 7, phase B")
    visitor.page.go_back()
    expect(title).to_have_text("Mixed")
