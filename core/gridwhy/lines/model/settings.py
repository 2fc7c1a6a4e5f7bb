"""What the user may choose about training a line model."""

from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.lines.recipes import RECIPES, Method, Recipe
from gridwhy.lines.sources.svm import Kernel

MOST_LAYERS = 8
MOST_INPUTS = 1000


@dataclass(frozen=True)
class Settings:
    method: Method = "best"
    seed: int = 0
    kernel: Kernel = "rbf"
    layers: tuple[int, ...] = ()  # the DBN's hidden layers; left empty, the method's own
    pretrain: bool = True
    select: int | None = None  # how many features the SVM and the DBN keep, by ANOVA; all of them by default
    folds: int = 5  # for the out-of-fold predictions that set reliabilities and the threshold
    slower: bool = True  # whether to learn for slower relays too, where the method does

    def __post_init__(self) -> None:
        object.__setattr__(self, "layers", tuple(self.layers))
        if self.method not in RECIPES:
            raise GridwhyError(f"There is no method {self.method!r}. Choose {' or '.join(RECIPES)}.")
        for wrong, message in (
            (self.kernel not in get_args(Kernel), f"There is no kernel {self.kernel!r}. Choose rbf or linear."),
            (not 0 <= self.seed < 2**32, f"The seed is {self.seed}. Give a whole number from 0 to {2**32 - 1}."),
            (
                min(self.hidden) < 1 or len(self.hidden) > MOST_LAYERS,
                f"Give 1 to {MOST_LAYERS} layers of 1 unit or more.",
            ),
            (self.select is not None and self.select < 1, "Keep at least one feature."),
            (not 2 <= self.folds <= 20, f"{self.folds} folds cannot be used. Give 2 to 20."),
        ):
            if wrong:
                raise GridwhyError(message)
        limits.DBN_WEIGHTS.check(sum(a * b for a, b in pairwise((MOST_INPUTS, *self.hidden))), "The DBN")

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.method]

    @property
    def slower_cycles(self) -> tuple[float, ...]:
        return self.recipe.slower if self.slower else ()

    @property
    def hidden(self) -> tuple[int, ...]:
        return self.layers or self.recipe.layers


def parse_layers(text: str) -> tuple[int, ...]:
    """Layer widths as typed: "1000, 600, 200". Nothing typed means the method's own."""
    try:
        return tuple(int(width) for width in text.replace(",", " ").split())
    except ValueError:
        raise GridwhyError(f"{text!r} is no list of layers. Give their widths, such as 1000,600,200.") from None
