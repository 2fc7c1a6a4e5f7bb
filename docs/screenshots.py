"""Makes the manual's pictures from a new workspace: `uv run python docs/screenshots.py`.

Those of the walk-throughs are made by following them, so this fails if a step that they name is gone.
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS.parent / "tests"))

from driving import COMMAND, Server, Visitor, chromium  # noqa: E402

MARGIN = 8  # pixels around what a picture shows
COLOURS = 128


def save(name, png):
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(DOCS / "images" / f"{name}.png", optimize=True)


def crop(name, *parts):
    """The least rectangle that holds these parts of a page."""
    page = parts[0].page
    page.mouse.move(0, 0)
    page.evaluate("scrollTo(0, 0)")
    boxes = [part.bounding_box() for part in parts]
    left, top = (min(box[side] for box in boxes) - MARGIN for side in "xy")
    right, bottom = (
        max(box[side] + box[size] for box in boxes) + MARGIN for side, size in (("x", "width"), ("y", "height"))
    )
    save(
        name, page.screenshot(full_page=True, clip={"x": left, "y": top, "width": right - left, "height": bottom - top})
    )


def part(page, selector, text):
    return page.locator(selector).filter(has_text=text).last


def unfold(visitor, title):
    visitor.page.get_by_text(title, exact=True).click()
    fold = part(visitor.page, ".fold", title)
    fold.locator("table").first.wait_for()
    visitor.settle()
    return fold


def readme(browser, url, workspace):
    pictures = {
        "record": (f"/lines?decision={demo.told_event(workspace)}", False),
        "events": ("/lines", False),
        "generators": ("/grid", True),
        "fusion": ("/?tour=6", False),
    }
    for name, (address, dark) in pictures.items():
        save(name, Visitor(browser, url, dark=dark, size=(1360, 840)).open(address).screenshot())


def from_records_to_report(visitor, sample):
    page = visitor.open("/lines")
    visitor.click("Line register")
    visitor.upload("Import a register", sample / "lines.csv")
    page.get_by_text("Remove").first.wait_for()
    visitor.click("Back")
    visitor.upload("Import a folder", sample / "records")
    page.get_by_text("15 found, 15 read").wait_for()
    crop("records-events", visitor.settle().locator("main table").last)

    visitor.click("Short circuit from phase B to phase C")
    crop("records-verdict", page.locator(".verdict").first, part(page, ".card", "Where the fault is"))
    crop("records-why", unfold(visitor, "Why gridwhy says so"))

    page.get_by_label("Your name").fill("Duty engineer")
    page.get_by_label("Reason").first.fill("It agrees with the waveforms")
    visitor.click("Accept")
    page.get_by_text("Confirmed by").first.wait_for()
    visitor.download("Download the report").save_as(sample / "report.html")
    page.goto((sample / "report.html").as_uri())
    crop("records-report", page.locator(".attest"))


def from_pmu_to_source(visitor, export):
    page = visitor.open("/grid")
    visitor.click("Your runs")
    visitor.upload("Upload runs", export)
    verdict = part(page, ".verdict", "G4's governor")
    verdict.wait_for()
    visitor.settle()
    crop("pmu-verdict", verdict)
    crop("pmu-source", part(page, ".card", "Which unit drives it"))
    crop("pmu-tests", unfold(visitor, "The methods behind it"))


with tempfile.TemporaryDirectory() as scratch:
    workspace = Workspace(Path(scratch) / "workspace")
    for role in demo.ROLES:
        demo.in_use(workspace, role)
    workspace.jobs.do(demo.build.given(demo.EVENTS))
    sample, export = Path(scratch) / "sample", Path(scratch) / "export.csv"
    for kind, out in (("records", sample), ("pmu", export)):
        subprocess.run([*COMMAND, "sample", kind, "--out", out], check=True)
    with Server(workspace.path) as server, chromium() as browser:
        readme(browser, server.url, workspace)
        from_records_to_report(Visitor(browser, server.url, size=(1100, 1600)), sample)
        from_pmu_to_source(Visitor(browser, server.url, size=(1200, 1600)), export)
