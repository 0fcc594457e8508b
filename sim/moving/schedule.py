"""The order of a scan's frames: which camera takes each, of which lines, when and at what pose."""

from itertools import groupby
from typing import NamedTuple, Self

from ...core.capture import ALL_LINES, LASER_OFF, MAX_FRAMES, Capture
from ...core.errors import InputError
from ...core.rig import Rig
from ...scenes.schema.settings import Settings
from ...scenes.schema.stage import StageSettings

_DIGITS = 9  # of times and poses, which a manifest lists


class Schedule(NamedTuple):
    """For each frame, what the fields of `Capture` with these names hold."""

    lines: tuple[int, ...]
    cameras: tuple[int, ...]
    times: tuple[float, ...]
    poses: tuple[float, ...] | None

    @classmethod
    def like(cls, capture: Capture, period: float) -> Self:
        """A capture's own. If it has no times, its frames are `period` seconds apart."""
        count = len(capture.lines)
        times = capture.times or tuple(round(k * period, _DIGITS) for k in range(count))
        return cls(capture.lines, capture.cameras or (0,) * count, times, capture.poses)


def schedule(settings: Settings, rig: Rig) -> Schedule:
    """At each step, any laser-off frames and then the lit ones."""
    stage, period = settings.stage or StageSettings(), settings.sensor.period
    steps, stride = (stage.steps, stage.stride(rig.stage)) if rig.stage else (1, 0.0)
    every = bool(settings.room.ambient_lux) if stage.off_every is None else stage.off_every
    lit, unlit = _slots(settings, rig), [[(LASER_OFF, n) for n in range(len(rig.cameras))]]
    count = steps * sum(map(len, lit)) + (every and -(-steps // every) * len(rig.cameras))
    if count > MAX_FRAMES:
        cause = f"the scan would have {count:,} frames; the limit is {MAX_FRAMES:,}"
        raise InputError(f"stage.steps and laser.lines: {cause}")
    frames, tick = [], 0
    for step in range(steps):
        slots = unlit + lit if every and step % every == 0 else lit
        for number, slot in enumerate(slots):
            pose = stage.start + stride * (step + stage.continuous * number / len(slots))
            moment = round(tick * period, _DIGITS), round(pose, _DIGITS)
            frames += [(*shown, *moment) for shown in slot]
            tick += 1
    lines, cameras, times, poses = zip(*frames, strict=True)
    return Schedule(lines, cameras, times, poses if rig.stage else None)


def _slots(settings: Settings, rig: Rig) -> list[list[tuple[int, int]]]:
    """A step's exposures in turn, each as the line and the camera of the frames taken at once.

    Heads take turns, so that no camera sees another head's laser.
    """
    cameras, seen = range(len(rig.cameras)), list(map(rig.seen_by, range(len(rig.cameras))))
    together = settings.stage is not None and settings.stage.lasers == "together"
    if settings.laser.mechanism != "projector":
        if not together:
            return [[(n, c) for c in cameras if n in seen[c]] for n in range(rig.lines)]
        if len({(sheet.laser, sheet.origin) for sheet in rig.sheets}) < rig.lines:
            cause = 'only a laser.mechanism of "projector" draws several lines at once'
            raise InputError(f'stage.lasers = "together": {cause}')
    return [
        [(ALL_LINES if lines[1:] else lines[0], camera) for camera in same]
        for lines, same in groupby(sorted(cameras, key=seen.__getitem__), seen.__getitem__)
    ]
