"""A software-triggered camera: each HTTP request exposes one frame, so no clock has to be kept."""

import http.client
import time
from urllib.parse import urlsplit

import cv2
import numpy as np

from ...core.arrays import IntArray
from ...core.io.images import MAX_IMAGE_BYTES, opencv_silenced
from ..errors import CameraLost, HardwareError
from .grabber import POLL, FrameRequest
from .live import LiveCamera, Poll

ROUND_TRIP = 0.02
"""Seconds allowed for a frame to be asked for and sent. One that takes longer is taken again."""


class TriggeredCamera(LiveCamera):
    """A frame is fetched when it is first waited for."""

    def _connect(self, turn: float) -> None:
        settings, url = self._settings, urlsplit(str(self._settings.source))
        self.exposure, self.count = (settings.exposure_ms or 0) / 1000, 1
        if self.exposure < 0.999 * turn:
            raise HardwareError(f"{self.name}: expose for a whole turn ({1000 * turn:g} ms)")
        self._path = url._replace(scheme="", netloc="").geturl() or "/"
        try:
            self._link = http.client.HTTPConnection(url.netloc, timeout=settings.timeout)
        except http.client.InvalidURL:
            raise HardwareError(f"{self.name}: write it as http://HOST:PORT/PATH") from None
        self.image(self.next())

    @property
    def period(self) -> float:
        return self.exposure + ROUND_TRIP

    def window(self, start: float) -> tuple[float, float]:
        return start, start + self.latency[1] + self.period

    def expose(self, start: float) -> FrameRequest:
        return FrameRequest(start + self.latency[1], 1, self.window(start)[1] + self.latency[0])

    def next(self) -> FrameRequest:
        return self.expose(time.perf_counter())

    def merged_from(self, request: FrameRequest, count: int) -> FrameRequest:
        return request

    def hold(self, request: FrameRequest, poll: Poll) -> float:
        self.image(request, poll)
        return request.last

    def exposed_by(self, request: FrameRequest, moment: float) -> bool:
        return request.last <= moment

    def close(self) -> None:
        self._link.close()

    def _wait(self, request: FrameRequest, poll: Poll) -> None:
        if request.done:
            return
        while (left := request.after - time.perf_counter()) > 0:
            poll()
            time.sleep(min(left, POLL))
        data = self._fetch()
        request.first = request.last = time.perf_counter()
        request.image, request.count = self._decoded(data), 0

    def _fetch(self) -> bytes:
        try:
            self._link.request("GET", self._path)
            reply = self._link.getresponse()
            data = reply.read(MAX_IMAGE_BYTES) if reply.length else b""  # a stream has no length
        except (OSError, http.client.HTTPException):
            self.close()
            raise CameraLost(f"{self.name}: no frame came; is it unplugged or off?") from None
        return data

    def _decoded(self, data: bytes) -> IntArray:
        with opencv_silenced():
            image = cv2.imdecode(np.frombuffer(data or b"\0", np.uint8), cv2.IMREAD_COLOR)
        if image is None:
            self.close()
            raise HardwareError(f"{self.name}: that is not one image; is it a stream?")
        return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), np.uint8)
