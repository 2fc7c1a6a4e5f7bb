"""Lists, counts and numbers as a sentence has them."""

from collections.abc import Sequence

import numpy as np

_NUMBERS = ("none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def listed(parts: Sequence[str], last: str = "and") -> str:
    """With commas between, and "and" or another word before the last."""
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else parts[0]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def agreeing(count: int, whole: int, noun: str) -> str:
    """As in "Four of five methods agree"."""
    some, every = _spelt(count), _spelt(whole)
    if whole == 1:
        return f"Only one {noun} has a say"
    if count == whole:
        return f"{'Both' if whole == 2 else f'All {every}'} {noun}s agree"
    return f"{capital(some)} of {every} {noun}s agree{'s' * (count == 1)}"


def objecting(count: int, whole: int, noun: str) -> str:
    """As in "One of nine checks speaks against it"."""
    if not count:
        return f"No {noun} speaks against it"
    return f"{capital(_spelt(count))} of {_spelt(whole)} {noun}s speak{'s' * (count == 1)} against it"


def _spelt(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else str(count)


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def percent(share: float) -> str:
    """Never rounded to nothing, nor to certainty."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share < 1 else f"{share:.0%}"


def significant(value: float, digits: int = 3) -> str:
    """So many significant figures, never in exponent form."""
    return np.format_float_positional(float(value), digits, fractional=False, trim="-")
