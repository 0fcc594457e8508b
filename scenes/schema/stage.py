"""The `[stage]` table and the `[[heads]]`: scanners that move, or that have several heads."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, model_validator

from ...core.capture import MAX_FRAMES
from ...core.rig import MAX_LINES, Focal, Pixel, Side
from ...core.stage import MotionStage
from ...core.validation import Count, Number, Point, Section
from .instrument import Pitch, Tilt, Turn

Pose = Annotated[Number, Field(ge=-3600, le=3600)]
_LEAD = 0.1  # metres


class StageSettings(Section):
    """The `[stage]` table. A pose is in degrees for a turntable, and otherwise in metres."""

    kind: Literal["turntable", "linear"] = "turntable"
    """A conveyor, a gantry and a lift are all linear."""
    carries: Literal["subject", "heads"] = "subject"
    """What moves."""
    origin: Point = (0, 0, 0)
    """A point of the axis, on the surface that the subject stands on."""
    axis: Point = (0, 0, 1)
    """The axis that it turns anticlockwise about, or the direction of travel."""
    radius: Number | None = Field(default=None, ge=0.0005, le=100)
    """How far from the axis the subject may reach, in metres. A turntable's platter is as big."""
    steps: Count = Field(default=200, ge=1, le=MAX_FRAMES)
    """How many poses make a scan."""
    start: Pose = 0
    """The first pose."""
    travel: Pose | None = None
    """How far all the steps go together. The default is a whole turn, or 1 m."""
    step: Pose | None = None
    """From one pose to the next. It overrides `travel`."""
    continuous: StrictBool = False
    """Whether it keeps moving during a step's exposures, which `blur_steps` can then blur."""
    lasers: Literal["in_turn", "together"] = "in_turn"
    """Whether each line has an exposure of its own, or all that a camera films share one."""
    off_every: Count | None = Field(default=None, ge=0, le=MAX_FRAMES)
    """Steps from one laser-off frame to the next; 0 is none. The default is 1 in a lit room."""
    cycle: Number | None = Field(default=None, ge=1e-6, le=3600)
    """The travel after which the errors repeat: by default a turn, or a lead of 0.1 m."""
    runout_mm: Number = Field(default=0, ge=0, le=100)
    """Peak to peak, of the motion across the axis. Twice a cycle, as of an oval bearing."""
    axial_runout_mm: Number = Field(default=0, ge=0, le=100)
    """The same along the axis."""
    wobble_mrad: Number = Field(default=0, ge=0, le=100)
    """The same of the axis's tilt."""
    encoder_error: Number = Field(default=0, ge=0, le=10)
    """The most by which the true pose leads or lags, once a cycle, as with an eccentric disc."""
    encoder_noise: Number = Field(default=0, ge=0, le=10)
    """The RMS of the pose's error from step to step."""
    encoder_scale: Number = Field(default=1, ge=0.5, le=2)
    """True travel over measured travel, which a slipping belt or a wrong gear ratio changes."""

    @model_validator(mode="after")
    def _has_a_direction(self) -> Self:
        if max(map(abs, self.axis)) < 1e-6:
            raise ValueError("axis must be a direction, not zero")
        return self

    @property
    def geometry(self) -> MotionStage:
        """What a calibration of it would give."""
        return MotionStage(**{key: getattr(self, key) for key in MotionStage.model_fields})

    def stride(self, stage: MotionStage) -> float:
        """From one pose to the next."""
        whole = 360 if stage.kind == "turntable" else 1
        travel = whole if self.travel is None else self.travel
        return travel / self.steps if self.step is None else self.step

    def period(self, stage: MotionStage) -> float:
        """`cycle`, or its default."""
        return self.cycle or (360 if stage.kind == "turntable" else _LEAD)


class HeadCamera(Section):
    """Where a head's camera differs from `[camera]`."""

    size: tuple[Side, Side] | None = None
    """Width and height, in pixels."""
    position: Point | None = None
    """The centre of projection, in metres."""
    yaw: Turn | None = None
    """Degrees to the left."""
    pitch: Pitch | None = None
    """Degrees upwards."""
    roll: Turn | None = None
    """Degrees clockwise, seen from behind."""
    fov: Number | None = Field(default=None, ge=1, le=140)
    """The field of view across the width, in degrees."""
    focal: Focal | None = None
    """The focal length in pixels."""
    centre: tuple[Pixel, Pixel] | None = None
    """The principal point, in pixels."""


class HeadLaser(Section):
    """Where a head's laser differs from `[laser]`."""

    position: Point | None = None
    """Where the light starts, in metres."""
    yaw: Turn | None = None
    """Degrees to the left."""
    pitch: Pitch | None = None
    """Degrees upwards."""
    roll: Turn | None = None
    """Degrees clockwise, seen from behind."""
    lines: Count | None = Field(default=None, ge=1, le=MAX_LINES)
    """How many lines it draws."""
    tilt: tuple[Tilt, Tilt] | None = None
    """The range of the lines, first to last, in degrees above the head's axis."""
    fan: Number | None = Field(default=None, ge=1, le=150)
    """The full angle of a line, in degrees."""


class HeadSettings(Section):
    """One entry of `[[heads]]`: a copy of `[camera]` and `[laser]`, changed and then moved."""

    has: Literal["both", "camera", "laser"] = "both"
    """A lone camera or laser joins the head before it. Cameras film only their head's lasers."""
    camera: HeadCamera = HeadCamera()
    laser: HeadLaser = HeadLaser()
    mirror: StrictBool = False
    """Whether it is first reflected from left to right, about the stage's origin."""
    turn: Number = Field(default=0, ge=-360, le=360)
    """Degrees anticlockwise, about the vertical through the stage's origin, or the world's."""
    shift: Point = (0, 0, 0)
    """How far it is then moved, in metres."""


def grouped(heads: tuple[HeadSettings, ...]) -> list[list[HeadSettings]]:
    """The entries that work together: each camera of a group films each of its lasers."""
    groups: list[list[HeadSettings]] = []
    for head in heads:
        if head.has == "both" or not groups:
            groups.append([])
        groups[-1].append(head)
    return groups
