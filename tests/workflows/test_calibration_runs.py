import shutil

import numpy as np
import pytest

from stripescan.core import InputError, Rig, triangulate
from stripescan.core.io.images import encode_image
from stripescan.core.labels import Part
from stripescan.hardware.calibration.boards import Board
from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.workflows.calibration import calibrate
from stripescan.workflows.calibration.rehearsal import board_mesh, photograph, rehearse
from stripescan.workflows.calibration.report import write_calibration_report

BOARD = Board.parse("chess:9x6:80mm")
LIT = {"room.ambient_lux": 12}
TILTED = load_scene("reference", LIT | {"camera.pitch": -12, "camera.roll": 2})


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration") / "photographs"
    rehearse(TILTED, BOARD, folder, lines=(20, 28), views=3, poses=3)
    return folder


def test_rendered_boards_give_back_the_rig(tmp_path):
    scene = load_scene("reference", LIT)
    rehearse(scene, BOARD, tmp_path / "photographs", lines=(6, 17, 28))
    calibrate(tmp_path / "photographs", BOARD, lines=32).rig.save(tmp_path / "rig.toml")
    rig, truth = Rig.load(tmp_path / "rig.toml"), VirtualScanner(scene, 1).shot(0).truth
    body = truth.part >= Part.SUBJECT
    points = triangulate(rig, truth.line[body], truth.pixels[body])
    assert np.linalg.norm(points - truth.points[body], axis=1).max() < 0.005


def test_a_board_on_the_floor_and_faulty_photographs(few, tmp_path, read_report):
    folder = shutil.copytree(few, tmp_path / "set", ignore=shutil.ignore_patterns("empty"))
    (folder / "floor").mkdir()
    for k, x in enumerate((-0.3, 0.3)):
        lying = board_mesh(BOARD, np.array([x, 2, 0.001]), np.array([[1, 0, 0], [0, -1, 0]]))
        (folder / f"floor/{k}.png").write_bytes(encode_image(photograph(TILTED.typical, lying).off))
    (folder / "board/<b>.png").write_bytes(encode_image(np.full((480, 640), 90, np.uint8)))
    (folder / "board/cut.png").write_bytes((folder / "board/0.png").read_bytes()[:500])
    shutil.copy(folder / "board/0.png", folder / "laser/20/0.png")
    found = calibrate(folder, BOARD, lines=32)
    assert found.floor_source == "the board lying on it"
    true = VirtualScanner(TILTED).shot(0).rig.camera
    assert found.rig.camera.position == pytest.approx(true.position, abs=0.01)
    assert np.array(found.rig.camera.rotation) == pytest.approx(np.array(true.rotation), abs=0.005)
    assert set(found.left_out) == {"board/<b>.png", "board/cut.png", "laser/20/0.png"}
    write_calibration_report(found, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("&lt;b&gt;.png", "truncated", "no stripe"))
    assert f"in {folder}, of the board" in read_report(tmp_path / "report.html").inputs


def test_two_stripes_do_not_make_a_floor_and_the_rig_says_that_it_has_none(
    few, tmp_path, read_report
):
    folder = shutil.copytree(few, tmp_path / "set", ignore=shutil.ignore_patterns("empty"))
    found = calibrate(folder, BOARD, lines=32)
    assert not found.rig.floor and "No floor was found" in found.warnings[-1]
    write_calibration_report(found, tmp_path / "report.html")
    page = read_report(tmp_path / "report.html")
    assert page.conclusion.startswith("Do not trust") and "m up" not in page.text
    # Its points are still right, as seen from the camera.
    shot = VirtualScanner(TILTED, 1).shot(0)
    body = shot.truth.part >= Part.SUBJECT
    points = triangulate(found.rig, shot.truth.line[body], shot.truth.pixels[body])
    true = shot.rig.camera.local(shot.truth.points[body])
    assert np.median(np.linalg.norm(points[:, [0, 2, 1]] * (1, -1, 1) - true, axis=1)) < 0.05


def test_the_floor_is_found_where_the_stripes_pass_the_board(tmp_path):
    rehearse(TILTED, BOARD, tmp_path / "set", lines=(10, 25, 28, 31), views=4, poses=2)
    shutil.rmtree(tmp_path / "set/empty")
    found = calibrate(tmp_path / "set", BOARD, lines=32)
    assert found.rig.floor and found.floor_source == "the stripes beside the board"
    true = VirtualScanner(TILTED).shot(0).rig.camera
    assert found.rig.camera.position == pytest.approx(true.position, abs=0.02)
    assert np.array(found.rig.camera.rotation) == pytest.approx(np.array(true.rotation), abs=0.01)


def test_an_empty_room_with_no_floor_gives_none(few, tmp_path):
    folder = shutil.copytree(few, tmp_path / "set", ignore=shutil.ignore_patterns("empty"))
    shelf = {"kind": "box", "size": [8, 0.3, 0.9], "position": [0, 3.2, 0]}
    keys = {"camera.pitch": -12, "camera.roll": 2, "room.floor": False, "room.furniture": [shelf]}
    rehearse(load_scene("reference", LIT | keys), BOARD, tmp_path / "room", (), views=0)
    (tmp_path / "room/empty").rename(folder / "empty")
    assert not calibrate(folder, BOARD, lines=32).rig.floor


def test_nothing_else_in_a_scene_takes_the_boards_place(tmp_path):
    screen = {"kind": "box", "size": [3, 0.1, 3], "position": [0, 1, 0]}
    busy = {"instants": 2, "subject.velocity": [1, 0], "subject.sway": 1}
    busy |= {"room.furniture": [screen], "surface.wall": 0.1, "surface.shoes": 0.1}
    for name, keys in (("plain", LIT), ("busy", LIT | busy)):
        rehearse(load_scene("reference", keys), BOARD, tmp_path / name, (28,), views=0, poses=1)
    for name in ("board/0.png", "laser/28/0.png"):
        assert (tmp_path / "busy" / name).read_bytes() == (tmp_path / "plain" / name).read_bytes()


@pytest.mark.parametrize(
    ("keys", "line", "cause"),
    [
        ({"room.ambient_lux": 0}, 28, "in the dark"),
        ({"room.wall": 1.2}, 28, "does not fit"),
        ({}, 32, "from 0 to 31"),
    ],
)
def test_a_rehearsal_that_cannot_be_held_writes_nothing(tmp_path, keys, line, cause):
    with pytest.raises(InputError, match=cause):
        rehearse(load_scene("reference", LIT | keys), BOARD, tmp_path / "set", (line,), views=0)
    assert not (tmp_path / "set").exists()


def test_a_wrong_count_in_real_photographs_is_called_that(data):
    with pytest.raises(InputError, match="wrong count: chess:6x7:10mm is in view"):
        calibrate(data / "stripes/chess-white-margin", "chess:7x8:10mm")


def test_one_pose_is_refused(few, tmp_path):
    for part, source in (("board", "board/3.png"), ("laser", "laser/20/3.png")):
        (tmp_path / part).mkdir()
        for k in range(3):
            shutil.copy(few / source, tmp_path / part / f"{k}.png")
    with pytest.raises(InputError, match="tilt"):
        calibrate(tmp_path, BOARD)


def test_circles_agree_with_the_published_calibration(data):
    found = calibrate(data / "stripes/circles-bright-room", "circles:7x7:37.5mm")
    *normal, offset = found.planes[0]
    published = np.array([-0.0202, -0.9878, 0.1544])
    assert found.rig.camera.focal == pytest.approx((1144.44, 1142.49), rel=0.003)
    assert np.degrees(np.linalg.norm(np.cross(normal, published))) < 0.5
    # The aim is 0.5 mm, and we are 0.58 mm off: see docs/guide/calibration.md.
    assert offset == pytest.approx(0.04709, abs=0.0006)


@pytest.mark.parametrize(
    ("name", "board", "focal"),
    [("chess-white-margin", "chess:6x7:10mm", 951.2), ("chess-green", "chess:6x8:40mm", 514.4)],
)
def test_chessboards_agree_within_their_stated_error(data, name, board, focal):
    found = calibrate(data / "stripes" / name, board)
    assert len(found.left_out) <= 1
    assert abs(found.rig.camera.focal[0] - focal) < 2 * found.lens.doubt[0] < 0.07 * focal
