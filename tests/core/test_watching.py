"""Watched folders, followed step by step in this process."""

import json
import os
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gridwhy.analysis.register import register_bytes
from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Channel
from gridwhy.grid.runs import write_run
from gridwhy.grid.simulation import Scenario, simulate
from gridwhy.records.finding import Layout
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox import batch
from gridwhy.workspace.inbox.erasing import erase
from gridwhy.workspace.inbox.events import Events
from gridwhy.workspace.inbox.intake import Intake, catch_up
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.watching import ledger, reading, scanning
from gridwhy.workspace.watching.folders import Folders
from gridwhy.workspace.watching.ledger import FAILURES, Ledger
from listening import FAR, NEAR, examples, put, put_many
from pmu_examples import export, readings, sine, wide
from record_files import ground_fault, write_record
from watched import Watched


class Killed(BaseException):
    pass


def as_cff(cfg):
    data = cfg.with_suffix(".dat").read_bytes()
    return b"--- file type: CFG ---\r\n%b--- file type: DAT FLOAT32: %d ---\r\n%b" % (cfg.read_bytes(), len(data), data)


def sample_table(**settings):
    times, waves = ground_fault(**settings)
    return pd.DataFrame({"time": times} | waves).to_csv(index=False).encode()


def test_every_kind_of_file_is_read_once_and_the_folder_is_left_alone(watched, tmp_path):
    share = watched.path
    put(share / "north" / "2026" / "near.cfg")
    (share / "north" / "2026" / "near.dat").rename(share / "north" / "2026" / "NEAR.DAT")
    (share / "far.cff").write_bytes(as_cff(put(tmp_path / "far.cfg", FAR)))
    (share / "table.csv").write_bytes(sample_table())
    with zipfile.ZipFile(share / "march.zip", "w") as archive:
        for ending in (".cfg", ".dat"):
            archive.write(put(tmp_path / "packed.cfg", hours=100).with_suffix(ending), f"packed{ending}")
    (share / "lines.csv").write_bytes(register_bytes(examples()[1]))
    (share / "labels.csv").write_text("file,label\nfar.cff,tree\nmarch.zip/packed.cfg,bird\n")
    export(share / "pmu.csv", turbine={2: sine(0.02, 0.7)})
    (share / "runs").mkdir()
    write_run(simulate(Scenario("abrupt")), share / "runs" / "run.csv")
    before = {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in (share, *share.rglob("*"))}

    assert watched.settle() == {"read": 8}, watched.failures()
    labels = {item.path: item.label for item in watched.records()}
    assert labels == {
        "share/north/2026/near.cfg": "",
        "share/far.cff": "tree",
        "share/table.csv": "",
        "share/march.zip/packed.cfg": "bird",
    }
    near = next(item for item in watched.records() if item.name == "near.cfg")
    assert Events(watched.workspace).get(near.id).size == 2
    assert json.loads(watched.workspace.decisions.get(near.analysis).given).keys() == {"lines", "ends"}
    told = watched.notices()
    assert len(told) == 5
    assert any(title.startswith("pmu.csv") and "0.7" in title for title in told)
    assert any(title.startswith("run.csv") and "G1" in title for title in told)

    imports = watched.imports()
    watched.restart()
    assert (watched.settle(), watched.imports(), watched.notices()) == ({"read": 8}, imports, told)
    assert before == {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in (share, *share.rglob("*"))}


def test_a_file_is_not_read_until_it_has_stopped_changing(watched, monkeypatch):
    monkeypatch.setattr(ledger, "QUIET", 600)
    put(watched.path / "a.cfg")
    assert (watched.settle(), watched.imports()) == ({"waiting": 1}, [])


@pytest.mark.parametrize("preallocated", [False, True])
@pytest.mark.parametrize("kind", ["binary", "ascii", "dat first", "cff", "zip"])
def test_a_slow_copy_is_read_when_it_is_whole(watched, tmp_path, kind, preallocated):
    source = write_record(tmp_path / "a.cfg", ground_fault()[1]) if kind == "ascii" else put(tmp_path / "a.cfg")
    files = [(path.name, path.read_bytes()) for path in (source, source.with_suffix(".dat"))]
    if kind == "zip":
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            for name, data in files:
                archive.writestr(name, data)
        files = [("a.zip", (tmp_path / "a.zip").read_bytes())]
    files = {"dat first": files[::-1], "cff": [("a.cff", as_cff(source))]}.get(kind, files)
    for name, data in files:
        for share in (0, 0.3, 0.95 if len(data) > 5000 else 0.5):
            part = data[: int(share * len(data))]
            (watched.path / name).write_bytes(part.ljust(len(data), b"\0") if preallocated else part)
            assert (watched.settle(), watched.imports()) == ({"unfinished": 1}, [])
        (watched.path / name).write_bytes(data)
    assert (watched.settle(), len(watched.imports())) == ({"read": 1}, 1)


def test_a_copy_that_writes_its_end_first_is_waited_for(watched):
    dat = put(watched.path / "a.cfg").with_suffix(".dat")
    whole = dat.read_bytes()
    dat.write_bytes(whole[:4096] + bytes(4096) + whole[8192:])
    assert watched.settle() == {"unfinished": 1}
    dat.write_bytes(whole)
    assert (watched.settle(), len(watched.imports())) == ({"read": 1}, 1)


def test_a_copy_that_stalls_is_a_failure_until_it_is_whole_or_a_person_takes_it(watched, monkeypatch):
    monkeypatch.setattr(ledger, "STALLED", 0)
    files = [put(watched.path / f"{name}.cfg", hours=50 * name).with_suffix(".dat") for name in (1, 2)]
    whole = files[0].read_bytes()
    for dat in files:
        dat.write_bytes(whole[: len(whole) * 95 // 100])
    assert watched.settle() == {"stalled": 2}
    assert "its end is missing" in watched.failures()["1.cfg"]
    files[0].write_bytes(whole)
    assert watched.settle() == {"stalled": 1, "read": 1}
    watched.ledger.retry(watched.ledger.latest(FAILURES, 1)[0].number)
    assert watched.settle() == {"read": 2}
    assert {item.name: item.state for item in watched.records()} == {"1.cfg": "accepted", "2.cfg": "review"}


def test_a_table_that_stalls_between_two_rows_leaves_one_event_and_one_notice(watched):
    rows = sample_table().splitlines(keepends=True)
    for content, state in ((b"".join(rows[:300])[:-60], "unfinished"), (b"".join(rows[:600]), "read")):
        (watched.path / "a.csv").write_bytes(content)
        assert watched.settle() == {state: 1}
    assert len(watched.notices()) == 1
    (watched.path / "a.csv").write_bytes(b"".join(rows))
    watched.settle()
    assert [Inbox(watched.workspace).recording(item).samples for item in watched.records()] == [800]
    assert (Events(watched.workspace).count(), len(watched.notices())) == (1, 1)


def test_a_corrected_file_replaces_its_record_and_a_name_used_again_does_not(watched):
    path, stations = watched.path / "latest.cfg", lambda: sorted(e.station for e in Events(watched.workspace).listed())
    for station in ("Typo", "Right", "Typo"):
        put(path, station=station)
        watched.settle()
        assert (stations(), len(watched.notices())) == ([station], 1)
    put(path, FAR, hours=200, station="Next week")
    watched.settle()
    assert (stations(), len(watched.notices())) == (["Next week", "Typo"], 2)


def test_touching_moving_or_copying_a_file_does_not_import_it_again(watched):
    put(watched.path / "new" / "a.cfg")
    watched.settle()
    os.utime(watched.path / "new" / "a.dat", (1e9, 1e9))
    watched.settle()
    (watched.path / "new").rename(watched.path / "done")
    watched.settle()
    shutil.copytree(watched.path / "done", watched.path / "copy")
    assert (watched.settle(), watched.imports()) == ({"read": 3}, ["share/new/a.cfg"])


def test_temporary_and_unrelated_files_are_no_noise(watched):
    put(watched.path / ".incoming" / "a.cfg")
    for name in ("a.dat.part", "a.tmp", "~$book.xlsx", ".a.cfg.Xy12", "Thumbs.db", "report.pdf", "alone.hdr"):
        (watched.path / name).write_bytes(b"something")
    (watched.path / "readme.txt").write_text("Records of the north.\nAsk the duty engineer.\n")
    (watched.path / "sync.cfg").write_text("[share]\nhost = north\nminutes = 5\n")
    (watched.path / "budget.csv").write_text("item,cost\n" + "".join(f"part {n},{n}\n" for n in range(50)))
    (watched.path / "faults.csv").write_text("place,Ia,Ib,Ic\n" + "North,900,80,80\n" * 20)
    (watched.path / "loads.csv").write_text("time,Ia,Ib,Ic\n" + "".join(f"{n:02}:00:00,81,80,79\n" for n in range(24)))
    with zipfile.ZipFile(watched.path / "photos.zip", "w") as archive:
        archive.writestr("a.jpg", "picture")
    assert (watched.settle(), watched.imports()) == ({"passed over": 6}, [])


def test_a_share_that_goes_and_comes_back_is_caught_up_with(watched, tmp_path):
    put(watched.path / "a.cfg")
    watched.settle()
    away = watched.path.rename(tmp_path / "away")
    watched.settle()
    assert "can't be listed" in watched.folder.trouble
    watched.path.mkdir()  # its mount point
    watched.settle()
    assert "mounted" in watched.folder.trouble
    put(away / "b.cfg", hours=100)
    watched.path.rmdir()
    away.rename(watched.path)
    assert (watched.settle(), watched.folder.trouble) == ({"read": 2}, "")
    assert sorted(watched.imports()) == ["share/a.cfg", "share/b.cfg"]


def test_an_archive_sends_no_notice_but_what_comes_during_downtime_does(watched, tmp_path):
    Folders(watched.workspace).remove(watched.folder.id)
    put(tmp_path / "archive" / "old.cfg")
    watched = Watched(watched.workspace, tmp_path / "archive")
    assert (watched.settle(), watched.notices()) == ({"read": 1}, [])
    put(watched.path / "new.cfg", hours=100)
    watched.restart()
    assert (watched.settle(), len(watched.notices())) == ({"read": 2}, 1)


def test_a_register_and_labels_may_come_before_or_after_their_records(watched):
    (watched.path / "labels.csv").write_text("file,label\na.cfg,tree\n")
    assert watched.settle() == {"failed": 1}
    put(watched.path / "a.cfg")
    assert watched.settle() == {"read": 2}
    (watched.path / "lines.csv").write_bytes(register_bytes(examples()[1]))
    watched.settle()
    assert [job.title for job in watched.workspace.jobs.active()] == ["Diagnosing the records again"]
    catch_up(watched.workspace)
    (item,) = watched.records()
    assert item.label == "tree"
    assert "distance_km" in watched.workspace.decisions.get(item.analysis).outcome.numbers


def test_the_files_of_one_pmu_recording_are_read_together_though_the_last_is_slow(watched, monkeypatch):
    time, found = readings(turbine={2: sine(0.02, 0.7)})
    for name, own in found.items():
        wide(time, {name: own}).to_csv(watched.path / f"{name}.csv", index=False)
    last = (watched.path / f"{name}.csv").rename(watched.path.parent / "last")
    monkeypatch.setattr(ledger, "FELLOW_QUIET", 600)
    assert watched.settle() == {"unfinished": len(found) - 1}
    monkeypatch.setattr(ledger, "FELLOW_QUIET", 0)
    last.rename(watched.path / f"{name}.csv")
    watched.workspace.database.rows("UPDATE watched_files SET due = 0")
    assert (watched.settle(), len(watched.imports()), len(watched.notices())) == ({"read": len(found)}, 1, 1)


def test_a_kill_inside_an_archive_neither_loses_nor_repeats_a_record(watched, tmp_path, monkeypatch):
    put_many(tmp_path / "many", 6)
    shutil.make_archive(watched.path / "many", "zip", tmp_path / "many")
    monkeypatch.setattr(batch, "_MOST_RECORDS", 2)
    advance = Ledger.advance

    def dying(self, file, content, stored, problems):
        if stored == 4:
            raise Killed
        advance(self, file, content, stored, problems)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Ledger, "advance", dying)
        watched.settle()
    assert len(watched.records()) == 2
    watched.restart()
    assert watched.settle() == {"read": 1}
    assert sorted(watched.imports()) == [f"share/many.zip/{number:05}.cfg" for number in range(6)]


def test_a_file_that_ends_the_reader_is_given_up_and_stops_no_other(watched, monkeypatch):
    for number, name in enumerate(("a", "deadly", "z")):
        put(watched.path / f"{name}.cfg", hours=100 * number)
    lack_of, deaths = reading.lack_of, 0

    def deadly(file):
        if "deadly" in file.path:
            raise Killed
        return lack_of(file)

    monkeypatch.setattr(reading, "lack_of", deadly)
    for _ in range(10):
        try:
            watched.settle()
            reading.read_large.function(watched.workspace, lambda *_: None)
        except Killed:
            deaths += 1
            watched.restart()
    assert (watched.ledger.counts(), deaths) == ({"read": 2, "failed": 1}, ledger.MOST_ATTEMPTS)
    assert list(watched.failures()) == ["deadly.cfg"]


def test_a_large_file_goes_to_a_job_and_one_past_the_limit_is_refused(watched, monkeypatch):
    put(watched.path / "a.cfg")
    with (watched.path / "huge.cff").open("wb") as huge:
        huge.truncate(3_000_000_000)
    assert watched.settle() == {"read": 1, "waiting": 1}
    watched.workspace.jobs.finish(watched.workspace.jobs.active()[0].key)
    assert "over the limit" in watched.failures()["huge.cff"]


def test_a_name_in_another_code_page_is_read(watched, tmp_path):
    try:
        (watched.path / os.fsdecode(b"\xc0\xe2.cff")).write_bytes(as_cff(put(tmp_path / "a.cfg")))
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode names")
    assert watched.settle() == {"read": 1}
    watched.restart()
    assert (watched.settle(), len(watched.imports())) == ({"read": 1}, 1)


def test_an_idle_look_does_a_bounded_part_and_still_finds_a_new_file_at_once(tmp_path, monkeypatch):
    for number in range(300):
        (tmp_path / f"{number}.cff").touch()
    scanner = scanning.Scanner(tmp_path, {}, tmp_path / "workspace")
    while not scanner.has_seen_all:
        scanner.look([])
    monkeypatch.setattr(scanning, "_FOR_ALL", 0)
    monkeypatch.setattr(scanning, "_FOR_DIRECTORIES", 60)
    sight, looked = scanning.sight, []
    monkeypatch.setattr(scanning, "sight", lambda *given: looked.append(given) or sight(*given))
    assert (scanner.look([]), len(looked)) == ([], 1)
    (tmp_path / "new").mkdir()
    (tmp_path / "new" / "a.cev").touch()
    assert [one.key for one in scanner.look([])] == ["new/a.cev"]
    (tmp_path / "7.cff").write_text("changed in place")
    assert [one.key for _ in range(700) for one in scanner.look([])] == ["7.cff"]


def test_folders_that_cannot_be_meant_are_refused(watched, tmp_path):
    folders = Folders(watched.workspace)
    (watched.path / "inner").mkdir()
    for typed, why in (
        ("records", "whole path"),
        (tmp_path / "absent", "can't list"),
        (watched.path / "inner", "overlaps"),
        (watched.workspace.path, "workspace's own"),
    ):
        with pytest.raises(GridwhyError, match=why):
            folders.add(str(typed))


def test_a_servers_folders_are_watched_until_the_next_starts_alone(watched, tmp_path):
    folders = Folders(watched.workspace)
    with folders.given([tmp_path / "away for now"]), folders.given([]):
        assert [folder.kept for folder in folders.watched()] == [True, False]
    with folders.given([]):
        assert folders.watched() == [replace(watched.folder, given=False)]


def test_what_came_while_a_folder_was_not_watched_is_no_news(watched):
    watched.settle()
    Folders(watched.workspace).remove(watched.folder.id)
    put(watched.path / "a.cfg")
    again = Watched(watched.workspace, watched.path)
    assert (again.settle(), again.notices()) == ({"read": 1}, [])


@pytest.mark.parametrize("order", [(".cfg", ".dat"), (".dat", ".cfg")])
def test_one_records_cfg_is_not_read_with_anothers_dat(watched, tmp_path, monkeypatch, order):
    monkeypatch.setattr(ledger, "FOR_PARTNER", 600)
    path = write_record(watched.path / "last.cfg", ground_fault()[1])
    waves = dict(zip(ground_fault()[1], reversed(ground_fault()[1].values()), strict=True))
    source = write_record(tmp_path / "next.cfg", waves, device="Relay 8")
    watched.settle()
    for _ in range(2):
        shutil.copyfile(source.with_suffix(order[0]), path.with_suffix(order[0]))
        assert (watched.settle(), len(watched.imports())) == ({"unfinished": 1}, 1)
    shutil.copyfile(source.with_suffix(order[1]), path.with_suffix(order[1]))
    watched.settle()
    assert len(watched.imports()) == 2


@pytest.mark.parametrize("hours", [0, 200])
def test_a_fault_that_changes_few_waves_does_not_hide_the_one_before_it(watched, hours):
    """With no hours between them, the clock stands still and the fault is another altogether."""
    first = examples()[0][NEAR]
    analog = first.analog.copy()
    analog[: 1 if hours else None] = np.roll(analog[: 1 if hours else None], 211, axis=1)
    for changes in ({}, {"analog": analog, "hours": hours}):
        put(watched.path / "last.cfg", **changes)
        watched.settle()
    assert len(watched.records()) == 2


@pytest.mark.parametrize("state", ["sent", "waiting"])
def test_what_was_told_of_a_table_that_stalled_in_its_fault_is_put_right(watched, tmp_path, state):
    recording = examples()[0][NEAR]
    table = pd.DataFrame(
        {"time": recording.times}
        | dict(zip(recording.roles, recording.analog[[*recording.roles.values()]], strict=True))
    )
    onset = Intake(Workspace(tmp_path / "other")).files([put(tmp_path / "a.cfg")])[0].findings["analysis"]
    cut = json.loads(onset.listed["signature"])["cleared"] - 0.015
    for part in (table[table.time < cut], table[:-50], table):
        part.to_csv(watched.path / "a.csv", index=False)
        watched.settle()
        watched.notices()
        watched.workspace.database.rows("UPDATE outbox SET state = ?", (state,))
    *earlier, last = watched.notices()
    assert ["not cleared" in title for title in earlier] == [True] * (state == "sent")
    assert last.startswith("Update on a.csv")
    assert len(watched.records()) == 1


def test_a_copy_that_stalls_inside_a_rows_last_number_is_waited_for(watched, monkeypatch):
    whole = sample_table()
    ends = (end for end in range(20_480, len(whole), 512) if whole[:end].rpartition(b"\n")[2].count(b",") == 6)
    (watched.path / "a.csv").write_bytes(whole[: next(ends)])
    assert watched.settle() == {"unfinished": 1}
    monkeypatch.setattr(reading, "STALLED", 0)
    watched.workspace.database.rows("UPDATE watched_files SET due = 0")
    watched.settle()
    assert len(watched.imports()) == 1


def dated(start, **forced):
    """Each PMU's table, with times of day."""
    time, found = readings(**forced)
    clock = pd.Timestamp(start) + pd.to_timedelta(time, unit="s")
    tables = {name: wide(time, {name: own}) for name, own in found.items()}
    return {name: table.assign(**{table.columns[0]: clock}) for name, table in tables.items()}


def test_a_part_of_a_pmu_recording_that_comes_late_is_read_with_the_others(watched):
    tables = dated("2026-03-01 10:00", turbine={2: sine(0.02, 0.7)})
    source = list(tables)[2]
    for names in (tables.keys() - {source}, {source}):
        for name in names:
            tables[name].to_csv(watched.path / f"{name}.csv", index=False)
        watched.settle()
        watched.notices()
        watched.workspace.database.rows("UPDATE outbox SET state = 'sent'")
    first, second = watched.notices()
    assert f"from {source}" not in first and f"from {source}" in second
    assert second.startswith("Update on") and f"and {len(tables) - 1} more" in second
    assert (watched.settle(), len(watched.imports())) == ({"read": len(tables)}, 2)


def test_an_oscillation_that_goes_on_through_many_exports_is_told_once(watched):
    for number, (start, unit) in enumerate((("10:00", 2), ("10:10", 2), ("10:20", 2), ("10:25", 1), ("15:00", 2))):
        first, *rest = dated(f"2026-03-01 {start}", turbine={unit: sine(0.02 + number / 1000, 0.7)}).values()
        pd.concat([first, *(table.iloc[:, 1:] for table in rest)], axis=1).to_csv(
            watched.path / f"{number}.csv", index=False
        )
        watched.settle()
    assert sorted(title[0] for title in watched.notices())[1:] == ["3", "4"]


def test_an_archive_may_mix_records_and_pmu_exports(watched, tmp_path):
    export(tmp_path / "pmu.csv")
    with zipfile.ZipFile(watched.path / "mixed.zip", "w") as archive:
        archive.write(tmp_path / "pmu.csv", "day/pmu.csv")
        archive.writestr("day/record.csv", sample_table())
        archive.writestr("loads.csv", "time,Ia,Ib,Ic\n" + "".join(f"{n:02}:00:00,81,80,79\n" for n in range(24)))
    assert (watched.settle(), len(watched.imports())) == ({"read": 1}, 2), watched.failures()


def test_an_erased_record_is_not_brought_back(watched):
    path = put(watched.path / "a.cfg")
    watched.settle()
    erase(watched.workspace, watched.records()[0].id, "An administrator")
    path.with_suffix(".hdr").write_text("A remark that was added later.")
    shutil.make_archive(watched.path.parent / "packed", "zip", watched.path)
    (watched.path.parent / "packed.zip").rename(watched.path / "packed.zip")
    watched.restart()
    assert (watched.settle(), watched.records()) == ({"read": 2}, [])
    Intake(watched.workspace).files([path])
    assert len(watched.records()) == 1


def test_failures_end_when_a_person_has_said_how_one_table_is_laid_out(watched):
    for name, rows in (("a", 800), ("b", 790)):
        times, waves = ground_fault()
        columns = {f"input {letter}": wave for letter, wave in zip("uvwxyz", waves.values(), strict=True)}
        pd.DataFrame({"time": times} | columns)[:rows].to_csv(watched.path / f"{name}.csv", index=False)
    assert watched.settle() == {"failed": 2}
    Intake(watched.workspace, layout=Layout(channels=tuple(waves))).files([watched.path / "a.csv"])
    watched.restart()
    assert watched.settle() == {"read": 2}, watched.failures()
    assert [item.judged for item in watched.records()] == [True, True]


def test_a_failure_ends_when_its_device_is_mapped_or_its_file_is_imported_by_hand(watched):
    waves = ground_fault()[1]
    nameless = tuple(Channel(f"input {at}", "") for at in range(len(examples()[0][NEAR].channels)))
    put(watched.path / "a.cfg", channels=nameless)
    pd.DataFrame(waves).to_csv(watched.path / "no times.csv", index=False)
    assert watched.settle() == {"failed": 2}
    (item,) = watched.records()
    Inbox(watched.workspace).devices.confirm(item.device, examples()[0][NEAR].roles)
    catch_up(watched.workspace)
    assert (watched.settle(), len(watched.notices())) == ({"failed": 1, "read": 1}, 1)
    Intake(watched.workspace, layout=Layout(rate=4000, frequency=50)).files([watched.path / "no times.csv"])
    assert watched.settle() == {"read": 2}
