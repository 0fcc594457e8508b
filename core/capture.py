"""What a scanner returns, and the folder that stores it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
import tomli_w
from pydantic import AfterValidator, Field

from .arrays import IntArray
from .errors import InputError, blaming
from .frames import LazyFrames, check_capture_size, lazy_frames
from .io.display import overlaid, shrunk
from .io.files import check_version, list_files, writing
from .io.images import IMAGE_SUFFIXES, encode_image, read_image
from .io.png import encode_png
from .labels import composed
from .rig import MAX_LINES, Camera, Rig
from .validation import Count, Number, Section, plain, read_toml, validate

FORMAT = 2
MANIFEST = "capture.toml"
ALL_LINES = -1
LASER_OFF = -2
MAX_FRAMES = 20_000

_Name = Annotated[str, AfterValidator(composed)]


class CaptureManifest(Section):
    """The contents of `capture.toml`."""

    format: Literal[1, 2] = 1
    label: _Name | None = None
    subject: _Name | None = None
    """Who was scanned. `evaluate` leaves out the subjects that a model was trained on."""
    lines: tuple[Annotated[Count, Field(ge=LASER_OFF)], ...] = Field(
        min_length=1, max_length=MAX_FRAMES
    )
    cameras: tuple[Count, ...] | None = None
    times: tuple[Number, ...] | None = None
    poses: tuple[Number, ...] | None = None
    rig: Rig

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        if not path.exists():
            cause = f"not a capture: it has no {MANIFEST}" if folder.exists() else "no such folder"
            raise InputError(f"{folder}: {cause}")
        tables = read_toml(path)
        check_version(tables.get("format", FORMAT), FORMAT, path, oldest=1)
        return validate(cls, tables, path)

    def save(self, folder: Path) -> None:
        text = tomli_w.dumps(self.model_dump(exclude_none=True))
        (folder / MANIFEST).write_text(text, encoding="utf-8")


class FrameMetadata(NamedTuple):
    """What a capture knows of one frame."""

    lines: tuple[int, ...]
    """The lines that are lit: one, several, or none."""
    camera: int
    time: float | None
    pose: float | None


@dataclass(frozen=True, eq=False)
class Capture:
    """Camera frames and the rig that took them. This is all that a recognizer sees."""

    frames: IntArray
    """(exposures, height, width), of 8 or 16 bits, with a last axis of 3 for RGB.

    Those of a rig with a stage or several cameras are read or drawn as they are indexed.
    """
    rig: Rig
    lines: tuple[int, ...]
    """The line that is lit in each frame, `ALL_LINES` that its camera films, or `LASER_OFF`."""
    off: IntArray | None = None
    """One frame of camera 0 with the laser off."""
    empty: "Capture | None" = None
    """The same exposures of the empty room."""
    cameras: tuple[int, ...] | None = None
    """The camera that took each frame. None is camera 0 throughout."""
    times: tuple[float, ...] | None = None
    """Seconds from the scan's start to each frame, where that is known."""
    poses: tuple[float, ...] | None = None
    """The stage's pose at each frame, as its encoder reads it: degrees or metres."""

    def __post_init__(self) -> None:
        for name in "lines", "cameras", "times", "poses":
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(plain(values)))
                if len(values) != (count := len(self.frames)):
                    raise InputError(f"{name} lists {len(values)} frames, but there are {count}")
        self._check_exposures()
        if not isinstance(self.frames, LazyFrames):  # those are checked as they are read or saved
            for camera in set(self.cameras or (0,)):
                _check_frame(self.frames.shape[1:], self.frames.dtype, self.rig.cameras[camera])
        if self.off is not None:
            first = self.frames[self.cameras.index(0) if self.cameras and 0 in self.cameras else 0]
            if (self.off.shape, self.off.dtype) != (first.shape, first.dtype):
                found, others = (f"{each.dtype} {each.shape}" for each in (self.off, first))
                raise InputError(f"the laser-off frame is {found}, but the others {others}")
        if self.empty and (self.empty.rig, self.empty.lines) != (self.rig, self.lines):
            raise InputError("the empty room was captured with another rig or other lines")

    def _check_exposures(self) -> None:
        rig = self.rig
        if not 0 < len(self.lines) <= MAX_FRAMES:
            raise InputError(f"a capture has 1 to {MAX_FRAMES:,} frames, not {len(self.lines):,}")
        least = ALL_LINES if rig.is_plain else LASER_OFF
        if not all(least <= line < rig.lines for line in self.lines):
            raise InputError(f"lines must be from {least} to {rig.lines - 1} for this rig")
        if not all(0 <= camera < len(rig.cameras) for camera in self.cameras or ()):
            raise InputError(f"cameras must be from 0 to {len(rig.cameras) - 1} for this rig")
        for frame, line in enumerate(self.lines if rig.other_cameras else ()):
            camera = self.cameras[frame] if self.cameras else 0
            if line >= 0 and camera not in (rig.sheets[line].cameras or (camera,)):
                cause = f"has line {line}, which its camera {camera} does not film"
                raise InputError(f"frame {frame} {cause}")
        if rig.stage and self.poses is None:
            raise InputError("the rig has a stage, so each frame needs its pose")
        if self.poses and not rig.stage:
            raise InputError("the frames have poses, but the rig has no stage")
        if not np.isfinite([*(self.times or ()), *(self.poses or ())]).all():
            raise InputError("times and poses must be finite")

    def exposure(self, frame: int) -> FrameMetadata:
        """The lit lines, the camera, the time and the pose of a frame."""
        line, camera = self.lines[frame], self.cameras[frame] if self.cameras else 0
        lit = () if line == LASER_OFF else self.rig.seen_by(camera) if line < 0 else (line,)
        time, pose = (each[frame] if each else None for each in (self.times, self.poses))
        return FrameMetadata(lit, camera, time, pose)

    def off_for(self, frame: int) -> IntArray | None:
        """The laser-off frame of a frame's camera at its pose, or else that camera's only one."""
        _, camera, _, pose = self.exposure(frame)
        unlit = self._unlit.get(camera, {})
        if pose in unlit or len(unlit) == 1:
            return self.frames[unlit[pose] if pose in unlit else next(iter(unlit.values()))]
        return None if camera else self.off

    @cached_property
    def _unlit(self) -> dict[int, dict[float | None, int]]:
        """The numbers of the `LASER_OFF` frames, by camera and pose."""
        found: dict[int, dict[float | None, int]] = {}
        for frame in np.flatnonzero(np.equal(self.lines, LASER_OFF)).tolist():
            _, camera, _, pose = self.exposure(frame)
            found.setdefault(camera, {})[pose] = frame
        return found

    def __repr__(self) -> str:
        count, (width, height) = len(self.frames), self.rig.camera.size
        more = ", laser off" * (self.off is not None) + ", empty room" * bool(self.empty)
        return f"<Capture: {count} {self.frames.dtype} frames of {width}×{height}{more}>"

    def _repr_png_(self) -> bytes:
        """In a notebook: the frames laid over one another."""
        return encode_image(shrunk(overlaid(self.frames)))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read a capture folder."""
        folder = Path(folder)
        manifest = CaptureManifest.load(folder)
        room = folder / "empty"
        return cls._read(folder, manifest, cls._read(room, manifest) if room.is_dir() else None)

    @classmethod
    def _read(cls, folder: Path, manifest: CaptureManifest, empty: Self | None = None) -> Self:
        rig, each = manifest.rig, (manifest.cameras, manifest.times, manifest.poses)
        paths = _frame_files(folder / "frames", len(manifest.lines))
        frames = _read_frames(paths) if rig.is_plain else _open_frames(paths, manifest)
        path = find_off(folder)
        off = path and read_image(path)
        with blaming(folder):
            return cls(frames, rig, manifest.lines, off, empty, *each)

    def save(
        self,
        folder: str | Path,
        label: str | None = None,
        subject: str | None = None,
        force: bool = False,
    ) -> None:
        """Write a capture folder, whole or not at all, a frame at a time."""
        manifest = self.manifest(label, subject)
        with writing(Path(folder), force, MANIFEST) as draft:
            _write_images(draft, self)
            if self.empty:
                _write_images(draft / "empty", self.empty)
            manifest.save(draft)

    def manifest(self, label: str | None = None, subject: str | None = None) -> CaptureManifest:
        """What `capture.toml` would say."""
        cameras = self.cameras if any(self.cameras or ()) else None
        return CaptureManifest(
            format=2 if self.rig.format == 2 or self.times or self.lines[MAX_LINES:] else 1,
            label=label,
            subject=subject,
            lines=self.lines,
            cameras=cameras,
            times=self.times,
            poses=self.poses,
            rig=self.rig,
        )


def find_off(folder: Path) -> Path | None:
    """The image called `off` in a folder, which is taken to have the laser off."""
    images = list_files(folder, IMAGE_SUFFIXES) if folder.is_dir() else []
    return next((path for path in images if path.stem.lower() == "off"), None)


def check_same_kind(image: IntArray, first: IntArray, source: object, name: str) -> None:
    """Refuse a frame whose size or depth is not that of the `first`, which is called `name`."""
    if (image.shape, image.dtype) != (first.shape, first.dtype):
        raise InputError(
            f"{source}: {image.dtype} {image.shape}, but {name} is {first.dtype} {first.shape}"
        )


def _check_frame(shape: tuple[int, ...], kind: np.dtype, camera: Camera) -> None:
    width, height = camera.size
    if kind not in (np.uint8, np.uint16):
        raise InputError(f"frames must be uint8 or uint16, not {kind}")
    if shape not in ((height, width), (height, width, 3)):
        raise InputError(f"frames of shape {shape} do not fit a {width}×{height} camera")


def _frame_files(folder: Path, count: int) -> list[Path]:
    paths = list_files(folder, IMAGE_SUFFIXES) if folder.is_dir() else []
    if len(paths) != count:
        raise InputError(f"{folder}: {len(paths)} images, but {MANIFEST} lists {count} frames")
    return paths


def _open_frames(paths: list[Path], manifest: CaptureManifest) -> IntArray:
    firsts: dict[int, tuple[IntArray, str]] = {}

    def read(number: int) -> IntArray:
        path, camera = paths[number], manifest.cameras[number] if manifest.cameras else 0
        image = read_image(path)
        with blaming(path):
            _check_frame(image.shape, image.dtype, manifest.rig.cameras[camera])
        first, name = firsts.setdefault(camera, (image, path.name))
        check_same_kind(image, first, path, name)
        return image

    return lazy_frames(len(paths), read)


def _read_frames(paths: list[Path]) -> IntArray:
    count, first = len(paths), read_image(paths[0])
    check_capture_size(count * first.nbytes, paths[0].parent)
    frames = np.empty((count, *first.shape), first.dtype)
    for number, path in enumerate(paths):
        image = read_image(path) if number else first
        check_same_kind(image, first, path, paths[0].name)
        frames[number] = image
    return frames


def _write_images(folder: Path, capture: Capture) -> None:
    (folder / "frames").mkdir(parents=True)
    digits = max(3, len(str(len(capture.frames) - 1)))
    for number, frame in enumerate(capture.frames):
        _check_frame(frame.shape, frame.dtype, capture.rig.cameras[capture.exposure(number).camera])
        (folder / "frames" / f"{number:0{digits}}.png").write_bytes(encode_png(frame))
    if capture.off is not None:
        (folder / "off.png").write_bytes(encode_png(capture.off))
