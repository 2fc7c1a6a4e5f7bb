"""PMU exports of a small grid that shares no equation with gridwhy: machines behind reactances, around one load."""

import numpy as np
import pandas as pd

RATE = 30
PARTS = {"vm": "V_MAG (kV)", "va": "V_ANG (deg)", "im": "I_MAG (A)", "ia": "I_ANG (deg)", "f": "FREQ (Hz)"}


def swing(seed=0, *, seconds=60, count=6, damping=1.0, turbine=None, field=None, load=None):
    """Terminal voltages and currents in pu on 500 MVA, as (frames, machines).

    `turbine` and `field` map a machine to a function of time that adds to its power or to its internal voltage. `load`
    adds to the load, as a share of it. With the usual damping the modes, at 1 to 1.6 Hz, have about 5%.
    """
    random, steps = np.random.default_rng(seed), 2
    time = np.arange(seconds * RATE * steps) / (RATE * steps)
    inertia, inner = np.resize([9.0, 6.5, 11.0, 5.0, 8.0, 13.0], count), 0.3
    reactance = inner + np.resize([0.15, 0.3, 0.1, 0.25, 0.35, 0.2], count)
    dispatch = random.uniform(0.6, 0.9, count)
    emf = 1.05 + 1j * reactance * dispatch
    added = np.zeros((2, len(time), count))
    for row, inputs in zip(added, (turbine, field), strict=True):
        for machine, signal in (inputs or {}).items():
            row[:, machine] = signal(time)
    wander = np.convolve(random.standard_normal(len(time)), np.hanning(90), "same") * 1e-4
    conductance = dispatch.sum() * (1 + wander + (load(time) if load else 0))
    admittance = 1 / (1j * reactance)

    def currents(internal, drawn):
        return (internal - internal @ admittance / (admittance.sum() + drawn)) * admittance

    angle, speed, size = np.angle(emf), np.zeros(count), abs(emf)
    shaft = (emf * currents(emf, dispatch.sum()).conj()).real
    voltage, current = np.zeros((2, len(time), count), complex)
    for at in range(len(time)):
        internal = (size + added[1, at]) * np.exp(1j * angle)
        current[at] = currents(internal, conductance[at])
        voltage[at] = internal - 1j * inner * current[at]
        braking = inertia * (0.8 * damping * speed + 2.5 * speed @ inertia / inertia.sum())
        speed = speed + (shaft + added[0, at] - (internal * current[at].conj()).real - braking) / inertia / (
            RATE * steps
        )
        angle = angle + 377 * speed / (RATE * steps)
    return voltage[::steps], current[::steps]


def sine(size, hertz, start=20.0, end=np.inf):
    return lambda time: size * np.sin(2 * np.pi * hertz * (time - start)) * ((time >= start) & (time < end))


def step(size, start=30.0):
    return lambda time: size * (time >= start)


def ramp(size, start=10.0, end=50.0):
    return lambda time: size * np.clip((time - start) / (end - start), 0, 1)


def agc(size):
    """A move every 4 s, which the turbine follows within a second."""
    return lambda time: ramp(size)(time // 4 * 4 + 4 * np.minimum(time % 4, 1))


def readings(seed=0, **settings):
    """What each machine's PMU reads, by machine and quantity; and the time. The grid runs a little fast."""
    random, (voltage, current) = np.random.default_rng([seed, 1]), swing(seed, **settings)
    time = np.arange(len(voltage)) / RATE
    turn = np.exp(2j * np.pi * 0.03 * time)[:, None]
    hertz = 60 + np.gradient(np.unwrap(np.angle(voltage * turn), axis=0), time, axis=0) / (2 * np.pi)
    found = {}
    for at in range(voltage.shape[1]):
        v, i = (
            x[:, at] * turn[:, 0] * (1 + 2e-4 * random.standard_normal((len(time), 2)) @ [1, 1j])
            for x in (voltage * 12, current * 500e3 / 36)
        )
        f = hertz[:, at] + 5e-4 * random.standard_normal(len(time))
        values = abs(v).round(4), np.angle(v, True).round(3), abs(i).round(1), np.angle(i, True).round(3), f.round(4)
        found[f"G{at + 1}"] = dict(zip(PARTS, values, strict=True))
    return time.round(3), found


def wide(time, found):
    columns = {f"{name}_{PARTS[part]}": values for name, own in found.items() for part, values in own.items()}
    return pd.DataFrame({"Time": time} | columns)


def export(path, seed=0, **settings):
    wide(*readings(seed, **settings)).to_csv(path, index=False)
    return path
