"""Finding one's way: the focus after a step, the way out of a bad address, and a chart's data."""

import csv

import pytest


def press(visitor, name):
    visitor.page.get_by_role("link", name=name, exact=True).first.focus()
    visitor.page.keyboard.press("Enter")
    return visitor.settle()


def test_the_focus_stays_on_next_as_other_buttons_come_and_go(visitor):
    visitor.open("/rules")
    page = press(visitor, "Next")
    page.keyboard.press("Enter")
    assert "21–30 of 30" in visitor.settle().locator(".pager").inner_text()
    page.keyboard.press("Tab")
    assert page.locator(":focus").inner_text() == "First"


def test_what_a_row_opens_is_brought_into_view(visitor):
    visitor.open("/rules?tab=cases")
    assert 0 < press(visitor, "Case 9").locator(".verdict").bounding_box()["y"] < 200
    visitor.open("/lines?list=records")
    assert 0 < press(visitor, "Open this record").locator("h1").bounding_box()["y"] < 200


@pytest.mark.parametrize("address", ["/rules?model=999", "/lines?trust.0=high", "/grid?t=noon", "/lines?record=none"])
def test_a_bad_address_is_reported_once_with_a_way_on(visitor, address):
    assert visitor.open(address).locator(".notice.error").count() == 1
    page = press(visitor, "Go back to the defaults")
    assert not page.locator(".notice.error").count()
    assert page.locator(".plot, table").count()


def rows(visitor, title):
    saved = visitor.download(f"Download {title} as CSV").path()
    return list(csv.DictReader(saved.read_text(encoding="utf-8-sig").splitlines()))


def test_the_rule_charts_download_their_values_and_not_their_places(visitor):
    visitor.open("/grid?if.0=10&if.1=12&show.workings=1")
    (case,) = [row for row in rows(visitor, "This case among the others") if row["series"] == "this case"]
    assert (float(case["x"]), float(case["y"])) == (10, 12)
    read = rows(visitor, "How the inputs are read")
    assert {float(row["x"]) for row in read if row["series"].startswith("swing at")} == {12}

    visitor.open("/rules")
    beliefs = [
        row
        for row in rows(visitor, "Every rule, before and after training")
        if row["rule"] == "If G1 angle is very low and G1 speed is low"
    ]
    assert [row["grade"] for row in beliefs] == ["healthy", "doubtful", "likely fault", "fault"]
    assert sum(float(row["belief"]) for row in beliefs) == pytest.approx(1, abs=1e-3)


def test_review_is_one_press_from_the_top_of_a_record(visitor):
    visitor.open("/")
    visitor.click("Explore this record")
    page = visitor.click("The record")
    assert page.get_by_role("button", name="Review", exact=True).bounding_box()["y"] < page.viewport_size["height"]
    visitor.click("Review").keyboard.press("Tab")
    assert page.get_by_label("Your name").evaluate("(field) => field === document.activeElement")


def test_enter_in_a_field_records_no_review(visitor):
    visitor.open("/")
    visitor.click("Explore this record")
    page = visitor.click("Review")
    page.keyboard.press("Tab")
    page.keyboard.type("Night shift\n")
    assert not visitor.settle().locator(".history").count()
    page.get_by_role("button", name="Accept").press("Enter")
    assert "Night shift" in visitor.settle().locator(".history").inner_text()


def test_a_fold_opens_by_keyboard_and_is_kept_in_the_address(visitor):
    page = visitor.open("/grid")
    opener, before = page.locator(".fold button").first, page.locator(".plot").count()
    opener.press("Space")
    assert visitor.settle().locator(".plot").count() > before
    assert opener.get_attribute("aria-expanded") == "true" and page.locator(".fold button:focus").count() == 1
    page.reload()
    assert visitor.settle().locator(".plot").count() > before
    page.go_back()
    assert visitor.settle().locator(".plot").count() == before
