"""A scan's lamps: those that the scene lists, or some that suit its room."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray, Records, record
from ...core.jit.kernels import inlined
from ...core.streams import stream
from ...scenes.bench import AIM_HEIGHT
from ...scenes.schema.look import LampSettings, LookSettings
from ...scenes.schema.settings import Settings
from ..imaging.bsdf import tangents
from ..imaging.spectra import black_body
from ..imaging.surface import RGB_NM
from ..rooms.plan import FloorPlan
from ..textures.catalogue import between, hued
from ..textures.grains import Rng
from ..tracing.view import View
from ..vectors import Vector, dot, minus, row, scaled, single

WHITE_KELVIN = 6500
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
_FAR = 1e3  # times as far as its `position` is a directional lamp
_SKY = np.float32(0.3)  # by this share the fill is brighter from above, and darker from below
_f: Any = np.float32

# A rectangle, in the view's frame.
LAMP = record(
    [
        ("frame", "f4", (4, 3)),  # its middle; the way that it faces; its two sides' directions
        ("half", "f4", 2),  # of each side
        ("intensity", "f4", 3),
        ("panel", "i4"),  # whether it shines forwards only, by Lambert's law
        ("distant", "i4"),
    ]
)


class Lights(NamedTuple):
    """All the room light. A white surface at the lamps' aim, facing each, would give 1."""

    lamps: Records
    fill: Vector  # red, green and blue
    up: Vector


def lamp_colour(lamp: LampSettings) -> FloatArray:
    """Linear RGB with a luminance of 1."""
    nm = np.array(RGB_NM)
    colour = (
        lamp.colour * black_body(nm, lamp.kelvin or WHITE_KELVIN) / black_body(nm, WHITE_KELVIN)
    )
    return colour / (colour @ _LUMINANCE)


def lights_of(
    settings: Settings, look: LookSettings, plan: FloorPlan, view: View, key: tuple[int, int]
) -> Lights:
    """`key` is the seed and the number of the group."""
    listed = look.lamps or _drawn(settings, plan, stream(*key, "lamps"))
    lamps, total = np.zeros(len(listed), LAMP), sum(each.share for each in listed)
    colours = np.array([lamp_colour(each) * each.share / total for each in listed])
    for lamp, each, colour in zip(lamps, listed, colours, strict=True):
        place, aim = view.local(np.array([each.position, each.aim]))
        distance, far = math.dist(place, aim), _FAR if each.kind == "directional" else 1
        facing = (aim - place) / distance
        across = np.cross(facing, view.axes[:, 2])
        across = across / size if (size := math.hypot(*across)) > 1e-6 else tangents(facing)[0]
        lamp["frame"] = aim + far * (place - aim), facing, across, np.cross(facing, across)
        lamp["half"] = half = np.multiply(each.size, far / 2)
        lamp["intensity"] = (1 - look.fill) * colour * ((far * distance) ** 2 + half @ half / 2)
        lamp["panel"], lamp["distant"] = each.kind == "area", each.kind == "directional"
    return Lights(lamps, single(look.fill * colours.sum(axis=0)), single(row(view.axes.T, 2)))


def _drawn(settings: Settings, plan: FloorPlan, rng: Rng) -> list[LampSettings]:
    if bench := settings.room.bench:
        return [_over_bench(bench.distance, rng) for _ in range(1 + (rng.random() < 0.5))]
    if not plan.is_enclosed:
        aim = 0.0, 0.75 * settings.room.wall, 1.0
        towards = np.add(settings.room.light_from, (0, 0, 1e-3))
        place = aim + 4 * towards / np.linalg.norm(towards)
        return [_lamp("area", place, aim, (between(rng, 0.4, 2),) * 2, WHITE_KELVIN)]
    middle, kelvin = plan.outline.mean(axis=0), rng.uniform(5200, 7000)
    aim, side = (*middle, 0.6), rng.integers(len(plan.outline))
    bulb = *(middle + 0.3 * (plan.outline[side - 2] - middle)), plan.height - 0.6
    window = *(0.45 * (plan.outline[side] + plan.outline[side - 1]) + 0.1 * middle), 1.9
    return [
        _lamp("point", bulb, aim, (0.3, 0.3), 0.85 * kelvin, between(rng, 0.2, 1)),
        _lamp("area", window, aim, (1.2, 0.7), 1.15 * kelvin),
    ]


def _over_bench(distance: float, rng: Rng) -> LampSettings:
    """On the camera's side of the far wall, which may be close."""
    bearing, rise = rng.uniform(-1.7, 1.7), rng.uniform(0.3, 1.3)
    way = np.array([math.sin(bearing), -math.cos(bearing), math.tan(rise)]) * math.cos(rise)
    away, aim = distance * between(rng, 1.2, 3), (0, 0, AIM_HEIGHT * distance)
    size = away * between(rng, 0.05, 0.7), away * between(rng, 0.03, 0.4)
    kind = "area" if rng.random() < 0.6 else "point"
    lamp = _lamp(kind, aim + away * way, aim, size, between(rng, 3800, 9000), between(rng, 0.3, 1))
    gel = hued(rng.random(), rng.random(), 1)
    return lamp.model_copy(update={"colour": gel}) if rng.random() < 0.1 else lamp


def _lamp(
    kind: str, place: tuple | FloatArray, aim: tuple, size: tuple, kelvin: float, share: float = 1
) -> LampSettings:
    values = {"kind": kind, "position": tuple(place), "aim": aim, "size": size, "share": share}
    return LampSettings.model_construct(kelvin=kelvin, **values)


@inlined
def arriving(lamp: Records, point: Vector) -> tuple[Vector, float, float]:
    """The direction to a lamp's middle, its distance, and the irradiance of unit intensity."""
    offset = minus(row(lamp.frame, 0), point)
    squared = dot(offset, offset)
    distance = np.sqrt(squared)
    towards = scaled(offset, _f(1) / distance)
    # Close to a large lamp the inverse square law gives way, as it does before a disc.
    light = _f(1) / (squared + _f(0.5) * (lamp.half[0] ** 2 + lamp.half[1] ** 2))
    if lamp.panel:
        light *= max(-dot(towards, row(lamp.frame, 1)), _f(0))
    return towards, distance, light


@inlined
def sky(lights: Lights, direction: Vector) -> float:
    """The radiance of the fill in a direction, over its mean."""
    return _f(1) + _SKY * dot(direction, lights.up)
