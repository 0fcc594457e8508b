"""Recordings of a scanner that moves, or has several cameras, as a capture folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.arrays import IntArray
from ...core.capture import ALL_LINES, LASER_OFF, MAX_FRAMES, check_same_kind, find_off
from ...core.errors import InputError, blaming
from ...core.io.images import check_header, in_channels_of, read_image
from ...core.progress import Progress, silent
from ...core.rig import Camera, Rig
from ...core.stage import MotionStage
from ...core.validation import validate
from ...hardware.calibration.world import rolled
from ...hardware.cameras.recording import Frame, Recording, is_video
from ...hardware.spool import spooling
from .importing import check_size, frames_folder, has_no_colour, is_mirrored, recorded_files

_JPEG_END, _PNG_END = b"\xff\xd9", b"IEND\xaeB`\x82"
_ENDS = {".jpg": _JPEG_END, ".jpeg": _JPEG_END, ".png": _PNG_END}
_PNG_HEADER = 29  # bytes, which hold the size, the depth and the channels
_STAGE_OPTIONS = {"turntable": "--turn DEGREES", "linear": "--shift LENGTH"}


class StageSteps(NamedTuple):
    """How a stage moves from one pose to the next."""

    turn: float | None = None
    """Degrees, anticlockwise from above."""
    shift: float | None = None
    """Metres."""
    along: Sequence[float] | None = None
    """The subject's direction of travel, for a rig that has no stage."""


@dataclass
class ImportedScan:
    """What was written."""

    frames: int = 0
    span: float | None = None
    """The last frame's pose."""
    remarks: list[str] = field(default_factory=list)


class _Feed(NamedTuple):
    """One recording, and the lines that its frames show at each pose."""

    source: Path
    recording: Recording
    camera: int
    lines: Sequence[int]


def import_scan(
    sources: Sequence[Path],
    rig: Rig,
    output: Path,
    steps: StageSteps,
    lines: Sequence[int] | None = None,
    chosen: slice = slice(None),
    off: Path | None = None,
    label: str | None = None,
    subject: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> ImportedScan:
    """Write a capture a frame at a time. JPEG and PNG files are copied as they are.

    `sources` are one recording, one for each camera, or one for each of `lines`. Those are what
    the frames of one pose show, in order. Of each recording, only the `chosen` frames count.
    """
    scan, off = ImportedScan(), off or find_off(sources[0])
    rig, step = _staged(rig, steps, scan.remarks)
    feeds = _feeds(sources, rig, lines, off)
    counts = [len(range(len(feed.recording))[chosen]) for feed in feeds]
    if sum(counts) > MAX_FRAMES:
        raise InputError(f"{sources[0]}: over {MAX_FRAMES:,} frames; choose some with --frames")
    if steps.turn and not lines:
        _check_not_in_turn(feeds[0], rig, counts[0] * abs(steps.turn))
    firsts = [_first(feed, chosen) for feed in feeds]
    rig = _for_frames(rig, firsts[0].image, scan.remarks)
    # Video decodes to colour even when it was recorded in grey.
    grey = all(_is_grey_video(feed.recording, chosen) for feed in feeds)
    models: dict[int, IntArray] = {}
    for feed, first in zip(feeds, firsts, strict=True):
        check_size(first, rig.cameras[feed.camera])
        model = models.setdefault(feed.camera, first.image)
        check_same_kind(first.image, model, first.source, "the first recording")
    streams = [
        _stored(feed, first, chosen, rig.cameras[feed.camera], grey)
        for feed, first in zip(feeds, firsts, strict=True)
    ]
    with spooling(output, force, list(recorded_files(*sources, off))) as spool:
        for number, taken in enumerate(_poses(feeds, streams)):
            if step is None and number:
                raise InputError(f"{sources[0]}: more frames than lines, but the rig has no stage")
            scan.span = None if step is None else round(number * step, 12) + 0.0
            for feed, line, (frame, time) in taken:
                spool.add(frame, line, feed.camera, time, scan.span)
            progress("Importing", len(spool), max(sum(counts), len(spool)))
        dark = in_channels_of(models[0][..., 0] if grey else models[0], off and read_image(off))
        if dark is not None and is_mirrored(sources[0], rig.camera):
            dark = np.fliplr(dark)
        with blaming(sources[0]):
            spool.finish(rig, dark, label, subject)
    scan.frames = len(spool)
    return scan


def _staged(rig: Rig, steps: StageSteps, remarks: list[str]) -> tuple[Rig, float | None]:
    """The rig with the stage that `steps` imply, and that stage's step."""
    turn, shift, along = steps
    if turn is not None and (shift is not None or along):
        raise InputError("give --turn for a turntable or --shift for a linear stage, not both")
    kind, step = ("linear", shift) if turn is None else ("turntable", turn)
    if step is not None and not 0 < abs(step) < 360:
        raise InputError(f"{_STAGE_OPTIONS[kind]} must be between -360 and 360, and not 0")
    if along and (rig.stage or step is None):
        raise InputError("--along goes with --shift, for a rig that has no stage")
    if rig.stage and (step is None or kind != rig.stage.kind):
        needed = _STAGE_OPTIONS[rig.stage.kind]
        raise InputError(f"the rig has a {rig.stage.kind} stage, so give {needed} between frames")
    if rig.stage or step is None:
        return rig, step
    if kind == "linear" and not along:
        raise InputError("the rig has no stage; give the subject's direction, as in --along 0,1,0")
    if kind == "turntable":
        if not _faces_z_axis(rig):
            raise InputError(
                "the rig has no turntable, and its camera does not face the world's Z axis; "
                "find the table's axis with calibrate"
            )
        remarks.append("The rig has no turntable, so the world's Z axis is taken for its axis.")
    stage = validate(MotionStage, {"kind": kind, "axis": along or (0, 0, 1)}, "--along")
    return Rig.model_validate(dict(rig) | {"stage": stage}), step


def _faces_z_axis(rig: Rig) -> bool:
    camera = rig.camera
    reach = np.hypot(*camera.position[:2])
    pixels = camera.project(np.linspace(0.0, [0, 0, 2 * reach], 50))
    return rig.floor and reach > 1e-4 and bool(((pixels > 0) & (pixels < camera.size)).all(1).any())


def _feeds(
    sources: Sequence[Path], rig: Rig, lines: Sequence[int] | None, off: Path | None
) -> list[_Feed]:
    cameras, count = len(rig.cameras), len(sources)
    if cameras > 1 and count != cameras:
        raise InputError(
            f"the rig has {cameras} cameras, so give {cameras} recordings, not {count}"
        )
    if count > cameras and count != len(lines or rig.sheets):
        raise InputError(f"say what each of the {count} recordings shows, as in --lines off,0,1")
    feeds = []
    for number, source in enumerate(sources):
        camera = number if cameras > 1 else 0
        seen = rig.seen_by(camera)
        if count > cameras:
            shown = [lines[number] if lines else number]
        else:
            shown = lines or (seen if len(seen) == 1 else [ALL_LINES])
        if stray := set(shown) - {*seen, ALL_LINES, LASER_OFF}:
            raise InputError(f"--lines: camera {camera} of the rig films no line {min(stray)}")
        recording = Recording([frames_folder(source)], list(filter(None, [off, find_off(source)])))
        feeds.append(_Feed(source, recording, camera, shown))
    if all(line == LASER_OFF for feed in feeds for line in feed.lines):
        raise InputError("--lines must name a line that is lit")
    return feeds


def _check_not_in_turn(feed: _Feed, rig: Rig, degrees: float) -> None:
    """Lasers that took turns look like a table that went round once for each."""
    seen = rig.seen_by(feed.camera)
    if degrees > 540 and list(feed.lines) == [ALL_LINES]:
        raise InputError(
            f"{feed.source}: these frames would span {degrees:.0f}°. If the lasers took turns, add "
            f"--lines {','.join(map(str, seen)):.20}; if each frame shows them all, --lines all"
        )


def _first(feed: _Feed, chosen: slice) -> Frame:
    for frame in feed.recording.frames(chosen):
        return frame
    raise InputError(f"{feed.source}: --frames chooses none of its frames")


def _for_frames(rig: Rig, image: IntArray, remarks: list[str]) -> Rig:
    """The rig for a camera on its side, if the program that saved its frames stood them upright."""
    camera = rig.camera
    sideways = camera.rotation[0][2]  # how far the image's right points up
    if image.shape[:2] != camera.size or len(set(camera.size)) == 1 or abs(sideways) < 0.5:
        return rig
    if not rig.floor:
        return rig
    remarks.append("The frames have been turned upright, so the rig's camera is turned to match.")
    upright = dict(rolled(camera, 1 if sideways > 0 else -1)) | {"mirrored": False}
    return Rig.model_validate(dict(rig) | {"camera": Camera.model_validate(upright)})


def _is_grey_video(recording: Recording, chosen: slice) -> bool:
    frames = recording.frames(chosen)
    return is_video(recording.paths[0]) and all(has_no_colour(frame.image) for frame in frames)


Stored = tuple[IntArray | Path, float | None]
"""A frame's pixels or file, and its time."""


def _stored(
    feed: _Feed, first: Frame, chosen: slice, camera: Camera, grey: bool
) -> Iterator[Stored]:
    recording, mirrored = feed.recording, is_mirrored(feed.source, camera)

    def pixels(frame: Frame) -> IntArray:
        check_same_kind(frame.image, first.image, frame.source, "the first")
        image = frame.image[..., 0] if grey else frame.image
        return np.fliplr(image) if mirrored else image

    if is_video(first.path):
        is_timed = len(recording.paths) == 1 and 0 < first.rate < np.inf
        for frame in recording.frames(chosen):
            number = (frame.number or 0) - (first.number or 0)
            yield pixels(frame), round(number / first.rate, 6) if is_timed else None
        return
    header = _ends(first.path)[0]
    for path in recording.paths[chosen]:
        check_header(path)
        start, end = _ends(path)
        as_it_is = not mirrored and end.endswith(_ENDS.get(path.suffix.lower(), ()))
        # A PNG's checksums have vouched for it, and decoding would take most of the time.
        if as_it_is and start == header and end == _PNG_END:
            yield path, None
        else:
            image = pixels(Frame(read_image(path), path))
            yield path if as_it_is else image, None


def _ends(path: Path) -> tuple[bytes, bytes]:
    with path.open("rb") as file:
        start = file.read(_PNG_HEADER)
        file.seek(max(path.stat().st_size - len(_PNG_END), 0))
        return start, file.read()


def _poses(
    feeds: Sequence[_Feed], streams: Sequence[Iterator[Stored]]
) -> Iterator[Iterator[tuple[_Feed, int, Stored]]]:
    """The frames of each pose, with their recordings and lines."""
    waiting = [next(stream, None) for stream in streams]

    def take(number: int) -> Iterator[tuple[_Feed, int, Stored]]:
        for place, feed in enumerate(feeds):
            for done, line in enumerate(feed.lines):
                if (frame := waiting[place]) is None:
                    count = number * len(feed.lines) + done
                    cause = (
                        f"not {len(feed.lines)} for each pose" if done else "fewer than the others"
                    )
                    raise InputError(f"{feed.source}: {count} frames, which is {cause}")
                yield feed, line, frame
                waiting[place] = next(streams[place], None)

    for number in range(MAX_FRAMES + 1):
        if not any(waiting):
            return
        yield take(number)
