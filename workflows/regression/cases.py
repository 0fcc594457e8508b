"""What a folder holds to check, and what the extractor and a model make of each case."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ...core.arrays import IntArray
from ...core.capture import Capture, CaptureManifest
from ...core.errors import InputError, blaming
from ...core.io.files import natural_order
from ...core.io.images import IMAGE_SUFFIXES, read_image
from ...hardware.cameras.recording import VIDEO_SUFFIXES, Recording
from ...recognizer.extraction.reading import read, read_frame
from ...recognizer.geometry.health import in_pixels
from ...recognizer.methods.recognizer import Recognizer
from ...recognizer.methods.result import FoundPerson, Result
from ..captures.extraction import extract_frames
from ..inputs.file_tree import walk
from ..inputs.labelled_scans import find_captures
from .baseline import FrameRecord, PersonRecord, Record

_DIGEST = 10  # hexadecimal digits
_UNLIT = FrameRecord(count=0, step=1)
_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES


@dataclass(frozen=True)
class Case:
    """A capture, or a photograph or video that is in none."""

    name: str
    path: Path
    label: str | None = None
    off: Path | None = None

    def run(self, recognizer: Recognizer | None) -> Record:
        return self._run_capture(recognizer) if self.path.is_dir() else self._run_file()

    def frame(self, number: int) -> IntArray:
        if self.path.is_dir():
            return Capture.load(self.path).frames[number]
        return next(islice(Recording([self.path]), number, None)).image

    def _run_file(self) -> Record:
        off = self.off and read_image(self.off)
        found = extract_frames(Recording([self.path]), off)
        frames = tuple(FrameRecord.of(stripes, 0) for _, stripes in found)
        with self.path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return Record(digest=digest[:_DIGEST], frames=frames)

    def _run_capture(self, recognizer: Recognizer | None) -> Record:
        capture = Capture.load(self.path)
        if not capture.rig.is_plain:
            return self._run_moving(capture, recognizer)
        with blaming(self.path):
            reading = recognizer.method.read(capture) if recognizer else read(capture)
            result = recognizer and recognizer.classify(reading)
        rooms = [capture.empty.frames, capture.empty.off] if capture.empty else []
        finds = result.people if result and recognizer and recognizer.finds_people else None
        return Record(
            people=None if finds is None else tuple(map(_person, finds)),
            digest=_digest([capture.frames]),
            rig=_rig_digest(capture),
            room=_digest([capture.off, *rooms]),
            frames=tuple(FrameRecord.of(reading.stripes, k) for k in range(len(capture.frames))),
            **(_answer(result, capture) if result else {}),
        )

    def _run_moving(self, capture: Capture, recognizer: Recognizer | None) -> Record:
        """Its stripes alone, a frame at a time. No model can answer it."""
        if recognizer:
            with blaming(self.path):
                capture.rig.check_plain("recognizing postures")
        frames, digest = [], hashlib.sha256()
        for number, image in enumerate(capture.frames):
            digest.update(image.tobytes())
            lit = capture.exposure(number).lines
            frames.append(FrameRecord.of(read_frame(capture, number), 0) if lit else _UNLIT)
        return Record(
            digest=digest.hexdigest()[:_DIGEST],
            rig=_rig_digest(capture),
            room=_digest([capture.off]),
            frames=tuple(frames),
        )


def _answer(result: Result, capture: Capture) -> dict[str, Any]:
    return {
        "symbols": result.symbols,
        "answer": result.label,
        "confidence": round(result.confidence, 4),
        "scores": {label: round(p, 3) for label, p in result.scores.items() if p >= 0.001},
        "position": result.position and [round(float(each), 3) for each in result.position],
        "fault": in_pixels(result.fault, capture),
    }


def _person(found: FoundPerson) -> PersonRecord:
    joints = found.skeleton.round(3).tolist()
    return PersonRecord(label=found.label, support=found.support, joints=joints)


def _digest(images: Iterable[IntArray | None]) -> str:
    digest = hashlib.sha256()
    for image in images:
        digest.update(b"" if image is None else image.tobytes())
    return digest.hexdigest()[:_DIGEST]


def _rig_digest(capture: Capture) -> str:
    """Defaults are left out, so that a key which a later release adds changes nothing."""
    text = capture.rig.model_dump_json(exclude_defaults=True)
    tables = json.loads(text, parse_float=lambda number: round(float(number) * 1e6))
    del tables["format"]
    more = [] if capture.rig.is_plain else [capture.cameras, capture.poses]
    text = json.dumps([tables, capture.lines, *more], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST]


def find_cases(folder: Path) -> list[Case]:
    """Every capture, photograph and video at or below a folder, leaving out hidden ones."""
    found = find_captures(folder)
    captures = set(found)
    cases = [
        Case(path.relative_to(folder).as_posix(), path, CaptureManifest.load(path).label)
        for path in found
    ]
    for files in walk(folder):
        if files and captures.isdisjoint(files[0].parents):
            paths = [path for path in files if path.suffix.lower() in _SUFFIXES]
            stems = {path.stem.lower(): path for path in paths}
            cases += [Case(p.relative_to(folder).as_posix(), p, off=_off(p, stems)) for p in paths]
    if not cases:
        raise InputError(f"{folder}: holds no captures, photographs or videos")
    return sorted(cases, key=lambda case: natural_order(Path(case.name)))


def _off(path: Path, stems: dict[str, Path]) -> Path | None:
    """`1-off` goes with `1-on`, and `off` with every other file of its folder."""
    twin = stems.get(re.sub(r"(?<![a-z])on$", "off", path.stem.lower()))
    return next((each for each in (twin, stems.get("off")) if each and each != path), None)
