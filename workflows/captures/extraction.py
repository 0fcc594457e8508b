"""Stripe centres of images and video, as a table and as overlays."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ...core.arrays import IntArray
from ...core.errors import InputError, blaming
from ...core.io.files import writing
from ...core.io.images import encode_image, in_channels_of, read_image
from ...core.io.signatures import Kind
from ...core.progress import Progress, counted, silent
from ...core.stripes import Stripes
from ...hardware.cameras.recording import Frame, Recording
from ...recognizer.extraction import DEFAULT_METHOD, extract
from ..reports.overlays import overlay

OVERLAY_INDEX = "overlays.csv"


def extract_frames(
    frames: Iterable[Frame],
    off: IntArray | None = None,
    vertical: bool | None = None,
    stripes: int | None = None,
    method: str = DEFAULT_METHOD,
) -> Iterator[tuple[Frame, Stripes]]:
    """Recorded frames with their stripes. An error names its file.

    A run of frames of one size keeps its direction, unless the stripe clearly turns.
    """
    shape, preferred = None, None
    for frame in frames:
        if frame.image.shape != shape:
            shape, preferred = frame.image.shape, None
        with blaming(frame.source):
            dark = in_channels_of(frame.image, off)
            found = extract(frame.image[None], dark, vertical, stripes, None, method, preferred)
        preferred = found.vertical if found.intensity.any() else preferred
        yield frame, found


def extract_files(
    sources: Sequence[Path],
    output: Path,
    off: Path | None = None,
    overlays: Path | None = None,
    stripes: int | None = None,
    vertical: bool | None = None,
    method: str = DEFAULT_METHOD,
    force: bool = False,
    progress: Progress = silent,
) -> list[int]:
    """Write the centres in images, videos and folders as CSV; return each frame's count."""
    if overlays and output.resolve().is_relative_to(overlays.resolve()):
        raise InputError(f"{output}: put it outside {overlays}, which is written as a whole")
    recording, dark = Recording(sources, [off] if off else []), off and read_image(off)
    counts, inputs = [], [*sources, *recording.paths, off]
    with ExitStack() as stack:
        folder = overlays and stack.enter_context(
            writing(overlays, force, OVERLAY_INDEX, inputs=inputs)
        )
        draft = stack.enter_context(writing(output, force, kind=Kind.CENTRES, inputs=inputs))
        table = csv.writer(stack.enter_context(draft.open("w", newline="")), lineterminator="\n")
        table.writerow(["frame", "stripe", "u", "v", "intensity"])
        frames = counted(recording, len(recording), "Extracting", progress)
        for number, (frame, found) in enumerate(
            extract_frames(frames, dark, vertical, stripes, method)
        ):
            stripe, pixels = found.points()
            intensity = found.intensities().astype(float).round(1)
            columns = np.full(len(stripe), number), stripe, *pixels.T, intensity
            table.writerows(zip(*(column.tolist() for column in columns), strict=True))
            counts.append(len(stripe))
            if folder:
                name = f"{number:03}-{frame.path.stem}.png"
                (folder / name).write_bytes(encode_image(overlay(frame.image, pixels)))
        if folder:
            lines = ["frame,centres", *(f"{frame},{count}" for frame, count in enumerate(counts))]
            (folder / OVERLAY_INDEX).write_text("\n".join(lines) + "\n")
    return counts
