"""File, class, column, channel and device names, notes and reviews that hold HTML, Markdown and a leading "="."""

import csv
import io

import openpyxl
import pytest

from calling import Caller, over_http
from gridwhy.workspace.folder import Workspace
from samples import fill

WORD = "=1<i><img src=x><a href=x>![m](x)%{x}"
OBEYED = "main img, main i:not([style]), main a[href=x], .plot a, .plot tspan[style*=italic]"


@pytest.fixture(scope="module")
def addresses(server):
    found, _ = fill(Workspace(server.workspace), Caller(over_http(server)), WORD)
    return found


def assert_no_formula(data):
    cells = [cell for row in csv.reader(io.StringIO(data.decode("utf-8-sig"))) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith("=")]
    return any(WORD in cell for cell in cells)


def test_pages_charts_and_chart_data_show_it_as_typed(visitor, addresses):
    in_pages = in_charts = in_data = 0
    for address in addresses:
        page = visitor.open(address)
        assert not page.locator(OBEYED).count(), address
        assert "&lt;" not in visitor.text, address
        in_pages += WORD in visitor.text
        in_charts += any(WORD in text for text in page.locator(".plot text").all_text_contents())
        if address.startswith("/decisions/"):
            for button in page.locator(".savers button", has_text="CSV").all():
                with page.expect_download() as arrived:
                    button.click()
                in_data += assert_no_formula(arrived.value.path().read_bytes())
                page.wait_for_timeout(110)  # Chromium drops downloads beyond ten a second
    assert in_pages > 15
    assert in_charts > 5
    assert in_data


def test_reports_show_it_as_typed(visitor, server, addresses, tmp_path):
    for address in [address for address in addresses if address.startswith("/decisions/")]:
        status, report = Caller(over_http(server)).download("handover-report", {"report_of": address.split("/")[2]})
        assert status == 200
        (tmp_path / "report.html").write_bytes(report)
        page = visitor.context.new_page()
        page.goto((tmp_path / "report.html").as_uri())
        page.locator(".plot .main-svg").first.wait_for()
        assert not page.locator(OBEYED).count()
        assert f"{WORD}reason" in page.locator("main").inner_text()
        assert WORD in page.title()


def test_spreadsheets_hold_no_formula_and_names_no_markup(visitor, addresses):
    versions = next(address for address in addresses if "tab=versions" in address)
    for address in ("/log", versions):
        visitor.open(address)
        saved = visitor.download("Export CSV")
        assert assert_no_formula(saved.path().read_bytes())
        assert not set(saved.suggested_filename) & set("=<>")
        book = openpyxl.load_workbook(io.BytesIO(visitor.download("Export xlsx").path().read_bytes()))
        cells = [cell for row in book.active for cell in row if WORD in str(cell.value)]
        assert {cell.data_type for cell in cells} == {"s"}
