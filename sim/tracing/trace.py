"""The tracer: cut, shadow and sample each sheet in turn, and then occlude."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import IntArray, kernel
from .cut import cut
from .occlusion import hide
from .pieces import PIECES, ROOM
from .sampling import project, sample
from .shadows import lit_stretches
from .sheets import Sheets, frame_of
from .sieve import candidates
from .view import Projection, View
from .world import World


class Lit(NamedTuple):
    """What the laser lights in the camera's view."""

    pieces: np.ndarray  # blocks of `PIECES`, in order of sheet
    parts: IntArray  # of each face
    materials: IntArray

    def of_sheets(self, first: int, stop: int) -> "Lit":
        sheet = self.pieces["sheet"]
        return self._replace(pieces=self.pieces[slice(*sheet.searchsorted((first, stop)))])


def trace(world: World, sheets: Sheets, view: View) -> Lit:
    """The stripes that `sheets` draw on the world."""
    (counts, faces), lens = candidates(world, sheets), view.projection
    columns = lens.columns[1] - lens.columns[0]
    pieces = np.empty(2 + len(counts) + (len(faces) + 2 * len(counts) * columns) // ROOM, PIECES)
    while (used := _light(world, sheets, counts, faces, lens, pieces)) == len(pieces):
        pieces = np.empty(2 * used, PIECES)
    pieces = pieces[:used]
    hide(world, pieces, sheets.origin, 1 / lens.fx)
    return Lit(pieces, world.parts, world.materials)


@kernel
def _light(
    world: World,
    sheets: Sheets,
    counts: IntArray,
    faces: IntArray,
    lens: Projection,
    pieces: np.ndarray,
) -> int:
    """Fill `pieces`, and return how many blocks that took: all of them, if they ran out."""
    used = done = 0
    for s in range(len(counts)):
        segments = cut(world, sheets, s, faces[done : done + counts[s]])
        project(segments, frame_of(sheets, s), lens)
        stretches = lit_stretches(segments, sheets.reach[s])
        first, used = used, sample(stretches, segments, lens, pieces, used)
        for block in range(first, used):
            pieces[block].sheet = s
        done += counts[s]
    return used
