"""What the eye sees of a stripe, as statistics that real and simulated frames give alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from ...core.arrays import FloatArray
from .strips import LENGTH, PARABOLA, Sample, Strips, cut, reach_in

# Cosines along a strip. A parabola and the first three are the surface's shading, and are left out.
_WAVES = np.asarray(dct(np.eye(LENGTH) - PARABOLA, norm="ortho"), np.float32)[:, 3:]
_COARSE = 5  # how many of them have periods over 5.5 px


class Appearance(NamedTuple):
    """`STATISTICS` says what each is. Those of colour are 0 in grey frames."""

    width: float
    brightness: float
    edge: float
    glow: float
    halo: float
    speckle: float
    grain: float
    blotches: float
    wander: float
    background: float
    noise: float
    fine_noise: float
    colour_noise: float
    core_red: float
    core_blue: float
    rim_red: float
    rim_blue: float
    halo_red: float
    halo_blue: float
    background_red: float
    background_blue: float


class Statistic(NamedTuple):
    """How one field of `Appearance` is described and compared."""

    meaning: str
    unit: str
    floor: float
    """A difference is a share of at least this, so that what nobody could see is no miss."""


_LEVELS = "grey levels"
STATISTICS = {
    "width": Statistic("the stripe's full width at half its height", "px", 1),
    "brightness": Statistic("its height above the background", _LEVELS, 10),
    "edge": Statistic("the distance in which it falls from 3/4 to 1/4 of that", "px", 2),
    "glow": Statistic("the light one width from its centre", _LEVELS, 40),
    "halo": Statistic("the light 2.5 widths from its centre", _LEVELS, 25),
    "speckle": Statistic("the ripple of its summed light along it, over the mean", "", 0.1),
    "grain": Statistic("the ripple of its core's pixels, at periods under 5.5 px", _LEVELS, 4),
    "blotches": Statistic("the same at periods from 5.5 to 13 px", _LEVELS, 10),
    "wander": Statistic("how far its edges wander, at periods under 13 px", "px", 0.3),
    "background": Statistic("the level well clear of the stripe", _LEVELS, 20),
    "noise": Statistic("the deviation there, between pixels 3 apart", _LEVELS, 2),
    "fine_noise": Statistic("the same between neighbours: less, if noise is smeared", _LEVELS, 2),
    "colour_noise": Statistic("the deviation of red and of blue less green", _LEVELS, 4),
    **{
        f"{place}_{colour}": Statistic(f"{colour} less green, {where}", _LEVELS, 50)
        for place, where in [
            ("core", "at the centre"),
            ("rim", "at half its height"),
            ("halo", "one width from the centre"),
            ("background", "well clear of it"),
        ]
        for colour in ("red", "blue")
    },
}
OF_COLOUR = frozenset(name for name in STATISTICS if name.endswith(("red", "blue", "colour_noise")))
_FLOORS = np.array([STATISTICS[name].floor for name in Appearance._fields])
_IN_LEVELS = np.array([STATISTICS[name].unit == _LEVELS for name in Appearance._fields])


def appearance(samples: Sequence[Sample], channel: int, reach: int = 0) -> Appearance | None:
    """Typical values over all the frames, or None if they have no stripe that can be measured.

    `channel` is the laser's, if the frames are in colour. The background is `reach` pixels from
    the stripe; by default, that follows from the frames' size.
    """
    strips = cut(samples, reach or reach_in(samples[0].image.shape)) if samples else None
    return strips and _measured(strips, channel)


def mismatch(found: Appearance, goal: Appearance) -> FloatArray:
    """Each statistic's difference, as a share of the goal or of its floor, whichever is more."""
    # The floors of grey levels are for a stripe that reaches 255.
    scale = np.where(_IN_LEVELS, max((goal.background + goal.brightness) / 255, 0.25), 1)
    return (np.array(found) - goal) / np.maximum(np.abs(goal), _FLOORS * scale)


def differences(found: Appearance, goal: Appearance, colour: bool) -> dict[str, float]:
    """`mismatch` by name. Those of colour are left out, unless the frames have it."""
    pairs = zip(Appearance._fields, mismatch(found, goal).tolist(), strict=True)
    return {name: share for name, share in pairs if colour or name not in OF_COLOUR}


def profile(strips: Strips) -> FloatArray:
    """The level (channels, rows) from the stripe's centre outwards.

    It is the median over those sides of the strips that have little else in view.
    """
    reach = strips.stripe.shape[2] // 2
    sides = np.concatenate([strips.stripe[:, :, reach:], strips.stripe[:, :, reach::-1]])
    means, outer = sides.mean(axis=3), sides[:, :, reach // 5 :].mean(axis=1)
    rough = np.abs(outer[:, 3:] - outer[:, :-3]).max(axis=1).mean(axis=1)
    rough /= outer.mean(axis=(1, 2)).clip(0) + 0.1 * max(means[:, :, 0].mean(), 1)
    return np.median(means[rough <= 1.5 * np.quantile(rough, 0.2) + 0.01], axis=0)


def grey(pixels: FloatArray, channel: int) -> FloatArray:
    """Axis 1's channels as one. The laser's own clips first, so the others count as much as it."""
    return pixels[:, 0] if pixels.shape[1] == 1 else (pixels.sum(axis=1) + pixels[:, channel]) / 4


def _measured(strips: Strips, channel: int) -> Appearance | None:
    side = profile(strips).astype(float)
    reach = side.shape[1] - 1
    base = side[:, -(reach // 4) :].mean(axis=1)
    level = float(grey(base[None], channel)[0])
    light = grey(side[None], channel)[0] - level
    if (height := float(light[: reach // 2].max())) < 1:
        return None
    inner, half, outer = (_falls_to(light, share * height) for share in (0.75, 0.5, 0.25))
    rows = np.arange(reach + 1)
    glow, halo = np.interp([2 * half, 5 * half], rows, light)
    tints = np.zeros((4, 2))
    if len(side) == 3:
        for k, own in enumerate(side[::2] - side[1]):
            tints[:3, k] = np.interp([0, half, 2 * half], rows, own)
        tints[3] = base[::2] - base[1]
    shape = 2 * half, height, outer - inner, glow, halo
    ripples = _ripples(strips.stripe, channel, half)
    values = (*shape, *ripples, level, *_noise(strips.beside, channel), *tints.ravel())
    return Appearance._make(map(float, values))


def _falls_to(light: FloatArray, level: float) -> float:
    """How far from the centre a profile first falls to a level, beyond its peak."""
    peak = int(light[: len(light) // 2].argmax())
    after = peak + int((light[peak:] <= level).argmax())
    return after - (level - light[after]) / max(light[after - 1] - light[after], 1e-9)


def _ripples(stripe: FloatArray, channel: int, half: float) -> tuple[float, ...]:
    """Speckle, grain, blotches and wander, from the spectrum along each row near the stripe."""
    middle = stripe.shape[2] // 2
    span = min(int(2 * half) + 3, middle)
    near = stripe[:, :, middle - span : middle + span + 1]
    away = np.abs(np.arange(-span, span + 1))
    light = grey(near, channel)
    light = light - light[:, [0, -1]].mean(axis=(1, 2), keepdims=True)
    light = np.clip(2 * half + 1 - away, 0, 1) @ light
    speckle = np.sqrt(np.square(light @ _WAVES).mean(axis=1)) / np.maximum(light.mean(axis=1), 1)
    power = np.square(near @ _WAVES).mean(axis=1)
    core = np.exp(-2 * np.square(away / half))
    spectrum = core / core.sum() @ power
    grain, blotches = (np.sqrt(b.mean(axis=1)) for b in np.split(spectrum, [_COARSE], axis=1)[::-1])
    # An edge that moves changes a pixel by its slope times the move.
    slopes = np.square(np.gradient(near.mean(axis=3), axis=2)).mean(axis=1)
    moves = (slopes * power.mean(axis=2)).sum(axis=1) / (np.square(slopes).sum(axis=1) + 1e-9)
    return tuple(map(_typical, (speckle, grain, blotches, np.sqrt(moves))))


def _noise(beside: FloatArray, channel: int) -> tuple[float, float, float]:
    """In the smoother patches, by mixed differences, which ignore shading and straight edges."""

    def deviation(pixels: FloatArray, lag: int) -> float:
        rows = pixels[..., lag:] - pixels[..., :-lag]
        steps = (rows[..., lag:, :] - rows[..., :-lag, :]).reshape(len(pixels), -1)
        return _typical(np.sqrt(np.square(steps).mean(axis=1)) / 2)

    luma, colour = grey(beside, channel), beside.shape[1] == 3
    tint = deviation(beside[:, ::2] - beside[:, 1:2], 3) if colour else 0.0
    return deviation(luma, 3), deviation(luma, 1), tint


def _typical(values: FloatArray) -> float:
    """The mean of the smaller values: the larger are where the surface has a pattern or an edge."""
    first = len(values) // 10
    return float(np.sort(values)[first : max(round(0.45 * len(values)), first + 1)].mean())
