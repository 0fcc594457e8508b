"""One pass of the tracer: cut, shadow, sample and occlude."""

from typing import NamedTuple

from ...core.arrays import BoolArray, FloatArray, IntArray
from .cut import cut
from .occlusion import Targets, unhidden
from .sampling import DEPTH, X, Y, describe, sample
from .sheets import Sheets
from .view import View
from .world import World

_CELL = 4.0, 1.0  # pixels; stripes are far apart down the image, and dense along it


class Lit(NamedTuple):
    """What the laser lights in the camera's view. Pieces are in order of sheet."""

    pieces: FloatArray  # see `sampling` for its rows
    segment: IntArray  # of each piece
    seen: BoolArray  # whether nothing stands between each piece and the camera
    sheet: IntArray  # this and the rest have one entry for each segment
    normal: FloatArray
    part: IntArray
    material: IntArray


def trace(world: World, sheets: Sheets, view: View) -> Lit:
    """The stripes that `sheets` draw on the world."""
    segments, lens = cut(world, sheets), view.projection
    cuts, facing = describe(segments, world, sheets.origin)
    pieces, segment = sample(segments, facing, sheets, lens)
    sheet, face, normals, parts, materials = cuts
    count = len(segment)
    targets = Targets(pieces[X, :count], pieces[Y, :count], pieces[DEPTH, :count], segment, face)
    cell = _CELL[0] / lens.fx, _CELL[1] / lens.fy
    seen = unhidden(world, sheets.origin, targets, lens.bounds, cell)
    return Lit(pieces, segment, seen, sheet, normals, parts, materials)
