"""A little of what tests/benchmarks/endurance.py does at length, and commands that meet each other."""

import json
import signal
import sqlite3
import subprocess
from contextlib import closing

import psutil
import pytest

from calling import Caller, over_http
from crash_trials import KILLS, Kills, alive, crowd, stored_rows, until
from driving import COMMAND, Server
from gridwhy.workspace.folder import Workspace
from samples import generator_run, record_files


def start(*arguments):
    return psutil.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_kills_lose_nothing_and_a_retry_works(workspace):
    with Kills(workspace.path) as kills:
        for kind in KILLS[:2]:
            kills.kill(*kind)


def test_visitors_get_their_own_answers_while_a_job_runs(workspace):
    with Server(workspace.path) as server:
        assert len(crowd(server, visitors=3, seconds=1)) >= 27


def test_commands_and_a_backup_work_while_the_server_runs(workspace, command, tmp_path):
    with Server(workspace.path) as server:
        tab = Caller(over_http(server))
        assert "run.csv" not in tab.open("/log").text
        (tmp_path / "run.csv").write_bytes(generator_run("abrupt", 1))
        assert command("grid", "detect", tmp_path / "run.csv").status == 0
        assert "run.csv" in tab.open("/log").text
        (tmp_path / "restored").mkdir()
        with closing(sqlite3.connect(workspace.path / "workspace.db")) as database:
            database.execute("VACUUM INTO ?", (str(tmp_path / "restored" / "workspace.db"),))
    assert stored_rows(Workspace(tmp_path / "restored").path) == stored_rows(workspace.path)


def test_two_first_commands_at_once_build_one_demo(tmp_path):
    (tmp_path / "run.csv").write_bytes(generator_run("abrupt", 1))
    commands = [start("grid", "detect", tmp_path / "run.csv", "--json") for _ in range(2)]
    first, second = (json.loads(each.communicate()[0]) for each in commands)
    assert first == second
    assert len(Workspace().models.versions("baseline")) == 1


@pytest.mark.parametrize(("work", "blow"), [("reproduce", "SIGKILL"), ("evaluate", "SIGKILL"), ("reproduce", "SIGINT")])
def test_a_stopped_command_leaves_no_process(tmp_path, monkeypatch, work, blow):
    for name, data in record_files(40).items():
        (tmp_path / name).write_bytes(data)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    command = start(*(["lines", "evaluate", tmp_path / "labels.csv"] if work == "evaluate" else [work]))
    try:
        until(lambda: sum(child.cpu_times().user > 1 for child in command.children()) >= 2, "two busy workers")
        children = command.children(recursive=True)
    finally:
        command.send_signal(getattr(signal, blow))
    try:
        until(lambda: not alive(children), "the orphans to end", 20)
    finally:
        for child in alive(children):
            child.kill()
    assert "Traceback" not in command.communicate()[1]
