"""The fits alone, on marks and centres that are projected from known geometry, with noise."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from stripescan.core import InputError
from stripescan.hardware.calibration.boards import Board
from stripescan.hardware.calibration.detection import Marks
from stripescan.hardware.calibration.floor import Floor
from stripescan.hardware.calibration.laser import Mechanism
from stripescan.hardware.calibration.lens import GROUPS, Lens, camera_from
from stripescan.hardware.calibration.projector import number_stripes, split_stripes
from stripescan.hardware.calibration.stages import calibrate_stage
from stripescan.hardware.calibration.traces import Trace
from stripescan.scenes import load_scene
from stripescan.scenes.geometry import build_rig
from stripescan.workflows.calibration.staging import on_turntable

MATRIX = np.array([[700.0, 0, 320], [0, 700, 240], [0, 0, 1]])
CAMERA = camera_from((640, 480), MATRIX, np.array([-0.1, 0, 0, 0, 0]))
LENS = Lens(CAMERA, {}, [CAMERA] * GROUPS)
UP, FOOT = np.array([0, -np.cos(0.6), -np.sin(0.6)]), np.array([0.01, 0.03, 0.3])


def seen(board, points, rng):
    """A detector may start a symmetric grid at any corner, and run either way."""
    grid = CAMERA.project(points).reshape(board.rows, board.columns, 2)
    grid = grid[:: rng.choice([1, -1]), :: rng.choice([1, -1])]
    return Marks(board.points, grid.reshape(-1, 2) + rng.normal(0, 0.1, (len(points), 2)))


def lying_on_the_table(board, rng, step):
    flat = (board.points[:, :2] - 0.02) @ [[1, 0, 0], np.cross([1, 0, 0], UP)]
    turns = Rotation.from_rotvec(np.outer(step * np.arange(8), UP), degrees=True)
    views = {str(n): seen(board, FOOT + turn.apply(flat), rng) for n, turn in enumerate(turns)}
    return calibrate_stage("turntable", views, LENS, board, {})


@pytest.mark.parametrize(("seed", "step"), [(0, 40), (1, -25), (2, 8)])
def test_a_board_lying_on_a_table_gives_its_axis_top_and_sense(seed, step):
    board = Board.parse("chess:6x6:12mm")
    fit = lying_on_the_table(board, np.random.default_rng(seed), step)
    rig = build_rig(load_scene("reference").typical).model_copy(update={"camera": CAMERA})
    rig, fit, _ = on_turntable(rig, fit, board, None, None, None)
    tilt = np.degrees(np.linalg.norm(fit.stage.direction - UP))
    assert tilt < 3 * fit.tilt_doubt < 1.5 and fit.step == pytest.approx(step, abs=0.1)
    assert rig.camera.local(np.zeros((1, 3)))[0] == pytest.approx(FOOT, abs=0.0005)
    with pytest.raises(InputError, match="leans 34°"):
        on_turntable(rig, fit, board, Floor(np.array([0.0, 1, 0]), 0.1), None, None)


def striped(board, angles, cones, rng, depth, lean):
    """A board somewhere in a fan of lines, with the true line of each centre."""
    middle = np.array([rng.uniform(-0.1, 0.1), rng.uniform(-0.25, 0.25), 1]) * depth
    axes = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * (lean, lean, 10), degrees=True)

    def place(flat):
        return middle + axes.apply(flat - board.points.mean(axis=0))

    right, down = np.meshgrid(*(np.linspace(0, end, 90) for end in board.points[-1, :2]))
    x, y, z = (place(np.dstack([right, down, 0 * down]).reshape(-1, 3)) - [0, -0.5, 0]).T
    angle = np.arctan2(y, np.hypot(z, x * cones)).reshape(90, 90)
    found = [
        (line, right[0, k], np.interp(wanted, angle[:, k], down[:, 0], np.nan, np.nan))
        for line, wanted in enumerate(angles)
        for k in range(90)
    ]
    line, *flat = np.array([each for each in found if np.isfinite(each[2])]).T
    pixels = CAMERA.project(place(np.column_stack([*flat, 0 * line])))
    pixels += rng.normal(0, 0.1, pixels.shape)
    truth = dict(zip(map(tuple, pixels), line, strict=True))
    return Trace("", 0, seen(board, place(board.points), rng), pixels), truth


def numbered(angles, mechanism, seed, lean=35, depths=None):
    board, rng, views, truth = Board.parse("chess:9x6:80mm"), np.random.default_rng(seed), {}, {}
    for number, depth in enumerate(depths or rng.uniform(1.4, 2.6, 10)):
        whole, lines = striped(board, angles, mechanism.cones, rng, depth, lean)
        views[str(number)], truth = split_stripes(whole, CAMERA, board.pitch), truth | lines
    traces, _ = number_stripes(views, CAMERA, mechanism, {})
    return {truth[tuple(pixel)] - trace.line for trace in traces for pixel in trace.pixels}


@pytest.mark.parametrize(("seed", "cones"), [(0, False), (1, True)])
def test_a_gratings_lines_are_numbered_though_their_steps_widen(seed, cones):
    angles = np.arcsin(np.linspace(-0.3, 0.75, 36))
    assert len(numbered(angles, Mechanism(cones), seed)) == 1


def test_boards_that_face_the_camera_at_two_distances_are_refused_or_numbered_rightly():
    for seed in range(2):
        try:
            offsets = numbered(np.linspace(-0.1, 0.6, 36), Mechanism(), seed, 0, [2, 3] * 3)
        except InputError as error:
            assert "cannot be numbered" in str(error)
        else:
            assert len(offsets) == 1


def test_uneven_lines_that_all_fall_on_the_board_are_taken_in_order():
    board, angles = Board.parse("chess:12x16:120mm"), [0.1, 0.12, 0.2]
    rng = np.random.default_rng(0)
    shown = {str(depth): striped(board, angles, False, rng, depth, 10) for depth in (2.8, 3, 3.2)}
    views = {name: split_stripes(whole, CAMERA, board.pitch) for name, (whole, _) in shown.items()}
    traces, mechanism = number_stripes(views, CAMERA, Mechanism(lines=3), {})
    assert [trace.line for trace in traces] == [0, 1, 2] * 3 and mechanism == Mechanism()
