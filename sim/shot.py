"""One scan, lazily: each step of the pipeline runs when its result is first asked for."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from ..core.arrays import FloatArray, IntArray
from ..core.capture import Capture, check_capture_size
from ..scenes.geometry import subject_size
from ..scenes.scene import Scene
from ..scenes.schema.settings import Settings
from ..scenes.schema.subjects.subject import SubjectSettings
from . import pipeline
from .imaging.ambient import lamplit
from .imaging.camera.isp import deliver, has_isp
from .imaging.tiles import mask_of, whole
from .people.casting import Casting, Motion, cast, episode_of
from .subjects import Subject, make_subject
from .truth.events import LabelledEvent
from .truth.people import SeenPerson, by_visibility, people_in
from .truth.points import Truth

if TYPE_CHECKING:
    from .motion.daily.episodes import Episode

BATCH_BYTES = 2**24  # larger blocks come from the system each time, a page fault at a time


class FrameBatch(NamedTuple):
    """Consecutive frames of a scan."""

    frames: IntArray
    spans: IntArray | None
    """Where the light is, if only that was drawn: (frame, row, first column, end column).

    For vertical stripes, rows and columns trade places.
    """


class LaserLight(NamedTuple):
    """Mean electrons in each pixel (frames, height, width), by the laser light's path.

    They are before vignetting, glare, the sensor's dyes and its noise, and after speckle and blur.
    """

    direct: FloatArray
    glow: FloatArray
    """From one diffuse reflection after another."""
    reflected: FloatArray
    """From two reflections of which one or both are glossy."""
    subsurface: FloatArray
    """From within the translucent materials that the scene gives."""

    @property
    def indirect(self) -> FloatArray:
        return self.glow + self.reflected + self.subsurface


class Shot:
    """Scan `index` of a seed. Any `subjects` given hold still in place of the scene's own.

    `subjects=()` gives the empty room. The `scene` that the settings came from lets a place be
    drawn again, and gives each of several people a body and clothes of their own.
    """

    def __init__(
        self,
        settings: Settings,
        seed: int,
        index: int,
        subjects: Sequence[Subject] | None = None,
        scene: Scene | None = None,
    ) -> None:
        self.settings, self.seed, self.index, self.scene = settings, seed, index, scene
        self._given = None if subjects is None else self._dressed(tuple(subjects))
        self.setup = setup = pipeline.set_up(settings, seed, index, empty=self._given == ())
        self.rig, self.room, self.lines = setup.rig, setup.room, setup.lines

    @property
    def subjects(self) -> tuple[Subject, ...]:
        """As they are at the first exposure, people first. Their instance ids count from 1."""
        return self._cast[0] if self._given is None else self._given

    @cached_property
    def subject(self) -> Subject:
        """Whose label the scan has: the only subject, or the most visible person, or nobody."""
        subjects = self.subjects
        if len(subjects) == 1 and not self.settings.has_company:
            return subjects[0]
        for instance in by_visibility(subjects, self.truth)[:1]:
            if subjects[instance - 1].is_person and self.truth.tallies[:, instance].any():
                return subjects[instance - 1]
        return self._nobody

    @property
    def _nobody(self) -> Subject:
        nobody = SubjectSettings(labels=("nobody",), sequence=self.settings.subject.sequence)
        subject = make_subject(nobody, self.seed, self.index)
        return replace(subject, identity=f"nobody-{subject.identity}")

    @cached_property
    def people(self) -> tuple[SeenPerson, ...]:
        """Everyone among `subjects`, seen or not, with the most visible first."""
        return people_in(self.setup, self._traces, self.truth)

    @property
    def episode(self) -> "Episode | None":
        """That of daily life, if the scan is of one."""
        return episode_of(self._casting) if self._given is None else None

    @property
    def events(self) -> tuple[LabelledEvent, ...]:
        """The episode's that have started since the scan before. The first has those under way."""
        sequence, episode = self.settings.subject.sequence, self.episode
        step = self.index % sequence.scans
        since = (step - 1) * sequence.interval if step else -math.inf
        events = episode.events if episode else ()
        return tuple(each for each in events if since < each.start <= step * sequence.interval)

    @cached_property
    def instants(self) -> list[pipeline.Instant]:
        """The time and the poses of the exposures."""
        moves = self._given is None and self.settings.subject.moves
        return pipeline.pose(self.setup, self.subjects, self._cast[1] if moves else None)

    @cached_property
    def truth(self) -> Truth:
        return pipeline.ground_truth(self.setup, self._light, self._traces)

    @cached_property
    def off(self) -> IntArray | None:
        """A frame with the laser off, unless there is nothing to see in one."""
        return None if len(self._background.charge) == 1 else self.unlit()

    def unlit(self) -> IntArray:
        """The same, even in the dark."""
        raw = pipeline.expose_unlit(self._camera, self._background)
        return _contiguous(deliver(raw, self.settings.sensor, self.rig.vertical))[0]

    @cached_property
    def frames(self) -> IntArray:
        """Every frame, whole."""
        sensor, shape = self.settings.sensor, (len(self.lines), *self._camera.sensor.shape)
        depth = (3 if sensor.colour else 1) * (1 if sensor.bits == 8 else 2)
        check_capture_size(math.prod(shape) * depth, "laser.lines and camera.size")
        if has_isp(sensor) or self.rig.vertical or self.setup.has_indirect_light:
            batches = [batch.frames for batch in self.batches()]
            return np.concatenate(batches) if batches[1:] else batches[0]
        frames = np.empty(shape, self._camera.sensor.dtype)
        for traced in self._traces:
            some = traced.instant.exposures
            self._draw(traced, some, whole(*shape[1:]), frames[some.start : some.stop])
        return frames

    @cached_property
    def capture(self) -> Capture:
        """The frames and the rig, without an empty room."""
        return Capture(self.frames, self.rig, self.lines, self.off)

    def laser_light(self) -> LaserLight:
        """The laser's light in every frame, before the camera."""
        setup, camera, shape = self.setup, self._camera, self._camera.sensor.shape
        shape = len(LaserLight._fields), len(self.lines), *shape
        check_capture_size(4 * math.prod(shape), "laser.lines and camera.size")
        images = np.zeros(shape, np.float32)
        for traced in self._traces:
            some = traced.instant.exposures
            shaded = pipeline.shade(setup, self._light, camera, traced, some)
            camera.sensor.light(shaded.spots, shaded.underlay, images[0, some.start : some.stop])
            if setup.has_indirect_light:
                for k, kinds in enumerate(pipeline.shade_indirect(setup, camera, traced, some)):
                    images[1:, some[k]] = kinds
        return LaserLight(*(images.swapaxes(2, 3) if self.rig.vertical else images))

    def room_light(self) -> FloatArray:
        """The laser-off picture (height, width, 3) in linear RGB, before the sensor.

        A white surface that faces the lamps gives 1. The scene must have a `look`.
        """
        setup = self.setup
        seen = setup.plan, self.instants[0].meshes, setup.view, self.settings, setup.group
        picture = lamplit(*seen)
        return np.asarray(cv2.transpose(picture), picture.dtype) if setup.view.vertical else picture

    def batches(self, also: IntArray | None = None) -> Iterator[FrameBatch]:
        """The frames, a few at a time.

        Given the spans `also`, as (row, first column, end column), only those and the pixels near
        light are drawn, exactly as in the whole frames; the others hold anything. A camera with an
        image signal processor draws them whole regardless.
        """
        (height, width), dtype = self._camera.sensor.shape, self._camera.sensor.dtype
        entire = also is None or has_isp(self.settings.sensor)
        wanted = whole(height, width) if also is None or entire else mask_of(also, width, height)
        most = max(BATCH_BYTES // (height * width * dtype.itemsize), 1)
        for traced in self._traces:
            for first in range(0, len(traced.instant.exposures), most):
                some = traced.instant.exposures[first : first + most]
                raw = np.empty((len(some), height, width), dtype)
                spans = self._draw(traced, some, wanted, raw)
                frames = deliver(raw, self.settings.sensor, self.rig.vertical)
                yield (
                    FrameBatch(_contiguous(frames), None) if entire else FrameBatch(frames, spans)
                )

    @property
    def prepared_bytes(self) -> int:
        """About the most memory that `prepare` takes."""
        settings, (width, height) = self.settings, self.rig.camera.size
        poses = min(settings.instants, len(self.lines)) if settings.subject.moves else 1
        poses *= settings.blur_steps if settings.subject.moves_fast else 1
        vertices = sum(len(mesh.vertices) for each in self.subjects for mesh in each.meshes)
        return 24 * poses * vertices + 48 * self.rig.lines * width + 8 * width * height

    def prepare(self) -> None:
        """Work out now all that is small, and leave the tracing and the drawing for later."""
        _ = self.instants, self._light, self._camera

    @cached_property
    def _cast(self) -> tuple[tuple[Subject, ...], Motion]:
        subjects, motion = cast(self._casting)
        dressed = self._dressed
        return dressed(subjects), lambda time: dressed(motion(time))

    @property
    def _dressed(self) -> Callable[[tuple[Subject, ...]], tuple[Subject, ...]]:
        # It must not hold the shot: in a cycle, the frames would wait for the garbage collector.
        if not self.settings.look:
            return tuple
        from .textures.people import dressed_subjects

        scan = self.settings, self.scene, self.seed, self.index
        return lambda subjects: dressed_subjects(subjects, *scan)

    @property
    def _casting(self) -> Casting:
        settings, subject = self.settings, self.settings.subject
        if subject.mesh or subject.meshes:
            sized = subject.model_copy(update={"size": subject_size(settings, self.rig)})
            settings = settings.model_copy(update={"subject": sized})
        return Casting(settings, self.setup.plan, self.rig, self.seed, self.index, self.scene)

    @cached_property
    def _light(self) -> pipeline.Illumination:
        return pipeline.illuminate(self.setup)

    @cached_property
    def _camera(self) -> pipeline.Imager:
        return pipeline.imager(self.setup)

    @cached_property
    def _traces(self) -> list[pipeline.Traced]:
        return [pipeline.trace(self.setup, self._light, instant) for instant in self.instants]

    @cached_property
    def _background(self) -> pipeline.AmbientCharge:
        """At the first exposure, and in the laser-off frame."""
        return pipeline.shade_ambient(self.setup, self._camera, self.instants[0])

    def _draw(
        self, traced: pipeline.Traced, exposures: range, wanted: IntArray, frames: IntArray
    ) -> IntArray:
        setup, camera, background = self.setup, self._camera, self._background
        shaded = pipeline.shade(setup, self._light, camera, traced, exposures)
        if setup.has_indirect_light:
            shaded = pipeline.with_indirect(setup, camera, traced, shaded)
        if traced.instant.time:
            background = pipeline.shade_ambient(setup, camera, traced.instant, background)
        return pipeline.expose(camera, shaded, background, wanted, frames)


def _contiguous(frames: IntArray) -> IntArray:
    """Frames that may be transposed views, in C order. NumPy transposes ten times as slowly."""
    if frames.flags.c_contiguous:
        return frames
    whole = np.empty(frames.shape, frames.dtype)
    for frame, out in zip(frames, whole, strict=True):
        cv2.transpose(frame.T, out)
    return whole
