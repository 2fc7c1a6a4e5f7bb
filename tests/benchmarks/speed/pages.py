"""Waiting for a page, and timing its answer to an input with stopwatch.js."""

from statistics import median

QUIET_MS = 400
PATIENCE_MS = 900_000


def until(page, expression):
    """The script's first true value. The page itself keeps looking, which costs less than asking it from here."""
    value = page.evaluate(
        f"""async () => {{
            const pause = () => new Promise((go) => setTimeout(go, 20)), end = Date.now() + {PATIENCE_MS};
            for (; Date.now() < end; await pause()) {{
                const value = {expression};
                if (value || document.querySelector(".notice.error")) return value;
            }}
        }}"""
    )
    if not value:
        raise RuntimeError(f"{expression} never held on {page.url}: {page.inner_text('body')[:600]}")
    return value


def finish(visitor):
    """Wait until no job is in progress and every chart is drawn."""
    until(visitor.page, "!document.querySelector('html.busy, progress')")
    return visitor.settle()


def rest(page):
    page.evaluate(f"stopwatch.quiet({QUIET_MS})")


def response(page, act, *, watched=None):
    """Seconds from the input event that `act` causes to the last redraw in the window, and to the last anywhere.

    What is `watched` is every chart, unless a selector is given.
    """
    page.evaluate("stopwatch.arm", watched)
    act()
    rest(page)
    in_view, anywhere = page.evaluate("stopwatch.read()")
    if in_view is None:
        raise RuntimeError(f"Nothing in the window was redrawn on {page.url}: {page.inner_text('body')[:600]}")
    return in_view, anywhere


def responses(page, acts, **options):
    """The medians of `response`, over inputs that all differ."""
    rest(page)
    return tuple(map(median, zip(*(response(page, act, **options) for act in acts), strict=True)))


def press(locator):
    """Click without scrolling, so that the charts stay in the window."""
    locator.first.evaluate("(element) => element.click()")


def enter(locator, value):
    """Set a field as typing does, without scrolling."""
    locator.first.evaluate(
        """(field, value) => {
            Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, value);
            field.dispatchEvent(new Event("input", { bubbles: true }));
        }""",
        str(value),
    )


def scroll_to(locator):
    locator.first.evaluate("(element) => scrollBy(0, element.getBoundingClientRect().top - 100)")


def _spot(page, across):
    """In the first chart's top lane."""
    box = page.locator(".plot").first.bounding_box()
    return box["x"] + across * box["width"], box["y"] + 60


def click_chart(page, across):
    page.mouse.click(*_spot(page, across), delay=100)


def zoom_chart(page):
    page.mouse.move(*_spot(page, 0.3))
    page.mouse.down()
    page.mouse.move(*_spot(page, 0.8), steps=3)
    page.mouse.up()
