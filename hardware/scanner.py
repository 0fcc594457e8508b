"""The real scanner."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from ..core.arrays import IntArray
from ..core.capture import ALL_LINES, Capture, check_capture_size
from ..core.errors import InputError
from ..core.progress import Progress, silent
from ..core.rig import Rig
from .acquisition import Frames, Keep, LineSweep, Replay, Snapshot, StageSweep
from .cameras.live import LiveCamera
from .cameras.triggered import TriggeredCamera
from .controllers.base import Controller, open_controller
from .controllers.grbl import Grbl
from .errors import BeamUncertain, CameraLost, HardwareError
from .settings import load_settings
from .spool import spooling


class HardwareScanner:
    """The devices that a rig file's `[hardware]` table names.

    They are opened when first needed, and stay open until `close` or the end of a `with` block.
    Any exception during a capture cuts the beam and closes them; the next capture starts afresh.
    `empty` is an earlier capture of the empty room, to go with each new one.
    `gate` is given the live camera whenever the dark laser is about to be lit, and may wait.
    """

    def __init__(
        self,
        rig: str | Path,
        empty: str | Path | None = None,
        gate: Callable[[LiveCamera], None] = lambda camera: None,
    ) -> None:
        self.path, self.rig = Path(rig), Rig.load(rig)
        self.settings = load_settings(self.path, self.rig)
        self.lines = tuple(range(self.rig.lines)) if self.settings.controller else (ALL_LINES,)
        width, height = self.rig.camera.size
        check_capture_size(3 * width * height * len(self.lines), rig)
        if motion := self.settings.stage:
            self.lines = tuple(line for line, _ in motion.exposures(self.rig.lines))
            if empty:
                raise InputError(f"{empty}: a rig with a stage takes no capture of the empty room")
        self.empty = None if empty is None else replace(Capture.load(empty), empty=None)
        if self.empty and (self.empty.rig, self.empty.lines) != (self.rig, self.lines):
            raise InputError(f"{empty}: captured with another rig than {rig}; capture it anew")
        self.camera: LiveCamera | None = None
        self.board: str | None = None
        """What the controller calls itself."""
        self.has_had_frames = False
        """Whether the live camera has ever worked, so that its settings are known to be right."""
        self._gate = gate
        self._controller: Controller | None = None
        self._source: LineSweep | Snapshot | Replay | None = None
        self._devices = ExitStack()
        self._is_camera_lost = self._is_timed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def capture(self, progress: Progress = silent) -> Capture:
        """Scan whatever is there now. For a long scan on a stage, `record` needs less memory."""
        if self.settings.stage:
            width, height = self.rig.camera.size
            check_capture_size(3 * width * height * len(self.lines), self.path)
            taken: list[tuple[IntArray, int, float, float]] = []
            self._scan(lambda *each: taken.append(each), progress)
            frames, lines, times, poses = zip(*taken, strict=True)
            return Capture(np.stack(frames), self.rig, lines, times=times, poses=poses)
        with self._guarded():
            source = self._ready(progress)
            if self.camera:
                self._gate(self.camera)
            frames, off = source.take(progress)
        frames, off = self._unmirrored(frames, 2), off if off is None else self._unmirrored(off, 1)
        return Capture(frames, self.rig, self.lines, off, self.empty)

    def record(
        self,
        folder: str | Path,
        label: str | None = None,
        subject: str | None = None,
        force: bool = False,
        progress: Progress = silent,
    ) -> None:
        """Scan into a capture folder, whole or not at all. A stage's frames go straight to disk."""
        if not self.settings.stage:
            self.capture(progress).save(folder, label, subject, force)
            return
        with _signals_as_exits(), spooling(Path(folder), force) as spool:
            self._scan(lambda frame, line, *moment: spool.add(frame, line, 0, *moment), progress)
            spool.finish(self.rig, None, label, subject)

    def photograph(self, lines: Sequence[int], progress: Progress = silent) -> Frames:
        """A frame of each of some lines, and then one with the laser off."""
        with self._guarded():
            if not isinstance(source := self._ready(progress), LineSweep) or not self.camera:
                raise InputError(f"{self.path}: only a live scanner can light chosen lines")
            self._gate(self.camera)
            return source.take(progress, lines)

    def look(self) -> IntArray:
        """A frame with the laser off. This never lights it, not even to measure the latency."""
        with self._guarded():
            self._source = self._source or self._open()
            if not self.camera:
                raise InputError(f"{self.path}: its source is a recording, and not a live camera")
            return self.camera.image(self.camera.expose(time.perf_counter()))

    def open(self) -> None:
        """Connect, home and measure the latency now, rather than in the first capture."""
        with self._guarded():
            self._ready(silent)

    def close(self) -> None:
        """Stop the motors, and release the port and the camera."""
        self._source = self._controller = self.camera = None
        self._is_timed = False
        self._devices.close()

    def _scan(self, keep: Keep, progress: Progress) -> None:
        with self._guarded():
            source = self._ready(progress)
            assert isinstance(source, StageSweep) and self.camera
            self._gate(self.camera)
            source.scan(lambda frame, *more: keep(self._unmirrored(frame, 1), *more), progress)

    def _unmirrored(self, frames: IntArray, axis: int) -> IntArray:
        return np.flip(frames, axis).copy() if self.rig.camera.mirrored else frames

    def _ready(self, progress: Progress) -> LineSweep | Snapshot | Replay:
        source = self._source = self._source or self._open()
        is_known = (
            self._is_timed or self.settings.camera.latency_ms or self.settings.camera.triggered
        )
        if isinstance(source, LineSweep) and self.camera and not is_known:
            self._gate(self.camera)
            source.measure_latency(progress)
            self._is_timed = True
        return source

    def _open(self) -> LineSweep | Snapshot | Replay:
        settings, wished = self.settings, self.settings.camera
        if wished.kind == "recording":
            path = self.path.parent / Path(str(wished.source)).expanduser()
            return Replay(self.rig, path, wished, len(self.lines))
        # The controller comes first, as starting it ends any beam that was left on. But while the
        # camera is away the beam is known to be off, and each try should not home the motors.
        camera = self._open_camera() if self._is_camera_lost else None
        controller = self._controller = open_controller(settings)
        if controller:
            self._devices.callback(controller.close)
            self.board = controller.start()
        camera = camera or self._open_camera()
        if not (controller and settings.controller):
            return Snapshot(camera)
        if settings.stage and isinstance(controller, Grbl):
            return StageSweep(self.rig, camera, controller, settings.controller, settings.stage)
        return LineSweep(self.rig, camera, controller, settings.controller)

    def _open_camera(self) -> LiveCamera:
        turn = self.settings.mirrors.turn if self.settings.mirrors else 0
        kind = TriggeredCamera if self.settings.camera.triggered else LiveCamera
        self.camera = kind(self.settings.camera, self.rig.camera.size, turn)
        self._devices.callback(self.camera.close)
        self.has_had_frames = True
        return self.camera

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with _signals_as_exits():
            try:
                yield
            except BaseException as error:
                dark = self._controller is None or self._controller.cut()
                self._is_camera_lost = dark and isinstance(error, CameraLost)
                self.close()
                if dark:
                    raise
                cause = error if isinstance(error, HardwareError) else "The scan was interrupted."
                raise BeamUncertain(f"THE BEAM MAY STILL BE ON; cut its power. {cause}") from error


@contextmanager
def _signals_as_exits() -> Iterator[None]:
    """Left to themselves, these signals end Python without running any clean-up."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                if signal.getsignal(number) is signal.SIG_DFL:
                    signal.signal(number, lambda number, _: sys.exit(128 + number))
                    restore.callback(signal.signal, number, signal.SIG_DFL)
        yield
