"""The ground truth of a moving scan, traced a frame at a time."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.labels import Part
from ..truth.points import Truth


class FrameTruth(NamedTuple):
    """The fields of `Truth` for one frame. Lines are the whole rig's."""

    line: IntArray
    pixels: FloatArray
    points: FloatArray
    """In the subject's frame, as the stage really stood."""
    part: IntArray
    instance: IntArray
    frame: IntArray


class MovingTruth(Truth):
    """The points of every frame in turn. Its arrays hold them all; `frames` and `save` do not."""

    def __init__(self, count: int, of_frame: Callable[[int], FrameTruth]) -> None:
        self._count, self.of_frame = count, of_frame

    def frames(self) -> Iterator[FrameTruth]:
        return map(self.of_frame, range(self._count))

    @cached_property
    def _joined(self) -> FrameTruth:
        return FrameTruth._make(map(np.concatenate, zip(*self.frames(), strict=True)))

    @property
    def line(self) -> IntArray:
        return self._joined.line

    @property
    def pixels(self) -> FloatArray:
        return self._joined.pixels

    @property
    def points(self) -> FloatArray:
        """In the subject's frame (N, 3), in metres."""
        return self._joined.points

    @property
    def part(self) -> IntArray:
        return self._joined.part

    @property
    def instance(self) -> IntArray:
        return self._joined.instance

    @property
    def frame(self) -> IntArray:
        """(N,)."""
        return self._joined.frame

    def save(self, path: Path) -> None:
        """Write `truth.csv`, with a last column for the frame."""
        import pyarrow as pa
        from pyarrow import csv

        names = pa.array([part.name.lower() for part in Part])
        header = "line,u,v,x,y,z,part,instance,frame"
        plain = csv.WriteOptions(include_header=False, quoting_style="none")
        with path.open("wb") as file:
            file.write(f"{header}\n".encode())
            for line, pixels, points, part, instance, frame in self.frames():
                places = [*pixels.T.round(3), *points.T.round(7)]
                columns = [line, *places, names.take(part), instance, frame]
                csv.write_csv(pa.table(columns, header.split(",")), file, plain)
