"""A moving scan as one table of traces: one for each lit line of each frame, in order."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.caching import memoized
from ...core.capture import LASER_OFF
from ...core.errors import InputError
from ...core.rig import Rig
from ...core.triangulation import triangulate
from ...recognizer.extraction.reading import read_frame
from ...sim.moving.shot import MovingShot
from ...sim.truth.traces import Layout
from .measure import read_shot

MAX_TRACES, MAX_CENTRES = 2**15 - 1, 2**24


class TraceSources(NamedTuple):
    """Where each trace comes from."""

    frame: IntArray
    line: IntArray
    """Of the true trace. Where lines share a frame, the measured ones may be in any order."""
    camera: IntArray
    time: FloatArray
    pose: FloatArray
    """0 if there is no stage."""
    vertical: BoolArray

    def points(self, rig: Rig, centres: FloatArray) -> FloatArray:
        """`centres` (traces, columns) in the subject's frame (traces, columns, 3), or NaN."""
        points = np.full((*centres.shape, 3), np.nan, np.float32)
        for camera in np.unique(self.camera).tolist():
            trace, along = np.nonzero(~np.isnan(centres) & (self.camera == camera)[:, None])
            pixels = np.column_stack([along, centres[trace, along]])
            pixels = np.where(self.vertical[trace, None], pixels[:, ::-1], pixels)
            found = triangulate(rig, self.line[trace], pixels, camera, self.pose[trace])
            points[trace, along] = found
        return points


class MovingTraces(NamedTuple):
    """What was measured, and the truth, whose `line` holds the number of the measured trace."""

    sources: TraceSources
    centres: FloatArray
    truth: Layout


@memoized(16)
def trace_length(rig: Rig) -> int:
    """The most pixels along any camera's stripes. Shorter traces are padded to it."""
    if rig.is_plain:
        return rig.camera.size[rig.vertical]
    pairs = ((camera, line) for camera in range(len(rig.cameras)) for line in rig.seen_by(camera))
    return max(rig.cameras[c].size[rig.head(c, [line]).vertical] for c, line in pairs)


def measure_moving(shot: MovingShot) -> MovingTraces:
    """The centres that `read_frame` gives for the shot's capture, drawing no more than needed."""
    capture, width, frames = shot.capture, trace_length(shot.rig), shot.lit_frames
    count = sum(len(capture.exposure(number).lines) for number in frames)
    if count > (most := min(MAX_TRACES, MAX_CENTRES // width)):
        cause = f"a scan has {count:,} stripes, and a dataset of this camera holds {most:,}"
        raise InputError(f"stage.steps: {cause}")
    # Only in the dark is the rest of a frame known without drawing it.
    dark = LASER_OFF not in shot.lines and shot.at(frames[0]).off is None
    centres, sources = np.full((count, width), np.nan, np.float32), []
    first, further = [], []
    for number in frames:
        (lit, camera, time, pose), one, start = (
            capture.exposure(number),
            shot.at(number),
            len(sources),
        )
        stripes = read_shot(one).stripes if dark else read_frame(capture, number)
        centres[start : start + len(lit), : stripes.centres.shape[1]] = stripes.centres
        sources += [(number, line, camera, time, pose or 0.0, stripes.vertical) for line in lit]
        line, rows, parts = one.truth.traces(len(lit))
        true = Layout(start + line, rows, parts, one.truth.instances(len(lit)))
        first.append(_padded(true, slice(len(lit)), width))
        further.append(_padded(true, slice(len(lit), None), width))
    truth = Layout._make(map(np.concatenate, zip(*first, *further, strict=True)))
    return MovingTraces(
        TraceSources._make(map(np.array, zip(*sources, strict=True))), centres, truth
    )


def _padded(traces: Layout, some: slice, width: int) -> Layout:
    """Copies of some traces, which do not keep the rest alive."""
    line, centres, parts, instances = traces
    pad = (0, 0), (0, width - centres.shape[1])
    centres = np.pad(centres[some], pad, constant_values=np.nan)
    return Layout(line[some], centres, np.pad(parts[some], pad), np.pad(instances[some], pad))
