"""Ten machines' swing equations under the distributed adaptive controller. Numbers in brackets are the paper's."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from gridwhy.arrays import Array
from gridwhy.compiled import kernel

BASE_MVA = 100  # one pu of power
RATE = 100  # samples a second
SUB_STEPS = 5  # Runge–Kutta steps in each sample
DAMPING = 0.5  # Q / M
START_GAIN = 2.0


@dataclass(frozen=True, eq=False)
class Network:
    """The IEEE 39-bus system, reduced to its machines' internal nodes. Powers are in pu on 100 MVA."""

    inertia: Array  # M = 2H / (2π f)
    emf: Array
    reactance: Array  # transient, between the internal node and the terminals
    rest_angle: Array  # rad
    mechanical_power: Array
    conductance: Array
    susceptance: Array
    load_share: Array  # (machines, loads): the change of power for a 100% change of each load


@cache
def network() -> Network:
    figures = json.loads(files("gridwhy.grid").joinpath("ieee39.json").read_bytes())
    return Network(
        inertia=np.array(figures["inertia_h_s"]) / (np.pi * figures["frequency_hz"]),
        emf=np.array(figures["emf_pu"]),
        reactance=np.array(figures["transient_reactance_pu"]),
        rest_angle=np.array(figures["rotor_angle_rad"]),
        mechanical_power=np.array(figures["mechanical_power_pu"]),
        conductance=np.array(figures["conductance_pu"]),
        susceptance=np.array(figures["susceptance_pu"]),
        load_share=np.array(figures["power_per_load_change_pu"]),
    )


@dataclass(frozen=True, eq=False)
class Trajectory:
    """The true state, free of sensor error. Each array is (machines, samples)."""

    angle: Array  # rad from the rest angle
    speed: Array  # rad/s from synchronous speed
    gain: Array  # the controller's adaptive gain
    power: Array  # electrical, pu
    control: Array  # the controller's addition to mechanical power, pu


def integrate(angle: Array, speed: Array, fault: Array, load_power: Array) -> Trajectory:
    """Run from a starting angle and speed. `fault` (rad/s²) and `load_power` (pu) are (samples, machines)."""
    grid = network()
    state = np.array([angle, speed, np.full(len(angle), START_GAIN)])
    emf_products = np.outer(grid.emf, grid.emf)
    out = np.empty((5, len(angle), len(fault)))
    _runge_kutta(
        state,
        np.array([grid.inertia, grid.rest_angle, grid.mechanical_power]),
        grid.conductance * emf_products,
        grid.susceptance * emf_products,
        np.ascontiguousarray(fault, dtype=float),
        np.ascontiguousarray(load_power, dtype=float),
        np.zeros((4, *state.shape)),
        out,
    )
    return Trajectory(*out)


@kernel
def _runge_kutta(
    state: Array,
    machines: Array,
    conductance: Array,
    susceptance: Array,
    fault: Array,
    load: Array,
    work: Array,
    out: Array,
) -> None:
    count = state.shape[1]
    step = 1 / (RATE * SUB_STEPS)
    trial, slope, total, terms = work[0], work[1], work[2], work[3]
    for sample in range(fault.shape[0]):
        for evaluation in range(4 * SUB_STEPS):
            stage = evaluation % 4
            reach = 0.0 if stage == 0 else step if stage == 3 else step / 2
            for i in range(count):
                for row in range(3):
                    trial[row, i] = state[row, i] + reach * slope[row, i]
                terms[0, i] = np.cos(machines[1, i] + trial[0, i])
                terms[1, i] = np.sin(machines[1, i] + trial[0, i])
                terms[2, i] = trial[1, i] + 2 * trial[0, i]
            for i in range(count):
                real = imaginary = 0.0
                for k in range(count):
                    real += conductance[i, k] * terms[0, k] - susceptance[i, k] * terms[1, k]
                    imaginary += conductance[i, k] * terms[1, k] + susceptance[i, k] * terms[0, k]
                power = terms[0, i] * real + terms[1, i] * imaginary + load[sample, i]  # (6)
                error = 3 * terms[2, i] - terms[2, (i + 1) % count] - terms[2, i - 1]  # (13), (14) on a ring
                push = -5 * trial[2, i] * (1 + error * error) * error  # (11)
                slope[0, i] = trial[1, i]
                slope[1, i] = (
                    (machines[2, i] - power) / machines[0, i] - DAMPING * trial[1, i] + push + fault[sample, i]
                )
                slope[2, i] = error * error  # (12)
                if evaluation == 0:
                    for row in range(3):
                        out[row, i, sample] = state[row, i]
                    out[3, i, sample] = power
                    out[4, i, sample] = machines[0, i] * push
            for row in range(3):
                for i in range(count):
                    total[row, i] += slope[row, i] * (1 if stage == 0 or stage == 3 else 2)
                    if stage == 3:
                        state[row, i] += total[row, i] * step / 6
                        total[row, i] = 0.0
