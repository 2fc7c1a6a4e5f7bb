"""Judging each generator by its power balance against a baseline."""

from dataclasses import replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.grid.baseline import Baseline, Behaviour
from gridwhy.grid.quality import NO_READING, inspect, noise, when
from gridwhy.grid.residual import SMOOTHING_S, balance
from gridwhy.grid.rulebooks import allowance
from gridwhy.grid.runs import Generator, Run
from gridwhy.grid.scores import USUAL_SIGMAS, GeneratorScores, score_generator
from gridwhy.grid.smoothing import linger, sustained
from gridwhy.grid.wording import listing
from gridwhy.rules.model import RuleModel

RECALIBRATE = "Calibrate on healthy runs of this grid, in these units, and use that baseline."
NOISIER = 2.0  # sensors this much noisier than in the healthy runs are not the ones that were calibrated
NOISE_RATE = 25  # samples a second; below it, a machine's own swings begin to pass for noise
UNLIKE = 25  # a rate or a motion this many times less than in the healthy runs hints at another unit
UNEXPLAINED_S = 2.5


def check_same_grid(run: Run, baseline: Baseline) -> list[str]:
    """Refuse a baseline that is plainly another grid's. Return the doubts about one that only partly fits."""
    pairs = [(generator, known) for generator in run.generators if (known := baseline.find(generator.name))]
    foreign = f"{run.name}: the baseline is from another grid"
    if not pairs:
        raise GridwhyError(f"{foreign}: it knows {listing(baseline.names)}, not {listing(run.names)}. {RECALIBRATE}")
    for signal, unit in run.units.items():
        if signal != "angle" and baseline.units.get(signal, unit).casefold() != unit.casefold():
            raise GridwhyError(f"{foreign}: its {signal} is in {baseline.units[signal]}, not {unit}. {RECALIBRATE}")
    settled = slice(min(run.samples(baseline.settling), len(run.time) - 1), None, 1 + len(run.time) // 2000)
    for signal in ("speed", "power"):
        far = [(g, b, level) for g, b in pairs if _is_far(b, signal, level := _level(getattr(g, signal)[settled]))]
        if len(far) > len(pairs) / 2 and (signal == "speed" or len(pairs) > 2):
            generator, behaviour, level = far[0]
            raise GridwhyError(
                f"{foreign}: {generator.name}_{signal} is about {level:.4g} here and {getattr(behaviour, signal):.4g} "
                f"there. {RECALIBRATE}"
            )
    for generator, behaviour in pairs:
        if behaviour.uses_control and generator.control is None:
            raise GridwhyError(
                f"{run.name}: header: no column {generator.name}_control, which the baseline needs. "
                "Add it, or calibrate on runs without it."
            )

    doubts = list(baseline.doubts)
    if unknown := [name for name in run.names if not baseline.find(name)]:
        doubts.append(f"The baseline does not know {listing(unknown)}: not checked.")
    if absent := [name for name in baseline.names if not run.find(name)]:
        doubts.append(f"The run has no columns for {listing(absent)}, which the baseline has: not checked.")
    if lost := [f"{g.name}_setpoint" for g, b in pairs if b.setpoint is not None and g.setpoint is None]:
        doubts.append(f"The run lacks {listing(lost)}, so a new set-point can't be told from a fault.")
    if baseline.rate > UNLIKE * run.rate:
        doubts.append(
            f"The run has {run.rate:.3g} samples a second and the baseline {baseline.rate:.3g}. Is time in seconds?"
        )
    quiet = [g.name for g, b in pairs if UNLIKE * _variation(g.speed[settled]) < b.speed_spread]
    if quiet and not run.simulated:
        doubts.append(
            f"The speed of {listing(quiet)} hardly moves, compared with the baseline. Is it in the same unit?"
        )
    return doubts


def _level(values: Array) -> float:
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else np.nan


def _variation(values: Array) -> float:
    """NaN where a reading is missing or wild, which has its own reason."""
    return float(np.where(np.abs(values) < NO_READING, values, np.nan).std())


def _is_far(behaviour: Behaviour, signal: str, level: float) -> bool:
    """Further than any dispatch or disturbance takes a signal."""
    usual = getattr(behaviour, signal)
    if signal == "speed":
        return abs(level - usual) > max(0.08 * abs(usual), 300 * behaviour.speed_spread)
    return abs(level - usual) > max(0.75 * max(abs(usual), abs(level)), 100 * behaviour.spread)


def locate(
    run: Run, generator: Generator, baseline: Baseline, model: RuleModel
) -> tuple[GeneratorScores | None, list[str]]:
    """One generator's scores, and the reasons to doubt them."""
    behaviour = baseline.find(generator.name)
    if behaviour is None:
        return None, []
    found = inspect(run, generator, frozenset(behaviour.constant))
    doubts = list(found.flaws)
    signals = balance(run, found.mended if behaviour.uses_control else replace(found.mended, control=None))
    mismatch = behaviour.mismatch(signals, run.rate)

    # A slower logger averages fewer readings, and a noisier sensor worse ones: either widens the healthy spread.
    slower = max(1.0, np.sqrt(max(round(baseline.rate), 1) / run.samples(1)))
    louder = {s: noise(getattr(found.mended, s)) / usual for s, usual in behaviour.noise.items() if usual > 0}
    signal, ratio = max(louder.items(), key=lambda item: item[1], default=("", 0.0))
    noisier = ratio if ratio > NOISIER * max(1, NOISE_RATE / run.rate) else 1.0
    if noisier > 1:
        doubts.append(f"{generator.name}_{signal} is {ratio:.0f} times as noisy as in the healthy runs.")
    sigma = float(behaviour.spread * slower * noisier)

    skipped = linger(found.doubtful, run.samples(SMOOTHING_S)) | linger(run.after_gap, run.samples(baseline.settling))
    skipped[: run.samples(baseline.settling)] = True
    inputs = np.column_stack([np.abs(mismatch) / sigma, behaviour.swing(signals) / slower / noisier])
    result = score_generator(run, generator.name, inputs, skipped, model, mismatch, sigma)

    if not len(result.alarmed):
        sigmas, swing = inputs.T
        if (odd := sustained(~skipped & (sigmas > USUAL_SIGMAS * allowance(swing)), run.samples(UNEXPLAINED_S))).any():
            doubts.append(
                f"{generator.name}'s mismatch stays near {np.median(sigmas[odd]):.0f} σ {when(run, odd)}: "
                "no alarm, but more than is healthy."
            )
        if (wild := sustained(~skipped & (swing > model.base.attributes[1].references[-1]), result.hold)).any():
            doubts.append(
                f"{generator.name} swings up to {swing[wild].max():.0f} times as hard as in the healthy runs "
                f"{when(run, wild)}, beyond what the rules know."
            )
    return result, doubts
