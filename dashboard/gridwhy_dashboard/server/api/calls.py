"""One declaration of each call serves three ends: its route, the check of its parameters, and its description."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from gridwhy.errors import GridwhyError
from gridwhy.words import listed
from gridwhy.workspace.people import Role
from gridwhy_dashboard.ui.query import Query, typed_number

Schema: TypeAlias = dict[str, Any]

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Call:
    method: str
    path: str  # as OpenAPI writes it: /events/{id}
    summary: str
    answer: Callable[..., Any]  # given the workspace, then the parameters by name
    gives: str  # the name of its answer's schema; empty for a page of HTML
    parameters: Mapping[str, Schema] = field(default_factory=dict)
    role: Role = Role.VIEWER
    heavy: bool = False  # whether it runs the engine, and so waits for a place
    may_wait: bool = False  # whether its answer may be a job that is still under way


def parameter(description: str, kind: str = "string", **rules: Any) -> Schema:
    return {"type": kind, "description": description, **rules}


def read_parameters(declared: Mapping[str, Schema], sent: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Each as its type, or its default. One that is misspelt is refused, as it would otherwise filter nothing."""
    values = {name: schema.get("default") for name, schema in declared.items()}
    seen = set()
    for name, text in sent:
        if name not in declared:
            offered = f"Choose from {listed(list(declared))}." if declared else "This call takes none."
            raise GridwhyError(f"There is no parameter {name[:40]!r}. {offered}")
        if name in seen:
            raise GridwhyError(f"The parameter {name} is given twice. Give it once.")
        seen.add(name)
        values[name] = _typed(name, text, declared[name])
    return values


def _typed(name: str, text: str, schema: Schema) -> Any:
    query, options = Query({name: text}), list(_TRUTHS) if schema["type"] == "boolean" else schema.get("enum")
    if options and text not in options:
        raise GridwhyError(f"{name.capitalize()}: {text[:40]!r} is not one of {listed(options, 'or')}.")
    if "format" in schema and not text:
        raise GridwhyError(f"{name.capitalize()} is empty. Give a {schema['format']}, or leave it out.")
    if schema["type"] == "boolean":
        return _TRUTHS[text]
    if schema["type"] == "integer":
        return query.integer(name, 0, schema["minimum"], schema["maximum"])
    return typed_number(text, name.capitalize()) if schema["type"] == "number" else query.text(name)
