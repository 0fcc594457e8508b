"""The self-check: whether a rig works."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.capture import ALL_LINES, Capture
from .errors import HardwareError
from .scanner import HardwareScanner
from .stripe_detection import stripe_rows


class Finding(NamedTuple):
    name: str
    passed: bool
    detail: str


def check_scanner(scanner: HardwareScanner) -> list[Finding]:
    """Take one capture, and judge the devices and the stripe."""
    try:
        capture = _first_pose(scanner) if scanner.settings.stage else scanner.capture()
    except HardwareError as error:
        return [Finding("devices", False, str(error))]
    return [*_devices(scanner), *judge(capture)]


def _first_pose(scanner: HardwareScanner) -> Capture:
    """A stage's stripes need not move, so its lasers are judged as one."""
    in_turn = scanner.settings.stage and scanner.settings.stage.lasers == "in_turn"
    frames, off = scanner.photograph(range(scanner.rig.lines if in_turn else 1))
    return Capture(frames.max(axis=0)[None], scanner.rig.head(), (ALL_LINES,), off)


def _devices(scanner: HardwareScanner) -> Iterator[Finding]:
    if scanner.board:
        yield Finding("controller", True, scanner.board)
    if camera := scanner.camera:
        exposure = f"{1000 * camera.exposure:.3g} ms ({'locked' if camera.locked else 'as stated'})"
        if not (camera.locked or scanner.settings.camera.exposure_ms):
            exposure = "unknown"
        detail = f"{1 / camera.period:.1f} frames a second, {camera.count} a line"
        detail = "triggered" if scanner.settings.camera.triggered else detail
        yield Finding("camera", True, f"{detail}; exposure {exposure}")
        if scanner.board and not scanner.settings.camera.triggered:
            least, most = (1000 * bound for bound in camera.latency)
            how = "as stated" if scanner.settings.camera.latency_ms else "measured"
            detail = f"latency_ms = [{math.floor(least)}, {math.ceil(most)}] ({how})"
            yield Finding("latency", True, detail)


def judge(capture: Capture) -> Iterator[Finding]:
    """Whether the stripe appears, moves one way, and leaves the exposure alone."""
    found = [stripe_rows(frame, capture.off, capture.rig.vertical) for frame in capture.frames]
    traces = [rows for rows in found if rows is not None]
    seen = 2 * len(traces) >= len(found)
    advice = "" if seen else "; check the laser's power and aim, the lens cap and the exposure"
    yield Finding("stripe", seen, f"seen in {len(traces)} of {len(found)} frames{advice}")
    if len(traces) > 1:
        steps = np.diff([np.nanmedian(rows) for rows in traces])
        onward = max(np.sum(steps > 0), np.sum(steps < 0))
        moves = bool(onward >= 0.7 * len(steps) and abs(steps.sum()) >= 3)
        advice = "" if moves else "; check the motor's power, its coupling, and positions"
        detail = f"{abs(steps.sum()):.0f} px in all, onward in {onward} of {len(steps)} steps"
        yield Finding("movement", moves, detail + advice)
    if capture.off is not None:
        levels = [float(np.median(frame[::4, ::4])) for frame in (*capture.frames, capture.off)]
        change = max(levels) - min(levels)
        steady = change <= 2 + 0.1 * min(levels)
        advice = "" if steady else "; turn off automatic exposure and gain, and lamps that flicker"
        yield Finding("brightness", steady, f"the background varies by {change:g} levels{advice}")
