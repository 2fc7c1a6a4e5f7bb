"""The whole model: which inputs matter, and what each one does."""

from typing import Any

from gridwhy.rules.effects import InputEffect
from gridwhy.rules.model import RuleModel
from gridwhy_dashboard.features.rules.figures.trace import reference_axis
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, figure

MOST_BARS = 15


def importance_chart(model: RuleModel, importance: dict[int, float]) -> Chart:
    base, shown = model.base, list(importance)[:MOST_BARS]
    places = list(range(len(shown)))
    bars: dict[str, Any] = {"type": "bar", "orientation": "h", "y": places, "x": [importance[at] for at in shown]}
    bars |= {"name": "effect", "marker": {"color": theme.BLUE}, "width": 0.65, "hoverinfo": "x"}
    bars |= {"meta": {"click": [{"effects": place // 4 + 1} for place in places]}}
    what = f"{model.target} moves" if base.ordered else "much belief changes class"
    layout: dict[str, Any] = {
        "xaxis": axis(f"Mean change of {model.target}" if base.ordered else "Belief that changes class")
        | ({} if base.ordered else {"tickformat": ".0%"}),
        "yaxis": {"tickvals": places, "ticktext": [base.attributes[at].name for at in shown], "showgrid": False}
        | {"autorange": "reversed"},
    }
    how = f"How {'far ' * base.ordered}{what} when a case is given another case's value of that input."
    how += f" These are the first {len(shown)} of {len(importance)}." * (len(importance) > len(shown))
    return Chart("Which inputs matter", how, figure([bars], max(24 * len(shown) + 80, 200), showlegend=False, **layout))


def effect_chart(model: RuleModel, effect: InputEffect, reach: tuple[float, float]) -> Chart:
    """`reach` is the range of the upright axis, which all of a model's effects share."""
    base, attribute = model.base, model.base.attributes[effect.input]
    names = [model.target] if base.ordered else base.grades
    colours, apart = theme.class_colours(names), attribute.scale == "category"
    values = [attribute.quantity(value) for value in attribute.value_at(effect.places).tolist()]
    traces = [
        {"name": name, "x": effect.places.round(3), "y": effect.answers[:, at].round(5), "hovertext": values}
        | {"mode": "markers" if apart else "lines", "hoverinfo": "text+y+name"}
        | {"line": {"color": colours[name], "width": 2.2, "dash": theme.DASHES[at % len(theme.DASHES)]}}
        | {"marker": {"color": colours[name], "size": 10, "symbol": theme.SYMBOLS[at % len(theme.SYMBOLS)]}}
        for at, name in enumerate(names)
    ]
    up = axis(model.target) if base.ordered else axis("Belief", tickformat=".0%")
    across = reference_axis(attribute, 0.4 if apart else 0.15)
    drawn = figure(traces, 260, xaxis=across, yaxis=up | {"range": list(reach)}, showlegend=not base.ordered)
    what = "score" if base.ordered else "belief in each class"
    how = f"The mean {what} over the cases, with this input set to each value."
    return Chart(f"The effect of {attribute.name}", how, drawn)
