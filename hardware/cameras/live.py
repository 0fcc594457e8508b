"""A live camera that can say when each of its frames was exposed."""

import math
import time
from collections.abc import Callable

import numpy as np

from ...core.arrays import IntArray
from ..errors import HardwareError
from ..settings import MAX_FRAMES, VideoSettings
from .grabber import FrameGrabber, FrameRequest
from .video import camera_name, lock_exposure, open_video, postprocess

Poll = Callable[[], None]


def frames_for_a_turn(turn: float, exposure: float, period: float) -> int | None:
    """How many consecutive frames see a spinning mirror at every angle. None if too many would."""
    for count in range(1, MAX_FRAMES + 1):
        starts = np.sort(np.arange(count) * period % turn)
        if np.diff(starts, append=turn).max() <= exposure * 1.001:
            return count
    return None


class LiveCamera:
    """A device or a stream. `turn` is the period of the spinning mirror, if there is one."""

    def __init__(self, settings: VideoSettings, size: tuple[int, int], turn: float = 0) -> None:
        self.name, self._settings, self._size = camera_name(settings), settings, size
        least, most = settings.latency_ms or (0, 0)
        self.latency = least / 1000, most / 1000
        """The least and the most time from the end of an exposure to its frame's arrival."""
        self.locked = settings.kind == "device" and settings.lock
        self._connect(turn)

    def _connect(self, turn: float) -> None:
        settings, size = self._settings, self._size
        video = open_video(settings, size)
        try:
            exposure = lock_exposure(video, settings) if self.locked else None
        except BaseException:
            video.release()
            raise
        self.grabber = FrameGrabber(video, self.name, settings.timeout)
        try:
            self.image(self.grabber.request(time.perf_counter()))
            self.exposure = exposure or (settings.exposure_ms or 1000 * self.period) / 1000
            self.count = settings.frames or (self._spanning(turn) if turn else 1)
            """The frames that are merged into one."""
        except BaseException:
            self.close()
            raise

    @property
    def period(self) -> float:
        return self.grabber.period

    @property
    def span(self) -> float:
        """How long a frame gathers light. Of two fields, the first starts half a frame earlier."""
        return self.exposure + (self._settings.interlaced != "no") * self.period / 2

    def window(self, start: float) -> tuple[float, float]:
        """Between which times the frame that `expose(start)` asks for may gather light."""
        first, due = self._arrivals(start)
        return first - self.span - self.latency[1], due - self.latency[0]

    def expose(self, start: float) -> FrameRequest:
        """Ask for a frame that holds no light from before `start`, by `time.perf_counter`."""
        first, due = self._arrivals(start)
        return self.grabber.request(
            first - min(2 * self.grabber.jitter, self.period / 2), self.count, due
        )

    def next(self) -> FrameRequest:
        """Ask for whichever frame comes next."""
        return self.grabber.request(time.perf_counter(), self.count)

    def merged_from(self, request: FrameRequest, count: int) -> FrameRequest:
        """Ask for the brightest of `count` frames, from that of another request on."""
        return self.grabber.request(request.after, count)

    def hold(self, request: FrameRequest, poll: Poll) -> float:
        """Wait until a frame should have been exposed, though not delivered. The time then."""
        self.grabber.wait(request, poll, request.due - self.latency[0])
        return time.perf_counter()

    def exposed_by(self, request: FrameRequest, moment: float) -> bool:
        """Whether a delivered frame holds no light from after `moment`."""
        on_time = request.last <= request.due + self.period / 2
        return min(request.last, request.due if on_time else math.inf) - self.latency[0] <= moment

    def image(self, request: FrameRequest, poll: Poll = lambda: None) -> IntArray:
        """Wait for a frame."""
        self._wait(request, poll)
        assert request.image is not None
        return postprocess(request.image, self._settings, self._size)

    def close(self) -> None:
        self.grabber.close()

    def _wait(self, request: FrameRequest, poll: Poll) -> None:
        self.grabber.wait(request, poll, math.inf)

    def _arrivals(self, start: float) -> tuple[float, float]:
        # The frame clock is steadier than the frames' arrival, so its tick picks the frame.
        first = self.grabber.next_tick(start + self.span + self.latency[1])
        return first, first + (self.count - 1) * self.period

    def _spanning(self, turn: float) -> int:
        rate = self._settings.frame_rate
        if not rate and self.exposure < turn:  # the count hangs on the exact period
            self.image(self.grabber.request(time.perf_counter(), MAX_FRAMES))
        # A stated rate is the more exact, unless the camera has clearly chosen another.
        period = 1 / rate if rate and abs(rate * self.period - 1) < 0.15 else self.period
        if count := frames_for_a_turn(turn, self.exposure, period):
            return count
        raise HardwareError(
            f"{self.name}: exposures of {1000 * self.exposure:.3g} ms, {1 / period:.3g} a second, "
            f"leave gaps in the line; expose for a whole turn ({1000 * turn:g} ms), "
            "or change turns_per_second"
        )
