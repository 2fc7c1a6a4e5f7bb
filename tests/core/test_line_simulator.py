"""The ground-fault simulator, against circuit theory and its own labelling rules."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from gridwhy.errors import GridwhyError
from gridwhy.lines.simulate import CLASSES, NON_FAULTS, draw_fault, record, simulate
from gridwhy.lines.simulation import circuit


def phasor_solution(network, fault):
    """The steady peaks of 3I0 and U0, from the circuit's impedances."""
    s = 2j * np.pi * network.frequency
    own = s * network.bus_capacitance + network.leakage
    healthy = 1 / (network.healthy_resistance + s * network.healthy_inductance + 1 / (s * network.healthy_capacitance))
    coil = 1 / (network.coil_resistance + s * network.coil_inductance) if network.coil_inductance < np.inf else 0
    admittance = own + healthy + coil + network.earthing_conductance
    current = circuit.PEAK_VOLTAGE / (fault.resistance + s * fault.inductance + 1 / admittance)
    voltage = current / admittance
    return abs(current - network.own_share * own * voltage), abs(voltage)


@pytest.mark.parametrize(
    "earthing",
    [{}, {"earthing_conductance": 1 / 30}, {"coil_inductance": 0.4, "coil_resistance": 4.0}],
    ids=["isolated", "resistor", "coil"],
)
def test_a_resistive_fault_settles_on_its_phasor_solution(earthing):
    isolated = circuit.Network(50.0, 0.0, 0.0, 14e-6, 3e-4, 0.3, 0.0, np.inf, 0.0, 1e-3, 4.0, 8e-6)
    network = isolated._replace(**earthing)
    # A fault at the voltage's crest leaves no slow offset in the coil.
    fault = circuit.Fault(onset=0.0, angle=np.pi / 2, inductance=0.008, resistance=100.0)
    response = circuit.respond(network, fault)
    last_cycle = slice(-round(0.02 / circuit.STEP), None)
    peaks = [np.ptp(signal[last_cycle]) / 2 for signal in (response.current, response.voltage)]
    assert peaks == pytest.approx(phasor_solution(network, fault), rel=5e-4)


def gaps_in_ms(conducting):
    """The lengths of the pauses that end in a restrike, and of the one that the record ends in."""
    pauses = "".join(np.where(conducting, "|", ".")).lstrip(".").split("|")
    lengths = [len(pause) * circuit.STEP * 1e3 for pause in pauses]
    return lengths[:-1], lengths[-1]


def test_arcs_are_labelled_by_how_they_behave():
    rng = np.random.default_rng(0)
    for _ in range(25):
        _, fault, response = draw_fault(rng, "arcing")
        gaps, last = gaps_in_ms(response.conducting)
        assert max(*gaps, last) <= 6
        assert response.conducting.sum() * circuit.STEP >= 0.6 * (0.08 - fault.onset)
        assert max(gaps_in_ms(draw_fault(rng, "intermittent arcing")[2].conducting)[0]) > 8


def test_amplitude_alone_does_not_give_the_class_away():
    recordings, labels = simulate(1200, seed=3)
    peaks = np.log([[np.abs(recording.analog[0]).max()] for recording in recordings])
    forest = RandomForestClassifier(30, min_samples_leaf=10, random_state=0).fit(peaks[:400], labels[:400])
    assert 0.35 < forest.score(peaks[400:], labels[400:]) <= 0.60


@pytest.mark.parametrize("kind", CLASSES + NON_FAULTS)
def test_a_record_is_80_ms_of_both_channels_and_repeats_with_its_seed(kind):
    made = record(kind, seed=5)
    assert made.analog.shape == (2, 2048)
    assert made.times[1] == pytest.approx(1 / 25_600)
    assert made.simulated
    assert np.isfinite(made.analog).all()
    assert np.array_equal(made.analog, record(kind, seed=5).analog)
    assert not np.array_equal(made.analog, record(kind, seed=6).analog)


@pytest.mark.parametrize("request_", [(0, 0, CLASSES), (4, -1, CLASSES), (4, 0, ["storm"]), (10**9, 0, CLASSES)])
def test_an_impossible_request_is_refused(request_):
    with pytest.raises(GridwhyError):
        simulate(*request_)
