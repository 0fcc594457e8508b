"""Shiny parts with the laser's second bounce, beside Mitsuba 3 at equal error.

The error is the mean square over the frame, relative to each pixel's light. It needs no converged
picture: for two independent renderings A and B, (ours − A)(ours − B) has the mean of our squared
error, and (A − B)² / 2 that of theirs.
"""

import math
import runpy
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import count, product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pytest
from timing import Peer, Stopwatch, remote

TEST = runpy.run_path(str(Path(__file__).parents[2] / "tests/peers/test_against_mitsuba.py"))
WIDTH = 320
VARIANTS, INTEGRATORS = ("scalar_rgb", "llvm_ad_mono"), ("path", "ptracer")
TRIAL, REFERENCE = 4, 64  # samples a pixel


class Rival(NamedTuple):
    cost: float  # seconds × error
    variant: str
    integrator: str


def renderer(name: str, variant: str, integrator: str, frame: Path) -> AbstractContextManager:
    return remote("mitsuba_frame.py", variant, frame, "described_shiny", name, integrator, WIDTH)


def pair(render: Callable, samples: int, frame: Path) -> tuple[float, np.ndarray, np.ndarray]:
    """Two renderings, and the time of the second."""
    render(samples)
    first = np.load(frame)
    return render(samples), first, np.load(frame)


@pytest.mark.benchmark(group="Headline")
@pytest.mark.parametrize("name", ["groove", "cylinder", "polished floor"])
def bench_second_bounce(stopwatch: Stopwatch, tmp_path: Path, name: str) -> None:
    shot, frame, rivals = TEST["shiny_shot"](name, WIDTH), tmp_path / "frame.npy", []
    ours = TEST["radiance"](shot, sum(shot.laser_light())[0])
    # Light under a hundredth of the mean counts as that, so that black pixels do not rule.
    weights = (cv2.dilate(ours, np.ones((3, 3))) + ours.mean() / 100) ** -2
    for variant, integrator in product(VARIANTS, INTEGRATORS):
        # A variant may need a newer LLVM than there is, and then it aborts its process.
        with suppress(ChildProcessError), renderer(name, variant, integrator, frame) as render:
            seconds, a, b = pair(render, TRIAL, frame)
            # A few samples can miss a sharp image altogether, so bias counts here as well.
            error = np.mean(weights * ((a - ours) ** 2 + (b - ours) ** 2))
            rivals.append(Rival(seconds * error, variant, integrator))
    _, variant, integrator = min(rivals)
    with renderer(name, variant, integrator, frame) as render:
        _, a, b = pair(render, REFERENCE, frame)
        error, theirs = (
            np.mean(weights * (ours - a) * (ours - b)),
            np.mean(weights * (a - b) ** 2) / 2,
        )
        needed = math.ceil(REFERENCE * theirs / max(error, theirs / 100))
        samples = min(math.isqrt(needed) ** 2, REFERENCE)  # its time grows with them from there
        label = f"Mitsuba `{variant}` `{integrator}`, {needed} samples"
        peer = Peer(label, lambda: render(samples) * needed / samples)
        shots = map(partial(TEST["shiny_shot"], name, WIDTH), count(1))  # no seed comes twice
        size = f"{name}, {WIDTH}×{WIDTH * 3 // 4}, {100 * math.sqrt(max(error, 0)):.0f} % RMS"
        job = "a second bounce at equal error"
        stopwatch(job, size, lambda: next(shots).laser_light(), peer, 20, rounds=3)
