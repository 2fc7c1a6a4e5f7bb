"""The methods by which a line model is made, each declared once."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from gridwhy.lines.features.spectra import Bands, Packets, Spectra
from gridwhy.lines.features.window import LANES
from gridwhy.lines.sources.dbn import PAPER_LAYERS
from gridwhy.lines.sources.svm import PAPER_POWERS

Method: TypeAlias = Literal["best", "paper"]
View: TypeAlias = Literal["spectrum", "tiles", "statistics", "physical", "measures", "shapes", "finding"]
"""`measures` are in engineering units, and `physical` is the same with logarithms taken where they span decades."""
MOST_PAIRED = 3_000  # records for the SVM and the ridge, whose time and memory grow with their square


@dataclass(frozen=True)
class Ingredient:
    """One source of a method."""

    name: str
    view: View
    witness: str  # sources that read the same thing share one
    effort: float  # its rough share of the training time, for the progress bar
    fused: bool = True  # if not, it is shown beside the fusion
    needed: bool = False  # whether it stays in a weighed fusion even if others do far better
    most: int | None = None  # records and copies that it learns from


@dataclass(frozen=True, eq=False)
class Recipe:
    title: str
    suffix: str  # of a model's name
    lanes: int  # the most that are read, in the order of LANES
    spectra: Spectra
    sources: tuple[Ingredient, ...]
    layers: tuple[int, ...]  # the DBN's, unless the user gives others
    c_powers: tuple[int, ...]
    g_powers: tuple[int, ...]
    search_folds: int | None  # None for as many as the rest of training uses
    weighed: bool  # whether posteriors are tempered and discounted, or taken as they are
    noise: float | None = None  # dB: each record is learned a second time, with noise so far below each channel
    slower: tuple[float, ...] = ()  # samples a cycle at which the whole model is learned again, for slower relays
    caveat: str = ""

    def witness_of(self, source: str) -> str:
        return next((one.witness for one in self.sources if one.name == source), source)


BEST = Recipe(
    title="Best: every channel and witness",
    suffix="",
    lanes=len(LANES),
    spectra=Bands(),
    sources=(
        Ingredient("SVM", "spectrum", "Spectrum", 2, most=MOST_PAIRED),
        Ingredient("DBN", "tiles", "Spectrum", 10),
        Ingredient("Logistic", "physical", "Measures", 2, needed=True),
        Ingredient("Trees", "physical", "Measures", 1),
        Ingredient("Rules", "measures", "Measures", 5),
        Ingredient("Shapes", "shapes", "Shapes", 2, needed=True, most=MOST_PAIRED),
        Ingredient("Analysis", "finding", "Analysis", 0.1),
    ),
    layers=(128, 64, 32),
    c_powers=(0, 2, 4, 6, 8),
    g_powers=(-6, -4, -2, 0, 2),
    search_folds=None,
    weighed=True,
    noise=30.0,
    slower=(96.0, 32.0, 16.0),
)
PAPER = Recipe(
    title="The paper's: 3I0, SVM and DBN",
    suffix=", paper's method",
    lanes=1,
    spectra=Packets(),
    sources=(
        Ingredient("SVM", "spectrum", "SVM", 1, most=MOST_PAIRED),
        Ingredient("DBN", "tiles", "DBN", 100),
        Ingredient("Logistic", "statistics", "Logistic", 1, fused=False),
    ),
    layers=PAPER_LAYERS,
    c_powers=PAPER_POWERS,
    g_powers=PAPER_POWERS,
    search_folds=10,
    weighed=False,
    caveat="The paper's method trusts both sources fully, so it is often surer than it should be.",
)
RECIPES: dict[str, Recipe] = {"best": BEST, "paper": PAPER}
