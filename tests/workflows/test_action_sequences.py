import json

import cv2
import numpy as np
import pytest
from scipy.io import savemat
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core.errors import InputError
from stripescan.recognizer.gestures import GestureFeatures
from stripescan.recognizer.minmax import WeightedMinMax
from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.workflows.dataset.generation import generate
from stripescan.workflows.sequences import Runs
from stripescan.workflows.studies import actions
from stripescan.workflows.studies.study import Request
from stripescan.workflows.studies.weizmann import read_clips

SCANS, RATE = 12, 4
KEYS = {
    "instants": 1,
    "laser.lines": 12,
    "camera.size": [320, 240],
    "subject.actions": ["fall", "squat"],
    "subject.sequence": {"scans": SCANS, "interval": 1 / RATE},
}


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two datasets, a model of the first, and the second's first fall as captures and as frames."""
    folder, scene = tmp_path_factory.mktemp("actions"), load_scene("reference", KEYS)
    generate(scene, 12 * SCANS, folder / "train", 1, workers=1)
    generate(scene, 4 * SCANS, folder / "test", 2, workers=1)
    command("train", folder / "train", "--method", "actions", "-o", folder / "model.zip")
    scanner = VirtualScanner(scene, 2)
    (folder / "frames").mkdir()
    for number in range(SCANS):
        capture = scanner.capture()
        capture.save(folder / "takes" / "one" / str(number), "fall", "ann")
        for line, frame in enumerate(capture.frames):
            cv2.imwrite(str(folder / "frames" / f"{number}-{line}.bmp"), frame)
    capture.rig.save(folder / "rig.toml")
    with (folder / "rig.toml").open("a") as file:
        file.write('[hardware.camera]\nsource = "frames"\nframe_rate = 48\n')
        file.write('[hardware.grbl]\nport = "unused"\n' + f"positions = {list(range(12))}\n")
    return folder


def test_sequences_of_unseen_subjects_are_scored(folder):
    scores = json.loads(command("evaluate", folder / "model.zip", folder / "test", "--json"))
    assert (scores["count"], scores["accuracy"]) == (4, 1)
    scores = json.loads(command("evaluate", folder / "model.zip", folder / "takes", "--json"))
    assert (scores["count"], scores["accuracy"]) == (1, 1)
    with pytest.raises(InputError, match="all 12 sequences"):
        command("evaluate", folder / "model.zip", folder / "train")


def test_a_dataset_captures_a_recording_and_watch_report_the_same_fall(folder):
    model = folder / "model.zip"
    found = [
        json.loads(command("recognize", model, folder / name, "--json"))[0]
        for name in ("test", "takes/one", "rig.toml")
    ]
    found.append(json.loads(command("watch", folder / "rig.toml", model)))
    assert [each["label"] for each in found] == ["fall"] * 4
    assert all(each["rules"] == found[0]["rules"] != [] for each in found)
    assert found[0]["input"].endswith("{start:.1f} to {end:.1f} s".format(**found[3]))


def test_a_folder_may_state_its_rate(folder):
    timing = folder / "takes" / "one" / "sequence.toml"
    try:
        timing.write_bytes(b"\xef\xbb\xbfrate = 2\r\n")
        (take,) = (each.take() for each in Runs(folder / "takes", RATE))
        assert [each.time for each in take.glimpses] == [n / 2 for n in range(SCANS)]
        timing.write_text("rate = 0")
        with pytest.raises(InputError, match=r"sequence\.toml: rate must be from"):
            Runs(folder / "takes", RATE)
    finally:
        timing.unlink()


def test_what_is_no_sequence_is_refused(folder, tmp_path):
    generate(load_scene("reference", {"laser.lines": 3}), 2, tmp_path / "stills", workers=1)
    live = (folder / "rig.toml").read_text().replace('"frames"', "0")
    (tmp_path / "live.toml").write_text(live)
    for path, cause in [
        (tmp_path / "stills", "holds stills"),
        (folder / "takes" / "one" / "0", "one capture shows no action"),
        (folder / "frames", "holds no dataset and no captures"),
        (tmp_path / "live.toml", "not a recording; use watch"),
    ]:
        with pytest.raises(InputError, match=cause):
            Runs(path, RATE)


@pytest.fixture(scope="module")
def weizmann(data):
    return list(read_clips(data / "silhouettes"))


def test_the_weighted_network_names_nine_in_ten_of_a_strangers_actions(weizmann):
    people, labels, clips = zip(*weizmann, strict=True)
    table, folds = GestureFeatures(window="following").transform(clips), LeaveOneGroupOut()
    answers = cross_val_predict(WeightedMinMax(), table, np.array(labels), groups=people, cv=folds)
    assert (len(labels), len(set(people)), len(set(labels))) == (93, 9, 10)
    assert np.mean(answers == labels) >= 0.9


def test_the_study_shows_contraction_at_fault_and_prints_rules(weizmann, tmp_path, monkeypatch):
    few = [c for c in weizmann if c.person < "f" and c.action in ("bend", "jack")]
    masks = {f"{c.person}_{c.action}": np.moveaxis(c.frames, 0, 2) for c in few}
    savemat(tmp_path / "classification_masks.mat", {"original_masks": masks})
    monkeypatch.setattr(actions, "DRAWS", 120)
    overlap, _, accuracy, rules, _ = actions.run(Request(tmp_path)).tables
    assert overlap.rows[0][1] > overlap.rows[1][1]
    assert "6 clips of 3 people" in accuracy.title and accuracy.rows[-1][2] == 6
    assert [row[1] for row in rules.rows] == ["excitatory", "inhibitory"] * 2


def test_weizmann_is_read_in_both_of_its_original_layouts(weizmann, tmp_path):
    first, second = (np.moveaxis(clip.frames[:9], 0, 2).astype(np.uint8) for clip in weizmann[:2])
    masks = {"ira_wave2": first, "lena_run1": second}
    savemat(tmp_path / "classification_masks.mat", {"aligned_masks": {}, "original_masks": masks})
    for name, frames in masks.items():
        path = tmp_path / "videos" / name.split("_")[1] / f"{name}.AVI"
        path.parent.mkdir(parents=True)
        video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 25, (180, 144), False)
        for frame in np.moveaxis(frames, 2, 0):
            video.write(np.ascontiguousarray(255 * frame))
        video.release()
    matlab, videos = (sorted(read_clips(each)) for each in (tmp_path, tmp_path / "videos"))
    assert [c[:2] for c in matlab] == [c[:2] for c in videos] == [("ira", "wave2"), ("lena", "run")]
    assert np.mean((videos[0].frames[..., 0] > 127) == matlab[0].frames) > 0.999
