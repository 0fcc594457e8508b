"""One frame beside Mitsuba 3, cameras that develop their frames, and real photographs."""

from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

import cv2
import mitsuba
import numpy as np
import pytest
import trimesh
from bench_scans import BODY, yardstick
from embree import STAND, EmbreeScanner
from inputs import data
from scipy import ndimage
from timing import Peer, Stopwatch, remote

from stripescan.core.io.images import read_image
from stripescan.recognizer.extraction import extract
from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner

TILT = -16
SAMPLES = (1, 4, 9, 16, 25, 36, 64)  # a pixel; the sampler takes squares
CAMERAS = {
    "gamma": {"sensor.gamma": 2.2},
    "JPEG": {"sensor.jpeg_quality": 85},
    "colour": {"sensor.colour": True},
    "webcam": {"sensor.preset": "webcam"},
    "automatic webcam": {"sensor.preset": "auto_webcam", "lens.halo": 0.2},
}
PHOTOGRAPHS = {
    "bust": ("bust/on.png", "bust/off.png"),
    "clutter": ("clutter/1-on.jpg", "clutter/1-off.jpg"),
    "carpet": ("carpet/img0004.jpg",),
    "monochrome": ("monochrome/1Left1.jpg",),
    "bright-room": ("circles-bright-room/laser/0.jpg",),
}
pytestmark = pytest.mark.benchmark(group="Cameras and photographs")


def stripe_error(frame: np.ndarray, truth: np.ndarray) -> float:
    """RMS pixels of the centre of gravity, in the columns where the true stripe runs smoothly."""
    smooth = ndimage.maximum_filter1d(np.nan_to_num(np.abs(np.gradient(truth)), nan=9), 3) < 1
    offsets = np.arange(len(frame))[:, None] - truth[smooth]
    light = (frame[:, smooth] - np.median(frame)) * (np.abs(offsets) <= 4)
    return float(np.sqrt(np.mean(((light * offsets).sum(axis=0) / light.sum(axis=0)) ** 2)))


def fastest_variant(*scene: object) -> str:
    """A variant may need a newer LLVM than there is, and then it aborts its process."""
    seconds = {}
    for name in {f"{a}_{b}" for a in ("scalar", "llvm_ad") for b in ("mono", "rgb")}:
        if name in mitsuba.variants():
            with suppress(ChildProcessError), remote("mitsuba_frame.py", name, *scene) as render:
                seconds[name] = min(render(1), render(1))
    return min(seconds, key=seconds.get)


@pytest.mark.benchmark(group="Headline")
def bench_one_frame(stopwatch: Stopwatch, tmp_path: Path) -> None:
    keys = {"subject.mesh": data(BODY), "laser.lines": 1, "laser.tilt": [TILT, TILT]}
    scanner = VirtualScanner(load_scene("reference", keys))
    shot = scanner.shot(0)
    truth = shot.truth.traces(1)[1][0]
    error = stripe_error(shot.frames[0], truth)
    mesh, frame = tmp_path / "body.ply", tmp_path / "frame.npy"
    trimesh.load_mesh(data(BODY), process=False).apply_translation(STAND).export(mesh)
    variant = fastest_variant(frame, "described", mesh, TILT)
    with remote("mitsuba_frame.py", variant, frame, "described", mesh, TILT) as render:
        for samples in SAMPLES:
            render(samples)
            if (theirs := stripe_error(np.load(frame), truth)) <= error:
                break
        name = f"Mitsuba `{variant}`, {samples} samples, {theirs:.3f} px"
        size, peer = f"640×480, {error:.3f} px", Peer(name, partial(render, samples))
        stopwatch("one frame at equal stripe error", size, scanner.capture, peer, rounds=3)


@pytest.mark.parametrize("name", CAMERAS)
def bench_camera(stopwatch: Stopwatch, name: str) -> None:
    scanner, numbers = VirtualScanner(load_scene("reference", CAMERAS[name])), count()
    size = f"`reference`, {name}"
    peer, target = yardstick().peer("trace", "expose"), 1 if name == "webcam" else None
    stopwatch("all frames", size, lambda: scanner.shot(next(numbers)).frames, peer, target)


@pytest.mark.parametrize("name", PHOTOGRAPHS)
def bench_photograph(stopwatch: Stopwatch, name: str) -> None:
    on, *off = (read_image(data(f"stripes/{path}")) for path in PHOTOGRAPHS[name])
    height, width = on.shape[:2]
    script = EmbreeScanner(1, (width, height))

    def brightest() -> None:
        light = cv2.subtract(on, *off) if off else on
        script.extract((cv2.extractChannel(light, 0) if on.ndim == 3 else light)[None])

    size = f"`{name}`, {width}×{height}{', with a laser-off frame' * len(off)}"
    peer = Peer.of("baseline: extract", brightest)
    stopwatch("extraction", size, lambda: extract(on[None], *off), peer, rounds=3)
