"""The lists stay quick with many events because they read indexes. SQLite plans alike for few and for many."""

import re

import pytest

from benchmarks.many_events import addresses, fill
from calling import Caller, in_process
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.choice import Choice
from gridwhy.workspace.inbox.events import ORDERS, Events
from gridwhy.workspace.trends.headlines import headlines

# Each row of the two long tables, one by one: no index, or one that narrows them by nothing but whose they are.
EVERY_LONG_ROW = re.compile(r"(SCAN|SEARCH) (records|decisions|d)( USING INDEX (\w+)( \(demo=\?( AND hidden=\?)?\))?)?")


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("many"))
    fill(workspace, 200)
    return workspace


def plans(workspace, work):
    asked = []
    with workspace.database.transaction() as connection:
        connection.set_trace_callback(asked.append)
    work()
    connection.set_trace_callback(None)
    queries = {query for query in asked if query.startswith("SELECT")}
    return {
        query: connection.execute(f"EXPLAIN QUERY PLAN {query.replace('Inf', '9e999')}").fetchall() for query in queries
    }


def test_no_page_and_no_call_reads_every_record_or_decision(filled):
    send, listed = in_process(filled), [one for one in addresses(filled) if "record=" not in one]

    def visit():
        headlines(filled)
        for one in listed:
            assert send("GET", one)[0] == 200 if one.startswith("/api") else not Caller(send).open(one).errors, one

    partial = {
        row[0] for row in filled.database.rows("SELECT name FROM sqlite_master WHERE sql GLOB '*INDEX* WHERE *'")
    }
    found = plans(filled, visit)
    slow = {
        query: step["detail"]
        for query, plan in found.items()
        for step in plan
        if (read := EVERY_LONG_ROW.fullmatch(step["detail"])) and read[4] not in partial
    }
    assert len(found) > 100 and slow == {}


@pytest.mark.parametrize("order", [sign + order for order in ORDERS for sign in ("", "-")])
def test_a_page_of_events_is_found_without_sorting_them_all(filled, order):
    events, choice = Events(filled), Choice("hilltop")
    asked = plans(filled, lambda: events.listed(choice, order, 20, 5))
    (plan,) = [plan for query, plan in asked.items() if "FROM events" in query]
    assert not [step for step in plan if step["parent"] and "TEMP B-TREE" in step["detail"]]
    assert any(f"COVERING INDEX events_by_{order.lstrip('-')}" in step["detail"] for step in plan)
    assert events.listed(choice, order, 20, 5) == events.listed(choice, order)[20:25] != []
