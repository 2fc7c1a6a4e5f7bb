"""Measures the figures in docs/formats.md and docs/data.md: python tests/benchmarks/readers.py [speed|limits]"""

import io
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import comtrade
import numpy as np

from gridwhy import limits
from gridwhy.files.comtrade import parse_comtrade
from gridwhy.files.comtrade_samples import row_type
from gridwhy.files.export import write_table

CAP = 4_000_000_000
INFO = "import sys; from gridwhy_dashboard.cli.main import main; sys.argv[0] = 'gridwhy'; main()"
FIND = "import sys, pathlib, gridwhy.records.finding as f; print(len(f.find_records([pathlib.Path(sys.argv[-1])])[0]))"
PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]));"


def waves(rows, channels):
    angle = 2 * np.pi * np.arange(rows)[:, None] / 80 - 2 * np.pi / 3 * np.arange(channels)
    return np.round(30000 * np.sin(angle)).astype(np.int16)


def record(kind, rows, analog, status):
    """A .cfg and its .dat."""
    lines = ["Station,Relay,1999", f"{analog + status},{analog}A,{status}D"]
    lines += [f"{n + 1},F{n // 3} I{'ABC'[n % 3]},,,A,0.01,0,0,-32767,32767,1,1,P" for n in range(analog)]
    lines += [f"{n + 1},Contact {n},,,0" for n in range(status)]
    lines += ["50", "1", f"4000,{rows}", "01/02/2024,10:00:00.000000", "01/02/2024,10:00:00.010000", kind, "1", ""]
    cycle, index = waves(80, analog), np.arange(rows)
    if kind == "ASCII":
        ends = [",".join(map(str, [*row, *[0] * status])) for row in cycle]
        data = "".join(f"{n + 1},{n * 250},{ends[n % 80]}\r\n" for n in range(rows)).encode()
    else:
        table = np.zeros(rows, row_type(kind, analog, status))
        table["number"], table["stamp"], table["analog"] = index + 1, index * 250, cycle[index % 80]
        data = table.tobytes()
    return "\r\n".join(lines).encode(), data


def best_ms(work, seconds=1.5):
    times, end = [], time.process_time() + seconds
    while len(times) < 3 or time.process_time() < end:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1e3 * min(times)


def speed():
    for rows, analog, status in ((1000, 8, 8), (10_000, 24, 64), (50_000, 8, 0)):
        for kind in ("BINARY", "ASCII"):
            cfg, dat = record(kind, rows, analog, status)
            ours = best_ms(lambda cfg=cfg, dat=dat: parse_comtrade(cfg, dat, "a.cfg"), 0.3)
            text = dat.decode() if kind == "ASCII" else dat
            theirs = best_ms(lambda cfg=cfg, text=text: comtrade.Comtrade().read(cfg.decode(), text), 0.3)
            print(f"{kind} {rows} x {analog}A {status}D: {ours:.2f} ms, the package {theirs:.1f}: {theirs / ours:.0f}x")


def pair(kind, channels):
    def write(folder, share):
        cells = channels + 2 * (kind == "ASCII")
        cfg, dat = record(kind, int(share * limits.SAMPLES.most / cells), channels, 0)
        (folder / "a.dat").write_bytes(dat)
        (folder / "a.cfg").write_bytes(cfg)
        return folder / "a.cfg"

    return write


def table(columns):
    def write(folder, share):
        ends = [",".join(map(str, row)) for row in waves(80, columns - 1) // (100 if columns == 2 else 1)]
        with (folder / "a.csv").open("w") as stream:
            stream.write(",".join(["time (us)", *(f"Channel {n}" for n in range(columns - 1))]) + "\n")
            stream.writelines(f"{n * 250},{ends[n % 80]}\n" for n in range(int(share * limits.SAMPLES.most / columns)))
        return folder / "a.csv"

    return write


def dated_table(folder, share):
    ends = [",".join(map(str, row)) for row in waves(80, 3)]
    rows = int(share * limits.FILE_MB.most * limits.MEGABYTE / 47)  # bytes in a row
    with (folder / "a.csv").open("w") as stream:
        stream.write("time,Ia,Ib,Ic\n")
        for start in range(0, rows, 80_000):
            stamps = np.datetime64("2024-03-14", "us") + 250 * np.arange(start, min(start + 80_000, rows))
            stream.writelines(f"{stamp},{ends[n % 80]}\n" for n, stamp in enumerate(stamps.astype(str).tolist()))
    return folder / "a.csv"


def event_report(folder, share):
    ends = [",".join(map(str, row)) for row in waves(16, 8)]
    head = '"FID","FREQ","SAM/CYC_A"\n"SEL-351",60,16\n"IA","IB","IC","IN","VA","VB","VC","VS","TRIG","A B C D"\n'
    rows = int(share * limits.EVENT_REPORT_VALUES.most / 9) - 9
    (folder / "a.cev").write_text(head + "".join(f'{ends[n % 16]}, ,"F"\n' for n in range(rows)))
    return folder / "a.cev"


def workbook(folder, share):
    cycle = waves(80, 11).tolist()
    rows = int(share * limits.SPREADSHEET_MB.most * limits.MEGABYTE / 405)  # bytes of XML in a row
    header = ["time (us)", *(f"Channel {n}" for n in range(11))]
    write_table(folder / "a.xlsx", header, ([n * 250, *cycle[n % 80]] for n in range(rows)))
    return folder / "a.xlsx"


def large_archive(folder, share):
    cfg, dat = record("BINARY", 2_400_000, 16, 0)
    with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for n in range(int(share * limits.UNPACKED_MB.most * limits.MEGABYTE / len(dat))):
            archive.writestr(f"{n}.cfg", cfg)
            archive.writestr(f"{n}.dat", dat)
    return folder / "a.zip"


def many_files(folder, share):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for n in range(int(share * limits.FILES.most / 2)):
            archive.writestr(f"{n}.cfg", b"")
            archive.writestr(f"{n}.dat", b"")
    (folder / "a.zip").write_bytes(data.getvalue())
    return folder / "a.zip"


def run(code, path):
    """Peak megabytes and processor seconds of one command under the cap."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [sys.executable, "-c", PEAK + code, "lines", "info", "--json", "--workspace", path.parent / "workspace", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        capture_output=True,
        text=True,
        check=False,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return int(done.stdout.split()[-1]) * 1024 / 1e6, seconds, done.stderr[-200:] if done.returncode else ""


def at_the_limits(*only):
    inputs = {
        "idle": lambda folder, share: pair("BINARY", 6)(folder, 1e-4),
        "BINARY, 6 channels": pair("BINARY", 6),
        "BINARY, 100 channels": pair("BINARY", 100),
        "FLOAT32, 8 channels": pair("FLOAT32", 8),
        "ASCII, 24 channels": pair("ASCII", 24),
        "CSV, 8 columns": table(8),
        "CSV, 5,000 columns": table(limits.COLUMNS.most),
        "CSV, 2 columns": table(2),
        "CSV, dated": dated_table,
        "CEV": event_report,
        "xlsx": workbook,
        "zip, unpacked size": large_archive,
        "zip, files (listing only)": many_files,
    }
    for name, write in inputs.items():
        for share in (0.1, 1.0) if not only or name.startswith(only) else ():
            with tempfile.TemporaryDirectory() as folder:
                megabytes, seconds, error = run(FIND if write is many_files else INFO, write(Path(folder), share))
            print(f"{name}, {share:.0%} of the limit: {megabytes:,.0f} MB, {seconds:.1f} s {error}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] != ["limits"]:
        speed()
    if sys.argv[1:2] != ["speed"]:
        at_the_limits(*sys.argv[2:])
