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

STOCK = """
import dash
from dash import Input, Output, callback, dcc, html

from gridwhy.errors import GridwhyError

dash.register_page(__name__, path="/stock", name="Stock")


def layout(bay="1", **_):
    links = [dcc.Link("Two", href="?bay=2"), html.A("Both", href="?bay=3&bay=4"), html.A("Down", href="#end")]
    links.append(html.A("Export", href="/download/log-exported"))
    buttons = [html.Button(name, id=name) for name in ("Share", "Fail", "Refuse")]
    fields = [dcc.Input(id="note"), dcc.Dropdown(["G1"], "G1", id="choice"), dcc.Upload("Upload", id="file")]
    return [html.H1(f"Bay {bay}"), dcc.Location(id="here", refresh=False), *links, *buttons, *fields, html.P(id="end")]


def clicked(name, output=None, **settings):
    output = output or Output(name, "title")
    return callback(output, Input(name, "n_clicks"), prevent_initial_call=True, **settings)


clicked("Share", Output("here", "search"))(lambda _: "?shared=1")
callback(Output("end", "title"), Input("file", "contents"), prevent_initial_call=True)(lambda sent: len(sent))


@clicked("Fail")
def fail(clicks):
    raise GridwhyError("The same again." if clicks < 3 else "Another.")


@clicked("Refuse", background=True)
def refuse(_):
    raise GridwhyError("There is no such bay.")
"""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory, copy_demo):
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(Path(gridwhy_dashboard.__file__).parent, folder / "gridwhy_dashboard")
    for name, source in {"example": EXAMPLE, "mixed": MIXED, "bay": BAY, "stock": STOCK}.items():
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


def test_stock_links_lead_where_they_would_in_any_dash_app(visitor):
    page = visitor.open("/stock")
    for name, title in (("Two", "Bay 2"), ("Both", "Bay ['3', '4']")):
        page.get_by_role("link", name=name).click()
        expect(page.locator("h1")).to_have_text(title)
    assert visitor.click("Down").url == f"{visitor.url}/stock?bay=3&bay=4#end"
    with page.expect_download():
        page.get_by_role("link", name="Export").click()
    assert visitor.click("Log").url == f"{visitor.url}/log"


def test_polling_leaves_a_stock_page_as_it_was_typed(visitor):
    page = visitor.open("/stock")
    page.locator("#note").fill("half a thought")
    page.locator("#Share").click()
    with page.expect_response(
        lambda sent: sent.url.endswith("/regions") and "shared" in sent.request.post_data
    ) as poll:
        pass
    assert not poll.value.json().get("regions")
    assert page.locator("#note").input_value() == "half a thought"


def test_a_callback_that_fails_says_why_and_says_it_once(visitor):
    page = visitor.open("/stock")
    for _ in range(3):
        with page.expect_response(lambda sent: "callback-error" in sent.text()):
            page.locator("#Fail").click()
    page.locator("#Refuse").click()
    said = page.locator("#toasts .error > div")
    expect(said).to_have_text(["The same again.", "Another.", "There is no such bay."])
    page.locator("#file input").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": bytes(16_000_000)})
    expect(said.last).to_contain_text("more than the 20 MB")
    visitor.problems.clear()


def test_stock_controls_can_be_read_in_the_dark(visitor):
    visitor.page.emulate_media(color_scheme="dark")
    page = visitor.open("/stock")
    for control in ("#choice", ".dash-input-container"):
        expect(page.locator(control)).to_have_css("background-color", "rgb(22, 31, 43)")
    visitor.open("/example")
    expect(page.locator(".dash-graph .main-svg").first).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    expect(page.locator(".dash-graph .gtitle")).to_have_css("fill", "rgb(230, 236, 244)")
