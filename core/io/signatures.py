"""Telling what stripescan wrote from other people's files, by content, as `file(1)` does.

A signature must go on matching what earlier releases wrote. It needs only a file's two ends, so
checking is quick, and most of our files are still known when they have been truncated or edited.
"""

import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path

_END_BYTES = 2**16


class Kind(Enum):
    """The kinds of file that we write, as messages call them."""

    BASELINE = "a baseline"
    BENCH = "a bench's rig"
    BOARD = "a board"
    CALIBRATION = "a calibration for another program"
    CAPTURE = "a capture's manifest"
    CENTRES = "a table of centres"
    CONTACT_SHEET = "a contact sheet"
    DETECTIONS = "a list of detections"
    DEVIATIONS = "a deviation map"
    FIRMWARE = "firmware"
    FITTED_SCENE = "a fitted scene"
    FRAME = "a frame"
    GUIDE = "a record of guided calibration"
    JUNIT = "a JUnit file"
    KEYPOINTS = "a list of keypoints"
    MAKEHUMAN = "a MakeHuman file"
    MASK_CENTRES = "a table of true centres"
    MARKED_COPY = "a marked copy"
    MESH = "a mesh"
    MODEL = "a model"
    NETWORK = "a network"
    OVERLAYS = "a list of overlays"
    POINT_CLOUD = "a point cloud"
    PREVIEW = "a preview"
    RANGE_IMAGE = "a range image"
    RECIPE = "a record of a run"
    REPORT = "a report"
    RESULTS = "a sweep's table"
    RIG = "a rig"
    SCENE = "a scene"
    SHARD = "a shard"
    SUBJECT = "a subject's labels"
    TRUTH = "a table of truth"


STAMPS = {
    kind: f"stripescan {kind.name.lower()}".encode()
    for kind in (
        *(Kind.FRAME, Kind.BOARD, Kind.CONTACT_SHEET),
        *(Kind.MARKED_COPY, Kind.PREVIEW, Kind.RANGE_IMAGE),
    )
}
"""Pictures and videos look like anybody's, so `stamp` puts this text at their end."""

_TOML = rb"\A(#[^\n]*\n|\n)*format = \d+\n.*"
_RIG = _TOML + rb"^\[camera\]\nsize = \[\n.*^\[\[sheets\]\]"  # as tomli-w spreads it out
_FIXED_BY_FIT = _TOML + rb"^full_well_e = 10000000\.0\n.*^read_noise_e = 40\.0\n"  # up to 0.3.0
_PDF_TITLE = rb"/Title \(\xfe\xff(\0[a-z])+\0:(\0\d)+\0x(\0\d)+\0:"
_NEXT_HEX_RECORD = rb"(..\n:.{8})?"
_SIGNATURES = {  # the first that matches decides
    Kind.BENCH: rb'\A(?=.*"http://127\.0\.0\.1:)(?=.*"/dev/(pts/|ttys))' + _RIG,
    Kind.RIG: _RIG,
    Kind.CAPTURE: _TOML + rb"^(\[rig\.camera\]\nsize = \[\n|lines = \[\n(    -?\d+,\n){1000})",
    Kind.CALIBRATION: rb"\A[^\0]{,80}written_by\W+stripescan export-rig",
    Kind.SCENE: rb"\A# A stripescan scene\. ",
    Kind.FITTED_SCENE: rb"\A# A scene from stripescan fit\.|" + _FIXED_BY_FIT,
    Kind.REPORT: rb"\A<!doctype html>\n[^\0]{,500}<title>[^<]* \xc2\xb7 stripescan</title>",
    Kind.JUNIT: rb'\A<\?xml [^\0]{,500}<testsuite [^>]*name="stripescan regress"',
    Kind.BASELINE: rb'\A\{\s*"format":\s*\d+,.*"cases":\s*\{',
    Kind.GUIDE: rb'\A\{"format": \d+, "guided_calibration": \{.*\}, "finished": \w+\}\s*\Z',
    Kind.RECIPE: rb'\A\{\s*"seed":\s*\d+,\s*"scene":\s*\{\s*"format":',
    Kind.DETECTIONS: rb'\A\{"format": \d+, "frames": \[(\]|\{"input": )',
    Kind.SUBJECT: rb'\A\{\n "format": \d+,\n "label": ',
    Kind.KEYPOINTS: rb'\A\{"info": \{"description": "Simulated by stripescan"',
    Kind.CENTRES: rb"\Aframe,stripe,u,v,intensity\n",
    Kind.MASK_CENTRES: rb"\Aframe,u,v,line,kind,electrons\n",
    Kind.OVERLAYS: rb"\Aframe,centres\n",
    Kind.TRUTH: rb"\Aline,u,v,x,y,z,part(,instance(,frame)?)?\n",
    Kind.RESULTS: rb"\A[^\n]*,depth_error_mm,[^\n]*,pareto,",
    Kind.POINT_CLOUD: rb"\Aply\nformat [^\n]*\ncomment stripescan point cloud",
    Kind.DEVIATIONS: rb"\Aply\nformat [^\n]*\ncomment stripescan deviation map",
    Kind.MESH: rb"\A(ply\nformat [^\n]*\ncomment |# )?stripescan mesh: ",
    Kind.FRAME: rb"\A\x89PNG.{,40}IDAT\x78\x5e",  # ISA-L's header; OpenCV's and Pillow's differ
    Kind.NETWORK: rb"\A\x08.\x12\x0astripescan",  # ONNX's version, and then its producer
    Kind.SHARD: rb"\APAR1.*true_parts|\A\d{9}\.[^\0]+\0.{,250}ustar",
    Kind.MAKEHUMAN: rb"\APK\x03\x04.{,26}format\.npy.{,400}basis\.npy",
    Kind.BOARD: rb"\A%PDF-[^\n]*\n% created by Pillow.*" + _PDF_TITLE,
    Kind.FIRMWARE: rb"\A:.*" + _NEXT_HEX_RECORD.join(b"%02X" % each for each in b"stripescan "),
}


def kind_of(path: Path) -> Kind | None:
    """The kind of ours that a file is, if any."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        ends = file.read(_END_BYTES)
        file.seek(max(len(ends), os.fstat(file.fileno()).st_size - _END_BYTES))
        ends += file.read()
    if stamped := [kind for kind, text in STAMPS.items() if text in ends[-64:]]:
        return stamped[0]
    if _is_model(ends):
        return Kind.MODEL
    text = ends.replace(b"\r\n", b"\n").removeprefix(b"\xef\xbb\xbf")
    found = (k for k, signature in _SIGNATURES.items() if re.search(signature, text, re.M | re.S))
    return next(found, None)


def _is_model(head: bytes) -> bool:
    """Whether this starts a zip whose first member is a `model.json` of ours."""
    with suppress(zlib.error):
        if re.match(rb"PK\x03\x04.{26}model\.json", head, re.S):
            start = zlib.decompressobj(-zlib.MAX_WBITS).decompress(head[40:], 64)
            return bool(re.match(rb'\{\n "format": \d+,\n', start))
    return False


def own_files(folder: Path, marker: str) -> set[Path]:
    """The files that we wrote in a folder of the kind that always holds the file `marker`."""
    kind, listing = _FOLDERS[marker]
    if kind_of(folder / marker) is not kind:
        return set()
    with suppress(ValueError, LookupError, TypeError):  # a damaged list vouches for nothing
        return {folder / marker, *listing(folder / marker)}
    return {folder / marker}


def _capture_files(manifest: Path) -> Iterator[Path]:
    folder = manifest.parent
    kinds = {folder / "truth.csv": Kind.TRUTH, folder / "subject.json": Kind.SUBJECT}
    if kind_of(centres := folder / "masks" / "centres.csv") is Kind.MASK_CENTRES:
        masks = (path for path in centres.parent.iterdir() if path.stem.isdecimal())
        kinds |= {centres: Kind.MASK_CENTRES} | dict.fromkeys(masks, Kind.FRAME)
    for room in folder, folder / "empty":
        frames = (path for path in room.glob("frames/*") if path.stem.isdecimal())
        kinds |= dict.fromkeys([room / "off.png", *frames], Kind.FRAME)
    return (path for path, kind in kinds.items() if kind_of(path) is kind)


def _overlay_files(index: Path) -> Iterator[Path]:
    """One picture for each frame that is listed. Of two with one number, neither is trusted."""
    listed = {f"{number:03}" for number in range(index.read_bytes().count(b"\n") - 1)}
    numbers = {path: path.name.partition("-")[0] for path in index.parent.glob("*-*.png")}
    uses = Counter(numbers.values())
    return (path for path, number in numbers.items() if number in listed and uses[number] == 1)


def _detection_files(index: Path) -> Iterator[Path]:
    """One marked copy for each input that is listed, under its name or that with a number."""
    frames = json.loads(index.read_bytes())["frames"]
    left, uses = set(index.parent.iterdir()), Counter[str]()
    for source in (Path(each["input"]) for each in frames if not each["frame"]):
        uses[source.stem] += 1
        stems = source.stem, *(f"{source.stem}-{n + 1}" for n in range(1, uses[source.stem]))
        names = (stem + suffix for suffix in (source.suffix, ".png", ".mp4") for stem in stems)
        if copy := next((path for path in map(index.with_name, names) if path in left), None):
            left.remove(copy)
            yield copy


_FOLDERS: dict[str, tuple[Kind, Callable[[Path], Iterator[Path]]]] = {
    "capture.toml": (Kind.CAPTURE, _capture_files),
    "overlays.csv": (Kind.OVERLAYS, _overlay_files),
    "detections.json": (Kind.DETECTIONS, _detection_files),
}
