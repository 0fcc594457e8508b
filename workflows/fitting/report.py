"""A fit's page: real and simulated frames side by side."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ...core.arrays import FloatArray, IntArray
from ..reports.charts import chart_uri, new_chart
from ..reports.pages import image_uri, write_report
from .appearance import STATISTICS, profile
from .run import Fit
from .strips import Sample, cut, reach_in

_CROP = (96, 64)
_COLOURS = ("tab:red", "tab:green", "tab:blue")


def write_fit_report(found: Fit, path: Path, force: bool = False) -> None:
    """The statistics, a frame of each kind, a close-up of each, and their profiles."""
    real = found.footage.samples[1::2] if found.held_out else found.footage.samples
    figure = new_chart(2.8)
    axes, sides = figure.subplots(), []
    for name, samples, style in (("Real", real, "-"), ("Simulated", found.rendered, "--")):
        frame, crop, levels = typical_piece(samples)
        large = np.asarray(cv2.resize(crop, None, fx=6, fy=6, interpolation=cv2.INTER_NEAREST))
        sides.append((name, image_uri(frame, photograph=True), image_uri(large.astype(crop.dtype))))
        rows = np.arange(levels.shape[1]) - levels.shape[1] // 2
        for k, colour in enumerate(_COLOURS if len(levels) == 3 else ["tab:gray"]):
            axes.plot(rows, levels[k], style, color=colour, label=None if k else name)
    axes.set(xlabel="Pixels across the stripe", ylabel="Grey level")
    axes.legend()
    page = {"sides": sides, "profiles": chart_uri(figure)}
    write_report("fit.html", path, force, found=found, statistics=STATISTICS, **page)


def typical_piece(
    samples: Sequence[Sample], size: tuple[int, int] = _CROP
) -> tuple[IntArray, IntArray, FloatArray]:
    """The frame and the crop whose profile is nearest the median one, and that median."""
    strips = cut(samples, reach_in(samples[0].image.shape))
    if strips is None:
        raise ValueError("no frame has an unbroken length of stripe")
    levels = profile(strips)
    levels = np.hstack([levels[:, :0:-1], levels])
    errors = np.square(strips.stripe - levels[..., None]).sum(axis=(1, 2, 3))
    number, u, v = strips.places[errors.argmin()].astype(int)
    frame = samples[number].image
    left, top = (
        max(min(at - side // 2, whole - side), 0)
        for at, side, whole in zip((u, v), size, frame.shape[1::-1], strict=True)
    )
    return frame, frame[top : top + size[1], left : left + size[0]], levels
