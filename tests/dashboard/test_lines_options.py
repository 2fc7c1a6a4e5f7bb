"""The options that say how a table is laid out."""

import numpy as np
import pytest


def test_a_refusal_names_the_options_that_put_it_right(command, tmp_path):
    rows = "".join(f"{n % 3};{2 * n}\n" for n in range(20))
    (tmp_path / "a.csv").write_bytes(f"Prąd;time (ticks)\n{rows}".encode("cp1250"))
    (refused,) = command("lines", "info", tmp_path / "a.csv", "--json").json()
    assert refused["code"] == "layout" and "--time-unit" in refused["error"]
    said = "--header-row 1 --separator semicolon --time-column 2 --time-unit ms --encoding windows-1250"
    (read,) = command("lines", "info", tmp_path / "a.csv", "--json", *said.split()).json()
    assert (read["rate_hz"], read["analog"][0]["name"]) == (pytest.approx(500), "Prąd")


@pytest.mark.parametrize("name", ["info", "import", "diagnose", "map", "train", "evaluate"])
def test_every_command_that_reads_records_takes_them(command, name):
    assert "--header-row" in command("lines", name, "--help").out


@pytest.mark.parametrize(
    ("override", "told"), [(None, "confirmed an earlier version"), ("No fault", "“No fault”, still stands")]
)
def test_a_corrected_layout_names_the_new_verdict_and_the_earlier_review(command, workspace, tmp_path, override, told):
    times = np.arange(600) / 2000
    waves = np.array([np.sin(2 * np.pi * (50 * times - phase / 3)) for phase in range(3)])
    waves[1, times >= 0.1] *= 20
    np.savetxt(tmp_path / "a.csv", 100 * waves.T, "%.3f", ",")
    given = (tmp_path / "a.csv", "--rate", 2000, "--channels")
    (wrong,) = command("lines", "analyse", *given, "Ib,Ic,Ia", "--json").json()
    workspace.reviews.add(workspace.decisions.get(wrong["decision_id"]), "Reviewer", "Seen", override)
    assert "now reads" not in command("lines", "import", *given, "Ib,Ic,Ia").err
    said = command("lines", "import", *given, "Ia,Ib,Ic").err
    assert "now reads as “Phase B to earth”" in said and told in said
