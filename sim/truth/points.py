"""Ground truth: where each line's centre, lit and seen, crosses a pixel column."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray, Records, Whole, record
from ...core.jit.kernels import inlined, kernel
from ...core.labels import Part
from ...core.rig import MAX_LINES
from ..tracing.pieces import PITCH
from ..tracing.sheets import LightSheets
from ..tracing.trace import Lit
from ..tracing.view import View
from ..vectors import Vector, at
from .reflections import Reflections, reflections_in
from .traces import Layout, Patch, Traces, laid_out

POINT = record(
    [
        ("line", "i2"),
        ("column", "i2"),
        ("row", "f4"),
        ("ray", "f4", 3),
        ("part", "u1"),
        ("instance", "u1"),
    ],
    align=True,
)
_SEAT = Part.SEAT.value
_NO_ROOM = np.empty(0, POINT), np.zeros(MAX_LINES + 1, np.intp)


def crossings(lit: Lit, sheets: LightSheets, view: View) -> Records:
    """The `POINT`s among lit pieces."""
    return _crossings(
        lit, sheets.line, sheets.central, view.projection.width, view.projection.height
    )


@kernel
def tally(points: Records) -> IntArray:
    """How many points lie on each subject, by instance id (256,). Those on seats are left out."""
    counts = np.zeros(256, np.int64)
    for point in points:
        if point.instance and point.part != _SEAT:
            counts[point.instance] += 1
    return counts


class RoomTruth:
    """The empty room's points, which stand for every column that a subject does not change."""

    def __init__(self, points: Records, lines: int, columns: int) -> None:
        self.points = _in_order(points, (0, lines), (0, columns), *_NO_ROOM)
        self.starts = np.searchsorted(self.points["line"], np.arange(lines + 1))
        self.layout = laid_out([Patch((0, lines), (0, columns), points)], None, lines, columns)


class Truth:
    """A point for each crossing, by line and then column; pixel rows, for vertical stripes.

    All are of the direct stripe. Its mirror images are apart, in `reflections`.
    """

    def __init__(
        self,
        patches: Sequence[Patch],
        room: RoomTruth | None,
        view: View,
        reflect: Callable[[], Reflections] | None = None,
    ) -> None:
        self._patches, self._room, self._view, self._reflect = patches, room, view, reflect
        self._layouts: dict[int, Layout] = {}

    @cached_property
    def _crossings(self) -> Records:
        room = (self._room.points, self._room.starts) if self._room else _NO_ROOM
        found = [_in_order(points, lines, window, *room) for lines, window, points in self._patches]
        if not found[1:]:
            return found[0]
        # NumPy copies records field by field, but bytes whole.
        return np.concatenate([each.view(np.uint8) for each in found]).view(POINT)

    @property
    def line(self) -> IntArray:
        """(N,)."""
        return self._crossings["line"].astype(np.intp)

    @property
    def pixels(self) -> FloatArray:
        """u and v (N, 2)."""
        pair = [self._crossings["column"], self._crossings["row"]]
        return np.column_stack(pair[::-1] if self._view.vertical else pair).astype(float)

    @property
    def points(self) -> FloatArray:
        """World points (N, 3), in metres."""
        return _placed(self._crossings, self._view.axes, self._view.eye)

    @property
    def part(self) -> IntArray:
        """(N,), each a `Part`."""
        return self._crossings["part"]

    @property
    def instance(self) -> IntArray:
        """(N,): 0 for the room, and from 1 for the subjects, in their order."""
        return self._crossings["instance"]

    @cached_property
    def reflections(self) -> Reflections:
        """The centres of reflected stripes. Without `surface.second_bounce` there are none."""
        return self._reflect() if self._reflect else reflections_in((), 0, False)

    @cached_property
    def tallies(self) -> IntArray:
        """How many points each instance id has (poses, 256), without the room and any seats."""
        return np.array([tally(patch.points) for patch in self._patches])

    def traces(self, lines: int) -> Traces:
        """The truth laid out like `Stripes`."""
        return Traces(*self._layout(lines)[:3])

    def instances(self, lines: int) -> IntArray:
        """The `instance` of each centre of `traces`, and 0 where there is none."""
        return self._layout(lines).instances

    def _layout(self, lines: int) -> Layout:
        if lines not in self._layouts:
            room, columns = self._room and self._room.layout, self._view.projection.width
            self._layouts[lines] = laid_out(self._patches, room, lines, columns)
        return self._layouts[lines]

    def save(self, path: Path) -> None:
        """Write `truth.csv`."""
        names = {part.value: part.name.lower() for part in Part}
        columns = [self.line, *self.pixels.T, *self.points.T, self.part, self.instance]
        rows = zip(*(column.tolist() for column in columns), strict=True)
        with path.open("w", encoding="utf-8") as file:
            file.write("line,u,v,x,y,z,part,instance\n")
            file.writelines(
                f"{line},{u:.7g},{v:.7g},{x:.6f},{y:.6f},{z:.6f},{names[part]},{instance}\n"
                for line, u, v, x, y, z, part, instance in rows
            )


@kernel
def _crossings(lit: Lit, line: IntArray, central: BoolArray, width: int, height: int) -> Records:
    found, count = np.empty(len(lit.pieces) * PITCH + 1, POINT), np.uintp(0)
    inside = np.empty(PITCH, np.int32)
    right, bottom = np.float32(width - 0.5), np.float32(height - 1)
    for own in lit.pieces:
        pieces = own.count if central[own.sheet] else 0
        for k in range(pieces):
            u, v = own.u[k], own.crossing[k]
            inside[k] = (u >= -0.5) & (u < right) & (v >= 0) & (v <= bottom) & (own.seen[k] > 0)
        for k in range(pieces):
            if inside[k]:
                out, face = found[count], np.uintp(own.face[k])
                out.line, out.column = line[own.sheet], np.int32(own.u[k] + 0.5)
                out.ray[0], out.ray[1], out.ray[2] = at(own.sight, k)
                out.row, out.part = own.crossing[k], lit.parts[face]
                out.instance = lit.instances[face]
                count += np.uintp(1)
    return found[:count]


@kernel
def _placed(points: Records, axes: FloatArray, eye: Vector) -> FloatArray:
    """Where the points are in the world."""
    found = np.empty((len(points), 3))
    for i in range(len(points)):
        depth = np.float64(points[i].ray[2])
        x, y = points[i].ray[0] * depth, points[i].ray[1] * depth
        for k in range(3):
            found[i, k] = x * axes[0, k] + y * axes[1, k] + depth * axes[2, k] + eye[k]
    return found


@kernel
def _in_order(
    points: Records,
    lines: tuple[int, int],
    window: tuple[int, int],
    room: Records,
    starts: IntArray,
) -> Records:
    """By line, column and row: the points within a window, and the `room`'s outside it.

    The points are in order of line already. The room's are wholly, and each line's has its start.
    """
    ordered = np.empty(len(points) + starts[lines[1]] - starts[lines[0]], POINT)
    count, done = np.uintp(0), 0
    for line in range(*lines):
        first, beside = done, room[starts[line] : starts[line + 1]]
        while done < len(points) and points[np.uintp(done)].line == line:
            done += 1
        count = _copied(beside[: _before(beside, window[0])], ordered, count)
        count = _sorted(points[first:done], window, ordered, count)
        count = _copied(beside[_before(beside, window[1]) :], ordered, count)
    return ordered[:count]


@inlined
def _before(points: Records, column: int) -> int:
    """How many of a line's ordered points come before a column."""
    low, high = 0, len(points)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if points[middle].column < column else (low, middle)
    return low


@inlined
def _copied(points: Records, into: Records, count: Whole) -> Whole:
    source, target = points.view(np.uint64), into[count:].view(np.uint64)
    for i in range(len(source)):  # records are copied one at a time, but words in vectors
        target[i] = source[i]
    return count + np.uintp(len(points))


@inlined
def _sorted(points: Records, window: tuple[int, int], into: Records, count: Whole) -> Whole:
    """Add a line's points within the window, by column and row."""
    (left, right), u, total = window, np.uintp, np.uint32(0)
    ends = np.zeros(right - left + 1, np.uint32)
    for point in points:
        if left <= point.column < right:
            ends[u(point.column - left + 1)] += np.uint32(1)
    for column in range(len(ends)):
        ends[column] = total = np.uint32(total + ends[column])
    starts = ends.copy()
    for point in points:
        if left <= point.column < right:
            column = u(point.column - left)
            place, first = count + u(ends[column]), count + u(starts[column])
            while place > first and into[place - u(1)].row > point.row:
                into[place], place = into[place - u(1)], place - u(1)
            into[place] = point
            ends[column] += np.uint32(1)
    return count + u(total)
