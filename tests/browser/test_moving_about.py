"""Back, the menu, running jobs, and what an open page does when the server changes under it."""

from urllib.parse import parse_qsl, urlsplit

import psutil

from crash_trials import alive, until
from driving import Server, Visitor
from gridwhy.grid.demo import FAULT
from gridwhy.workspace import grid_runs
from gridwhy.workspace.folder import Workspace


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def followers_of(server):
    children = alive(psutil.Process(server.process.pid).children())
    return [child for child in children if "spawn_main" in " ".join(child.as_dict(["cmdline"])["cmdline"] or ())]


def test_back_undoes_one_edit_at_a_time(visitor):
    visitor.open("/log")
    page = visitor.click("Generators")
    seed, usual = page.get_by_label("Seed"), page.get_by_label("Seed").input_value()
    seed.select_text()
    seed.press_sequentially("123")
    page.get_by_label("Sensor noise").press("ArrowRight")
    assert set(query(visitor.settle())) == {"seed", "noise"}
    page.go_back()
    assert query(visitor.settle()) == {"seed": "123"}
    page.go_back()
    assert (visitor.settle().url, seed.input_value()) == (f"{visitor.url}/grid", usual)
    page.go_back()
    assert visitor.settle().title() == "Log · gridwhy"


def test_leaving_a_field_ends_its_step_even_if_it_reads_as_before(visitor):
    page = visitor.open("/grid")
    seed = page.get_by_label("Seed")
    steps = [seed.input_value(), "77"]
    for typed in steps:
        visitor.fill("Seed", typed)
        seed.blur()
    for move, typed in zip((page.go_back, page.go_forward), steps, strict=True):
        move()
        assert (query(visitor.settle()), seed.input_value()) == ({"seed": typed}, typed)


def test_a_double_click_zooms_out_and_chooses_nothing(visitor):
    page = visitor.open("/grid?t=12&zoom=10,14")
    page.locator(".plot").first.locator(".nsewdrag").first.hover()
    page.locator(".plot").first.locator(".nsewdrag").first.evaluate(
        """(area) => {
            const { x, y } = area.getBoundingClientRect(), at = { bubbles: true, clientX: x + 40, clientY: y + 20 };
            area.dispatchEvent(new MouseEvent("mousemove", at));
            for (const way of ["down", "up", "down", "up"]) area.dispatchEvent(new MouseEvent(`mouse${way}`, at));
        }"""
    )
    page.wait_for_timeout(600)
    assert query(visitor.settle()) == {"t": "12"}


def test_the_menu_draws_the_present_page_again(server, visitor):
    assert not visitor.open("/log").get_by_role("link", name=FAULT.title).count()
    grid_runs.record_simulated(Workspace(server.workspace), FAULT)
    assert visitor.click("Log").get_by_role("link", name=FAULT.title).count()


def test_training_is_followed_in_the_background_and_found_again_from_any_page(server, visitor):
    page = visitor.open("/training")
    visitor.fill("Generations", "10000")
    address = query(visitor.click("Train"))
    with page.expect_response(lambda sent: "cacheKey" in sent.url and "job-bar.value" in sent.text()):
        pass
    first = page.locator("#job-message").inner_text()
    until(lambda: page.locator("#job-message").inner_text() != first, "progress")
    (follower,) = followers_of(server)
    follower.kill()
    page.wait_for_timeout(1000)
    stuck = page.locator("#job-message").inner_text()
    page.evaluate("() => { const { now } = Date; Date.now = () => now() + 60000; }")
    until(lambda: page.locator("#job-message").inner_text() != stuck, "another follower")

    visitor.click("Log")
    until(lambda: page.wait_for_timeout(50) or not followers_of(server), "the follower to end", 20)
    page.locator(".running a", has_text="Training the rules").click()
    assert query(visitor.settle()) == address
    visitor.click("Cancel")
    page.get_by_text("Cancelled.").wait_for()
    page.locator(".running a").wait_for(state="detached")

    assert "Cancelled" in visitor.click("Jobs").locator("tbody tr").first.inner_text()
    assert query(visitor.click("Training the rules")) == address
    until(lambda: page.wait_for_timeout(50) or not followers_of(server), "the follower to end", 20)


def test_an_open_page_says_that_the_password_has_changed(browser, workspace):
    with Server(workspace.path, env={"GRIDWHY_PASSWORD": "old"}) as first:
        tab = Visitor(browser, first.url, http_credentials={"username": "any", "password": "old"})
        tab.open("/rules")
    with Server(workspace.path, env={"GRIDWHY_PASSWORD": "new"}, port=first.port):
        tab.page.get_by_role("link", name="Versions").click()
        tab.page.get_by_text("The password has changed").wait_for()
        assert "can't be reached" not in tab.text
    tab.context.close()


def test_a_page_asked_for_while_the_server_is_away_opens_when_it_is_back(browser, workspace):
    with Server(workspace.path) as first:
        tab = Visitor(browser, first.url)
        tab.open("/log")
    tab.page.get_by_role("link", name="Jobs").click()
    tab.page.get_by_text("The server can't be reached").wait_for()
    with Server(workspace.path, port=first.port):
        tab.page.get_by_role("heading", name="Jobs").wait_for()
    tab.context.close()


def test_a_form_refused_for_a_conflict_shows_the_news_and_keeps_what_was_typed(browser, server, visitor):
    address = f"/decisions/{grid_runs.record_simulated(Workspace(server.workspace), FAULT)}"
    other = Visitor(browser, server.url)
    for tab, name in ((visitor, "Day shift"), (other, "Night shift")):
        tab.open(address)
        tab.fill("Your name", name)
        tab.fill("Reason", f"Seen by {name}")
    other.click("Accept")
    page = visitor.click("Accept")
    assert page.locator("#toasts .error").count() == page.locator(".history li").count() == 1
    assert page.get_by_label("Reason").input_value() == "Seen by Day shift"
    assert "Seen by Day shift" in visitor.click("Accept").locator(".history").inner_text()
    other.context.close()
