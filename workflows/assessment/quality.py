"""How well a rig measures, whatever a recognizer then makes of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.capture import ALL_LINES
from ...core.labels import Part
from ...core.reading import Reading
from ...core.rig import Rig
from ...core.triangulation import triangulate
from ...recognizer.geometry.parallax import parallax
from ...sim.shot import Shot
from ...sim.truth.coverage import reach

Figures = dict[str, float]

NEAR_PX = 2  # a centre further than this from the truth is of something else
_ROUNDING = 12**-0.5  # grey levels


class Comparison(NamedTuple):
    """One scan against its truth. The arrays have an entry for each true point that was found."""

    wanted: int
    """How many true points there are."""
    pixels: FloatArray
    """The error of its centre."""
    metres: FloatArray
    """The error of its depth."""
    lever: FloatArray
    """z² / (f·b): metres of depth for a pixel."""
    signal: FloatArray

    @property
    def found(self) -> float:
        return len(self.pixels) / max(self.wanted, 1)

    @property
    def depth_error_mm(self) -> float:
        return 1000 * _rms(self.metres)


def compare(shot: Shot, reading: Reading, on_wall: bool) -> Comparison:
    """Compare a reading with the truth on the subject, or on the wall."""
    part = shot.truth.part
    return compare_at(shot, reading, part == Part.WALL if on_wall else part >= Part.SUBJECT)


def compare_at(shot: Shot, reading: Reading, chosen: BoolArray | slice) -> Comparison:
    """Compare a reading with some of the true points.

    Depth is worked out with the reading's rig, which need not be the true one.
    """
    truth, rig, across = shot.truth, shot.rig, int(not shot.rig.vertical)
    line, pixels, points = truth.line[chosen], truth.pixels[chosen].copy(), truth.points[chosen]
    error, signal = centre_errors(reading, line, pixels)
    pixels[:, across] += np.nan_to_num(error)
    depth = rig.camera.local(points)[:, 2]
    missed = rig.camera.local(triangulate(reading.rig, line, pixels))[:, 2] - depth
    found = (np.abs(error) <= NEAR_PX) & np.isfinite(missed)
    columns = error, missed, depth**2 / _parallax(rig), signal
    error, missed, lever, signal = (each[found] for each in columns)
    return Comparison(len(line), error, missed, lever, signal)


def centre_errors(
    reading: Reading, line: IntArray, pixels: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """For true `pixels` (N, 2) on lines: the error of the centre found there, and its intensity."""
    stripes, across = reading.stripes, int(not reading.rig.vertical)
    if not len(stripes.centres):
        return np.full(len(line), np.nan), np.zeros(len(line))
    column, trace = np.rint(pixels[:, 1 - across]).astype(int), line
    if ALL_LINES in reading.lines:
        gaps = np.abs(stripes.centres[:, column] - pixels[:, across])
        trace = np.nan_to_num(gaps, nan=np.inf).argmin(axis=0)
    return stripes.centres[trace, column] - pixels[:, across], stripes.intensity[trace, column]


def joined(scans: Sequence[Comparison]) -> Comparison:
    """Several scans as one."""
    arrays = (np.concatenate([scan[k] for scan in scans]) for k in range(1, 5))
    return Comparison(sum(scan.wanted for scan in scans), *arrays)


def pooled(scans: Sequence[Comparison], noise: float) -> Figures:
    """The figures of some scans, whose frames have `noise` grey levels of it."""
    wanted, pixels, _, lever, signal = whole = joined(scans)
    figures = {"points": len(pixels) / len(scans)}
    if wanted:
        figures["found"] = whole.found
        # Missed points count, or a rig that finds only its brightest would score best.
        figures["snr"] = float(np.median(np.pad(signal, (0, wanted - len(signal))))) / noise
    if len(pixels):
        figures["depth_error_mm"] = whole.depth_error_mm
        figures["stripe_error_px"] = _rms(pixels)
        figures["predicted_error_mm"] = 1000 * _rms(lever) * _rms(pixels)
    return figures


def background_noise(frame: IntArray, vertical: bool) -> float:
    """The standard deviation of a frame's unlit pixels, from their neighbours along the stripe."""
    grey = frame.max(axis=2) if frame.ndim == 3 else frame
    grey = (grey.T if vertical else grey).astype(np.float32)
    steps = np.abs(grey[:, 2:] - grey[:, :-2])  # not adjacent ones, which demosaicing ties together
    usual = steps[steps <= 6 * max(float(np.median(steps)), 1)]
    return max(_rms(usual) / 2**0.5, _ROUNDING)


def baseline(rig: Rig) -> float:
    """Metres from the camera to the laser, across the stripes."""
    return _parallax(rig) / rig.camera.focal[not rig.vertical]


def _parallax(rig: Rig) -> float:
    """Its size, for camera 0 and the first laser that it films."""
    first = next(lines for lines in rig.lasers if lines[0] in rig.seen_by(0))
    return abs(parallax(rig if len(first) == rig.lines else rig.head(0, first)))


def body_areas(shot: Shot) -> tuple[float, float, float, float]:
    """Of the body: all of it, what is seen, what of that is shaded, and what is lit too."""
    if not shot.subject.meshes:
        return 0, 0, 0, 0
    body, *rest = shot.subject.meshes
    area, seen, unshaded, swept = reach(body, (*rest, *shot.room), shot.rig)
    shaded, lit = seen & ~unshaded, seen & unshaded & swept
    return area.sum(), area[seen].sum(), area[shaded].sum(), area[lit].sum()


def _rms(values: FloatArray) -> float:
    return float(np.sqrt(np.mean(np.square(values, dtype=float))))
