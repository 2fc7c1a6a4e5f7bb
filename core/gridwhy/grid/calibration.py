"""Learning a baseline from healthy runs, and refusing runs that are not fit for it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.grid.baseline import Baseline, Behaviour
from gridwhy.grid.dispatch import STEP_S, changes, find_steps, is_slight, load_of
from gridwhy.grid.oscillations import wording
from gridwhy.grid.oscillations.survey import MOST_MISSING, survey
from gridwhy.grid.quality import Inspection, gap_flaws, inspect_all, opens_with_swing
from gridwhy.grid.residual import SMOOTHING_S, balance
from gridwhy.grid.runs import Generator, Run, key
from gridwhy.grid.smoothing import level, linger, noise
from gridwhy.progress import Progress, silent

SETTLING_S, SETTLING_AFTER_SWING_S = 2.0, 4.0
LEAST_S, LEAST_SAMPLES = 12.0, 40
FAULT_STEP = 8  # σ: a step this large in a healthy run's mismatch is a fault
ROUGH_RATIO = 2.5  # a mismatch this far above its sensor noise is doubted, where its peers' is not
CONTROL_TOLERANCE = 0.2  # of the control signal: how near all of it, or none, must reach the power
AFTER_DISPATCH_S = 10.0  # left out after a new set-point, while the turbine follows it
SURE_LOSS = 0.025  # of a unit's load: a smaller step under dispatch may be the fit's own error in a disturbance
MOVED_RATIO = 1.5  # a balance whose level spreads this much wider than its steps do was moved by dispatch
NORMAL_QUANTILE = 1.28  # standard deviations within which eight in ten normal values lie
SETPOINT_MOVES = 0.1  # of the power's spread, in a second


def calibrate(runs: Sequence[Run], *, power_unit: str = "", progress: Progress = silent) -> Baseline:
    """Learn each generator's healthy behaviour. `power_unit` only labels sizes; nothing is converted."""
    if not runs:
        raise GridwhyError("Calibration: there are no runs. Give at least one healthy run.")
    first = runs[0]
    if not first.generators:
        raise GridwhyError(f"{first.name}: it measures lines, but no generator. Map a generator's columns as one.")
    for run in runs:
        _check_alike(run, first)
    settling = SETTLING_AFTER_SWING_S if any(map(opens_with_swing, runs)) else SETTLING_S
    for run in runs:
        if run.duration < settling + SMOOTHING_S:
            raise GridwhyError(
                f"{run.name}: it lasts {run.duration:.3g} s, and the first {settling:g} s only settle the filters. "
                "Leave it out, or export a longer run."
            )
    seconds = sum(run.duration - settling for run in runs)
    if seconds < LEAST_S or sum(len(run.time) - run.samples(settling) for run in runs) < LEAST_SAMPLES:
        raise GridwhyError(
            f"{first.name}: too short to calibrate on, with {seconds:.3g} s after settling. "
            f"Give at least {LEAST_S:g} s and {LEAST_SAMPLES} samples; two minutes with load changes is better."
        )

    constant = {name: _constant(runs, name) for name in first.names}
    checked = [(run, _check_healthy(run, constant)) for run in runs]
    stretches = {name: [_stretch(run, found[key(name)], settling) for run, found in checked] for name in first.names}
    dispatched = first.from_pmus or _is_dispatched(list(stretches.values()))
    behaviours = []
    for done, name in enumerate(first.names):
        progress(done / len(first.names), f"Learning {name}")
        behaviours.append(_learn(stretches.pop(name), constant[name], dispatched))
    rate = max(run.rate for run in runs)
    return Baseline(
        generators=tuple(behaviours),
        rate=rate,
        settling=settling,
        runs=tuple(run.name for run in runs),
        seconds=seconds,
        units=first.units | ({"power": power_unit} if power_unit else {}),
        simulated=any(run.simulated for run in runs),
        doubts=() if dispatched else _doubts(behaviours, min(run.rate for run in runs)),
        from_pmus=first.from_pmus,
    )


def _check_alike(run: Run, first: Run) -> None:
    def columns(of: Run) -> dict[str, str]:
        names = (f"{generator.name}_{signal}" for generator in of.generators for signal in generator.signals)
        return {key(name): name for name in names}

    if run.from_pmus != first.from_pmus:
        raise GridwhyError(f"{run.name}: only one of it and {first.name} is a PMU export. Give runs of one kind.")
    ours, theirs = columns(run), columns(first)
    if odd := sorted((ours | theirs)[name] for name in ours.keys() ^ theirs.keys()):
        raise GridwhyError(
            f"{run.name}: header: {odd[0]} is in only one of this run and {first.name}. "
            "Give healthy runs of one grid, with the same columns."
        )
    for flaw in gap_flaws(run):
        raise GridwhyError(f"{run.name}: {flaw} Split it at the gap, or leave it out.")


def _constant(runs: Sequence[Run], name: str) -> frozenset[str]:
    logged = [generator.signals for run in runs if (generator := run.find(name))]
    signals = logged[0].keys() & {"angle", "control"}
    return frozenset(signal for signal in signals if np.ptp(np.concatenate([one[signal] for one in logged])) == 0)


def _check_healthy(run: Run, constant: dict[str, frozenset[str]]) -> dict[str, Inspection[Generator]]:
    """Sensors first, then oscillations. A PMU may miss a few seconds, which are then left out."""
    by_key = {key(name): signals for name, signals in constant.items()}
    inspected = inspect_all(run, {name: by_key[key(name)] for name in run.names})
    for name in run.names:
        found = inspected[name]
        blank = all(" has no reading " in flaw for flaw in found.flaws) and found.doubtful.mean() <= MOST_MISSING
        for flaw in () if run.from_pmus and blank else found.flaws:
            raise GridwhyError(
                f"{run.name}: {flaw.partition(' Check that')[0]} Calibrate on runs whose sensors all work."
            )
    for one in survey(run, inspected).oscillations:
        if one.unit and not one.doubts:
            raise GridwhyError(f"{run.name}: it holds a {wording.verdict([one])}. Calibrate on runs without one.")
    return {key(name): inspected[name] for name in run.names}


@dataclass(frozen=True, eq=False)
class _Stretch:
    """The part of one healthy run that is learned from."""

    run: Run
    generator: Generator
    time: Array
    motion: Array
    power: Array  # less the set-point, where there is one


@dataclass(frozen=True, eq=False)
class _Fit:
    whitening: Array
    basis: Array  # the whitened motion
    coefficients: Array
    mismatch: Array


def _fit(stretches: Sequence[_Stretch], *, on_steps: bool, uses_control: bool = True) -> _Fit:
    """On steps, the levels and ramps of dispatch drop out."""

    def part(stretch: _Stretch, values: Array) -> Array:
        return changes(values, stretch.run.rate)[..., stretch.run.samples(STEP_S) // 2 :] if on_steps else values

    motion = np.hstack([part(stretch, stretch.motion) for stretch in stretches])
    power = np.concatenate([part(stretch, stretch.power) for stretch in stretches])
    motion, power = motion - motion.mean(axis=1, keepdims=True), power - power.mean()
    whitening = _whitening(motion, uses_control=uses_control)
    basis = whitening @ motion
    loadings = np.linalg.lstsq(basis.T, power)[0]
    return _Fit(whitening, basis, loadings @ whitening, power - loadings @ basis)


def _is_dispatched(units: Sequence[Sequence[_Stretch]]) -> bool:
    """Dispatch ramps a unit, or moves power between units from run to run. One that alone stands apart is suspect."""
    ramped = shifted = 0
    for stretches in units:
        if stretches[0].generator.setpoint is not None:
            continue
        steps = _fit(stretches, on_steps=True)
        usual = MOVED_RATIO * steps.mismatch.std()
        if _fit(stretches, on_steps=False).mismatch.std() > usual:
            within = [one.power - steps.coefficients @ one.motion for one in stretches]
            ramped += np.concatenate([values - values.mean() for values in within]).std() > usual / 2
            shifted += 1
    return ramped > 0 or shifted > 1


def _learn(stretches: list[_Stretch], constant: frozenset[str], dispatched: bool) -> Behaviour:
    generators, run = [stretch.generator for stretch in stretches], stretches[0].run
    name, dispatched = generators[0].name, dispatched and generators[0].setpoint is None
    fit = _fit(stretches, on_steps=dispatched, uses_control="control" not in constant)
    if not fit.mismatch.std() > 0:
        raise GridwhyError(f"{run.name}: {name}'s power never varies. Calibrate on runs with real readings.")

    motion = np.hstack([stretch.motion for stretch in stretches])
    # Smoothing leaves about one independent sample a second, and a fit to few of them flatters itself.
    independent = sum(len(stretch.time) / stretch.run.samples(1) for stretch in stretches)
    setpoints = [generator.setpoint.mean() for generator in generators if generator.setpoint is not None]
    setpoint = float(np.mean(setpoints)) if setpoints else None
    spread = _step_spread(stretches, fit) if dispatched else fit.mismatch.std()
    behaviour = Behaviour(
        name=name,
        centre=motion.mean(axis=1),
        coefficients=fit.coefficients,
        whitening=fit.whitening,
        power=float(np.concatenate([stretch.power for stretch in stretches]).mean()) + (setpoint or 0.0),
        setpoint=setpoint,
        spread=float(spread * np.sqrt(1 + 2 * (len(motion) + 1) / independent)),
        speed_spread=float(motion[1].std()),
        noise={
            signal: float(np.mean([noise(generator.signals[signal]) for generator in generators]))
            for signal in ("speed", "power")
        },
        constant=tuple(sorted(constant)),
        dispatched=dispatched,
    )
    if not dispatched:
        _refuse_fault(stretches, fit.basis, fit.mismatch, behaviour.noise_floor(run.rate))
    return behaviour


def _step_spread(stretches: Sequence[_Stretch], fit: _Fit) -> float:
    """The usual size of a lasting step in the balance. One far larger is a fault, and is refused."""
    balances = [one.power - fit.coefficients @ one.motion for one in stretches]
    found = [find_steps(values, one.run.rate, 0) for values, one in zip(balances, stretches, strict=True)]
    lasting = np.concatenate([steps.lasting for steps in found])
    usual = level(np.abs(lasting), 0.8) / NORMAL_QUANTILE  # a fault does not widen this
    for stretch, values, steps in zip(stretches, balances, found, strict=True):
        sizes = np.abs(steps.lasting) * ~is_slight(steps, stretch.power, values, stretch.run.rate, 0)
        least = max(FAULT_STEP * usual, SURE_LOSS * load_of(stretch.run, stretch.generator))
        if sizes.max() > least:
            begins = stretch.time[np.argmax(sizes > sizes.max() / 2)] - SMOOTHING_S / 2
            raise _shifted(stretch, sizes.max(), f"at about {stretch.run.at(begins)}")
    return float(lasting.std())


def _shifted(stretch: _Stretch, size: float, place: str) -> GridwhyError:
    name = stretch.generator.name
    return GridwhyError(
        f"{stretch.run.name}: {name}'s power balance shifts by {size:.3g} {place}, like a fault or a new set-point. "
        f"Leave this run out, or log {name}_setpoint."
    )


def _stretch(run: Run, found: Inspection[Generator], settling: float) -> _Stretch:
    generator = found.mended
    signals = balance(run, generator)
    kept = np.arange(len(run.time)) >= run.samples(settling)
    kept &= ~linger(found.doubtful, run.samples(SMOOTHING_S))
    power = signals.power
    if signals.setpoint is not None:
        power = power - signals.setpoint
        # A turbine lags a new set-point: leave out what follows a move, unless it moves all the time.
        moved = np.abs(signals.setpoint - np.roll(signals.setpoint, run.samples(1))) > SETPOINT_MOVES * power.std()
        steady = kept & ~linger(moved & kept, run.samples(AFTER_DISPATCH_S))
        kept = steady if steady.sum() > kept.sum() / 4 else kept
    return _Stretch(run, generator, run.time[kept], signals.motion[:, kept], power[kept])


def _whitening(centred: Array, *, uses_control: bool) -> Array:
    """Scaled term by term first, so that the units of speed and power make no difference."""
    spread = centred.std(axis=1)
    spread[-1] *= uses_control
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    variances, axes = np.linalg.eigh(np.cov(centred * scale[:, None]))
    real = variances > 1e-10
    weights = np.where(real, 1 / np.sqrt(np.where(real, variances, 1) * max(real.sum(), 1)), 0)
    return weights[:, None] * axes.T * scale


def _refuse_fault(stretches: list[_Stretch], basis: Array, mismatch: Array, floor: float) -> None:
    """Find the lasting step that best explains what the fit left over. In healthy runs it is within the noise."""
    terms = np.vstack([basis, np.ones(len(mismatch))])
    lengths = np.linalg.norm(terms, axis=1, keepdims=True)
    terms = terms / np.where(lengths > 0, lengths, 1)  # orthonormal, as the basis is whitened and centred
    ends = np.cumsum([len(stretch.time) for stretch in stretches])
    best = (0.0, 0, 0)
    for which, (stretch, end) in enumerate(zip(stretches, ends, strict=True)):
        own = slice(end - len(stretch.time), end)
        left_over = np.cumsum(mismatch[own][::-1])
        novelty = np.arange(1, len(left_over) + 1) - (np.cumsum(terms[:, own][:, ::-1], axis=1) ** 2).sum(axis=0)
        gain = left_over**2 / np.maximum(novelty, 1)
        best = max(best, (float(gain.max()), which, int(gain.argmax()) + 1))

    explained, which, length = best
    stretch, end = stretches[which], ends[which]
    position = np.arange(len(mismatch))
    step = (position >= end - length) & (position < end)
    whole_run = length > len(stretch.time) - stretch.run.samples(SMOOTHING_S)
    clear = whole_run | (np.abs(position - (end - length)) > stretch.run.samples(SMOOTHING_S / 2))
    if not (step & clear).any() or not (before := ~step & clear).any():
        return
    design = np.vstack([terms, step]).T
    solution = np.linalg.lstsq(design[clear], mismatch[clear])[0]
    spread = max((mismatch - design @ solution)[before].std(), floor)
    # The step must be large, and well established: one that the other terms can mimic is large by chance.
    if min(abs(solution[-1]), np.sqrt(explained / stretch.run.samples(1))) > FAULT_STEP * spread:
        place = "from that in the other runs" if whole_run else f"at about {stretch.run.at(stretch.time[-length])}"
        raise _shifted(stretch, abs(solution[-1]), place)


def _doubts(behaviours: list[Behaviour], rate: float) -> tuple[str, ...]:
    """A fault that lasts all through the healthy runs makes no step. It shows only against the other generators.

    Its balance is rougher than its sensors' noise, or its control is spent on the fault and never reaches its power.
    """
    rough = np.array([one.spread / (one.noise_floor(rate) or one.spread) for one in behaviours])
    usual = max(1.0, float(np.quantile(rough, 0.5, method="lower")))
    odd = rough > ROUGH_RATIO * usual**2  # the less that noise explains, the more healthy machines differ
    reach = np.array([one.coefficients[-1] if one.uses_control else np.nan for one in behaviours])
    if (np.abs(reach - 1) < CONTROL_TOLERANCE).mean() > 0.5:  # control is logged in the unit of power
        odd |= reach < CONTROL_TOLERANCE
    return tuple(
        f"{one.name}'s power balance in the healthy runs was unlike the others': it may have been faulty then."
        for one, is_odd in zip(behaviours, odd, strict=True)
        if is_odd
    )
