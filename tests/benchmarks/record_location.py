"""Distance and events against the answers in ../shared/data: python tests/benchmarks/record_location.py [--misses]

They were designed on the development part. `--part aside` scores the rest, and `--part whole` both.
`--simulated COUNT` scores that many random networks of each kind from gridwhy's own simulator instead.
"""

import argparse
import sys
import time
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from record_analysis import FEEDERS, REAL, analysed

from gridwhy.analysis import analyse
from gridwhy.analysis.events import group, link, signature
from gridwhy.analysis.recurrence import recurrences
from gridwhy.analysis.two_ended import locate_from_both_ends

sys.path.append(str(Path(__file__).parents[1]))
from random_networks import distribution, transmission

RECURRING = "tree-contact"


def distances(title, rows, misses):
    """Each row is a name, the true kilometres, the line's length and a Location. No answer counts as a miss."""
    if not rows:
        return
    errors = np.array([np.inf if found.km is None else abs(found.km - km) for _, km, _, found in rows])
    shares = errors / [length for _, _, length, _ in rows]
    held = [bool(found.range_km) and found.range_km[0] <= km <= found.range_km[1] for _, km, _, found in rows]
    widths = [np.ptp(found.range_share) / 2 for *_, found in rows if found.range_share]
    print(f"  {title}, {len(rows)} records, {np.isinf(errors).sum()} with no answer")
    print(f"    within 2% of the line {np.mean(shares <= 0.02):.1%}; median error {np.median(shares):.2%}", end="")
    print(f", {np.median(errors):.2f} km; the range holds {np.mean(held):.1%}, at a median ±{np.median(widths):.1%}")
    methods = {}
    for _, km, length, found in rows:
        for method in found.methods:
            methods.setdefault(method.name, []).append(abs(method.share - km / length))
    print("    medians:", "; ".join(f"{name} {np.median(own):.2%} ({len(own)})" for name, own in methods.items()))
    for (name, km, _, found), share, holds in zip(rows, shares, held, strict=True):
        if misses and (share > 0.02 or not holds):
            print(f"      {name}: {km:.2f} km; {found.words or 'no answer'}. {found.reason}")


def pairs(title, signatures, truth, misses):
    events = group(signatures)
    every = [(a, b, truth[a] == truth[b], events[a] == events[b]) for a, b in combinations(signatures, 2)]
    found = sum(true and joined for _, _, true, joined in every)
    false = sum(joined and not true for _, _, true, joined in every)
    print(f"  {title}: {found} of {sum(true for _, _, true, _ in every)} true pairs joined, {false} false joins")
    for a, b, true, joined in every:
        if misses and true != joined:
            print(f"      {a} and {b}: {link(signatures[a], signatures[b]) or ('apart' if true else 'through others')}")
    return events


def restamped(signatures):
    """The hardest case for false joins: every record starts at the same instant."""
    return {name: replace(each, started=1.7e9) for name, each in signatures.items()}


def both_ends(signatures, events):
    members = {}
    for name, event in events.items():
        members.setdefault(event, {})[name] = signatures[name]
    return {name: found for own in members.values() for name, found in locate_from_both_ends(own).items()}


def report(data, part, misses):
    print(f"\n{data.name}, {part}")
    scored = {each.path.name: each for each in analysed(data, part, register=True) if each.analysis}
    signatures = {name: signature(each.analysis) for name, each in scored.items()}
    known = [
        (name, float(each.truth["distance_km"]), each.analysis.line.length_km if each.analysis.line else 1.0)
        for name, each in scored.items()
        if each.truth["distance_km"] and (data is REAL or each.truth["current_a"])
    ]
    distances("From one end", [(*row, scored[row[0]].analysis.location) for row in known], misses)
    truth = {name: each.truth.get("event", name) for name, each in scored.items()}
    counted = {name: each for name, each in signatures.items() if not truth[name].startswith(RECURRING)}
    events = pairs("Events", counted, truth, misses)
    if data is FEEDERS:
        pairs("Events, with one time stamp on every record", restamped(counted), truth, misses)
        return
    located = both_ends(counted, events)
    distances("From both ends", [(*row, located[row[0]]) for row in known if row[0] in located], misses)
    for name, each in scored.items():
        if misses and each.truth["relay_km"]:
            both = located[name].words if name in located else "none"
            print(
                f"      {name}: relay {each.truth['relay_km']}; {each.analysis.location.words or 'none'}; both: {both}"
            )
    for run in recurrences(signatures, group(signatures)):
        print(f"  Early warning, {run.level.words}: {run.sentence}")


def simulated(count, misses):
    for make in (distribution, transmission):
        print(f"\nsimulated {make.__name__}, {count} networks")
        rows, signatures, truth = [], {}, {}
        for seed in range(1000, 1000 + count):
            case = make(seed)
            incident, started = case.simulation.incident, str(np.datetime64("2026-01-01T06:00") + 7 * seed)
            other = {"far_end": True} if make is transmission else {"bay": "" if case.recorder.bay else "F1"}
            clock = np.random.default_rng(seed).choice([0, 0, 3.3, -3600, 10_812])
            views = {f"{seed}": case.recording(started), f"{seed}b": case.recording(started, clock=clock, **other)}
            analyses = {name: analyse(recording, case.register) for name, recording in views.items()}
            signatures |= {name: signature(each) for name, each in analyses.items()}
            truth |= dict.fromkeys(views, seed)
            if case.truth.get("distance_km") and incident.protection:
                length = case.simulation.network.feeder(incident.feeder).length_km
                rows.append((f"{seed}", incident.km, length, analyses[f"{seed}"].location))
        distances("From one end", rows, misses)
        located = both_ends(signatures, pairs("Events", signatures, truth, misses))
        distances("From both ends", [(*row[:3], located[row[0]]) for row in rows if row[0] in located], misses)
        pairs("With one time stamp on every record", restamped(signatures), truth, misses)
    speed(list(signatures.values()))


def speed(signatures):
    for title, apart in (("an hour apart", 3607.0), ("a second apart", 1.0), ("with one time stamp", 0.0)):
        many = {at: replace(signatures[at % len(signatures)], started=1.7e9 + at // 2 * apart) for at in range(10_000)}
        start = time.process_time()
        recurrences(many, group(many))
        print(f"Grouping 10,000 records {title}: {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("development", "aside", "whole"), default="development")
    parser.add_argument("--misses", action="store_true", help="list each wrong answer")
    parser.add_argument("--simulated", type=int, metavar="COUNT")
    options = parser.parse_args()
    if options.simulated:
        simulated(options.simulated, options.misses)
    else:
        for data in (FEEDERS, REAL):
            report(data, options.part, options.misses)
