"""`gridwhy lines simulate`."""

import numpy as np
import pytest

from gridwhy.lines.labels import read_labelled
from gridwhy.lines.simulate import NON_FAULTS, simulate
from gridwhy.records.finding import Layout


def test_the_folder_reads_back_as_the_simulated_records(command, tmp_path):
    assert (
        command("lines", "simulate", "--out", tmp_path / "a", "--count", 8, "--seed", 3, "--json").json()["records"]
        == 8
    )
    read = read_labelled(tmp_path / "a" / "labels.csv", Layout())
    recordings, labels = simulate(8, seed=3)
    assert list(read.labels) == labels
    for found, made in zip(read.recordings, recordings, strict=True):
        assert (found.simulated, found.roles) == (True, made.roles)
        np.testing.assert_allclose(found.analog, made.analog, rtol=1e-6)


def test_the_same_seed_writes_the_same_bytes(command, tmp_path):
    for folder in ("a", "b", "b"):
        assert command("lines", "simulate", "--out", tmp_path / folder, "--count", 5, "--non-faults").status == 0
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in "ab")
    assert first == second
    assert all(kind.encode() in first["labels.csv"] for kind in NON_FAULTS)


def test_someones_own_labels_are_not_overwritten(command, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("file,label\nfeeder-7.cfg,tree\n")
    ended = command("lines", "simulate", "--out", tmp_path)
    assert (ended.status, len(ended.err.splitlines())) == (1, 1)
    assert list(tmp_path.iterdir()) == [labels]
    assert "tree" in labels.read_text()


@pytest.mark.parametrize("options", [("--kind", "storm"), ("--count", 10**8)])
def test_a_bad_request_writes_nothing(command, tmp_path, options):
    ended = command("lines", "simulate", "--out", tmp_path / "out", *options)
    assert (ended.status, len(ended.err.splitlines())) == (1, 1)
    assert not (tmp_path / "out").exists()
