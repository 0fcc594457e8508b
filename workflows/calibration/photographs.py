"""What a calibration folder's photographs show: marks and stripes, or why they are of no use."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path

import cv2
import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.io.files import check_folder, is_litter, list_files
from ...core.io.images import IMAGE_SUFFIXES, read_image
from ...core.progress import Progress, counted
from ...core.rig import MAX_LINES
from ...hardware.calibration.boards import Board
from ...hardware.calibration.detection import Marks, find_marks, why_missing
from ...recognizer.extraction import extract

MOST_PHOTOGRAPHS = 5000
STILL = 1 / 800  # of the image's diagonal: a board that shifts less has not moved
THUMBNAIL = 360
THREADS = 4


@dataclass(eq=False)
class Photograph:
    """One file of a calibration folder."""

    path: Path
    name: str
    line: int | None = None
    size: tuple[int, int] = (0, 0)
    thumbnail: IntArray | None = None
    marks: Marks | None = None
    twin: "Photograph | None" = None
    """The photograph of the same pose with the laser off, whose marks these are."""
    centres: FloatArray = field(default_factory=lambda: np.empty((0, 2)))
    fault: str = ""
    """Why it was left out."""
    remark: str = ""


@dataclass(frozen=True)
class Photographs:
    """Each part of a folder: `board/`, `laser/`, `floor/`, `turntable/`, `linear/`, `shared/`."""

    boards: list[Photograph]
    lasers: list[Photograph]
    floors: list[Photograph]
    turntable: list[Photograph] = field(default_factory=list)
    linear: list[Photograph] = field(default_factory=list)
    shared: list[Photograph] = field(default_factory=list)

    @property
    def all(self) -> list[Photograph]:
        return self.boards + self.lasers + self.placed

    @property
    def placed(self) -> list[Photograph]:
        """Those that serve only to show where the board is."""
        return self.floors + self.turntable + self.linear + self.shared


def usable_marks(photographs: Sequence[Photograph]) -> dict[str, Marks]:
    """By the photographs' names."""
    return {each.name: each.marks for each in photographs if each.marks and not each.fault}


def examine(
    folder: Path, board: Board, progress: Progress, known: dict[str, Photograph] | None = None
) -> Photographs:
    """Find the board and the stripe in every photograph.

    For a folder that grows, `known` keeps what was found in each, so that it is read only once.
    """
    known = {} if known is None else known
    placed = (_listed(folder, part) for part in ("floor", "turntable", "linear", "shared"))
    parts = _listed(folder, "board"), _lasers(folder), *placed
    found = Photographs(*([replace(known.get(each.name, each)) for each in p] for p in parts))
    if len(found.all) > MOST_PHOTOGRAPHS:
        raise InputError(f"{folder}: {len(found.all)} images; the limit is {MOST_PHOTOGRAPHS}")
    twins = {each.path.stem.lower(): each for each in found.boards}
    unlit, lit = (
        [each for each in some if each.name not in known]
        for some in (found.boards + found.placed, found.lasers)
    )
    _each(unlit, lambda each: _board(each, board), "Boards", progress)
    _each(lit, lambda each: _laser(each, board, twins), "Stripes", progress)
    known |= {each.name: replace(each) for each in unlit + lit}
    sizes = Counter(each.size for each in found.all if not each.fault)
    for each in found.all:
        if not each.fault and each.size != (usual := sizes.most_common(1)[0][0]):
            each.fault = "it is {}×{}, but most are {}×{}".format(*each.size, *usual)
    return found


def _listed(folder: Path, part: str, line: int | None = None) -> list[Photograph]:
    paths = list_files(folder / part, IMAGE_SUFFIXES) if (folder / part).is_dir() else []
    return [Photograph(path, f"{part}/{path.name}", line) for path in paths]


def _lasers(folder: Path) -> list[Photograph]:
    """Files in `laser/` show line 0, and those in `laser/N/` line N."""
    check_folder(folder)
    found = _listed(folder, "laser", 0)
    for path in sorted(filterfalse(is_litter, folder.glob("laser/[!.]*/"))):
        if not path.name.isdecimal() or int(path.name) >= MAX_LINES:
            raise InputError(f"{path}: name it by its line's number, from 0 to {MAX_LINES - 1}")
        found += _listed(folder, f"laser/{path.name}", int(path.name))
    if not found:
        raise InputError(f"{folder / 'laser'}: no images; it must hold the stripe on the board")
    return sorted(found, key=lambda each: each.line or 0)


def _each(
    photographs: Sequence[Photograph],
    look: Callable[[Photograph], object],
    stage: str,
    progress: Progress,
) -> None:
    def attempt(photograph: Photograph) -> None:
        try:
            look(photograph)
        except InputError as error:
            photograph.fault = str(error).removeprefix(f"{photograph.path}: ")

    pool = ThreadPoolExecutor(min(THREADS, cv2.getNumberOfCPUs()))
    try:
        list(counted(pool.map(attempt, photographs), len(photographs), stage, progress))
    finally:
        pool.shutdown(cancel_futures=True)


def _opened(photograph: Photograph, board: Board) -> IntArray:
    image = read_image(photograph.path)
    photograph.size = image.shape[1], image.shape[0]
    shrink = THUMBNAIL / max(photograph.size)
    small = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    photograph.thumbnail = np.asarray(small, image.dtype)
    photograph.marks = find_marks(image, board)
    return image


def _board(photograph: Photograph, board: Board) -> None:
    image = _opened(photograph, board)
    if not photograph.marks:
        raise InputError(why_missing(image, board))


def _laser(photograph: Photograph, board: Board, twins: dict[str, Photograph]) -> None:
    image, off = _opened(photograph, board), None
    own, twin = photograph.marks, twins.get(photograph.path.stem.lower())
    if twin and twin.marks and twin.size == photograph.size:
        # A stripe paired with the wrong pose can still fit a plane closely, so check the pair.
        shift = own.distance(twin.marks) if own else 0
        if shift > STILL * np.hypot(*twin.size) and _darkens(image, twin.path, twin.marks):
            photograph.remark = (
                f"its board is {shift:.0f} px from {twin.name}'s, so it stands alone"
            )
        else:
            photograph.twin, photograph.marks, off = twin, twin.marks, read_image(twin.path)
    if not photograph.marks:
        raise InputError(f"{twin.name}: {twin.fault}" if twin else why_missing(image, board))
    if off is not None and (off.shape, off.dtype) != (image.shape, image.dtype):
        off = None
    photograph.centres = extract(image[None], off, stripes=None).points()[1]


def _darkens(image: IntArray, twin: Path, marks: Marks) -> bool:
    """Whether ink has come where its twin has paper. Stripes displace marks, but only add light."""
    off = read_image(twin)
    if (off.shape, off.dtype) != (image.shape, image.dtype):
        return True
    left, top, width, height = cv2.boundingRect(marks.pixels.clip(0).astype(np.float32))
    off, lit = (each[top : top + height, left : left + width] for each in (off, image))
    contrast = np.ptp(np.quantile(off, (0.05, 0.95)))
    return bool(np.mean(off.astype(float) - lit > contrast / 3) > 0.001)
