"""Links, fields, forms and uploads. A field inside a form is sent with it; any other sets its URL parameter at once."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeAlias
from urllib.parse import urlencode

from dash import html

from gridwhy import limits
from gridwhy.files.text import TABLE_SUFFIXES
from gridwhy_dashboard.ui.layout import attributes, note
from gridwhy_dashboard.ui.view import download_name, name_of, refusal_of

Look: TypeAlias = Literal["link", "button", "primary", "quiet", "small"]
Options: TypeAlias = Mapping[Any, str] | Iterable[str]  # values and their labels
TABLE_FILES = ",".join(TABLE_SUFFIXES)  # for an upload to accept


def browser_component(kind: str, /, **props: Any) -> Any:
    """One of the components that the page's own scripts define."""
    return {"namespace": "gridwhy", "type": kind, "props": {k: v for k, v in props.items() if v is not None}}


def address(path: str, values: Mapping[str, Any]) -> str:
    """Relative to the page's base, so that it holds under a path prefix."""
    query = urlencode({name: value for name, value in values.items() if value is not None})
    return f".{path}?{query}" if query else f".{path}"


def link(
    text: Any,
    path: str | None = None,
    changes: Mapping[str, Any] | None = None,
    /,
    *,
    look: Look = "link",
    current: bool = False,
    **more: Any,
) -> html.A:
    """To another page; or, with no path, to this one changed: None removes a parameter, "x.*" all that begin "x."."""
    values = {**(changes or {}), **more}
    marks = attributes(data_set=None if path else json.dumps(values), aria_current="true" if current else None)
    return html.A(text, href=address(path or "/", values if path else {}), className=_class(look), **marks)


def jump(text: str, target: str) -> html.Button:
    """Moves the view and the focus to the element with that id."""
    return html.Button(text, type="button", className="button", **attributes(data_jump=target))


def download_link(text: Any, function: Callable[..., Any], *, look: Look = "button", **values: Any) -> html.A:
    """Fetch a `@download`, which sees the page's parameters and these."""
    target = address(f"/download/{download_name(function)}", {})
    return html.A(text, href=target, className=_class(look), **attributes(data_download=json.dumps(values)))


def segments(name: str, options: Options, chosen: Any, *, label: str, tabs: bool = False, **also: Any) -> html.Div:
    """A few choices side by side, or a page's tabs. Choosing one also makes the changes in `also`."""
    links = [
        link(text, None, {name: value, **also}, current=value == str(chosen)) for value, text in _labelled(options)
    ]
    return html.Div(links, className="tabs" if tabs else "segments", role="group", **attributes(aria_label=label))


def text_field(name: str, label: str, value: Any = "", **settings: Any) -> Any:
    """Settings of all fields: `hint`, `unit`, `placeholder`, `width` (pixels), `required`,
    `bare` (label for screen readers only), `disabled`, `invalid`, `also` (more URL changes),
    `lazy` (set the URL on Enter or leaving, not while typing).
    """
    return _field("text", name, label, value, settings)


def number_field(name: str, label: str, value: Any = "", **settings: Any) -> Any:
    """Takes any step, and a decimal comma. Read it with `Query.number`; pass what was typed back as `value`."""
    return _field("number", name, label, f"{value:.6g}" if isinstance(value, float) else value, settings)


def password_field(name: str, label: str, **settings: Any) -> Any:
    """Only inside a form, or it would go into the address. Read it with `Query.get`, which keeps its spaces."""
    return _field("password", name, label, "", settings)


def date_field(name: str, label: str, value: str = "", **settings: Any) -> Any:
    """Gives YYYY-MM-DD."""
    return _field("date", name, label, value, settings)


def slider(name: str, label: str, value: float, low: float, high: float, step: float, **settings: Any) -> Any:
    return _field("range", name, label, value, {"min": low, "max": high, "step": step, **settings})


def select(name: str, label: str, options: Options, value: Any = "", **settings: Any) -> Any:
    return _field("select", name, label, value, {"options": _labelled(options), **settings})


def checkbox(name: str, label: str, checked: bool, **settings: Any) -> Any:
    """Gives "1" or "0": read it with `Query.flag`."""
    return _field("checkbox", name, label, int(checked), settings)


def form(function: Callable[..., Any], *children: Any, **values: Any) -> html.Form:
    """Sends its fields, and these values, to an `@action`. With other values it is another form, and starts afresh."""
    marks = _calling(function, values)
    if refusal := refusal_of(function):
        children = (note(refusal), html.Fieldset(list(children), disabled=True, className="stack"))
    return html.Form(list(children), className="stack", key=" ".join(marks.values()), **marks)


def submit(text: str, *, look: Look = "primary", disabled: bool = False, **values: Any) -> html.Button:
    """A form's button; its values are sent too."""
    marks = attributes(data_values=json.dumps(values))
    return html.Button(text, type="submit", className=_class(look), disabled=disabled, **marks)


def button(
    text: str, function: Callable[..., Any], *, look: Look = "button", disabled: bool = False, **values: Any
) -> html.Button:
    """Calls an `@action` with these values."""
    marks = {"disabled": disabled, **_calling(function, values)}
    return _refused(text, function, look) or html.Button(text, type="button", className=_class(look), **marks)


def upload(
    text: str,
    function: Callable[..., Any],
    *,
    accept: str = "",
    many: bool = False,
    folder: bool = False,
    look: Look = "button",
    **values: Any,
) -> Any:
    """Files chosen or dropped here go to an `@action`: `view.workspace.uploads.small_file(fields.text("upload"))`."""
    return _refused(text, function, look) or browser_component(
        "Upload",
        text=text,
        action=name_of(function),
        values=values,
        accept=accept,
        many=many,
        folder=folder,
        className=_class(look),
        mostMegabytes=limits.UPLOAD_MB.most,
        mostFiles=limits.FILES.most,
    )


def _refused(text: str, function: Callable[..., Any], look: Look) -> html.Button | None:
    """What stands for a control that this person's role can't use."""
    why = refusal_of(function)
    return (
        html.Button(text, type="button", className=f"{_class(look)} refused", disabled=True, title=why) if why else None
    )


def _field(kind: str, name: str, label: str, value: Any, settings: dict[str, Any]) -> Any:
    return browser_component(
        "Field", kind=kind, name=name, label=label, value="" if value is None else str(value), **settings
    )


def _labelled(options: Options) -> list[tuple[str, str]]:
    pairs = options.items() if isinstance(options, Mapping) else ((option, option) for option in options)
    return [(str(value), text) for value, text in pairs]


def _calling(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    return attributes(data_action=name_of(function), data_values=json.dumps(values))


def _class(look: Look) -> str:
    return {"link": "", "button": "button"}.get(look, f"button {look}")
