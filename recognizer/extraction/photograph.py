"""Stripes among clutter: in frames that are lit or coloured, or whose stripes are uncounted."""

import numpy as np
from scipy import sparse

from ...core.arrays import BoolArray, FloatArray, IntArray
from .chains import EVIDENCE
from .conditioning import RIVAL, Layers, bloomed, eight_bits, layers, ridges
from .levels import LEAST, LEVEL, LOW, MEDIAN, NOISE, SIGMAS, Floor, levels, probes, threshold_of
from .methods import across, locate
from .peaks import find_peaks
from .runs import STRIKING, Points, Runs, choose, link

# Places across a ridge, in widths from its centre: three on each side, and five on it.
_PLACES = np.array([-1.5, -1.1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1.1, 1.5])
_SIGMAS = 2.5  # fewer than in even frames, since whole runs are judged afterwards
_NOTHING = Points(np.empty(0, np.int32), *np.empty((3, 0), np.float32))


def find_points(
    frame: IntArray, off: IntArray | None, widest: int, several: bool | None, method: str
) -> Points:
    """The centres of a frame's stripes, which run along its rows."""
    coarse = eight_bits(frame, off)
    widest = bloomed(coarse[0], widest)
    seen = list(layers(*coarse, widest))
    found = [_stripes(*coarse, each, widest, several) for each in seen]
    best = int(np.argmax([points.height.sum() for points in found]))
    if not len(found[best].column):
        return _NOTHING
    if frame.dtype != np.uint8:
        seen = list(layers(frame, off, widest))
    return locate(seen[best].light, found[best], method)


def _stripes(
    frame: IntArray, off: IntArray | None, seen: Layers, widest: int, several: bool | None
) -> Points:
    columns = frame.shape[1]
    points, threshold = _ridge_points(seen, widest)
    if not len(points.column) or not (runs := link(points, columns)).is_line.any():
        return _NOTHING
    if seen.colour is not None:
        eligible = _has_laser_colour(frame, points, runs, seen.colour)
    else:
        sure = off is not None or _outshines_the_room(seen.light, runs, widest)
        eligible = np.full(len(runs.length), sure)
    eligible &= runs.height * runs.length >= 3 * EVIDENCE * threshold * runs.width
    return points.where(choose(points, runs, eligible, columns, several))


def _ridge_points(seen: Layers, widest: int) -> tuple[Points, float]:
    """Peaks over a threshold, at which the light falls away on both sides, as at no edge."""
    signal = seen.evidence[None]
    found, low = (levels(signal, None, probes(*signal.shape[1:]), rank) for rank in (MEDIAN, LOW))
    usual, lowest = (threshold_of(each[0, NOISE], SIGMAS) for each in (found, low))
    if seen.colour is None and usual > 4 * lowest:
        found = low
    threshold = threshold_of(found[0, NOISE], _SIGMAS)
    table, counts = find_peaks(
        np.ascontiguousarray(seen.evidence), Floor(found[0, LEVEL], threshold), widest
    )
    column, layer = np.nonzero(counts[:, None] > np.arange(counts.max()))
    points = Points(column, *table[layer, :, column].T)
    points = points.where(points.width < widest)
    light = _sampled(seen.light, points)
    rise = light[:, 4:7].max(axis=1) - np.maximum(
        light[:, :3].min(axis=1), light[:, 8:].min(axis=1)
    )
    stands = rise > np.maximum(0.2 * points.height, LEAST - 1)
    if (
        seen.colour is not None
    ):  # tint alone would rank a stripe's red reflection above its white core
        points = points._replace(height=np.sqrt(np.maximum(rise, 0) * points.height))
    points = points.where(stands)
    return points.where(np.lexsort([points.centre, points.column])), threshold


def _sampled(image: IntArray, points: Points) -> FloatArray:
    return across(image, points.column, points.centre[:, None] + np.outer(points.width, _PLACES))


def _has_laser_colour(frame: IntArray, points: Points, runs: Runs, k: int) -> BoolArray:
    """Whether each run adds light of one pure colour, as wood, skin and fringes do not."""
    count = len(runs.of)
    members = sparse.csc_array((np.ones(count, np.float32), runs.of, np.arange(count + 1)))
    profiles = (members @ _sampled(frame, points).reshape(count, -1)).reshape(-1, len(_PLACES), 3)
    profiles = profiles[..., [k, RIVAL[k], 3 - k - RIVAL[k]]] / runs.length[:, None, None]
    added = profiles[:, 3:8] - profiles[:, [0, -1]].mean(axis=1, keepdims=True)
    # A saturated core is white, so look where the bright part is most coloured.
    bright = added[..., 0] >= added[..., 0].max(axis=1, keepdims=True) / 2
    place = np.where(bright, added[..., 0] - added[..., 1], -np.inf).argmax(axis=1)
    own, rival, third = profiles[np.arange(len(place)), 3 + place].T
    more, more_rival, more_third = added[np.arange(len(place)), place].T
    needed = np.max([0.3 * more, 2 * (more_rival - more_third), 0.06 * own], axis=0)
    # Lenses and daylight put pale blue fringes on most edges.
    vivid = own > np.maximum(rival * (1.5 if k == 2 else 1), third)
    return vivid & (more > 0) & (more - more_rival > needed)


def _outshines_the_room(frame: IntArray, runs: Runs, widest: int) -> bool:
    """With only shape to go by. A room has dark lines as well as bright ones; a laser adds none."""
    best = runs.weight.argmax()
    if runs.height[best] > 4 * np.median(frame[::4, ::4]) + STRIKING:
        return True
    negative = frame.max() - frame
    dark = _ridge_points(Layers(ridges(negative, widest), negative), widest)[0]
    rival = _keenest(link(dark, frame.shape[1])) if len(dark.column) else 0
    return bool(_keenest(runs) > 4 * rival)


def _keenest(runs: Runs) -> float:
    return float((runs.weight / np.sqrt(runs.width)).max())
