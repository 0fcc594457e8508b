"""From a folder of photographs to a rig."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ...core.errors import InputError
from ...core.progress import Progress, silent
from ...core.rig import Rig
from ...core.triangulation import triangulate
from ...hardware.calibration.boards import Board
from ...hardware.calibration.floor import (
    LEAST_LINES,
    Floor,
    floor_from_boards,
    floor_from_room,
    level_floor,
    stand,
)
from ...hardware.calibration.laser import Laser, Mechanism, calibrate_laser, cones_fit_better
from ...hardware.calibration.lens import GOOD_DOUBT, Lens, calibrate_lens, sound_marks
from ...hardware.calibration.traces import Trace, on_board
from ...hardware.calibration.two_plane import two_plane_lens
from ...recognizer.extraction.reading import read
from ..captures.importing import assemble
from ..captures.point_clouds import points_of
from .photographs import Photographs, examine


@dataclass(frozen=True, eq=False)
class Calibration:
    """A rig, and the evidence for it."""

    rig: Rig
    board: Board
    lens: Lens
    laser: Laser
    floor_source: str
    """What the floor was measured from, if it was."""
    photographs: Photographs
    warnings: list[str]

    @property
    def planes(self) -> list[list[float]]:
        """[nx, ny, nz, d] for each line: n · X = d in the camera's frame, in metres.

        For a cone, this is the plane that touches it along the middle of its fan.
        """
        rig = self.laser.rig
        lean = np.radians([[sheet.cone] for sheet in rig.sheets])
        normals = rig.axes[:, 1] * np.cos(lean) - rig.axes[:, 2] * np.sin(lean)
        planes = np.column_stack([normals, np.vecdot(normals, rig.origins)])
        return (planes * np.where(planes[:, 3:] < 0, -1, 1)).tolist()

    @property
    def left_out(self) -> dict[str, str]:
        """The reason for each photograph that was not used."""
        return {each.name: each.fault for each in self.photographs.all if each.fault}


def calibrate(
    folder: str | Path,
    board: Board | str,
    cones: bool = False,
    lines: int | None = None,
    height: float | None = None,
    two_plane_gap: float | None = None,
    progress: Progress = silent,
) -> Calibration:
    """Calibrate from a folder's `board/` and `laser/`, and find the floor if it is shown.

    `cones` is for a spinning mirror. With `lines`, the scanner has that many, evenly stepped, of
    which a few were photographed. `height` is the camera's, if it is level and no floor is shown.
    """
    folder, board = Path(folder), Board.parse(board) if isinstance(board, str) else board
    found = examine(folder, board, progress)
    return solve(folder, found, board, Mechanism(cones, lines), height, two_plane_gap)


def solve(
    folder: Path,
    found: Photographs,
    board: Board,
    mechanism: Mechanism,
    height: float | None = None,
    two_plane_gap: float | None = None,
) -> Calibration:
    """Calibrate from a folder whose photographs have been examined."""
    faults = {each.name: each.fault for each in found.all if each.fault}
    try:
        lens = _lens(found, two_plane_gap, faults)
        traces = _traces(found, lens, board, faults)
        laser = calibrate_laser(traces, lens, mechanism, faults)
        floor, source = _floor(folder, found, laser, height)
    except InputError as error:
        raise InputError(f"{folder}: {error}{_commonest(faults)}") from None
    for each in found.all:
        each.fault = faults.get(each.name, "")
    warnings = _warnings(lens, laser, mechanism.cones)
    if floor is None:
        warnings.append(
            "No floor was found, so this rig measures stripes and points but cannot recognize "
            "postures. Add floor/ with the board lying on the floor, or empty/ with "
            f"{LEAST_LINES} lines or more on it, or give --height for a level camera."
        )
    return Calibration(stand(laser.rig, floor), board, lens, laser, source, found, warnings)


def _commonest(faults: dict[str, str]) -> str:
    """The end of a refusal: the reason for which most photographs were left out."""
    for reason, _ in Counter(faults.values()).most_common(1):
        name = next(name for name, own in faults.items() if own == reason)
        return f" ({len(faults)} left out, such as {name}: {reason})"
    return ""


def _lens(found: Photographs, gap: float | None, faults: dict[str, str]) -> Lens:
    usable = [each for each in found.boards + found.lasers if not each.fault]
    views = {each.name: each.marks for each in usable if each.marks and not each.twin}
    if not views:
        raise InputError("no photograph shows the board")
    size = usable[0].size
    return two_plane_lens(views, size, gap) if gap else calibrate_lens(views, size, faults)


def _traces(found: Photographs, lens: Lens, board: Board, faults: dict[str, str]) -> list[Trace]:
    traces = []
    for each in found.lasers:
        if each.twin and each.twin.name in faults:
            faults[each.name] = f"{each.twin.name} was left out"
        if each.name in faults or not each.marks:
            continue
        whole = Trace(each.name, each.line or 0, sound_marks(lens.camera, each.marks), each.centres)
        if trace := on_board(whole, lens.camera, board.pitch):
            traces.append(trace)
        else:
            faults[each.name] = "the stripe misses the board" if len(each.centres) else "no stripe"
    if not traces:
        raise InputError("no photograph shows the stripe on the board")
    return traces


def _floor(
    folder: Path, found: Photographs, laser: Laser, height: float | None
) -> tuple[Floor | None, str]:
    """The floor from the best evidence that there is, and the name of that."""
    room, rig = folder / "empty", laser.rig
    if height is not None:
        return level_floor(height), ""
    if views := [each.marks for each in found.floors if each.marks and not each.fault]:
        return floor_from_boards(rig.camera, views), "the board lying on it"
    if room.is_dir():
        cloud = points_of(read(assemble(room, rig)))
        with suppress(InputError):
            return floor_from_room(cloud.line, cloud.points), "the empty room"
    centres, lines, points = {each.name: each.centres for each in found.lasers}, [], []
    for trace in laser.traces:
        pixels = centres[trace.name]
        beside = pixels[KDTree(trace.pixels).query(pixels)[0] > 0]
        points.append(triangulate(rig, trace.line, beside))
        lines += [trace.line] * len(beside)
    with suppress(InputError):
        floor = floor_from_room(np.array(lines, int), np.concatenate(points))
        return floor, "the stripes beside the board"
    return None, ""


def _warnings(lens: Lens, laser: Laser, cones: bool) -> list[str]:
    warnings = []
    if (doubt := lens.doubt[0] / lens.camera.focal[0]) > GOOD_DOUBT:
        warnings.append(f"The focal length is uncertain by {100 * doubt:.1f} %: add tilted views.")
    if (doubt := laser.point_doubt / laser.distance) > GOOD_DOUBT:
        warnings.append(f"Distances are uncertain by {100 * doubt:.1f} %: add more varied views.")
    if len(laser.traces) < 3:
        warnings.append("Any two stripes fit a sheet closely, right or wrong: add a third.")
    if not cones and cones_fit_better(laser):
        warnings.append("The stripes bow as a spinning mirror's do: try --sheet cone.")
    return warnings
