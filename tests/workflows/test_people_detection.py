"""`train --method pedestrians` and `detect`, as users run them."""

import csv
import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core.errors import InputError
from stripescan.core.io.images import read_image
from stripescan.recognizer.methods.pedestrians.boxes import overlaps
from stripescan.recognizer.methods.pedestrians.detector import Detector, DetectorSettings
from stripescan.recognizer.methods.pedestrians.pictures import NOBODY, Picture
from stripescan.workflows.detection import starter
from stripescan.workflows.detection.photographs import find_pictures
from stripescan.workflows.detection.scoring import our_finder, score_finder
from stripescan.workflows.reports.overlays import MARK

QUICK = {"dimensions": 10, "rules": 2, "rounds": 1, "clutter": 4}
SET = [f"--set={key}={value}" for key, value in QUICK.items()]


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def figure(x=None, height=120, size=(200, 160), seed=0):
    """A noisy picture with a stick figure at column `x`, and its box."""
    image = np.random.default_rng(seed).integers(150, 170, (*size[::-1], 3), np.uint8)
    if x is None:
        return image, None
    top = (size[1] - height) // 2
    limbs = [[0, 0, 0, 0.55], [0, 0.55, -0.18, 1], [0, 0.55, 0.18, 1], [-0.2, 0.25, 0.2, 0.25]]
    for limb in np.reshape(limbs, (-1, 2, 2)) * height + [x, top]:
        cv2.line(image, *limb.astype(int).tolist(), (30, 30, 30), height // 14)
    return image, [x - 0.205 * height, top, x + 0.205 * height, top + height]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Trained on photographs with a boxes.csv, as a spreadsheet saves it."""
    folder, rows = tmp_path_factory.mktemp("photographs"), ["File, xmin, ymin, xmax, ymax", ",,,,"]
    for n in range(12):
        image, box = figure(60 + 7 * n, 100 + 3 * n, seed=n)
        cv2.imwrite(folder / f"사진 {n}.PNG", image)
        rows.append(",".join(map(str, [f"사진 {n}.PNG", *np.add(box, [1, 1, 0, 0])])))
    (folder / "boxes.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    run("train", folder, "--method", "pedestrians", "-o", folder / "model.zip", *SET)
    return folder / "model.zip"


def test_a_person_is_boxed_at_any_size_and_an_empty_picture_has_none(model, tmp_path):
    (tmp_path / "in").mkdir()
    image, box = figure(250, 300, (400, 380), seed=99)
    cv2.imwrite(tmp_path / "in" / "1.png", image)
    cv2.imwrite(tmp_path / "in" / "2.pgm", figure()[0][..., 0])
    cv2.imwrite(tmp_path / "in" / "10.jpg", image[:20, :20])
    (tmp_path / "in" / ".DS_Store").write_text("litter")
    one, *rest = run("detect", tmp_path / "in", "-m", model, "-o", tmp_path / "out", "--json")
    [person] = one["people"]
    assert overlaps(np.array([person["box"]]), np.array([box])) > 0.8
    assert [each["people"] for each in rest] == [[], []]
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"1.png", "2.png", "10.jpg", "detections.json"}
    left, _, _, bottom = map(round, person["box"])
    assert tuple(read_image(tmp_path / "out" / "1.png")[bottom, left]) == MARK
    assert "background" in run("recognize", model, tmp_path / "in" / "2.pgm")


def test_a_video_keeps_its_rate_and_gets_a_box_where_the_person_is(model, tmp_path):
    places, clip = [None, 60, 140], tmp_path / "clip.avi"
    video = cv2.VideoWriter(clip, cv2.VideoWriter.fourcc(*"MJPG"), 12, (200, 160))
    for x in places:
        video.write(figure(x)[0])
    video.release()
    frames = run("detect", clip, "-m", model, "-o", tmp_path / "boxes.mp4", "--json")
    middles = [[sum(p["box"][::2]) / 2 for p in each["people"]] for each in frames]
    assert middles == [[], [pytest.approx(60, abs=5)], [pytest.approx(140, abs=5)]]
    written = cv2.VideoCapture(tmp_path / "boxes.mp4")
    assert written.get(cv2.CAP_PROP_FPS) == 12
    assert [np.ptp(written.read()[1], axis=2).max() > 100 for _ in places] == [False, True, True]


def test_nothing_is_replaced_or_half_written(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("a.png", figure()[0])
    Path("b.png").write_text("not a picture")
    refusals = {
        "would replace the input": ["a.png", "-o", "a.png", "--force"],
        "not a marked copy": ["a.png", "-o", "b.png"],
        "name a folder": ["a.png", "b.png", "-o", "c.png"],
        "end it in": ["a.png", "-o", "c.mp4"],
        "not an image": ["a.png", "b.png", "-o", "out"],
    }
    for words, arguments in refusals.items():
        with pytest.raises(InputError, match=words):
            run("detect", "-m", model, *arguments)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.png", "b.png"]


def test_depth_and_size_change_nothing_and_damage_is_named(model):
    detector, image = Detector.load(model), figure(100)[0]
    assert detector.detect(image.astype(np.uint16) * 257) == detector.detect(image) != []
    assert detector.detect(image[:1, :1]) == detector.detect(0 * image) == []
    with pytest.raises(InputError, match="uint8 or uint16"):
        detector.detect(image / 255)
    with pytest.raises(InputError, match=r"axes\.npy"):
        Detector(detector.header, detector.arrays | {"axes": np.ones((5, 5))})


def test_blank_pictures_train_a_finite_detector_and_too_few_people_are_refused():
    blank = np.zeros((128, 64), np.uint8).view
    settings = DetectorSettings(**QUICK | {"clutter": 0})
    detector = Detector.train(
        [Picture(blank, None), Picture(blank, NOBODY)] * 10, settings=settings
    )
    assert all(np.isfinite(array).all() for array in detector.arrays.values() if array.ndim)
    with pytest.raises(InputError, match="needs 10 upright people"):
        Detector.train([Picture(blank, NOBODY)], settings=settings)
    with pytest.raises(InputError, match="needs pictures of background"):
        Detector.train([Picture(blank, None)] * 10, settings=settings)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("a.png,1,2,x,4", "must be numbers"),
        ("a.png,9,2,3,4", "run right"),
        ("b.png", "there is no"),
    ],
)
def test_a_bad_box_is_named_by_its_line(row, words, tmp_path):
    cv2.imwrite(tmp_path / "a.png", figure()[0])
    (tmp_path / "boxes.csv").write_text(f"file,xmin,ymin,xmax,ymax\n{row}\n")
    with pytest.raises(InputError, match=f"line 2: .*{words}"):
        find_pictures(tmp_path)


def test_without_a_model_a_starter_is_trained_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(starter, "SETTINGS", DetectorSettings(**QUICK | {"rounds": 0}, frames=20))
    cv2.imwrite(tmp_path / "a.png", figure()[0])
    assert "nobody" in run("detect", tmp_path / "a.png")
    kept = starter.starter_file().stat().st_mtime_ns
    assert 20 <= starter.starter_detector().header.provenance.counts["person"] <= 40
    assert starter.starter_file().stat().st_mtime_ns == kept

    own = Detector.load(starter.starter_file())
    place = starter.starter_file().with_name("detector.zip")
    provenance = own.header.provenance.model_copy(update={"sources": ("lobby",)})
    header = own.header.model_copy(update={"provenance": provenance})
    # The second is what an earlier release left there.
    for settings, is_used in ({"threshold": 0.7}, True), ({"threshold": 0.6, "frames": 375}, False):
        Detector(header.model_copy(update={"settings": settings}), own.arrays).save(place, True)
        assert (starter.starter_detector().settings.threshold == settings["threshold"]) == is_used


def test_a_dark_scene_cannot_train_a_detector(tmp_path):
    with pytest.raises(InputError, match="the room is dark"):
        run("train", "reference", "--method", "pedestrians", "-o", tmp_path / "model.zip")


def test_a_few_real_crops_find_people_in_other_photographs(data, tmp_path):
    inria = data / "pedestrians" / "inria"
    rows = list(csv.DictReader((inria / "index.csv").read_text().splitlines()))
    for number, row in enumerate(rows[::12]):
        folder = tmp_path / ("person" if row["label"] == "1" else "Background")
        folder.mkdir(exist_ok=True)
        shutil.copy(inria / row["file"], folder / f"{number}.png")
    detector = Detector.train(find_pictures(tmp_path), settings=DetectorSettings(**QUICK))
    frames = find_pictures(data / "pedestrians" / "pennfudan")[:8]
    score = score_finder(our_finder(detector), frames)
    assert score.found >= sum(len(each.boxes) for each in frames) / 2 and score.false < 30
