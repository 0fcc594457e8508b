"""Shiny parts with the laser's second bounce, beside Mitsuba 3 at equal error.

The error is the mean square over the frame, relative to each pixel's light. Mitsuba's comes from
two independent renderings. Ours is the distance from their mean, which holds their noise as well,
so it is overstated, and the ratio is understated.
"""

import math
import runpy
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest
from timing import Peer, Stopwatch, remote

TEST = runpy.run_path(str(Path(__file__).parents[2] / "tests/peers/test_against_mitsuba.py"))
WIDTH, SAMPLES = 320, 64
# Only paths from the camera find a mirror's image. Those from the laser suit rougher metal.
INTEGRATORS = {"groove": "ptracer", "cylinder": "ptracer", "polished floor": "path"}


@pytest.mark.benchmark(group="Headline")
@pytest.mark.parametrize("name", INTEGRATORS)
def bench_second_bounce(stopwatch: Stopwatch, tmp_path: Path, name: str) -> None:
    shot, frame, runs = TEST["shiny_shot"](name, WIDTH), tmp_path / "frame.npy", {}
    ours = TEST["radiance"](shot, sum(shot.laser_light())[0])
    # Light under a hundredth of the mean counts as that, so that black pixels do not rule.
    weights = (cv2.dilate(ours, np.ones((3, 3))) + ours.mean() / 100) ** -2
    scene = frame, "described_shiny", name, INTEGRATORS[name], WIDTH
    for variant in ("scalar_rgb", "llvm_ad_mono"):
        # A variant may need a newer LLVM than there is, and then it aborts its process.
        with suppress(ChildProcessError), remote("mitsuba_frame.py", variant, *scene) as render:
            runs[variant] = [(render(SAMPLES), np.load(frame)) for _ in "ab"]
    variant = min(runs, key=lambda each: runs[each][1][0])  # the first run also compiles
    (first, a), (second, b) = runs[variant]
    error = np.mean(weights * (ours - (a + b) / 2) ** 2)
    # Its squared error falls, and its time grows, with its samples.
    needed = math.ceil(SAMPLES * np.mean(weights * (a - b) ** 2) / 2 / error)
    label = f"Mitsuba `{variant}` `{INTEGRATORS[name]}`, scaled to {needed} samples"
    peer = Peer(label, lambda: min(first, second) * needed / SAMPLES)
    shots = map(partial(TEST["shiny_shot"], name, WIDTH), count(1))  # no seed comes twice
    size = f"{name}, {WIDTH}×{WIDTH * 3 // 4}, under {100 * math.sqrt(error):.0f} % RMS"
    job = "a second bounce at equal error"
    stopwatch(job, size, lambda: next(shots).laser_light(), peer, 20, rounds=3)
