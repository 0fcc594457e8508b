"""Measuring a camera's latency by blinking the laser.

Only lit frames count as evidence: such an exposure ended after the beam came on, and began before
it went off. So the bounds may be loose, but a dim or partial stripe cannot make them wrong.
"""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core.progress import Progress, silent
from .camera import Camera
from .controller import Controller
from .errors import HardwareError
from .feed import POLL, Request
from .light import stripe_rows

STAGE = "Measuring the latency"
BISECTIONS = 4
LONGEST = 3.0
"""Seconds to wait for a blink to show."""


class Bounds(NamedTuple):
    least: float
    most: float


def measure_latency(
    camera: Camera,
    controller: Controller,
    places: Sequence[float],
    vertical: bool,
    progress: Progress = silent,
) -> Bounds:
    """The latency in seconds, with a margin for jitter.

    It is measured at both ends of the sweep, since a rolling shutter delays each row differently.
    `progress` hears of it at every frame, so that an exception from there ends the blinking.
    """

    def bounds_at(place: float, done: int) -> list[float]:
        def poll() -> None:
            progress(STAGE, done, 2)
            controller.poll()

        controller.go(place)
        return list(_Blinker(camera, controller, vertical, poll).bisect() or ())

    found = bounds_at(places[-1], 0) + bounds_at(places[0], 1)
    if len(found) < 4 and len(places) > 2:
        found += bounds_at(places[len(places) // 2], 1)
    if not found:
        raise HardwareError(
            f"{camera.name}: no stripe appeared when the laser was switched on; check the laser's "
            f"power and aim, the lens cap and the exposure, or set latency_ms if over {LONGEST:g} s"
        )
    progress(STAGE, 2, 2)
    margin = camera.feed.jitter
    return Bounds(max(min(found) - margin, 0), max(found) + margin)


class _Blinker:
    """Blinks at one place."""

    def __init__(
        self, camera: Camera, controller: Controller, vertical: bool, poll: Callable[[], None]
    ) -> None:
        self._poll = poll
        self._camera, self._controller, self._vertical = camera, controller, vertical
        self._dark = camera.image(camera.next(), poll)
        self._patience = LONGEST + 2 * camera.count * camera.period

    def bisect(self) -> Bounds | None:
        """One blink is good to a frame period. Each further one is timed to halve the doubt."""
        if (best := self._blink(Bounds(0, 0))) is None:
            return None
        for halvings in range(1, BISECTIONS + 1):
            step = self._camera.period / 2**halvings
            seen = self._blink(Bounds(best.least + step, best.most - step)) or best
            best = Bounds(max(best.least, seen.least), min(best.most, seen.most))
        return best

    def _blink(self, hoped: Bounds) -> Bounds | None:
        """Switch on and off at the moments that would prove the `hoped` bounds."""
        self._await_phase(hoped.most)
        on = time.monotonic()
        self._controller.light(True)
        while not (first := self._lit_frame()) and time.monotonic() < on + self._patience:
            pass
        self._await_phase(hoped.least + self._camera.span)
        self._controller.light(False)
        off = time.monotonic()
        if not first:
            return None
        last = first
        while frame := self._lit_frame():
            last = frame
            if frame.last > off + self._patience:
                raise HardwareError(
                    f"{self._camera.name}: the stripe stayed when the laser was switched off; "
                    "check its wiring, and that nothing moves in view"
                )
        return Bounds(last.first - off - self._camera.span, first.last - on)

    def _lit_frame(self) -> Request | None:
        """The next frame, if it shows the stripe."""
        request = self._camera.next()
        self._poll()
        image = self._camera.image(request, self._poll)
        return None if stripe_rows(image, self._dark, self._vertical) is None else request

    def _await_phase(self, lead: float) -> None:
        moment = self._camera.feed.next_beat(time.monotonic() + lead) - lead
        while moment - time.monotonic() > 2 * POLL:
            time.sleep(POLL)
            self._poll()
        time.sleep(max(moment - time.monotonic(), 0))
