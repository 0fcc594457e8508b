"""Ground truth: where each line's centre, lit and seen, crosses a pixel column."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.arrays import BoolArray, FloatArray, IntArray, Whole, inlined, kernel
from ..core.labels import Part
from ..core.stripes import STEPS_PER_PIXEL
from .tracing.sampling import CROSSING, DEPTH, U, X, Y
from .tracing.sheets import Sheets
from .tracing.trace import Lit
from .tracing.view import View

POINT = np.dtype(
    [("line", "i2"), ("column", "i2"), ("row", "f4"), ("ray", "f4", 3), ("part", "u1")], align=True
)
_STEPS = np.float32(STEPS_PER_PIXEL)


def crossings(lit: Lit, sheets: Sheets, view: View) -> np.ndarray:
    """The `POINT`s among lit pieces."""
    return _crossings(
        lit, sheets.line, sheets.central, view.projection.width, view.projection.height
    )


class Traces(NamedTuple):
    """Points laid out like `Stripes`.

    Trace i is line i. Where a line crosses a column again, further traces follow those.
    """

    line: IntArray
    centres: FloatArray
    parts: IntArray


class Room:
    """The empty room's points, which stand for every column that a subject does not change."""

    def __init__(self, points: np.ndarray, lines: int, columns: int) -> None:
        self.points = points
        self.traces = _laid_out([Patch((0, lines), (0, columns), points)], None, lines, columns)


class Patch(NamedTuple):
    """The points of some lines, which count within the columns `window`."""

    lines: tuple[int, int]
    window: tuple[int, int]
    points: np.ndarray


class Truth:
    """A point for each crossing, by line and then column; pixel rows, for vertical stripes."""

    def __init__(self, patches: Sequence[Patch], room: Room | None, view: View) -> None:
        self._patches, self._room, self._view = patches, room, view

    @cached_property
    def _crossings(self) -> np.ndarray:
        found = []
        for lines, window, points in self._patches:
            found.append(points.compress(_counting(points, lines, window, True)))
            if room := self._room:
                found.append(room.points.compress(_counting(room.points, lines, window, False)))
        # NumPy copies records field by field, unless they are plain bytes.
        points = np.concatenate([each.view(f"V{POINT.itemsize}") for each in found]).view(POINT)
        # Floats that are not negative sort as their bits do.
        key = points["line"].astype(np.int64) << 16 | points["column"]
        return points.take(np.argsort(key << 32 | abs(points["row"]).view("i4"), kind="stable"))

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
        return _laid_out(self._patches, room, lines, self._view.projection.width)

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
def _counting(
    points: np.ndarray, lines: tuple[int, int], window: tuple[int, int], inside: bool
) -> BoolArray:
    """Which points are of these lines, and on the wanted side of the window."""
    counts = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        within = window[0] <= points[i].column < window[1]
        counts[i] = within == inside and lines[0] <= points[i].line < lines[1]
    return counts


def _laid_out(patches: Sequence[Patch], room: Traces | None, lines: int, columns: int) -> Traces:
    total = lines + 8
    while True:
        shape, used = (total, columns), lines
        line, after = np.arange(total, dtype=np.int16), np.zeros(total, np.int64)
        traces = Traces(line, np.full(shape, np.nan, np.float32), np.zeros(shape, np.uint8))
        for patch in patches:
            used = _lay_out(patch.points, patch.window, used, after, traces)
            if room:
                used = _surround(room, patch.lines, patch.window, used, after, traces)
        if used <= total:
            return Traces(line[:used], traces.centres[:used], traces.parts[:used])
        total *= 2


@kernel
def _lay_out(
    points: np.ndarray, window: tuple[int, int], used: int, after: IntArray, traces: Traces
) -> int:
    """Add points to the traces; `after` links each trace to its line's next one, or is 0.

    Returns how many traces are used, which is more than there are if they ran out.
    """
    (line, centres, parts), u = traces, np.uintp
    for point in points:
        if not window[0] <= point.column < window[1]:
            continue
        trace, column = u(point.line), u(point.column)
        while not np.isnan(centres[trace, column]):
            used = _lengthen(trace, used, after, line)
            if used > len(line):
                return used
            trace = u(after[trace])
        centres[trace, column] = np.rint(point.row * _STEPS) * (np.float32(1) / _STEPS)
        parts[trace, column] = point.part
    return used


@kernel
def _surround(
    room: Traces,
    lines: tuple[int, int],
    window: tuple[int, int],
    used: int,
    after: IntArray,
    traces: Traces,
) -> int:
    """The same for the room's traces of some lines, outside the window."""
    (line, centres, parts), u = traces, np.uintp
    sides = (u(0), u(window[0])), (u(window[1]), u(centres.shape[1]))
    latest = np.arange(len(line))  # of each line's traces, the one that the room has reached
    for source in range(len(room.line)):
        own, found = room.line[source], False
        for first, stop in sides:
            for x in range(first, stop if source != own else first):
                found |= not np.isnan(room.centres[source, x])
        if not (lines[0] <= own < lines[1] and (found or source == own)):
            continue
        if found:
            used = _lengthen(u(latest[own]), used, after, line)
            if used > len(line):
                return used
            latest[own] = after[latest[own]]
        trace = u(latest[own])
        for first, stop in sides:
            for x in range(first, stop):
                centres[trace, x], parts[trace, x] = room.centres[source, x], room.parts[source, x]
    return used


@inlined
def _lengthen(trace: Whole, used: int, after: IntArray, line: IntArray) -> int:
    """See that a trace has a next one, if there is room. Returns how many are then used."""
    if not after[trace] and used < len(line):
        after[trace], line[used] = used, line[trace]
        return used + 1
    return used if after[trace] else len(line) + 1
