"""Stages, rigs with several cameras, and captures that are read a frame at a time."""

import tomllib
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from stripescan.core import (
    Camera,
    Capture,
    InputError,
    MotionStage,
    Rig,
    Sheet,
    lazy_frames,
    triangulate,
)
from stripescan.core.capture import ALL_LINES, LASER_OFF

LEVEL = {"position": (0, 0, 1), "rotation": ((1, 0, 0), (0, 0, -1), (0, 1, 0))}
CAMERA = Camera(size=(32, 24), focal=(30, 30), centre=(15.5, 11.5), **LEVEL)
WIDE = Camera(**dict(CAMERA) | {"size": (48, 16), "position": (0.3, 0, 1)})
SHEET = Sheet(origin=(0, 0, 2), normal=(0, 0.3, 1), forward=(0, 1, -0.3))
OTHER = Sheet(**dict(SHEET) | {"origin": (0, 0, 1.8), "laser": 1, "cameras": (1,)})
RIG = Rig(
    camera=CAMERA, other_cameras=(WIDE,), sheets=(SHEET, OTHER), stage=MotionStage(kind="turntable")
)
VECTORS = st.tuples(*3 * [st.floats(-2, 2)])


def capture(touched=None):
    cameras = 0, 0, 1, 0, 0

    def frame(number):
        touched is None or touched.append(number)
        return np.full(RIG.cameras[cameras[number]].size[::-1], number, np.uint8)

    lines, poses = (LASER_OFF, 0, ALL_LINES, LASER_OFF, 0), (0, 0, 0, 1.8, 1.8)
    return Capture(lazy_frames(5, frame), RIG, lines, None, None, cameras, range(5), poses)


@given(VECTORS, VECTORS.filter(lambda v: np.linalg.norm(v) > 0.1), st.floats(-720, 720))
def test_a_turntable_turns_anticlockwise_about_its_axis(origin, axis, pose):
    stage, points = MotionStage(kind="turntable", origin=origin, axis=axis), np.eye(3) + 0.5
    turn = Rotation.from_rotvec(pose * np.divide(axis, np.linalg.norm(axis)), degrees=True)
    moved = stage.to_world(points, pose)
    assert moved == pytest.approx(turn.apply(points - origin) + origin, abs=1e-9)
    assert stage.to_subject(moved, np.full(3, pose)) == pytest.approx(points, abs=1e-9)
    assert (stage.matrix(pose) @ [*points[0], 1])[:3] == pytest.approx(moved[0], abs=1e-9)


def test_a_rising_lift_finds_points_higher_on_the_subject():
    lift = MotionStage(kind="linear", carries="heads", axis=(0, 0, 2))
    rig, pixel = Rig(camera=CAMERA, sheets=(SHEET,), stage=lift), np.array([[10.0, 12]])
    rise = triangulate(rig, 0, pixel, pose=0.25) - triangulate(rig, 0, pixel)
    assert rise[0] == pytest.approx([0, 0, 0.25])


@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_a_camera_holds_each_of_opencvs_models(count):
    rng = np.random.default_rng(count)
    given, points = rng.normal(0, 0.03, count), rng.uniform((-1, 3, 0), (1, 4, 2), (50, 3))
    camera = Camera(**dict(CAMERA) | Camera.lens_keys(given))
    still = np.zeros(3)
    expected = cv2.projectPoints(CAMERA.local(points), still, still, CAMERA.matrix, given)[0][:, 0]
    assert camera.project(points) == pytest.approx(expected, abs=1e-9)
    rays = camera.rays(expected)
    assert rays * CAMERA.local(points)[:, 2:] == pytest.approx(points - CAMERA.position, abs=1e-5)


def test_only_what_is_new_makes_a_file_version_2(tmp_path):
    plain = Rig(camera=CAMERA, sheets=(SHEET,))
    tilted = Rig(camera=Camera(**dict(CAMERA) | {"tilt": (5, 0)}), sheets=(SHEET,))
    for rig, version in (plain, 1), (tilted, 2), (RIG, 2), (RIG.head(1), 1):
        rig.save(tmp_path / "rig.toml", force=True)
        tables = tomllib.loads((tmp_path / "rig.toml").read_text())
        assert tables["format"] == version and Rig.load(tmp_path / "rig.toml") == rig
        if version == 1:
            assert set(tables) == {"format", "camera", "sheets"}
            assert len(tables["camera"]) == 6 and len(tables["sheets"][0]) == 5
    Capture(np.zeros((1, 24, 32), np.uint8), plain, (0,)).save(tmp_path / "old")
    manifest = tomllib.loads((tmp_path / "old/capture.toml").read_text())
    assert manifest["format"] == 1 and set(manifest) == {"format", "lines", "rig"}


def test_lazy_frames_serve_as_an_array():
    array = np.arange(60, dtype=np.uint8).reshape(5, 4, 3)
    lazy = lazy_frames(5, array.__getitem__)
    assert (lazy == array).all() and lazy.max() == 59 and lazy.shape == array.shape
    for key in -1, slice(None, None, -2), [3, 0], (slice(1, 3), 2), (..., 1), array[:, 0, 0] > 20:
        assert np.array_equal(lazy[key], array[key])


def test_a_capture_is_saved_and_loaded_a_frame_at_a_time(tmp_path):
    touched = []
    made = capture(touched)
    assert made.frames[3][0, 0] == 3 and touched == [3]
    made.save(tmp_path / "scan")
    made.save(tmp_path / "scan", force=True)
    (tmp_path / "scan/frames/001.png").write_bytes(b"damaged")
    found = Capture.load(tmp_path / "scan")
    assert found.exposure(2) == ((0, 1), 1, 2, 0) and found.exposure(3) == ((), 0, 3, 1.8)
    assert found.frames[2].shape == (16, 48) and found.frames[3:, 0, 0].tolist() == [3, 4]
    assert found.off_for(4)[0, 0] == 3 and found.off_for(2) is None
    with pytest.raises(InputError, match=r"001\.png: not an image"):
        found.frames[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"poses": None}, "each frame needs its pose"),
        ({"poses": (0, 1)}, "poses lists 2 frames, but there are 5"),
        ({"poses": (0, 0, 0, 0, np.nan)}, "must be finite"),
        ({"cameras": (0, 0, 2, 0, 0)}, "cameras must be from 0 to 1"),
        ({"lines": (0, 1, 0, 0, 0)}, "frame 1 has line 1, which its camera 0 does not film"),
        ({"rig": RIG.head(0), "lines": (0,) * 5, "cameras": None}, "the rig has no stage"),
    ],
)
def test_a_capture_that_does_not_fit_its_rig_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        replace(capture(), **change)


def test_a_frame_of_the_wrong_camera_leaves_nothing_written(tmp_path):
    with pytest.raises(InputError, match="do not fit a 32×24 camera"):
        replace(capture(), cameras=None).save(tmp_path / "scan")
    assert not list(tmp_path.iterdir())
