"""Files that earlier releases wrote still open whole, and give the answers that they gave.

The scans are simulated, by cameras of 100 to 250 pixels, and the pictures are drawn. The largest
arrays of the models were rounded to pack small, before their answers were recorded.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core.capture import Capture
from stripescan.core.errors import InputError
from stripescan.core.rig import Rig
from stripescan.recognizer import Model, Recognizer
from stripescan.recognizer.estimators.storage import load_estimator
from stripescan.recognizer.io.model_file import FORMAT
from stripescan.recognizer.methods import METHODS
from stripescan.recognizer.methods.model import method_settings
from stripescan.scenes.scene import Scene
from stripescan.workflows.dataset.reader import Dataset
from stripescan.workflows.inputs.labelled_scans import open_data
from stripescan.workflows.regression import regress

RELEASES = sorted(Path(__file__).with_name("released").glob("[0-9]*"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
COMMANDS = [
    pytest.param(path.parent, command, printed, id=f"{path.parent.name} {command}")
    for path in (release / "commands.json" for release in RELEASES[1:])
    for command, printed in json.loads(path.read_text()).items()
]
ESTIMATORS = [
    pytest.param(path, name, id=f"{path.parents[1].name} {name}")
    for path in (release / "estimators" / "outputs.json" for release in RELEASES[2:])
    for name in json.loads(path.read_text())["outputs"]
]


def nearly(value):
    """A JSON value that equals any other whose numbers are close."""
    if isinstance(value, dict):
        return {key: nearly(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(nearly, value))
    return pytest.approx(value, abs=1e-3) if isinstance(value, float) else value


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
def test_a_stored_scan_is_drawn_again(release):
    again, stored = Dataset(release / "dataset").redraw(0), Capture.load(release / "captures/one")
    assert np.abs(again.capture.frames.astype(int) - stored.frames).max() <= 1


@each_release
def test_the_scene_in_a_dataset_loads(release):
    tables = json.loads((release / "dataset" / "dataset.json").read_text())["scene"]
    assert Scene(tables).typical.laser.lines == 8


@each_release
def test_an_accepted_baseline_still_passes(release):
    outcome = regress(release / "points.zip", release / "captures")
    assert [(verdict.checked, list(verdict.faults)) for verdict in outcome.verdicts] == [(True, [])]


def test_a_turntable_capture_of_version_2_gives_the_points_that_it_saw(tmp_path):
    folder = RELEASES[0].with_name("version-2") / "turntable"
    capture = Capture.load(folder)
    assert capture.poses == pytest.approx(np.repeat(np.arange(0, 360, 60), 2))
    assert capture.times == pytest.approx(np.arange(12) / 30)
    cloud = tmp_path / "cloud.ply"
    assert not CliRunner().invoke(app, ["export", str(folder), "-o", str(cloud)]).exit_code
    true = np.loadtxt(folder / "truth.csv", delimiter=",", skiprows=1, usecols=(3, 4, 5))
    gaps = KDTree(true).query(trimesh.load(cloud).vertices)[0]
    assert len(gaps) > 600 and np.quantile(gaps, 0.9) < 0.001  # a pixel is 1.6 mm wide


@pytest.mark.parametrize(("release", "command", "printed"), COMMANDS)
def test_commands_print_what_they_printed(release, command, printed, monkeypatch):
    monkeypatch.chdir(release)
    result = CliRunner().invoke(app, [*command.split(), "--json"], catch_exceptions=False)
    pairs = zip(json.loads(result.stdout), printed, strict=True)
    assert [{key: now[key] for key in then} for now, then in pairs] == nearly(printed)


def test_saved_estimators_predict_what_they_predicted():
    release = RELEASES[1]
    answers = json.loads((release / "estimators" / "answers.json").read_text())
    for name, predicted in answers["predictions"].items():
        estimator = load_estimator(release / "estimators" / f"{name}.zip")
        assert estimator.predict(np.array(answers["rows"])).tolist() == predicted


@pytest.mark.parametrize(("path", "name"), ESTIMATORS)
def test_every_class_of_estimator_gives_the_outputs_that_it_gave(path, name):
    stored = json.loads(path.read_text())
    method, inputs, outputs = stored["outputs"][name]
    estimator = load_estimator(path.with_name(f"{name}.zip"))
    found = getattr(estimator, method)(np.array(stored["inputs"][inputs]))
    np.testing.assert_allclose(found, outputs, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"people"}))  # which is newer
def test_a_migrated_model_is_saved_whole_in_the_new_format(method, tmp_path):
    old = Model.load(RELEASES[2] / f"{method}.zip")
    old.save(tmp_path / "new.zip")
    new = Model.load(tmp_path / "new.zip")
    assert json.loads(np.load(tmp_path / "new.zip")["model.json"])["format"] == FORMAT
    assert type(new) is type(old) and new.settings == old.settings
    assert new.arrays.keys() == old.arrays.keys()
    assert all(np.array_equal(new.arrays[name], array) for name, array in old.arrays.items())


def test_passes_are_read_under_their_new_names():
    release = RELEASES[2]
    assert Model.load(release / "controlled.zip").settings.epochs == 15
    assert Model.load(release / "actions.zip").settings.augmentations == 2
    assert method_settings("points", {"passes": 3}) == method_settings("points", {"epochs": 3})
    assert load_estimator(release / "estimators" / "KohonenCodebook.zip").epochs == 7


def test_a_subclass_refuses_a_model_of_another_kind():
    with pytest.raises(InputError, match=r"faces\.zip: the faces method works on images, not on"):
        Recognizer.load(RELEASES[2] / "faces.zip")
