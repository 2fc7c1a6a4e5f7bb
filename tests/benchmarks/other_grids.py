"""Makes simulated PMU exports of two larger, lightly damped grids, for tests/benchmarks/pmu.py to score.

    uv run --with andes python tests/benchmarks/other_grids.py FOLDER [npcc|wecc] [SEED]

ANDES linearises its NPCC (140 buses, 48 machines) or WECC (179 buses, 29 machines) case, and the runs step that model.
A line trip is the step of injections that cancels the line's flow, and a short circuit a brief, large load.
"""

import sys
from pathlib import Path

import andes
import numpy as np
import pandas as pd
from scipy.linalg import expm
from scipy.signal import lfilter

CASES = {"npcc": "npcc/npcc.xlsx", "wecc": "wecc/wecc_full.xlsx"}
RATE, SUB_STEPS, SECONDS = 30, 2, 60
LEAST_DAMPING = 0.012
KINDS = {"quiet": 6, "step": 6, "trip": 6, "short": 6, "loss": 12, "governor": 20, "exciter": 16, "unmetered": 12}


def dense(matrix):
    full = np.zeros(matrix.size)
    np.add.at(full, (np.ravel(matrix.I), np.ravel(matrix.J)), np.ravel(matrix.V))
    return full


class Grid:
    def __init__(self, case):
        self.system = system = andes.load(andes.get_case(CASES[case]), no_output=True, default_config=True)
        system.PFlow.run()
        system.TDS.init()
        system.j_update(system.exist.pflow_tds)
        dae, bus = system.dae, system.Bus
        machines = [model for model in (system.GENROU, system.GENCLS) if model.n]
        self.ids = [idx for model in machines for idx in model.idx.v]
        self.bus = np.array([bus.idx2uid(at) for model in machines for at in model.bus.v])
        power, reactive, speed = (np.concatenate([getattr(m, n).a for m in machines]) for n in ("Pe", "Qe", "omega"))
        inertia = np.concatenate([model.M.v for model in machines])
        self.governors, self.exciters = (
            {self.ids.index(syn): at for m in group.models.values() if m.n for syn, at in zip(m.syn.v, of(m).a)}  # noqa: B905
            for group, of in (
                (system.TurbineGov, lambda m: m.pref if hasattr(m, "pref") else m.paux),
                (system.Exciter, lambda m: m.vref if hasattr(m, "vref") else m.vi),
            )
        )
        whole = np.block([[dense(dae.fx), dense(dae.fy)], [dense(dae.gx), dense(dae.gy)]])
        lags = np.concatenate([dae.Tf, np.zeros(dae.m)])
        lags[: dae.n] = np.where(lags[: dae.n] > 0, lags[: dae.n], 1e-4)  # a block with no lag gets a tiny one
        moving = lags > 0
        self.inputs = [*bus.a.a, *bus.v.a, *self.governors.values(), *self.exciters.values()]
        pushes = np.eye(len(lags))[:, dae.n + np.array(self.inputs)]
        solved = -np.linalg.solve(whole[~moving][:, ~moving], np.hstack([whole[~moving][:, moving], pushes[~moving]]))
        count = moving.sum()
        slopes = whole[moving][:, ~moving] @ solved
        slopes[:, :count] += whole[moving][:, moving]
        slopes /= lags[moving, None]
        rotors = np.cumsum(moving)[speed] - 1
        slopes = np.hstack([slopes, np.eye(count)[:, rotors] / inertia])  # each shaft's power is an input too
        # Every rotor's damping is moved alike, until the least damped swing has LEAST_DAMPING.
        for _ in range(8):
            roots = np.linalg.eigvals(slopes[:, :count])
            modes = roots[(roots.imag > 1.2) & (roots.imag < 13) & (-roots.real < 0.15 * abs(roots))]
            slopes[rotors, rotors] -= 2 * (modes.real + LEAST_DAMPING * abs(modes)).max()
        self.modes = np.sort(modes.imag / (2 * np.pi))
        print(
            "Modes' damping, %:", np.sort(-100 * modes.real / abs(modes)).round(1), "fastest growth", roots.real.max()
        )
        square = np.vstack([slopes, np.zeros((slopes.shape[1] - count, slopes.shape[1]))])
        stepped = expm(square / (RATE * SUB_STEPS))[:count]
        self.kept, self.driven = stepped[:, :count], stepped[:, count:]
        shown = np.concatenate([bus.a.a, bus.v.a, power, reactive])
        self.seen = np.hstack([solved[(np.cumsum(~moving) - 1)[dae.n + shown]], np.zeros((len(shown), len(rotors)))])
        self.rest, self.power, self.buses = dae.y[shown], dae.y[power], bus.n
        self.loads = np.zeros(bus.n)
        np.add.at(self.loads, [bus.idx2uid(at) for at in system.PQ.bus.v], np.maximum(system.PQ.p0.v, 0))
        line = system.Line
        self.ends = np.array([[bus.idx2uid(at) for at in end.v] for end in (line.bus1, line.bus2)])
        self.admittance, self.tap = 1 / (line.r.v + 1j * line.x.v), line.tap.v
        self.time = np.arange(-40 * RATE * SUB_STEPS, SECONDS * RATE * SUB_STEPS) / (RATE * SUB_STEPS)

    def blank(self):
        return np.zeros((len(self.time), self.driven.shape[1]))

    def respond(self, inputs):
        """Changes of each bus's angle and voltage, and of each machine's P and Q, in pu."""
        states = inputs @ self.driven.T
        for row in range(1, len(states)):
            states[row] += self.kept @ states[row - 1]
        frames = np.flatnonzero(self.time >= 0)[::SUB_STEPS]
        return np.hstack([states[frames], inputs[frames]]) @ self.seen.T

    def parts(self, outputs):
        return np.split(outputs, np.cumsum([self.buses, self.buses, len(self.ids)]), axis=1)

    def currents(self, voltage):
        return (voltage[:, self.ends[0]] / self.tap - voltage[:, self.ends[1]]) * self.admittance / self.tap


def background(grid, random):
    """Loads wander, and some units ramp or follow AGC, in pairs that balance."""
    inputs, time = grid.blank(), grid.time
    kept = np.exp(-1 / (RATE * SUB_STEPS * random.uniform(1, 5)))
    wander = lfilter([np.sqrt(1 - kept**2)], [1, -kept], random.standard_normal((len(time), grid.buses)), axis=0)
    inputs[:, : grid.buses] = wander * np.sqrt(grid.loads) * random.uniform(0.003, 0.012)
    for _ in range(random.integers(3)):
        begins, clock = random.uniform(0, 35), time if random.random() < 0.5 else time // 4 * 4
        move = np.clip(clock - begins, 0, random.uniform(20, 45)) * random.uniform(0.1, 0.3) / 60
        pair = random.choice(np.flatnonzero(grid.power > 2), 2, replace=False)
        inputs[:, pair - len(grid.ids)] += np.outer(move, [1, -1])
    return inputs


def event(grid, kind, random):
    """What the event adds to the outputs, and its row of the truth."""
    inputs, onset = grid.blank(), round(random.uniform(15, 30), 1)
    after, truth = grid.time >= onset, {"kind": kind, "onset_s": onset}
    angle, size = grid.parts(grid.rest[None])[:2]
    voltage = size * np.exp(1j * angle)
    if kind == "step":
        inputs[after, random.choice(np.flatnonzero(grid.loads > 2))] = random.choice([-1, 1]) * random.uniform(1, 4)
    elif kind == "trip":
        flows = (voltage[:, grid.ends[0]] * grid.currents(voltage).conj())[0].real
        line = random.choice(np.flatnonzero((abs(flows) > 2) & ~np.isin(grid.ends, grid.bus).any(axis=0)))
        inputs[np.ix_(after, grid.ends[:, line])] = np.array([-2, 2]) * np.clip(flows[line], -6, 6)
    elif kind == "short":
        at = random.choice(np.flatnonzero(grid.loads > 2))
        inputs[np.ix_(after & (grid.time < onset + 0.1), [at, grid.buses + at])] = -8, 15
    elif kind == "loss":
        unit = random.choice(np.flatnonzero(grid.power > 2))
        lost = grid.power[unit] * random.uniform(0.04, 0.1)
        inputs[:, unit - len(grid.ids)] = -lost * (1 - np.exp(-np.maximum(grid.time - onset, 0) / 0.3))
        truth |= {"generators": f"G{unit + 1}", "size": round(100 * lost, 1)}
    elif kind != "quiet":
        control = kind if kind != "unmetered" else random.choice(["governor", "exciter"])
        choices = grid.governors if control == "governor" else grid.exciters
        unit = random.choice([unit for unit in choices if grid.power[unit] > 1])
        near = random.random() < 0.6
        hertz = random.choice(grid.modes) * random.uniform(0.98, 1.02) if near else random.uniform(0.2, 2.2)
        inputs[:, grid.inputs.index(choices[unit])] = after * np.sin(2 * np.pi * hertz * (grid.time - onset))
        added = grid.respond(inputs)
        swings = [np.ptp(part[-10 * RATE :], axis=0) for part in grid.parts(added)[2:]]
        own = swings[control == "exciter"][unit]
        scale = min(grid.power[unit] * random.uniform(0.01, 0.06) / own, 1.5 / np.max(swings))
        truth |= {"generators": f"G{unit + 1}", "size": round(100 * own * scale, 1), "frequency_hz": round(hertz, 3)}
        return added * scale, truth | {"control": control, "largest_swing": f"G{swings[0].argmax() + 1}"}
    return grid.respond(inputs), truth


def export(grid, outputs, random, hidden=""):
    """Each unit's phasors and frequency, with a PMU's noise, and a few frames dropped."""
    angle, size, power, reactive = grid.parts(grid.rest + outputs)
    time = np.arange(len(angle)) / RATE
    angle = angle[:, grid.bus] + 2 * np.pi * random.uniform(-0.02, 0.02) * time[:, None]
    voltage = size[:, grid.bus] * np.exp(1j * angle)
    current = ((power + 1j * reactive) / voltage).conj()
    hertz = 60 + np.gradient(angle, time, axis=0) / (2 * np.pi) + 0.0005 * random.standard_normal(angle.shape)
    columns = {"Time": time}
    for unit in range(len(grid.ids)):
        if (name := f"G{unit + 1}") != hidden:
            for letter, label, phasor in (("V", "kV", voltage * 12), ("I", "A", current * 1e5 / 36)):
                noisy = phasor[:, unit] * (1 + 2e-4 * random.standard_normal((len(time), 2)) @ [1, 1j])
                columns |= {f"{name}_{letter}_MAG ({label})": abs(noisy)}
                columns |= {f"{name}_{letter}_ANG (deg)": np.angle(noisy, deg=True)}
            columns[f"{name}_FREQ (Hz)"] = hertz[:, unit]
    return pd.DataFrame(columns)[random.random(len(time)) > 0.003].round(4)


def main(folder, case="npcc", seed="0"):
    folder, grid, random = Path(folder), Grid(case), np.random.default_rng(int(seed))
    for part in ("healthy", "runs"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, kind in enumerate(("quiet", "quiet", "quiet", "step"), 1):
        outputs = grid.respond(background(grid, random)) + event(grid, kind, random)[0]
        export(grid, outputs, random).to_csv(folder / "healthy" / f"ref{number}.csv", index=False)
    rows = []
    for number, kind in enumerate((kind for kind, count in KINDS.items() for _ in range(count)), 1):
        added, truth = event(grid, kind, random)
        hidden = truth["generators"] if kind == "unmetered" else ""
        table = export(grid, grid.respond(background(grid, random)) + added, random, hidden)
        table.to_csv(folder / "runs" / f"run{number:02}.csv", index=False)
        healthy = {"kind": "healthy", "note": kind} if "generators" not in truth else {}
        rows.append({"file": f"run{number:02}.csv"} | truth | healthy)
        pd.DataFrame(rows).to_csv(folder / "truth.csv", index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
