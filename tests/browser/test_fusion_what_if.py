"""Questioning a line verdict: step through the sources, switch them off, and trust them differently."""

from playwright.sync_api import expect

from gridwhy.lines.simulate import simulate
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.kinds.lines import KIND


def test_the_mosaic_and_the_verdict_follow_a_what_if(visitor, server):
    workspace = Workspace(server.workspace)
    version = workspace.models.in_use("lines")
    model = workspace.models.load(version)
    recording = min(simulate(40, seed=77)[0], key=lambda one: model.diagnose(one).fusion.probability)
    diagnosis = model.diagnose(recording)
    decision = workspace.decisions.record(KIND.case(recording.name, recording, {"model": model}), {"model": version})
    page = visitor.open(f"/decisions/{decision}")
    verdict = page.locator(".verdict").first

    assert page.locator(".plot").count() == 2
    visitor.click("How the methods were combined")
    visitor.click("What if a method were trusted less?")
    last = diagnosis.fusion.steps[-1]
    visitor.click(f"+ {last.witness}")
    assert f"{' + '.join(last.earlier)} against {last.witness}" in visitor.text
    assert "Measures, as one" in visitor.text

    page.get_by_label(f"Use {last.witness}").uncheck()
    visitor.settle()
    assert f"against {last.witness}" not in visitor.text
    assert "What-if" in verdict.inner_text()

    page.get_by_label("Trees reliability").fill("0.2")
    expect(verdict).to_contain_text(diagnosis.with_reliabilities({last.witness: 0, "Trees": 0.2}).sentence)

    visitor.click("Apply the smallest change of trust that flips it")
    named = verdict.locator(".verdict-name").text_content().rstrip(")")
    assert not named.endswith((f": {diagnosis.label}", f"possibly {diagnosis.label}"))
    assert not visitor.accessibility_faults()

    visitor.click("Back to the model's reliabilities")
    assert diagnosis.sentence in verdict.inner_text()
    assert "What-if" not in verdict.inner_text()
