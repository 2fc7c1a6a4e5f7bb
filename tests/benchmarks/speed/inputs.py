"""Seeded inputs. Those that take long to write are kept in the cache folder."""

import shutil
from dataclasses import replace
from functools import wraps
from math import prod

import numpy as np
import orjson
from bench import CACHE

from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.files.waveforms import Channel
from gridwhy.grid.tasks import paper_task
from gridwhy.lines.features import examples
from gridwhy.lines.features.window import fit_framing
from gridwhy.lines.recipes import PAPER
from gridwhy.lines.simulate import simulate, stream
from gridwhy.lines.sources.common import fit_scaler
from gridwhy.lines.sources.folds import grouped_folds
from gridwhy.records.recording import Recording
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.base import RuleBase
from gridwhy.rules.expert_table.writing import to_table
from gridwhy.rules.model import RuleModel

FAULTY = "U7"  # in a long run


def kept(write):
    """`write(folder, *arguments)` becomes a function of the arguments that returns the folder."""

    @wraps(write)
    def folder_of(*arguments):
        folder = CACHE / "inputs" / "-".join(map(str, (write.__name__, *arguments)))
        if not folder.exists():
            draft = folder.with_name(f"{folder.name} draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            write(draft, *arguments)
            draft.rename(folder)
        return folder

    return folder_of


def _write_csv(path, columns):
    rows = np.column_stack(list(columns.values())).round(5)
    body = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].replace(b"],[", b"\n")
    path.write_bytes(",".join(columns).encode() + b"\n" + body + b"\n")


def _write_rules(folder, model, **arrays):
    """As an expert table for gridwhy, and as arrays for the peer."""
    (folder / "rules.csv").write_bytes(to_table(model))
    parts = ("shape", "references", "utilities", "beliefs", "rule_weights", "attribute_weights")
    np.savez(folder / "arrays.npz", **{name: getattr(model.base, name) for name in parts}, **arrays)


@kept
def scoring(folder, seed, count, *shape):
    random = np.random.default_rng(seed)
    attributes = tuple(Attribute(f"x{number}", tuple(range(size))) for number, size in enumerate(shape))
    beliefs = random.multinomial(100, [0.2] * 5, prod(shape)) / 100
    weights = random.uniform(0.5, 1, prod(shape)).round(2)
    base = RuleBase(attributes, tuple("ABCDE"), (0, 0.25, 0.5, 0.75, 1), beliefs, weights)
    rows = random.uniform(0, np.array(shape) - 1, (count, len(shape))).round(5)
    _write_rules(folder, RuleModel(base, base), inputs=rows)
    _write_csv(folder / "rows.csv", {one.name: column for one, column in zip(attributes, rows.T, strict=True)})


def detector_cases(bench, generator):
    """The paper's task, with load changes, for a generator other than the demo's: 30 rules and 800 cases."""
    folder, task = bench.folder(), paper_task(generator, "loads", bench.seed)
    cases, held_out = task.training, task.held_out
    arrays = {"inputs": cases.inputs, "targets": cases.targets}
    _write_rules(folder, task.table, **arrays, held_out_inputs=held_out.inputs, held_out_targets=held_out.targets)
    names = [attribute.name for attribute in task.table.base.attributes]
    _write_csv(folder / "cases.csv", {**dict(zip(names, cases.inputs.T, strict=True)), "target": cases.targets})
    return folder


@kept
def masses(folder, seed, count):
    np.savez(folder / "arrays.npz", sources=np.random.default_rng(seed).dirichlet(np.ones(5), (2, count)))


def paper_features(bench):
    """The line paper's features of 170 records to train on and 1,000 to test with: for the SVM, and for the DBN."""
    folder = bench.folder()
    records, names, groups = examples.prepare(*simulate(1170, bench.seed), None)
    views = examples.extract(records, names, groups, fit_framing(records, PAPER.lanes), PAPER).views
    classes = np.unique(names, return_inverse=True)[1]
    spectra, labels, fold_of, scaled = views["spectrum"][:170], classes[:170], np.zeros(170, int), []
    for fold, (train, test) in enumerate(grouped_folds(labels, groups[:170], 10, bench.seed)):
        fold_of[test] = fold
        scaled.append(fit_scaler(spectra[train], labels[train])(spectra))
    np.savez(folder / "svm.npz", features=spectra, labels=labels, fold_of=fold_of, scaled=scaled)
    tests = {"test_features": views["tiles"][170:], "test_labels": classes[170:]}
    np.savez(folder / "dbn.npz", features=views["tiles"][:170], labels=labels, **tests)
    return folder


@kept
def records(folder, seed, count):
    """COMTRADE records with their labels, as a folder and as an archive."""
    inside, lines = folder / "records", ["file,label"]
    inside.mkdir()
    for recording, label in stream(count, seed):
        write_comtrade(recording, inside / f"{recording.name}.cfg")
        lines.append(f"{recording.name}.cfg,{label}")
    (inside / "labels.csv").write_text("\n".join(lines))
    shutil.make_archive(inside, "zip", inside)


@kept
def generator_runs(folder, seed, seconds):
    """Fifty machines that obey the swing equation, at 50 Hz: a healthy run, and one in which FAULTY loses 40 MW."""
    from scipy.signal import lfilter

    random, step = np.random.default_rng(seed), 0.02
    machines = random.uniform((20, 20, 200), (60, 60, 900), (50, 3))
    for name, length in (("healthy", 120), ("run", seconds)):
        time = np.arange(round(length / step)) * step
        columns = {"time": time}
        for number, (inertia, damping, rated) in enumerate(machines, start=1):
            load = lfilter([0.02], [1, -1.9, 0.9025], random.normal(0, 5, len(time)))
            lost = 40.0 * (time > length / 2) * (name == "run" and f"U{number}" == FAULTY)
            speed = lfilter([step / inertia], [1, step * damping / inertia - 1], -load - lost)
            true = {"angle": lfilter([step], [1, -0.999], speed), "speed": 50 + speed, "power": rated + load}
            for (signal, values), noise in zip(true.items(), (0.002, 0.001, 1.0), strict=True):
                columns[f"U{number}_{signal}"] = values + random.normal(0, noise, len(time))
        _write_csv(folder / f"{name}.csv", columns)


@kept
def wide_record(folder, seed, samples):
    """One bay's eight channels with a ground fault half way, and 92 others, at 10 kHz."""
    random, angle = np.random.default_rng(seed), 2 * np.pi * 50 * np.arange(samples) / 10_000
    fault = np.arange(samples) > samples // 2
    waves = [np.sin(angle - 2 * np.pi / 3 * phase) for phase in range(3)]
    currents = [200 * waves[0] * (1 + 4 * fault), 200 * waves[1], 200 * waves[2]]
    voltages = [8000 * waves[0] * (1 - 0.6 * fault), 8000 * waves[1], 8000 * waves[2]]
    signals = (*currents, sum(currents), *voltages, sum(voltages) / 3)
    bay = Recording.of(
        "wide", dict(zip(["Ia", "Ib", "Ic", "I0", "Va", "Vb", "Vc", "U0"], signals, strict=True)), rate=10_000
    )
    analog = np.vstack([bay.analog, 100 * np.sin(angle + random.uniform(0, 6, (92, 1)))])
    channels = (*bay.channels, *(Channel(f"Transducer {number}", "%") for number in range(92)))
    wide = replace(bay, analog=analog + random.normal(0, 0.5, analog.shape), channels=channels, simulated=True)
    write_comtrade(wide, folder / "wide.cfg")


@kept
def table(folder, seed, count):
    random = np.random.default_rng(seed)
    flow, pressure = random.normal(size=(2, count))
    target = np.tanh(flow) + 0.5 * np.sin(2 * pressure) + random.normal(0, 0.1, count)
    _write_csv(folder / "table.csv", {"flow": flow, "pressure": pressure, "target": target})
