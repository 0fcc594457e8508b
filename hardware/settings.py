"""The `[hardware]` table of a rig file: which devices to use, and how."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, StrictBool, field_validator, model_validator

from ..core import capture
from ..core.errors import InputError, blaming
from ..core.rig import MAX_LINES, Rig
from ..core.validation import Count, Number, Section, read_toml, validate

MAX_FRAMES = 64
MAX_LATENCY_MS = 10_000
MIRROR_TRAVEL = 2000
MAX_TRAVEL = 10  # metres

Latency = Annotated[Number, Field(ge=0, le=MAX_LATENCY_MS)]
Position = Annotated[Number, Field(ge=-1e5, le=1e5)]


class VideoSettings(Section):
    """The `[hardware.camera]` table."""

    source: int | str
    """A camera's number or /dev path, a stream's URL, or a video file or folder of images."""
    exposure_ms: Number | None = Field(default=None, ge=0.1, le=10_000)
    """A camera is set to this. For a stream, it states what the camera was set to."""
    gain: Number | None = Field(default=None, ge=0, le=1e5)
    """In the driver's own units. Unset, the present gain is held."""
    lock: StrictBool = True
    """Whether to fix exposure and gain. Turn it off for a device with no such controls."""
    frame_rate: Number | None = Field(default=None, ge=0.05, le=1000)
    """Frames a second to ask of a camera."""
    latency_ms: tuple[Latency, Latency] | None = None
    """The least and most time from the end of an exposure to its frame. Unset, it is measured."""
    frames: Count | None = Field(default=None, ge=1, le=MAX_FRAMES)
    """Consecutive frames to merge for each line. Unset, as many as a spinning mirror needs."""
    interlaced: Literal["no", "both", "even", "odd"] = "no"
    """For interlaced video, which fields to keep."""
    colour: StrictBool = True
    """Whether frames stay RGB, or become grey."""
    timeout: Number = Field(default=5, ge=0.1, le=600)
    """Seconds to wait for a frame."""
    triggered: StrictBool = False
    """Whether `source` is a URL that exposes one frame for each request, and not a stream."""

    @field_validator("source", mode="before")
    @classmethod
    def _names_a_source(cls, value: Any) -> Any:
        if isinstance(value, str) and value:
            return int(value) if value.isdecimal() and len(value) < 4 else value
        if type(value) is int and 0 <= value < 100:
            return value
        raise ValueError(f"give a camera's number, a URL or a path, not {value!r:.40}")

    @model_validator(mode="after")
    def _latency_is_in_order(self) -> Self:
        if self.latency_ms and self.latency_ms[0] > self.latency_ms[1]:
            raise ValueError("latency_ms is [least, most], so the first cannot be the greater")
        if self.triggered and not str(self.source).startswith("http://"):
            raise ValueError("a triggered camera's source is a URL that starts with http://")
        return self

    @property
    def kind(self) -> Literal["device", "stream", "recording"]:
        if isinstance(self.source, int) or self.source.startswith(("/dev/video", "/dev/v4l/")):
            return "device"
        return "stream" if "://" in self.source else "recording"


class ControllerSettings(Section):
    """What every board that moves the line needs."""

    port: str = Field(min_length=1)
    """The serial port, such as /dev/ttyUSB0 or COM3."""
    positions: tuple[Position, ...] = Field(default=(), max_length=MAX_LINES)
    """Where the axis stands for each line, or just for the first and the last. A stage has none."""
    settle_ms: Number = Field(default=20, ge=0, le=10_000)
    """How long the mechanism shakes after a move."""
    timeout: Number = Field(default=3, ge=0.1, le=600)
    """Seconds to wait for an answer."""

    def places(self, lines: int) -> list[float]:
        """The position of each of a rig's lines."""
        if len(self.positions) == lines:
            return list(self.positions)
        return np.linspace(self.positions[0], self.positions[-1], lines).tolist()


class MirrorSettings(ControllerSettings):
    """The `[hardware.mirrors]` table. Positions are in steps from the home switch."""

    turns_per_second: Number = Field(default=1, ge=0.001, le=500)
    """The speed of the spinning mirror."""
    steps_per_turn: Count = Field(default=2000, ge=8, le=30_000)
    """Motor steps for one turn of it: 200 a motor turn, through a 10:1 gear."""
    sync_slots: Count = Field(default=1, ge=1, le=100)
    """Evenly spaced sync pulses in a turn. With more, a stall is noticed sooner."""

    @model_validator(mode="after")
    def _suits_the_firmware(self) -> Self:
        if not 50 <= self.step_rate <= 4000:
            raise ValueError(
                f"turns_per_second × steps_per_turn must be from 50 to 4000, not {self.step_rate}"
            )
        if self.sync_steps < 8:
            raise ValueError("sync_slots must leave 8 steps or more between pulses")
        if not all(0 <= position <= MIRROR_TRAVEL - 1 for position in self.positions):
            raise ValueError(f"positions must be from 0 to {MIRROR_TRAVEL - 1} steps")
        return self

    @property
    def step_rate(self) -> int:
        return round(self.turns_per_second * self.steps_per_turn)

    @property
    def sync_steps(self) -> int:
        return round(self.steps_per_turn / self.sync_slots)

    @property
    def turn(self) -> float:
        """Seconds for one turn."""
        return self.steps_per_turn / self.step_rate


class GrblSettings(ControllerSettings):
    """The `[hardware.grbl]` table. Positions are work coordinates, in GRBL's millimetres."""

    baud: Count = Field(default=115_200, ge=300, le=4_000_000)
    axis: Literal["X", "Y", "Z"] = "X"
    feed: Number = Field(default=500, ge=1, le=1e6)
    """Units a minute."""
    power: Number = Field(default=1, ge=0.001, le=1)
    """The laser's duty cycle."""
    home: StrictBool = True
    """Whether to home the axis. If not, the axis must be at zero when the board starts."""


class MotionSettings(Section):
    """The `[hardware.stage]` table. A pose is in degrees for a turntable, or else in metres."""

    steps: Count = Field(ge=1, le=capture.MAX_FRAMES)
    """How many poses make a scan."""
    travel: Number | None = Field(default=None, ge=-3600, le=3600)
    """How far all the steps go together. For a turntable, the default is a whole turn."""
    start: Number = Field(default=0, ge=-3600, le=3600)
    """The first pose."""
    scale: Number = Field(default=1, ge=-1e4, le=1e4)
    """GRBL's units for a degree or a millimetre. It is negative if the motor runs the other way."""
    lasers: Literal["together", "in_turn"] = "together"
    """In turn, GRBL's coolant pin chooses which of two lasers gets the laser pin's signal."""
    off_every: Count = Field(default=0, ge=0, le=capture.MAX_FRAMES)
    """Steps from one laser-off frame to the next. With 0, only the first pose has one."""

    @model_validator(mode="after")
    def _moves(self) -> Self:
        if self.travel == 0 or abs(self.scale) < 1e-4:
            raise ValueError("neither travel nor scale may be 0")
        return self

    @property
    def stride(self) -> float:
        """From one pose to the next."""
        return (self.travel or 360) / self.steps

    def exposures(self, lines: int) -> list[tuple[int, float]]:
        """The line and the pose of each frame, for a rig of so many `lines`."""
        lit = range(lines) if lines == 1 or self.lasers == "in_turn" else [capture.ALL_LINES]
        every = self.off_every or self.steps
        return [
            (line, round(self.start + step * self.stride, 9))
            for step in range(self.steps)
            for line in [*[capture.LASER_OFF] * (step % every == 0), *lit]
        ]


class BenchSettings(Section):
    """The `[hardware.bench]` table, which an emulated scanner adds to its rig file."""

    port: Count = Field(ge=1, le=65535)
    """Where on loopback it is told what to show."""
    assistant: StrictBool = False
    """Whether it does what `capture` and guided calibration ask of a person."""


class HardwareSettings(Section):
    """A camera, and at most one controller. With none, a projector shows every line at once."""

    camera: VideoSettings
    mirrors: MirrorSettings | None = None
    grbl: GrblSettings | None = None
    stage: MotionSettings | None = None
    bench: BenchSettings | None = None

    @model_validator(mode="after")
    def _is_one_scanner(self) -> Self:
        if self.mirrors and self.grbl:
            raise ValueError("give either [hardware.mirrors] or [hardware.grbl], not both")
        camera = self.camera
        if self.mirrors and camera.kind != "recording" and not camera.exposure_ms:
            raise ValueError("a spinning mirror needs camera.exposure_ms, to span its turns")
        return self

    @property
    def controller(self) -> ControllerSettings | None:
        return self.mirrors or self.grbl


class _RigFile(Section):
    hardware: HardwareSettings


def load_settings(path: Path, rig: Rig) -> HardwareSettings:
    """The `[hardware]` table of a rig's file.

    `hardware = "FILE"` in its place stands for the table of that file.
    """
    table = read_toml(path).get("hardware")
    if isinstance(table, str):
        if not (other := path.parent / table).is_file():
            raise InputError(f"{path}: its devices are in {other}, which is gone; start the bench")
        path, table = other, read_toml(other).get("hardware")
    if table is None:
        raise InputError(f"{path}: no [hardware.camera] table; add one, with source = 0")
    settings = validate(_RigFile, {"hardware": table}, path).hardware
    with blaming(path):
        if rig.other_cameras:
            raise InputError("only one camera can be driven; record them all, and use import")
        if rig.stage or settings.stage:
            return _for_stage(settings, rig)
    lines = rig.lines
    if (controller := settings.controller) and len(controller.positions) not in (2, lines):
        raise InputError(
            f"{path}: hardware.{'grbl' if settings.grbl else 'mirrors'}.positions must list the "
            f"first and last line or all {lines}, not {len(controller.positions)}"
        )
    return settings


def _for_stage(settings: HardwareSettings, rig: Rig) -> HardwareSettings:
    grbl, motion = settings.grbl, settings.stage
    if not rig.stage:
        raise InputError("[hardware.stage] needs the stage's axis; find it with calibrate")
    if settings.camera.kind == "recording":
        raise InputError("a recording cannot say where the stage was; use import")
    if not (grbl and motion):
        raise InputError("the rig has a stage, so it needs [hardware.grbl] and [hardware.stage]")
    if grbl.positions:
        raise InputError("hardware.grbl.positions is for a laser that tilts, not for a stage")
    if rig.stage.kind == "linear" and not 0 < abs(motion.travel or 0) <= MAX_TRAVEL:
        raise InputError(f"hardware.stage.travel must be given, in metres, up to {MAX_TRAVEL}")
    if motion.lasers == "in_turn" and rig.lines > 2:
        raise InputError(f"GRBL can light two lasers in turn, but the rig has {rig.lines} lines")
    if (count := len(motion.exposures(rig.lines))) > capture.MAX_FRAMES:
        raise InputError(
            f"the scan would have {count:,} frames; the limit is {capture.MAX_FRAMES:,}"
        )
    if rig.stage.kind == "linear" or "home" in grbl.model_fields_set:
        return settings
    # Few turntables have a home switch, and none needs one.
    return settings.model_copy(update={"grbl": grbl.model_copy(update={"home": False})})
