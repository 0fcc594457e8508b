"""Frames that were recorded earlier: image files, folders of them, and video."""

import os
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ...core.arrays import IntArray
from ...core.errors import InputError
from ...core.io.files import check_file, list_files
from ...core.io.images import IMAGE_SUFFIXES, opencv_silenced, read_image
from ...core.rig import MAX_SIDE

VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm", ".wmv"})
MAX_VIDEO_BYTES = 64 * 2**30
_BGR24 = int.from_bytes(b"BGR\x18", "little")
_LONGEST_DAMAGE = 30  # frames; one that cannot be decoded looks like the end, but more follow it


class Frame(NamedTuple):
    """One picture, and where it came from."""

    image: IntArray
    path: Path
    number: int | None = None
    """Its place in a video."""
    rate: float = 0
    """That video's frames a second, if it says."""

    @property
    def source(self) -> str:
        return str(self.path) if self.number is None else f"{self.path}, frame {self.number}"


class Recording:
    """The frames of some images, videos and folders, read one at a time.

    A folder gives its images in natural order or, if it has none, its videos. The files in
    `without` are passed over where a folder holds them.
    """

    def __init__(self, sources: Iterable[Path], without: Collection[Path] = ()) -> None:
        skipped = {path.resolve() for path in without}
        self.paths = [path for source in sources for path in _files(source, skipped)]
        self._count = sum(_length(path) for path in self.paths)

    def __len__(self) -> int:
        """The number of frames. For video, this is what its header says."""
        return self._count

    def __iter__(self) -> Iterator[Frame]:
        for path in self.paths:
            yield from _video_frames(path) if is_video(path) else [Frame(read_image(path), path)]

    def frames(self, chosen: slice) -> Iterator[Frame]:
        """Some of the frames. Images that are not chosen are not read."""
        if any(map(is_video, self.paths)):
            return islice(self, chosen.start, chosen.stop, chosen.step)
        return (Frame(read_image(path), path) for path in self.paths[chosen])


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _files(source: Path, skipped: Collection[Path]) -> list[Path]:
    if not source.is_dir():
        return [source]
    for kinds in (IMAGE_SUFFIXES, VIDEO_SUFFIXES):
        if found := [path for path in list_files(source, kinds) if path.resolve() not in skipped]:
            return found
    raise InputError(f"{source}: no images (PNG, JPEG, BMP or TIFF) or video in this folder")


def _open(path: Path, *options: int) -> cv2.VideoCapture:
    check_file(path, MAX_VIDEO_BYTES)
    with path.open("rb") as file:
        # FFmpeg goes by content, and would open whatever a playlist names.
        if file.read(8).startswith((b"ffconcat", b"#EXTM3U")):
            raise InputError(f"{path}: not a video, but a list of other files")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # we name the fault ourselves
    with opencv_silenced():
        # An absolute path, so that FFmpeg cannot take a file's name for a protocol.
        video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG, options)
    if not video.isOpened():
        raise InputError(f"{path}: not a video that can be read; it may be truncated")
    if max(video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)) > MAX_SIDE:
        raise InputError(f"{path}: the video is over {MAX_SIDE} pixels on a side, the limit")
    return video


def _length(path: Path) -> int:
    return max(int(_open(path).get(cv2.CAP_PROP_FRAME_COUNT)), 1) if is_video(path) else 1


def _video_frames(path: Path) -> Iterator[Frame]:
    video, number = _open(path), 0
    try:
        stated, rate = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), video.get(cv2.CAP_PROP_FPS)
        if is_raw := _holds_bitmaps(path, video):
            video = _open(path, cv2.CAP_PROP_FORMAT, -1)
        while (image := _bitmap(video) if is_raw else video.read()[1]) is not None:
            rgb = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), np.uint8)
            yield Frame(rgb, path, number, rate)
            number += 1
        if any(video.grab() for _ in range(_LONGEST_DAMAGE)):
            raise InputError(f"{path}: the video is damaged at frame {number}")
    finally:
        video.release()
    # Some containers only estimate their length.
    if number < max(0.9 * stated - 2, 1):
        raise InputError(f"{path}: the video is damaged: it ends after {number} of {stated} frames")


def _holds_bitmaps(path: Path, video: cv2.VideoCapture) -> bool:
    """Whether frames are uncompressed, of 24 bits and bottom up. OpenCV 5 crashes on those."""
    if video.get(cv2.CAP_PROP_FOURCC) or video.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) != _BGR24:
        return False
    raw = _open(path, cv2.CAP_PROP_FORMAT, -1)
    notes = raw.retrieve(flag=int(raw.get(cv2.CAP_PROP_CODEC_EXTRADATA_INDEX)))[1]
    return notes is not None and b"BottomUp" in notes.tobytes()


def _bitmap(raw: cv2.VideoCapture) -> Any:
    """The next such frame, upright, from a video that gives its packets undecoded. Or None."""
    width, height = (int(raw.get(k)) for k in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
    packet = raw.read()[1]
    if packet is None or packet.size % height or packet.size < 3 * width * height:
        return None
    return packet.reshape(height, -1)[::-1, : 3 * width].reshape(height, width, 3)
