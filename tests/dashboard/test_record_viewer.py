"""The viewer draws whatever a record's channels allow, and says why not for the rest."""

import numpy as np
import pytest
from plotly.io.json import to_json_plotly

from gridwhy.records.recording import Recording
from gridwhy.records.viewing import by_role
from gridwhy.workspace.inbox.intake import Intake
from gridwhy_dashboard.features.records.figures import lanes_chart
from gridwhy_dashboard.pages import lines
from gridwhy_dashboard.ui.view import View
from record_files import config, ground_fault, text_rows, two_bays, write_record


def drawn(workspace, record, **values):
    asked = {"record": record, "tab": "viewer"} | {f"v.{name}": value for name, value in values.items()}
    page = to_json_plotly(lines.layout(View(workspace, "/lines", asked)))
    assert "Something went wrong" not in page
    return page


def imported(workspace, path):
    return [result.record_id for result in Intake(workspace, workspace.models.in_use("lines")).files([path])]


@pytest.mark.parametrize(
    ("cfg", "dat", "told"),
    [
        (b"S,D,1999\n1,0A,1D\n1,Trip,,,0\n50\n1\n1000,2\n\n\nASCII\n1\n", b"1,0,0\n2,1000,1\n", "status channels only"),
        (config(rates="1\n10,5"), text_rows(), "RMS is not offered: the samples are too far apart"),
        (config(frequency=""), text_rows(), "states no system frequency"),
        (config(rates="1\n1000,1"), text_rows([["", 1]], [0]), "less than one cycle"),
    ],
)
def test_a_record_with_no_verdict_still_opens(workspace, tmp_path, cfg, dat, told):
    (tmp_path / "a.cfg").write_bytes(cfg)
    (tmp_path / "a.dat").write_bytes(dat)
    assert told in drawn(workspace, *imported(workspace, tmp_path / "a.cfg"), values="rms")


def test_other_bays_and_mistyped_values(workspace, tmp_path):
    (record,) = imported(workspace, write_record(tmp_path / "a.cfg", two_bays()))
    assert "3I0 (formed) is 21.21 A" in drawn(workspace, record, set="bay1", a="60")
    assert "They need all of Va, Vb, Vc" in drawn(workspace, record, set="9")
    assert "was put back" in drawn(workspace, record, a="soon", zoom="1e9,2e9")
    assert "not one of the choices" in drawn(workspace, record, set="bay7")


def test_thinning_keeps_a_spike_and_zooming_shows_every_sample():
    wave = ground_fault(rate=10_000, length=10)[1]["Ia"]
    wave[54_321] = 999
    display = by_role(Recording.of("a", {"I0": wave}, rate=10_000), "primary")
    whole, close = (lanes_chart(display, shown=shown).figure["data"][0]["y"] for shown in (None, (5430, 5440)))
    assert (whole.max(), len(whole) < 2000) == (999, True)
    np.testing.assert_allclose(close, wave[54_299:54_401], rtol=1e-6)


def test_files_from_real_devices_all_open(workspace, shared):
    records = list(filter(None, imported(workspace, shared / "comtrade")))
    assert len(records) >= 32
    assert all("At the cursors" in drawn(workspace, record, values="rms", side="secondary") for record in records)
