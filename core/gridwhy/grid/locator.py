"""Judging each generator by its power balance against a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.grid.baseline import Baseline, Behaviour
from gridwhy.grid.dispatch import (
    FASTEST_RAMP,
    FOLLOWED,
    LASTS_S,
    LEAST_SIGMA,
    STEP_S,
    Steps,
    changes,
    find_steps,
    is_ramp,
    is_slight,
    load_of,
)
from gridwhy.grid.oscillations.result import Oscillation
from gridwhy.grid.oscillations.spectra import envelope, gain
from gridwhy.grid.quality import Inspection, when
from gridwhy.grid.residual import SMOOTHING_S, balance
from gridwhy.grid.rulebooks import allowance
from gridwhy.grid.runs import Generator, Run
from gridwhy.grid.scores import HOLD_S, USUAL_SIGMAS, GeneratorScores, score_generator
from gridwhy.grid.smoothing import NO_READING, highest, level, linger, noise, sustained
from gridwhy.grid.wording import listing
from gridwhy.rules.model import RuleModel

RECALIBRATE = "Calibrate on healthy runs of this grid, in these units, and use that baseline."
NOISIER = 2.0  # sensors this much noisier than in the healthy runs are not the ones that were calibrated
NOISE_RATE = 25  # samples a second; below it, a machine's own swings begin to pass for noise
UNLIKE = 25  # a rate or a motion this many times less than in the healthy runs hints at another unit
TURBINE_S = 8.0  # a turbine takes this long to pass on a push
UNEXPLAINED_S = 2.5  # a raised mismatch that lasts this long with no alarm needs review
WOBBLE_SIGMAS = 2.5  # an oscillation's amplitude in the balance counts as so many σ, which is below an alarm

FAR_SPEED = 0.08  # of the usual speed
FAR_SPEED_SPREADS = 300  # times its healthy spread, where it is logged as a deviation
FAR_POWER = 0.75  # of the larger of the two powers
FAR_POWER_SIGMAS = 100  # σ, where power is logged as a deviation
ONE_SIGMA = 0.68  # the share of normal values that lie within one standard deviation


def check_same_grid(run: Run, baseline: Baseline) -> list[str]:
    """Refuse a baseline that is plainly another grid's. Return the doubts about one that only partly fits."""
    pairs = [(generator, known) for generator in run.generators if (known := baseline.find(generator.name))]
    foreign = f"{run.name}: the baseline is from another grid"
    if run.from_pmus != baseline.from_pmus:
        learned = "PMU exports" if baseline.from_pmus else "rotor speeds"
        raise GridwhyError(
            f"{foreign}: it was learned from {learned}, and this run is of another kind. {RECALIBRATE}", Code.BASELINE
        )
    if not pairs:
        raise GridwhyError(
            f"{foreign}: it knows {listing(baseline.names)}, not {listing(run.names or ['only lines'])}. {RECALIBRATE}",
            Code.BASELINE,
        )
    for signal, unit in run.units.items():
        if signal != "angle" and baseline.units.get(signal, unit).casefold() != unit.casefold():
            raise GridwhyError(
                f"{foreign}: its {signal} is in {baseline.units[signal]}, not {unit}. {RECALIBRATE}", Code.BASELINE
            )
    settled = slice(min(run.samples(baseline.settling), len(run.time) - 1), None, 1 + len(run.time) // 2000)
    for signal in ("power",) if run.from_pmus else ("speed", "power"):
        far = [(g, b, usual) for g, b in pairs if _is_far(b, signal, usual := _level(getattr(g, signal)[settled]))]
        if len(far) > len(pairs) / 2 and (signal == "speed" or len(pairs) > 2):
            generator, behaviour, usual = far[0]
            raise GridwhyError(
                f"{foreign}: {generator.name}_{signal} is about {usual:.4g} here and {getattr(behaviour, signal):.4g} "
                f"there. {RECALIBRATE}",
                Code.BASELINE,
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
    if quiet and not run.simulated and not run.from_pmus:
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


def _is_far(behaviour: Behaviour, signal: str, now: float) -> bool:
    """Further than any dispatch or disturbance takes a signal."""
    usual = getattr(behaviour, signal)
    if signal == "speed":
        return abs(now - usual) > max(FAR_SPEED * abs(usual), FAR_SPEED_SPREADS * behaviour.speed_spread)
    return abs(now - usual) > max(FAR_POWER * max(abs(usual), abs(now)), FAR_POWER_SIGMAS * behaviour.spread)


@dataclass(frozen=True, eq=False)
class _Watch:
    """What is known of one generator before its rules are asked."""

    run: Run
    name: str
    model: RuleModel
    power: Array  # smoothed
    mismatch: Array
    sigma: float
    swing: Array
    skipped: Array
    load: float

    def scores(self, mismatch: Array) -> GeneratorScores:
        return score_generator(self.run, self.name, [self.swing], self.skipped, self.model, mismatch, self.sigma)


def locate(
    run: Run, found: Inspection[Generator], baseline: Baseline, model: RuleModel, oscillations: Sequence[Oscillation]
) -> tuple[GeneratorScores | None, list[str]]:
    """One generator's scores, and the reasons to doubt them."""
    generator, name = found.mended, found.mended.name
    behaviour = baseline.find(name)
    if behaviour is None:
        return None, []
    doubts = list(found.flaws)
    signals = balance(run, generator if behaviour.uses_control else replace(generator, control=None))
    mismatch = behaviour.mismatch(signals, run.rate)
    settled = run.samples(baseline.settling)
    skipped = linger(found.doubtful, run.samples(SMOOTHING_S)) | linger(run.after_gap, settled)
    skipped[: None if found.failure else settled] = True
    for one in oscillations:  # the first half cycle of forcing, and the last, pass for a step
        for edge in (one.swing.episode.start, one.swing.episode.end):
            if edge is not None and name in (one.source, *one.others):
                skipped |= (run.time > edge - STEP_S) & (run.time < edge + TURBINE_S)

    # A slower logger averages fewer readings, and a noisier sensor worse ones: either widens the healthy spread.
    widened = max(1.0, np.sqrt(max(round(baseline.rate), 1) / run.samples(1)))
    # A fast oscillation passes for noise, and a PMU's noise grows with its load: their spread is measured otherwise.
    if not (oscillations or run.from_pmus or found.failure):
        louder = {s: noise(getattr(generator, s)) / usual for s, usual in behaviour.noise.items() if usual > 0}
        signal, ratio = max(louder.items(), key=lambda item: item[1], default=("", 0.0))
        if ratio > NOISIER * max(1, NOISE_RATE / run.rate):
            doubts.append(f"{name}_{signal} is {ratio:.0f} times as noisy as in the healthy runs.")
            widened *= ratio
    sigma = float(np.hypot(behaviour.spread * widened, _wobble(run, mismatch, oscillations)))
    swing = behaviour.swing(signals, run.rate) / widened
    watch = _Watch(run, name, model, signals.power, mismatch, sigma, swing, skipped, load_of(run, generator))

    if behaviour.dispatched or (generator.setpoint is None and _ramps(watch)):
        result = _by_steps(watch, settled, behaviour.dispatched, doubts)
    else:
        result = watch.scores(mismatch)
    if not len(result.alarmed):
        doubts += _unexplained(run, result, STEP_S if result.by_steps else UNEXPLAINED_S)
    elif not behaviour.uses_control:
        doubts += _unfollowed(watch, int(result.alarmed[0, 0]))
    return result, doubts


def _ramps(watch: _Watch) -> bool:
    """Whether a generator that held its set-point in the healthy runs first leaves their range by a ramp."""
    run, judged = watch.run, np.flatnonzero(~watch.skipped)
    out = ~watch.skipped & (np.abs(watch.mismatch) > USUAL_SIGMAS * watch.sigma * allowance(watch.swing))
    raised = np.flatnonzero(sustained(out, run.samples(HOLD_S)))
    if not len(raised) or raised[0] == judged[0]:
        return False
    return is_ramp(watch.mismatch[judged], run.time[judged], int(np.searchsorted(judged, raised[0])), watch.load)


def _by_steps(watch: _Watch, settled: int, expected: bool, doubts: list[str]) -> GeneratorScores:
    """Judge only the steps that last. `expected` is whether the healthy runs were dispatched too."""
    run, steps = watch.run, find_steps(watch.mismatch, watch.run.rate, settled)
    usual, own = max(watch.sigma, LEAST_SIGMA * watch.load), level(np.abs(steps.lasting[~watch.skipped]), ONE_SIGMA)
    watch = replace(watch, sigma=max(usual, own), swing=_calmest(watch.swing, run))
    result, strayed = watch.scores(steps.lasting), not expected or own > NOISIER * usual
    if len(result.alarmed):
        slight = is_slight(steps, watch.power, watch.mismatch, run.rate, settled)
        if (inexact := sustained(slight & (result.score >= result.threshold), result.hold)).any():
            doubts.append(
                f"{watch.name}'s balance steps {when(run, inexact)}, but its power hardly does, or swings far more. "
                "The baseline's own error, or a sensor that hangs, could explain it."
            )
            watch = replace(watch, skipped=watch.skipped | inexact)
            result, strayed = watch.scores(steps.lasting), True
    fast = np.abs(changes(steps.trend, run.rate)) > STEP_S * max(FASTEST_RAMP * watch.load, watch.sigma)
    if len(result.alarmed):
        result = watch.scores(steps.held(int(result.alarmed[0, 0])))
    elif (fast := fast & ~watch.skipped).any():
        doubts.append(f"{watch.name}'s power moves faster than dispatch usually takes it {when(run, fast)}.")
    if not len(result.alarmed) and not watch.skipped[-1] and _drops_at_the_end(watch, steps):
        doubts.append(f"{watch.name}'s balance drops as the run ends, too late to see whether that lasts.")
    ramped = not expected or np.ptp(steps.trend) > USUAL_SIGMAS * watch.sigma
    return replace(result, by_steps=True, strayed=strayed, ramped=bool(ramped))


def _drops_at_the_end(watch: _Watch, steps: Steps) -> bool:
    """The smoothing has passed on only a part of such a step, so less than an alarm's worth counts."""
    return bool(steps.before[-1] - steps.rest[-1] > USUAL_SIGMAS * watch.sigma * allowance(watch.swing[-1:])[0])


def _calmest(swing: Array, run: Run) -> Array:
    """What matters to a step that lasts is the swing that lasts, and not a passing one."""
    return -highest(-swing, 0, run.samples(LASTS_S + STEP_S) - 1)


def _wobble(run: Run, mismatch: Array, oscillations: Sequence[Oscillation]) -> float:
    amplitudes = [0.0]
    for one in oscillations:
        steps = np.diff(mismatch[one.swing.episode.steady])[None]
        window = min(steps.shape[1], run.samples(max(10, 4 / one.hertz)))
        sizes = np.abs(envelope(steps, one.hertz, run.rate, window, window // 2 + 1))
        amplitudes.append(float(sizes.max() / gain(one.hertz, run.rate)))
    return sum(amplitudes) / WOBBLE_SIGMAS


def _unexplained(run: Run, result: GeneratorScores, seconds: float) -> list[str]:
    """What is odd about a generator that raises no alarm."""
    doubts, judged, (sigmas, swing) = [], np.isfinite(result.score), result.inputs.T
    if (odd := sustained(judged & (sigmas > USUAL_SIGMAS * allowance(swing)), run.samples(seconds))).any():
        doubts.append(
            f"{result.generator}'s output is off by about {np.median(sigmas[odd]):.0f} times its healthy scatter "
            f"{when(run, odd)}: no alarm, but more than is healthy."
        )
    if (wild := sustained(judged & (swing > result.model.base.attributes[1].references[-1]), result.hold)).any():
        doubts.append(
            f"{result.generator} swings up to {swing[wild].max():.0f} times as hard as in the healthy runs "
            f"{when(run, wild)}, beyond what the rules know."
        )
    return doubts


def _unfollowed(watch: _Watch, raised: int) -> list[str]:
    """A meter that hangs, with its noise still on it, leaves a mismatch whenever the grid moves."""
    reach = watch.run.samples(LASTS_S)
    around = slice(max(raised - reach, 0), raised + reach)
    if np.ptp(watch.power[around]) >= FOLLOWED * np.ptp(watch.mismatch[around]):
        return []
    return [f"{watch.name}'s power reading hardly moved as its alarm began. Check its power and speed sensors."]
