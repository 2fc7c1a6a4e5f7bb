"""The overview shows the demo until the user brings data, and then theirs alone."""

import json
import subprocess
import sys
from dataclasses import asdict, replace

from calling import Caller, in_process, walk
from gridwhy.analysis.track_record import scoring
from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.grid.demo import FAULT, OSCILLATION
from gridwhy.workspace import demo, grid_runs
from gridwhy.workspace.findings import findings
from gridwhy.workspace.kinds.records import unpack_record


def numbers(answer):
    tiles = [part["children"] for part in walk(answer.drawn) if part.get("className", "").startswith("headline ")]
    named = [[part["props"]["children"] for part in tile[:2]] for tile in tiles]
    return {name["props"]["children"] if isinstance(name, dict) else name: value for name, value in named}


def test_the_users_records_replace_the_demos(workspace, command, tmp_path):
    tab = Caller(in_process(workspace))
    before = tab.open("/")
    assert "This is the demo" in before.text and not before.errors
    assert int(numbers(before)["Line faults"]) > int(numbers(before)["Call for action"]) > 0

    stored = workspace.decisions.get(demo.told_event(workspace))
    record = unpack_record(workspace.database.fetch(stored.input_hash), "own")
    write_comtrade(replace(record, station="Mill Lane"), tmp_path / "own" / "1.cfg")
    assert command("lines", "import", tmp_path / "own").status == 0
    after = tab.open("/")
    assert (numbers(after)["Line faults"], numbers(after)["Call for action"]) == ("1", "0")
    assert "Simulated records make 1 of these events" in after.text
    assert "This is the demo" not in after.text and "Hilltop" not in after.text and not after.errors


def test_generator_findings_count_until_they_are_reviewed(workspace):
    tab = Caller(in_process(workspace))
    assert findings(workspace).runs == 0
    faulty, _, _ = (
        grid_runs.record_simulated(workspace, scenario)
        for scenario in (replace(FAULT, seed=2), OSCILLATION, replace(FAULT, fault="healthy"))
    )
    answer = tab.open("/")
    assert numbers(answer)["Generator findings"] == "2" and "of 3 runs" in answer.text
    assert "Line faults" not in numbers(answer) and faulty in answer.text

    (form,) = [
        json.loads(part["data-values"])
        for part in walk(tab.open(f"/decisions/{faulty}").drawn)
        if part.get("data-action") == "decisions-review-add_review"
    ]
    assert not tab.act("decisions-review-add_review", **form, reviewer="Ann", choice="accept").error
    answer = tab.open("/")
    assert numbers(answer)["Generator findings"] == "1" and faulty not in answer.text


def test_the_overview_waits_for_no_engine(workspace):
    script = f"""
import sys
from gridwhy.workspace.folder import Workspace
from gridwhy_dashboard.server.app import Access, View, create_app, whole_page
workspace = Workspace({str(workspace.path)!r})
create_app(workspace, Access())
whole_page(view := View(workspace))
print(view.errors, sorted({{"numba", "scipy", "pandas"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "() []"


def test_the_shipped_figures_are_those_of_this_engine(shared):
    from benchmarks.record_analysis import counts

    for measured in counts("whole"):
        shipped = asdict(scoring(simulated=measured["simulated"], unseen=False))
        assert shipped == measured | {"unseen": False}, "run tests/benchmarks/record_analysis.py --ship"


def test_the_page_itself_holds_the_overview_with_users_text_as_text(workspace):
    stored = workspace.decisions.get(demo.told_run(workspace))
    workspace.decisions.record(replace(workspace.decisions.case(stored.id), name="<b>{%scripts%}</b>"), stored.versions)
    send = in_process(workspace)
    page = send("GET", "/")[1].decode()
    assert "Generator findings" in page and "&lt;b&gt;{&#37;scripts%}&lt;/b&gt;" in page
    assert page.count("dash_renderer") == 1
    assert 'id="first-paint"' not in send("GET", "/log")[1].decode()
