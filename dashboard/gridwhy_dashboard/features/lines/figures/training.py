"""How a line model was trained: its sources against their fusion, the c-g search and the DBN's curves."""

import numpy as np

from gridwhy.lines.model.fused import LineModel
from gridwhy.lines.sources.dbn import Curves
from gridwhy.lines.sources.svm import GridSearch
from gridwhy.studies.line_evaluation import Evaluation
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, colour_bar, figure


def sources_chart(model: LineModel, tested: Evaluation) -> Chart:
    scores = tested.sources | tested.witnesses | {"Fused": tested.scores}
    accuracy = [100 * one.accuracy for one in scores.values()]
    roles = {
        one.name: f"reliability {one.reliability:.2f}" if one.reliability else "not fused" for one in model.sources
    }
    bars = {
        "type": "bar",
        "orientation": "h",
        "name": "Accuracy",
        "x": accuracy,
        "y": [f"{name}, {roles[name]}" if name in roles else name for name in scores],
        "text": [f"{value:.1f}%" for value in accuracy],
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": [theme.NEUTRAL if name in roles else theme.BLUE for name in scores]},
        "hoverinfo": "skip",
    }
    return Chart(
        "Each source against the fusion",
        "Accuracy on held-out records. Reliability is how much of a source's opinion the fusion keeps.",
        figure(
            [bars],
            300,
            xaxis=axis("Accuracy (%)", range=[0, 100]),
            yaxis=axis(autorange="reversed", showgrid=False, ticklabelstandoff=8),
            margin={"r": 48},
        ),
    )


def search_chart(search: GridSearch) -> Chart:
    c_power, g_power = search.best
    rbf = len(search.g_powers) > 1
    cells = {
        "type": "heatmap",
        "name": "Accuracy (%)",
        "x": search.g_powers,
        "y": search.c_powers,
        "z": (100 * search.accuracy).round(2),
        "colorscale": theme.SEQUENTIAL,
        "colorbar": colour_bar("Accuracy (%)"),
        "hovertemplate": "log₂ c %{y}, log₂ g %{x}: %{z:.1f}%",
    }
    chosen = {
        "type": "scatter",
        "mode": "markers",
        "name": "Chosen",
        "x": [g_power],
        "y": [c_power],
        "marker": {"symbol": "star", "size": 15, "color": theme.ORANGE, "line": {"color": theme.INK, "width": 1}},
        "hoverinfo": "skip",
    }
    where = f"c = {2.0**c_power:g}" + f" and g = {2.0**g_power:g}" * rbf
    across = (
        axis("Kernel sharpness, log₂ g", showgrid=False) if rbf else axis("Linear kernel: no g", showticklabels=False)
    )
    return Chart(
        f"The SVM's search of {search.accuracy.size} settings",
        f"Each cell is cross-validated. The star is the best: {search.accuracy.max():.1%}, at {where}.",
        figure([cells, chosen], 300, xaxis=across, yaxis=axis("Penalty, log₂ c", showgrid=False), showlegend=False),
    )


def pretraining_chart(curves: Curves, layers: tuple[int, ...]) -> Chart:
    lines = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": f"Layer {depth + 1}: {units:,} units",
            "x": np.arange(1, len(errors) + 1),
            "y": 100 * errors / max(errors[0], 1e-30),
            "line": {"color": theme.SERIES[depth % len(theme.SERIES)]},
            "marker": {"symbol": theme.SYMBOLS[depth % len(theme.SYMBOLS)]},
        }
        for depth, (errors, units) in enumerate(zip(curves.reconstruction, layers, strict=False))
    ]
    return Chart(
        "The DBN's pre-training",
        "Each layer first learns, without labels, to rebuild its own input. Lower is better.",
        figure(lines, 260, xaxis=axis("Epoch"), yaxis=axis("Rebuilding error (% of epoch 1)"), showlegend=True),
    )


def tuning_chart(curves: Curves) -> Chart:
    line = {"type": "scatter", "mode": "lines", "x": np.arange(1, len(curves.loss) + 1)}
    loss = line | {"name": "Cross-entropy", "y": curves.loss, "line": {"color": theme.BLUE}}
    accuracy = {"name": "Accuracy", "y": 100 * curves.accuracy, "line": {"color": theme.ORANGE, "dash": "dash"}}
    return Chart(
        "The DBN's fine-tuning",
        "All the layers then learn the labels together, from noisy copies of the records.",
        figure(
            [loss, line | accuracy | {"yaxis": "y2"}],
            260,
            xaxis=axis("Epoch", range=[0, len(curves.loss) + 1]),
            yaxis=axis("Cross-entropy (nats)", rangemode="tozero"),
            yaxis2=axis("Accuracy (%)", overlaying="y", side="right", range=[0, 102], showgrid=False, dtick=25),
        ),
    )
