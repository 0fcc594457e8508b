"""GRBL moving a turntable or a linear stage, against our model of the board."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core import Capture, InputError
from stripescan.core.capture import LASER_OFF
from stripescan.hardware import HardwareError, HardwareScanner
from stripescan.scenes import load_scene
from stripescan.scenes.geometry import build_rig
from stripescan.workflows.emulators.stage import StageBench

SMALL = {"camera.size": [160, 200], "stage.steps": 3, "laser.speckle": 0}
WIDE = {"latency_ms": [0, 200]}  # which a busy computer cannot break


@pytest.fixture
def staged(toy, tmp_path):
    """Writes a rig for the toy, whose stripe is on the row of the motor's step."""

    def write(scene="conveyor", camera=(), grbl=(), **stage):
        hardware = {
            "camera": {"source": toy.camera.url, "latency_ms": [0, 100], "colour": False},
            "grbl": {"port": toy.board.port, "home": False, "timeout": 20} | dict(grbl),
            "stage": {"steps": 4, "start": 0.00004, "travel": 0.00048} | stage,
        }
        hardware["camera"] |= {"timeout": 20} | dict(camera)
        rig = build_rig(load_scene(scene, {"camera.size": [96, 128]}).typical)
        tables = rig.model_dump(exclude_none=True) | {"hardware": hardware}
        (tmp_path / "rig.toml").write_text(tomli_w.dumps(tables))
        return tmp_path / "rig.toml"

    return write


def test_each_frame_is_of_its_own_pose_and_the_stage_moves_in_the_dark(toy, staged):
    toy.camera.latency = 0.15
    with HardwareScanner(staged(camera={"latency_ms": [130, 250]}, off_every=2)) as scanner:
        capture = scanner.capture()
    assert capture.lines == (LASER_OFF, 0, 0) * 2
    assert toy.rows(capture.frames) == [[], [10], [40], [], [70], [100]]
    assert capture.poses == (0.00004, 0.00004, 0.00016, 0.00028, 0.00028, 0.0004)
    assert capture.times[0] == 0 and (np.diff(capture.times) > 0.13).all()
    changes = itertools.pairwise(toy.board.history)
    assert not any((a.lit or b.lit) and a.tilt != b.tilt for a, b in changes)
    assert (toy.board.now.lit, toy.board.now.tilt) == (False, 0)


def test_an_understated_latency_is_caught_at_the_first_pose(toy, staged):
    toy.camera.latency = 0.35
    scanner = HardwareScanner(staged(camera={"latency_ms": [0, 10]}))
    with pytest.raises(HardwareError, match="raise or remove latency_ms"):
        scanner.capture()


def test_an_interrupted_scan_leaves_no_beam_and_no_folder(toy, staged, tmp_path):
    def interrupt(stage, done, total):
        if done == 3:
            assert len(list(tmp_path.glob(".partial*/**/*.png"))) == 3 and not toy.board.now.lit
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        HardwareScanner(staged()).record(tmp_path / "out", progress=interrupt)
    assert [path.name for path in tmp_path.iterdir()] == ["rig.toml"]
    assert (toy.board.now.lit, toy.board.now.tilt) == (False, 0)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"scene": "reference"}, "needs the stage's axis"),
        ({"scene": "booth"}, "only one camera"),
        ({"travel": 240}, "in metres, up to 10"),
        ({"scale": 0}, "neither travel nor scale"),
        ({"steps": 20000, "off_every": 1}, "40,000 frames"),
        ({"grbl": {"positions": [0, 1]}}, "not for a stage"),
        ({"camera": {"source": "frames"}}, "use import"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_anything_opens(staged, changes, cause):
    with pytest.raises(InputError, match=rf"rig\.toml: .*{cause}"):
        HardwareScanner(staged(**changes))


@pytest.mark.parametrize(
    ("scene", "keys"),
    [
        ("turntable", {"stage.start": 10}),
        ("conveyor", {"stage.start": -0.03, "stage.travel": 0.09}),
    ],
)
def test_the_bench_gives_the_simulators_frames(scene, keys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with StageBench(scene, SMALL | keys, seed=1) as bench:
        bench.save_rig(Path("rig.toml"), **WIDE)
        checked = CliRunner().invoke(app, ["check", "rig.toml", "--json"], catch_exceptions=False)
        CliRunner().invoke(app, ["capture", "rig.toml", "-o", "out"], catch_exceptions=False)
        assert not bench.board.now.lit
    assert json.loads(checked.stdout)["passed"], checked.stdout
    taken, simulated = Capture.load("out"), bench.shot.capture
    assert (taken.lines[1:], taken.poses[1:]) == (simulated.lines, simulated.poses)
    frames = np.asarray(simulated.frames, float)
    nearest = [np.square(frames - frame).sum(axis=(1, 2)).argmin() for frame in taken.frames[1:]]
    assert nearest == list(range(len(frames)))
