"""The simulator's controls, and the scenario that they put in the address."""

from typing import Any, cast

from dash import html

from gridwhy.grid.demo import FAULT, OSCILLATION
from gridwhy.grid.simulation import FAULTS, GENERATORS, PAPER_FAULTY, RANGES, Fault, Scenario
from gridwhy_dashboard.ui.controls import checkbox, link, number_field, segments, slider
from gridwhy_dashboard.ui.layout import card, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import View, region

AFRESH: dict[str, Any] = {"generator": None, "t": None, "zoom": None, "if.*": None, "trust.*": None}
"""The URL change that forgets the chosen moment. Make it whenever the run or its detector changes."""

SCENARIOS = {  # each one's button, and how a sentence names it
    "healthy": ("Healthy", ""),
    "incipient": ("Small fault", "a small (incipient) fault"),
    "abrupt": ("Large fault", "a large (abrupt) fault"),
    "oscillation": ("Oscillation", "a forced oscillation of {:g} Hz"),
}
_LATEST_ONSET = 18
_PAPERS = {"faulty.*": None, "onset": 0, "amplitude": 1, "noise": 1, "loads": 0, "detector": "paper"} | {
    f"faulty.{name}": int(name in PAPER_FAULTY) for name in (*FAULT.generators, *PAPER_FAULTY)
}


def read_scenario(query: Query) -> Scenario:
    fault = cast(Fault, query.choice("fault", FAULTS, FAULT.fault))
    usual = OSCILLATION if fault == "oscillation" else FAULT
    return Scenario(
        fault,
        _faulty(query),
        onset=query.number("onset", FAULT.onset, 0, _LATEST_ONSET),
        amplitude=query.number("amplitude", FAULT.amplitude, *RANGES["amplitude"]),
        noise=query.number("noise", FAULT.noise, *RANGES["noise"]),
        load_changes=query.flag("loads", FAULT.load_changes),
        seed=query.integer("seed", FAULT.seed),
        duration=usual.duration,
        frequency=query.number("hertz", usual.frequency, *RANGES["frequency"]) if usual is OSCILLATION else 1.0,
    )


def _faulty(query: Query) -> tuple[str, ...]:
    ticks = query.prefixed("faulty.")
    return tuple(name for name in GENERATORS if ticks.get(name, str(int(name in FAULT.generators))) == "1")


@region
def scenario_controls(view: View) -> Any:
    """Shows what the address holds without checking it, so that a wrong value can be put right here."""

    def shown(name: str, default: Any) -> Any:
        return default if (value := view.get(name)) is None else value

    fault, faulty = shown("fault", FAULT.fault), _faulty(view)
    of_fault = {"also": AFRESH, "disabled": fault == "healthy"}
    ticks = [checkbox(f"faulty.{name}", name, name in faulty, **of_fault) for name in GENERATORS]
    return card(
        segments("fault", {name: SCENARIOS[name][0] for name in FAULTS}, fault, label="Scenario", **AFRESH),
        html.Fieldset([html.Legend("Faulty generators"), html.Div(ticks)], className="generator-ticks"),
        slider("onset", "Fault begins at", shown("onset", FAULT.onset), 0, _LATEST_ONSET, 0.5, unit="s", **of_fault),
        slider(
            "amplitude",
            "Fault size",
            shown("amplitude", FAULT.amplitude),
            0.05,
            2,
            0.05,
            unit="× usual" if fault == "oscillation" else "× the paper's",
            **of_fault,
        ),
        slider(
            "hertz",
            "Frequency",
            shown("hertz", OSCILLATION.frequency),
            *RANGES["frequency"],
            0.05,
            unit="Hz",
            **of_fault,
        )
        if fault == "oscillation"
        else None,
        slider("noise", "Sensor noise", shown("noise", FAULT.noise), 0, 5, 0.25, unit="× usual", also=AFRESH),
        row(
            number_field("seed", "Seed", shown("seed", FAULT.seed), also=AFRESH, width=70),
            checkbox("loads", "Demand varies", shown("loads", "1") == "1", also=AFRESH),
        ),
        link(
            "Set up the paper's experiment",
            None,
            _PAPERS | AFRESH | {"fault": "abrupt" if fault == "abrupt" else "incipient"},
        ),
        title="Scenario",
    )
