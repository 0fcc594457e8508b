"""The watch page's sources of captures."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ...core.capture import Capture, CaptureManifest
from ...core.errors import InputError
from ...core.progress import Progress
from ...hardware.cameras.recording import VIDEO_SUFFIXES
from ...hardware.errors import RecordingEnded
from ...hardware.scanner import HardwareScanner
from ...scenes.scene import load_scene
from ...scenes.schema.subjects.motion import ACTIONS
from ...sim.scanner import VirtualScanner
from ..inputs.labelled_scans import find_captures
from .analysis import Observation

CLIP_INTERVAL = 0.1
ACTION_SECONDS = 4
_MOST_SCANS = 100_000


class Source(ABC):
    """Captures, one after another."""

    name: str
    interval: float
    """The usual seconds from one to the next."""
    has_laser = False

    @property
    def reconnects(self) -> bool:
        """Whether to carry on when a lost camera is back, which must light no laser."""
        return False

    @abstractmethod
    def take(self, progress: Progress) -> Observation:
        """The next. An exception from `progress` ends a scan there, with the laser off."""

    def rest(self) -> None:  # noqa: B027
        """Release any devices, until the next `take`."""


class Scanner(Source):
    """The devices of a rig file, or the recording that it names in their place."""

    def __init__(self, rig: Path, empty: Path | None) -> None:
        self._open, self._count = partial(HardwareScanner, rig, empty), itertools.count(1)
        self._scanner: HardwareScanner | None = self._open()
        self.name, self.has_laser = str(rig), self._scanner.settings.camera.kind != "recording"
        self.interval = 0.0 if self.has_laser else 1.0
        self.rest()

    @property
    def reconnects(self) -> bool:
        scanner = self._scanner
        return bool(scanner and scanner.has_had_frames and not scanner.settings.controller)

    def take(self, progress: Progress) -> Observation:
        self._scanner = self._scanner or self._open()
        try:
            capture = self._scanner.capture(progress)
        except RecordingEnded as end:
            raise RecordingEnded(f"The recording has ended, and will start again: {end}") from None
        return Observation(capture, f"Scan {next(self._count)}.")

    def rest(self) -> None:
        """The file is then read again, for a changed port. A recording keeps its place."""
        if self.has_laser and (scanner := self._scanner):
            self._scanner = None
            scanner.close()


class Captures(Source):
    """Every capture at or below a folder, round and round."""

    interval = 1.0

    def __init__(self, folder: Path, empty: Path | None) -> None:
        paths = find_captures(folder)
        if not paths:
            raise InputError(f"{folder}: holds no captures; {_RECORDING}")
        self.name, self._paths = str(folder), itertools.cycle(paths)
        self._empty = empty and replace(Capture.load(empty), empty=None)

    def take(self, progress: Progress) -> Observation:
        path = next(self._paths)
        manifest, capture = CaptureManifest.load(path), Capture.load(path)
        capture = replace(capture, empty=self._empty or capture.empty)
        return Observation(capture, f"From {path}.", manifest.label, manifest.subject)


class Motion(Source):
    """A scene's scanner, before a person who follows a BVH clip or a built-in action, in a loop."""

    interval = CLIP_INTERVAL

    def __init__(self, clip: str, scene: str | Path, keys: Mapping[str, Any], seed: int) -> None:
        keys = {"instants": 1, **keys}
        if clip in ACTIONS:
            keys |= {"subject.motion": None, "subject.actions": [clip]}
            start, stop = 0.0, ACTION_SECONDS
        else:
            from ...sim.motion.library import open_library

            keys |= {"subject.motion": clip, "subject.actions": []}
            subject = load_scene(scene, keys).typical.subject
            [found] = open_library(Path(clip), subject.joint_names, subject.motion_up).clips
            start, stop = float(found.start), found.duration
        count = min(math.floor((stop - start) / CLIP_INTERVAL) + 1, _MOST_SCANS)
        sequence = {"scans": count, "interval": CLIP_INTERVAL}
        keys |= {"subject.time": start, "subject.sequence": sequence}
        self.name, self._scanner = clip, VirtualScanner(load_scene(scene, keys), seed)
        self._steps = itertools.cycle(range(count))

    def take(self, progress: Progress) -> Observation:
        step = next(self._steps)
        return Observation.simulated(
            self._scanner, step, f"Simulated, {step * CLIP_INTERVAL:.1f} s in."
        )


_RECORDING = "to watch a video or a folder of frames, name it as `source` in a rig file"


def open_source(
    name: str | Path,
    scene: str | Path = "reference",
    overrides: Mapping[str, Any] | None = None,
    seed: int = 0,
    empty: Path | None = None,
) -> Source:
    """A rig file, a folder of captures, a BVH clip or a built-in action. No device is opened yet.

    `scene` scans a clip or an action. `empty` is a capture of the empty room, for the others.
    """
    path, kind = Path(name), Path(name).suffix.lower()
    if overrides and (path.is_dir() or kind == ".toml"):
        raise InputError(f"--set would have no effect, as {path} is not simulated")
    if path.is_dir():
        return Captures(path, empty)
    if kind == ".toml":
        return Scanner(path, empty)
    if kind == ".bvh" or str(name) in ACTIONS:
        if empty:
            raise InputError("--empty is for real captures; a scene has the key empty_room")
        return Motion(str(name), scene, overrides or {}, seed)
    if kind in VIDEO_SUFFIXES:
        raise InputError(f"{path}: {_RECORDING}")
    kinds = f"a rig file, a folder of captures, a .bvh clip or an action ({', '.join(ACTIONS)})"
    raise InputError(f"{path}: --watch takes {kinds}")
