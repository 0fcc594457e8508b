import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core.errors import InputError
from stripescan.core.progress import silent
from stripescan.recognizer import Recognizer
from stripescan.scenes import load_scene
from stripescan.workflows.dataset.generation import generate
from stripescan.workflows.evaluation.report import by_fact, write_evaluation
from stripescan.workflows.evaluation.scores import Evaluation, Prediction, Rate, evaluate
from stripescan.workflows.inputs.labelled_scans import open_data
from stripescan.workflows.kinds import recognize_inputs

LABELS = st.sampled_from(["sitting", "object", "nobody", "mine"])


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation") / "scans"
    generate(load_scene("reference"), 64, folder, 2, workers=1)
    return folder


@pytest.fixture(scope="module")
def model(scans):
    return Recognizer.train(
        list(open_data(scans))[:40], "thesis", settings={"classifier": "distance"}
    )


@given(st.integers(0, 50), st.integers(1, 50))
def test_intervals_are_wilsons(right, wrong):
    theirs = binomtest(right, right + wrong).proportion_ci(method="wilson")
    assert Rate(right, right + wrong).interval == pytest.approx(tuple(theirs), abs=1e-12)


@given(st.lists(st.tuples(LABELS, LABELS | st.just("unknown")), min_size=1))
@pytest.mark.filterwarnings("ignore:A single label")
def test_the_confusion_matrix_is_scikit_learns(pairs):
    scores = Evaluation([Prediction(*pair, 1.0, {}, None) for pair in pairs], 0, [])
    truths, answers = zip(*pairs, strict=True)
    np.testing.assert_equal(
        scores.confusion, confusion_matrix(truths, answers, labels=scores.labels)
    )
    assert scores.accuracy == scores.confusion.trace() / len(pairs)


def test_accuracy_by_distance_and_of_person_or_not():
    answers = {2: "sitting", 2.1: "lying", 4: "unknown", 6: "object"}
    scores = Evaluation(
        [Prediction("sitting", a, 1.0, {"y": y}, None) for y, a in answers.items()], 0, []
    )
    assert [(band.low, band.rate) for band in by_fact(scores, "y")] == [
        (2, Rate(1, 2)),
        (4, Rate(0, 1)),
        (5, Rate(0, 1)),
    ]
    assert scores.person == Rate(2, 4)


def test_only_unseen_subjects_are_scored(model, scans):
    scores = evaluate(model, open_data(scans))
    assert (scores.count, scores.skipped) == (24, 40)
    with pytest.raises(InputError, match="trained on the subjects of all 40 scans"):
        evaluate(model, list(open_data(scans))[:40])


def test_recognize_sends_a_dataset_to_evaluate(model, scans):
    with pytest.raises(InputError, match="a dataset, not captures; score it with evaluate"):
        list(recognize_inputs(model, [scans], silent))


def test_the_report_keeps_labels_as_text(model, scans, tmp_path):
    examples = [replace(each, label=r"<b>$\x$") for each in list(open_data(scans))[-2:]]
    write_evaluation(evaluate(model, examples), model, scans, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in page and "<b>" not in page and "The worst errors" in page


def test_reproduce_thesis_prints_three_tables(scans, tmp_path, read_report):
    words = ["reproduce", "thesis", "--data", str(scans), "-o", str(tmp_path / "t.html"), "--json"]
    shapes, pulses, postures = json.loads(CliRunner().invoke(app, words).stdout)["tables"]
    distance, *_, retrained = shapes["rows"]
    assert distance[4] == pytest.approx(52, abs=3) and retrained[4] > retrained[5] > distance[5]
    assert pulses["rows"][-1][2] == pytest.approx(98.9, abs=0.05)
    assert [row[:2] for row in postures["rows"]] == [["as published", 8], ["our defaults", 8]]
    assert (tmp_path / "t.html").read_text(encoding="utf-8").count("<img") == 3
    assert (
        f"{postures['rows'][0][-1]:.1f} % of postures"
        in read_report(tmp_path / "t.html").conclusion
    )
