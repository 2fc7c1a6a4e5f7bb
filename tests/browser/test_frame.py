"""The frame around the pages: the menu, the size of text, and what shows first."""

import pytest

from driving import Visitor


def test_the_menu_reaches_every_page_by_keyboard_on_a_phone(browser, server):
    tab = Visitor(browser, server.url, size=(390, 844))
    page = tab.open("/")
    assert not page.get_by_role("link", name="Log", exact=True).is_visible()
    page.get_by_role("button", name="Menu").press("Enter")
    assert all(link.is_visible() for link in page.locator(".top nav a").all())
    page.get_by_role("link", name="Log", exact=True).press("Enter")
    assert tab.settle().url.endswith("/log") and not page.get_by_role("link", name="Log", exact=True).is_visible()
    tab.context.close()


def test_chart_text_grows_with_the_screen(visitor):
    heights = []
    for width in (1280, 1920):
        visitor.page.set_viewport_size({"width": width, "height": 900})
        heights.append(visitor.open("/grid").locator(".xtick text").first.bounding_box()["height"])
    assert heights[1] > 1.25 * heights[0] > 1.25 * 13


def test_the_overview_stands_before_dash_has_drawn_it_and_then_stays_put(visitor):
    page, held = visitor.page, []
    page.route("**/_dash-layout", lambda request: held.append(request))
    with page.expect_request("**/_dash-layout"):
        page.goto(visitor.url)
    still = page.locator("#first-paint .sketch svg").first.bounding_box()
    assert still["y"] + 200 < page.viewport_size["height"]
    held[0].continue_()
    page.locator("#first-paint").wait_for(state="detached")
    assert visitor.settle().locator(".sketch svg").first.bounding_box() == pytest.approx(still, abs=2)
