"""The options that say how a table is laid out."""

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
