"""The tour keeps to one generator and one model: what each step names is what is lit."""

import re

import pytest

from gridwhy.rules.wording import rule_sentence
from gridwhy.workspace import demo
from gridwhy.workspace.folder import Workspace

TRACES = "[...document.querySelectorAll('.plot')].flatMap((plot) => plot.data.map((t) => [t.name, [...(t.y ?? [])]]))"


def step(visitor, number):
    """Its words, and each trace's heights by name."""
    page = visitor.open("/?tour=1") if number == 1 else visitor.click("Next")
    words = page.locator(".narration").inner_text()
    assert f"Step {number} of 7" in words
    assert not re.search(r"\bpu\b|σ|\bR\d+\b", page.locator("main").inner_text())
    return words, dict(page.evaluate(TRACES))


def named(words):
    return set(re.findall(r"\bG\d+", words))


def lit(traces):
    return {found[1] for name in traces if (found := re.match(r"(G\d+): ", name))}


def test_each_step_shows_what_it_names(visitor, server):
    workspace = Workspace(server.workspace)
    model = workspace.models.load(demo.original(workspace, "locator"))

    words, traces = step(visitor, 1)
    level = traces["G1's usual alarm level"][0]
    assert named(words) == lit(traces) == {"G1"} and max(map(abs, traces["G1: Gap (MW)"])) < level

    words, traces = step(visitor, 2)
    size, late = float(re.search(r"([\d.]+) MW too high", words)[1]), traces["G1: Gap (MW)"][-300:]
    assert named(words) == lit(traces) == {"G1"} and min(late) < size < max(late)
    assert float(re.search(r"([\d.]+) times the alarm level", words)[1]) == pytest.approx(size / level, rel=0.06)

    words, traces = step(visitor, 3)
    first = visitor.page.locator(".fired-rules span").first.inner_text()
    (rule,) = [rule for rule in range(len(model.base)) if first == f"{rule_sentence(model.base, rule)}."]
    assert named(words) == lit(traces) == {"G1"}

    words, traces = step(visitor, 4)
    voted = model.base.grades.index(re.search("vote for “(.*?)”", words)[1])
    was, now = (base.beliefs[rule, voted] for base in (model.expert, model.base))
    assert model.base.rule_name(rule) in words and was < now and f"from {was:.0%} to {now:.0%}" in words
    assert traces["before training"] == pytest.approx(model.expert.beliefs[rule], abs=1e-4)
    assert traces["after training"] == pytest.approx(model.base.beliefs[rule], abs=1e-4)
    right = (model.base.predict(model.held_out.inputs) >= 0.5) == model.held_out.targets
    assert f"against {right.mean():.1%} with them" in words

    words, traces = step(visitor, 5)
    grade = model.base.grades.index(re.search("says “(.*?)”", words)[1])
    assert f"settled on {model.base.beliefs[rule, grade]:.0%}" in words
    assert traces["best value"][-1] == pytest.approx(model.base.beliefs[rule, grade], abs=0.005)
    searched, middle = traces["still searched"], len(traces["still searched"]) // 2
    assert searched[middle] - searched[middle - 1] < 0.6 * (searched[-1] - searched[0])

    words, _ = step(visitor, 6)
    drawn = " ".join(visitor.page.locator(".plot text").all_text_contents()).lower()
    assert named(words) == {"G1"} and "▶ g1" in drawn
    assert all(f"“{witness}”" in words and witness in drawn for witness in ("energy", "size"))

    words, traces = step(visitor, 7)
    assert named(words) == lit(traces) == {"G1"} and max(traces["G1: Gap (MW)"]) < level
    assert f"missed {(~right & (model.held_out.targets == 1)).sum()} of the" in words
    assert not visitor.accessibility_faults()
