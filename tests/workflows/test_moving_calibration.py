"""Stages, heads and projectors from simulated photographs, against the rig that took them."""

import json
import shutil

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core import InputError, Rig, triangulate
from stripescan.hardware import Board
from stripescan.scenes import load_scene
from stripescan.scenes.geometry import build_rig
from stripescan.workflows.calibration import calibrate, rehearse
from stripescan.workflows.calibration.report import write_calibration_report
from stripescan.workflows.exchange import export_rig

PROJECTOR = {"laser.mechanism": "projector", "laser.power_mw": 600, "laser.lines": 20}
PAIR = {"heads": [{"turn": 45}, {"turn": 135}]}
SETS = {  # the scene's changes, the board, its lines, its poses in each, and its distances
    "turntable": ({"camera.size": [480, 640]}, 250, "chess:7x5:10mm", (0, 1), 3, (0.24, 0.36)),
    "conveyor": ({"camera.size": [640, 360]}, 700, "chess:7x5:8mm", (0,), 4, (0.3, 0.39)),
    "booth": (PAIR, 30, "chess:7x5:55mm", (0, 1), 4, (1.1, 1.6)),
    "reference": (PROJECTOR, 12, "chess:9x6:80mm", (1, 4, 8, 12, 16, 18), 2, (1.5, 3.2)),
}


@pytest.fixture
def taken(made_once, tmp_path):
    """Gives a scene's photographs, its board and its true rig."""

    def take(name):
        keys, lux, board, lines, poses, depths = SETS[name]
        scene, board = load_scene(name, keys | {"room.ambient_lux": lux}), Board.parse(board)
        made = made_once(name, lambda at: rehearse(scene, board, at / "p", lines, 6, poses, depths))
        return shutil.copytree(made / "p", tmp_path / name), board, build_rig(scene.typical)

    return take


def clouds(rig, poses, lines=None):
    """What the middle of each camera's view of each line gives, in the subject's frame."""
    each = [(c, n) for c in range(len(rig.cameras)) for n in lines or rig.seen_by(c)]
    shares = np.array([[0.5, 0.5], [0.47, 0.4], [0.53, 0.6]])
    found = [
        triangulate(rig, n, shares * rig.cameras[c].size, c, t) for c, n in each for t in poses
    ]
    return np.concatenate(found)


def misfit(found, true):
    """The worst distance between two clouds, once a rigid motion has brought them together."""
    found, true = found - found.mean(axis=0), true - true.mean(axis=0)
    return np.linalg.norm(Rotation.align_vectors(true, found)[0].apply(found) - true, axis=1).max()


def test_a_turntables_axis_becomes_z(taken, tmp_path):
    folder, board, true = taken("turntable")
    shutil.copy(folder / "board/0.png", folder / "turntable/9.png")
    words = f"calibrate {folder} --board {board} -o {tmp_path}/rig.toml --json"
    said = json.loads(CliRunner().invoke(app, words.split(), catch_exceptions=False).stdout)
    rig, poses = Rig.load(tmp_path / "rig.toml"), (0, 120, 240)
    error = np.linalg.norm(clouds(rig, poses) - clouds(true, poses), axis=1).max()
    assert error < 0.0005 and error < 3 * said["point_error"]
    assert said["stage"]["step"] == pytest.approx(10, abs=0.02)
    assert list(said["left_out"]) == ["turntable/9.png"]
    assert "° anticlockwise from above" in (tmp_path / "rig.html").read_text(encoding="utf-8")


def test_the_tables_top_is_shown_or_declared(taken):
    folder, board, true = taken("turntable")
    shutil.rmtree(folder / "floor")
    with pytest.raises(InputError, match="--clearance"):
        calibrate(folder, board)
    # The board faces the camera, which is pitched by 19°, with its middle 47.9 mm up.
    found = calibrate(folder, board, clearance=0.0479 - 2 * board.pitch * np.cos(np.radians(19)))
    assert found.rig.camera.position == pytest.approx(true.camera.position, abs=0.001)


def test_a_belts_direction_with_a_lens_from_another_program(taken, tmp_path):
    folder, board, true = taken("conveyor")
    export_rig(true, tmp_path / "lens.yaml", "ros")
    for lens in None, tmp_path / "lens.yaml":
        found = calibrate(folder, board, lens=lens)
        assert misfit(clouds(found.rig, (0, 0.2)), clouds(true, (0, 0.2))) < 0.0003
        heights = (clouds(rig, [0])[:, 2] for rig in (found.rig, true))
        assert np.abs(np.subtract(*heights)).max() < 0.001
    assert found.lens.camera.focal == true.camera.focal


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("turntable", "turntable/[3-8].png", "needs 4 views"),
        ("turntable", "linear", "does not slide along one line|goes both ways"),
        ("conveyor", "turntable", "turns by only [01]°"),
        ("booth", "camera1/shared/*[01].png", "camera 1 shares 2 views"),
        ("reference", "laser/[01]?.png", "needs 5 photographs"),
    ],
)
def test_a_poor_set_is_refused_with_the_reason(taken, name, change, cause):
    folder, board, _ = taken(name)
    if change in ("turntable", "linear"):
        (folder / ({"turntable", "linear"} - {change}).pop()).rename(folder / change)
    for path in folder.glob(change) if "/" in change else ():
        path.unlink()
    with pytest.raises(InputError, match=cause):
        calibrate(folder, board, projector=name == "reference")


def test_heads_on_a_lift_share_one_world(taken, tmp_path):
    folder, board, true = taken("booth")
    for camera in 0, 1:  # a board that moved between two cameras' photographs
        shared = folder / f"camera{camera}/shared"
        shutil.copy(shared / f"0-1-{camera}.png", shared / "moved.png")
    found = calibrate(folder, board, carries="heads")
    assert misfit(clouds(found.rig, (0, 1)), clouds(true, (0, 1))) < 0.004
    assert clouds(found.rig, [1])[:, 2] == pytest.approx(1, abs=0.003)
    assert [found.rig.seen_by(n) for n in (0, 1)] == [(0,), (1,)]
    assert set(found.left_out) == {"camera0/shared/moved.png", "camera1/shared/moved.png"}
    write_calibration_report(found, tmp_path / "rig.html")
    assert "Laser of camera 1" in (tmp_path / "rig.html").read_text(encoding="utf-8")


def test_a_projectors_lines_are_numbered_from_boards_that_each_show_a_few(taken):
    folder, board, true = taken("reference")
    found = calibrate(folder, board, lines=20, projector=True)
    assert not any(name.startswith("laser") for name in found.left_out)
    points = true.origins + 2.5 * true.axes[:, 2]
    pixels = true.camera.project(points)
    measured = triangulate(found.laser.rig, np.arange(20), pixels)
    assert np.linalg.norm(measured - true.camera.local(points), axis=1).max() < 0.01
    with pytest.raises(InputError, match="span 20 lines, but --lines is 24"):
        calibrate(folder, board, lines=24, projector=True)
