"""The real frames that a scene is fitted to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from ...core.arrays import FloatArray, IntArray
from ...core.capture import MANIFEST, Capture, find_off
from ...core.errors import InputError, blaming
from ...core.io.images import in_channels_of, read_image
from ...core.progress import Progress, counted, silent
from ...core.rig import Rig
from ...core.triangulation import triangulate
from ...hardware.cameras.recording import Recording
from ...recognizer.extraction import extract
from ...recognizer.extraction.planes import is_grey
from .strips import Sample

MOST_FRAMES = 48
_STANDARD_STEP = 57.625  # the mean of JPEG's usual table for luma, at quality 50


@dataclass(frozen=True, eq=False)
class Footage:
    """Frames of one camera that show a stripe."""

    samples: list[Sample]
    rig: Rig | None = None
    """The rig, if they came from captures."""
    points: FloatArray | None = None
    """What those captures show, in the world (N, 3)."""
    jpeg_quality: int | None = None
    """That of their files, if those are JPEG."""

    @property
    def vertical(self) -> bool:
        return bool(np.mean([sample.stripes.vertical for sample in self.samples]) > 0.5)

    @cached_property
    def channel(self) -> int:
        """The laser's channel: the one that is brightest near the stripe, for its usual level."""
        if self.samples[0].image.ndim == 2:
            return 0
        return int(np.bincount([_channel(sample) for sample in self.samples[:9]]).argmax())

    @property
    def bits(self) -> int:
        """As many as the brightest pixel needs, in frames of 16."""
        if self.samples[0].image.dtype == np.uint8:
            return 8
        return max(int(max(sample.image.max() for sample in self.samples)).bit_length(), 9)

    @property
    def darkest(self) -> float:
        """The level of the darkest hundredth of a frame, with its noise averaged away."""
        smooth = cv2.blur(self.samples[0].image.astype(np.float32), (15, 15))
        return float(np.quantile(np.asarray(smooth, float)[::4, ::4], 0.01))

    @property
    def wall(self) -> float | None:
        """The y of the farthest surface in the captures."""
        return None if self.points is None else float(np.quantile(self.points[:, 1], 0.9))

    @property
    def subject(self) -> float | None:
        """The y of what stands in the middle of their view, clear of the floor and the wall."""
        if self.points is None or self.wall is None:
            return None
        x, y, z = self.points.T
        depths = y[(z > 0.3) & (y < 0.85 * self.wall) & (np.abs(x) < 0.6 * y)]
        return float(np.median(depths)) if len(depths) > 100 else None


class _Frame(NamedTuple):
    image: IntArray
    off: IntArray | None
    vertical: bool | None = None
    lines: tuple[int, ...] = ()
    path: Path | None = None


def gather(
    sources: Sequence[Path], off: Path | None = None, progress: Progress = silent
) -> Footage:
    """Evenly spaced frames of captures, folders, videos and images, with their stripes."""
    samples: list[Sample] = []
    points: list[FloatArray] = [np.empty((0, 3))]
    rigs, quality, most = [], None, -(-MOST_FRAMES // len(sources))
    for source in counted(sources, len(sources), "Reading frames", progress):
        capture = Capture.load(source) if (source / MANIFEST).exists() else None
        for frame in _captured(capture, most) if capture else _recorded(source, off, most):
            if samples and frame.image.shape[:2] != samples[0].image.shape[:2]:
                raise InputError(f"{source}: its frames' size is not that of the first frame")
            with blaming(source):
                sample = _sample(frame)
            if not sample:
                continue
            quality = quality if samples else jpeg_quality_of(frame.path)
            samples.append(sample)
            rigs.append(capture and capture.rig)
            if capture and len(frame.lines) == 1:
                points.append(triangulate(capture.rig, frame.lines[0], sample.stripes.points()[1]))
        if len(samples) >= 2 * MOST_FRAMES:
            break
    if not samples:
        raise InputError(f"{sources[0]}: no frame shows a stripe")
    if len({sample.image.dtype for sample in samples}) > 1:
        raise InputError(f"{sources[0]}: the frames mix 8 bits with 16")
    if all(image.ndim == 2 or is_grey(image) for image, _ in samples):
        samples = [Sample(i[..., 1] if i.ndim == 3 else i, stripes) for i, stripes in samples]
    if len({sample.image.ndim for sample in samples}) > 1:
        raise InputError(f"{sources[0]}: the frames mix colour with grey")
    seen = np.concatenate(points)
    seen = seen[seen[:, 1] > 0]
    return Footage(samples, rigs[0], seen if len(seen) else None, quality)


def samples_of(capture: Capture, most: int = MOST_FRAMES) -> list[Sample]:
    """Up to `most` evenly spaced frames of a capture's first camera, if they show a stripe."""
    return [sample for frame in _captured(capture, most) if (sample := _sample(frame))]


def _sample(frame: _Frame) -> Sample | None:
    found = extract(frame.image[None], frame.off, frame.vertical, len(frame.lines) or None)
    return None if np.isnan(found.centres).all() else Sample(frame.image, found)


def _captured(capture: Capture, most: int) -> Iterator[_Frame]:
    exposures = map(capture.exposure, range(len(capture.lines)))
    lit = [(k, each.lines) for k, each in enumerate(exposures) if each.lines and not each.camera]
    for k, lines in lit[:: max(-(-len(lit) // most), 1)]:
        vertical = capture.rig.head(0, lines if capture.rig.stage else None).vertical
        yield _Frame(np.array(capture.frames[k]), capture.off_for(k), vertical, lines)


def _recorded(source: Path, off: Path | None, most: int) -> Iterator[_Frame]:
    off = off or find_off(source)
    recording, dark = Recording([source], [off] if off else []), off and read_image(off)
    for frame in islice(recording, 0, None, -(-len(recording) // most)):
        yield _Frame(frame.image, in_channels_of(frame.image, dark), path=frame.path)


def _channel(sample: Sample) -> int:
    image, stripes = sample
    u, v = np.rint(stripes.points()[1]).astype(int).T
    beside = np.arange(-8, 9)[:, None]
    u, v = (u + beside, v + 0 * beside) if stripes.vertical else (u + 0 * beside, v + beside)
    near = image[v.clip(0, len(image) - 1), u.clip(0, image.shape[1] - 1)].mean(axis=0)
    return int((near.mean(axis=0) - np.median(image[::8, ::8], axis=(0, 1))).argmax())


def jpeg_quality_of(path: Path | None) -> int | None:
    """The quality at which libjpeg would quantise luma as coarsely as this file does."""
    if not path or path.suffix.lower() not in (".jpg", ".jpeg"):
        return None
    with Image.open(path) as image:
        if not (table := getattr(image, "quantization", {}).get(0)):
            return None
    percent = 100 * float(np.mean(table)) / _STANDARD_STEP
    return max(round(100 - percent / 2 if percent <= 100 else 5000 / percent), 1)
