"""The empty room's stripes, drawn once. A scan then redraws only the columns near its subject."""

import math
from itertools import pairwise

import numpy as np

from ..core.arrays import FloatArray, IntArray
from ..core.caching import memoized
from ..core.jit.kernels import kernel
from ..core.rig import Rig
from ..scenes.schema.instrument import LaserSettings
from ..scenes.schema.settings import Settings
from .imaging import optics, speckle
from .imaging.camera.readout import Underlay
from .imaging.camera.sensor import brightness_limit
from .imaging.shading import Shader
from .imaging.splat import splat
from .imaging.tiles import runs
from .meshes.mesh import Mesh
from .textures import textures_of
from .tracing.bounds import affected_columns
from .tracing.sheets import LightSheets, emit_sheets
from .tracing.trace import trace_sheets
from .tracing.view import view_of
from .tracing.world import gather
from .truth.points import RoomTruth, crossings


class RoomBackdrop:
    """The light and the truth of the empty room, for a laser that is the same in every scan."""

    def __init__(self, settings: Settings, rig: Rig, room: tuple[Mesh, ...], seed: int) -> None:
        self._room, view = room, view_of(rig)
        width, height = view.projection.width, view.projection.height
        self.sheets: LightSheets = emit_sheets(
            rig, settings.laser, settings.room.wall, (seed, 0, "beam")
        )
        self._reaches = [
            affected_columns([mesh], view, self.sheets.origin)[:2] for mesh in self._room
        ]
        world = gather(self._room, view)
        lit = trace_sheets(world, self.sheets, view)
        if textures := textures_of(room, world):
            lit = textures.tinted(lit, view, settings)
        self.truth = RoomTruth(crossings(lit, self.sheets, view), rig.lines, width)

        line = self.sheets.line
        frame = 0 * line if settings.laser.mechanism == "projector" else line
        shader = Shader(settings, view, 1.0, speckle.starts(seed, 0, rig.lines))
        spots = shader.shade(lit, self.sheets, frame)
        bounds = np.searchsorted(spots["frame"], np.arange(frame[-1] + 2))
        light, spans, values = np.zeros((height, width), np.float32), [], []
        bright = np.float32(1 / _brightness(settings, rig))
        for first, stop in pairwise(bounds):
            mask = np.zeros(height, np.int64)
            splat(spots[first:stop], speckle.pattern(settings), bright, (0, width), light, mask)
            spans.append(runs(mask, width).copy())
            values.append(_take(light, spans[-1]))
        self._spans, self._values = np.concatenate(spans), np.concatenate(values)
        self._bounds = np.cumsum([0] + [len(each) for each in spans])
        self._offsets = np.cumsum(np.r_[0, self._spans[:, 2] - self._spans[:, 1]])

    def near(self, left: int, right: int) -> tuple[Mesh, ...]:
        """The wall, and the room's other meshes that matter to these columns."""
        wall, *rest = zip(self._room, self._reaches, strict=True)
        return wall[0], *(mesh for mesh, (first, stop) in rest if first < right and left < stop)

    def underlay(
        self, first: int, stop: int, window: tuple[int, int], electrons: float
    ) -> Underlay:
        """The light of the frames from `first` up to `stop`, outside the columns of `window`."""
        stored = self._bounds[first : stop + 1], self._spans, self._offsets, self._values
        return Underlay(*stored, np.float32(electrons), window)


def _brightness(settings: Settings, rig: Rig) -> float:
    """Only how far the tails are drawn depends on this, so its order of magnitude will do."""
    exact = optics.laser_electrons(settings, rig.camera) / brightness_limit(settings.sensor)
    return 4.0 ** round(math.log(max(exact or 1, 1e-30), 4))  # its inverse fits in a float32


@memoized(1)
def _unpowered(laser: LaserSettings) -> LaserSettings:
    return laser.model_copy(update={"power_mw": 0})


def _what_matters(settings: Settings, rig: Rig, room: tuple[Mesh, ...], seed: int) -> tuple:
    optical = _unpowered(settings.laser), settings.lens, settings.sensor.pixel_um
    surfaces = settings.room.wall, settings.surface.of_room
    return optical, surfaces, _brightness(settings, rig), rig, room, seed


room_backdrop = memoized(2, _what_matters)(RoomBackdrop)
"""The backdrop for some settings, which is kept while they give the same one."""


@kernel
def _take(light: FloatArray, spans: IntArray) -> FloatArray:
    """The light in `spans`, end to end. It leaves zeros."""
    total = 0
    for i in range(len(spans)):
        total += spans[i, 2] - spans[i, 1]
    values, done = np.empty(total, np.float32), 0
    for i in range(len(spans)):
        for x in range(spans[i, 1], spans[i, 2]):
            values[done], light[spans[i, 0], x] = light[spans[i, 0], x], 0
            done += 1
    return values
