"""One scan's frames, whole or only near the light."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import FloatArray, IntArray
from ..core.capture import check_capture_size
from ..core.streams import stream, words
from .imaging import optics, speckle
from .imaging.ambient import ambient
from .imaging.develop import develop, is_developed
from .imaging.readout import Underlay
from .imaging.sensor import Sensor
from .imaging.shading import SPOT, Shader
from .imaging.tiles import brighter, mask_of, whole
from .imaging.timing import swept
from .mesh import Mesh
from .stage import Pass, Stage

BATCH_BYTES = 2**24  # larger blocks come from the system each time, a page fault at a time


class Batch(NamedTuple):
    """Consecutive frames of a scan."""

    frames: IntArray
    spans: IntArray | None
    """Where the light is, if only that was drawn: (frame, row, first column, end column).

    For vertical stripes, rows and columns trade places.
    """


class Shot(Stage):
    """A stage as the camera records it. Frames, too, are drawn only when asked for."""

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
        most = max(BATCH_BYTES // (height * width * self._sensor.dtype.itemsize), 1)
        for each in self._passes:
            for first in range(0, len(each.exposures), most):
                some = each.exposures[first : first + most]
                frames = np.empty((len(some), height, width), self._sensor.dtype)
                spans = self._expose(each, some, wanted, frames)
                yield Batch(self._finished(frames, entire), None if entire else spans)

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
