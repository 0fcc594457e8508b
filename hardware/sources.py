"""Taking a capture's frames: from a moving line, from a fixed projector, or from a recording."""

import itertools
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core.arrays import IntArray
from ..core.progress import Progress, counted
from ..core.rig import Rig
from .camera import Camera
from .controller import Controller
from .errors import HardwareError, RecordingEnded
from .feed import Request
from .latency import measure_latency
from .light import stripe_rows
from .recording import Recording
from .settings import CameraSettings, ControllerSettings
from .video import finished

Frames = tuple[IntArray, IntArray | None]
"""The exposures, and a frame with the laser off."""


class Sweep:
    """Steps the line through its positions, with the beam on only meanwhile."""

    def __init__(
        self, rig: Rig, camera: Camera, controller: Controller, settings: ControllerSettings
    ) -> None:
        self._camera, self._controller, self._vertical = camera, controller, rig.vertical
        self._places, self._settle = settings.places(rig.lines), settings.settle_ms / 1000

    def measure_latency(self, progress: Progress) -> None:
        camera = self._camera
        camera.latency = measure_latency(
            camera, self._controller, self._places, self._vertical, progress
        )

    def take(self, progress: Progress) -> Frames:
        camera, poll, lines = self._camera, self._controller.poll, range(len(self._places))
        # The line moves on while its frame is still on the way, so latency is paid once a scan.
        requests, left = [], []
        for line in counted(lines, len(lines), "Scanning", progress):
            requests.append(self._show(line, first=not line))
            left.append(camera.hold(requests[-1], poll))
        off = self._darken()
        frames = [camera.image(request, poll) for request in requests]
        if late := [n for n in lines if not camera.exposed_by(requests[n], left[n])]:
            for line in late:
                frames[line] = camera.image(self._show(line, first=line == late[0]), poll)
            off = self._darken()
        return np.stack(frames), self._verified(camera.image(off, poll), frames)

    def _show(self, line: int, first: bool) -> Request:
        self._controller.go(self._places[line])
        settled = time.monotonic() + self._settle
        if first:
            self._controller.light(True)
        return self._camera.expose(max(settled, time.monotonic()))

    def _darken(self) -> Request:
        self._controller.poll()  # the board may have cut the beam during the last line
        self._controller.light(False)
        return self._camera.expose(time.monotonic())

    def _verified(self, off: IntArray, frames: Sequence[IntArray]) -> IntArray:
        """A stripe in the laser-off frame proves that frames are older than was thought."""
        if len(frames) > 1 and stripe_rows(off, frames[0], self._vertical) is not None:
            raise HardwareError(
                f"{self._camera.name}: the stripe still shows {1000 * self._camera.latency[1]:.0f} "
                "ms after the laser was switched off; raise or remove latency_ms, or check the "
                "laser's wiring"
            )
        return off


class Snapshot:
    """One exposure of a projector that is always on."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera

    def take(self, progress: Progress) -> Frames:
        return self._camera.image(self._camera.expose(time.monotonic()))[None], None


class Replay:
    """A recording in place of the whole scanner. Each capture takes its next `count` frames."""

    def __init__(self, rig: Rig, path: Path, settings: CameraSettings, count: int) -> None:
        self._path, self._settings, self._size, self._count = path, settings, rig.camera.size, count
        self._frames = iter(Recording([path]))

    def take(self, progress: Progress) -> Frames:
        merged = self._settings.frames or 1
        wanted = self._count * merged
        images = [
            finished(frame.image, self._settings, self._size)
            for frame in itertools.islice(self._frames, wanted)
        ]
        if len(images) < wanted:
            raise RecordingEnded(f"{self._path}: {len(images)} frames left, of {wanted} a capture")
        if len({(image.shape, image.dtype) for image in images}) > 1:
            raise HardwareError(f"{self._path}: the frames differ in colour or depth")
        return np.reshape(images, (self._count, merged, *images[0].shape)).max(axis=1), None
