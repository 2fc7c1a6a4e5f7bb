"""Measures the generator figures in docs/results-generators.md: python tests/benchmarks/generators.py"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gridwhy.grid import demo
from gridwhy.grid.calibration import calibrate
from gridwhy.grid.detect import detect, detect_as_paper
from gridwhy.grid.reading import read_run
from gridwhy.grid.simulation import GENERATORS, location_scenario, simulate
from gridwhy.grid.tasks import paper_cases, run_seeds

INDEPENDENT = Path(__file__).parents[3] / "shared" / "data" / "generator-runs"
FRESH = 50_000  # the first seed: no model has seen these runs


def paper_detector(model):
    cases = paper_cases("G1", "noise", run_seeds(FRESH, "held out"), runs=200, cases=200_000)
    for name, base in (("shipped table", model.expert), ("trained", model.base)):
        right = (base.predict(cases.inputs) >= model.threshold) == cases.targets
        print(f"Paper's detector, G1, {name}: {right.mean():.2%} of {len(cases):,} moments in 200 runs")


def location(title, judge, amplitude=1.0, fault="incipient"):
    """300 runs, of which every third is healthy."""
    exact, false_alarms, reviews, delays = [], [], [], []
    for number in range(300):
        scenario = location_scenario(FRESH + number, healthy=number % 3 == 0, amplitude=amplitude)
        detection = judge(simulate(replace(scenario, fault=fault) if scenario.faulty else scenario))
        exact.append({alarm.generator for alarm in detection.alarms} == set(scenario.faulty))
        false_alarms += [] if scenario.faulty else [bool(detection.alarms)]
        reviews.append(detection.outcome.status == "review")
        delays += [alarm.time - scenario.onset for alarm in detection.alarms if alarm.generator in scenario.faulty]
    print(
        f"{title}: exactly the faulty set in {sum(exact)} of 300, an alarm in {sum(false_alarms)} of 100 healthy runs, "
        f"median delay {np.median(delays):.2f} s, {sum(reviews)} for review"
    )


def independent(models, title, alter=lambda run: run, healthy=4):
    baseline = calibrate([alter(read_run(path)) for path in sorted((INDEPENDENT / "healthy").iterdir())[:healthy]])
    right, reviews, delays, sizes = 0, 0, [], []
    for file, truth in pd.read_csv(INDEPENDENT / "truth.csv").groupby("file"):
        detection = detect(alter(read_run(INDEPENDENT / file)), baseline, models.locator)
        faults = truth.dropna().set_index("faulty_generator")
        right += {alarm.generator for alarm in detection.alarms} == set(faults.index)
        reviews += detection.outcome.status == "review"
        for alarm in (alarm for alarm in detection.alarms if alarm.generator in faults.index):
            delays.append(alarm.time - faults.onset_s[alarm.generator])
            sizes.append(-alarm.size / faults.power_lost_mw[alarm.generator])
    print(
        f"{title}: {right} of 20 right, {reviews} for review, median delay {np.median(delays):.2f} s, "
        f"size {min(sizes):.0%} to {max(sizes):.0%} of the true loss"
    )


def thinned(step):
    def alter(run):
        generators = (replace(g, **{s: v[::step] for s, v in g.signals.items()}) for g in run.generators)
        return replace(run, time=run.time[::step], generators=tuple(generators))

    return alter


def main():
    models = demo.build()

    def locator(run):
        return detect(run, models.baseline, models.locator)

    paper_detector(demo.paper_demo())
    location("Locator", locator)
    location("Locator, a quarter of the amplitude", locator, amplitude=0.25)
    location("Locator, abrupt faults", locator, fault="abrupt")
    detectors = [demo.paper_detector(name) for name in GENERATORS]
    location("The paper's ten detectors", lambda run: detect_as_paper(run, detectors))
    if not INDEPENDENT.is_dir():
        return print("Skipped the independent runs: ../shared/data is absent")
    independent(models, "Independent runs")
    independent(models, "Independent runs, one healthy run", healthy=1)
    independent(models, "Independent runs at 10 Hz", thinned(5))
    independent(models, "Independent runs at 2 Hz", thinned(25))


if __name__ == "__main__":
    main()
