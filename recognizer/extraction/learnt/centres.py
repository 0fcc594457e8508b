"""Four ways to place a stripe's centre within its profile."""

import cv2
import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.jit.kernels import kernel
from ..peaks import CENTRE, HEIGHT, WIDTH, peaks_at
from .ridges import Ridge
from .runs import along, in_runs

WIDE = 8.0  # pixels; a wider stripe is placed by its upper half, as its halo may be lopsided
SHORTEST = 3  # centres in a run
FAINTEST = 0.08  # of a run's mean height; the network carries a stripe a little past its end
CALM = 0.07  # pixels of scatter from column to column, under which nothing is smoothed
_STEPS = 8  # to a grey level of 8 bits, as profiles are measured in whole numbers
_COLOUR_REACH = 6  # columns each way, over which a stripe's colour is averaged


def locate(
    frame: IntArray, off: IntArray | None, vertical: bool, rough: Ridge, method: str
) -> tuple[Ridge, FloatArray]:
    """Measure rough points in the pixels, over the background just beside each. Also the heights.

    A point where the pixels show no peak is dropped.
    """
    if not len(rough.column):
        return rough, np.empty(0, np.float32)
    rough, run = in_runs(rough)
    rough = rough._replace(logit=(np.bincount(run, rough.logit) / np.bincount(run))[run])
    reach = int(1.5 * rough.width.max()) + 5
    offsets, middle = np.arange(-reach, reach + 1), np.rint(rough.centre).astype(np.intp)
    colours = _across(frame, vertical, rough.column, middle, reach)
    added = (
        colours if off is None else colours - _across(off, vertical, rough.column, middle, reach)
    )
    raw, tint = _projected(added, rough.width, run)
    steps = _STEPS if frame.dtype == np.uint8 else 0.5
    profiles, crest = _isolated(steps * raw, offsets, rough.width[:, None])

    peaks = _measured(profiles, crest)
    if method == "gravity" and (wide := peaks[WIDTH] > WIDE).any():
        cores = np.rint(np.maximum(profiles[wide] - peaks[HEIGHT, wide, None] / 2, 0))
        again = _measured(cores, crest[wide])[CENTRE]
        peaks[CENTRE, wide] = np.where(np.isfinite(again), again, peaks[CENTRE, wide])
    top, heights = middle - reach, peaks[HEIGHT] / steps
    found = (np.abs(top + peaks[CENTRE] - rough.centre) < 2 + rough.width / 2) & (heights >= 1)
    usual = np.bincount(run, np.nan_to_num(heights)) / np.bincount(run)
    found &= heights > FAINTEST * usual[run]
    found &= np.bincount(run, found)[run] >= SHORTEST
    points = rough._replace(centre=top + peaks[CENTRE], width=peaks[WIDTH]).where(found)
    profiles, top, heights = profiles[found], top[found], heights[found]
    if not found.any():
        return points, heights
    if method == "gravity":
        return points._replace(centre=_despeckled(points, heights, run[found])), heights
    if method == "brightest":
        return points._replace(centre=top + _brightest(profiles)), heights
    if method == "gaussian":
        unclipped = colours[found].max(axis=2) < frame.max()
        centre = top + _gaussian(profiles, points.centre - top, unclipped)
    else:
        light = frame.astype(np.float32) - (0 if off is None else off)
        light = np.atleast_3d(light) @ tint
        centre = _steger(light.T if vertical else light, points)
    # Where a fit fails, the centre of gravity stands.
    near = np.abs(centre - points.centre) < points.width / 2
    return points._replace(centre=np.where(near, centre, points.centre)), heights


def _across(
    image: IntArray, vertical: bool, column: IntArray, middle: IntArray, reach: int
) -> FloatArray:
    """The pixels (N, 2 × reach + 1, channels) of each column about its `middle` row."""
    height, width = image.shape[:2]
    rows = (middle[:, None] + np.arange(-reach, reach + 1)).clip(0, image.shape[vertical] - 1)
    places = column[:, None] * width + rows if vertical else rows * width + column[:, None]
    return image.reshape(height * width, -1).take(places, axis=0).astype(np.float32)


def _projected(
    colours: FloatArray, width: FloatArray, run: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Profiles in the colour by which the stripe differs there from its flanks, and its mean.

    That is red for a faint line, all but red for a burnt one, and less green on white paper.
    """
    if colours.shape[2] == 1:
        return colours[..., 0], np.ones(1, np.float32)
    tints = _tints(colours, width.astype(float), run)
    return np.einsum("nlc,nc->nl", colours, tints), tints.mean(axis=0)


@kernel
def _tints(colours: FloatArray, width: FloatArray, run: IntArray) -> FloatArray:
    """Weights (N, channels) that keep the height of the strongest channel."""
    (count, length, channels), middle = colours.shape, colours.shape[1] // 2
    contrast, tints = np.zeros((count, channels)), np.zeros((count, channels), np.float32)
    for i in range(count):
        core, flank = max(int(width[i] / 4), 1), min(int(width[i] + 2.5), length // 2)
        for c in range(channels):
            for k in range(-core, core + 1):
                contrast[i, c] += colours[i, middle + k, c] / (2 * core + 1)
            contrast[i, c] -= (colours[i, middle - flank, c] + colours[i, middle + flank, c]) / 2
    for i in range(count):
        for j in range(max(i - _COLOUR_REACH, 0), min(i + _COLOUR_REACH + 1, count)):
            for c in range(channels):
                tints[i, c] += contrast[j, c] * (run[j] == run[i])
        most = squares = 1e-6
        for c in range(channels):
            most, squares = max(most, abs(tints[i, c])), squares + tints[i, c] ** 2
        for c in range(channels):
            tints[i, c] *= most / squares
    return tints


def _despeckled(points: Ridge, heights: FloatArray, run: IntArray) -> FloatArray:
    """Centres, smoothed along the stripe as far as their scatter calls for."""
    centre = points.centre.astype(float)
    inner = (run[:-4] == run[4:]) & (points.column[4:] - points.column[:-4] == 4)
    bends = np.abs(centre[:-4] - 2 * centre[2:-2] + centre[4:])[inner]
    scatter = 0.6 * np.median(bends) if len(bends) else 0  # as a standard deviation
    if scatter < CALM:
        return centre
    sigma = min(1.2 * float(scatter / CALM) ** 0.5, 3.0)
    return along(centre, heights.astype(float), points.column, run, sigma)


def _measured(profiles: FloatArray, crest: IntArray) -> FloatArray:
    """The profiles as the columns of one frame, through the kernel that measures even frames."""
    table, found = peaks_at(np.ascontiguousarray(profiles.T.clip(0, 65535), np.uint16), crest)
    return np.where(found, table[0], np.nan)


def _isolated(raw: FloatArray, offsets: IntArray, width: FloatArray) -> tuple[FloatArray, IntArray]:
    """Profiles above the higher of the valleys on their two sides, and each one's crest."""
    smooth = np.asarray(cv2.blur(raw, (3, 1)))
    within = np.abs(offsets) <= 1.5 * width + 2
    sides = (np.where(within & (way * offsets > 0), smooth, np.inf) for way in (-1, 1))
    base = np.maximum(*(side.min(axis=1, keepdims=True) for side in sides))
    profiles = np.rint(np.maximum(raw - base, 0) * within)
    core = cv2.blur(profiles, (3, 1)) * (np.abs(offsets) <= width / 2 + 1)
    # Of equal crests, `peaks_at` takes the last.
    return profiles, len(offsets) - 1 - core[:, ::-1].argmax(axis=1)


def _brightest(profiles: FloatArray) -> IntArray:
    """The brightest pixel; of several as bright, the middle one."""
    ties = np.cumsum(profiles == profiles.max(axis=1, keepdims=True), axis=1)
    return (2 * ties >= ties[:, -1:]).argmax(axis=1)


def _gaussian(profiles: FloatArray, start: FloatArray, unclipped: np.ndarray) -> FloatArray:
    """The top of a parabola through the logarithms, weighted by the squares of the values."""
    usable = (profiles > 0.1 * profiles.max(axis=1, keepdims=True)) & unclipped
    x = np.arange(profiles.shape[1]) - start[:, None]
    terms = (profiles * usable)[..., None] * x[..., None] ** np.arange(3)
    goal = profiles * np.log(np.maximum(profiles, 1))
    _, slope, curve = (np.linalg.pinv(terms) @ goal[..., None])[..., 0].T
    return start - slope / (2 * np.where((curve < 0) & (usable.sum(axis=1) > 2), curve, np.nan))


def _steger(light: FloatArray, points: Ridge) -> FloatArray:
    """Where the smoothed image is level along the Hessian's strongest direction (Steger, 1998)."""
    # The smoothing must be at least width / (2√3), or a flat top has no single crest.
    octaves = np.ceil(2 * np.log2(np.maximum(points.width / 12**0.5, 1))) / 2
    centres, steps = points.centre.astype(float), np.arange(3)
    for octave in np.unique(octaves):
        smooth = cv2.GaussianBlur(np.ascontiguousarray(light), (0, 0), 2**octave)
        smooth, some = np.pad(smooth, 1, "edge"), octaves == octave
        y = np.clip(np.rint(centres[some]).astype(int), 0, len(light) - 1)
        patch = smooth[y + steps[:, None, None], points.column[some] + steps[:, None]]
        rise = np.stack([patch[1, 2] - patch[1, 0], patch[2, 1] - patch[0, 1]], axis=1) / 2
        xx, yy = (line[0] - 2 * line[1] + line[2] for line in (patch[1], patch[:, 1]))
        xy = (patch[0, 0] + patch[2, 2] - patch[0, 2] - patch[2, 0]) / 4
        curves, ways = np.linalg.eigh(np.transpose([[xx, xy], [xy, yy]]))
        with np.errstate(divide="ignore", invalid="ignore"):
            # The crest lies this far along its normal; follow it from there to the column.
            distance = -np.vecdot(rise, ways[..., 0]) / curves[:, 0]
            centres[some] = y + distance / ways[:, 1, 0]
    return centres
