"""The room of each scan."""

import numpy as np

from ...core.caching import memoized
from ...core.io.files import modified
from ...core.labels import Part
from ...scenes.depth_frames import depth_room
from ...scenes.geometry import Station, build_rig, station
from ...scenes.schema.room import Furniture, InteriorSettings, materials_of
from ...scenes.schema.settings import Settings
from ..imaging.surface import first_stock, given_materials
from ..meshes.loading import load_mesh
from ..meshes.mesh import Material, Mesh
from .imported import depth_plan, mesh_plan
from .plan import FloorPlan, Item, Seat, solids_between

_BEHIND = -20.0  # the floor reaches this far behind the scanner
_MIDDLE = 0.5, 0.5, 0
_QUAD = np.array([[0, 1, 3], [0, 3, 2]])
_CUBE_CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)])
_CUBE_SIDES = [[0, 1, 2, 3], [6, 7, 4, 5], [4, 5, 0, 1], [2, 3, 6, 7], [2, 6, 0, 4], [1, 5, 3, 7]]


def _legs(share: float, top: float) -> list[tuple[float, ...]]:
    ends = ((0.03, 0.03 + share), (0.97 - share, 0.97))
    return [(x0, y0, 0, x1, y1, top) for x0, x1 in ends for y0, y1 in ends]


# Each kind is boxes within the unit cube, given by two opposite corners.
_BOXES = {
    "box": [(0, 0, 0, 1, 1, 1)],
    "table": [(0, 0, 0.94, 1, 1, 1), *_legs(0.07, 0.94)],
    "bench": [(0, 0, 0.42, 1, 1, 0.52), (0, 0.85, 0.6, 1, 1, 1), *_legs(0.05, 0.42)],
    "shelves": [
        (0, 0, 0, 0.03, 1, 1),
        (0.97, 0, 0, 1, 1, 1),
        (0.03, 0.95, 0, 0.97, 1, 1),
        *((0.03, 0, z, 0.97, 0.95, z + 0.02) for z in (0.04, 0.28, 0.52, 0.76, 0.98)),
    ],
}


def floor_plan(settings: Settings, seed: int, index: int, empty: bool = False) -> FloorPlan:
    """The room of scan `index`, or the same as it was for the `empty`-room scan.

    Scans that share a room get the same object.
    """
    plan = _bare_plan(settings, seed, index, empty)
    return _dressed(plan, settings, (seed, settings.group_of(index))) if settings.look else plan


def _looks(plan: FloorPlan, settings: Settings, key: tuple[int, int]) -> tuple:
    textures = settings.look and settings.look.textures
    return plan, textures, settings.surface.of_room, settings.palette.furniture, key


@memoized(8, _looks)
def _dressed(plan: FloorPlan, settings: Settings, key: tuple[int, int]) -> FloorPlan:
    from ..textures.dressing import dressed_plan

    return dressed_plan(plan, settings, key)


def _bare_plan(settings: Settings, seed: int, index: int, empty: bool) -> FloorPlan:
    room = settings.room
    listed = _listed(room.furniture, tuple(modified(e.mesh) for e in room.furniture if e.mesh))
    if room.bench:
        from .bench.drawing import draw_bench

        stock, given = first_stock(settings), frozenset(given_materials(settings.palette))
        return draw_bench(room.bench, listed, stock, given, (seed, settings.group_of(index)))
    if room.depth:
        return depth_plan(depth_room(room.depth), listed)
    if room.mesh:
        rig = build_rig(settings)
        devices = rig.camera.position, rig.sheets[0].origin
        return mesh_plan(room.mesh, modified(room.mesh.path), settings.mounting, devices, listed)
    if room.interior:
        place = station(settings.mounting, room.interior.size)
        return _drawn(room.interior, place, listed, (seed, settings.group_of(index)))[empty]
    return _open(room.wall, room.width, room.height, room.floor, listed)


@memoized(8)
def _drawn(
    interior: InteriorSettings, place: Station, listed: tuple[Item, ...], key: tuple[int, int]
) -> tuple[FloorPlan, FloorPlan]:
    from .interior.drawing import draw_interior

    return draw_interior(interior, place, listed, key)


@memoized(4)
def _open(
    wall: float, width: float, height: float, floor: bool, items: tuple[Item, ...]
) -> FloorPlan:
    """One wall, with the floor before it."""

    def across(*edges: tuple[float, float]) -> np.ndarray:
        return np.array([[x, y, z] for y, z in edges for x in (-width / 2, width / 2)])

    shell = [Mesh.uniform(across((wall, 0), (wall, height)), _QUAD, Part.WALL, Material.WALL)]
    ground = across((_BEHIND, 0), (wall, 0))
    if floor:
        shell.append(Mesh.uniform(ground, _QUAD, Part.FLOOR, Material.FLOOR))
    return FloorPlan(ground[[0, 1, 3, 2], :2].astype(float), np.inf, tuple(shell), items)


@memoized(4)
def _listed(furniture: tuple[Furniture, ...], _: object) -> tuple[Item, ...]:
    numbers = {None: int(Material.THING)} | {
        material: number for number, material in enumerate(materials_of(furniture), len(Material))
    }
    return tuple(
        _piece(item, numbers[item.material]).placed(item.position, item.yaw) for item in furniture
    )


def _piece(item: Furniture, material: int) -> Item:
    if item.mesh:
        mesh = load_mesh(item.mesh, item.units, item.up, Part.FURNITURE, material)
        return Item(
            "mesh", mesh, solids_between(mesh.vertices.min(0)[None], mesh.vertices.max(0)[None])
        )
    vertices, faces = _column() if item.kind == "column" else _boxes(item.kind)
    mesh = Mesh.uniform((vertices - _MIDDLE) * item.size, faces, Part.FURNITURE, material)
    corners = np.reshape(_BOXES.get(item.kind, _BOXES["box"]), (-1, 2, 3))
    solids = solids_between(*((corners - _MIDDLE) * item.size).swapaxes(0, 1))
    width, depth, height = item.size
    bench = Seat((0, -depth / 2), 0.52 * height, 0, width, 0.85 * depth, 0.48 * height)
    return Item(item.kind, mesh, solids, (bench,) if item.kind == "bench" else ())


def _boxes(kind: str) -> tuple[np.ndarray, np.ndarray]:
    boxes = np.array(_BOXES[kind], float)[:, None]
    vertices = np.where(_CUBE_CORNERS, boxes[..., 3:], boxes[..., :3])
    faces = np.array(_CUBE_SIDES)[:, _QUAD] + 8 * np.arange(len(boxes)).reshape(-1, 1, 1, 1)
    return vertices.reshape(-1, 3), faces.reshape(-1, 3)


def _column() -> tuple[np.ndarray, np.ndarray]:
    sides = 96
    angle = np.arange(sides) * 2 * np.pi / sides
    ring = np.column_stack([np.cos(angle), np.sin(angle)]) / 2 + 0.5
    vertices = np.concatenate([np.insert(ring, 2, z, axis=1) for z in (0, 1)])
    this, after = np.arange(sides), (np.arange(sides) + 1) % sides
    wall = np.column_stack([this, after, this + sides, after + sides])[:, _QUAD].reshape(-1, 3)
    lid = sides + np.column_stack([np.zeros(sides - 2, int), this[1:-1], this[2:]])
    return vertices, np.concatenate([wall, lid])
