"""Frame acquisition: from a moving line or stage, from a fixed projector, or from a recording."""

import itertools
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..core.arrays import IntArray
from ..core.capture import LASER_OFF
from ..core.progress import Progress, counted
from ..core.rig import Rig
from .cameras.grabber import FrameRequest
from .cameras.live import LiveCamera
from .cameras.recording import Recording
from .cameras.video import postprocess
from .controllers.base import Controller
from .controllers.grbl import Grbl
from .errors import HardwareError, RecordingEnded
from .latency import measure_latency
from .settings import MAX_FRAMES, ControllerSettings, MotionSettings, VideoSettings
from .stripe_detection import stripe_rows

RETAKES = 5
STALE = 1.0
"""Seconds for which a stage's first pose is watched for frames that are older than was thought."""

Frames = tuple[IntArray, IntArray | None]
"""The exposures, and a frame with the laser off."""
Keep = Callable[[IntArray, int, float, float], None]
"""Takes a frame with its line, its time and its pose."""


class LineSweep:
    """Steps the line through its positions, with the beam on only meanwhile."""

    def __init__(
        self, rig: Rig, camera: LiveCamera, controller: Controller, settings: ControllerSettings
    ) -> None:
        self._camera, self._controller, self._vertical = camera, controller, rig.vertical
        self._places, self._settle = settings.places(rig.lines), settings.settle_ms / 1000

    def measure_latency(self, progress: Progress) -> None:
        camera = self._camera
        camera.latency = measure_latency(
            camera, self._controller, self._places, self._vertical, progress
        )

    def take(self, progress: Progress, only: Sequence[int] = ()) -> Frames:
        """A frame of each line, or of `only` some."""
        camera, controller, lines = self._camera, self._controller, only or range(len(self._places))
        # The line moves on while its frame is still on the way, so latency is paid once a scan.
        requests, left = [], []
        for line in counted(lines, len(lines), "Scanning", progress):
            requests.append(self._show(line))
            left.append(min(camera.hold(requests[-1], controller.poll), controller.lit_until))
        cycle = max(np.diff([request.due for request in requests]), default=0)
        off, after = self._darken(cycle)
        frames = [camera.image(request, controller.poll) for request in requests]
        if late := [n for n, each in enumerate(requests) if not camera.exposed_by(each, left[n])]:
            for n in late:
                frames[n] = self._retake(lines[n])
            off, after = self._darken(cycle)
        if len(frames) > 1:
            self._verify(camera.image(after, controller.poll), frames[0])
        return np.stack(frames), camera.image(off, controller.poll)

    def _show(self, line: int) -> FrameRequest:
        """Light a line for as long as its frame should take."""
        camera, controller = self._camera, self._controller
        settled = self._go(line)
        start, stop = camera.window(settled)
        controller.light(True, start, stop)
        request = camera.expose(max(settled, time.perf_counter()))
        if (needed := request.due - camera.latency[0]) > controller.lit_until:  # a later tick
            controller.light(True, stop=needed)
        return request

    def _retake(self, line: int) -> IntArray:
        """Light a line until its frame is here."""
        camera, controller = self._camera, self._controller
        for _ in range(RETAKES):
            settled = self._go(line)
            controller.light(True)
            request = camera.expose(max(settled, time.perf_counter()))
            frame = camera.image(request, controller.poll)
            if camera.exposed_by(request, controller.lit_until):
                return frame
        raise HardwareError(
            f"the board cut the beam {RETAKES} times in line {line}, as it heard nothing; "
            "is the computer too busy?"
        )

    def _go(self, line: int) -> float:
        """Move to a line. The time when it will have settled."""
        self._controller.go(self._places[line])
        return time.perf_counter() + self._settle

    def _darken(self, cycle: float) -> tuple[FrameRequest, FrameRequest]:
        """The laser-off frame, and the brightest of those from it on for `cycle` seconds."""
        camera = self._camera
        self._controller.poll()  # the board may have cut the beam during the last line
        self._controller.light(False)
        off = camera.expose(time.perf_counter())
        # One stale frame could fall in the darkness between two lines.
        count = min(max(round(cycle / camera.period), camera.count), MAX_FRAMES)
        return off, camera.merged_from(off, count)

    def _verify(self, off: IntArray, earlier: IntArray) -> None:
        """A stripe after the laser went off proves that frames are older than was thought."""
        if stripe_rows(off, earlier, self._vertical) is not None:
            raise HardwareError(
                f"{self._camera.name}: the stripe still shows {1000 * self._camera.latency[1]:.0f} "
                "ms after the laser was switched off; raise or remove latency_ms, or check the "
                "laser's wiring"
            )


class StageSweep(LineSweep):
    """Steps a stage through its poses, and lights the beam only while it stands.

    Each frame is awaited before the stage moves on, so that it never has to turn back.
    """

    def __init__(
        self,
        rig: Rig,
        camera: LiveCamera,
        grbl: Grbl,
        settings: ControllerSettings,
        motion: MotionSettings,
    ) -> None:
        self._turns = rig.stage is not None and rig.stage.kind == "turntable"
        self._scale = motion.scale * (1 if self._turns else 1000)
        self._place = self._scale * motion.start
        at_start = settings.model_copy(update={"positions": (self._place,) * rig.lines})
        super().__init__(rig, camera, grbl, at_start)
        self._grbl, self._motion, self._exposures = grbl, motion, motion.exposures(rig.lines)

    def scan(self, keep: Keep, progress: Progress) -> None:
        """Give `keep` each frame, while the beam is off."""
        motion, exposures = self._motion, self._exposures
        if self._turns:  # a run-up takes out the backlash
            self._grbl.go(self._scale * (motion.start - motion.stride))
        first = None
        for number in counted(range(len(exposures)), len(exposures), "Scanning", progress):
            line, pose = exposures[number]
            self._place = self._scale * pose
            frame, moment = self._exposed(line)
            dark, began = first = first or (frame, moment)
            if number == 1:  # the first that was lit
                self._verify(self._camera.image(self._darken(STALE)[1], self._grbl.poll), dark)
            keep(frame, line, round(moment - began, 4), pose)
        self._place = self._places[0]

    def _exposed(self, line: int) -> tuple[IntArray, float]:
        """A frame, and when it arrived."""
        camera, grbl = self._camera, self._grbl
        request = camera.expose(self._go(line)) if line == LASER_OFF else self._show(line)
        left = min(camera.hold(request, grbl.poll), grbl.lit_until)
        grbl.light(False)
        frame = camera.image(request, grbl.poll)
        if line == LASER_OFF or camera.exposed_by(request, left):
            return frame, request.last
        frame, moment = self._retake(line), time.perf_counter()
        grbl.light(False)
        return frame, moment

    def _go(self, line: int) -> float:
        if self._motion.lasers == "in_turn":
            self._grbl.select(max(line, 0))
        self._grbl.go(self._place)
        return time.perf_counter() + self._settle


class Snapshot:
    """One exposure of a projector that is always on."""

    def __init__(self, camera: LiveCamera) -> None:
        self._camera = camera

    def take(self, progress: Progress) -> Frames:
        return self._camera.image(self._camera.expose(time.perf_counter()))[None], None


class Replay:
    """A recording in place of the whole scanner. Each capture takes its next `count` frames."""

    def __init__(self, rig: Rig, path: Path, settings: VideoSettings, count: int) -> None:
        self._path, self._settings, self._size, self._count = path, settings, rig.camera.size, count
        self._frames = iter(Recording([path]))

    def take(self, progress: Progress) -> Frames:
        merged = self._settings.frames or 1
        wanted = self._count * merged
        images = [
            postprocess(frame.image, self._settings, self._size)
            for frame in itertools.islice(self._frames, wanted)
        ]
        if len(images) < wanted:
            raise RecordingEnded(f"{self._path}: {len(images)} frames left, of {wanted} a capture")
        if len({(image.shape, image.dtype) for image in images}) > 1:
            raise HardwareError(f"{self._path}: the frames differ in colour or depth")
        return np.reshape(images, (self._count, merged, *images[0].shape)).max(axis=1), None
