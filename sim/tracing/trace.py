"""The tracer: cut, shadow and sample each sheet in turn, and then occlude."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray, Records
from ...core.jit.kernels import inlined, kernel
from .broad_phase import GROUP, candidates
from .cut import cut
from .pieces import PIECES, PITCH, ROOM
from .sampling import project, sample
from .shadows import lit_stretches
from .sheets import LightSheets, frame_of
from .view import Projection, View
from .visibility.occlusion import occlude
from .world import World


class Lit(NamedTuple):
    """What the laser lights in the camera's view."""

    pieces: Records  # blocks of `PIECES`, in order of sheet
    parts: IntArray  # of each face
    materials: IntArray
    instances: IntArray
    tints: FloatArray = np.empty((0, PITCH), np.float32)
    """Each piece's base colour over its material's, as (blocks, `PITCH`), if there are textures."""

    def of_sheets(self, first: int, stop: int) -> "Lit":
        blocks = slice(*self.pieces["sheet"].searchsorted((first, stop)))
        return self._replace(pieces=self.pieces[blocks], tints=self.tints[blocks])


def trace_sheets(world: World, sheets: LightSheets, view: View) -> Lit:
    """The stripes that `sheets` draw on the world."""
    pieces = _light(world, sheets, view.projection)
    occlude(world, pieces, sheets.origin, 1 / view.projection.fx, False)
    return Lit(pieces, world.parts, world.materials, world.instances)


@kernel
def _light(world: World, sheets: LightSheets, lens: Projection) -> Records:
    """The pieces that the laser reaches, whether seen or not."""
    each = 2 + (lens.columns[1] - lens.columns[0]) // ROOM
    pieces, used = np.empty(1 + each * len(sheets.reach), PIECES), 0
    for first in range(0, len(sheets.reach), GROUP):
        starts, faces = candidates(world, sheets, first)
        for s in range(first, min(first + GROUP, len(sheets.reach))):
            segments = cut(world, sheets, s, faces[starts[s - first] : starts[s - first + 1]])
            project(segments, frame_of(sheets, s), lens)
            stretches, before = lit_stretches(segments, sheets.reach[s]), used
            while True:
                used = sample(stretches, segments, lens, pieces, before)
                if used < len(pieces):
                    break
                pieces = _doubled(pieces)
            for block in range(before, used):
                pieces[block].sheet = s
    return pieces[:used]


@inlined
def _doubled(pieces: Records) -> Records:
    more = np.empty(2 * len(pieces), PIECES)
    for block in range(len(pieces)):
        more[block] = pieces[block]
    return more
