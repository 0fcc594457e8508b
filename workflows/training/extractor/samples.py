"""Training frames: simulated light, augmented and taken with a random camera."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....recognizer.extraction.learnt.network import matched, network_input
from .bank import Layers
from .cameras import RandomCamera, random_camera
from .distractors import Rng, blotches, dappled, log_uniform, painted, with_lamps
from .targets import cross_sections, draw_target

NO_LASER, WITH_OFF, DARK, BORROWED = 0.3, 0.17, 0.3, 0.3  # shares of the frames
_SPECKLE_SIDE = 768
_AROUND = np.array([(0, 0), (3, 1), (-1, 3), (-3, -1), (1, -3)])


class TrainingFrame(NamedTuple):
    """A `network_input`, and its target."""

    image: IntArray
    target: FloatArray


class _Laser(NamedTuple):
    direct: FloatArray
    indirect: FloatArray
    centres: FloatArray
    """(N, 3): u, v and the angle from the rows."""


def sample(bank: Sequence[Layers], shape: tuple[int, int], rng: Rng) -> TrainingFrame:
    # Most photographs that people share have been resized.
    kind = rng.random()
    zoom = rng.uniform(1.2, 1.6) if kind < 0.25 else rng.uniform(0.5, 0.9) if kind < 0.45 else 1
    size = 2 * round(zoom * shape[1] / 2), 2 * round(zoom * shape[0] / 2)
    has_off, dark, scene = rng.random() < WITH_OFF, rng.random() < DARK, _any(bank, rng)
    camera = random_camera(rng, visible=not (dark or has_off))
    view = _view(scene, size, rng)
    ambient = _room(bank, scene, view, size, dark, camera.is_colourless, rng)
    if camera.sensor.colour and rng.random() < 0.07:  # lit mostly by the laser's scattered light
        ambient *= np.add(camera.sensor.laser_rgb or 1, rng.uniform(0, 0.2), dtype=np.float32)
    light, centres = np.zeros(size[::-1], np.float32), np.empty((0, 3))
    peaks = widths = np.empty(0)
    if rng.random() > NO_LASER:
        other = _any(bank, rng) if rng.random() < BORROWED else scene
        laser = _laser(other, view if other is scene else _view(other, size, rng), size, rng)
        if other is not scene:
            laser = laser._replace(direct=laser.direct * _shading(ambient, rng))
        if len(laser.centres):
            gain = _power(ambient, laser, camera.is_colourless and not has_off, rng)
            direct, centres = gain * laser.direct, laser.centres
            peaks, widths = cross_sections(direct, centres)
            light = _speckled(direct, rng) + _speckled(gain * laser.indirect, rng)
    frame, off = _resized(camera(ambient, light, rng), shape), None
    if has_off:
        off = matched(_resized(camera(_later(ambient, rng), 0 * light, rng), shape), frame)
    elif camera.is_colourless and ambient.mean() < 0.006 and rng.random() < 0.3:
        frame = (255 * (frame > rng.uniform(60, 160))).astype(np.uint8)  # already thresholded
        shown = cv2.dilate(frame.reshape(*shape, -1).max(axis=2), np.ones((3, 3)))
        peaks = 2.0 * (cross_sections(shown.astype(np.float32), centres / (zoom, zoom, 1))[0] > 128)
    scale = shape[1] / size[0], shape[0] / size[1]
    target = _target(camera, ambient, centres, peaks, widths, scale, shape)
    return TrainingFrame(network_input(frame, off), target)


def _any(bank: Sequence[Layers], rng: Rng) -> Layers:
    """Of two scenes, sometimes the one with the longer stripes, as many lines are rare."""
    one, other = (bank[n] for n in rng.integers(len(bank), size=2))
    return other if len(other.centres) > len(one.centres) and rng.random() < 0.6 else one


def _view(scene: Layers, size: tuple[int, int], rng: Rng) -> FloatArray:
    """A random similarity (2, 3), from a scene's pixels to a frame's, often near its stripe."""
    own = np.array(scene.direct.shape[::-1])
    turn = rng.integers(4) * np.pi / 2 + rng.normal(0, rng.choice([0, 0.05, 0.6]))
    scale = max(size) / own.max() * log_uniform(rng, 0.85, 2.1 if max(size) < 400 else 1.2)
    scale = max(scale, 0.6)
    cos, sin = scale * np.cos(turn), scale * np.sin(turn)
    matrix = np.array([[cos, -sin], [sin, cos]]) * (rng.choice([-1, 1]), 1)
    slack = np.maximum(own - np.abs(np.linalg.inv(matrix)) @ size, 0) / 2
    goal = scene.centres[rng.integers(len(scene.centres)), :2] if len(scene.centres) else own / 2
    middle = own / 2 + np.clip(goal - own / 2 + rng.normal(0, 0.15, 2) * own, -slack, slack)
    return np.column_stack([matrix, np.array(size) / 2 - matrix @ middle])


def _warped(image: FloatArray, view: FloatArray, size: tuple[int, int], border: int) -> FloatArray:
    return np.asarray(
        cv2.warpAffine(image.astype(np.float32), view, size, borderMode=border), np.float32
    )


def _room(
    bank: Sequence[Layers],
    scene: Layers,
    view: FloatArray,
    size: tuple[int, int],
    dark: bool,
    grey: bool,
    rng: Rng,
) -> FloatArray:
    """The light with the laser off, where 1 is white."""
    ambient, kind = _warped(scene.ambient, view, size, cv2.BORDER_REFLECT), rng.random()
    plain = rng.random() < (0.2 if dark else 0.08)
    if plain:
        ambient[:] = blotches(rng, ambient.shape, rng.uniform(0, 0.3))[..., None]
    elif kind < 0.35:  # more clutter: pieces of another scene, seen from further away
        for _ in range(rng.integers(1, 7)):
            other = _any(bank, rng).ambient[::2, ::2].astype(np.float32)
            left, top = (rng.uniform(-0.3, 0.9, 2).clip(0) * size).astype(int)
            place = ambient[top:, left:]
            height, width = np.minimum(place.shape[:2], other.shape[:2])
            place[:height, :width] = other[:height, :width]
    if not dark and rng.random() < 0.2:
        ambient = dappled(ambient, rng)
    if rng.random() < (0.15 if grey or plain else 0.4) and not (plain and dark):
        ambient = painted(ambient, rng, 40)
    if rng.random() < 0.25:  # harsher light, as out of doors
        ambient *= np.sqrt(ambient.clip(0, 2))
    level = log_uniform(rng, *((0.0003, 0.03) if dark else (0.03, 0.55)))
    cast = np.exp(rng.normal(0, rng.choice([0.03, 0.15, 0.7], p=(0.45, 0.45, 0.1)), 3))
    vivid = rng.uniform(0.3, 1.25)
    mixing = (vivid * np.eye(3) + (1 - vivid) / 3)[
        :, rng.permutation(3) if kind > 0.8 else range(3)
    ]
    mean = max(float(ambient[::4, ::4].mean()), 1e-6)
    if dark and (grey or rng.random() < 0.7):  # a lone lit tube could not be told from a laser
        np.minimum(ambient, 4 * mean, out=ambient)
    level /= mean
    ambient = np.maximum(cv2.transform(ambient, level * cast[:, None] * mixing), 0)
    if rng.random() < 0.15:
        ambient = with_lamps(ambient, rng)
    if rng.random() < 0.35:
        ambient = np.asarray(cv2.GaussianBlur(ambient, (0, 0), rng.uniform(0.4, 1.4)))
    return np.asarray(ambient, np.float32)


def _laser(scene: Layers, view: FloatArray, size: tuple[int, int], rng: Rng) -> _Laser:
    """A scene's laser light in a view, thickened at random."""
    direct, indirect = (
        _warped(each, view, size, cv2.BORDER_CONSTANT) for each in (scene.direct, scene.indirect)
    )
    places, angles = scene.centres[:, :2] @ view[:, :2].T + view[:, 2], scene.centres[:, 2]
    dx, dy = view[:, :2] @ (np.cos(angles), np.sin(angles))
    inside = ((places > -2) & (places < np.add(size, 1))).all(axis=1)
    centres = np.column_stack([places, np.arctan2(dy, dx)])[inside]
    apart = size[0] * size[1] / (1 + len(centres) * np.linalg.norm(view[0, :2]))
    if (sigma := min(log_uniform(rng, 0.08, 7), apart / 12)) > 0.55:
        direct, indirect = (cv2.GaussianBlur(each, (0, 0), sigma) for each in (direct, indirect))
    fading = blotches(rng, direct.shape, rng.uniform(0, 1.1)) if rng.random() < 0.5 else 1
    return _Laser(direct * fading, indirect * fading * log_uniform(rng, 0.5, 3), centres)


def _shading(ambient: FloatArray, rng: Rng) -> FloatArray:
    """A guess at reflectance, for a stripe that is laid over another scene's picture."""
    grey = ambient[..., rng.integers(3)] + np.float32(1e-6)
    return (grey / grey.mean()).clip(0.02, 2) ** np.float32(rng.uniform(0.3, 1))


def _power(ambient: FloatArray, laser: _Laser, colourless: bool, rng: Rng) -> np.float32:
    """The factor that makes a stripe faint, well exposed or burnt out."""
    some, kind = ambient[::4, ::4], rng.random()
    if kind < 0.28:
        peak = max(float(some.mean()), 0.012) * log_uniform(rng, 0.2, 2.5)
    else:
        peak = log_uniform(
            rng, *((min(0.03 + float(some.mean()), 0.15), 2.5) if kind < 0.72 else (2.5, 80))
        )
    if colourless:  # or else nothing would tell it from a white line
        peak = max(peak, 0.7 * float(np.quantile(some, 0.99)))
    usual = np.quantile(cross_sections(laser.direct, laser.centres[::4])[0], 0.7)
    return np.float32(peak / max(usual, 1e-3 * laser.direct.max(), 1e-9))


def _speckled(light: FloatArray, rng: Rng) -> FloatArray:
    if rng.random() < 0.5:
        return light
    pattern, (height, width) = _speckle(int(rng.integers(4))), light.shape
    top, left = rng.integers(_SPECKLE_SIDE - np.array(light.shape))
    contrast = np.float32(rng.uniform(0.05, 0.9) ** 1.5)
    return light * (1 - contrast + contrast * pattern[top : top + height, left : left + width])


@cache
def _speckle(grain: int) -> FloatArray:
    """Fully developed speckle: the intensity of a complex Gaussian field."""
    field = np.random.default_rng(grain).standard_normal((_SPECKLE_SIDE,) * 2 + (2,), np.float32)
    intensity = (cv2.GaussianBlur(field, (0, 0), 0.5 * 1.6**grain) ** 2).sum(axis=2)
    return intensity / intensity.mean()


def _later(ambient: FloatArray, rng: Rng) -> FloatArray:
    """The room in the laser-off frame: the exposure has changed, and things may have moved."""
    later = ambient * np.float32(np.exp(rng.normal(0, rng.choice([0, 0.3]))))
    if rng.random() < 0.5:
        top, left = (rng.random(2) * later.shape[:2] * (rng.random() < 0.6) * 0.7).astype(int)
        part, shift = later[top:, left:], rng.normal(0, rng.choice([0.5, 1, 4]), (2, 1))
        part[:] = _warped(
            part, np.hstack([np.eye(2), shift]), part.shape[1::-1], cv2.BORDER_REFLECT
        )
    return later


def _resized(frame: IntArray, shape: tuple[int, int]) -> IntArray:
    return (
        frame if frame.shape[:2] == shape else np.asarray(cv2.resize(frame, shape[::-1]), np.uint8)
    )


def _target(
    camera: RandomCamera,
    ambient: FloatArray,
    centres: FloatArray,
    peaks: FloatArray,
    widths: FloatArray,
    scale: tuple[float, float],
    shape: tuple[int, int],
) -> FloatArray:
    """Stripe that is too faint to see is none; what is barely visible counts neither way."""
    places = np.rint(centres[:, :2] + _AROUND[:, None]).astype(int)
    u, v = np.moveaxis(places.clip(0, np.subtract(ambient.shape[1::-1], 1)), 2, 0)
    # A glint or a neighbour makes a stripe seem far wider than it is.
    widths = np.hypot(np.minimum(widths, 2.5 * np.median(widths) if len(widths) else 0), 1)
    clarity = camera.clarity(ambient[v, u], peaks) / np.maximum(widths / 8, 1)
    centres = np.column_stack([(centres[:, :2] + 0.5) * scale - 0.5, centres[:, 2]])
    some = clarity > 0.35
    return draw_target(centres[some], widths[some] * scale[0], clarity[some] > 1, shape)
