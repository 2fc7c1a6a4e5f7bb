"""The zero-sequence circuit of a 10 kV feeder with one phase to ground, and its integration in time."""

from typing import NamedTuple

import numpy as np

from gridwhy.arrays import Array
from gridwhy.compiled import kernel

PEAK_VOLTAGE = 8165.0  # V, phase to ground
RATE = 25_600.0  # Hz
SAMPLES = 2048
STEPS = 8  # integration steps in one sample
STEP = 1 / (RATE * STEPS)  # s
IGNITION = 0.05  # S, the arc's conductance when it strikes
EXTINCTION = 2e-5  # S
RECOVERY = 0.3e-3  # s, the time constant with which the gap regains its strength
STRIKES = 64  # random draws for this many strikes, then they repeat


class Network(NamedTuple):
    frequency: float  # Hz
    fifth: float  # the source's harmonics, as shares of the fundamental
    seventh: float
    bus_capacitance: float  # F
    leakage: float  # S
    own_share: float  # the part of the bus's capacitance and leakage that lies behind the relay
    earthing_conductance: float  # S; 0 without a resistor
    coil_inductance: float  # H; infinite without a coil
    coil_resistance: float  # Ω
    healthy_inductance: float  # H, of the other feeders
    healthy_resistance: float  # Ω
    healthy_capacitance: float  # F


class Fault(NamedTuple):
    onset: float  # s
    angle: float  # rad, of the source at the onset
    inductance: float  # H, of the fault loop
    resistance: float  # Ω, of the line and the fault
    threshold: float = 0.0  # V that a high-resistance fault needs to conduct (Emanuel)
    arc_time: float = 0.0  # s, the Mayr–Cassie time constant; 0 for a fault with no arc
    arc_power: float = 0.0  # W
    arc_voltage: float = 0.0  # V
    asymmetry: float = 1.0  # of the arc voltage, negative over positive
    breakdown: float = 0.0  # V


class Chance(NamedTuple):
    """An arc's random draws, each (STRIKES)."""

    jitter: Array  # on the breakdown and arc voltages, for each strike
    pause: Array  # s for which the arc goes out at each current zero; negative where it burns on


STEADY = Chance(np.ones(STRIKES), np.full(STRIKES, -1.0))


class Response(NamedTuple):
    """One value for each integration step."""

    current: Array  # A, 3I0 at the relay
    voltage: Array  # V, U0
    conducting: Array


def respond(network: Network, fault: Fault, chance: Chance = STEADY) -> Response:
    count = SAMPLES * STEPS
    response = Response(np.zeros(count), np.zeros(count), np.zeros(count, dtype=bool))
    turn = 2 * np.pi * network.frequency * STEP
    _integrate(network, fault, *chance, np.exp(1j * fault.angle), np.exp(1j * turn), *response)
    return response


@kernel
def _integrate(
    net: Network,
    fault: Fault,
    jitter: Array,
    pause: Array,
    phasor: complex,
    turn: complex,
    measured: Array,
    voltage: Array,
    conducting: Array,
) -> None:
    """Semi-implicit Euler, from rest at the onset."""
    current = bus = coil = healthy = healthy_voltage = dark = wait = 0.0
    conductance = IGNITION
    burning = True
    strike = zero = 0
    for step in range(int(fault.onset / STEP), len(measured)):
        square = phasor * phasor
        fifth = square * square * phasor
        drive = PEAK_VOLTAGE * (phasor.imag + net.fifth * fifth.imag + net.seventh * (fifth * square).imag) - bus
        phasor *= turn
        push = current + STEP / fault.inductance * drive

        if fault.arc_time == 0.0:
            excess = abs(push) - STEP / fault.inductance * fault.threshold
            push = 0.0 if excess <= 0.0 else excess if push > 0.0 else -excess
            current = push / (1.0 + STEP / fault.inductance * fault.resistance)
            burning = excess > 0.0
        elif burning:
            previous = current
            current = push / (1.0 + STEP / fault.inductance * (fault.resistance + 1.0 / conductance))
            arc_voltage = fault.arc_voltage * jitter[strike] * (fault.asymmetry if current < 0.0 else 1.0)
            heating = current * current / (fault.arc_power + arc_voltage * abs(current))
            conductance += STEP / (fault.arc_time + STEP) * (heating - conductance)
            wait = -1.0
            if current * previous < 0.0:
                zero = (zero + 1) % STRIKES
                wait = pause[zero]
            if wait >= 0.0 or conductance < EXTINCTION:
                burning, current, dark = False, 0.0, 0.0
                strike = (strike + 1) % STRIKES
        else:
            dark += STEP
            strength = fault.breakdown * jitter[strike] * (1.0 - np.exp(-dark / RECOVERY)) + fault.arc_voltage
            if dark >= wait and abs(drive) > strength:
                burning, conductance = True, IGNITION

        charge = STEP / net.bus_capacitance
        bus = (bus + charge * (current - coil - healthy)) / (1.0 + charge * (net.earthing_conductance + net.leakage))
        # C du/dt + G u is whatever the other branches leave of the fault current.
        measured[step] = current - net.own_share * (current - coil - healthy - net.earthing_conductance * bus)
        coil = (coil + STEP / net.coil_inductance * bus) / (1.0 + STEP * net.coil_resistance / net.coil_inductance)
        healthy += STEP / net.healthy_inductance * (bus - healthy_voltage)
        healthy /= 1.0 + STEP * net.healthy_resistance / net.healthy_inductance
        healthy_voltage += STEP / net.healthy_capacitance * healthy
        voltage[step] = bus
        conducting[step] = burning
