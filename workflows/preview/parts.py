"""A scan's 3-D parts, for the studio and for previews alike."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntFlag
from itertools import chain

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.labels import Part
from ...core.rig import Camera, Rig
from ...scenes.schema.room import Furniture, RoomSettings
from ...scenes.schema.settings import Settings
from ...sim.meshes.mesh import Mesh
from ...sim.rooms.plan import FloorPlan
from ...sim.rooms.room import floor_plan
from ...sim.truth.coverage import reach
from .shapes import Colour, Lines, Parts, Surface, box_round


class Hidden(IntFlag):
    NOT = 0
    FROM_LASER = 1
    FROM_CAMERA = 2
    FROM_BOTH = 3


LASER, CAMERA, STAND = (226, 36, 36), (20, 130, 120), (70, 76, 86)
LEGEND: dict[Hidden, tuple[str, Colour]] = {
    Hidden.NOT: ("lit and seen", (222, 196, 168)),
    Hidden.FROM_LASER: ("hidden from the laser", (244, 162, 30)),
    Hidden.FROM_CAMERA: ("hidden from the camera", (40, 120, 226)),
    Hidden.FROM_BOTH: ("hidden from both", (104, 100, 122)),
}
KEY = [("laser", LASER), ("camera", CAMERA), *LEGEND.values()]
_FAINT = (238, 140, 140)
_ROOM = {
    Part.WALL: ("wall", (238, 240, 244)),
    Part.FLOOR: ("floor", (220, 224, 231)),
    Part.FURNITURE: ("thing", (168, 172, 164)),
}
_STAGE = RoomSettings(wall=100, width=100, furniture=(Furniture(size=(1, 1, 1)),))
_, _OPEN_FLOOR, _CUBE = floor_plan(Settings(room=_STAGE), 0, 0).meshes
_RAYS = 33  # across a sheet
_BISECTIONS = 16
_MOST_SHEETS = 8  # more would fog the view; every line still has its stripe
_MOST_SEGMENTS = 3000
_PERSON = ((-1, -0.6, 0.04), (1, 0.6, 2.3))  # a box round anybody's place on the floor
_MARGIN = 0.4  # metres of room round all that matters
_LIFT = 0.002  # of the way to the camera, which keeps lines clear of the surface that they lie on


def scan_parts(
    rig: Rig,
    points: FloatArray,
    lines: IntArray,
    room: FloorPlan | None = None,
    subject: Sequence[Mesh] = (),
    position: tuple[float, float] | None = None,
) -> Parts:
    """A rig and its stripes, which are `points` (N, 3) in order along their `lines` (N,).

    Of a simulated scan, the room and the subject are known too. Of a real one, at most the
    `position` on the floor at which a recognizer has found the subject.
    """
    meshes = room.meshes if room else (_OPEN_FLOOR,)
    far = float(np.quantile(points[:, 1], 0.98)) if len(points) else 4.0
    wall = float(room.outline[:, 1].max()) if room else far
    eye, enclosed = np.array(rig.camera.position), room if room and room.is_enclosed else None
    fans, frame = _fans(rig, wall), _ends(eye, rig.camera.rays(border(rig.camera)), wall)
    if enclosed:
        fans, frame = _confined(fans[:, :1], fans, enclosed), _confined(eye, frame, enclosed)
    things = [item.mesh for item in room.items] if room else []
    solid = [box_round(mesh.vertices) for mesh in (*subject, *things)]
    corners = [np.insert(enclosed.outline, 2, enclosed.height, 1)] if enclosed else []
    box = box_round(np.concatenate([*fans, frame, [eye], *solid, *corners]))
    margin = _MARGIN * min(np.ptp(box, axis=0).max() / 4, 1)
    box += [[-margin, -margin, 0], [margin, margin * bool(enclosed), margin / 2]]
    box[0, 2] = min(box[0, 2], 0) if room is None or room.shell[1:] else box[0, 2]
    focus = box_round(np.concatenate(solid[: len(subject)])) if subject else None
    if position and not subject:
        focus = np.add((*position, 0), _PERSON)

    shapes = room_shapes(meshes, box) | devices(rig, margin / _MARGIN)
    shapes |= _subject(subject, things, rig) | _stripes(points, lines, eye, focus)
    shapes["frustum"] = Lines(frustum(eye, frame), CAMERA, 1.2)
    return Parts(shapes | sheets(fans), box, focus)


def frustum(eye: FloatArray, frame: FloatArray) -> FloatArray:
    """Segments (N, 2, 3) round the ends of the rays of `border`, and to its corners."""
    outline = _lifted(frame, eye).reshape(4, -1, 3)
    edges = np.stack([outline[:, :-1], outline[:, 1:]], axis=2).reshape(-1, 2, 3)
    return np.concatenate([edges, np.stack(np.broadcast_arrays(eye, outline[:, 0]), axis=1)])


def hidden(body: Mesh, others: Sequence[Mesh], rig: Rig) -> IntArray:
    """`Hidden` for each of a body's triangles: occluded, or outside the rig's field."""
    found = reach(body, others, rig)
    return hidden_from(found.unshaded & found.swept, found.seen)


def hidden_from(lit: BoolArray, seen: BoolArray) -> IntArray:
    """The two as `Hidden`."""
    return ~lit * int(Hidden.FROM_LASER) + ~seen * int(Hidden.FROM_CAMERA)


def border(camera: Camera) -> FloatArray:
    """Pixels along each of the image's four edges in turn, which a lens may bend."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * camera.size - 0.5
    return np.linspace(corners, np.roll(corners, -1, axis=0), _RAYS, axis=1).reshape(-1, 2)


def _ends(origins: FloatArray, rays: FloatArray, wall: float) -> FloatArray:
    """Where rays meet the wall or the floor, or give up."""
    with np.errstate(divide="ignore", invalid="ignore"):
        reaches = ((wall, 0) - origins[..., 1:]) / rays[..., 1:]
    longest = 2 * np.abs(wall - origins[..., 1]).max() / np.linalg.norm(rays, axis=-1)
    length = np.minimum(np.where(reaches > 0, reaches, np.inf).min(axis=-1), longest)
    return origins + length[..., None] * rays


def _confined(origins: FloatArray, ends: FloatArray, room: FloorPlan) -> FloatArray:
    """The `ends` of rays, drawn back to where they meet the walls or the ceiling."""
    bare = replace(room, items=())
    near, far = origins + 0 * ends, ends
    for _ in range(_BISECTIONS):
        inside = bare.clearance(middle := (near + far) / 2)[..., None] > 0
        near, far = np.where(inside, middle, near), np.where(inside, far, middle)
    return near


def _fans(rig: Rig, wall: float) -> FloatArray:
    """Each sheet's origin and then the ends of its rays, as (sheets, 1 + rays, 3)."""
    origins, rays = fan_rays(rig)
    return np.concatenate([origins, _ends(origins, rays, wall)], axis=1)


def fan_rays(rig: Rig) -> tuple[FloatArray, FloatArray]:
    """The origins (sheets, 1, 3) of some of the sheets, and their rays (sheets, rays, 3)."""
    chosen = np.linspace(0, rig.lines - 1, min(rig.lines, _MOST_SHEETS)).round().astype(int)
    fan, cone = np.radians([(rig.sheets[n].fan, rig.sheets[n].cone) for n in chosen]).T[..., None]
    turn = fan * np.linspace(-0.5, 0.5, _RAYS)
    local = np.cos(cone) * np.sin(turn), np.sin(cone) + 0 * turn, np.cos(cone) * np.cos(turn)
    return rig.origins[chosen, None], np.stack(local, axis=2) @ rig.axes[chosen]


def sheets(fans: FloatArray) -> dict[str, Surface | Lines]:
    """Each sheet as its origin and the ends of its rays, made a see-through fan."""
    # Lowest first, as a viewer above the laser must meet see-through surfaces from back to front.
    rays = fans[:, 1 + _RAYS // 2] - fans[:, 0]
    fans = fans[np.argsort(rays[:, 2] / np.linalg.norm(rays, axis=1))]
    wedges = np.arange(1, _RAYS)[:, None] * (0, 1, 1) + (0, 0, 1)
    faces = wedges + (_RAYS + 1) * np.arange(len(fans))[:, None, None]
    edges = fans[:, [[0, 1], [0, -1]]].reshape(-1, 2, 3)
    return {
        "rays": Lines(edges, _FAINT, 0.7),
        "sheets": Surface(fans.reshape(-1, 3), faces.reshape(-1, 3), LASER, 0.045),
    }


def room_shapes(meshes: Sequence[Mesh], box: FloatArray) -> dict[str, Surface | Lines]:
    """The walls, the floor and the things, squeezed into a box."""
    shapes: dict[str, Surface | Lines] = {}
    (vertices, faces), parts = _merged(meshes), np.concatenate([mesh.parts for mesh in meshes])
    for part, (name, colour) in _ROOM.items():
        if (parts == part).any():
            corners, own = _used(np.clip(vertices, *box), faces[parts == part])
            if part != Part.FURNITURE:  # turned inwards, so that what is in the way is cut away
                a, b, c = corners[own.T]
                away = (np.cross(b - a, c - a) * (box.mean(axis=0) - a)).sum(axis=1) < 0
                own = np.where(away[:, None], own[:, ::-1], own)
            shapes[name] = Surface(corners, own, colour, one_sided=part != Part.FURNITURE)
    return shapes


def _subject(meshes: Sequence[Mesh], things: list[Mesh], rig: Rig) -> dict[str, Surface | Lines]:
    if not meshes:
        return {}
    everything = [*meshes, *things]
    kinds = np.concatenate(
        [hidden(mesh, [m for m in everything if m is not mesh], rig) for mesh in meshes]
    )
    return coloured(meshes, kinds)


def coloured(meshes: Sequence[Mesh], kinds: IntArray) -> dict[str, Surface | Lines]:
    """The meshes in the colours of `LEGEND`, given `Hidden` for each triangle."""
    vertices, faces = _merged(meshes)
    return {
        name: Surface(*_used(vertices, faces[kinds == kind]), colour, smooth=True)
        for kind, (name, colour) in LEGEND.items()
        if (kinds == kind).any()
    }


def devices(rig: Rig, scale: float) -> dict[str, Surface | Lines]:
    """A box for each camera and for each laser, on a stand."""
    size = scale * np.array([0.13, 0.1, 0.2])
    local = (_CUBE.vertices - (0, 0, 1)) * size
    middles = [lines[len(lines) // 2] for lines in rig.lasers]
    poses = {
        "camera": [(np.array(each.position), np.array(each.rotation)) for each in rig.cameras],
        "laser": [(rig.origins[line], rig.axes[line]) for line in middles],
    }
    shapes: dict[str, Surface | Lines] = {}
    for (name, each), colour in zip(poses.items(), (CAMERA, LASER), strict=True):
        boxes = [replace(_CUBE, vertices=place + local @ axes) for place, axes in each]
        shapes[name] = Surface(*_merged(boxes), colour)
    tops = np.array([place - size[2] / 2 * axes[2] for place, axes in chain(*poses.values())])
    return shapes | {"stand": Lines(np.stack([tops, tops * (1, 1, 0)], axis=1), STAND, 3)}


def _stripes(
    points: FloatArray, lines: IntArray, eye: FloatArray, focus: FloatArray | None
) -> dict[str, Surface | Lines]:
    """Bright on the subject, and faint on the room if the two can be told apart."""
    near = np.ones(len(points), bool)
    if focus is not None:
        near = ((focus[0] + (0, 0, 1e-3) < points) & (points < focus[1])).all(axis=1)
    kinds = {"stripes": (near, LASER, 1.3), "room's stripes": (~near, _FAINT, 1.0)}
    return {
        name: Lines(stripe_segments(points[chosen], lines[chosen], eye), colour, width)
        for name, (chosen, colour, width) in kinds.items()
    }


def stripe_segments(
    points: FloatArray, lines: IntArray, eye: FloatArray, most: int = _MOST_SEGMENTS
) -> FloatArray:
    """Segments (N, 2, 3) between points that follow one another on a stripe."""
    step = len(points) // most + 1
    points, lines = points[::step], lines[::step]
    ends = np.stack([points[:-1], points[1:]], axis=1)
    length = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    near = length < (0.01 + 0.002 * step) * np.linalg.norm(ends[:, 0] - eye, axis=1)
    return _lifted(ends[near & (lines[:-1] == lines[1:])], eye)


def _lifted(points: FloatArray, eye: FloatArray) -> FloatArray:
    return points + _LIFT * (eye - points)


def _merged(meshes: Sequence[Mesh]) -> tuple[FloatArray, IntArray]:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]
    return np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces)


def _used(vertices: FloatArray, faces: IntArray) -> tuple[FloatArray, IntArray]:
    """The same triangles, without the vertices that none of them has."""
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    return vertices[used], (used.cumsum() - 1)[faces]
