"""From a folder of photographs to a rig."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ...core.errors import InputError, blaming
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
from ...hardware.calibration.lens import GOOD_DOUBT, Lens, calibrate_lens, known_lens, sound_marks
from ...hardware.calibration.projector import number_stripes, split_stripes
from ...hardware.calibration.registration import GOOD_DOUBT as GOOD_REGISTRATION
from ...hardware.calibration.registration import Registration, register
from ...hardware.calibration.stages import StageFit, calibrate_stage
from ...hardware.calibration.traces import Trace, on_board
from ...hardware.calibration.two_plane import two_plane_lens
from ...recognizer.extraction.reading import read
from ..captures.importing import assemble
from ..captures.point_clouds import points_of
from ..exchange.reading import read_lens
from .heads import camera_folders, joined
from .photographs import Photographs, examine, usable_marks
from .staging import on_linear_stage, on_turntable

_NO_FLOOR = (
    "No floor was found, so this rig measures stripes and points but cannot recognize "
    "postures. Add floor/ with the board lying on the floor, or empty/ with "
    f"{LEAST_LINES} lines or more on it, or give --height for a level camera."
)


class Declared(NamedTuple):
    """What else is known of a scanner beforehand: see `calibrate`."""

    projector: bool = False
    clearance: float | None = None
    carries: Literal["subject", "heads"] = "subject"
    lens: Path | None = None


@dataclass(frozen=True, eq=False)
class Calibration:
    """A rig, and the evidence for it. With several cameras, `lens` and `laser` are the first's."""

    rig: Rig
    board: Board
    lens: Lens
    laser: Laser
    floor_source: str
    """What the floor was measured from, if it was."""
    photographs: Photographs
    warnings: list[str]
    stage: StageFit | None = None
    heads: tuple["Calibration", ...] = ()
    """If there are several cameras, each one's own calibration."""
    registration: Registration | None = None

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
        if self.heads:
            each = (
                (n, item) for n, head in enumerate(self.heads) for item in head.left_out.items()
            )
            return {f"camera{n}/{name}": reason for n, (name, reason) in each}
        return {each.name: each.fault for each in self.photographs.all if each.fault}


def calibrate(
    folder: str | Path,
    board: Board | str,
    cones: bool = False,
    lines: int | None = None,
    height: float | None = None,
    two_plane_gap: float | None = None,
    progress: Progress = silent,
    *,
    projector: bool = False,
    clearance: float | None = None,
    carries: Literal["subject", "heads"] = "subject",
    lens: str | Path | None = None,
) -> Calibration:
    """Calibrate from a folder's `board/` and `laser/`, with any floor, stage and other cameras.

    `cones` is for a spinning mirror. With `lines`, the scanner has that many, evenly stepped, of
    which a few were photographed. `height` is the camera's, if it is level and no floor is shown.
    A `projector` lights all its lines at once. `clearance` is the height of the board's lowest
    marks over a turntable. `carries` is what a linear stage moves. `lens` is a rig file or another
    program's calibration, whose camera is taken as it is.
    """
    folder, board = Path(folder), Board.parse(board) if isinstance(board, str) else board
    declared = Declared(projector, clearance, carries, Path(lens) if lens else None)
    options = Mechanism(cones, lines), height, two_plane_gap, declared
    cameras = camera_folders(folder)
    if cameras and (lens or height):
        raise InputError(f"{folder}: --lens and --height are for one camera, not {len(cameras)}")
    heads = [solve(f, examine(f, board, progress), board, *options) for f in cameras or [folder]]
    with blaming(folder):
        return _together(heads) if cameras else heads[0]


def solve(
    folder: Path,
    found: Photographs,
    board: Board,
    mechanism: Mechanism,
    height: float | None = None,
    two_plane_gap: float | None = None,
    declared: Declared | None = None,
) -> Calibration:
    """Calibrate from a folder whose photographs have been examined."""
    faults = {each.name: each.fault for each in found.all if each.fault}
    declared = declared or Declared()
    try:
        lens = _lens(found, two_plane_gap, declared.lens, faults)
        traces, mechanism = _traces(found, lens, board, mechanism, declared.projector, faults)
        laser = calibrate_laser(traces, lens, mechanism, faults)
        stage = _stage(found, lens, board, declared, faults)
        if stage and found.turntable:
            lying = list(usable_marks(found.floors).values())
            floor = floor_from_boards(lens.camera, lying) if lying else None
            top = floor, height, declared.clearance
            rig, stage, source = on_turntable(laser.rig, stage, board, *top)
        else:
            floor, source = _floor(folder, found, laser, height, declared.projector)
            rig = stand(laser.rig, floor)
            rig = on_linear_stage(laser.rig, stage, floor, declared.carries) if stage else rig
    except InputError as error:
        raise InputError(f"{folder}: {error}{_commonest(faults)}") from None
    for each in found.all:
        each.fault = faults.get(each.name, "")
    warnings = _warnings(lens, laser, mechanism.cones)
    if stage and stage.is_weak:
        warnings.append("The stage's axis is weakly fixed: add views, over a longer travel.")
    if not rig.floor:
        warnings.append(_NO_FLOOR)
    return Calibration(rig, board, lens, laser, source, found, warnings, stage)


def _together(heads: list[Calibration]) -> Calibration:
    """The world is that of the first head with a stage, or else with a floor."""
    anchor = max(range(len(heads)), key=lambda n: (bool(heads[n].stage), heads[n].rig.floor))
    shared = [usable_marks(head.photographs.shared) for head in heads]
    views = [{Path(name).stem.lower(): marks for name, marks in own.items()} for own in shared]
    faults: dict[str, str] = {}
    found = register([head.lens for head in heads], views, heads[0].board, faults)
    for each in (each for head in heads for each in head.photographs.shared):
        each.fault = each.fault or faults.get(each.path.stem.lower(), "")
    world = heads[anchor]
    rig = joined([head.laser.rig for head in heads], found.cameras, anchor, world.rig)
    each = ((n, text) for n, head in enumerate(heads) for text in head.warnings)
    warnings = [f"Camera {n}: {text}" for n, text in each if text != _NO_FLOOR]
    if found.doubts.max() > GOOD_REGISTRATION * found.distance:
        warnings.append(f"Camera {found.doubts.argmax()} is weakly placed: add views to shared/.")
    whole = {"rig": rig, "floor_source": world.floor_source, "stage": world.stage}
    warnings += [_NO_FLOOR] * (not rig.floor)
    return replace(heads[0], **whole, warnings=warnings, heads=tuple(heads), registration=found)


def _commonest(faults: dict[str, str]) -> str:
    """The end of a refusal: the reason for which most photographs were left out."""
    for reason, _ in Counter(faults.values()).most_common(1):
        name = next(name for name, own in faults.items() if own == reason)
        return f" ({len(faults)} left out, such as {name}: {reason})"
    return ""


def _lens(
    found: Photographs, gap: float | None, given: Path | None, faults: dict[str, str]
) -> Lens:
    usable = [each for each in found.boards + found.lasers if not each.fault]
    views = {each.name: each.marks for each in usable if each.marks and not each.twin}
    if not views:
        raise InputError("no photograph shows the board")
    size = usable[0].size
    if given:
        return known_lens(read_lens(given, size), views)
    return two_plane_lens(views, size, gap) if gap else calibrate_lens(views, size, faults)


def _traces(
    found: Photographs,
    lens: Lens,
    board: Board,
    mechanism: Mechanism,
    projector: bool,
    faults: dict[str, str],
) -> tuple[list[Trace], Mechanism]:
    """The stripes on the boards, and the mechanism as far as they show it."""
    views, camera = {}, lens.camera
    for each in found.lasers:
        if each.twin and each.twin.name in faults:
            faults[each.name] = f"{each.twin.name} was left out"
        if each.name in faults or not each.marks:
            continue
        whole = Trace(each.name, each.line or 0, sound_marks(camera, each.marks), each.centres)
        if projector:
            stripes = split_stripes(whole, camera, board.pitch)
        else:
            stripes = list(filter(None, [on_board(whole, camera, board.pitch)]))
        if stripes:
            views[each.name] = stripes
        else:
            faults[each.name] = "the stripe misses the board" if len(each.centres) else "no stripe"
    if not views:
        raise InputError("no photograph shows the stripe on the board")
    if not projector:
        return [trace for (trace,) in views.values()], mechanism
    traces, mechanism = number_stripes(views, camera, mechanism, faults)
    # Each is named apart, so that one which is left out does not condemn its photograph.
    return [each._replace(name=f"{each.name}/{each.line}") for each in traces], mechanism


def _stage(
    found: Photographs, lens: Lens, board: Board, declared: Declared, faults: dict[str, str]
) -> StageFit | None:
    if found.turntable and found.linear:
        raise InputError("a rig has one stage, so keep only turntable/ or only linear/")
    if found.turntable and declared.carries == "heads":
        raise InputError("--carries heads is for a linear stage")
    if not (photographs := found.turntable or found.linear):
        return None
    kind = "turntable" if found.turntable else "linear"
    return calibrate_stage(kind, usable_marks(photographs), lens, board, faults)


def _floor(
    folder: Path, found: Photographs, laser: Laser, height: float | None, projector: bool
) -> tuple[Floor | None, str]:
    """The floor from the best evidence that there is, and the name of that."""
    room, rig = folder / "empty", laser.rig
    if height is not None:
        return level_floor(height), ""
    if views := list(usable_marks(found.floors).values()):
        return floor_from_boards(rig.camera, views), "the board lying on it"
    if projector:  # off the board, its stripes have no numbers
        return None, ""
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
