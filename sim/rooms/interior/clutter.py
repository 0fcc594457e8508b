"""Things that stand or lie about: walking aids, lamps, plants, laundry and the like."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ....core.labels import Part
from ....scenes.schema.subjects.people import Thing
from ..objects import make_object
from ..plan import Item, solids_between
from .joinery import Joinery, Rng, about, fabric, paint, pick


def walking_frame(rng: Rng) -> Item:
    """A plain frame, or a rollator with wheels and a seat."""
    width, depth, height = rng.uniform((0.5, 0.42, 0.76), (0.62, 0.6, 0.96)).tolist()
    parts, (front, rear), wheeled = Joinery(paint(rng)), about(depth), rng.random() < 0.5
    for x in about(width):
        top = 0.85 * x
        parts.rod((x, front, 0.01), (top, front + 0.12, 0.6 * height if wheeled else height), 0.013)
        parts.rod((x, rear, 0.01), (top, rear - (0.25 if wheeled else 0.08), height), 0.013)
        parts.rod(
            (top, rear - 0.25 if wheeled else front + 0.12, height), (top, rear, height), 0.016
        )
        parts.rod((0.93 * x, front + 0.07, 0.42), (0.93 * x, rear - 0.08, 0.42), 0.011)
        for y in (front, rear) if wheeled else ():
            parts.add([(x + dx, y, 0.1, 0.09, 0.09) for dx in (-0.015, 0.015)], 8)
    for z in (0.42, 0.6 * height if wheeled else height):
        parts.rod((-0.44 * width, front + 0.1, z), (0.44 * width, front + 0.1, z), 0.012)
    if wheeled:
        parts.material = fabric(rng)
        parts.box(about(0.8 * width), (front + 0.08, front + 0.32), (0.35, 0.6 * height))
    return parts.item("walking_frame")


def lamp(rng: Rng, height: float) -> Item:
    radius, shade = 0.08 + 0.08 * height * rng.uniform(0.6, 1.2), 0.12 + 0.1 * height
    parts = Joinery(paint(rng))
    parts.lathe([(0, 0.7 * radius), (0.03, 0.6 * radius)], sides=6)
    parts.rod((0, 0, 0.03), (0, 0, height - shade), 0.012)
    parts.material = fabric(rng)
    parts.lathe([(height - shade, radius), (height, radius * rng.uniform(0.55, 1))])
    return parts.item("lamp")


def heap(rng: Rng, kind: str, size: tuple[float, float, float]) -> Item:
    """Cloth in a few mounds, within a width, a depth and a height."""
    parts, (width, depth, height) = Joinery(fabric(rng)), size
    for x, y, wide, deep, tall in rng.uniform(
        (-1, -1, 0.3, 0.3, 0.4), (1, 1, 0.85, 0.85, 1), (rng.integers(2, 5), 5)
    ).tolist():
        x, y = x * (1 - wide) * width / 2, y * (1 - deep) * depth / 2
        cut = (0, 1), (0.65, 0.8), (1, 0.35)
        a, b = 0.46 * wide * width, 0.46 * deep * depth
        parts.add([(x, y, z * tall * height, r * a, r * b) for z, r in cut], 7)
    return parts.item(kind)


def ornament(rng: Rng) -> Item:
    """What stands on a table: a vase, a bowl, a mug, or a pile of books."""
    parts, (radius, height) = Joinery(paint(rng)), rng.uniform((0.04, 0.06), (0.11, 0.32)).tolist()
    if rng.random() < 0.5:
        parts.box(about(2.6 * radius), about(1.8 * radius), (0, height / 2))
    else:
        parts.lathe([(0, 0.6 * radius), (height / 2, radius), (height, radius * 0.6)], sides=6)
    return parts.item("ornament")


def _bin(rng: Rng) -> Item:
    """A waste bin or a laundry basket."""
    parts, radius = Joinery(paint(rng)), rng.uniform(0.11, 0.22)
    parts.lathe([(0, 0.8 * radius), (radius * rng.uniform(2.2, 3.2), radius)])
    return parts.item("bin")


def _bag(rng: Rng) -> Item:
    """From a handbag to a suitcase."""
    width, depth, height = rng.uniform((0.3, 0.14, 0.2), (0.6, 0.3, 0.72)).tolist()
    parts = Joinery(fabric(rng))
    parts.cushion(about(width), about(depth), (0, height), 0.06)
    return parts.item("bag")


def _carton(rng: Rng) -> Item:
    parts, z = Joinery(paint(rng)), 0.0
    for shrink in (1, 0.85, 0.7)[: pick(rng, (1, 1, 2, 3))]:
        width, depth, height = (shrink * rng.uniform((0.4, 0.3, 0.2), (0.6, 0.45, 0.45))).tolist()
        parts.box(about(width), about(depth), (z, z := z + height))
    return parts.item("carton")


def _shoes(rng: Rng) -> Item:
    parts = Joinery(fabric(rng))
    for x in about(rng.uniform(0.11, 0.2)):
        parts.cushion(about(0.09, x), about(0.27, rng.uniform(-0.05, 0.05)), (0, 0.08))
    return parts.item("shoes")


def _airer(rng: Rng) -> Item:
    """A clothes horse, with washing on it."""
    width, depth, height = rng.uniform((0.6, 0.4, 0.85), (1.1, 0.55, 1.4)).tolist()
    parts = Joinery(paint(rng))
    for x in about(width):
        for y in about(depth):
            parts.rod((x, y, 0.01), (x, y / 8, height), 0.009)
    for y, z in ((0, 1), (-0.2, 0.65), (0.2, 0.65)):
        parts.rod((-width / 2, y * depth, z * height), (width / 2, y * depth, z * height), 0.006)
    for y, z in ((0, 1), (-0.2, 0.65), (0.2, 0.65)):
        parts.material, (wide, drop) = fabric(rng), rng.uniform(0.3, (width - 0.05, 0.55)).tolist()
        xs = about(wide, rng.uniform(-0.5, 0.5) * (width - wide))
        parts.box(xs, about(0.025, y * depth), (z * height - drop, z * height + 0.01))
    return parts.item("airer")


def _object(kind: Thing, rng: Rng) -> Item:
    mesh = make_object(kind, rng)
    parts, materials = (np.full_like(mesh.parts, n) for n in (Part.FURNITURE, fabric(rng)))
    solids = solids_between(mesh.vertices.min(0)[None], mesh.vertices.max(0)[None])
    return Item(kind, replace(mesh, parts=parts, materials=materials), solids)


STANDING: dict[str, Callable[[Rng], Item]] = {
    "lamp": lambda rng: lamp(rng, rng.uniform(1.3, 1.8)),
    "plant": lambda rng: _object("plant", rng),
    "coat_stand": lambda rng: _object("coat_stand", rng),
    "bin": _bin,
    "carton": _carton,
    "airer": _airer,
}
"""What is kept near a wall."""

DROPPED: tuple[Callable[[Rng], Item], ...] = (
    _bag,
    _shoes,
    _carton,
    lambda rng: heap(rng, "laundry", tuple(rng.uniform((0.4, 0.3, 0.08), (0.9, 0.6, 0.3)))),
)
"""What may be left anywhere on the floor."""
