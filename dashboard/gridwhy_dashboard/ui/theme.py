"""The colours of charts. Each names a variable of the style sheet, so that one figure serves light and dark."""

from collections.abc import Sequence

INK = "var(--ink)"
MUTED = "var(--muted)"
LINE = "var(--line)"  # grid lines and borders
BAND = "var(--band)"  # bounds, and shaded stretches
NEUTRAL = "var(--neutral)"  # background traces, and ignorance
SURFACE = "var(--surface)"
ON_COLOUR = "var(--on-colour)"  # text on a series colour

# Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, ORANGE, GREEN, PINK, RED, SKY, _, VIOLET = SERIES = tuple(f"var(--series-{n})" for n in range(1, 9))
TRAINED, UNCONSTRAINED, EXPERT = BLUE, RED, INK
FAULT = "var(--fault)"  # for faults, and nothing else
FAULT_WASH = "var(--fault-wash)"  # behind a fault's stretch
DASHES = ("solid", "dash", "dot", "dashdot")
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "cross", "star", "triangle-down")

_RAMP = tuple(f"var(--ramp-{n})" for n in range(7))
SEQUENTIAL = [[n / 6, colour] for n, colour in enumerate(_RAMP)]
FAULT_SCALE = [[0, "var(--heat-0)"], [0.5, "var(--heat-1)"], [1, "var(--heat-2)"]]  # healthy to faulty


def class_colours(classes: Sequence[str]) -> dict[str, str]:
    """A colour for each of a model's classes, whatever order they come in."""
    return {name: SERIES[place % len(SERIES)] for place, name in enumerate(sorted(classes))}


def grade_colours(count: int) -> list[tuple[str, str]]:
    """For ordered grades, from the lowest: each one's fill, and the colour of text on it."""
    steps = [1 + round(5 * place / max(count - 1, 1)) for place in range(count)]
    return [(_RAMP[step], INK if step < 4 else SURFACE) for step in steps]
