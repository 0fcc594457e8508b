"""Files that earlier releases wrote, from a 96 × 72 camera and eight lines, still open whole."""

import json
from pathlib import Path

import numpy as np
import pytest

from stripescan.core.capture import Capture
from stripescan.core.rig import Rig
from stripescan.recognizer import Recognizer
from stripescan.scenes.scene import Scene
from stripescan.workflows.data import open_data
from stripescan.workflows.regression import regress

RELEASES = sorted(Path(__file__).with_name("released").glob("[0-9]*"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@each_release
def test_models_give_the_answers_that_they_gave(release):
    capture = Capture.load(release / "captures" / "one")
    for method, answers in json.loads((release / "answers.json").read_text()).items():
        model = Recognizer.load(release / f"{method}.zip")
        results = [model.recognize(capture)]
        results += [model.classify(each.reading) for each in open_data(release / "dataset")]
        assert [result.label for result in results] == [label for label, _ in answers]
        confidences = [result.confidence for result in results]
        assert confidences == pytest.approx([value for _, value in answers], abs=1e-3)


@each_release
def test_a_capture_its_rig_and_its_dataset_agree(release):
    (example,) = open_data(release / "captures")
    stored = next(iter(open_data(release / "dataset")))
    assert example.reading.rig == stored.reading.rig == Rig.load(release / "rig.toml")
    assert (example.label, example.subject) == (stored.label, stored.subject)
    np.testing.assert_array_equal(example.parts > 0, stored.parts > 0)
    np.testing.assert_array_equal(example.reading.stripes.centres, stored.reading.stripes.centres)


@each_release
def test_the_scene_in_a_dataset_loads(release):
    tables = json.loads((release / "dataset" / "dataset.json").read_text())["scene"]
    assert Scene(tables).typical.laser.lines == 8


@each_release
def test_an_accepted_baseline_still_passes(release):
    outcome = regress(release / "points.zip", release / "captures")
    assert [(verdict.checked, list(verdict.faults)) for verdict in outcome.verdicts] == [(True, [])]
