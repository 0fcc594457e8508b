"""Ground truth: where each line's centre, lit and seen, crosses a pixel column."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..core.arrays import BoolArray, FloatArray, IntArray, kernel
from ..core.labels import Part
from .traces import Patch, Traces, laid_out
from .tracing.sampling import CROSSING, DEPTH, U, X, Y
from .tracing.sheets import Sheets
from .tracing.trace import Lit
from .tracing.view import View

POINT = np.dtype(
    [("line", "i2"), ("column", "i2"), ("row", "f4"), ("ray", "f4", 3), ("part", "u1")], align=True
)
_BYTES = np.dtype(f"V{POINT.itemsize}")  # NumPy copies records field by field, but these whole


def crossings(lit: Lit, sheets: Sheets, view: View) -> np.ndarray:
    """The `POINT`s among lit pieces."""
    return _crossings(
        lit, sheets.line, sheets.central, view.projection.width, view.projection.height
    )


class Room:
    """The empty room's points, which stand for every column that a subject does not change."""

    def __init__(self, points: np.ndarray, lines: int, columns: int) -> None:
        ordered, self.starts = _in_order(points, (0, lines), (0, columns))
        self.points = ordered.view(_BYTES)
        self.traces = laid_out([Patch((0, lines), (0, columns), points)], None, lines, columns)


class Truth:
    """A point for each crossing, by line and then column; pixel rows, for vertical stripes."""

    def __init__(self, patches: Sequence[Patch], room: Room | None, view: View) -> None:
        self._patches, self._room, self._view = patches, room, view

    @cached_property
    def _crossings(self) -> np.ndarray:
        found, room, columns = [], self._room, self._view.projection.width
        for (first, stop), (left, right), points in self._patches:
            own, starts = _in_order(points, (first, stop), (left, right))
            own = own.view(_BYTES)
            if not room:
                found.append(own)
                continue
            ends = starts[np.arange(stop - first + 1) * (right - left)].tolist()
            places = np.arange(first, stop)[:, None] * columns + (0, left, right, columns)
            beside = room.starts[places].tolist()
            for (a, b, c, d), (e, f) in zip(beside, pairwise(ends), strict=True):
                found += room.points[a:b], own[e:f], room.points[c:d]
        return np.concatenate(found).view(POINT)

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
        return _placed(self._crossings, self._view.axes, np.array(self._view.camera.position))

    @property
    def part(self) -> IntArray:
        """(N,), each a `Part`."""
        return self._crossings["part"]

    def traces(self, lines: int) -> Traces:
        """The truth laid out like `Stripes`."""
        room = self._room.traces if self._room else None
        return laid_out(self._patches, room, lines, self._view.projection.width)

    def save(self, path: Path) -> None:
        """Write `truth.csv`."""
        names = {part.value: part.name.lower() for part in Part}
        columns = [self.line, *self.pixels.T, *self.points.T, self.part]
        rows = zip(*(column.tolist() for column in columns), strict=True)
        with path.open("w", encoding="utf-8") as file:
            file.write("line,u,v,x,y,z,part\n")
            file.writelines(
                f"{line},{u:.7g},{v:.7g},{x:.6f},{y:.6f},{z:.6f},{names[part]}\n"
                for line, u, v, x, y, z, part in rows
            )


@kernel
def _crossings(lit: Lit, line: IntArray, central: BoolArray, width: int, height: int) -> np.ndarray:
    pieces, segment, seen, sheet, _, part, _ = lit
    found = np.empty(len(segment), POINT)
    count = np.uintp(0)
    for i in range(len(segment)):
        g, column, v = np.uintp(segment[i]), int(pieces[U, i] + 64.5) - 64, pieces[CROSSING, i]
        s, out = np.uintp(sheet[g]), found[count]
        out.line, out.column, out.row, out.part = line[s], column, v, part[g]
        out.ray[0], out.ray[1], out.ray[2] = pieces[X, i], pieces[Y, i], pieces[DEPTH, i]
        inside = (column >= 0) & (column < width) & (v >= 0) & (v <= height - 1)
        count += np.uintp(inside & central[s] & seen[i])
    return found[:count]


@kernel
def _placed(points: np.ndarray, axes: FloatArray, eye: FloatArray) -> FloatArray:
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
    points: np.ndarray, lines: tuple[int, int], window: tuple[int, int]
) -> tuple[np.ndarray, IntArray]:
    """The points within a window, by line, column and row; and where each column's start."""
    width, u = window[1] - window[0], np.uintp
    starts = np.zeros((lines[1] - lines[0]) * width + 2, np.uint32)
    inside, cells = np.empty(len(points) + 1, np.uint32), np.empty(len(points) + 1, np.uint32)
    count = u(0)
    for i in range(len(points)):
        column = points[i].column - window[0]
        inside[count], cells[count] = i, (points[i].line - lines[0]) * width + column
        count += u(0 <= column < width)
    for k in range(count):
        starts[cells[k] + u(2)] += np.uint32(1)
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    order, own = np.empty(count, np.uint32), np.empty(count, np.uint32)
    for k in range(count):
        place = starts[cells[k] + u(1)]
        order[place], own[place] = inside[k], cells[k]
        starts[cells[k] + u(1)] = place + np.uint32(1)
    rows = points["row"]
    for k in range(1, count):
        at = k
        while at and own[at - 1] == own[k] and rows[order[at - 1]] > rows[order[at]]:
            order[at - 1], order[at] = order[at], order[at - 1]
            at -= 1
    ordered = np.empty(count, POINT)
    for k in range(count):
        ordered[k] = points[order[k]]
    return ordered, starts[:-1]
