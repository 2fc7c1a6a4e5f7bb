"""The plain pieces of a page: headings, cards, notices, badges and numbers."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, TypeAlias

from dash import html

from gridwhy.outcome import STATUS_WORDS, Outcome
from gridwhy_dashboard.ui.glossary import TERMS
from gridwhy_dashboard.ui.story import Advice, happened_heading

Tone: TypeAlias = Literal["plain", "info", "good", "warning", "error", "fault"]


def attributes(**values: Any) -> dict[str, Any]:
    """`data_set=…` as the HTML attribute `data-set`; those that are None are left out."""
    return {name.replace("_", "-"): value for name, value in values.items() if value is not None}


def flat(children: Iterable[Any]) -> Iterator[Any]:
    for child in children:
        if isinstance(child, list | tuple):
            yield from flat(child)
        else:
            yield child


def heading(title: str, lead: Any = None, *tools: Any) -> html.Header:
    """A page's title and opening sentence, with its buttons on the right."""
    words = html.Div([html.H1(title), html.P(lead, className="lead") if lead else None])
    return html.Header([words, row(*tools)], className="page-heading")


def card(*children: Any, title: Any = None, lead: Any = None, tools: Any = None) -> html.Section:
    top = html.Div(
        [
            html.Div([html.H2(title), html.P(lead, className="note") if lead else None]),
            html.Div(tools, className="row"),
        ],
        className="card-heading",
    )
    return html.Section([top, *children] if title else list(children), className="card")


def columns(*children: Any, widths: str | None = None) -> html.Div:
    """Side by side, equally or as `widths` says ("280px 1fr"); stacked on a narrow screen."""
    sizes = (widths or "1fr " * len(children)).split()
    template = " ".join(f"minmax(0, {_growing(size)})" for size in sizes)
    return html.Div(list(children), className="columns", style={"--columns": template})


def _growing(size: str) -> str:
    """Pixels as they are beside text of 15 px, which grows with the screen."""
    return f"{float(size[:-2]) / 15:.4g}rem" if size.endswith("px") else size


def stack(*children: Any) -> html.Div:
    return html.Div(list(children), className="stack")


def row(*children: Any) -> html.Div:
    return html.Div(list(children), className="row")


def note(*children: Any) -> html.P:
    return html.P(list(children), className="note")


def notice(children: Any, tone: Tone = "info") -> html.Div:
    return html.Div(html.Div(children), className=f"notice {tone}", role="alert" if tone == "error" else "status")


def empty(title: str, *children: Any) -> html.Div:
    """What stands where there is nothing yet, and what to do about it."""
    return html.Div([html.H2(title), *children], className="empty")


def badge(text: str, tone: Tone = "plain") -> html.Span:
    return html.Span(text, className=f"badge {tone}")


def simulated_badge(simulated: bool = True) -> html.Span | None:
    return html.Span("Simulated", className="badge simulated") if simulated else None


def status_badge(status: str) -> html.Span:
    """gridwhy's own opinion of a verdict."""
    return badge(STATUS_WORDS["accepted"], "info") if status == "accepted" else badge(STATUS_WORDS["review"], "warning")


def review_badge(reviewer: str = "", *, overridden: bool = False) -> html.Span:
    """A person's. Nothing else on a page has a tick."""
    by = f" by {reviewer}" if reviewer else ""
    return (
        html.Span(f"Overridden{by}", className="badge overridden") if overridden else badge(f"✓ Confirmed{by}", "good")
    )


def facts(values: Mapping[Any, Any], *, large: bool = False) -> html.Dl:
    """Named numbers in a row; `large` for the headline ones."""
    items = [html.Div([html.Dt(name), html.Dd(value)]) for name, value in values.items()]
    return html.Dl(items, className="facts large" if large else "facts")


def headline(value: str, name: Any, remark: Any = None, *, tone: Tone = "plain", href: str | None = None) -> html.Div:
    """One large number, for `headlines`. `href` is a `controls.address`."""
    named = html.A(name, href=href) if href else name
    parts = [html.Dt(named), html.Dd(value), html.Dd(remark, className="note") if remark else None]
    return html.Div(parts, className=f"headline {tone}")


def headlines(*numbers: html.Div) -> html.Dl:
    """The few numbers that a page or a card opens with."""
    return html.Dl(list(numbers), className="headlines")


def verdict(outcome: Outcome, *more: Any, advice: Advice | None = None, edited: bool = False) -> html.Section:
    """The opening of every decision: what happened, how sure we are, and what to do."""
    marks = [status_badge(outcome.status), simulated_badge(outcome.simulated)]
    what_if = badge("What-if: edited input", "info") if edited else None
    reasons = html.Ul([html.Li(reason) for reason in outcome.reasons], className="reasons") if outcome.reasons else None
    return verdict_block(
        outcome.headline,
        [*marks, what_if],
        outcome.sentence,
        *more,
        sure=[part for part in (advice and advice.sure, reasons) if part],
        action=(advice.action if advice else outcome.advice) or None,
        look="edited" if edited else outcome.status,
        fault=bool(advice and advice.fault),
    )


def verdict_block(
    title: str,
    marks: list[Any],
    happened: Any,
    *more: Any,
    sure: Any = None,
    action: Any = None,
    look: Literal["accepted", "review", "edited", "confirmed", "overridden"] = "accepted",
    fault: bool = False,
) -> html.Section:
    """For a verdict that is not an outcome's own, such as a person's. A part that is empty is left out."""
    sentence = html.P(happened, className="sentence")
    said = {happened_heading(look): sentence, "How sure we are": sure, "What to do": action}
    parts = [html.Div([html.Dt(name), html.Dd(part)]) for name, part in said.items() if part is not None and part != []]
    return html.Section(
        [row(html.H2(title, className="verdict-name"), *marks), html.Dl(parts, className="answers"), *more],
        className=f"card verdict {look}{' fault' * fault}",
    )


def details(summary: str, *children: Any, opened: bool = False) -> html.Details:
    return html.Details([html.Summary(summary), stack(*children)], open=opened)


def term(name: str, text: str | None = None) -> html.Span:
    """A word of the glossary, explained on hover and on focus."""
    meaning = attributes(data_meaning=TERMS[name], aria_description=TERMS[name])
    return html.Span(text or name, className="term", tabIndex=0, **meaning)
