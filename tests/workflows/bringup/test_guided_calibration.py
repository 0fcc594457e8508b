"""Guided calibration, on benches whose true geometry it is not told."""

import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from stripescan import InputError, Rig, load_scene
from stripescan.cli.commands import app
from stripescan.core.triangulation import triangulate
from stripescan.hardware import Board, HardwareScanner
from stripescan.hardware.bench import show
from stripescan.hardware.calibration.detection import Marks, find_marks
from stripescan.workflows.bringup.estimate import aligned
from stripescan.workflows.bringup.holding import Hold
from stripescan.workflows.bringup.planning import Planner
from stripescan.workflows.emulators.scanner import Bench
from stripescan.workflows.emulators.sights import Sight

BOARD = "chess:8x5:100mm"
KEYS = {"laser.lines": 12}
GUIDED = f"calibrate-guided reference --set laser.lines=12 --board {BOARD} -o rig.toml --json"


def run(words, typed=None):
    return CliRunner().invoke(app, words.split(), typed, catch_exceptions=False)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Bench("reference", KEYS, seed=3, errors=True) as running:
        running.save_rig(Path("bench.toml"), triggered=True)
        running.save_rig(Path("helped.toml"), assistant=True, triggered=True)
        yield running


@pytest.fixture(scope="module")
def planner():
    return Planner(load_scene("reference", KEYS), Board.parse(BOARD))


def test_it_finds_hidden_errors_after_an_interruption(bench, planner):
    bench.show(sight=Sight(board=BOARD, hold=planner.next([])))
    first = run(f"{GUIDED} --devices bench.toml", "\n\n")  # and then the input ends
    assert (first.exit_code, json.loads(first.stdout)["poses"]) == (1, 1)
    assert "where it has been already" in first.stderr and not Path("rig.toml").exists()
    kept = Path("rig-photos/board/000.png").read_bytes()
    with pytest.raises(InputError, match="another board"):
        run(f"{GUIDED} --devices helped.toml".replace("100mm", "90mm"))

    second = run(f"{GUIDED} --devices helped.toml")
    found = json.loads(second.stdout)
    assert second.exit_code == 0 and "Going on" in second.stderr and not bench.board.now.lit
    assert Path("rig-photos/board/000.png").read_bytes() == kept
    rig = Rig.load("rig.toml")
    true, designed, measured = (
        triangulate(each, *planner.probes) for each in (bench.true_rig, bench.rig, rig)
    )

    def error(points):
        return np.sqrt(np.square(aligned(points, true) - true).sum(axis=1).mean())

    assert error(measured) < found["aim"] < error(designed) / 2
    assert np.abs(measured - true)[:, 2].max() < 0.02  # the floor
    assert rig.sheets[0].fan == bench.rig.sheets[0].fan
    assert run("capture rig.toml -o take").exit_code == 0
    # The rig may have moved since, so a finished run's photographs are not used again.
    third = run(f"{GUIDED} --devices bench.toml --force", "q\n")
    assert json.loads(third.stdout)["photos"] == "rig-photos-2"


def test_the_beam_stays_off_without_a_board_or_an_answer(bench):
    port = f"--port {bench.board.port} --camera {bench.camera.frame_url}"
    result = run(f"{GUIDED} {port} --device camera.triggered=true", "\ns\nf\nq\n")
    assert result.stderr.count("Not taken") == 2 and result.stderr.count("Hold the board") == 4
    with pytest.raises(InputError, match="8 steps in a row"):
        run(f"{GUIDED} --devices bench.toml --wait 0")
    assert not any(pins.lit for pins in bench.board.history)


def test_a_board_that_moves_during_its_pair_is_not_kept(bench):
    views = []
    for x in 0, 0.02:
        bench.show(sight=Sight(board=BOARD, hold=Hold(middle=(x, 2.5, 1))))
        views.append(bench.camera.view(0, 0))
    bench.camera.view = lambda *_: views[any(pins.lit for pins in bench.board.history.copy())]
    assert "the board moved" in run(f"{GUIDED} --devices bench.toml", "\n").stderr
    assert not Path("rig-photos/board").exists()


def test_the_bench_changes_its_subject_from_the_command_line(bench):
    with HardwareScanner("bench.toml") as scanner:
        seen = []
        for what in "nobody", "arms_out", "arms_out", f"{BOARD} --at 0.3 2.5 1 --swing 20":
            assert run(f"bench-show bench.toml {what}").stdout.split()[1] == what.split()[0]
            seen.append(scanner.photograph([4, 7]))
        with pytest.raises(InputError, match="did you mean arms_out"):
            show(scanner.settings.bench, label="arms_uot")
    room, one, another = (frames > 40 for frames, _ in seen[:3])
    assert (room != one).sum() > 100 and (one != another).sum() > 100
    middle = find_marks(seen[3][1], Board.parse(BOARD)).pixels.mean(axis=0)
    assert np.abs(middle - bench.true_rig.camera.project([[0.3, 2.5, 1]])).max() < 5


def test_a_hold_is_recovered_from_its_marks_and_said_as_the_holder_sees_it(planner):
    camera, board, visited = planner.camera, planner.board, []
    for _ in range(20):
        visited.append(hold := planner.next(visited))
        flat = board.points[:, :2] - board.points[:, :2].mean(axis=0)
        pixels = camera.project(hold.middle + flat @ hold.axes(camera))
        found = planner.hold_of(Marks(board.points, pixels))
        assert (*found.middle, found.swing, found.lean) == pytest.approx(
            (*hold.middle, hold.swing, hold.lean), abs=0.01
        )
        # Facing -Y, one's left hand is towards +X. Corners go clockwise from the camera's top left.
        words, away = hold.in_words(camera), hold.corners(board, camera) - camera.position
        reach = np.hypot(away[:, 0], away[:, 1])
        assert ("to your left" in words) == (hold.middle[0] > 0)
        assert ("right edge forward" in words) == (reach[0] < reach[1])
        assert ("top back" in words) == (reach[:2].sum() > reach[2:].sum())
    assert len(set(visited)) == 20


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("snapshot --port none --board chess:8x5:100mm", "moves in steps"),
        ("lobby --port none --board chess:8x5:10mm", "too small"),
        ("lobby --port none --board chess:30x30:200mm", "too few places"),
        ("lobby --board chess:8x5:100mm", "--port"),
        ("lobby --port none --board chess:8x5:100mm --device grbl.hom=false", "hom"),
        ("lobby --port none --camera film.mp4 --board chess:8x5:100mm", "live camera"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(
    words, cause, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        run(f"calibrate-guided {words} -o rig.toml")
    assert not list(tmp_path.iterdir())
