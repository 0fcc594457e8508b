"""Recorded frames as a capture."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from ...core.arrays import IntArray
from ...core.capture import (
    ALL_LINES,
    MANIFEST,
    Capture,
    check_capture_size,
    check_same_kind,
    find_off,
)
from ...core.errors import InputError, blaming
from ...core.io.images import in_channels_of, read_image
from ...core.rig import MAX_LINES, Camera, Rig
from ...hardware.cameras.recording import Frame, Recording


def assemble(
    source: Path,
    rig: Rig,
    off: Path | None = None,
    empty: Path | None = None,
    lines: Sequence[int] | None = None,
    chosen: slice = slice(None),
) -> Capture:
    """A capture from a folder of frames, a video or one image.

    `chosen` picks the frames. `lines` gives the line of each, unless there is a frame for each of
    the rig's lines, one frame of them all, or only one line. `empty` is recorded in the same way.
    """
    off = off or find_off(source)
    frames = _frames(frames_folder(source), rig, off, chosen)
    room = assemble(empty, rig, lines=lines, chosen=chosen) if empty else None
    dark = in_channels_of(frames[0], off and read_image(off))
    if is_mirrored(source, rig.camera):
        frames, dark = np.flip(frames, 2).copy(), None if dark is None else np.fliplr(dark).copy()
    with blaming(source):
        return Capture(frames, rig, tuple(lines or _lines(len(frames), rig)), dark, room)


def recorded_files(*sources: Path | None) -> Iterator[Path]:
    """The sources, and whatever `assemble` may read in them, which may be links to elsewhere."""
    for source in filter(None, sources):
        yield source
        yield from filter(Path.is_file, [*source.glob("*"), *source.glob("frames/*")])


def frames_folder(source: Path) -> Path:
    """A recording, or the frames of a capture."""
    return source / "frames" if (source / MANIFEST).exists() else source


def is_mirrored(source: Path, camera: Camera) -> bool:
    """Whether a recording's frames are still mirror images. A capture's never are."""
    return camera.mirrored and not any(
        (each / MANIFEST).exists() for each in (source, source.parent)
    )


def check_size(frame: Frame, camera: Camera) -> None:
    """Refuse a frame that is not of the camera's size."""
    if (size := frame.image.shape[1::-1]) != camera.size:
        sizes = "it is {}×{}, but the rig's camera is {}×{}".format(*size, *camera.size)
        raise InputError(f"{frame.source}: {sizes}")


def has_no_colour(image: IntArray) -> bool:
    """Whether an image has three channels that are all alike."""
    if image.ndim < 3:
        return False
    red, green, blue = cv2.split(image)
    return np.array_equal(red, green) and np.array_equal(green, blue)


def _frames(source: Path, rig: Rig, off: Path | None, chosen: slice) -> IntArray:
    frames: list[IntArray] = []
    recording = Recording([source], [off] if off else [])
    for frame in recording.frames(chosen):
        image = frame.image
        check_same_kind(image, frames[0] if frames else image, frame.source, "the first")
        check_size(frame, rig.camera)
        frames.append(image)
        check_capture_size(len(frames) * image.nbytes, source)
        if len(frames) > MAX_LINES:
            raise InputError(f"{source}: over {MAX_LINES} frames; choose some with --frames")
    if not frames:
        raise InputError(f"{source}: --frames chooses none of its frames")
    # Video decodes to colour even when it was recorded in grey.
    grey = all(map(has_no_colour, frames))
    return np.stack([each[..., 0] for each in frames] if grey else frames)


def _lines(count: int, rig: Rig) -> Sequence[int]:
    if count == rig.lines:
        return range(count)
    if rig.lines == 1:
        return [0] * count
    if count == 1:
        return [ALL_LINES]
    raise InputError(
        f"{count} frames, but the rig has {rig.lines} lines; "
        "choose frames with --frames, or name their lines with --lines"
    )
