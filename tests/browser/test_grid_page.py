import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from gridwhy.grid.runs import run_table
from gridwhy.grid.simulation import Scenario, simulate
from pmu_examples import PARTS, readings, sine, wide

GAP, STRIP = 0, 3


def spot(visitor, lane, across, down=0.5):
    """A point of one lane of the charts, as shares of its width and height."""
    area = visitor.page.locator(".plot .nsewdrag").nth(lane)
    area.evaluate("area => area.scrollIntoView({block: 'center'})")
    box = area.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def click_plot(visitor, *place):
    before, point = visitor.page.url, spot(visitor, *place)
    visitor.page.mouse.move(point[0] - 40, point[1])
    visitor.page.mouse.click(*point)
    visitor.page.wait_for_url(lambda url: url != before)
    visitor.settle()


def recorded(path, scenario):
    """A run as another grid would log it: other names, MW and Hz, and no mark of the simulator."""
    frame = pd.DataFrame(run_table(simulate(scenario))).drop(columns="simulated")
    frame[frame.filter(regex="power|control").columns] *= 100
    frame[frame.filter(like="speed").columns] += 50
    frame.rename(columns=lambda name: name.replace("G", "<b>Unit ")).to_csv(path, index=False)
    return path


def test_a_click_straight_after_a_move_chooses_what_it_lands_on(visitor):
    visitor.open("/grid")
    points = [spot(visitor, GAP, across) for across in (0.5, 0.75)]
    visitor.page.evaluate(
        """([from, to]) => {
            const steps = [["mousemove", from], ["mousemove", to], ["mousedown", to], ["mouseup", to]];
            for (const [type, [clientX, clientY]] of steps) {
                const buttons = Number(type === "mousedown"), event = {clientX, clientY, buttons, bubbles: true};
                document.querySelector(".plot .nsewdrag").dispatchEvent(new MouseEvent(type, event));
            }
        }""",
        points,
    )
    expect(visitor.page.get_by_text(re.compile(r"Why: G1 at 1[56]\.\d\d s"))).to_be_visible(timeout=30_000)


def test_an_operator_asks_why_g1_alarmed(visitor):
    visitor.open("/grid")
    assert "G1 faulty" in visitor.text
    click_plot(visitor, GAP, 0.75)
    assert re.search(r"At 1[56]\.\d\d s G1 is in alarm: .* MW too high", visitor.text)
    assert re.search(r"G1 clears if the gap falls below [\d.]+ MW", visitor.text)
    assert re.search(r"Why: G1 at 1[56]\.\d\d s", visitor.text)
    assert "If mismatch is extreme and swing is" in visitor.text and visitor.page.locator(".plot").count() == 1
    assert "have its turbine and governor checked" in visitor.page.locator(".verdict.fault").inner_text()

    visitor.click("Apply the smallest change")
    assert "What-if: edited input" in visitor.text
    assert "G1 would read as healthy" in visitor.text
    visitor.fill("What if the gap", "")
    assert "no score while an input is blank" in visitor.text
    assert "of this verdict" not in visitor.text

    visitor.click("Every generator's signals and alarms")
    click_plot(visitor, STRIP, 0.5, 0.95)
    assert re.search(r"At 1[12]\.\d\d s G10 looks healthy", visitor.text)
    assert "edited input" not in visitor.text
    assert not visitor.accessibility_faults()


def test_the_keyboard_reaches_any_moment(visitor):
    page = visitor.open("/grid?t=12")
    page.get_by_label("Step through time").press("ArrowRight")
    visitor.settle()
    assert "Why: G1 at 12.08 s" in visitor.text
    page.get_by_label("Moment (s)").fill("1")
    page.keyboard.press("Enter")
    visitor.settle()
    assert "G1 was not judged at 1.00 s" in visitor.text
    page.get_by_label("Moment (s)").fill("soon")
    page.keyboard.press("Enter")
    visitor.settle()
    assert page.locator(".notice.error").all_inner_texts() == ["The moment: 'soon' is not a number."]


def test_a_zoom_refines_the_lines(visitor):
    page = visitor.open("/grid")

    def step():
        return page.evaluate("(x => (x.at(-1) - x[0]) / (x.length - 1))(document.querySelector('.plot').data[1].x)")

    assert step() > 0.015
    page.mouse.move(*spot(visitor, GAP, 0.2))
    page.mouse.down()
    page.mouse.move(*spot(visitor, GAP, 0.35), steps=5)
    page.mouse.up()
    page.wait_for_url(re.compile("zoom="))
    visitor.settle()
    assert step() == pytest.approx(0.01)


def test_scenarios_and_the_papers_detector(visitor):
    page = visitor.open("/grid")
    page.get_by_label("G7", exact=True).check()
    visitor.settle()
    assert "G1 and G7 faulty" in visitor.text
    visitor.click("Healthy")
    assert "No alarm on any of the 10 generators" in visitor.text
    visitor.fill("Seed", "many")
    assert "Seed: 'many'" in visitor.text
    visitor.fill("Seed", "3")
    visitor.click("Set up the paper's experiment")
    assert "G1's angle and speed look like a fault's" in visitor.text
    visitor.click("Record and report")
    assert "/decisions/" in page.url
    assert "G1 and G10 off balance" in visitor.text


def test_the_simulators_oscillation_is_explained_and_questioned(visitor):
    visitor.open("/grid")
    visitor.click("Oscillation")
    assert "1.00 Hz oscillation from G1" in visitor.text
    assert "Call G1's operators" in visitor.text and visitor.page.locator(".plot").count() == 2
    visitor.click("The spectrum and the measures")
    assert all(title in visitor.text for title in ("Spectrum over time", "Which unit drives it", "Mode shape"))
    visitor.click("The methods behind it")
    visitor.click("Which unit drives it?")
    assert "gives out the energy that all the others damp" in visitor.text
    visitor.page.get_by_text("What if a check were trusted less?").click()
    visitor.page.get_by_label("Use Energy flow").uncheck()
    assert "What-if: edited input" in visitor.settle().locator(".verdict").inner_text()
    assert not visitor.accessibility_faults()


def test_a_what_if_shows_at_the_top_and_a_mismatch_counts_either_way(visitor):
    page = visitor.open("/grid?t=12&if.0=-60")
    top = page.locator(".verdict").inner_text()
    assert "What-if: edited input" in top and "would read as faulty" in top and "MW too low" in top
    assert "3 MW too low" in visitor.open("/grid?t=12&if.gap=-3").inner_text(".verdict")
    visitor.click("Back to the real verdict")
    assert "G1 faulty" in page.locator(".verdict").inner_text()
    assert "this run could have shown one of about" in visitor.open("/grid?amplitude=0.05").inner_text("main")
    rows = page.evaluate("gridwhy.csv({data: document.querySelector('.plot').data, layout: {}})")
    assert '"G1: Gap (MW)"' in rows


def test_an_analyst_maps_an_export_once_and_needs_no_baseline(visitor, tmp_path):
    endings = dict(zip(PARTS.values(), ("x1", "x2", "x3", "x4", "x5"), strict=True))
    for seed in (1, 2):
        frame = wide(*readings(seed, field={2: sine(0.02, 0.7)}))
        frame.rename(columns=lambda name: name[:3] + endings[name[3:]] if name != "Time" else name).to_csv(
            tmp_path / f"{seed}.csv", index=False
        )
    page = visitor.open("/grid?source=runs")
    visitor.upload("Upload runs", tmp_path / "1.csv")
    for quantity, ending in zip(PARTS, endings.values(), strict=True):
        page.get_by_label(f"Quantity of … {ending}").select_option(quantity)
    visitor.click("Save and judge")
    assert "0.70 Hz oscillation from G3's exciter" in page.locator(".verdict").inner_text()
    visitor.upload("Upload runs", tmp_path / "2.csv")
    page.locator(".verdict").get_by_text("2.csv").wait_for()
    assert "Lost power was not looked for" in visitor.text
    assert "Which unit drives it" in visitor.download("Download the report").path().read_text()
    visitor.click("Review or replay")
    assert "The swing itself" in visitor.text


def test_an_engineer_brings_runs_of_another_grid(visitor, tmp_path):
    faulty = recorded(tmp_path / "tuesday.csv", Scenario("incipient", ("G4",), onset=9, seed=8))
    (tmp_path / "notes.csv").write_text("a,b\n1,2\n")
    visitor.open("/grid?source=runs")
    visitor.upload("Upload runs", faulty)
    visitor.page.get_by_text("the baseline is from another grid").wait_for()

    visitor.fill("Power unit", "MW")
    healthy = [recorded(tmp_path / f"healthy-{seed}.csv", Scenario("healthy", seed=seed)) for seed in range(3)]
    visitor.upload("Calibrate on healthy runs", *healthy)
    visitor.page.get_by_text("is now the baseline in use").wait_for()
    visitor.upload("Upload runs", faulty, tmp_path / "notes.csv")
    visitor.page.get_by_text("1 of 2 judged").wait_for()
    visitor.click("tuesday.csv")
    assert "<b>Unit 4 faulty" in visitor.text
    assert re.search(r"clears if the gap falls below [\d.]+ MW", visitor.text)
    assert "<b>Unit 4 faulty" not in visitor.download("Download the report").path().read_text()

    visitor.page.get_by_text("Import, export or change").click()
    visitor.download("Export").save_as(tmp_path / "mine.baseline")
    visitor.upload("Import a baseline", tmp_path / "mine.baseline")
    visitor.page.locator("#toasts").get_by_text("My grid, version 1").wait_for()
    visitor.click("Simulator")
    assert "G1 faulty" in visitor.text
    assert visitor.open("/grid?source=runs").get_by_label("Power unit").input_value() == "MW"
