"""A turntable or a linear stage on loopback: a model of GRBL moves it, and a stream films it."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import IntArray
from ...core.capture import ALL_LINES, LASER_OFF, Capture
from ...core.errors import InputError
from ...core.frames import lazy_frames
from ...scenes.scene import load_scene
from ...scenes.schema.stage import StageSettings
from ...sim.moving.shot import MovingShot
from ...sim.scanner import VirtualScanner
from ..jobs.service import Service
from .camera import StreamingCamera
from .grbl import STEPS_PER_MM, EmulatedGrbl
from .scanner import FEED, LATENCY, TIMEOUT, write_bench_rig

FRAME_RATE = 30
"""The most at which the emulator can be sure to keep time."""


class StageBench(Service):
    """The devices of a scene that has a stage, for the length of a `with` block.

    Each frame is drawn at the pose where the motor really stands, with the laser that is lit.
    """

    def __init__(
        self, scene: str | Path, overrides: Mapping[str, Any] | None = None, seed: int = 0
    ) -> None:
        still = {**(overrides or {}), "stage.continuous": False}
        self.shot = shot = VirtualScanner(load_scene(scene, still), seed).shot(0)
        """The same scan, simulated outright."""
        self.rig, sensor = shot.rig, shot.settings.sensor
        self._stage = shot.settings.stage or StageSettings()
        if self.rig.other_cameras or not self.rig.stage or sensor.bits != 8:
            raise InputError(f"{scene}: the bench needs a stage, and one camera of 8 bits")
        self._unit = 1 if self.rig.stage.kind == "turntable" else 0.001
        self._stride = self._stage.stride(self.rig.stage)
        self._in_turn = self._stage.lasers == "in_turn" and self.rig.lines == 2
        self.label, self.board = shot.subject.label, EmulatedGrbl()
        period = max(sensor.period, 1 / FRAME_RATE)
        self.camera = StreamingCamera(self._view, period, sensor.exposure_ms / 1000, LATENCY)
        self._frame = lru_cache(4)(self._drawn)
        self._frame(0, 0)  # the first is slow
        self._last = self._frame(0, LASER_OFF)

    def save_rig(
        self, path: Path, force: bool = False, assistant: bool = False, **stated: Any
    ) -> None:
        """Write the rig file of the running bench. `stated` are more keys for its camera."""
        stage, settings = self._stage, self.shot.settings
        source = self.camera.frame_url if stated.get("triggered") else self.camera.url
        camera = {"source": source, "timeout": TIMEOUT, "colour": settings.sensor.colour}
        every = bool(settings.room.ambient_lux) if stage.off_every is None else stage.off_every
        motion = {"steps": stage.steps, "start": stage.start, "travel": self._stride * stage.steps}
        motion |= {"lasers": "in_turn" if self._in_turn else "together", "off_every": int(every)}
        hardware = {
            "camera": camera | {"exposure_ms": settings.sensor.exposure_ms} | stated,
            "grbl": {"port": self.board.port, "timeout": TIMEOUT, "feed": FEED, "home": False},
            "stage": motion,
        }
        write_bench_rig(self.rig, hardware, path, force)

    def _start(self, stack: ExitStack) -> None:
        stack.enter_context(self.board)
        stack.enter_context(self.camera)

    def _view(self, start: float, stop: float) -> IntArray:
        states = self.board.states(start, stop)
        if lit := [pins for pins in states if pins.lit]:
            lines = {(pins.tilt, pins.selected if self._in_turn else ALL_LINES) for pins in lit}
            return np.maximum.reduce([self._frame(*each) for each in lines])
        # Only a stage that stands is drawn anew, or the stream would fall behind.
        if len(states) == 1:
            self._last = self._frame(states[0].tilt, LASER_OFF)
        return self._last

    def _drawn(self, step: int, line: int) -> IntArray:
        shot, pose = self.shot, step / STEPS_PER_MM * self._unit
        wanted = Capture(lazy_frames(1, np.zeros), self.rig, (line,), poses=(pose,))
        return MovingShot(shot.settings, shot.seed, shot.index, shot.subjects, like=wanted).frame(0)
