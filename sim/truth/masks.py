"""Labels for training a stripe detector: a mask and sub-pixel centres for every frame."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.capture import ALL_LINES
from ...core.io.png import encode_png
from ...core.jit.kernels import inlined, kernel
from ..moving.shot import MovingShot
from ..shot import Shot

DIRECT, REFLECTED = 255, 128
COLUMNS = ("frame", "u", "v", "line", "kind", "electrons")
_WIDEST = 64  # pixels that a mask reaches each side of a centre


class FrameMask(NamedTuple):
    """One frame's labels."""

    mask: IntArray
    """(height, width) of 8 bits: `DIRECT` or `REFLECTED` out to half a stripe's height, else 0."""
    centres: FloatArray
    """(N, 6), with the `COLUMNS`. `kind` is the mask's value, and `electrons` the stripe's height.

    A centre that is fainter than the sensor's read noise is listed, but is not in the mask.
    """


class FrameMasks:
    """The labels of a shot's frames, in order. They are drawn as they are read."""

    def __init__(self, shot: Shot) -> None:
        self._shot = shot

    def __iter__(self) -> Iterator[FrameMask]:
        shot = self._shot
        if not isinstance(shot, MovingShot):
            yield from _of_exposures(shot)
            return
        for number in range(len(shot.lines)):
            lit, own = shot.capture.exposure(number).lines, shot.at(number)
            if not lit:
                size = own.rig.camera.size
                yield FrameMask(np.zeros(size[::-1], np.uint8), np.empty((0, 6), np.float32))
                continue
            mask, centres = next(_of_exposures(own))
            # A reflection's line is known only if it is the frame's one.
            lines = np.array([*lit, ALL_LINES if lit[1:] else lit[0]])
            centres[:, 0], centres[:, 3] = number, lines[centres[:, 3].astype(int)]
            yield FrameMask(mask, centres)

    def save(self, folder: Path) -> None:
        """Make a folder of the masks, named as the frames are, and their `centres.csv`."""
        folder.mkdir()
        digits = max(3, len(str(len(self._shot.lines) - 1)))
        with (folder / "centres.csv").open("w", encoding="utf-8") as file:
            file.write(",".join(COLUMNS) + "\n")
            for number, (mask, centres) in enumerate(self):
                (folder / f"{number:0{digits}}.png").write_bytes(encode_png(mask))
                np.savetxt(file, centres, "%d,%.7g,%.7g,%d,%d,%.4g")


def _of_exposures(shot: Shot) -> Iterator[FrameMask]:
    light, truth, vertical = shot.laser_light(), shot.truth, shot.rig.vertical
    kinds = [(DIRECT, light.direct, truth.line, truth.pixels)]
    if len(truth.reflections.line):  # first, so that a direct stripe is drawn over them
        kinds.insert(0, (REFLECTED, light.reflected, *truth.reflections[:2]))
    faintest = max(shot.settings.sensor.read_noise_e, 1e-6)
    for number, line in enumerate(shot.lines):
        mask, rows = np.zeros(shot.rig.camera.size[::-1], np.uint8), []
        for kind, images, lines, pixels in kinds:
            own = np.full(len(lines), True) if line == ALL_LINES else lines == line
            image, places = images[number], pixels[own]
            if vertical:
                image, places = image.T, places[:, ::-1]
            # A few columns are averaged, so that speckle leaves no holes.
            smooth = np.asarray(cv2.blur(image, (3, 1)), np.float32)
            marked = np.zeros(smooth.shape, np.uint8)
            heights = _mark(smooth, np.rint(places).astype(np.intp), faintest, kind, marked)
            np.maximum(mask, marked.T if vertical else marked, out=mask)
            table = np.broadcast_arrays(number, *pixels[own].T, lines[own], kind, heights)
            rows.insert(0, np.column_stack(table))
        yield FrameMask(mask, np.concatenate(rows).astype(np.float32))


@kernel
def _mark(
    light: FloatArray, centres: IntArray, faintest: float, kind: int, mask: IntArray
) -> FloatArray:
    """Mark each centre's stripe across its width, and return their heights.

    A direct stripe has a centre in every column. A reflection may run any way.
    """
    (height, width), heights = light.shape, np.empty(len(centres), np.float32)
    for i in range(len(centres)):
        x, y = min(max(centres[i, 0], 0), width - 1), min(max(centres[i, 1], 0), height - 1)
        heights[i] = light[y, x]
        if heights[i] >= faintest:
            (top, bottom), (left, right) = _half_width(light[:, x], y), _half_width(light[y], x)
            if kind == DIRECT or bottom - top <= right - left:
                left, right = x, x
            else:
                top, bottom = y, y
            for row in range(top, bottom + 1):
                for column in range(left, right + 1):
                    mask[row, column] = kind
    return heights


@inlined
def _half_width(profile: FloatArray, centre: int) -> tuple[int, int]:
    """The first and last pixel of the run about `centre` with half to twice its light."""
    first, last, half = centre, centre, profile[centre] / 2
    lowest, highest = max(centre - _WIDEST, 0), min(centre + _WIDEST, len(profile) - 1)
    while first > lowest and half <= profile[first - 1] <= 4 * half:
        first -= 1
    while last < highest and half <= profile[last + 1] <= 4 * half:
        last += 1
    return first, last
