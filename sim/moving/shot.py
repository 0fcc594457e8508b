"""A scan by a rig with a stage or several cameras, as one small `Shot` for each frame."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.capture import ALL_LINES, Capture, FrameMetadata
from ...core.errors import InputError
from ...core.frames import lazy_frames
from ...core.streams import key, words
from ...scenes.scene import Scene
from ...scenes.schema.settings import Settings
from ...scenes.schema.stage import StageSettings
from .. import pipeline
from ..imaging import speckle
from ..imaging.shading import Shader
from ..meshes.mesh import Mesh
from ..people.casting import Casting
from ..rooms.plan import FloorPlan
from ..shot import FrameBatch, Shot
from ..subjects import Subject
from ..tracing.sheets import emit_sheets
from ..tracing.view import view_of
from ..truth.people import SeenPerson
from .mechanics import ErrorMotion, moved_mesh, moved_subject, platter, transformed
from .schedule import Schedule, schedule
from .truth import FrameTruth, MovingTruth

_GOLDEN = 0.618034  # its multiples fall evenly, and in step with no cycle of heads

_Subjects = Callable[[float], tuple[Subject, ...]]


@dataclass(frozen=True, eq=False)
class FrameSetup(pipeline.Setup):
    """Its seed is its camera's and its index its frame's, so that each has noise of its own."""

    whole: pipeline.Setup

    @property
    def group(self) -> tuple[int, int]:
        return self.whole.group


class HeadSetup:
    """One camera and the lines that are lit for it: what its frames share."""

    def __init__(self, whole: pipeline.Setup, camera: int, lines: tuple[int, ...]) -> None:
        settings, laser, self.lines = whole.settings, whole.settings.laser, lines
        rig = whole.rig.head(camera, lines or None)
        seed = key(whole.seed, camera, "camera") if camera else whole.seed
        own = {"seed": seed, "rig": rig, "view": view_of(rig), "lines": (ALL_LINES,)}
        self.setup = FrameSetup(**vars(whole) | own, whole=whole)
        self.imager = pipeline.imager(self.setup)
        # All the sheets are emitted, so that each has the same faults for every camera.
        every = emit_sheets(whole.rig, laser, settings.room.wall, (whole.seed, 0, "beam"), rig)
        self.light = pipeline.Illumination(every.chosen(lines or whole.rig.seen_by(camera)), None)


class FrameShot(Shot):
    """One frame of a moving scan, as the single exposure of a plain rig."""

    def __init__(
        self, head: HeadSetup, setup: pipeline.Setup, subjects: _Subjects, moves: bool
    ) -> None:
        self.settings, self.seed, self.index = setup.settings, setup.seed, setup.index
        self.setup, self.rig, self.room, self.lines = setup, setup.rig, setup.room, setup.lines
        self.scene, self._given, self._head = None, subjects(0.0), head
        self._motion = subjects if moves else None

    @cached_property
    def instants(self) -> list[pipeline.Instant]:
        return pipeline.pose(self.setup, self.subjects, self._motion)

    @cached_property
    def _light(self) -> pipeline.Illumination:
        return self._head.light

    @cached_property
    def _camera(self) -> pipeline.Imager:
        """The head's, with this frame's own noise and speckle."""
        setup, imager = self.setup, self._head.imager
        starts = speckle.starts(setup.seed, setup.index, setup.rig.lines)
        shader = Shader(setup.settings, setup.view, imager.shader.electrons, starts)
        return imager._replace(
            shader=shader, noise_keys=words(*setup.key("noise"), 4).reshape(2, 2)
        )

    def share_room_light(self, other: "FrameShot") -> None:
        """Take over the room light of a frame that differs only in its lasers, if that is drawn."""
        if "_background" in vars(other) and other.rig.vertical == self.rig.vertical:
            self._background = other._background

    def picture(self) -> IntArray:
        """The whole frame."""
        return self.frames[0] if self._head.lines else self.unlit()


class MovingShot(Shot):
    """A `Shot` whose frames are drawn when they are asked for, and are not kept.

    Its subjects and its truth are in the subject's frame. With `like`, the frames have the lines,
    cameras, times and poses of that capture's, in place of the scene's own. Any `room` given
    replaces the scene's, and the platter.
    """

    def __init__(
        self,
        settings: Settings,
        seed: int,
        index: int,
        subjects: Sequence[Subject] | None = None,
        scene: Scene | None = None,
        like: Capture | None = None,
        room: Sequence[Mesh] | None = None,
    ) -> None:
        super().__init__(settings, seed, index, subjects, scene)
        rig, period = self.rig, settings.sensor.period
        self.schedule = Schedule.like(like, period) if like else schedule(settings, rig)
        self.lines = self.schedule.lines
        plan = self.setup.plan
        if room is not None:
            plan = replace(plan, shell=tuple(room), items=())
        elif table := platter(rig.stage, has_floor=len(plan.shell) > 1 or plan.is_enclosed):
            plan = replace(plan, shell=plan.shell + table)
        self._bare, self.room = self.setup, plan.meshes
        self.setup = replace(self.setup, plan=plan, lines=self.lines)
        self.stage_settings = settings.stage or StageSettings()
        self._errors = rig.stage and ErrorMotion(rig.stage, self.stage_settings, seed, index)
        self._heads = lru_cache(None)(lambda *which: HeadSetup(self.setup, *which))
        self._latest: dict[int, tuple[object, FrameShot]] = {}

    @cached_property
    def capture(self) -> Capture:
        return Capture(self.frames, self.rig, **self.schedule._asdict())

    @cached_property
    def frames(self) -> IntArray:
        return lazy_frames(len(self.lines), self.frame)

    @cached_property
    def off(self) -> IntArray | None:
        """Its laser-off frames are among `frames`."""
        return None

    @cached_property
    def instants(self) -> list[pipeline.Instant]:
        raise InputError("a moving scan has a pose for each frame; ask shot.at(frame) for that one")

    def frame(self, number: int) -> IntArray:
        return self.at(number).picture()

    def batches(self, also: IntArray | None = None) -> Iterator[FrameBatch]:
        """Whole frames, one at a time. To draw part of one, ask `at` for its shot."""
        return (FrameBatch(frame[None], None) for frame in self.frames)

    def at(self, number: int) -> FrameShot:
        """The plain shot that draws one frame. Its world is fixed to the heads."""
        lit, camera, time, pose = exposure = self.capture.exposure(number)
        head, subject = self._heads(camera, lit), self.settings.subject
        setup = replace(head.setup, index=key(self.seed, self.index, f"frame {number}"))
        if self.rig.stage and self.rig.stage.carries == "heads":
            setup = replace(setup, plan=self._passing_room(self.placement(number)))
        sways = self._given is None and subject.moves
        moves = sways or self.stage_settings.continuous
        shot = FrameShot(head, setup, lambda delay: self._posed(exposure, delay, sways), moves)
        moment = pose, time if sways else None
        if (latest := self._latest.get(camera)) and latest[0] == moment:
            shot.share_room_light(latest[1])
        self._latest[camera] = moment, shot
        return shot

    def placement(self, number: int) -> FloatArray:
        """From the subject's frame to the world at one frame (4 × 4), with the stage's errors."""
        pose = self.capture.exposure(number).pose
        return self._errors.matrix(pose, 0.0) if self._errors and pose is not None else np.eye(4)

    @cached_property
    def truth(self) -> MovingTruth:  # pyright: ignore[reportIncompatibleVariableOverride]
        return MovingTruth(len(self.lines), self._truth_of)

    @cached_property
    def subject(self) -> Subject:
        """Whose label the scan has: the only subject, or the most visible person, or nobody."""
        if len(self.subjects) == 1 and not self.settings.has_company:
            return self.subjects[0]
        return self.people[0].subject if self.people and self.people[0].points else self._nobody

    @cached_property
    def people(self) -> tuple[SeenPerson, ...]:
        """Everyone among `subjects`, with the most visible first, summed over the lit frames."""
        persons = [n for n, subject in enumerate(self.subjects, 1) if subject.is_person]
        seen, most = np.zeros((2, len(self.subjects) + 1))
        for number in self.lit_frames if persons else ():
            for each in self.at(number).people:
                seen[each.instance] += each.points
                most[each.instance] += each.points / (each.visible or 1)
        return tuple(
            SeenPerson(n, self.subjects[n - 1], int(seen[n]), float(seen[n] / (most[n] or 1)))
            for n in sorted(persons, key=lambda n: -seen[n])
        )

    @property
    def lit_frames(self) -> list[int]:
        """The numbers of the frames that have a laser on."""
        return [number for number, line in enumerate(self.lines) if line >= ALL_LINES]

    def sample(self, count: int) -> list[FrameShot]:
        """Up to `count` lit frames that show a subject, spread over the poses and the heads."""
        lit = self.lit_frames
        turns = dict.fromkeys(int(k * _GOLDEN % 1 * len(lit)) for k in range(1, 4 * count + 1))
        shots = (self.at(lit[turn]) for turn in turns)
        return list(islice((shot for shot in shots if shot.truth.tallies.any()), count))

    @property
    def prepared_bytes(self) -> int:
        return 2**30  # nothing is gained by preparing several

    def prepare(self) -> None:
        """Each frame prepares itself."""

    @property
    def _casting(self) -> Casting:
        return replace(super()._casting, plan=self._bare.plan)

    def _posed(self, exposure: FrameMetadata, delay: float, sways: bool) -> tuple[Subject, ...]:
        subjects = self._cast[1]((exposure.time or 0) + delay) if sways else self.subjects
        if not self._errors or exposure.pose is None:
            return subjects
        matrix = self._errors.matrix(exposure.pose, self._speed * delay)
        return tuple(moved_subject(each, matrix) for each in subjects)

    @cached_property
    def _speed(self) -> float:
        """The stage's, while it moves during exposures."""
        _, _, times, poses = self.schedule
        if not (self.stage_settings.continuous and poses and times[-1] > times[0]):
            return 0.0
        return (poses[-1] - poses[0]) / (times[-1] - times[0])

    def _passing_room(self, matrix: FloatArray) -> FloorPlan:
        plan = self.setup.plan
        return replace(plan, shell=tuple(moved_mesh(m, matrix) for m in plan.meshes), items=())

    def _truth_of(self, number: int) -> FrameTruth:
        lit, truth = self.capture.exposure(number).lines, self.at(number).truth
        points = transformed(truth.points, np.linalg.inv(self.placement(number)))
        line = np.take(lit or [0] * self.rig.lines, truth.line)
        frame = np.full(len(line), number)
        columns = line, truth.pixels, points, truth.part, truth.instance, frame
        return FrameTruth._make(each if lit else each[:0] for each in columns)
