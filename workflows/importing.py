"""Recorded frames as a capture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core.arrays import IntArray
from ..core.capture import ALL_LINES, MANIFEST, Capture, check_capture_size
from ..core.errors import InputError
from ..core.files import list_files
from ..core.images import IMAGE_SUFFIXES, read_image
from ..core.rig import MAX_LINES, Rig
from ..hardware.recording import Recording


def find_off(folder: Path) -> Path | None:
    """The image called `off` in a folder, which is taken to have the laser off."""
    images = list_files(folder, IMAGE_SUFFIXES) if folder.is_dir() else []
    return next((path for path in images if path.stem.lower() == "off"), None)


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
    frames = _frames(
        source / "frames" if (source / MANIFEST).exists() else source, rig, off, chosen
    )
    room = assemble(empty, rig, lines=lines, chosen=chosen) if empty else None
    dark = _like(read_image(off), frames[0]) if off else None
    try:
        return Capture(frames, rig, tuple(lines or _lines(len(frames), rig)), dark, room)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _frames(source: Path, rig: Rig, off: Path | None, chosen: slice) -> IntArray:
    start, step = chosen.start or 0, chosen.step or 1
    frames: list[IntArray] = []
    for number, frame in enumerate(Recording([source], [off] if off else [])):
        if chosen.stop is not None and number >= chosen.stop:
            break
        if number < start or (number - start) % step:
            continue
        image = frame.image
        if frames and (image.shape, image.dtype) != (frames[0].shape, frames[0].dtype):
            first = f"{frames[0].dtype} {frames[0].shape}"
            raise InputError(
                f"{frame.source}: {image.dtype} {image.shape}, but the first is {first}"
            )
        if image.shape[1::-1] != rig.camera.size:
            sizes = "it is {}×{}, but the rig's camera is {}×{}"
            raise InputError(
                f"{frame.source}: {sizes.format(*image.shape[1::-1], *rig.camera.size)}"
            )
        frames.append(image)
        check_capture_size(len(frames) * image.nbytes, source)
        if len(frames) > MAX_LINES:
            raise InputError(f"{source}: over {MAX_LINES} frames; choose some with --frames")
    if not frames:
        raise InputError(f"{source}: --frames chooses none of its frames")
    # Video decodes to colour even when it was recorded in grey.
    grey = frames[0].ndim == 3 and not any(np.any(each != each[..., :1]) for each in frames)
    return np.stack([each[..., 0] for each in frames] if grey else frames)


def _like(image: IntArray, frame: IntArray) -> IntArray:
    return image[..., 1] if image.ndim > frame.ndim else image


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
