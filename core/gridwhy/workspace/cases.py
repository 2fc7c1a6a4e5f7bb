"""The three kinds of decision: how each one's input is stored, and how it is decided."""

import json
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, Literal, TypeAlias

import numpy as np

from gridwhy.files import bundles

Kind: TypeAlias = Literal["table", "grid", "lines"]
KIND_NAMES: dict[str, str] = {"grid": "Generator run", "lines": "Line record", "table": "Table row"}
_INPUTS = {"grid": "gridwhy.grid.runs:Run", "lines": "gridwhy.records.recording:Recording"}


@dataclass(frozen=True, eq=False)
class Case:
    """An input, the model that judged it, and the decision with its whole trace."""

    kind: Kind
    name: str
    input: Any  # a row of numbers, a Run or a Recording
    model: Any  # a RuleModel or a LineModel
    decision: Any
    baseline: Any = None  # for a generator run


def decide(kind: Kind, name: str, value: Any, model: Any, baseline: Any = None) -> Case:
    if kind == "grid":
        from gridwhy.grid.detect import detect

        decision = detect(value, baseline, model)
    else:
        decision = model.diagnose(value) if kind == "lines" else model.explain(value)
    return Case(kind, name, value, model, decision, baseline)


def pack_input(kind: Kind, value: Any) -> bytes:
    """The input without its name, so that a renamed copy is the same input."""
    if kind == "table":
        return json.dumps(np.asarray(value, dtype=float).tolist()).encode()
    return bundles.pack(f"{kind} input", replace(value, name=""))


def unpack_input(kind: Kind, data: bytes, name: str) -> Any:
    if kind == "table":
        return np.array(json.loads(data), dtype=float)
    return replace(bundles.unpack(data, f"{kind} input", resolve_name(_INPUTS[kind]), name), name=name)
