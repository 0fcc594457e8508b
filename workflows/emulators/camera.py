"""A network camera in software: Motion JPEG over HTTP, on loopback."""

import itertools
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from http import HTTPStatus

import cv2

from ...core.arrays import IntArray
from ...core.io.images import encode_image
from ..jobs.service import Service
from .loopback import HOST, QuietHandler, serve

_FRAME = "/frame.jpg"
_PART = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"


class StreamingCamera(Service):
    """Serves `url` for the length of a `with` block.

    `view(start, stop)` gives the picture of an exposure between two times of `time.perf_counter`,
    and it is sent `latency` seconds after that ends. No frame is ever dropped, so a reader that
    pauses falls behind, as with a real stream. Each request for `frame_url` triggers one exposure.
    """

    def __init__(
        self,
        view: Callable[[float, float], IntArray],
        period: float,
        exposure: float,
        latency: float,
    ) -> None:
        self.view, self.period, self.exposure, self.latency = view, period, exposure, latency
        self._stopping = threading.Event()

    def unplug(self) -> None:
        """End the stream."""
        self._stopping.set()

    def plug_in(self) -> None:
        """Serve new readers again."""
        self._stopping = threading.Event()

    def _start(self, stack: ExitStack) -> None:
        stream, trigger = self._stream, self._trigger

        class Handler(QuietHandler):
            def do_GET(self) -> None:
                if self.path == _FRAME:
                    if jpeg := trigger():
                        self.reply(HTTPStatus.OK, jpeg, "image/jpeg")
                    return
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                with suppress(ConnectionError):
                    stream(self.wfile.write)

        address = f"http://{HOST}:{serve(Handler, stack)}"
        self.url, self.frame_url = f"{address}/stream.mjpg", address + _FRAME
        stack.callback(self.unplug)

    def _trigger(self) -> bytes | None:
        start = time.perf_counter()
        return None if self._stopping.wait(self.exposure) else self._jpeg(start + self.exposure)

    def _jpeg(self, stop: float) -> bytes:
        picture = self.view(stop - self.exposure, stop)
        return encode_image(picture, ".jpg", cv2.IMWRITE_JPEG_QUALITY, 90)

    def _stream(self, send: Callable[[bytes], object]) -> None:
        start, stopping = time.perf_counter(), self._stopping
        for number in itertools.count():
            stop = start + number * self.period
            if stopping.wait(stop + self.latency - time.perf_counter()):
                return
            jpeg = self._jpeg(stop)
            send(_PART % (len(jpeg), jpeg))
