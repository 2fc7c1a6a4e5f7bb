"""Small inputs of every kind, and a workspace filled with them through the pages' own actions."""

import tempfile
from pathlib import Path

import numpy as np

from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.grid import simulation
from gridwhy.grid.runs import run_table
from gridwhy.lines.simulate import simulate
from gridwhy.workspace.inbox.records import Inbox, Selection
from record_files import two_bays, write_record


def csv(columns):
    """Written as it is, where the product's own writer would guard a leading "="."""
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def record_files(count, seed=1, word=""):
    """Contents by name: simulated COMTRADE records, and their labels file."""
    recordings, labels = simulate(count, seed)
    names = [f"{word}{seed}-{number}.cfg" for number in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        for recording, name in zip(recordings, names, strict=True):
            write_comtrade(recording, Path(folder, name))
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    return files | {"labels.csv": csv({"file": names, "label": [word + label for label in labels]})}


def class_table(word=""):
    inputs = np.random.default_rng(0).random((2, 80)).round(3)
    classes = [word + ("high" if total > 1 else "low") for total in inputs.sum(axis=0)]
    return csv({f"{word}heat": inputs[0], f"{word}load": inputs[1], f"{word}state": classes})


def expert_table(word=""):
    return csv({f"input: {word}heat": [0, 1], f"{word}low=class": [1, 0], f"{word}high=class": [0, 1]})


def probability_table(word=""):
    odds = np.random.default_rng(0).random((2, 20))
    truth = [f"{word}{'hot' if chance > 0.5 else 'cold'}" for chance in odds[0]]
    return csv({"truth": truth, f"{word}svm: {word}hot": odds[0], f"{word}net: {word}hot": odds[1]})


def generator_run(fault, seed, word=""):
    table = run_table(simulation.simulate(simulation.Scenario(fault, seed=seed, duration=10)))
    return csv({name.replace("G1_", f"{word}G1_"): values for name, values in table.items()})


def fill(workspace, tab, word=""):
    """Import, train and judge, with `word` in every name. Returns addresses that show it all, and ids of each sort."""
    addresses = ["/", "/grid", "/lines", "/rules", "/training", "/validation"]
    ids = []

    def do(action, files=None, job=None, **fields):
        if files:
            ids.append(fields.setdefault("upload", tab.upload(files)["token"]))
        answer = tab.act(action, **fields)
        assert not answer.error, (action, answer.error)
        if job:
            ids.append(tab.query[job])
            workspace.jobs.finish(tab.query[job])
        addresses.append(tab.address)

    tab.open("/training")
    do("rules-training-table-receive", {f"{word}table.csv": class_table(word)}, into="table")
    do("rules-training-table-use_table", job="drafting")
    drafted = workspace.models.newest("rules")[0].id
    addresses += [f"/rules?model={drafted}&tab={name}" for name in ("whole", "lattice", "cases", "edit&part=s")]
    do("rules-training-start-start", job="run", model=drafted)
    do("rules-own_fusion-receive", {f"{word}odds.csv": probability_table(word)})
    do("rules-training-table-receive", {f"{word}table.csv": class_table(word)}, into="table")
    do("rules-training-table-receive", {f"{word}expert.csv": expert_table(word)}, into="t.expert")
    do("rules-training-table-use_table")
    model = tab.query["model"]
    do("rules-training-start-start", job="run", model=model, generations=5, curve=1)
    do("rules-training-run-keep", model=model, run=tab.query["run"], note=f"{word}note", name=f"{word}kept", use=1)
    model = tab.query["model"]
    addresses += [f"/rules?model={model}&tab={name}" for name in ("cases", "edit", "versions")]
    addresses += [f"/validation?model={model}", "/rules?tab=edit&e.r1.weight=0.5", "/rules?tab=cases&if.0=0"]
    tab.open("/rules?tab=cases")
    do("rules-scoring-score_table", {f"{word}rows.csv": class_table(word)}, job="scoring", model=model)

    with tempfile.TemporaryDirectory() as folder:
        channels = {word + name: wave for name, wave in two_bays().items()}
        write_record(Path(folder, f"{word}bays.cfg"), channels, device=f"{word}relay")
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    do("inbox-intake-start_import", files | record_files(24, word=word) | {f"{word}odd.csv": b"1,2\n3,4\n"}, job="job")
    tab.open("/training?tab=lines&source=inbox")
    do("lines-training-start", job="line_job", source="inbox", layers="8")
    model = workspace.jobs.finish(tab.query["line_job"])
    do("lines-training-approve", model=model)
    do("inbox-intake-diagnose_again", job="job")
    addresses.append(f"/validation?model={model}")
    for item in Inbox(workspace).items(Selection()):
        if "bays" in item.path or item.path.endswith("-0.cfg"):
            addresses.append(f"/lines?record={item.id}")
            ids.append(item.id)

    tab.open("/grid?source=runs")
    tab.query |= {"grid_name": f"{word}grid", "power_unit": f"{word}MW"[:80]}
    healthy = {f"{word}{seed}.csv": generator_run("healthy", seed, word) for seed in (1, 2)}
    do("grid-runs-start_calibration", healthy, job="job")
    do("grid-runs-start_detection", {f"{word}run.csv": generator_run("abrupt", 3, word)}, job="job")
    do("grid-runs-start_detection", {f"{word}bad.csv": b"", **healthy}, job="job")

    named = "SELECT decision FROM occurrences WHERE name NOT LIKE '%2.csv'"
    newest = f"SELECT id, max(number) FROM decisions WHERE number IN ({named})"
    for decision, _ in workspace.database.rows(f"{newest} GROUP BY kind"):
        workspace.reviews.add(workspace.decisions.get(decision), f"{word}reviewer", f"{word}reason", f"{word}verdict")
        addresses.append(f"/decisions/{decision}")
        ids.append(decision)
    return [*dict.fromkeys(addresses), "/log"], ids


def disputed_record(workspace):
    """The id of the demo's accepted line decision on which the sources conflict most."""
    return workspace.database.value(
        "SELECT d.id FROM occurrences o JOIN decisions d ON d.number = o.decision WHERE o.demo AND o.kind = 'lines'"
        " AND judges = (SELECT judges FROM decisions WHERE kind = 'lines' AND number ="
        " (SELECT min(decision) FROM occurrences WHERE demo AND kind = 'lines'))"
        " AND (SELECT length(data) FROM blobs WHERE hash = reading)"
        " ORDER BY status, json_extract(numbers, '$.conflict') DESC, d.number LIMIT 1"
    )
