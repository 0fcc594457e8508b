"""Organized point clouds, with the truth of each point, from a scan's columns."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ....core.arrays import FloatArray, IntArray
from ....core.capture import ALL_LINES
from ....core.errors import InputError
from ....core.rig import Rig
from ...captures.moving_traces import TraceSources
from ..cells import stored_centres, stored_instances, stored_parts, stored_sources
from ..columns import numbers

NO_PART = 255
_STRAY = 3.0  # pixels: a measured centre this far from every true one lies on nothing


class TrueTraces(NamedTuple):
    """A scan's `true_` columns."""

    lines: IntArray
    centres: FloatArray
    parts: IntArray
    instances: IntArray
    measured: int
    """How many traces were measured. As many true ones come first, in the same order."""
    sources: TraceSources | None


def true_traces(table: pa.Table, rig: Rig) -> TrueTraces:
    """Those of a table's first scan."""
    lines, centres = (
        numbers(table, "true_lines").ravel(),
        stored_centres(table, "true_centres", rig),
    )
    parts = stored_parts(table, rig)
    if not len(lines) == len(centres) == len(parts):
        raise InputError("true_lines, true_centres and true_parts differ in length")
    sources = stored_sources(table, rig)
    count = len(sources.line) if sources else rig.lines
    if lines.min() < 0 or lines.max() >= count:
        raise InputError(f"true_lines must be from 0 to {count - 1}")
    return TrueTraces(lines, centres, parts, stored_instances(table, parts), count, sources)


def _still(rig: Rig) -> TraceSources:
    lines, zeros = np.arange(rig.lines), np.zeros(rig.lines)
    return TraceSources(lines, lines, 0 * lines, zeros, zeros, np.full(rig.lines, rig.vertical))


def measured_cloud(
    table: pa.Table, centres: FloatArray, truth: TrueTraces, rig: Rig
) -> dict[str, np.ndarray]:
    """`labelled_cloud` of a table's measured `centres`, whose lines must be known."""
    if ALL_LINES in numbers(table, "lines"):
        cause = "its lines share one exposure, so their centres have no line numbers"
        raise InputError(f"{cause}; ask for true_points")
    return labelled_cloud(centres, truth, rig)


def labelled_cloud(centres: FloatArray, truth: TrueTraces, rig: Rig) -> dict[str, np.ndarray]:
    """A point for each of `centres` (lines, columns), labelled by the nearest true one there."""
    if len(centres) != (count := truth.measured):
        raise InputError(f"there are centres for {len(centres)} lines, but the rig has {count}")
    xyz = (truth.sources or _still(rig)).points(rig, centres)
    mask = np.isfinite(xyz[..., 0])
    xyz[~mask] = 0
    part, instance = np.full(mask.shape, NO_PART, np.uint8), np.zeros(mask.shape, np.uint8)
    gaps, least = abs(centres[truth.lines] - truth.centres), np.where(mask, _STRAY, 0)
    for trace, own in enumerate(truth.lines.tolist()):
        nearer = gaps[trace] < least[own]
        for best, new in (least, gaps), (part, truth.parts), (instance, truth.instances):
            np.copyto(best[own], new[trace], where=nearer)
    return {"xyz": xyz, "mask": mask, "instance": instance, "part": part}
