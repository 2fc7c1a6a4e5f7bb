"""The paper's two pictures of a wave: its wavelet packets, and its co-occurrence matrix."""

from typing import Any

import numpy as np

from gridwhy.lines.features import paper
from gridwhy.lines.features.window import Window
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, colour_bar, figure

HEIGHT = 300
_COUNTS = [[0, theme.SEQUENTIAL[3][1]], [1, theme.SEQUENTIAL[-1][1]]]  # the palest would vanish on the page


def packets_chart(window: Window, lane: str, origin: float = 0.0) -> Chart:
    energies = paper.packet_energies(window.waves[lane][0])
    edges = 1000 * (np.linspace(window.start, window.end, paper.PACKET_SLOTS + 1) - origin)
    trace = {
        "type": "heatmap",
        "name": "dB from the strongest tile",
        "x": (edges[:-1] + edges[1:]) / 2,
        "y": (np.arange(paper.PACKET_BANDS) + 0.5) / paper.PACKET_BANDS * window.rate / 2,
        "z": (10 * (energies - energies.max())).round(1),
        "zmin": -60,
        "zmax": 0,
        "colorscale": theme.SEQUENTIAL,
        "colorbar": colour_bar("dB"),
        "hovertemplate": "%{x:.0f} ms, %{y:,.0f} Hz: %{z} dB",
    }
    drawn = figure([trace], HEIGHT, xaxis=axis("Time (ms)"), yaxis=axis("Frequency (Hz)", tickformat="~s"))
    return Chart(
        f"Wavelet packets of {lane}", "Energy by band and time. A strike is a column that reaches high.", drawn
    )


def co_occurrence_chart(window: Window, lane: str) -> Chart:
    counts = paper.co_occurrence(window.waves[lane][0])
    now, following = np.nonzero(counts)
    found, levels = counts[now, following], (np.arange(paper.LEVELS) + 0.5) * 2 / paper.LEVELS - 1
    # The matrix is nearly empty, so its filled cells are drawn as marks: at one pixel each they would not be seen.
    trace = {
        "name": "pairs of samples",
        "x": levels[now].round(3),
        "y": levels[following].round(3),
        "customdata": found,
        "mode": "markers",
        "marker": {"symbol": "square", "size": 3.5, "color": np.log10(found).round(2), "colorscale": _COUNTS},
        "hovertemplate": "%{x} then %{y}: %{customdata} times",
    }
    span: dict[str, Any] = {"range": [-1.03, 1.03], "dtick": 0.5}
    drawn = figure(
        [trace], HEIGHT, xaxis=axis("A sample (share of the peak)", **span), yaxis=axis("The next sample", **span)
    )
    how = "A smooth wave keeps to the diagonal; jumps leave it. A stronger colour is more often."
    return Chart(f"Co-occurrence of {lane}", how, drawn)
