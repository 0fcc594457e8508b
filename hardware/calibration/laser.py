"""The laser's sheets from stripes on boards: which stripes count, and how sure the result is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.rig import Camera, Rig, Sheet
from ...core.triangulation import triangulate
from .lens import MOST_ERROR, Lens, jackknife
from .sheets import Sheets, Sweep, chord, fit_planes, fit_sweep, is_broad
from .traces import Trace

MOST_DOUBT = 0.1  # of a point's distance
LEAST_FAN = 60.0


class Mechanism(NamedTuple):
    """What is known of the scanner beforehand."""

    cones: bool = False
    """Whether a spinning mirror draws the lines."""
    lines: int | None = None
    """How many evenly stepped lines it has. If None, it has those that were photographed."""
    positions: tuple[float, ...] = ()
    """Where the motor stands for each of those lines, if its steps make them uneven."""


class Laser(NamedTuple):
    """Calibrated sheets, in the camera's frame. Each doubt is a standard error."""

    rig: Rig
    sweep: Sweep | None
    traces: list[Trace]
    errors: list[float]
    """Each trace's RMS miss, in pixels."""
    tilt_doubt: FloatArray
    """(lines,) degrees."""
    offset_doubt: FloatArray
    """(lines,) metres, along the normal."""
    distance: float
    """The boards' median distance."""
    point_doubt: float
    """Metres, for points as far away as the boards were."""
    replicas: tuple[Rig, ...] = ()
    """The same fit without each group of the data in turn: a jackknife."""

    @property
    def error(self) -> float:
        return float(np.sqrt(np.mean(np.square(self.errors))))


def calibrate_laser(
    traces: Sequence[Trace], lens: Lens, mechanism: Mechanism, left_out: dict[str, str]
) -> Laser:
    """Fit the sheets. Traces that disagree with the rest are added to `left_out`."""
    camera, traces = lens.camera, list(traces)
    count = mechanism.lines or max(trace.line for trace in traces) + 1
    points = [trace.points(camera) for trace in traces]
    while True:
        for n in reversed(_loose(traces, points, count, mechanism)):
            left_out[traces[n].name] = "its line was photographed at only one distance"
            del traces[n], points[n]
        sheets, sweep = _fit(traces, points, count, mechanism)
        errors = _errors(sheets, traces, points, camera)
        worst = int(np.argmax(errors))
        if errors[worst] <= max(5 * np.median(errors), 1):
            break
        cause = "the board moved, or the stripe was misread"
        left_out[traces[worst].name] = f"{errors[worst]:.1f} px from the others' sheet: {cause}"
        del traces[worst], points[worst]
    error = float(np.sqrt(np.mean(np.square(errors))))
    if error > MOST_ERROR * np.hypot(*camera.size):
        raise InputError(
            f"the stripes miss their sheets by {error:.1f} px; check that the laser stayed fixed "
            "to the camera, the lines' numbers, and --sheet (a spinning mirror draws cones)"
        )

    rig = _rig(camera, sheets, np.concatenate(points))
    rng, line = np.random.default_rng(0), _lines(traces)
    pixels = np.concatenate([trace.pixels for trace in traces])
    # A trace errs as a whole, in offset and slope, and the fit has absorbed some of that error.
    stray = max(error, lens.error / 2) / np.mean(camera.focal) / np.sqrt(len(lens.replicas) - 1)
    normals, offsets, rigs = [], [], []
    for replica in lens.replicas:
        moved = [_strayed(each, replica, sheets, stray * rng.normal(size=2)) for each in traces]
        other = _fit(traces, moved, count, mechanism, sweep)[0]
        signs = np.sign(np.vecdot(other.normal, sheets.normal))
        normals.append(other.normal * signs[:, None])
        offsets.append(np.vecdot(other.origin, normals[-1]))
        rigs.append(_rig(replica, other, np.concatenate(moved)))
    clouds = [triangulate(each, line, pixels) for each in rigs]
    distance = float(np.median(np.linalg.norm(np.concatenate(points), axis=1)))
    doubt = float(np.median(np.nan_to_num(np.linalg.norm(jackknife(clouds), axis=1), nan=np.inf)))
    if doubt > MOST_DOUBT * distance:
        raise InputError(
            f"these photographs leave points uncertain by over {100 * MOST_DOUBT:.0f} % of their "
            "distance; vary the board's distance more, or move the laser further from the camera"
        )
    tilt = np.degrees(np.linalg.norm(jackknife(normals), axis=1))
    return Laser(rig, sweep, traces, errors, tilt, jackknife(offsets), distance, doubt, tuple(rigs))


def cones_fit_better(laser: Laser) -> bool:
    """Whether stripes that were taken for planes bow as a spinning mirror's do."""
    camera, traces = laser.rig.camera, laser.traces
    if laser.error < 0.2 or len(traces) < 4:
        return False
    points = [trace.points(camera) for trace in traces]
    sheets = _fit(traces, points, laser.rig.lines, Mechanism(cones=True))[0]
    return bool(np.mean(_errors(sheets, traces, points, camera)) < np.mean(laser.errors) / 3)


def _lines(traces: Sequence[Trace]) -> IntArray:
    return np.concatenate([np.full(len(trace.pixels), trace.line) for trace in traces])


def _of_line(line: int, traces: Sequence[Trace], points: Sequence[FloatArray]) -> list[FloatArray]:
    return [each for trace, each in zip(traces, points, strict=True) if trace.line == line]


def _loose(
    traces: Sequence[Trace], points: Sequence[FloatArray], count: int, mechanism: Mechanism
) -> list[int]:
    """The traces that fix no sheet. Only evenly stepped lines can do without them."""
    seen, narrow = {trace.line for trace in traces}, []
    if max(seen) >= count:
        raise InputError(f"there are photographs of line {max(seen)}, but --lines is {count}")
    for line in sorted(seen) if mechanism.lines else range(count):
        own = _of_line(line, traces, points)
        if not own:
            raise InputError(f"line {line} has no usable stripe; for even steps, give --lines")
        # A trace's bow says nothing about its sheet.
        if len(own) < 2 or not is_broad(np.array([end for p in own for end in chord(p)])):
            narrow.append(line)
    if narrow and not (mechanism.lines and len(seen) - len(narrow) >= 2):
        raise InputError(
            f"the points of line {narrow[0]} lie along one straight line, which cannot fix a "
            "sheet; photograph the stripe on the board at two or more distances"
        )
    return [n for n, trace in enumerate(traces) if trace.line in narrow]


def _fit(
    traces: Sequence[Trace],
    points: Sequence[FloatArray],
    count: int,
    mechanism: Mechanism,
    start: Sweep | None = None,
) -> tuple[Sheets, Sweep | None]:
    even = bool(mechanism.lines) and count > 1
    if not (even or mechanism.cones):
        return fit_planes([_of_line(line, traces, points) for line in range(count)]), None
    line, together = _lines(traces), np.concatenate(points)
    some = slice(None, None, len(line) // 4000 + 1)
    model = mechanism.cones, even, start, mechanism.positions
    sweep = fit_sweep(line[some], together[some], count, *model)
    return sweep.sheets, sweep


def _errors(
    sheets: Sheets, traces: Sequence[Trace], points: Sequence[FloatArray], camera: Camera
) -> list[float]:
    misses = (sheets.misses(trace.line, each) for trace, each in zip(traces, points, strict=True))
    return [float(np.sqrt(np.mean(miss**2)) * np.mean(camera.focal)) for miss in misses]


def _strayed(trace: Trace, camera: Camera, sheets: Sheets, angles: FloatArray) -> FloatArray:
    """A trace's points, moved off its sheet by an offset and a slope."""
    points = trace.points(camera)
    shift = angles[0] + angles[1] * np.linspace(-1, 1, len(points))
    return points + np.outer(shift * points[:, 2], sheets.normal[trace.line])


def _rig(camera: Camera, sheets: Sheets, points: FloatArray) -> Rig:
    """Boards show only part of a fan, so each is aimed at them and made wide enough for all."""
    if not np.abs(sheets.origin).max() < 50 or np.abs(sheets.cone).max() > np.radians(85):
        raise InputError("these stripes do not fix where the light starts; try --sheet plane")
    made = []
    for origin, normal, cone in zip(*sheets, strict=True):
        side = np.cross(points.mean(axis=0) - origin, normal)
        side /= np.linalg.norm(side)
        forward = np.cross(normal, side)
        spread = np.abs(np.arctan2((points - origin) @ side, (points - origin) @ forward)).max()
        fan = float(np.clip(np.ceil(2 * np.degrees(spread)), LEAST_FAN, 170))
        place = {"origin": origin.tolist(), "normal": normal.tolist(), "forward": forward.tolist()}
        made.append(Sheet(**place, fan=fan, cone=float(np.degrees(cone))))
    return Rig(camera=camera, sheets=tuple(made))
