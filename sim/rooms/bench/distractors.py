"""Thin, bright things that an extractor could take for a stripe, in the units of `things`."""

import math

import numpy as np

from ...textures.appearance import Coat, flat
from ...textures.catalogue import any_colour, between, hued, neutral, vivid
from ..interior.joinery import Rng
from .shapes import Solid, block, cord, lathe, turn
from .things import Maker, coat_among

_ALONG = np.linspace(-1, 1, 22)
_ON_ITS_SIDE = turn(0, 0, math.pi / 2)


def _bright(rng: Rng) -> Coat:
    kind = rng.random()
    colour = vivid(rng) if kind < 0.6 else neutral(rng, 0.9) if kind < 0.75 else any_colour(rng)
    return Coat(flat(colour), roughness=between(rng, 0.2, 0.7), grime=0.3 * rng.random())


def _light(rng: Rng, colour: tuple[float, ...]) -> Coat:
    return Coat(flat(colour), roughness=0.4, glow=between(rng, 1.5, 20))


def cable(rng: Rng) -> list[Solid]:
    """It wanders over the bench, and may rise from it."""
    radius, length = between(rng, 0.005, 0.035), between(rng, 1.5, 6)
    heading = np.sin(_ALONG[:, None] * (2, 4.5) + 6 * rng.random(2)) @ rng.normal(0, 0.8, 2)
    path = np.cumsum([np.cos(heading), np.sin(heading), 0 * heading], axis=1).T * (length / 22)
    path -= path[11]
    rise = max(rng.uniform(-0.6, 0.8), 0)
    path[:, 2] = radius + rise * (1 + np.sin(rng.uniform(1, 4) * _ALONG + 6 * rng.random()))
    return [cord(path, radius, _bright(rng))]


def _propped(rng: Rng, shape: Solid, length: float) -> list[Solid]:
    """An upright shape, left so, or laid down, or leaning."""
    kind = rng.random()
    if kind < 0.5:
        return [shape.moved((-length / 2, 0, 0.03), _ON_ITS_SIDE)]
    return [shape if kind < 0.8 else shape.moved((0, 0, 0), turn(0, 0, rng.uniform(0, 1.4)))]


def bar(rng: Rng) -> list[Solid]:
    width, length = between(rng, 0.01, 0.12), between(rng, 0.8, 5)
    return _propped(rng, block(width, between(rng, 0.01, 0.06), length, _bright(rng)), length)


def rod(rng: Rng) -> list[Solid]:
    """Bare metal, with a glint all along it."""
    radius, length = between(rng, 0.01, 0.08), between(rng, 1, 5)
    coat = coat_among(rng, ("brushed_metal",))
    return _propped(rng, lathe([(0, radius), (length, radius)], coat, 12), length)


def pen(rng: Rng) -> list[Solid]:
    radius = between(rng, 0.018, 0.045)
    barrel = lathe([(0, 0.003), (0.1, radius), (0.7, radius)], _bright(rng), 10)
    cap = lathe([(0.7, 1.15 * radius), (0.95, 1.1 * radius)], _bright(rng), 10)
    return [each.moved((-0.5, 0, radius), _ON_ITS_SIDE) for each in (barrel, cap)]


def tape(rng: Rng) -> list[Solid]:
    """Or a painted line."""
    coat = _bright(rng)._replace(grime=0.8 * rng.random())
    return [block(between(rng, 1, 9), between(rng, 0.012, 0.25), between(rng, 0.001, 0.003), coat)]


def leds(rng: Rng) -> list[Solid]:
    """One, or a row of them, on a case."""
    count, radius, height = rng.integers(1, 6), between(rng, 0.008, 0.03), between(rng, 0.1, 0.6)
    led = lathe(
        [(0, radius), (radius, radius), (2 * radius, radius / 3)], _light(rng, vivid(rng)), 8
    )
    pitch, outwards = between(rng, 2.5, 8) * radius, turn(0, -math.pi / 2)
    case = block(count * pitch + 0.3, 0.4, height, coat_among(rng))
    places = [((k - count / 2) * pitch, -0.2, 0.7 * height) for k in range(count)]
    return [case, *(led.moved(place, outwards) for place in places)]


def tube_light(rng: Rng) -> list[Solid]:
    """In its fitting, over the bench."""
    radius, length, height = between(rng, 0.015, 0.07), between(rng, 1, 3), rng.uniform(0.3, 1.8)
    white = hued(rng.choice((0.1, 0.55)), 0.2 * rng.random(), 1)
    tube = lathe([(0, radius), (length, radius)], _light(rng, white), 8)
    fitting = block(length + 0.15, 4 * radius, 2 * radius, coat_among(rng, ("plain",)))
    lit = tube.moved((-length / 2, -radius, height), _ON_ITS_SIDE)
    return [lit, fitting.moved((0, 0, height + radius))]


DISTRACTORS: tuple[Maker, ...] = (
    *(cable, cable, cable, cable, bar, bar, rod, rod, pen, pen, tape, tape, leds, tube_light),
)
