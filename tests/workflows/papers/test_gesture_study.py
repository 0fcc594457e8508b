"""The gesture paper's study, on the Weizmann actions."""

import cv2
import numpy as np
import pytest
from scipy.io import savemat
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from stripescan.recognizer.estimators.gestures import GestureFeatures
from stripescan.recognizer.estimators.minmax import WeightedMinMax
from stripescan.workflows.papers import iris
from stripescan.workflows.papers.study import Request, reproduce
from stripescan.workflows.papers.weizmann import read_clips


@pytest.fixture(scope="module")
def weizmann(data):
    return list(read_clips(data / "silhouettes"))


def test_the_weighted_network_names_nine_in_ten_of_a_strangers_actions(weizmann):
    people, labels, clips = zip(*weizmann, strict=True)
    table, folds = GestureFeatures(window="following").transform(clips), LeaveOneGroupOut()
    answers = cross_val_predict(WeightedMinMax(), table, np.array(labels), groups=people, cv=folds)
    assert (len(labels), len(set(people)), len(set(labels))) == (93, 9, 10)
    assert np.mean(answers == labels) >= 0.9


def test_the_study_shows_contraction_at_fault_and_prints_rules(
    weizmann, tmp_path, monkeypatch, read_report
):
    few = [c for c in weizmann if c.person < "f" and c.action in ("bend", "jack")]
    masks = {f"{c.person}_{c.action}": np.moveaxis(c.frames, 0, 2) for c in few}
    savemat(tmp_path / "classification_masks.mat", {"original_masks": masks})
    monkeypatch.setattr(iris, "DRAWS", 120)
    page = tmp_path / "page.html"
    overlap, _, accuracy, rules, _ = reproduce("actions", Request(tmp_path), page).tables
    assert "names 100 % of the actions" in read_report(page).conclusion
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
    (tmp_path / "videos" / "backgrounds").mkdir()
    for name in "bg_015.avi", "moshe_bg_run.avi":
        (tmp_path / "videos" / "backgrounds" / name).write_bytes(path.read_bytes())
    matlab, videos = (sorted(read_clips(each)) for each in (tmp_path, tmp_path / "videos"))
    assert [c[:2] for c in matlab] == [c[:2] for c in videos] == [("ira", "wave2"), ("lena", "run")]
    assert np.mean((videos[0].frames[..., 0] > 127) == matlab[0].frames) > 0.999
