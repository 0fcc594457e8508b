"""Coats drawn at random: each pattern with colours, a size and a finish that suit it."""

import colorsys
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from ...core.arrays import FloatArray
from ...core.caching import memoized
from ...core.streams import stream
from ...scenes.schema.materials import Pattern
from . import grains, prints
from .appearance import Coat, flat
from .grains import Rng
from .mipmap import Mipmap

Rgb = tuple[float, float, float]

_VARIANTS = 5  # images of each pattern; the colours are drawn anew every time
_SHADE = 1.25  # undoes the headroom that patterns leave


def weighted(**counts: int) -> tuple[Pattern, ...]:
    """Patterns to pick from, each repeated so many times."""
    return cast(tuple[Pattern, ...], tuple(Counter(counts).elements()))


def between(rng: Rng, low: float, high: float) -> float:
    """Log-uniform."""
    return low * (high / low) ** rng.random()


def hued(hue: float, saturation: float, value: float) -> Rgb:
    """A reflectance from the hue, saturation and value that it would show on a screen."""
    r, g, b = colorsys.hsv_to_rgb(hue % 1, saturation, value)
    return 0.015 + 0.85 * r**2.2, 0.015 + 0.85 * g**2.2, 0.015 + 0.85 * b**2.2


def vivid(rng: Rng) -> Rgb:
    """More often than not red, green or blue."""
    hue = (0, 0, 0.35, 0.62)[int(4 * rng.random())] + 0.06 * (rng.random() - 0.5)
    hue = hue if rng.random() < 0.6 else rng.random()
    return hued(hue, 0.6 + 0.4 * rng.random(), 0.55 + 0.45 * rng.random())


def neutral(rng: Rng, least: float = 0.1) -> Rgb:
    """A grey, most often a warm one."""
    hue = 0.1 if rng.random() < 0.6 else rng.random()
    return hued(hue, 0.25 * rng.random() ** 2, least + (1 - least) * rng.random())


def any_colour(rng: Rng) -> Rgb:
    """Most things that are made are white, grey or black."""
    kind = rng.random()
    if kind < 0.5:
        return neutral(rng, 0.8) if kind < 0.17 else neutral(rng, 0.05)
    return (
        vivid(rng) if kind < 0.72 else hued(rng.random(), 0.6 * rng.random(), rng.uniform(0.3, 1))
    )


def _times(colour: Rgb, factor: float) -> Rgb:
    return colour[0] * factor, colour[1] * factor, colour[2] * factor


def _shades(colour: Rgb, second: float, third: float) -> tuple[Rgb, ...]:
    return colour, _times(colour, second), _times(colour, third)


def _timber(rng: Rng) -> tuple[Rgb, ...]:
    dark = rng.random()
    hue, saturation = 0.11 - 0.07 * dark + 0.02 * rng.random(), 0.25 + 0.3 * dark
    early = hued(hue, saturation + 0.15 * rng.random(), 0.92 - 0.45 * dark)
    return early, (0.5 * early[0], 0.38 * early[1], 0.3 * early[2]), _times(early, 0.12)


def _stone(rng: Rng) -> tuple[Rgb, ...]:
    ground = neutral(rng, 0.4)
    return ground, _times(ground, between(rng, 0.2, 0.9)), neutral(rng)


def _clay(rng: Rng) -> tuple[Rgb, ...]:
    fired = hued(0.07 * rng.random(), rng.uniform(0.3, 0.65), rng.uniform(0.5, 0.8))
    return fired, _times(fired, 0.45), neutral(rng, 0.5)


def _steel(rng: Rng) -> tuple[Rgb, ...]:
    alloy = hued(rng.uniform(0.04, 0.13), 0.45, 0.95) if rng.random() < 0.15 else neutral(rng, 0.6)
    return _shades(alloy, 0.7, 1.1)


def _rusty(rng: Rng) -> tuple[Rgb, ...]:
    return neutral(rng), hued(0.06, 0.55, 0.45), hued(0.07, 0.7, 0.6)


def _dyed(rng: Rng) -> tuple[Rgb, ...]:
    return _shades(any_colour(rng), 0.7, 0.2)


def _painted(rng: Rng) -> tuple[Rgb, ...]:
    return _shades(neutral(rng, 0.7) if rng.random() < 0.7 else any_colour(rng), 0.87, 0.1)


def _three(rng: Rng) -> tuple[Rgb, ...]:
    return any_colour(rng), any_colour(rng), any_colour(rng)


def _inked(rng: Rng) -> tuple[Rgb, ...]:
    return neutral(rng, 0.85), _times((1, 1, 1), between(rng, 0.015, 0.08)), vivid(rng)


def _packaged(rng: Rng) -> tuple[Rgb, ...]:
    card = hued(0.09, 0.4, rng.uniform(0.6, 0.8))
    return card if rng.random() < 0.3 else any_colour(rng), neutral(rng), vivid(rng)


class _Recipe(NamedTuple):
    weights: Callable[[Rng], FloatArray] | None
    colours: Callable[[Rng], tuple[Rgb, ...]]
    tile: float  # metres
    roughness: tuple[float, float]


_RECIPES: dict[Pattern, _Recipe] = {
    "plain": _Recipe(None, _dyed, 0.5, (0.12, 0.8)),
    "wood": _Recipe(grains.wood, _timber, 0.4, (0.2, 0.7)),
    "planks": _Recipe(grains.planks, _timber, 1.1, (0.15, 0.6)),
    "tiles": _Recipe(grains.tiles, _stone, 0.8, (0.06, 0.5)),
    "brick": _Recipe(grains.brick, _clay, 0.9, (0.8, 1)),
    "plaster": _Recipe(grains.plaster, _painted, 1.2, (0.5, 1)),
    "concrete": _Recipe(grains.concrete, _stone, 1, (0.5, 1)),
    "terrazzo": _Recipe(grains.terrazzo, _stone, 0.5, (0.05, 0.5)),
    "marble": _Recipe(grains.marble, _stone, 0.9, (0.05, 0.4)),
    "carpet": _Recipe(grains.carpet, _dyed, 0.5, (0.9, 1)),
    "brushed_metal": _Recipe(grains.brushed_metal, _steel, 0.25, (0.12, 0.6)),
    "rust": _Recipe(grains.rust, _rusty, 0.4, (0.4, 0.9)),
    "perforated": _Recipe(grains.perforated, _dyed, 0.12, (0.2, 0.7)),
    "slats": _Recipe(grains.slats, _painted, 0.4, (0.2, 0.7)),
    "cloth": _Recipe(prints.cloth, _dyed, 0.6, (0.9, 1)),
    "stripes": _Recipe(prints.stripes, _three, 0.6, (0.9, 1)),
    "checks": _Recipe(prints.checks, _three, 0.5, (0.9, 1)),
    "flowers": _Recipe(prints.flowers, _three, 0.5, (0.9, 1)),
    "text": _Recipe(prints.text, _inked, 0.22, (0.5, 1)),
    "label": _Recipe(prints.label, _packaged, 0.25, (0.2, 0.8)),
    "dead_leaves": _Recipe(prints.dead_leaves, _three, 2, (0.4, 1)),
    "chessboard": _Recipe(prints.chessboard, _inked, 0.06, (0.3, 1)),
    "circles": _Recipe(prints.circles, _inked, 0.06, (0.3, 1)),
    "ruled": _Recipe(prints.ruled, _three, 0.1, (0.5, 1)),
}


@memoized()
def pattern_image(pattern: Pattern, variant: int) -> Mipmap | None:
    weights = _RECIPES[pattern].weights
    return weights and Mipmap.of(weights(stream(0, variant, f"{pattern} pattern")))


@memoized(1)
def grime_image() -> Mipmap:
    """Broad stains, whose mean is a half."""
    stains = 0.5 + 0.17 * grains.noise(stream(0, 0, "grime"), 3, 1, 1.6)
    return Mipmap.of(np.dstack([stains] * 3))


def faded(coat: Coat, share: float) -> Coat:
    """A share of the way to grey, as large surfaces mostly are."""
    palette = coat.palette
    grey = palette.mean(axis=0) if coat.image else flat(np.full(3, palette.trace() / 3))
    return coat._replace(palette=palette + np.float32(share) * (grey - palette))


def draw_coat(pattern: Pattern, rng: Rng) -> Coat:
    recipe, image = _RECIPES[pattern], pattern_image(pattern, int(_VARIANTS * rng.random()))
    colours = recipe.colours(rng)
    return Coat(
        np.array(colours, np.float32).T * np.float32(_SHADE) if image else flat(colours[0]),
        image,
        between(rng, *recipe.roughness),
        metal=pattern == "brushed_metal",
        grime=0.6 * rng.random() ** 2,
        tile=recipe.tile * between(rng, 0.7, 1.4),
    )
