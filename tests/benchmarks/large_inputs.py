"""Inputs of any size, made cheaply: a short block is repeated."""

import zipfile
from itertools import cycle, islice

import numpy as np
import orjson

from gridwhy.files.comtrade_samples import row_type
from gridwhy.files.export import write_table

RATE = 4000  # Hz, at 50 Hz


def waves(rows, channels):
    """Three voltages, then currents, with a little noise."""
    angle = 2 * np.pi * np.arange(rows)[:, None] * 50 / RATE - 2 * np.pi / 3 * np.arange(channels)
    noise = np.random.default_rng(0).normal(0, 5, angle.shape)
    return np.round(np.where(np.arange(channels) < 3, 17_000, 2500) * np.sin(angle) + noise).astype(np.int16)


def comtrade_pair(kind, rows, analog, status):
    """A .cfg and its .dat. A binary one has an earth fault half way."""
    names = [f"V{'ABC'[n]},,,V,0.5" if n < 3 else f"F{n // 3} I{'ABC'[n % 3]},,,A,0.1" for n in range(analog)]
    lines = ["Station,Relay,1999", f"{analog + status},{analog}A,{status}D"]
    lines += [f"{n},{name},0,0,-32767,32767,1,1,P" for n, name in enumerate(names, 1)]
    lines += [f"{n + 1},Contact {n},,,0" for n in range(status)]
    lines += ["50", "1", f"{RATE},{rows}", "01/02/2024,10:00:00.000000", "01/02/2024,10:00:00.010000", kind, "1", ""]
    block, index = waves(400, analog), np.arange(rows)
    if kind == "ASCII":
        ends = [",".join(map(str, [*row, *[0] * status])) for row in block.tolist()]
        return "\r\n".join(lines).encode(), "".join(
            f"{n + 1},{n * 250},{ends[n % 400]}\r\n" for n in range(rows)
        ).encode()
    table = np.zeros(rows, row_type(kind, analog, status))
    table["number"], table["stamp"], table["analog"] = index + 1, index * 250, block[index % 400]
    fault = table["analog"][rows // 2 : rows // 2 + 400]
    fault[:, 0] //= 2
    fault[:, 3:4] *= 12
    return "\r\n".join(lines).encode(), table.tobytes()


def comtrade(path, kind, rows, analog, status=0):
    for suffix, data in zip((".cfg", ".dat"), comtrade_pair(kind, rows, analog, status), strict=True):
        path.with_suffix(suffix).write_bytes(data)
    return path.with_suffix(".cfg")


def labelled_records(folder, count, rows):
    """Records of six channels at 1 kHz, no two alike: a fault on one, two or three phases. The path of their labels."""
    cfg, dat = comtrade_pair("BINARY", rows, 6, 0)
    table, healthy = np.frombuffer(dat, row_type("BINARY", 6, 0)).copy(), waves(4 * (rows + 80), 6)[::4]
    cfg, table["stamp"] = cfg.replace(b"\n%d," % RATE, b"\n1000,"), 1000 * np.arange(rows)
    random, labels = np.random.default_rng(0), ["file,label"]
    for number in range(count):
        phases, start = 1 + number % 3, random.integers(rows // 4, rows // 2)
        table["analog"] = healthy[number % 80 :][:rows]
        fault = table["analog"][start : start + random.integers(40, 200)]
        fault[:, :phases] = fault[:, :phases] * random.uniform(0.2, 0.8, phases)
        fault[:, 3 : 3 + phases] = fault[:, 3 : 3 + phases] * random.uniform(3, 12, phases)
        (folder / f"{number}.cfg").write_bytes(cfg)
        (folder / f"{number}.dat").write_bytes(table.tobytes())
        labels.append(f"{number}.cfg,{phases} phases")
    (folder / "labels.csv").write_text("\n".join(labels))
    return folder / "labels.csv"


def as_lines(rows):
    return orjson.dumps(np.ascontiguousarray(rows), option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].split(b"],[")


def table(path, header, rows):
    path.write_bytes(b"\n".join([",".join(header).encode(), *as_lines(rows), b""]))
    return path


def timed_table(path, header, block, rows, step):
    """A first column that rises by `step`, and the block's rows over and over."""
    ends = cycle(as_lines(block))
    with path.open("wb") as stream:
        stream.write(",".join(header).encode() + b"\n")
        stream.writelines(b"%d,%b\n" % pair for pair in zip(range(0, rows * step, step), ends, strict=False))
    return path


def samples(path, rows, columns):
    block = waves(80, columns - 1) // (100 if columns == 2 else 1)
    return timed_table(path, ["time (us)", *(f"Channel {n}" for n in range(columns - 1))], block, rows, 250)


def dated_samples(path, size):
    ends, rows = as_lines(waves(80, 3)), size // 47  # bytes in a row
    with path.open("wb") as stream:
        stream.write(b"time,Va,Vb,Vc\n")
        for start in range(0, rows, 80_000):
            stamps = np.datetime64("2024-03-14", "us") + 250 * np.arange(start, min(start + 80_000, rows))
            stream.writelines(b"%b,%b\n" % pair for pair in zip(stamps.astype("S26").tolist(), cycle(ends)))
    return path


def event_report(path, values):
    rows = [line + b', ,"F"\n' for line in as_lines(waves(80, 8)[::5])]
    head = b'"FID","FREQ","SAM/CYC_A"\n"SEL-351",60,16\n"VA","VB","VC","IA","IB","IC","IN","VS","TRIG","A B C D"\n'
    path.write_bytes(head + b"".join(islice(cycle(rows), values // 9 - 9)))
    return path


def workbook(path, size):
    block, rows = waves(400, 10).tolist(), size // 405  # bytes of XML in a row
    write_table(
        path,
        ["time (us)", *(f"Channel {n}" for n in range(11))],
        ([n * 250, n % 16_001, *block[n % 400]] for n in range(rows)),
    )
    return path


def archive(path, count, cfg, dat):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED if dat else zipfile.ZIP_STORED, compresslevel=1) as zipped:
        for number in range(count):
            zipped.writestr(f"{number}.cfg", cfg)
            zipped.writestr(f"{number}.dat", dat)
    return path


def cases(path, rows, inputs, *, classes=0, categories=0):
    """Inputs from 0 to 1, and a target `y` that rises with the first two. The last input may be a category."""
    random = np.random.default_rng(0)
    values = random.random((rows, inputs)).round(3)
    target = ((values[:, 0] + values[:, 1]) / 2 + random.normal(0, 0.02, rows)).round(3)
    if categories:
        values[:, -1] = np.arange(rows) % categories
    if classes:
        target = target.argsort().argsort() * classes // rows
    lines = as_lines(np.column_stack([values, target]))
    if categories:
        lines = [b"%b,kind %b,%b" % tuple(line.rsplit(b",", 2)) for line in lines]
    path.write_bytes(b"\n".join([",".join([*(f"x{n}" for n in range(inputs)), "y"]).encode(), *lines, b""]))
    return path


def expert_table(path, shape, grades):
    """A rule for every combination of that many reference values, from 0 to 1."""
    places = np.stack(np.meshgrid(*(np.linspace(0, 1, size).round(5) for size in shape)), axis=-1).reshape(
        -1, len(shape)
    )
    beliefs = np.eye(grades)[np.round(places[:, :2].mean(axis=1) * (grades - 1)).astype(int)]
    header = [*(f"x{n}" for n in range(len(shape))), *(f"g{n}={n / (grades - 1):.4f}" for n in range(grades))]
    return table(path, header, np.hstack([places, beliefs]))


def rule_set(path, bases, references):
    rows = ["rule base,input 1,value 1,weight,low=0,middle=0.5,high=1", "Before any input,,,1,0.3,0.4,0.3"]
    for base in range(bases):
        rows += [f"x{base},x{base},{value:.4f},1,0.3,0.4,0.3" for value in np.linspace(0, 1, references)]
    path.write_text("\n".join(rows))
    return path


def probabilities(path, rows, classifiers):
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, (rows, 1))
    said = (0.3 * truth + 0.7 * random.random((rows, classifiers))).round(3)
    lines = [b"%b,%b" % ((b"cold", b"hot")[hot], line) for hot, line in zip(truth[:, 0], as_lines(said), strict=True)]
    path.write_bytes(b"\n".join([",".join(["truth", *(f"c{n}: hot" for n in range(classifiers))]).encode(), *lines]))
    return path
