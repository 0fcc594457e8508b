"""A workbench at random: a top at z = 0 in a small room, with things on it and clutter behind."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....core.caching import memoized
from ....core.labels import Part
from ....core.streams import stream
from ....scenes.schema.look import WorkbenchSettings
from ....scenes.schema.materials import Pattern
from ...meshes.mesh import Material, Mesh
from ...textures.appearance import Coat, Texturing
from ...textures.catalogue import between, faded, weighted
from ..interior.joinery import Rng, pick
from ..plan import FloorPlan, Item, solids_between
from .distractors import DISTRACTORS
from .shapes import Solid, block, turn
from .things import CLUTTER, FACING, SCANNED, Maker, coat_among

UNITS = 2.6  # from the camera to the middle of the bench, in those of `things`
_ROOM = 9.0  # the same, from the middle to a wall, at most
_CLEARANCE = 1.1  # the same, round the camera and the laser

_TOPS = weighted(
    wood=3, planks=2, plain=3, plaster=2, tiles=1, terrazzo=1, marble=1, concrete=1, carpet=2,
    brushed_metal=1, rust=1, perforated=1, slats=1, cloth=1, checks=1, ruled=1,
)  # fmt: skip
_WALLS = weighted(
    plaster=7, dead_leaves=4, brick=1, tiles=1, planks=1, slats=1, perforated=1, cloth=1, stripes=1,
    flowers=1, concrete=1,
)  # fmt: skip


@memoized(2)
def draw_bench(
    bench: WorkbenchSettings,
    listed: tuple[Item, ...],
    stock: int,
    given: frozenset[int],
    key: tuple[int, int],
) -> FloorPlan:
    """`stock` is the first stock material, and `key` the seed and the number of the group.

    The materials that the scene has `given` replace the coats of the walls, the top or the things.
    """
    rng, metres = stream(*key, "bench"), bench.distance / UNITS

    def meshed(shape: Solid, part: Part, material: Material) -> Mesh:
        vertices, faces, uv, coat = shape
        if material in given:
            return Mesh.uniform(vertices * metres, faces, part, material)
        mesh = Mesh.uniform(vertices * metres, faces, part, stock + (coat.stock or 0))
        return replace(mesh, appearance=Texturing((coat,), np.zeros(len(faces), np.int32), uv))

    back, yaw = between(rng, 1.2, _ROOM), rng.uniform(-0.6, 0.6)
    walls, top = _room(rng, back, yaw)
    shell = [meshed(each, Part.WALL, Material.WALL) for each in walls]
    shell += [meshed(each, Part.FLOOR, Material.FLOOR) for each in top]
    items = []
    for kind, shapes in _arranged(rng, bench, back, yaw):
        for shape in shapes:
            mesh = meshed(shape, Part.FURNITURE, Material.THING)
            ends = mesh.vertices.min(0, keepdims=True), mesh.vertices.max(0, keepdims=True)
            items.append(Item(kind, mesh, solids_between(*ends)))
    corners = np.array([[-_ROOM, -_ROOM], [_ROOM, -_ROOM], [_ROOM, back], [-_ROOM, back]])
    outline = corners @ turn(yaw)[:2, :2].T * metres
    return FloorPlan(outline, _ROOM * metres, tuple(shell), (*listed, *items), kind="bench")


def _room(rng: Rng, back: float, yaw: float) -> tuple[list[Solid], list[Solid]]:
    """Four walls; and a floor, or a table's top and the floor under it."""

    def coat(patterns: tuple[Pattern, ...]) -> Coat:
        drawn = faded(coat_among(rng, patterns), max(1.6 * rng.random() - 0.6, 0))
        return drawn._replace(tile=drawn.tile * between(rng, 0.35, 1), translucent=False)

    drop, span = 3.5, 2 * _ROOM
    far, others = (block(span, 0.1, span, coat(e)) for e in (_WALLS, weighted(dead_leaves=1)))
    walls = []
    for side, away in enumerate((back, _ROOM, _ROOM, _ROOM)):
        facing, wall = turn(yaw + side * math.pi / 2), far if side < 2 else others
        walls.append(wall.moved(facing @ (0, away + 0.05, -drop), facing))
    if rng.random() < 0.5:
        floor = block(3 * _ROOM, 3 * _ROOM, 0.2, coat(_TOPS))
        return walls, [floor.moved((0, 0, -0.2), turn(rng.uniform(0, math.tau)))]
    floor = block(3 * _ROOM, 3 * _ROOM, 0.2, coat(_TOPS)).moved((0, 0, -drop))
    front = between(rng, 1, 4)
    table = block(span, front + back, 0.2, coat(_TOPS), 0.02)
    return walls, [table.moved(turn(yaw) @ (0, (back - front) / 2, -0.2), turn(yaw)), floor]


def _arranged(
    rng: Rng, bench: WorkbenchSettings, back: float, yaw: float
) -> Iterator[tuple[str, list[Solid]]]:
    """Each thing's kind and its shapes, in place. What would crowd the rig is left out."""
    taken: list[tuple[float, float, float]] = []
    dip, room = math.radians(bench.elevation), turn(yaw)
    ahead = np.array([0, math.cos(dip), -math.sin(dip)])

    def place(make: Maker, size: float, spots: np.ndarray, footprint: float) -> list[Solid]:
        for x, y, _ in (spots @ room.T).tolist():
            if all(math.hypot(x - a, y - b) > footprint + r for a, b, r in taken) or not footprint:
                break
        else:
            return []
        heading = rng.normal(0, 0.45) if make in FACING else rng.uniform(0, math.tau)
        shapes = [each.moved((x, y, 0), size * turn(heading)) for each in make(rng)]
        if any((each.vertices @ ahead).min() < _CLEARANCE - UNITS for each in shapes[:1]):
            return shapes if make in DISTRACTORS else []
        if footprint:
            taken.append((x, y, footprint))
        return shapes

    def spots(across: float, near: float, far: float) -> np.ndarray:
        return rng.uniform((-across, near, 0), (across, far, 0), (6, 3))

    for number in range(bench.things):
        make, size = pick(rng, SCANNED), between(rng, 0.45, 1.1) * (1 if number else 1.3)
        reach = 1.4 if number else 0.3
        yield make.__name__, place(make, size, spots(reach, -reach / 2, reach / 2), 0.45 * size)
    for _ in range(bench.clutter):
        make, size = pick(rng, CLUTTER), between(rng, 0.6, 1.2 + 0.15 * back)
        behind = spots(2 + 0.6 * back, 0.5 + 0.1 * back, back - 0.2)
        yield make.__name__, place(make, size, behind, 0.4 * size)
    for _ in range(bench.distractors):
        make = pick(rng, DISTRACTORS)
        yield (
            make.__name__,
            place(make, between(rng, 0.7, 1.3), spots(1.6, -0.7, min(back, 2.5)), 0),
        )
