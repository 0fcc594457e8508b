"""Sensor readout: the kernels that turn spots into the grey levels of raw frames."""

from typing import NamedTuple

import numpy as np

from ....core.arrays import FloatArray, IntArray, Real, Whole
from ....core.jit.kernels import inlined, kernel
from ..splat import splat
from ..tiles import runs, tile_shift, tiles, whole, widen
from .blooming import bloom, smear
from .glare import glare
from .noise import irwin_hall, normal

ROWS_BEYOND = 3  # how far outside the lit rows a partial frame is still drawn
UNSEEN = np.float32(1 / 64)  # of a faint charge: glare under this is not drawn
_ZERO = np.float32(0)


class Electronics(NamedTuple):
    """Charges are in electrons, and levels in the grey levels of the raw frame."""

    full_well: np.float32
    shot: np.float32  # 1 with shot noise, 0 without
    dark_variance: np.float32
    gain: np.float32
    black: np.float32
    white: np.float32
    blooming: np.float32
    smear: np.float32
    faint: np.float32  # a charge that is lost in the noise
    bright: np.float32  # see `splat`
    transposed: bool  # whether the sensor's columns are the rows here


class Patterns(NamedTuple):
    """What lies between the spots and the charge."""

    speckle: FloatArray
    glare: np.float32
    halo: FloatArray  # the glare's filter
    response: FloatArray  # each pixel's response to the laser; empty if all are 1


class Underlay(NamedTuple):
    """Light that is already drawn. Spots are drawn within `window`, and this outside it."""

    bounds: IntArray  # each frame's first span, and the end of the last's; empty for no light
    spans: IntArray
    offsets: IntArray  # each span's first value
    values: FloatArray
    scale: np.float32
    window: tuple[int, int]
    indirect: FloatArray = np.empty((0, 0, 0), np.float32)  # each frame's, on top of both

    @classmethod
    def nothing(cls, width: int) -> "Underlay":
        none, spans = np.empty(0, np.int64), np.empty((0, 3), np.int32)
        return cls(none, spans, none, np.empty(0, np.float32), np.float32(0), (0, width))


@kernel
def expose(
    spots: np.ndarray,
    underlay: Underlay,
    patterns: Patterns,
    background: FloatArray,
    sensor: Electronics,
    keys: IntArray,
    changed: IntArray,
    wanted: IntArray,
    scratch: FloatArray,
    frames: IntArray,
) -> IntArray:
    """Draw `frames` near their light and wherever the mask `wanted` says, and nowhere else.

    Returns where there is light, or where the mask `changed` says, as spans: (frame, row, first
    column, end column). `scratch` is twice as tall as a frame, and all zero before and after.
    `background`, the charge with the laser off, may be a single, even row.
    """
    count, height, width = frames.shape
    found, total = np.empty((128 * count, 4), np.int32), 0
    down, along = np.zeros(width, np.float32), np.zeros(height, np.float32)
    stop, dark = 0, np.empty(height, np.int64)
    for frame in range(count):
        start = stop
        while stop < len(spots) and spots[stop].frame == frame:
            stop += 1
        # The light follows the stripe through the scratch space, and so stays in the cache.
        level = int(min(max(spots[start].v, 0), height)) if start < stop else 0
        light = scratch[height - level : 2 * height - level]
        lit, drawn = np.zeros(height, np.int64), wanted.copy()
        draw_light(spots[start:stop], underlay, frame, patterns.speckle, sensor.bright, light, lit)
        if patterns.glare:
            glare(
                light, runs(lit, width), patterns.glare, patterns.halo, sensor.faint * UNSEEN, lit
            )
        if len(patterns.response) or sensor.smear or sensor.blooming:
            spans = runs(lit, width)
            _scale(light, patterns.response, spans)
            _spill(light, background, spans, sensor, lit, down, along)
        widen(changed, 0, lit)
        widen(lit, ROWS_BEYOND, drawn)
        if len(background) == 1 and not sensor.smear:
            for y in range(height):
                drawn[y], dark[y] = lit[y], drawn[y] & ~lit[y]
            _digitize_dark(background[0, 0], runs(dark, width), sensor, keys[frame], frames[frame])
        spans = runs(drawn, width)
        _digitize(light, background, down, along, spans, sensor, keys[frame], frames[frame])
        spans = runs(lit, width)
        if total + len(spans) > len(found):
            found = _grown(found, len(spans))
        for i in range(len(spans)):
            y, first, last = spans[i, 0], spans[i, 1], spans[i, 2]
            for x in range(np.uintp(first), np.uintp(last)):
                light[np.uintp(y), x] = 0
            found[total, 0], found[total, 1] = frame, y
            found[total, 2], found[total, 3] = first, last
            total += 1
    return found[:total]


@kernel
def draw_light(
    spots: np.ndarray,
    underlay: Underlay,
    frame: int,
    speckle: FloatArray,
    bright: Real,
    light: FloatArray,
    lit: IntArray,
) -> None:
    """Add one frame's spots and underlay to `light`, and mark their tiles in `lit`."""
    splat(spots, speckle, bright, underlay.window, light, lit)
    if len(underlay.bounds):
        _lay(underlay, frame, light, lit)
    if len(underlay.indirect):
        _add(underlay.indirect[frame], light, lit)


@kernel
def digitize_whole(
    light: FloatArray, background: FloatArray, sensor: Electronics, keys: IntArray, frame: IntArray
) -> None:
    """Read out every pixel of one raw `frame`, from the laser's charge and the background's."""
    height, width = frame.shape
    down, along, lit = (
        np.zeros(width, np.float32),
        np.zeros(height, np.float32),
        whole(height, width),
    )
    spans = runs(lit, width)
    _spill(light, background, spans, sensor, lit, down, along)
    _digitize(light, background, down, along, spans, sensor, keys, frame)


@inlined
def _spill(
    light: FloatArray,
    background: FloatArray,
    spans: IntArray,
    sensor: Electronics,
    lit: IntArray,
    down: FloatArray,
    along: FloatArray,
) -> None:
    if sensor.smear:
        smear(light, spans, sensor.smear, sensor.faint, sensor.transposed, lit, down, along)
    if sensor.blooming:
        bloom(light, background, spans, sensor.blooming, sensor.full_well, sensor.transposed, lit)


@inlined
def _grown(table: IntArray, rows: int) -> IntArray:
    larger = np.empty((2 * len(table) + rows, 4), np.int32)
    for i in range(len(table)):
        for k in range(4):
            larger[i, k] = table[i, k]
    return larger


@inlined
def _lay(underlay: Underlay, frame: int, light: FloatArray, lit: IntArray) -> None:
    bounds, spans, offsets, values, scale, (left, right), _ = underlay
    shift, u = tile_shift(light.shape[1]), np.uintp
    for i in range(bounds[frame], bounds[frame + 1]):
        y, start, end = spans[i, 0], np.int64(spans[i, 1]), np.int64(spans[i, 2])
        for first, last in ((start, min(end, left)), (max(start, right), end)):
            if first < last:
                lit[y] |= tiles(first, last - 1, shift)
                place = u(offsets[i] + first - start)
                for x in range(u(last - first)):
                    light[u(y), u(first) + x] = scale * values[place + x]


@inlined
def _add(image: FloatArray, light: FloatArray, lit: IntArray) -> None:
    height, width = light.shape
    for y in range(height):
        for x in range(width):
            light[y, x] += image[y, x]
        lit[y] = tiles(0, width - 1, tile_shift(width))


@inlined
def _scale(light: FloatArray, response: FloatArray, spans: IntArray) -> None:
    for i in range(len(spans) if len(response) else 0):
        y = np.uintp(spans[i, 0])
        for x in range(np.uintp(spans[i, 1]), np.uintp(spans[i, 2])):
            light[y, x] *= response[y, x]


@kernel
def _digitize(
    light: FloatArray,
    background: FloatArray,
    down: FloatArray,
    along: FloatArray,
    spans: IntArray,
    sensor: Electronics,
    keys: IntArray,
    frame: IntArray,
) -> None:
    salt, sums = keys[1], np.empty(len(down), np.float32)
    for i in range(len(spans)):
        y, first, last = np.uintp(spans[i, 0]), np.uintp(spans[i, 1]), np.uintp(spans[i, 2])
        under, extra = min(y, np.uintp(len(background) - 1)), along[y]
        key = np.uint32(keys[0] + y * np.uintp(len(down)))
        # Two short loops overlap better in the processor than one long one.
        for x in range(first, last):
            sums[x] = irwin_hall(np.uint32(x), key, salt)
        for x in range(first, last):
            mean, deviation = _level(light[y, x] + background[under, x] + down[x] + extra, sensor)
            frame[y, x] = _grey(mean + deviation * normal(sums[x]), sensor.white)


@kernel
def _digitize_dark(
    charge: Real, spans: IntArray, sensor: Electronics, keys: IntArray, frame: IntArray
) -> None:
    """The same for pixels that all hold one charge, which most of a dark frame's do."""
    (mean, deviation), width = _level(charge, sensor), np.uintp(frame.shape[1])
    salt, sums = keys[1], np.empty(width, np.float32)
    for i in range(len(spans)):
        y, first, last = np.uintp(spans[i, 0]), np.uintp(spans[i, 1]), np.uintp(spans[i, 2])
        key = np.uint32(keys[0] + y * width)
        for x in range(first, last):
            sums[x] = irwin_hall(np.uint32(x), key, salt)
        for x in range(first, last):
            frame[y, x] = _grey(mean + deviation * normal(sums[x]), sensor.white)


@inlined
def _level(charge: Real, sensor: Electronics) -> tuple[Real, Real]:
    """The mean and the standard deviation of a pixel's grey level."""
    full_well, shot, dark_variance, gain, black = sensor[:5]
    variance = dark_variance + (shot * charge if charge < full_well else _ZERO)
    mean = black + np.float32(0.5) + gain * (charge if charge < full_well else full_well)
    return mean, gain * np.sqrt(variance if variance > _ZERO else _ZERO)


@inlined
def _grey(level: Real, white: Real) -> Whole:
    """Truncating rounds, since `_level` adds a half."""
    level = level if level > _ZERO else _ZERO
    return np.int32(level if level < white else white)
