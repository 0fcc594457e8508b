"""The look along the stripe. `fit` matches a typical piece, and this each piece in its place."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import lsq_linear

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.capture import Capture
from ...core.progress import Progress, counted
from ...core.rig import Rig, Sheet
from ..reconstruction.profiles import Profiles, cross_sections, means, sampled
from .agreement import pieces_of

Keys = dict[str, Any]


class _Knob(NamedTuple):
    """A scene key, or one number of its list, that is varied on a logarithmic scale."""

    key: str
    least: float
    most: float
    item: int | None = None

    def of(self, keys: Keys) -> float:
        return max(keys[self.key] if self.item is None else keys[self.key][self.item], self.least)

    def set(self, keys: Keys, value: float) -> None:
        if self.item is None:
            keys[self.key] = value
        else:
            keys[self.key] = [value if k == self.item else v for k, v in enumerate(keys[self.key])]


_KNOBS = (
    _Knob("sensor.sensitivity", 1e-6, 1e9),
    _Knob("laser.waist_mm", 0.001, 100),
    _Knob("laser.divergence_mrad", 0.05, 100),
    _Knob("lens.blur_px", 0.1, 20),
    _Knob("laser.fan_edge", 0.001, 0.95),
    _Knob("laser.speckle", 0.01, 1),
)
_AIM, _MOST_AIM = 15.0, 20.0  # degrees by which the fans turn: for each unit, and at most
_ROUNDS, _STEP, _DAMPING = 6, 0.3, 0.05
_SCALE = 0.12  # of the logarithm of a ratio, beyond which a piece counts for less
_WHOLE, _COLOUR = 5.0, 0.2  # the weights of a frame's figures and of a piece's channel
_FAINT = 0.024  # of the brightest stripe


def refine(
    real: Capture,
    profiles: Profiles,
    groups: Sequence[BoolArray],
    keys: Keys,
    rig: Rig,
    simulate: Callable[[Keys], Capture],
    progress: Progress,
) -> tuple[Keys, Rig]:
    """Keys and a rig whose stripes are as wide and bright as the real `profiles`, piece by piece.

    `groups` marks the centres on each piece of `room.furniture`. This is Gauss-Newton with Cauchy
    weights. The second bounce is slow to draw, so what it changes is measured only once.
    """
    piece, is_long = pieces_of(profiles)
    frames, dyes = np.unique(profiles.frame).tolist(), keys.get("sensor.laser_rgb", ())
    # The second bounce adds to the glow, so the halo that was fitted without it is the most.
    halo = _Knob("lens.halo", 0.003, max(keys["lens.halo"], 0.01))
    knobs = [
        *_KNOBS,
        halo,
        *(_Knob("sensor.laser_rgb", 0.01, 1, k) for k, v in enumerate(dyes) if v < 1),
    ]
    knobs += [_Knob("sensor.chroma_blur_px", 0.3, 5)] * bool(dyes)
    count, colours = len(knobs) + 1, 3 * bool(dyes)
    weights = np.r_[
        is_long, is_long, np.tile(_COLOUR * is_long, colours), [_WHOLE] * 2 * len(frames)
    ]
    owners = [
        np.r_[0 * is_long, np.tile(means(piece, each) > 0.5, 1 + colours), [0] * 2 * len(frames)]
        for each in groups
    ]
    faint = _FAINT * profiles.height.max()

    def measured(capture: Capture) -> FloatArray:
        """Logarithms of each piece's width, height and colour, and each frame's ripple and glow."""
        sections, ripples, glows = [], [], []
        for frame in frames:
            image, own = capture.frames[frame], profiles.pixels[profiles.frame == frame]
            vertical = capture.rig.head(0, capture.exposure(frame).lines).vertical
            core = sampled(image, *own.T[..., None])[:, 0].T + 8 * faint if colours else ()
            sections.append([*cross_sections(image, capture.off_for(frame), vertical, own), *core])
            ripples.append(np.abs(np.diff(sections[-1][1][::3], 2)).mean() + faint / 4)
            glows.append(_glow(image, vertical, own, reach) + faint / 4)
        widths, heights, *core = (means(piece, each) for each in np.hstack(sections))
        return np.log(np.r_[widths + 0.1, heights + faint, *core, ripples, glows])

    def design(x: FloatArray) -> tuple[Keys, Rig]:
        values, varied = [float(f"{value:.4g}") for value in np.exp(x)], dict(keys)
        for knob, value in zip(knobs, values, strict=False):
            knob.set(varied, value)
        pieces = zip(keys["room.furniture"], values[count:], strict=True)
        furniture = [each | {"material": {"colour": v, "specular": 0}} for each, v in pieces]
        return varied | {"room.furniture": furniture}, _aimed(rig, _AIM * x[count - 1])

    def drawn(x: FloatArray, bounces: bool = False) -> Capture:
        varied, aimed = design(x)
        return simulate(varied | {"rig": aimed, "surface.second_bounce": bounces})

    reach, turn = 3 * float(np.median(profiles.width)), _MOST_AIM / _AIM
    albedos = [each["material"]["colour"] for each in keys["room.furniture"]]
    low = np.r_[np.log([knob.least for knob in knobs]), -turn, [np.log(1e-4)] * len(groups)]
    high = np.r_[np.log([knob.most for knob in knobs]), turn, [0] * len(groups)]
    x = np.r_[np.log([knob.of(keys) for knob in knobs]), 0, np.log(albedos)].clip(low, high)
    goal, slopes = measured(real), np.empty(0)
    for number in counted(range(_ROUNDS), _ROUNDS, "Refining", progress):
        here = measured(drawn(x))
        if number == _ROUNDS // 2:
            goal -= measured(drawn(x, bounces=True)) - here
        if number % 2 == 0:
            steps = np.where(x + _STEP > high, -_STEP, _STEP)
            # Each reflectance lights only its own pieces, so one drawing serves them all.
            tried = *np.diag(steps)[:count], steps * (np.arange(len(x)) >= count)
            *changes, shared = (measured(drawn(x + step)) - here for step in tried)
            slopes = np.column_stack([*changes, *(shared * own for own in owners)]) / steps
        x = x + _move(slopes, goal - here, weights, (low - x).clip(-1), (high - x).clip(max=1))
    return design(x)


def _glow(image: IntArray, vertical: bool, pixels: FloatArray, reach: float) -> float:
    """The mean level at `reach` pixels to each side of a stripe."""
    aside = np.multiply.outer([vertical, not vertical], [-reach, reach])[:, None]
    return float(sampled(image, *(pixels.T[..., None] + aside)).mean())


def _move(
    slopes: FloatArray, misses: FloatArray, weights: FloatArray, low: FloatArray, high: FloatArray
) -> FloatArray:
    """A damped step within bounds, by iteratively reweighted least squares."""
    move, damping = np.zeros(slopes.shape[1]), np.sqrt(_DAMPING) * np.eye(slopes.shape[1])
    for scale in 8 * _SCALE, 3 * _SCALE, _SCALE, _SCALE:
        roots = np.sqrt(weights / (1 + ((misses - slopes @ move) / scale) ** 2))
        system = np.vstack([slopes * roots[:, None], damping]), np.r_[misses * roots, 0 * move]
        move = lsq_linear(*system, (low - 1e-9, high + 1e-9), "bvls").x.clip(low, high)
    return move


def _aimed(rig: Rig, degrees: float) -> Rig:
    """Each fan with its brightest part turned upwards, and wide enough to light what it did."""
    sheets, angle = [], np.radians(degrees)
    for sheet, (side, _, ahead) in zip(rig.sheets, rig.axes, strict=True):
        forward = np.cos(angle) * ahead + np.sin(angle) * np.copysign(1, side[2]) * side
        changes = {"forward": tuple(forward.tolist()), "fan": min(sheet.fan + 2 * _MOST_AIM, 170)}
        sheets.append(Sheet.model_validate(dict(sheet) | changes))
    return Rig.model_validate(dict(rig) | {"sheets": tuple(sheets)})
