import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from gridwhy.analysis.register import EARTHINGS, Register
from gridwhy.analysis.simulation import (
    Feeder,
    Network,
    Protection,
    Recorder,
    ShortCircuit,
    demo_records,
    record,
    simulate,
)
from gridwhy.analysis.simulation.network import CABLE, Conductor
from gridwhy.analysis.simulation.plant import SKIN
from gridwhy.errors import GridwhyError
from gridwhy.records.phasors import cycle_ending

OMEGA = 100 * np.pi
EXACT = Recorder(gain_error=0, angle_error=0, noise=0)
BARE = Conductor(0.2 + 0.36j, 0.35 + 1.45j, 1e-9, 1e-9)
EMF = 20e3 / np.sqrt(3)
TURN = np.exp(2j * np.pi / 3)


def network(earthing, *feeders):
    return Network("S", 20, earthing, feeders or (Feeder("F1", 10, BARE, 0),), asymmetry=0, fifth=0)


def phasors(recording, at):
    return cycle_ending(at, recording.times, recording.analog, 50).phasors


@pytest.mark.parametrize("earthing", ["solid", "resistor"])
@pytest.mark.parametrize("kind", ["AG", "BC", "BCG", "ABC"])
def test_short_circuits_draw_what_symmetrical_components_give(earthing, kind):
    net = network(earthing)
    z1 = net.z1 + 6 * BARE.z1 + 2
    z0 = net.z0 + 6 * BARE.z0 + 2 + 3 * net.neutral_ohm * (earthing == "resistor")
    both = 1 / (z1 + z1 * z0 / (z1 + z0))
    i0, i1, i2 = {
        "AG": [1 / (2 * z1 + z0)] * 3,
        "BC": [0, 0.5 / z1, -0.5 / z1],
        "BCG": [-both * z1 / (z1 + z0), both, -both * z0 / (z1 + z0)],
        "ABC": [0, 1 / z1, 0],
    }[kind]
    expected = EMF * np.array([i0 + i1 + i2, i0 + TURN**2 * i1 + TURN * i2, i0 + TURN * i1 + TURN**2 * i2])
    recording = record(simulate(net, ShortCircuit(kind, "F1", 6, 2), 0.3), EXACT, "r")
    before, during = phasors(recording, 0.08), phasors(recording, 0.29)
    assert during[4:7] * abs(before[0]) / before[0] == pytest.approx(expected, abs=1e-3 * abs(expected).max())


def test_an_isolated_network_feeds_an_earth_fault_with_its_charging_current():
    net = network("isolated", Feeder("F1", 4, CABLE, 0), Feeder("F2", 8, CABLE, 0))
    during = phasors(record(simulate(net, ShortCircuit("AG", "F1", 2, 5), 0.3), EXACT, "r"), 0.29)
    healthy = 3j * OMEGA * CABLE.c0 * 8 * during[3] / 3
    assert abs(during[3]) / 3 == pytest.approx(EMF, rel=0.02)
    assert (during[7], during[11]) == pytest.approx((-healthy, healthy), rel=0.02)


def test_a_coil_leaves_only_its_detuning_and_losses_in_the_fault():
    net = network("compensated", Feeder("F1", 0.5, BARE, 0), Feeder("F2", 10, CABLE, 0))
    during = phasors(record(simulate(net, ShortCircuit("AG", "F1", 0.25, 20), 1.5), EXACT, "r"), 1.49)
    charging = 3 * OMEGA * (CABLE.c0 * 10 + 20e-9) * EMF
    assert abs(during[7]) == pytest.approx(charging * abs(net.damping + 0.015 + 1j * net.detuning), rel=0.04)


@pytest.mark.skipif(shutil.which("ngspice") is None, reason="ngspice is not installed")
def test_the_first_transient_of_an_earth_fault_agrees_with_ngspice(tmp_path):
    """Phases with no coupling, so that the netlist is plain resistors, inductors and capacitors."""
    cable = Conductor(0.16 + 0.12j, 0.16 + 0.12j, 280e-9, 280e-9)
    net = replace(network("isolated", Feeder("F1", 4, cable, 0), Feeder("F2", 8, cable, 0)), z1=0.5 + 1.4j)
    simulation = simulate(net, ShortCircuit("AG", "F1", 2, 10, onset=0.1), 0.12)
    lines = ["earth fault", "Rn n 0 1e9", "Bf F1a1 0 I=v(F1a1)/10*u(time-0.1)"]
    for at, p in enumerate("abc"):
        lines += [f"V{p} e{p} n SIN(0 {EMF * 2**0.5} 50 0 0 {90 - 120 * at})", f"Rs{p} e{p} s{p} 0.5"]
        lines += [f"Ls{p} s{p} bus{p} {1.4 / OMEGA}", f"Cb{p} bus{p} 0 20n"]
        for name, km in (("F1", 2), ("F2", 4)):
            lines.append(f"V{name}{p} bus{p} {name}{p}0 0")
            for part in (0, 1):
                near, far = f"{name}{p}{part}", f"{name}{p}{part + 1}"
                across = SKIN * 0.12 * km
                z = 1 / (1 / (cable.z1 * km) - 1 / across)
                lines += [f"R{near} {near} m{near} {z.real}", f"L{near} m{near} {far} {z.imag / OMEGA}"]
                lines += [f"R{near}x {near} {far} {across}"]
                lines += [f"C{near}x {near} 0 {140e-9 * km}", f"C{near}y {far} 0 {140e-9 * km}"]
    lines += [".control", "tran 5u 0.12 0 5u", "wrdata out v(busb) i(VF2a)+i(VF2b)+i(VF2c)", "quit", ".endc", ".end"]
    (tmp_path / "net.cir").write_text("\n".join(lines))
    subprocess.run(["ngspice", "-b", "net.cir"], cwd=tmp_path, check=True, capture_output=True)
    times, voltage, _, residual = np.loadtxt(tmp_path / "out").T
    after = np.arange(len(simulation.run.states)) * simulation.run.step
    ours = (
        simulation.voltages(simulation.plant.bus)[1],
        simulation.currents(simulation.plant.breakers["F2"][0]).sum(0),
    )
    for own, theirs in zip(ours, (voltage, residual), strict=True):
        expected = np.interp(after, times, theirs)[after > 0.1]
        assert np.linalg.norm(own[after > 0.1] - expected) < 0.02 * np.linalg.norm(expected)


@pytest.mark.parametrize(("nature", "trips"), [("transient", 1), ("permanent", 2)])
def test_a_breaker_clears_at_a_current_zero_and_recloses(nature, trips):
    fault = ShortCircuit("AG", "F1", 5, 1, nature=nature, protection=Protection(0.01, 0.02, 0.04, 0.2))
    simulation = simulate(network("solid", Feeder("F1", 10)), fault, 0.6)
    breaker = simulation.plant.breakers["F1"][0]
    current, stop = simulation.currents(breaker)[0], round(simulation.cleared / simulation.run.step)
    assert 0.16 <= simulation.cleared <= 0.171 and abs(current[stop]) < 0.03 * abs(current).max()
    assert not current[stop + 1 : stop + 2000].any()
    assert len(simulation.contacts[breaker, "trip"]) == 2 * trips and current[-256:].any() == (trips == 1)


@pytest.mark.parametrize("earthing", EARTHINGS)
def test_steady_running_has_no_start_up_transient(earthing):
    net = Network("S", 20, earthing, (Feeder("F1", 10), Feeder("F2", 6, CABLE)))
    waves = record(simulate(net, None, 0.2), EXACT, "r").analog
    drift = np.abs(waves[:, :64] - waves[:, 512:576])
    assert drift[:4].max() < 1e-5 * EMF and drift[4:].max() < 1e-3


def test_the_demo_is_repeatable_marked_and_in_the_register():
    (records, lines), (again, _) = demo_records(), demo_records()
    assert [each.identity for each in records] == [each.identity for each in again]
    assert all(each.simulated and each.started for each in records)
    assert all(Register(lines).find(each.station, each.channels[-1].circuit) for each in records)


def test_a_fault_off_the_network_is_refused():
    for fault in (ShortCircuit("AG", "F9"), ShortCircuit("AG", "F1", 11)):
        with pytest.raises(GridwhyError, match=r"F9|10 km"):
            simulate(network("solid"), fault)
