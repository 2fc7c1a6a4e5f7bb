"""The fused line model: accuracy, review, explanations, storage and the estimator."""

import subprocess
import sys
import weakref
from dataclasses import replace
from functools import partial

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import gridwhy
import laid_events
from gridwhy.errors import GridwhyError
from gridwhy.evidence.fusion import fuse
from gridwhy.files import bundles
from gridwhy.lines.explanation import explain
from gridwhy.lines.features import keeping
from gridwhy.lines.labels import read_labelled
from gridwhy.lines.model.fused import LineModel
from gridwhy.lines.model.looks import Looks
from gridwhy.lines.model.review import SIMULATED_MODEL
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.simulate import NON_FAULTS, simulate
from gridwhy.lines.sources.dbn import Dbn
from gridwhy.lines.sources.svm import Svm
from gridwhy.lines.teaching import lesson
from gridwhy.lines.training import train
from gridwhy.progress import silent
from gridwhy.records.finding import Layout
from gridwhy.records.recording import Recording
from gridwhy.studies.line_evaluation import evaluate
from gridwhy.workspace.folder import Workspace

QUICK = Settings(layers=(16,), folds=3, slower=False)


@pytest.fixture(scope="module")
def models(demo_folder):
    workspace = Workspace(demo_folder)
    roles = {"best": "lines", "paper": "lines-paper"}
    return {method: workspace.models.load(workspace.models.in_use(role)) for method, role in roles.items()}


@pytest.fixture(scope="module")
def best(models):
    return models["best"]


@pytest.fixture(scope="module")
def fresh():
    return simulate(1000, seed=1000)


@pytest.fixture(scope="module")
def sure(best, fresh):
    """A record whose verdict is accepted."""
    return next(record for record in fresh[0] if best.diagnose(record).status == "accepted")


def remade(record, change=lambda role, wave: wave, rate=25_600, **more):
    waves = {role: change(role, record.analog[row]) for role, row in record.roles.items()}
    kept = {role: wave for role, wave in waves.items() if wave is not None}
    return Recording.of(record.name, kept, rate=rate, simulated=True, **more)


@pytest.mark.parametrize(("method", "least"), [("best", 0.95), ("paper", 0.75)])
def test_accuracy_on_a_thousand_fresh_records(models, fresh, method, least):
    found = [models[method].diagnose(record) for record in fresh[0]]
    right = np.array([one.label == label for one, label in zip(found, fresh[1], strict=True)])
    accepted = np.array([one.status == "accepted" for one in found])

    assert right.mean() >= least
    assert right[accepted].mean() >= 0.95
    assert method == "paper" or np.mean([one.novelty > 1 for one in found]) <= 0.07


def test_non_faults_are_unfamiliar(best):
    assert np.mean([best.diagnose(record).novelty > 1 for record in simulate(100, 7, NON_FAULTS)[0]]) >= 0.8


def test_the_papers_fusion_is_the_normalised_product_of_svm_and_dbn(models, sure):
    model = models["paper"]
    fusion = model.diagnose(sure).fusion
    product = fusion.opinions[0] * fusion.opinions[1]

    assert fusion.sources == ("SVM", "DBN", "Logistic")
    assert fusion.probabilities == pytest.approx(product / product.sum())
    assert fusion.conflict == pytest.approx(1 - product.sum())
    assert model.search.accuracy.shape == (21, 21)
    assert [layer.bias.size for layer in model.required(Dbn).layers] == [1000, 600, 200, 4]


def test_a_simulated_model_never_accepts_a_recorded_record(best, sure):
    assert best.diagnose(replace(sure, simulated=False)).reasons == (SIMULATED_MODEL,)


@pytest.mark.parametrize(
    ("change", "rate", "reason"),
    [
        (lambda role, wave: wave if role == "I0" else None, 25_600, "has no zero-sequence voltage"),
        (lambda role, wave: wave.clip(*np.percentile(wave, [15, 85])), 25_600, "clipped"),
        (lambda role, wave: wave[:1400], 25_600, "cycles long"),
        (lambda role, wave: wave[::8], 3200, "64 samples a cycle"),
        (lambda role, wave: wave * 1000, 25_600, "unlike those"),
    ],
)
def test_a_doubtful_record_needs_review_and_can_still_be_explained(best, sure, change, rate, reason):
    diagnosis = best.diagnose(remade(sure, change, rate))
    explanation = explain(best, diagnosis)

    assert diagnosis.status == "review"
    assert reason in " ".join(diagnosis.reasons)
    assert np.isfinite([*diagnosis.outcome.numbers.values(), *explanation.spectrum.bands]).all()


def test_a_steady_record_needs_review_unless_the_model_learned_from_such(best):
    faults, labels = simulate(12)
    hum, *hums = (
        remade(fault, lambda role, wave: wave.std() * np.sin(2 * np.pi * np.arange(wave.size) / 512))
        for fault in faults
    )
    with_healthy = train([*faults, *hums], [*labels, *["healthy"] * len(hums)], None, QUICK)

    assert "shows no disturbance" in " ".join(best.diagnose(hum).reasons)
    assert "shows no disturbance" not in " ".join(with_healthy.diagnose(hum).reasons)


def test_a_record_with_none_of_the_models_signals_is_refused(models, sure):
    with pytest.raises(GridwhyError, match=r"none of the signals that the model reads \(3I0\)"):
        models["paper"].diagnose(remade(sure, lambda role, wave: wave if role == "U0" else None))


def test_polarity_and_system_frequency_make_no_difference(best, sure):
    turned = remade(sure, lambda role, wave: -wave, rate=25_600 * 1.2, frequency=60)
    assert best.diagnose(turned).fusion.probabilities == pytest.approx(
        best.diagnose(sure).fusion.probabilities, abs=1e-3
    )


def test_the_sources_on_the_measures_are_one_witness(best, sure):
    fusion = best.diagnose(sure).fusion
    assert [fusion.sources[index] for index in fusion.members("Measures")] == ["Logistic", "Trees", "Rules"]
    assert {"Measures", "Shapes"} <= set(fusion.votes)


def test_a_witness_that_disagrees_sends_a_likely_verdict_to_review(best, sure):
    diagnosis = best.diagnose(sure)
    fusion, shapes = diagnosis.fusion, best.source_names.index("Shapes")
    opinions = np.tile(np.eye(4)[fusion.ranking[0]], (len(fusion.sources), 1))
    opinions[shapes] = np.eye(4)[fusion.ranking[1]]
    trust = np.where(np.arange(len(opinions)) == shapes, 0.5, 0.99)
    split = replace(diagnosis, fusion=fuse(best.classes, best.source_names, opinions, trust, best.witness_of))

    assert split.fusion.probability > 0.99
    assert split.reasons == (f"The methods disagree: “Shapes” points to {best.classes[fusion.ranking[1]]}.",)


@pytest.mark.parametrize(
    ("finding", "alike", "allowed"),
    [
        ("standing", 0, False),
        ("standing", 1, False),
        ("standing", 2, True),
        ("short", 2, True),
        ("none:switching", 6, False),
        ("none:switching", 9, True),
        ("self-clearing", 1, False),
        ("self-clearing", 2, True),
        ("", 0, True),
    ],
)
def test_a_class_stands_against_the_analysis_only_if_its_own_events_looked_so(finding, alike, allowed):
    """Ten events of three records each; the other class always looks so."""
    groups = np.arange(60) // 3
    findings = np.where((groups < alike) | (groups >= 10), finding, "intermittent")
    assert Looks(findings, groups // 10, groups, whole=True).allows(finding, 0) == allowed


def test_the_analysis_overrules_a_verdict_in_words(best, sure):
    index = best.training_index
    other = replace(best, training_index=replace(index, findings=("none:inrush",) * len(index.names)))
    assert "The record analysis finds" in other.diagnose(station_event("standing", 0)).objections[0][0]


def station_event(kind, seed, cycles=12, then=lambda since, shape: shape):
    """A recorder's seven channels, at 64 samples a cycle: an earth fault that stands, or one that rings down."""
    random, time = np.random.default_rng(seed), np.arange(64 * cycles) / 64
    turning = np.exp(2j * np.pi * (time - np.arange(3)[:, None] / 3 + random.random()))
    waves = np.vstack([random.uniform(50, 200) * turning * np.exp(-0.3j), 0 * time, 8000 * turning])
    noise = random.normal(size=waves.shape) * np.array([[0.3] * 4 + [20] * 3]).T
    scene = laid_events.Scene(waves.real + noise, waves, time - 3, random)
    if kind != "quiet":
        phase, size = random.integers(3), random.uniform(0.3, 0.9)
        shape = scene.on if kind == "standing" else scene.decay(random.uniform(1, 3))
        shift = -size * scene.unit[phase] * then(scene.since, shape)
        strike = random.uniform(100, 300) * scene.decay(0.08) * np.cos(12 * np.pi * scene.since)
        scene.waves[4:] += 8000 * shift.real
        scene.draw(np.eye(3)[phase, :, None] * (strike + 20 * (-1j * shift).real))
    return Recording.of(f"{kind} {seed}", dict(zip(laid_events.ROLES, scene.waves, strict=True)), rate=3200)


@pytest.fixture(scope="module")
def station():
    labels = ["standing", "cleared"] * 20
    return train(
        [station_event(kind, seed) for seed, kind in enumerate(labels)], labels, None, replace(QUICK, slower=True)
    )


def test_no_switching_event_is_accepted_and_no_standing_fault_as_cleared(station):
    quiet = [station_event("quiet", seed) for seed in range(5)]
    found = [station.diagnose(event) for event in laid_events.laid_events(quiet, 60, seed=0)]
    assert {(one.name, one.label) for one in found if one.status == "accepted"} <= {
        ("standing_earth_fault", "standing")
    }
    assert any("is unlike any cleared that the model learned from" in " ".join(one.reasons) for one in found)


@pytest.mark.parametrize(
    ("kind", "later", "reason", "end"),
    [
        ("cleared", 1, "after that the disturbance grows", "and not returning"),
        ("standing", 0, "after that the disturbance dies away", "back within 3%"),
        ("cleared", 0, "", "back within 3%"),
        ("standing", 1, "", "and not returning"),
    ],
)
def test_what_follows_the_window_is_told_and_a_change_there_needs_review(station, kind, later, reason, end):
    def then(since, shape):
        return 0.7 * (later + (shape - later) * np.exp(-(since - 14).clip(0)))

    diagnosis = station.diagnose(station_event(kind, 100, cycles=30, then=then))
    unread = " ".join(one for one in diagnosis.reasons if "reads only 240 ms" in one)
    assert end in diagnosis.sentence
    assert reason in unread
    assert bool(unread) == bool(reason)


def test_a_fault_that_is_fading_as_the_window_ends_and_then_stands_needs_review(station):
    def then(since, shape):
        return 0.7 * shape * np.where(since < 14, np.exp(-(since - 7).clip(0)), 1)

    diagnosis = station.diagnose(station_event("standing", 100, cycles=30, then=then))
    assert "after that the disturbance comes back and stays" in " ".join(diagnosis.reasons)


@pytest.mark.parametrize(("last", "words"), [(9, "the sudden jumps stop"), (27, "")])
def test_strikes_that_stop_after_the_window_need_review(station, last, words):
    event = station_event("quiet", 0, cycles=30)
    waves = event.analog.copy()
    waves[np.ix_([0, 3, 4], np.arange(3, last + 3, 2) * 64)] += np.array([[300, 300, -3000]]).T
    reasons = station.diagnose(replace(event, analog=waves)).reasons
    assert [one.split("after that ")[1] for one in reasons if "reads only" in one] == [f"{words}."] * bool(words)


def test_a_fault_of_several_cycles_is_not_passed_off_as_a_brief_one(station):
    def four_cycles(scene):
        shift = -0.6 * scene.on * np.exp(-(scene.since - 4).clip(0)) * scene.unit[0]
        scene.waves[4:] += scene.sizes * shift.real
        scene.draw(np.eye(3)[0, :, None] * 20 * (-1j * shift).real)

    diagnosis = station.diagnose(laid_events.lay(four_cycles, station_event("quiet", 0), 0))
    assert (diagnosis.status, diagnosis.misfit) == ("review", True)
    assert "finds an earth fault that lasts over a cycle before it clears, which speaks against" in diagnosis.sentence
    assert "likely" not in diagnosis.sentence


@pytest.mark.parametrize(("cycle", "read_at"), [(48, 32), (32, 32), (20, 16), (16, 16)])
def test_a_slower_relay_is_served_by_a_version_learned_at_its_rate(station, cycle, read_at):
    kinds = ["standing", "cleared"] * 6
    found = [station.diagnose(laid_events.slowed(station_event(kind, 100 + n), cycle)) for n, kind in enumerate(kinds)]

    assert [one.label for one in found] == kinds
    assert {one.window.cycle for one in found} == {read_at}
    assert sum(one.status == "accepted" for one in found) >= 6
    assert explain(station, found[0]).label == "standing"


def test_the_slower_versions_are_saved_and_a_relay_too_slow_for_all_needs_review(station):
    loaded = bundles.unpack(bundles.pack("lines", station), "lines", LineModel)
    assert [one.framing.cycle for one in loaded.slower] == [32, 16]
    assert "8 samples a cycle" in " ".join(
        loaded.diagnose(laid_events.slowed(station_event("standing", 99), 8)).reasons
    )


def test_a_reversed_phase_is_put_right_and_named(station):
    event = station_event("cleared", 100)
    diagnosis = station.diagnose(replace(event, analog=event.analog * np.array([[1, 1, 1, 1, 1, -1, 1]]).T))
    assert diagnosis.fusion.probabilities == pytest.approx(station.diagnose(event).fusion.probabilities, abs=0.01)
    assert "Vb is reversed" in diagnosis.sentence


def test_the_records_that_would_teach_most_hold_the_models_errors(best, fresh):
    found = [best.diagnose(record) for record in fresh[0][:200]]
    wrong = np.array([one.label != label for one, label in zip(found, fresh[1], strict=False)])
    order = np.argsort([-lesson(one.outcome.numbers) for one in found])

    assert wrong[order[:40]].sum() >= 0.7 * wrong.sum() > 0
    assert lesson({"belief in a": 0.5, "belief in b": 0.5, "flaws": 1}) < lesson(
        {"belief in a": 0.7, "belief in b": 0.3}
    )
    assert lesson({"score": 3.0}) == 0


def test_switching_sources_off_is_judged_again(best, sure):
    diagnosis = best.diagnose(sure)
    silenced = diagnosis.with_reliabilities(dict.fromkeys(best.source_names, 0.0))

    assert (silenced.status, silenced.edited, silenced.fusion.ignorance) == ("review", True, 1.0)
    assert not diagnosis.with_reliabilities({}).edited


@pytest.mark.parametrize("method", ["best", "paper"])
def test_explanations_add_up_to_what_the_sources_said(models, fresh, method):
    model = models[method]
    for record in fresh[0][:8]:
        diagnosis = model.diagnose(record)
        found, views = explain(model, diagnosis), diagnosis.features.views
        first, second = diagnosis.fusion.ranking[:2]
        pair, network = model.required(Svm).between(first, second), model.required(Dbn)
        odds = pair.probabilities(views["spectrum"][None])[0]
        logits = network.logits(views["tiles"]) - network.logits(network.scaler.mean)

        shapley = found.spectrum.base + found.spectrum.bands.sum() + found.spectrum.size
        assert shapley == pytest.approx(np.log(odds[0] / odds[1]), abs=1e-5)
        gradients = found.waveform.slots.sum() + found.waveform.untimed
        assert gradients == pytest.approx(logits[first] - logits[second], abs=0.02)
        assert found.rival in [similar.label for similar in found.similar]


def test_each_change_of_trust_gives_the_verdict_that_it_promises(best, fresh):
    diagnoses = [best.diagnose(record) for record in fresh[0][:100]]
    changes = [(one, change) for one in diagnoses for change in explain(best, one).changes if change.reliabilities]

    assert changes
    for diagnosis, change in changes:
        assert diagnosis.with_reliabilities(change.reliabilities).label == change.label != diagnosis.label


def test_the_rule_base_says_why_in_words(best, sure):
    rule = explain(best, best.diagnose(sure)).rule
    assert all(attribute.name in rule.sentence for attribute in rule.base.attributes)


def test_a_saved_model_decides_identically_without_scikit_learn(best, sure, tmp_path):
    best.save(tmp_path / "model")
    bundles.save(tmp_path / "record", "record", sure)
    script = """if True:
        import sys, gridwhy
        from gridwhy.files.bundles import load
        from gridwhy.lines.explanation import explain
        from gridwhy.records.recording import Recording
        model = gridwhy.LineModel.load("model")
        diagnosis = model.diagnose(load("record", "record", Recording))
        explain(model, diagnosis)
        print(diagnosis.fusion.probability, "sklearn" in sys.modules)"""
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert printed.stdout.split() == [str(best.diagnose(sure).fusion.probability), "False"]


@pytest.mark.parametrize("part", ["classes", "measures", "sources", "held_out"])
def test_a_model_whose_parts_do_not_fit_is_refused(best, part):
    with pytest.raises(GridwhyError, match="damaged"):
        replace(best, **{part: getattr(best, part)[1:]})


def test_the_same_seed_gives_the_same_model():
    packed = [bundles.pack("lines", train(*simulate(24), None, replace(QUICK, seed=seed))) for seed in (1, 1, 2)]
    assert packed[0] == packed[1] != packed[2]
    assert bundles.pack("lines", bundles.unpack(packed[0], "lines", LineModel)) == packed[0]


def test_a_rare_class_is_learned_warned_of_and_never_accepted():
    records, labels = simulate(80, kinds=("low resistance", "arcing"))
    rare = simulate(1, kinds=("ferroresonance",))[0]
    model = train([*records, *rare], [*labels, "=odd <b>one</b>"], None, QUICK)

    assert model.acceptance.proven == (False, True, True)
    assert "=odd <b>one</b>: 1" in model.warnings[0]
    assert model.diagnose(rare[0]).status == "review"


def test_a_model_knows_its_own_records_under_any_name_with_or_without_their_identities():
    *records, other = simulate(13)[0]
    model = train(records, list("xy") * 6, None, QUICK)
    for one in (model, replace(model, training_index=replace(model.training_index, identities=()))):
        assert one.learned_from(replace(records[3], name="renamed"))
        assert not one.learned_from(other)


def test_near_duplicates_are_warned_of_and_held_out_together():
    records, labels = simulate(24)
    noise = np.random.default_rng(0).normal(size=2048)
    copy = replace(remade(records[5], lambda role, wave: wave + 0.03 * wave.std() * noise), name="copy")
    model = train([*records, copy], [*labels, labels[5]], None, QUICK)

    assert f"{records[5].name} and copy" in model.warnings[0]
    assert model.training_index.groups[5] == model.training_index.groups[-1]
    assert len(set(model.training_index.groups)) == 24


@pytest.mark.parametrize(
    ("labels", "groups", "message"),
    [("aaaa", None, "Every record is labelled 'a'"), ("abab", "gggg", "cannot be split"), ("ab", None, "one label")],
)
def test_labels_that_cannot_be_learned_from_are_refused(labels, groups, message):
    with pytest.raises(GridwhyError, match=message):
        train(simulate(4)[0], list(labels), groups and list(groups), QUICK)


@pytest.mark.parametrize("groups", ["abcd", "abab"])
def test_four_records_train_a_model_that_accepts_nothing(groups):
    records = simulate(4)[0]
    model = train(records, list("xyxy"), list(groups), QUICK)
    assert model.diagnose(records[0]).status == "review"
    assert explain(model, model.diagnose(records[0])).similar[0].name == records[0].name


def test_evaluation_of_labels_drawn_by_lot_finds_nothing():
    """Each record is there twice, so a split that leaked a group would score well. One draw of 30 can be lucky."""
    records, groups = simulate(30)[0], list(map(str, range(30)))
    draws = [np.random.default_rng(seed).permutation(["a", "b"] * 15).tolist() for seed in range(3)]
    found = [evaluate(records * 2, labels * 2, groups * 2, QUICK, folds=3, repeats=1, workers=1) for labels in draws]

    assert np.mean([one.scores.accuracy for one in found]) < 0.7
    assert not any(one.accepted.any() for one in found)


def test_the_estimator_works_in_a_pipeline_under_cross_validation():
    records, labels = simulate(48, kinds=("low resistance", "high resistance"))
    X, y = np.array([record.analog for record in records]), np.where(np.array(labels) == "low resistance", 10, 2)
    estimator = gridwhy.LineFaultClassifier(channels=("I0", "U0"), rate=25_600, layers=(16,))

    assert cross_val_score(make_pipeline(FunctionTransformer(np.negative), clone(estimator)), X, y, cv=2).mean() > 0.85
    with pytest.raises(GridwhyError, match="2 channels"):
        estimator.fit(X[:, 0], y)


@pytest.fixture(scope="module")
def field(shared):
    return read_labelled(shared / "line-faults" / "labels.csv", Layout.parse("Ia,Ib,Ic,In,Va,Vb,Vc", 4096, 50))


def test_field_records_by_group(field):
    found = evaluate(field.recordings, field.labels, field.groups, repeats=1, workers=1)

    assert found.scores.accuracy >= 0.9
    assert found.scores.macro_f1 >= 0.85
    assert found.accepted_share >= 0.35
    assert found.accepted_accuracy >= 0.98


def test_events_laid_on_real_quiet_cycles_are_never_accepted_wrongly(field):
    model = train(field.recordings, field.labels, field.groups, Settings(slower=False))
    found = [model.diagnose(event) for event in laid_events.laid_events(field.recordings, 100, seed=3)]
    accepted = {(one.name.split("_")[0], one.label) for one in found if one.status == "accepted"}
    assert accepted <= {("standing", "permanent")}


def test_records_that_do_not_fit_in_memory_are_read_again_and_teach_the_same(monkeypatch):
    (recordings, labels), settings = simulate(12, seed=3), replace(QUICK, folds=2)
    whole = train(recordings, labels, None, settings)
    monkeypatch.setattr(keeping, "ROOM", int(2.5 * recordings[0].size))
    monkeypatch.setattr("gridwhy.analysis.sweeping.MOST_UNSWEPT", recordings[0].size)
    alive, counts = weakref.WeakSet(), []

    def read(recording):
        counts.append(len(alive))
        alive.add(fresh := replace(recording))
        return fresh

    lazy = keeping.Recordings.read([(one.name, partial(read, one)) for one in recordings], silent)
    np.testing.assert_array_equal(train(lazy, labels, None, settings).held_out, whole.held_out)
    assert max(counts) <= 5  # two are kept, one is being measured, and two wait to be swept


def test_an_evaluation_whose_features_are_large_starts_no_other_process(monkeypatch):
    monkeypatch.setattr("gridwhy.studies.line_evaluation._FEATURES_AT_ONCE", 100_000)
    monkeypatch.setattr("joblib.cpu_count", lambda: 16)
    started, parallel = [], joblib.Parallel
    monkeypatch.setattr("joblib.Parallel", lambda count, **more: started.append(count) or parallel(1, **more))
    evaluate(*simulate(16, seed=3), None, replace(QUICK, folds=2), folds=2, repeats=1)
    assert started == [1]
