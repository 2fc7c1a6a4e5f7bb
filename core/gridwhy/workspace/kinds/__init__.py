"""The kinds of decision. Each is the `KIND` of the module with its id, which is loaded only when it is used."""

from importlib import import_module
from typing import Any

from gridwhy.workspace.kinds.base import Kind

TITLES = {
    "grid": "Generator run",
    "oscillations": "Oscillation search",
    "analysis": "Record analysis",
    "lines": "Line record",
    "table": "Table row",
}


def kind_of(kind_id: str) -> Kind[Any, Any, Any]:
    return import_module(f"{__name__}.{kind_id}").KIND
