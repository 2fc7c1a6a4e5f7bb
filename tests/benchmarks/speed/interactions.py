"""What a visitor waits for once the page is open."""

from contextlib import ExitStack
from functools import partial
from statistics import median

import inputs
from bench import watching
from pages import click_chart, enter, finish, press, response, responses, rest, scroll_to, until
from rows import Row

CONTRIBUTIONS = "[id^=contributions-graph-]"  # the peer's explanation, which is kept in the window
_DEMO_EVENTS = 8  # that follow the first in the list
CHOOSE, WHAT_IF = "Choose a case, to its explanation drawn", "What-if, to its explanation redrawn"


def _peer(bench):
    """Seconds to choose a case and for a what-if, and its server's memory afterwards."""
    cases = inputs.detector_cases(bench, "G3") / "arrays.npz"
    with bench.peer_server(cases) as (process, url), bench.tab(url) as visitor:
        page = visitor.page
        page.goto(url)
        until(page, "stopwatch.firstChart()")

        def tab(title):
            rest(page)
            page.locator(".tab", has_text=title).first.click()
            page.wait_for_timeout(1000)
            rest(page)
            press(page.locator("[id^=random-index-clas-button-]:visible"))
            rest(page)

        def choose():
            press(page.locator("[id^=random-index-clas-button-]:visible"))

        tab("Individual Predictions")
        scroll_to(page.locator(f".dash-graph{CONTRIBUTIONS}:visible"))
        chosen = responses(page, [choose] * bench.repeats)
        tab("What if")
        scroll_to(page.locator(f".dash-graph{CONTRIBUTIONS}:visible"))
        field = page.locator("input[id^=feature-input-speed]")
        acts = [partial(enter, field, f"{0.05 * turn - 0.5:.2f}") for turn in range(bench.repeats)]
        edited = responses(page, acts)
        with watching(process.pid) as spent:
            rest(page)
        return chosen, edited, spent.megabytes


def _own(bench, visitor):
    """Each kind of decision's two interactions: the work, the page, and the inputs to make."""
    page, turns = visitor.page, range(bench.repeats)

    def typing(name, values):
        return [partial(enter, page.locator(f'input[name="{name}"]'), value) for value in values]

    visitor.open("/rules?tab=cases")
    scroll_to(page.locator("figure"))
    cases = page.locator("td a", has_text="Case")
    yield CHOOSE, "/rules", [partial(press, cases.nth(turn % 10)) for turn in turns]
    yield WHAT_IF, "/rules", typing("if.1", [0.01 * turn - 0.045 for turn in turns])

    visitor.open("/grid")
    yield CHOOSE, "/grid", [partial(click_chart, page, 0.3 + 0.6 * turn / len(turns)) for turn in turns]
    scroll_to(page.locator('input[name="if.gap"]'))
    yield WHAT_IF, "/grid", typing("if.gap", [0.2 * turn + 0.1 for turn in turns])

    onward = [partial(press, page.locator("a", has_text="Next"))] * len(turns)
    visitor.open("/lines")
    press(page.locator("tbody a"))
    visitor.settle()
    scroll_to(page.locator("figure"))
    yield CHOOSE, "/lines, what happened", onward[:_DEMO_EVENTS]

    visitor.open("/lines?list=records&find=sim-")
    visitor.click("Open this record")
    scroll_to(page.locator("figure"))
    yield CHOOSE, "/lines, the class", onward
    visitor.click("What if a method were trusted less?")
    scroll_to(page.locator("figure").nth(1))
    name = page.locator(".trust input[type=range]").first.get_attribute("name")
    yield WHAT_IF, "/lines", typing(name, [round(0.05 + 0.9 * turn / len(turns), 2) for turn in turns])


def questions(bench):
    chosen, edited, peer_megabytes = _peer(bench)
    with ExitStack() as stack:
        tabs = [stack.enter_context(bench.dashboard(serve=serve)) for serve in bench.releases()]
        spent = [stack.enter_context(watching(tab.server.process.pid)) for tab in tabs]
        for steps in zip(*(_own(bench, tab) for tab in tabs), strict=True):
            work, path, _ = steps[0]
            (_, anywhere), *earlier = _in_turn([tab.page for tab in tabs], [acts for *_, acts in steps])
            _, peer = chosen if work == CHOOSE else edited
            yield Row(work, f"page {path}", anywhere, peer=peer, before=earlier[0][1] if earlier else None, times=2)
        for path in ("/", "/rules", "/training", "/training?tab=lines", "/validation", "/log"):
            for tab in tabs:
                tab.open(path)
    now, before = [*(one.megabytes for one in spent), None][:2]
    yield Row("Server memory, after every page", "page", now, "MB", peer=peer_megabytes, before=before, most=250)


def _in_turn(pages, acts):
    """Each page's medians. The pages take turns, so that a slow spell of the machine falls on all alike.

    Any change to the page counts, in a chart or not, and in the window or not. Of the peer, only its charts' do.
    """
    for page in pages:
        rest(page)
    turns = [list(map(partial(response, watched="main"), pages, turn)) for turn in zip(*acts, strict=True)]
    return [tuple(map(median, zip(*times, strict=True))) for times in zip(*turns, strict=True)]


def training_again(bench):
    for kind, path in (("rules", "/training"), ("lines", "/training?tab=lines")):
        with bench.dashboard(path=path) as visitor:
            page = visitor.page
            train = partial(press, page.get_by_role("button", name="Train", exact=True))
            with watching(visitor.server.process.pid) as spent:
                train()
                finish(visitor)
            yield Row(f"Train the demo's {kind} again, as the form stands", "page", spent.seconds)
            visitor.open(path)
            rest(page)
            _, seconds = response(page, train, watched="main")
            yield Row(f"Ask again for that finished run ({kind})", "page", seconds, most=0.3)


GROUPS = (questions, training_again)
