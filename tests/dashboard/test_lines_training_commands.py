import pytest

from gridwhy.lines.model.fused import LineModel
from gridwhy.workspace.folder import Workspace

QUICK = ("--layers", "16")


@pytest.fixture
def labels(command, tmp_path):
    assert command("lines", "simulate", "--out", tmp_path / "records", "--count", 32).status == 0
    return tmp_path / "records" / "labels.csv"


def test_a_trained_model_is_saved_and_can_be_put_in_use(command, labels, tmp_path):
    trained = command("lines", "train", labels, "--out", tmp_path / "feeder.gridwhy", "--use", "--json", *QUICK)
    model, report = LineModel.load(tmp_path / "feeder.gridwhy"), trained.json()

    assert (trained.status, report["records"], report["simulated"]) == (0, 32, True)
    assert report["reliabilities"] == {source.name: source.reliability for source in model.sources}
    assert Workspace().models.in_use("lines").name == "feeder"


def test_evaluate_reports_the_fusion_and_each_source(command, labels):
    arguments = ("lines", "evaluate", labels, "--folds", 2, "--repeats", 1, "--workers", 1, *QUICK)
    report, printed = command(*arguments, "--json").json(), command(*arguments).out

    assert {"accuracy", "macro_f1", "log_loss", "accepted_share", "accepted_accuracy"} <= set(report)
    assert set(report["sources"]) == {"SVM", "DBN", "Logistic", "Trees", "Rules", "Shapes", "Analysis"}
    assert sum(report["confusion"][k][k] for k in range(4)) == round(32 * report["accuracy"])
    assert "32 simulated records" in printed
    assert f"{report['accuracy']:.1%} are right" in printed


@pytest.mark.parametrize(
    ("options", "one_class", "message"),
    [
        ((), True, "labels.csv: Every record is labelled"),
        (("--layers", "wide"), False, "no list of layers"),
        (("--layers", "100000,100000"), False, "over the limit"),
        (("--group-column", "event"), False, "event"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, labels, tmp_path, options, one_class, message):
    if one_class:
        header, *rows = labels.read_text().splitlines()
        labels.write_text("\n".join([header, *rows[::4]]))
    refused = command("lines", "train", labels, "--out", tmp_path / "model", *options)

    assert refused.status != 0
    assert message in refused.err
    assert len(refused.err.splitlines()) == 1
    assert not (tmp_path / "model").exists()
