"""A manager follows a bar to its events, and takes its numbers away."""

import csv


def test_a_bar_opens_its_events_and_its_chart_saves_names_and_counts(visitor):
    page = visitor.open("/trends")
    chart = page.locator("figure", has_text="Events by type")
    with page.expect_download() as saved:
        chart.get_by_role("button", name="CSV").click()
    rows = list(csv.reader(saved.value.path().read_text("utf-8-sig").splitlines()))
    assert rows[0] == ["Type", "Counted", "Events"] and rows[1][0] == "One phase to earth"
    bar = chart.locator(".bars .point").first
    bar.scroll_into_view_if_needed()
    bar.click(force=True)
    page.wait_for_url("**/lines?*")
    visitor.settle()
    assert "one phase to earth" in visitor.text and f"of {rows[1][2]}" in visitor.text
    visitor.click("Show all events")
    assert "Recurring fault" in visitor.text and not visitor.problems
