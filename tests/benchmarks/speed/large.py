"""Large inputs: each at a tenth of its size (1×) and at its full size (10×), through every interface."""

import json
from functools import partial

import inputs
from bench import Spent, watching
from pages import enter, finish, press, responses, scroll_to, zoom_chart
from rows import Row

AT_ONCE = {"most": 0.3}


def _at_both_sizes(bench, measure, size, unit, targets=None):
    """`measure(count)` yields (work, through, Spent). `targets` has each work's ceilings at the full size."""
    full = max(round(size * bench.scale), 100)
    for (work, through, tenth), (*_, whole) in zip(list(measure(full // 10)), measure(full), strict=True):
        yield Row(
            work,
            through,
            whole.seconds,
            size=f"{full // 10:,} and {full:,} {unit}",
            megabytes=whole.megabytes or None,
            tenth=tenth.seconds,
            tenth_megabytes=tenth.megabytes or None,
            **(targets or {}).get((work, through), {}),
        )


def _in_page(visitor, *steps):
    """The time that the steps take, jobs included, and the memory of the server and its workers."""
    with watching(visitor.server.process.pid) as spent:
        for step in steps:
            step()
            finish(visitor)
    return spent


def _listing(page, acts):
    return Spent(responses(page, acts, watched=".table")[0])


def _sort_and_filter(page, headings, searches):
    sorts = [partial(press, page.locator("th a", has_text=heading)) for heading in headings]
    return _listing(page, sorts + [partial(enter, page.locator("input[name=find]"), text) for text in searches])


def _require(condition, what):
    if not condition:
        raise RuntimeError(f"A large input gave the wrong result: {what}")


def many_records(bench):
    work, listed = "Import and diagnose", "Sort or filter the inbox"

    def measure(count):
        folder, workspace = inputs.records(bench.seed, count), bench.workspace()
        spent = bench.command("lines", "import", folder / "records", "--json", workspace=workspace)
        _require(json.loads(spent.result)["read"] == count, spent.result[:200])
        yield work, "command", spent
        yield "Read and diagnose, on one core", "Python", bench.call("diagnose_records", workspace, folder / "records")
        with bench.dashboard(path="/lines") as visitor:
            spent = _in_page(visitor, partial(visitor.upload, "Import files or a .zip", folder / "records.zip"))
            _require(f"{count:,} read" in visitor.text, visitor.text[:400])
            yield work, "page", spent
            visitor.open("/lines?list=records")
            yield listed, "page", _sort_and_filter(visitor.page, ("Record", "Class", "Probability"), ("01", "02"))

    targets = {(work, "command"): {"most": 100 * bench.scale, "most_megabytes": 1000}, (listed, "page"): AT_ONCE}
    return _at_both_sizes(bench, measure, 10_000, "records", targets)


def long_run(bench):
    work, zooming = "Detect faults among 50 generators at 50 Hz", "Zoom that run"

    def measure(seconds):
        folder, workspace, baseline = (
            inputs.generator_runs(bench.seed, seconds),
            bench.workspace(),
            bench.folder() / "b",
        )
        run = folder / "run.csv"
        bench.command("grid", "calibrate", folder / "healthy.csv", "--out", baseline, "--use", workspace=workspace)
        spent = bench.call("detect_run", workspace, baseline, run)
        _require(spent.result["alarms"] == [inputs.FAULTY], spent.result)
        yield work, "Python", spent
        yield work, "command", bench.command("grid", "detect", run, "--baseline", baseline)
        with bench.dashboard(workspace, "/grid?source=runs") as visitor:
            page = visitor.page

            def show():
                if not page.locator(".plot").count():
                    press(page.locator(".recent-runs a"))

            yield work, "page", _in_page(visitor, partial(visitor.upload, "Upload runs", run), show)
            scroll_to(page.locator(".plot"))
            yield zooming, "page", Spent(responses(page, [partial(zoom_chart, page)] * 5)[0])

    targets = {(work, through): {"most": 10} for through in ("Python", "command", "page")}
    return _at_both_sizes(bench, measure, 3600, "s", targets | {(zooming, "page"): AT_ONCE})


def wide_record(bench):
    opening = "Open that record in the viewer"

    def measure(samples):
        path, workspace = inputs.wide_record(bench.seed, samples) / "wide.cfg", bench.workspace()
        yield "Read a record of 100 channels", "Python", bench.call("read_record", path)
        spent = bench.command("lines", "diagnose", path, "--json", workspace=workspace)
        yield "Diagnose that record", "command", spent
        address = f"/lines?tab=viewer&decision={json.loads(spent.result)[0]['decision_id']}"
        with bench.dashboard(workspace) as visitor:
            yield opening, "page", _in_page(visitor, partial(visitor.open, address))
            scroll_to(visitor.page.locator(".plot"))
            yield (
                "Zoom that record",
                "page",
                Spent(responses(visitor.page, [partial(zoom_chart, visitor.page)] * 5)[0]),
            )

    return _at_both_sizes(bench, measure, 100_000, "samples", {(opening, "page"): {"most": 2}})


def line_training(bench):
    work = "Train a line model"

    def measure(count):
        folder, workspace = inputs.records(bench.seed, count) / "records", bench.workspace()
        yield work, "Python", bench.call("train_lines", folder / "labels.csv", ("", None, None))
        yield work, "command", bench.command("lines", "train", folder / "labels.csv", "--out", bench.folder() / "model")
        bench.command("lines", "import", folder, workspace=workspace)
        with bench.dashboard(workspace, "/training?tab=lines&source=inbox") as visitor:
            yield work, "page", _in_page(visitor, partial(visitor.click, "Train"))

    return _at_both_sizes(bench, measure, 2_000, "records")


def table_training(bench):
    work = "Draft and train rules"

    def measure(count):
        path = inputs.table(bench.seed, count) / "table.csv"
        yield work, "Python", bench.call("train_table", path)
        yield (
            work,
            "command",
            bench.command("rules", "train", path, "--target", "target", "--out", bench.folder() / "m"),
        )
        with bench.dashboard(path="/training") as visitor:
            steps = (
                partial(visitor.upload, "Train on your own table", path),
                partial(visitor.click, "Draft the rules"),
            )
            yield work, "page", _in_page(visitor, *steps)

    return _at_both_sizes(bench, measure, 100_000, "rows")


def many_decisions(bench):
    listed = "Sort or search the log"

    def measure(count):
        folder, workspace = inputs.scoring(bench.seed, count, 6, 5), bench.workspace()
        scoring = ("rules", "predict", folder / "rows.csv", "--model", folder / "rules.csv", "--json")
        yield "Score rows and record each decision", "command", bench.command(*scoring, workspace=workspace)
        with bench.dashboard(workspace) as visitor:
            yield "Open the log", "page", _in_page(visitor, partial(visitor.click, "Log"))
            yield listed, "page", _sort_and_filter(visitor.page, ("Input", "Verdict", "Status"), ("line 12", "line 7"))
            yield "Export the log as CSV", "page", _in_page(visitor, lambda: _export(visitor))

    return _at_both_sizes(bench, measure, 100_000, "rows", {(listed, "page"): AT_ONCE})


def _export(visitor):
    visitor.fill("Search", "")
    visitor.download("Export CSV")


GROUPS = (many_records, long_run, wide_record, line_training, table_training, many_decisions)
