"""The watch page's sources, its stored captures, and when the laser may shine."""

import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

import msgspec
import numpy as np
import pytest
import tomli_w
import viser
from websockets.sync.client import connect

from stripescan.core.errors import InputError
from stripescan.core.progress import silent
from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.workflows.emulators.camera import StreamingCamera
from stripescan.workflows.emulators.scanner import Bench
from stripescan.workflows.regression import regress
from stripescan.workflows.studio.sources import open_source
from stripescan.workflows.studio.watch_page import WatchPage

SMALL = {"camera.size": [160, 120], "laser.lines": 6}


@contextmanager
def visitor(page, until):
    """What viser takes for an open page: a websocket that has said where its camera is."""
    hello = {"type": "ViewerCameraMessage", "wxyz": (1, 0, 0, 0), "fov": 1, "near": 1, "far": 9}
    hello |= {"position": (0, -1, 1), "look_at": (0, 0, 1), "up_direction": (0, 0, 1)}
    hello |= {"image_height": 9, "image_width": 9}
    options = {"subprotocols": [f"viser-v{viser.__version__}"], "proxy": None, "max_queue": None}
    with connect(page.url.replace("http", "ws"), origin=page.url[:-1], **options) as socket:
        socket.send(msgspec.msgpack.encode(hello))
        until(page.server.get_clients)
        yield socket


@pytest.mark.parametrize("end", ["pause", "early pause", "last page closes", "error", "exit"])
def test_the_laser_shines_only_between_start_and_the_end(running, until, tmp_path, end):
    rig = tmp_path / "rig.toml"
    with Bench("reference", SMALL | {"laser.lines": 40}) as bench:
        # An early pause comes while the laser blinks to measure the latency.
        bench.save_rig(rig, **{} if end == "early pause" else {"latency_ms": [0, 120]})
        page = WatchPage(open_source(rig), None, tmp_path / "out")
        with running(page):
            page.play()  # with no page open
            until(lambda: not page.is_playing)
            with visitor(page, until) as socket:
                time.sleep(0.1)
                assert not any(pins.lit for pins in bench.board.history)
                page.play()
                until(lambda: bench.board.now.lit)
                {
                    "last page closes": socket.close,
                    "error": lambda: bench.board.model.raise_alarm(1),
                    "exit": page.stop,
                }.get(end, page.pause)()
                until(lambda: not (page.is_playing or bench.board.now.lit))
    assert len({pins.tilt for pins in bench.board.history if pins.lit}) < bench.steps[-1] / 2
    assert sum(not a.lit and b.lit for a, b in pairwise(bench.board.history)) <= 2
    assert page.observation is None


def test_a_clip_is_watched_stored_and_regressed(running, until, tmp_path):
    page = WatchPage(open_source("jumping_jack", overrides=SMALL), None, tmp_path)
    with running(page), visitor(page, until):
        for label in ("first", "second"):
            before = page.observation
            page.play(once=True)
            until(lambda before=before: page.observation is not before and not page.is_playing)
            page.store(label)
        with pytest.raises(InputError, match="label"):
            page.store(" ")
    cases = regress(None, tmp_path, accept=True).cases
    assert {name: case.label for name, case in cases.items()} == {"000": "first", "001": "second"}
    assert not np.array_equal(cases["000"].frame(2), cases["001"].frame(2))


def test_a_faulty_capture_shows_its_fault_and_watching_goes_on(running, until, tmp_path):
    healthy = VirtualScanner(load_scene("reference", SMALL)).capture()
    replace(healthy, frames=np.zeros_like(healthy.frames)).save(tmp_path / "in" / "0")
    healthy.save(tmp_path / "in" / "1")
    page = WatchPage(open_source(tmp_path / "in"), None, tmp_path / "out")
    with running(page), visitor(page, until):
        until(lambda: "The frames are black" in page.screen._answer.content)
        page.play()
        until(lambda: "The frames are black" not in page.screen._answer.content)
        assert page.is_playing


def test_a_camera_with_no_laser_to_switch_is_reconnected(running, until, tmp_path):
    taken = VirtualScanner(load_scene("reference", SMALL | {"laser.mechanism": "projector"}))
    capture, rig = taken.capture(), tmp_path / "rig.toml"
    with StreamingCamera(lambda *_: capture.frames[0], 0.05, 0.01, 0) as camera:
        hardware = {"camera": {"source": camera.url, "colour": False, "timeout": 20}}
        rig.write_text(tomli_w.dumps(capture.rig.model_dump() | {"hardware": hardware}))
        page = WatchPage(open_source(rig), None, tmp_path / "out")
        with running(page), visitor(page, until):
            page.play()
            until(lambda: page.observation)
            camera.unplug()
            until(lambda: "Trying again" in page.fault)
            camera.plug_in()
            until(lambda: not page.fault)
            assert page.is_playing


def test_captures_of_a_rig_that_moves_are_shown(tmp_path):
    VirtualScanner(load_scene("conveyor", {"stage.steps": 3})).capture().save(tmp_path / "in" / "0")
    with WatchPage(open_source(tmp_path / "in"), None, tmp_path / "out") as page:
        page.update()
        assert "In frame 2 of 3" in page.screen._answer.content


def test_a_bvh_clip_plays_to_its_end_and_starts_again(data):
    [clip] = (data / "motion").rglob("09_01.bvh")
    source = open_source(clip, overrides=SMALL)
    times = [source.take(silent).shot.subject.time for _ in range(15)]
    assert np.allclose(np.diff(times[:13]), 0.1)
    assert times[13] == times[0]  # it has 149 frames, at 120 a second


def test_a_recording_keeps_its_place_over_a_pause(tmp_path):
    twice = VirtualScanner(load_scene("reference", SMALL | {"laser.lines": 2})).capture()
    twice.save(tmp_path / "capture")
    hardware = {"camera": {"source": "capture/frames", "colour": False}}
    (tmp_path / "rig.toml").write_text(
        tomli_w.dumps(twice.rig.model_dump() | {"hardware": hardware})
    )
    source = open_source(tmp_path / "rig.toml")
    for frame in twice.frames:
        assert np.array_equal(source.take(silent).capture.frames[0], frame)
        source.rest()
    assert not source.has_laser


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.MP4", "in a rig file"), ("dance", "--watch takes"), ("a.bvh", "no such"), ("", "no capt")],
)
def test_what_cannot_be_watched_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        open_source(tmp_path / name)
