"""A real turntable scan: its points, and its twin."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core import Capture, InputError
from stripescan.workflows.twin.run import twin


@pytest.fixture(scope="module")
def bust(data, made_once):
    def fill(folder):
        source, rig = data / "turntable", folder / "rig.toml"
        for words in (
            ["import-rig", source / "config.json", "-o", rig],
            ["import", source / "frames", "--rig", rig, "--turn", 1.8, "-o", folder / "bust"],
        ):
            assert not CliRunner().invoke(app, list(map(str, words))).exit_code

    return made_once("bust", fill) / "bust"


def plainly_triangulated(folder, number):
    """The centre of gravity of each row's brightest part, by FabScanPi's own conventions, in mm."""
    known = json.loads((folder / "config.json").read_text())["calibration"]
    image = cv2.imread(str(sorted((folder / "frames").iterdir())[number]))
    light = cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE).mean(axis=2)
    rows = np.flatnonzero(light.max(axis=1) > 110)
    weights = (light[rows] - 0.7 * light[rows].max(axis=1, keepdims=True)).clip(0)
    columns = np.arange(light.shape[1])
    weights *= np.abs(columns - weights.argmax(axis=1)[:, None]) < 12
    pixels = np.c_[weights @ columns / weights.sum(axis=1), rows][:, None]
    lens = np.array(known["camera_matrix"]), np.array(known["distortion_vector"])
    rays, plane = (
        np.c_[cv2.undistortPoints(pixels, *lens)[:, 0], rows * 0 + 1],
        known["laser_planes"][0],
    )
    points = rays * (plane["distance"] / (rays @ plane["normal"]))[:, None]
    x, y, z = ((points - known["platform_translation"]) @ known["platform_rotation"]).T
    turned = (x + 1j * y) * np.exp(-1j * np.radians(1.8 * number))
    return np.c_[turned.real, turned.imag, z][z > 3]


def test_the_bust_is_where_plain_triangulation_has_it_and_nothing_else_is(bust, data, run):
    run("export", bust, "-o", "bust.ply", "--units", "mm")
    cloud = trimesh.load("bust.ply")
    points, frame = cloud.vertices, cloud.metadata["_ply_raw"]["vertex"]["data"]["frame"]
    plain = np.vstack([plainly_triangulated(data / "turntable", k) for k in range(1, 201, 5)])
    gaps = KDTree(points).query(plain)[0]
    back = KDTree(plain).query(points[(frame % 5 == 1) & (points[:, 2] > 3)])[0]
    print(f"median and 95th percentile, in mm: {np.quantile(gaps, [0.5, 0.95])}")
    assert np.quantile(gaps, 0.95) < 0.2 and np.median(back) < 0.2
    assert points[:, 2].max() < 80 and np.hypot(*points[:, :2].T).max() < 35  # no roof, no table
    # Glow makes streaks that stand clear of what the other frames see.
    apart = np.concatenate(
        [KDTree(points[frame % 2 != k]).query(points[frame % 2 == k])[0] for k in (0, 1)]
    )
    print(f"over 3 mm from other frames: {np.sum(apart > 3)} of {len(apart)}")
    assert np.mean(apart > 3) < 0.001


def test_the_busts_twin_is_near_the_frames_that_it_never_saw(bust, tmp_path):
    figures = twin(bust, tmp_path / "twin", frames=16).figures
    assert figures["centre_px"] < 1 and figures["same_rows"] > 0.95
    assert abs(figures["width_bias"]) < 0.15 and abs(figures["brightness_bias"]) < 0.15
    # The fit's optimum moves with rounding, and the brightness with it, to either side of 15 %.
    assert figures["width"] < 0.15 and figures["brightness"] < 0.19
    assert "on 16 frames that it never saw" in (tmp_path / "twin/report.html").read_text("utf-8")


def test_odd_frames_are_only_judged_and_the_scene_runs_anywhere(shot_of, run, read_report):
    capture = shot_of("turntable", stage__steps=40).capture
    frames = np.array(capture.frames)
    for k in np.flatnonzero(np.arange(80) // 2 % 2):
        frames[k] = np.roll(frames[k], 3, axis=1)
    capture.save("true")
    replace(capture, frames=frames).save("shifted")
    true, shifted = run("twin", "true", "-o", "a"), run("twin", "shifted", "-o", "b", status=1)
    assert true["centre_px"] < 0.5 and shifted["centre_px"] == pytest.approx(3, abs=0.3)
    assert "centre_px" in shifted["misses"] and shifted["frames"] == 40
    assert "It misses on" in read_report(Path(shifted["report"]).resolve()).conclusion
    for name in "twin.toml", "subject.ply", "rig.toml":
        assert Path("a", name).read_bytes() == Path("b", name).read_bytes()
    Path("a").rename("moved")
    run("scan", "moved/twin.toml", "-o", "again")
    assert Capture.load("again").poses == pytest.approx(capture.poses)


def test_a_still_rig_or_a_short_scan_has_no_twin(shot_of, empty_shot, run):
    empty_shot().capture.save("still")
    shot_of("turntable", stage__steps=4).capture.save("short")
    for name, cause in ("still", "turntable or a linear stage"), ("short", "16 poses or more"):
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            run("twin", name, "-o", "twin")
    assert not Path("twin").exists()
