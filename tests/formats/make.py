"""Adds the examples of a new format: `uv run python tests/formats/make.py`. Those of earlier formats never change."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from gridwhy.files import bundles
from gridwhy.grid.rulebooks import locator_table
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.store import migrations

target = Path(__file__).parent / f"workspace-{migrations.FORMAT}-models-{bundles.FORMAT}"
if target.with_suffix(".tar.xz").exists():
    sys.exit(f"{target.name} is already there.")

with tempfile.TemporaryDirectory() as scratch:
    here = Path(scratch)
    rows = [f"{a / 4},{b / 4},{a * b / 16}" for a in range(5) for b in range(5)]
    (here / "table.csv").write_text("\n".join(["flow,pressure,leak", *rows]))
    (here / "rows.csv").write_text("flow,pressure\n0.3,0.8\n0.5,\n")
    bundles.save(here / "locator.gridwhy", "rules", locator_table())
    for command in (
        "rules train table.csv --target leak --generations 5 --compare --test table.csv --out rules.gridwhy",
        "rules predict rows.csv --model rules.gridwhy",
        "grid simulate --scenario healthy --out healthy.csv",
        "grid simulate --generators G3 --onset 5 --duration 7 --seed 1 --out run.csv",
        "grid calibrate healthy.csv --use --out baseline.gridwhy",
        "grid detect run.csv --model locator.gridwhy",
        "lines simulate --count 12 --out training",
        "lines simulate --count 1 --seed 1 --out new",
        "lines train training/labels.csv --layers 4 --method paper --out paper.gridwhy",
        "lines train training/labels.csv --layers 4 --use --out lines.gridwhy",
        "lines diagnose new --model paper.gridwhy",
        "lines import new",
    ):
        subprocess.run(
            [sys.executable, "-m", "gridwhy_dashboard", "--workspace", "w", *command.split()], cwd=here, check=True
        )

    workspace = Workspace(here / "w")
    newest = workspace.database.rows("SELECT id FROM decisions ORDER BY number DESC")[0][0]
    workspace.reviews.add(workspace.decisions.get(newest), "Day shift", "Found on patrol", "arcing")
    (here / "kept").mkdir()
    workspace.database.rows("VACUUM INTO ?", (str(here / "kept" / "workspace.db"),))
    for model in ("rules", "baseline", "lines"):
        shutil.copy(here / f"{model}.gridwhy", here / "kept")
    shutil.make_archive(str(target), "xztar", here / "kept")
