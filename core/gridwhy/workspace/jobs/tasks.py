"""Declares the long work that a job can do, with types for its settings and its result."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, get_type_hints

import cattrs

from gridwhy.errors import Code, GridwhyError
from gridwhy.progress import Progress
from gridwhy.workspace.jobs.cache import cache_key

Settings = ParamSpec("Settings")
Result = TypeVar("Result")

_converter = cattrs.Converter(detailed_validation=False)
_declared: dict[str, "Task[Any, Any]"] = {}


class Task(Generic[Settings, Result]):
    """A function `(workspace, progress, settings...)`. Its settings and result are plain values or dataclasses."""

    def __init__(self, title: str, function: Callable[Concatenate[Any, Progress, Settings], Result]) -> None:
        self.title, self.function = title, function
        self.name = f"{function.__module__}:{function.__name__}"
        _declared[self.name] = self

    def given(self, *values: Settings.args, **named: Settings.kwargs) -> "Work[Result]":
        """The work with these settings, to submit."""
        bound = inspect.signature(self.function).bind(None, None, *values, **named)
        bound.apply_defaults()
        return Work(self, {name: _converter.unstructure(value) for name, value in list(bound.arguments.items())[2:]})

    def run(self, workspace: object, progress: Progress, settings: dict[str, Any]) -> Any:
        """From settings as JSON to the result as JSON."""
        typed = {name: _converter.structure(value, self._types[name]) for name, value in settings.items()}
        function: Callable[..., Result] = self.function
        return _converter.unstructure(function(workspace, progress, **typed))

    def read(self, stored: Any) -> Result:
        """The result, from its JSON."""
        kind: Any = Any if stored is None else self._types["return"]
        return _converter.structure(stored, kind)

    @cached_property
    def _types(self) -> dict[str, Any]:
        return get_type_hints(self.function)


@dataclass(frozen=True)
class Work(Generic[Result]):
    task: Task[Any, Result]
    settings: dict[str, Any]

    @property
    def key(self) -> str:
        """The same for the same work, whoever asks for it."""
        return cache_key(self.task.name, self.settings)


def task(title: str) -> Callable[[Callable[Concatenate[Any, Progress, Settings], Result]], Task[Settings, Result]]:
    """Declare a task. The title says what it is doing: "Importing records"."""
    return lambda function: Task(title, function)


def named(name: str) -> Task[Any, Any]:
    """A worker imports only the module of its own task."""
    if name not in _declared and name.startswith(("gridwhy.", "gridwhy_dashboard.")):
        import_module(name.partition(":")[0])
    if name not in _declared:
        raise GridwhyError("This gridwhy doesn't know that kind of work. Start it again.", Code.WORKSPACE)
    return _declared[name]
