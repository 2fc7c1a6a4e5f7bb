"""Inputs that are words, such as a kind of cooling, and the numbers that stand for them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gridwhy.arrays import Array
from gridwhy.files.cells import MISSING, fold

UNKNOWN = -1.0  # stands for a category that the rules do not have


def is_blank(text: str) -> bool:
    """Whether a cell of words says nothing. "None" is a word like any other there: no fault, no cooling."""
    return text in MISSING and fold(text) != "none"


def category_text(value: Any) -> str:
    """A category as it would stand in a table."""
    text = "" if value is None else str(value).strip()
    return "" if text in ("<NA>", "NaT") else text.removesuffix(".0") if isinstance(value, float) else text


def category_codes(categories: Sequence[str], texts: Iterable[str]) -> Array:
    """Categories by number: NaN for a blank, and `UNKNOWN` for one that is not among them."""
    texts, known = list(texts), {fold(name): float(at) for at, name in enumerate(categories)}
    found = {text: known.get(fold(text), np.nan if is_blank(text) else UNKNOWN) for text in set(texts)}
    return np.array([found[text] for text in texts])
