"""Learning a baseline from healthy runs, and refusing runs that are not fit for it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.grid.baseline import Baseline, Behaviour
from gridwhy.grid.quality import gap_flaws, inspect, noise
from gridwhy.grid.residual import MOTION_TERMS, SMOOTHING_S, Balance, balance
from gridwhy.grid.runs import Generator, Run, key
from gridwhy.grid.smoothing import linger
from gridwhy.progress import Progress, silent

SETTLING_S, SETTLING_AFTER_SWING_S = 2.0, 4.0
START_SWING_RATIO = 5  # speed ranges this much wider in the first seconds than later: the runs open with a swing
LEAST_S, LEAST_SAMPLES = 12.0, 40
FAULT_STEP = 8  # σ: a step this large in a healthy run's mismatch is a fault
ROUGH_RATIO = 2.5  # a mismatch this far above its sensor noise is doubted, where its peers' is not
CONTROL_TOLERANCE = 0.2
AFTER_DISPATCH_S = 10.0


def calibrate(runs: Sequence[Run], *, power_unit: str = "", progress: Progress = silent) -> Baseline:
    """Learn each generator's healthy behaviour. `power_unit` only labels sizes; nothing is converted."""
    if not runs:
        raise GridwhyError("Calibration: there are no runs. Give at least one healthy run.")
    first = runs[0]
    for run in runs:
        _check_alike(run, first)
    settling = SETTLING_AFTER_SWING_S if any(map(_opens_with_swing, runs)) else SETTLING_S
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

    behaviours = []
    for done, name in enumerate(first.names):
        progress(done / len(first.names), f"Learning {name}")
        behaviours.append(_learn(runs, name, settling))
    rate = max(run.rate for run in runs)
    return Baseline(
        generators=tuple(behaviours),
        rate=rate,
        settling=settling,
        runs=tuple(run.name for run in runs),
        seconds=seconds,
        units=first.units | ({"power": power_unit} if power_unit else {}),
        simulated=any(run.simulated for run in runs),
        doubts=_doubts(behaviours, min(run.rate for run in runs)),
    )


def _check_alike(run: Run, first: Run) -> None:
    def columns(of: Run) -> dict[str, str]:
        names = (f"{generator.name}_{signal}" for generator in of.generators for signal in generator.signals)
        return {key(name): name for name in names}

    ours, theirs = columns(run), columns(first)
    if odd := sorted((ours | theirs)[name] for name in ours.keys() ^ theirs.keys()):
        raise GridwhyError(
            f"{run.name}: header: {odd[0]} is in only one of this run and {first.name}. "
            "Give healthy runs of one grid, with the same columns."
        )
    for flaw in gap_flaws(run):
        raise GridwhyError(f"{run.name}: {flaw} Split it at the gap, or leave it out.")


def _opens_with_swing(run: Run) -> bool:
    """Compare the first second with the busiest later one, generator by generator."""
    second, rest = run.samples(1), run.samples(SETTLING_AFTER_SWING_S)
    if len(run.time) < rest + second:
        return False
    speeds = np.nan_to_num([generator.speed[: rest + 30 * second] for generator in run.generators])
    later = speeds[:, rest : rest + (speeds.shape[1] - rest) // second * second].reshape(len(speeds), -1, second)
    swings = speeds[:, :second].std(axis=1) > START_SWING_RATIO * np.median(later.std(axis=2), axis=1)
    return bool(swings.mean() >= 0.5)


@dataclass(frozen=True, eq=False)
class _Stretch:
    """The part of one healthy run that is learned from."""

    run: Run
    time: Array
    motion: Array
    power: Array  # less the set-point, where there is one


def _learn(runs: Sequence[Run], name: str, settling: float) -> Behaviour:
    generators: list[Generator] = [generator for run in runs if (generator := run.find(name))]
    constant = tuple(
        signal
        for signal in ("angle", "control")
        if signal in generators[0].signals and np.ptp(np.concatenate([g.signals[signal] for g in generators])) == 0
    )
    stretches = []
    for run, generator in zip(runs, generators, strict=True):
        for flaw in inspect(run, generator, frozenset(constant)).flaws:
            raise GridwhyError(f"{run.name}: {flaw} Calibrate on runs whose sensors all work.")
        stretches.append(_stretch(run, balance(run, generator), settling))

    motion = np.hstack([stretch.motion for stretch in stretches])
    power = np.concatenate([stretch.power for stretch in stretches])
    centre = motion.mean(axis=1)
    whitening = _whitening(motion - centre[:, None], uses_control="control" not in constant)
    basis = whitening @ (motion - centre[:, None])
    loadings = np.linalg.lstsq(basis.T, power - power.mean())[0]
    mismatch = power - power.mean() - loadings @ basis
    if not mismatch.std() > 0:
        raise GridwhyError(f"{runs[0].name}: {name}'s power never varies. Calibrate on runs with real readings.")

    # Smoothing leaves about one independent sample a second, and a fit to few of them flatters itself.
    independent = sum(len(stretch.time) / stretch.run.samples(1) for stretch in stretches)
    setpoints = [generator.setpoint.mean() for generator in generators if generator.setpoint is not None]
    setpoint = float(np.mean(setpoints)) if setpoints else None
    behaviour = Behaviour(
        name=name,
        centre=centre,
        coefficients=loadings @ whitening,
        whitening=whitening,
        power=float(power.mean()) + (setpoint or 0.0),
        setpoint=setpoint,
        spread=float(mismatch.std() * np.sqrt(1 + 2 * (MOTION_TERMS + 1) / independent)),
        speed_spread=float(motion[1].std()),
        noise={
            signal: float(np.mean([noise(generator.signals[signal]) for generator in generators]))
            for signal in ("speed", "power")
        },
        constant=constant,
    )
    _refuse_fault(name, stretches, basis, mismatch, behaviour.noise_floor(runs[0].rate))
    return behaviour


def _stretch(run: Run, signals: Balance, settling: float) -> _Stretch:
    kept = np.arange(len(run.time)) >= run.samples(settling)
    power = signals.power
    if signals.setpoint is not None:
        power = power - signals.setpoint
        # A turbine lags a new set-point: leave out what follows a move, unless it moves all the time.
        moved = np.abs(signals.setpoint - np.roll(signals.setpoint, run.samples(1))) > 0.1 * power.std()
        steady = kept & ~linger(moved & kept, run.samples(AFTER_DISPATCH_S))
        kept = steady if steady.sum() > kept.sum() / 4 else kept
    return _Stretch(run, run.time[kept], signals.motion[:, kept], power[kept])


def _whitening(centred: Array, *, uses_control: bool) -> Array:
    """Scaled term by term first, so that the units of speed and power make no difference."""
    spread = centred.std(axis=1)
    spread[-1] *= uses_control
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    variances, axes = np.linalg.eigh(np.cov(centred * scale[:, None]))
    real = variances > 1e-10
    weights = np.where(real, 1 / np.sqrt(np.where(real, variances, 1) * max(real.sum(), 1)), 0)
    return weights[:, None] * axes.T * scale


def _refuse_fault(name: str, stretches: list[_Stretch], basis: Array, mismatch: Array, floor: float) -> None:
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
        place = "from that in the other runs" if whole_run else f"at about {stretch.time[-length]:.1f} s"
        raise GridwhyError(
            f"{stretch.run.name}: {name}'s power balance shifts by {abs(solution[-1]):.3g} {place}, like a fault or a "
            f"new set-point. Leave this run out, or log {name}_setpoint."
        )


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
