"""One scan in the making: its subject, its truth, and its frames, whole or only near the light."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import FloatArray, IntArray
from ..core.capture import ALL_LINES, check_capture_size
from ..core.streams import stream, words
from ..scenes.geometry import build_rig
from ..scenes.settings import Settings
from .backdrop import Backdrop, backdrop
from .imaging import optics, speckle
from .imaging.ambient import ambient
from .imaging.develop import develop, is_developed
from .imaging.readout import Underlay
from .imaging.sensor import Sensor
from .imaging.shading import SPOT, Shader, reach
from .imaging.tiles import brighter, mask_of, whole
from .imaging.timing import skewed, swept
from .mesh import Mesh
from .room import build_room
from .subjects import Subject, make_subject
from .traces import Patch
from .tracing.influence import influence
from .tracing.sheets import Sheets, shine
from .tracing.trace import Lit, trace
from .tracing.view import View, view_of
from .tracing.world import gather
from .truth import Truth, crossings

BATCH_PIXELS = 2**25


class Batch(NamedTuple):
    """Consecutive frames of a scan."""

    frames: IntArray
    spans: IntArray | None
    """Where the light is, if only that was drawn: (frame, row, first column, end column).

    For vertical stripes, rows and columns trade places.
    """


class Stand(NamedTuple):
    """Exposures through which the subject holds one pose, and what of the room matters to them."""

    exposures: range
    poses: list[tuple[Mesh, ...]]
    """At the start of a frame's readout and, if that differs, at its end."""
    window: tuple[int, int]
    view: View
    room: tuple[Mesh, ...]


class Pass(NamedTuple):
    """A stand, traced."""

    exposures: range
    subject: tuple[Mesh, ...]
    window: tuple[int, int]
    """The columns that the subject can change. The others come from the backdrop."""
    sheets: Sheets
    lit: Lit


class Shot:
    """Every part is worked out when first asked for, from the seed and the index alone."""

    def __init__(self, settings: Settings, seed: int, index: int, vacant: bool = False) -> None:
        self.settings, self.seed, self.index, self._vacant = settings, seed, index, vacant
        self.rig = build_rig(settings)
        self._view, self.room = view_of(self.rig), build_room(settings.room)
        self._at_once = settings.laser.mechanism == "projector"
        self.lines = (ALL_LINES,) if self._at_once else tuple(range(self.rig.lines))

    @cached_property
    def subject(self) -> Subject:
        """The subject, as it is at the first exposure."""
        return make_subject(self.settings.subject, self.seed, self.index)

    @property
    def prepared_bytes(self) -> int:
        """About the most memory that `prepare` takes."""
        settings, (width, height) = self.settings, self.rig.camera.size
        poses = min(settings.instants, len(self.lines)) if settings.subject.moves else 1
        vertices = sum(len(mesh.vertices) for mesh in self.subject.meshes)
        return 24 * poses * vertices + 48 * self.rig.lines * width + 8 * width * height

    def prepare(self) -> None:
        """Work out now all that is small, and leave the tracing and the drawing for later."""
        _ = self._stands, self._sensor, self._keys, self._shader

    @cached_property
    def truth(self) -> Truth:
        patches = []
        for each in self._passes:
            lines = int(each.sheets.line[0]), int(each.sheets.line[-1]) + 1
            patches.append(Patch(lines, each.window, crossings(each.lit, each.sheets, self._view)))
        return Truth(patches, self._backdrop.truth if self._backdrop else None, self._view)

    @cached_property
    def off(self) -> IntArray | None:
        """A frame with the laser off, unless there is nothing to see in one."""
        if self._still.shape[0] == 1:
            return None
        frames = np.empty((1, *self._sensor.shape), self._sensor.dtype)
        everywhere = whole(*self._sensor.shape)
        nothing = np.empty(0, SPOT), Underlay.nothing(frames.shape[2]), self._still, self._keys[-1:]
        self._sensor.expose(*nothing, 0 * everywhere, everywhere, frames)
        return self._finished(frames, True)[0]

    @cached_property
    def frames(self) -> IntArray:
        """Every frame, whole."""
        sensor, shape = self.settings.sensor, (len(self.lines), *self._sensor.shape)
        depth = (3 if sensor.colour else 1) * (1 if sensor.bits == 8 else 2)
        check_capture_size(math.prod(shape) * depth, "laser.lines and camera.size")
        if not (is_developed(sensor) or self.rig.vertical):
            frames = np.empty(shape, self._sensor.dtype)
            for each in self._passes:
                own = frames[each.exposures.start : each.exposures.stop]
                self._expose(each, each.exposures, whole(*shape[1:]), own)
            return frames
        batches = [batch.frames for batch in self.batches()]
        return np.concatenate(batches) if batches[1:] else batches[0]

    def batches(self, also: IntArray | None = None) -> Iterator[Batch]:
        """The frames, a few at a time.

        Given the spans `also`, as (row, first column, end column), only those and the pixels near
        light are drawn, exactly as in the whole frames; the others hold anything. A camera that
        develops its frames draws them whole regardless.
        """
        height, width = self._sensor.shape
        entire = also is None or is_developed(self.settings.sensor)
        wanted = whole(height, width) if also is None or entire else mask_of(also, width, height)
        most = max(BATCH_PIXELS // (height * width), 1)
        for each in self._passes:
            for first in range(0, len(each.exposures), most):
                some = each.exposures[first : first + most]
                frames = np.empty((len(some), height, width), self._sensor.dtype)
                spans = self._expose(each, some, wanted, frames)
                yield Batch(self._finished(frames, entire), None if entire else spans)

    @cached_property
    def _backdrop(self) -> Backdrop | None:
        if self.settings.laser.mechanism == "mirrors":  # these never draw the same line twice
            return None
        return backdrop(self.settings, self.rig, self.room, self.seed)

    @cached_property
    def _sheets(self) -> Sheets:
        if self._backdrop:
            return self._backdrop.sheets
        return shine(self.rig, self.settings.laser, self.settings.room.wall, self._key("beam"))

    @cached_property
    def _stands(self) -> list[Stand]:
        settings, count = self.settings, len(self.lines)
        moves = settings.subject.moves and not self._vacant
        hold = math.ceil(count / settings.instants) if moves else count
        stands = []
        for start in range(0, count, hold):
            time = start * settings.sensor.period
            poses = [self._meshes(time)]
            if moves and settings.sensor.readout_ms:
                poses.append(self._meshes(time + settings.sensor.readout_ms / 1000))
            exposures = range(start, min(start + hold, count))
            stands.append(Stand(exposures, poses, *self._surroundings(sum(poses, ()))))
        return stands

    @cached_property
    def _passes(self) -> list[Pass]:
        passes = []
        for exposures, poses, window, view, room in self._stands:
            worlds = [gather(room + pose, view) for pose in poses]
            world = skewed(worlds[0], worlds[1], view) if worlds[1:] else worlds[0]
            some = self._sheets if self._at_once else self._sheets.of_lines(exposures)
            passes.append(Pass(exposures, poses[0], window, some, trace(world, some, view)))
        return passes

    def _surroundings(
        self, subject: tuple[Mesh, ...]
    ) -> tuple[tuple[int, int], View, tuple[Mesh, ...]]:
        """The columns to draw anew, the view that traces them, and the part of the room there."""
        view = self._view
        if not self._backdrop:
            return (0, view.projection.width), view, self.room
        left, right, nearest = influence(subject, view, self._sheets.origin)
        if left >= right:
            return (0, 0), view.within(0, 0), self.room[:1]
        pad = reach(self.settings, view, nearest)
        width = view.projection.width
        window = min(max(left - pad, 0), width), min(max(right + pad, 0), width)
        left, right = left - 2 * pad, right + 2 * pad
        return window, view.within(left, right), self._backdrop.near(left, right)

    def _meshes(self, time: float) -> tuple[Mesh, ...]:
        if self._vacant:
            return ()
        if not time:
            return self.subject.meshes
        return make_subject(self.settings.subject, self.seed, self.index, time).meshes

    def _expose(self, each: Pass, some: range, wanted: IntArray, frames: IntArray) -> IntArray:
        """Draw `some` of a pass's exposures."""
        settings, line, lit = self.settings, each.sheets.line, each.lit
        if some != each.exposures:
            lit = lit.of_sheets(*line.searchsorted((some.start, some.stop)))
        if settings.laser.mechanism == "mirrors":
            phases = stream(*self._key("mirror")).random(self.rig.lines)
            lit = swept(lit, phases[line], self._view, settings)
        frame = 0 * line if self._at_once else line - some.start
        shader = self._shader
        spots = shader.shade(lit, each.sheets, frame)
        if self._backdrop:
            underlay = self._backdrop.underlay(some.start, some.stop, each.window, shader.electrons)
        else:
            underlay = Underlay.nothing(frames.shape[2])
        background, changed = self._still, np.zeros(len(wanted), np.int64)
        if settings.room.ambient_lux and each.subject is not self._passes[0].subject:
            background = self._background(each.subject)
            changed = brighter(background, self._still, self._sensor.electronics.faint)
        keys = self._keys[some.start : some.stop]
        return self._sensor.expose(spots, underlay, background, keys, changed, wanted, frames)

    def _finished(self, frames: IntArray, entire: bool) -> IntArray:
        """Raw frames in the view's frame, as the camera delivers them."""
        sensor = self.settings.sensor
        if self.rig.vertical:
            frames = frames.swapaxes(1, 2)
        if not is_developed(sensor):
            return np.ascontiguousarray(frames) if entire else frames
        shape = frames.shape + (3,) * sensor.colour
        developed = np.empty(shape, np.uint8 if sensor.bits == 8 else np.uint16)
        for number, raw in enumerate(frames):
            developed[number] = develop(np.ascontiguousarray(raw), sensor)
        return developed

    @cached_property
    def _shader(self) -> Shader:
        electrons = optics.laser_electrons(self.settings, self.rig.camera)
        grains = speckle.starts(self.seed, self.index, self.rig.lines)
        return Shader(self.settings, self._view, electrons, grains)

    @cached_property
    def _sensor(self) -> Sensor:
        return Sensor(self.settings, self._view, self.seed)

    @cached_property
    def _still(self) -> FloatArray:
        """The background at the first exposure."""
        return self._background(self._meshes(0))

    def _background(self, subject: tuple[Mesh, ...]) -> FloatArray:
        if not self.settings.room.ambient_lux:
            return self._sensor.dark
        pictures = ambient(self.room, subject, self._view, self.settings)
        return self._sensor.background(*pictures, optics.ambient_electrons(self.settings))

    @cached_property
    def _keys(self) -> IntArray:
        """Two noise keys for each frame, and then for the laser-off frame."""
        return words(*self._key("noise"), 2 * len(self.lines) + 2).reshape(-1, 2)

    def _key(self, purpose: str) -> tuple[int, int, str]:
        return self.seed, self.index, f"empty room {purpose}" if self._vacant else purpose
