"""A team sets up accounts, and works under them."""

from driving import Server, Visitor
from gridwhy.workspace import demo
from gridwhy.workspace.people import Role

PHRASE = "a long phrase"


def sign_in(tab, name, password=PHRASE):
    form = tab.page.locator("form.sign-in")
    form.get_by_label("Name").fill(name)
    form.get_by_label("Password").fill(password)
    form.get_by_role("button", name="Sign in").click()


def add_account(tab, name, role=None):
    for label, text in (("Name", name), ("Password", PHRASE), ("Once more", PHRASE)):
        tab.page.get_by_label(label, exact=True).fill(text)
    if role:
        tab.page.get_by_label("Role").first.select_option(role)
    tab.click("Add the account")


def test_the_first_account_closes_the_server_and_its_administrator_adds_the_rest(browser, workspace):
    with Server(workspace.path) as server:
        tab = Visitor(browser, server.url)
        page = tab.open("/people")
        add_account(tab, "chief")
        page.locator("form.sign-in").wait_for()
        assert not tab.accessibility_faults()
        page.reload()
        assert not tab.accessibility_faults()
        sign_in(tab, "chief", "a wrong phrase")
        page.get_by_text("The name or the password is wrong").wait_for()
        sign_in(tab, "chief")
        page.get_by_role("heading", name="People").wait_for()
        add_account(tab, "board", "viewer")
        assert page.get_by_label("Password", exact=True).input_value() == ""
        tab.fill("Program", "historian")
        token = tab.click("Make a token").locator("code.token").inner_text()
        assert (workspace.tokens.bearer(token).name, token in page.url) == ("historian", False)
        tab.click("Change…")
        tab.click("Remove…")
        assert not tab.accessibility_faults()
        assert "Made a token" in tab.open("/trail").locator("table").inner_text()
        page.get_by_role("button", name="Sign out").click()
        page.locator("form.sign-in").wait_for()
        sign_in(tab, "board")
        page.get_by_role("button", name="Sign out").wait_for()
        tab.settle()
        assert tab.open(f"/decisions/{demo.told_event(workspace)}").get_by_role("button", name="Accept").is_disabled()
        tab.click("board")
        for label, text in (
            ("Present password", PHRASE),
            ("New password", "a new phrase"),
            ("Once more", "a new phrase"),
        ):
            page.get_by_label(label).fill(text)
        page.get_by_role("button", name="Change the password").click()
        sign_in(tab, "board", "a new phrase")
        page.locator("dialog").wait_for(state="hidden")
        assert tab.settle().get_by_label("Present password").count()
        tab.context.close()
    assert all("401" in problem for problem in tab.problems), tab.problems


def test_what_was_typed_outlives_a_session(browser, workspace):
    workspace.accounts.add("night-shift", PHRASE, Role.REVIEWER)
    with Server(workspace.path) as server:
        tab = Visitor(browser, server.url, dark=True)
        page = tab.page
        page.goto(f"{server.url}/decisions/{demo.told_event(workspace)}")
        sign_in(tab, "night-shift")
        page.get_by_label("Reason").fill("Seen on patrol")
        workspace.accounts.set_password("night-shift", "another phrase")
        page.get_by_role("button", name="Accept").click()
        sign_in(tab, "night-shift")
        page.get_by_text("The name or the password is wrong").wait_for()
        sign_in(tab, "night-shift", "another phrase")
        page.locator("dialog").wait_for(state="hidden")
        assert page.get_by_label("Reason").input_value() == "Seen on patrol"
        history = tab.click("Accept").locator(".history").first.inner_text()
        assert ("night-shift," in history, "Seen on patrol" in history) == (True, True)
        tab.context.close()
    assert all("401" in problem for problem in tab.problems), tab.problems


def test_charts_are_drawn_after_a_session_that_ended_before_they_were(browser, workspace):
    workspace.accounts.add("night-shift", PHRASE, Role.REVIEWER)
    with Server(workspace.path) as server:
        tab, held = Visitor(browser, server.url), []
        page = tab.page
        page.route("**/plotly.js*", lambda request: held.append(request), times=1)
        page.goto(f"{server.url}/decisions/{demo.told_event(workspace)}")
        sign_in(tab, "night-shift")
        page.locator("html:not(.busy) .plot[data-drawn=false]").first.wait_for(state="attached")
        page.wait_for_timeout(500)  # past the page's own second try
        workspace.accounts.set_password("night-shift", "another phrase")
        held[0].continue_()
        sign_in(tab, "night-shift", "another phrase")
        page.locator(".plot[data-drawn=true] svg").first.wait_for(timeout=20_000)
        tab.context.close()
    assert all("401" in problem for problem in tab.problems), tab.problems


def test_what_was_typed_outlives_the_first_account(browser, workspace):
    with Server(workspace.path) as server:
        tab = Visitor(browser, server.url)
        page = tab.open(f"/decisions/{demo.told_event(workspace)}")
        page.get_by_label("Your name").fill("Someone else")
        page.get_by_label("Reason").fill("Seen on patrol")
        workspace.accounts.add("chief", PHRASE, Role.ADMINISTRATOR)
        page.get_by_role("button", name="Accept").dispatch_event("click")
        sign_in(tab, "chief")
        page.get_by_role("button", name="Sign out").wait_for()
        tab.settle()
        history = tab.click("Accept").locator(".history").first.inner_text()
        assert ("chief," in history, "Seen on patrol" in history) == (True, True)
        tab.context.close()
