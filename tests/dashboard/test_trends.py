"""The trends: what they count, and that each mark opens exactly its events."""

import json
import re
from dataclasses import replace
from datetime import date, timedelta
from urllib.parse import urlencode

import pytest

from calling import Caller, in_process, walk
from gridwhy.grid.demo import FAULT
from gridwhy.workspace import grid_runs
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.trends.counts import Trends
from gridwhy.workspace.trends.headlines import headlines
from gridwhy.workspace.trends.periods import Period, divided
from record_archive import review, take, write


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    """Feeder 1's breaker slows over nine weeks, and Feeder 2's does not. Then some odd ones, and reviews."""
    folder = tmp_path_factory.mktemp("trends")
    workspace, mondays = Workspace(folder / "workspace"), [date(2025, 3, 3) + timedelta(7 * week) for week in range(9)]
    files = [write(folder, f"worn{at}", f"{day}T00:00:00", breaker=0.03 + 0.01 * at) for at, day in enumerate(mondays)]
    files += [
        write(
            folder, f"sound{at}", f"{day + timedelta(6)}T23:59:00", "BC", "Feeder 2", ("Riverside", "RIVERSIDE")[at % 2]
        )
        for at, day in enumerate(mondays[:8])
    ]
    files += [
        write(folder, "station", f"{mondays[0]}T00:00:00", breaker=0.03, whole=True),
        write(folder, "inrush", "2025-03-05T12:00:00", "inrush", "Feeder 3"),
        write(folder, "unset", "1970-01-01T00:00:00", "CG", "Feeder 4"),
        write(folder, "future", "2099-01-01T00:00:00", "CG", "Feeder 4"),
        write(folder, "mistyped", "2025-03-12T12:00:00", "BG", "Feeder 3"),
        write(folder, "test", "2025-03-19T12:00:00", "BG", "Feeder 3"),
    ]
    items = {item.name[:-4]: item for item in Inbox(workspace).held(take(workspace, *files)).values()}
    for name, verdict in {"mistyped": "three-phase", "test": "Switching", "sound1": None}.items():
        review(workspace, items[name].analysis, verdict)
    Inbox(workspace).label(items["sound2"].id, "tree", "")
    return workspace


@pytest.fixture(scope="module")
def tab(year):
    return Caller(in_process(year))


def figures(answer):
    assert not answer.errors
    return {part["title"]: json.loads(part["figure"]) for part in walk(answer.drawn) if "figure" in part}


def listed(tab, address):
    answer = tab.open(address)
    assert not answer.errors
    found = re.search(r'"[\d,]+(?:–|\\u2013)[\d,]+ of ([\d,]+)"', answer.text)
    return int(found[1]) if found else 0


def test_the_counts_follow_reviews_and_labels_and_account_for_every_clock(tab):
    answer = tab.open("/trends?period=all")
    counts = {
        title: {tuple(row[:2]): row[2] for row in figure["meta"]["rows"][1:] if row[2]}
        for title, figure in figures(answer).items()
    }
    assert "22 events on record, with 20 faults" in answer.text
    assert {name: count for (name, _), count in counts["Events by type"].items()} == {
        "One phase to earth": 11,
        "Phase to phase": 8,
        "Three-phase": 1,
        "No fault": 2,
    }
    assert {name: count for (name, _), count in counts["Events by cause"].items()} == {
        "Inrush": 1,
        "Switching": 1,
        "Tree": 1,
        "Not known": 19,
    }
    weeks = counts["Events by week"]
    assert sum(weeks.values()) == 20 and "2 events" in answer.text
    assert (weeks["3 Mar 2025", "Other faults"], weeks["3 Mar 2025", "No fault"]) == (2, 1)
    feeders = counts["The feeders with the most faults"]
    assert [sum(count for (name, _), count in feeders.items() if name[-1] == bay) for bay in "1234"] == [9, 8, 1, 2]
    assert "overrode 2 of the 3 verdicts" in answer.text


@pytest.mark.parametrize("period", ["period=all", "from=2025-03-05&to=2025-03-19"])
def test_each_mark_and_each_large_number_opens_exactly_its_events(tab, period):
    answer = tab.open(f"/trends?{period}")
    marks = [
        (f"{figure['layout']['meta']['opens']}?{urlencode(click)}", count)
        for figure in figures(answer).values()
        for trace in figure["data"]
        if trace.get("type") == "bar"
        for click, count in zip(trace["meta"]["click"], trace["y" if trace["orientation"] == "v" else "x"], strict=True)
    ]
    for tile in (part for part in walk(answer.drawn) if part.get("className", "").startswith("headline ")):
        href, value = [part["href"] for part in walk(tile) if "href" in part], tile["children"][1]["props"]["children"]
        marks += [(href[0][1:], int(value))] if href and value.isdigit() else []
    assert len(marks) > 15
    assert [listed(tab, address) for address, _ in marks] == [count for _, count in marks]


def test_only_the_worn_breaker_is_named_and_an_operation_that_two_devices_saw_counts_once(year, tab):
    found = Trends(year, Period()).breakers()
    (worn,) = found.growing
    assert (found.tested, worn.name, worn.growth.operations) == (2, "Riverside · Feeder 1", 9)
    assert worn.growth.late - worn.growth.early == pytest.approx(0.06, abs=0.003)
    assert worn.growth.early == pytest.approx(0.045, abs=0.006)  # the simulated arc ends at the next current zero
    assert worn.name in figures(tab.open("/trends?period=30d"))
    assert listed(tab, f"/lines?{urlencode({'breaker': worn.place})}") == 9


def test_the_overview_has_the_same_numbers(year):
    told = headlines(year)
    assert (told.demo, told.period.bounded, told.events, told.faults, len(told.growing)) == (False, False, 22, 20, 1)
    assert (told.overruled.reviewed, told.overruled.overruled) == (3, 2)
    assert told.serious == sum(event.severity >= 5 for event in told.pressing) > 0


def test_a_period_or_a_workspace_with_no_event_says_so(tab, tmp_path):
    assert "No event in this period" in tab.open("/trends?from=2024-01-01&to=2024-02-01").text
    assert "Swap" in tab.open("/trends?from=2025-02-01&to=2024-02-01").errors[0]
    assert not tab.open("/trends?from=0001-01-01&to=9999-12-31&show=all").errors
    workspace = Workspace(tmp_path / "other")
    Inbox(workspace).hide(*take(workspace, write(tmp_path, "one", "2025-03-05T12:00:00")))
    assert "No event to count yet" in Caller(in_process(workspace)).open("/trends").text


def test_the_demos_are_marked_and_give_way_to_the_users(workspace, tmp_path):
    tab = Caller(in_process(workspace))
    assert all(text in tab.open("/trends").text for text in ("the demo's events", "Simulated", "Hilltop"))
    take(workspace, write(tmp_path, "one", "2025-03-05T12:00:00"))
    said = tab.open("/trends").text
    assert "1 event on record" in said and "Hilltop" not in said and "the demo's" not in said


@pytest.mark.parametrize(("days", "step"), [(0, "week"), (365, "week"), (1000, "month"), (9000, "year")])
def test_the_bars_cover_each_day_once(days, step):
    first = date(2001, 2, 14)
    found, parts = divided(first, first + timedelta(days))
    covered = [day for part in parts for day in range(part.first.toordinal(), part.last.toordinal() + 1)]
    assert (found, covered) == (step, list(range(first.toordinal(), first.toordinal() + days + 1)))


def test_reviews_of_other_decisions_are_counted_once_and_open_the_log(workspace, tmp_path):
    take(workspace, write(tmp_path, "one", "2025-03-05T12:00:00"))
    for _ in range(2):
        decision = grid_runs.record_simulated(workspace, replace(FAULT, seed=5))
    review(workspace, decision, "healthy")
    tab = Caller(in_process(workspace))
    links = [part for part in walk(tab.open("/trends").drawn) if part.get("href", "").startswith("./log?")]
    assert links and all("kind=grid&review=overridden" in link["href"] for link in links)
    assert (
        [listed(tab, link["href"][1:]) for link in links]
        == [int(link["children"]) for link in links]
        == [1] * len(links)
    )


def test_a_chart_over_time_says_how_many_events_it_leaves_out(tab):
    for address in ("/", "/trends?period=all"):
        captions = [part["how"] for part in walk(tab.open(address).drawn) if "figure" in part]
        assert sum("Left out: 2 events with no believable date." in how for how in captions) == 1


def test_records_that_name_no_station_or_bay_are_not_pooled_as_one_feeder(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    files = [write(tmp_path, f"r{day}", f"2025-03-0{day}T00:00:00", station="") for day in (1, 2)]
    for file in files:
        file.write_bytes(file.read_bytes().replace(b"Feeder 1", b""))
    take(workspace, *files)
    trends = Trends(workspace, Period())
    assert sum(trends.totals().values()) == 2
    assert (trends.feeders(5), trends.breakers().timed) == ([], 0)
