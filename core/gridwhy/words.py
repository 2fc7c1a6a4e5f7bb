"""Lists, counts and numbers as a sentence has them."""

from collections.abc import Sequence

import numpy as np


def listed(parts: Sequence[str]) -> str:
    """With commas between, and "and" before the last."""
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def significant(value: float, digits: int = 3) -> str:
    """So many significant figures, never in exponent form."""
    return np.format_float_positional(float(value), digits, fractional=False, trim="-")
