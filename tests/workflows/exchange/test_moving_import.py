"""`import` for scanners that move or have several cameras, as users run it."""

import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core import Capture, InputError, Rig, triangulate
from stripescan.core.capture import ALL_LINES, LASER_OFF
from stripescan.core.io.images import read_image
from stripescan.core.rig import Camera
from stripescan.hardware.calibration.world import rolled
from stripescan.scenes import load_scene
from stripescan.scenes.geometry import build_rig

SIZE = (64, 48)


def rig_of(scene, size=SIZE):
    return build_rig(load_scene(scene, {"camera.size": size}).typical)


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "turntable", "conveyor", "booth", "reference":
        rig_of(name).save(f"{name}.toml")
    Rig(**dict(rig_of("turntable")) | {"stage": None}).save("still.toml")


def folder(name, count, suffix=".png", size=SIZE):
    Path(name).mkdir()
    rng = np.random.default_rng(list(name.encode()))
    for number in range(count):
        cv2.imwrite(f"{name}/{number}{suffix}", rng.integers(0, 255, (*size[::-1], 3), np.uint8))
    return [read_image(Path(f"{name}/{number}{suffix}")) for number in range(count)]


def imported(words):
    result = CliRunner().invoke(
        app, f"import {words} -o out --force".split(), catch_exceptions=False
    )
    assert not result.exit_code, result.output
    return Capture.load("out")


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp"])
def test_frames_keep_every_pixel_and_get_their_poses(suffix):
    frames = folder("in", 12, suffix)
    imported("in --rig turntable.toml --turn 1.8")
    capture = imported("in --rig turntable.toml --turn -1.8 --frames 1::4")
    assert (capture.poses, capture.lines) == ((0, -1.8, -3.6), (ALL_LINES,) * 3)
    np.testing.assert_array_equal(capture.frames, frames[1::4])


def test_lasers_in_turn_in_one_recording_or_in_one_each():
    frames = folder("in", 6)
    capture = imported("in --rig turntable.toml --turn 90 --lines off,0,1")
    assert (capture.lines, capture.poses) == ((LASER_OFF, 0, 1) * 2, (0, 0, 0, 90, 90, 90))
    np.testing.assert_array_equal(capture.off_for(5), frames[3])
    right = folder("right", 6)
    capture = imported("in right --rig turntable.toml --turn 60")
    assert capture.exposure(5) == ((1,), 0, None, 120)
    np.testing.assert_array_equal(capture.frames[5], right[2])


def test_a_recording_for_each_camera():
    frames = [folder(name, 2) for name in "abcd"]
    capture = imported("a b c d --rig booth.toml --shift 5mm")
    assert capture.exposure(6) == ((2,), 2, None, 0.005)
    np.testing.assert_array_equal(capture.frames[6], frames[2][1])


@pytest.mark.parametrize("colour", [(0, 0, 0), (0, 0, 90)])
def test_video_gives_times_and_stays_grey_if_it_all_is(colour):
    video = cv2.VideoWriter("in.avi", cv2.VideoWriter.fourcc(*"FFV1"), 20, SIZE)
    for number in range(5):
        video.write(np.full((48, 64, 3), 10 * number + np.array(colour) * (number == 4), np.uint8))
    video.release()
    capture = imported("in.avi --rig conveyor.toml --shift -0.5mm --frames 2:")
    assert (capture.times, capture.poses) == ((0, 0.05, 0.1), (0, -0.0005, -0.001))
    assert capture.frames.ndim == 3 + any(colour) and capture.frames[1].max() == 30


def test_a_rig_without_a_stage_is_given_one():
    folder("in", 2)
    assert imported("in --rig still.toml --turn 5").rig.stage.kind == "turntable"
    assert imported("in --rig still.toml --shift 1cm --along 0,1,0").rig.stage.axis == (0, 1, 0)


@pytest.mark.parametrize("quarters", [1, 3])
def test_upright_frames_of_a_camera_on_its_side(quarters):
    upright, pixel = rig_of("turntable"), np.array([[30.0, 20]])
    Rig(**dict(upright) | {"camera": rolled(upright.camera, quarters)}).save("side.toml")
    folder("in", 2)
    rig = imported("in --rig side.toml --turn 5").rig
    assert triangulate(rig, 0, pixel) == pytest.approx(triangulate(upright, 0, pixel))


@pytest.mark.parametrize(
    ("scene", "more"), [("turntable", "--turn 5"), ("reference", "--lines 0,1")]
)
def test_a_mirrored_cameras_frames_are_flipped_once(scene, more):
    rig, frames = rig_of(scene), folder("in", 2)
    Rig(**dict(rig) | {"camera": Camera(**dict(rig.camera) | {"mirrored": True})}).save("m.toml")
    np.testing.assert_array_equal(imported(f"in --rig m.toml {more}").frames, np.flip(frames, 2))
    Path("out").rename("again")
    np.testing.assert_array_equal(imported(f"again --rig m.toml {more}").frames, np.flip(frames, 2))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("in --rig turntable.toml", "give --turn DEGREES"),
        ("in --rig conveyor.toml --turn 3", "give --shift LENGTH"),
        ("in --rig turntable.toml --turn nan", "not 0"),
        ("in --rig turntable.toml --turn 180", "span 720°. If the lasers took turns"),
        ("in --rig turntable.toml --turn 3 --lines off,0,1", "in: 4 frames, which is not 3 for"),
        ("in --rig turntable.toml --turn 3 --lines 2", "films no line 2"),
        ("in --rig turntable.toml --turn 3 --frames 9:", "chooses none"),
        ("in few --rig turntable.toml --turn 3", "few: 2 frames, which is fewer"),
        ("in --rig booth.toml --shift 1mm", "give 4 recordings"),
        ("in --rig reference.toml --turn 3", "does not face the world's Z axis"),
        ("in --rig reference.toml --shift 3mm", "--along"),
        ("cut --rig turntable.toml --turn 3", "1.png: the image is truncated"),
        ("short --rig turntable.toml --turn 3", "1.jpg: the image is truncated"),
        ("mixed --rig turntable.toml --turn 3", r"1.png: uint8 \(48, 64\), but the first"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(words, cause):
    for name, count in ("in", 4), ("few", 2), ("cut", 2), ("mixed", 1):
        folder(name, count)
    folder("short", 2, ".jpg")
    for path in Path("cut/1.png"), Path("short/1.jpg"):
        path.write_bytes(path.read_bytes()[:1500])
    cv2.imwrite("mixed/1.png", np.zeros(SIZE[::-1], np.uint8))
    before = set(Path().iterdir())
    with pytest.raises(InputError, match=cause):
        imported(words)
    assert set(Path().iterdir()) == before


def test_memory_does_not_grow_with_the_scan():
    rig_of("conveyor", (320, 240)).save("large.toml")
    folder("in", 40, ".bmp", (320, 240))
    peaks = []
    for count in 2, 4, 40:
        tracemalloc.start()
        imported(f"in --rig large.toml --shift 1mm --frames :{count}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 3 * 320 * 240 * 3
