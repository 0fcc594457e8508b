"""From frames to a reading."""

from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ...core.arrays import IntArray
from ...core.capture import ALL_LINES, Capture
from ...core.reading import Faint, Reading
from ...core.rig import Rig
from ...core.stripes import Stripes
from .extract import DEFAULT_METHOD, extract

MARGIN = 2.5  # thresholds, below which speckle or a bright wall may hide a stripe

_ROOMS: WeakKeyDictionary[Capture, dict[str, Reading]] = WeakKeyDictionary()


def read(capture: Capture, method: str = DEFAULT_METHOD) -> Reading:
    """Extract the stripes of a capture, and of its empty room."""
    capture.rig.check_plain("recognizing postures")
    batch, empty = (capture.frames, None), capture.empty and _read_room(capture.empty, method)
    return read_batches([batch], capture.off, capture.rig, capture.lines, empty, method)


def read_frame(capture: Capture, frame: int, method: str = DEFAULT_METHOD) -> Stripes:
    """The stripes of one lit frame of any capture: a trace for each line that is lit in it."""
    lit, camera, _, _ = capture.exposure(frame)
    image, vertical = capture.frames[frame][None], capture.rig.head(camera, lit).vertical
    return extract(image, capture.off_for(frame), vertical, len(lit), method=method)


def _read_room(room: Capture, method: str) -> Reading:
    """A scanner gives all its captures the same empty room, which is read only once."""
    known = _ROOMS.setdefault(room, {})
    if method not in known:
        known[method] = read(room, method)
    return known[method]


def read_batches(
    batches: Iterable[tuple[IntArray, IntArray | None]],
    off: IntArray | None,
    rig: Rig,
    lines: Sequence[int],
    empty: Reading | None = None,
    method: str = DEFAULT_METHOD,
) -> Reading:
    """A reading from frames that come a few at a time, each batch with its spans or None."""
    count = rig.lines if ALL_LINES in lines else 1
    found = [extract(frames, off, rig.vertical, count, spans, method) for frames, spans in batches]
    stripes = Stripes.joined(found, [len(each.frames) // count for each in found])
    faint = empty and _faint(stripes, empty.stripes)
    return Reading(rig, stripes, np.array(lines)[stripes.frames], empty, faint)


def _faint(scan: Stripes, room: Stripes) -> Faint | None:
    if not (scan.threshold and room.threshold):
        return None
    return Faint(scan.intensity < MARGIN * room.threshold, room.intensity < MARGIN * scan.threshold)
