"""Chairs, stools and benches. Each faces -Y, with the middle of its seat above the origin."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.caching import memoized
from ...core.jit.kernels import kernel
from ...core.labels import Part
from ...core.streams import stream
from ..bodies.poses.collision import fit_proxy, posed_spheres
from ..bodies.poses.contact import seat_depth
from ..bodies.rigged import RiggedBody
from ..bodies.skeleton import INDEX, pair
from ..bodies.skinning import Skin
from ..meshes.mesh import Mesh
from ..meshes.tubes import Tubes
from .obstacles import Obstacles
from .plan import Seat, solids_between, turned

_HEIGHT = 0.45  # metres, as built; a seat is then stretched to suit whoever sits on it
_THIGH = 0.43  # metres, of someone whom the seat suits as built
_DESIGNS, _KINDS, _STOOL, _BENCH = 256, 5, 3, 4  # the other kinds are chairs
_HIPS, _KNEES, _NECK = pair("hip"), pair("knee"), INDEX["neck"]
_SETBACKS = np.arange(0, 0.15, 0.02)  # metres
_SOFTEST = 0.08  # metres: the most that flesh and cloth give


class SeatFit(NamedTuple):
    """A seat, and where it goes under a sitter."""

    design: float
    """From 0 to 1."""
    depth: float
    """From the hip joints down to it, in metres."""
    setback: float
    """How far it is behind its usual place, in metres."""


class _Design(NamedTuple):
    mesh: Mesh
    measures: FloatArray
    """(V, 5): x and y from the hips, the share of the way up to the seat, the height over it, 1."""
    corners: FloatArray
    """(2, T, 5): the least and the greatest of those, for each of its tubes."""
    front: FloatArray
    """(5,): those of the middle of its front edge."""


def seat_under(joints: FloatArray, fit: SeatFit, floor: float = 0.0) -> tuple[Mesh, Seat]:
    """The seat that bears a body with these `joints` (J, 3), and its surface."""
    (seat, measures, _, front), stretch = (
        _design(int(fit.design * _DESIGNS)),
        _stretch(joints, fit, floor),
    )
    (x, y, z), (c, s, _) = (front @ stretch).tolist(), stretch[0].tolist()
    surface = Seat((x, y), z, math.degrees(math.atan2(s, c)), math.inf, math.inf)
    return replace(seat, vertices=(measures @ stretch).astype(np.float32)), surface


def flatten(meshes: Sequence[Mesh], skin: Skin, seat: Seat) -> None:
    """Press a sitter's buttocks, thighs and any skirt flat where they reach below a seat.

    The first of `meshes` is the `skin`. Their vertices move in place.
    """
    (x, y), (in_x, in_y) = seat.front, turned((0, 1), seat.yaw)
    edge = float(x), float(y), float(seat.height), in_x, in_y
    _flatten(meshes[0].vertices, _sat_on(skin), *edge)
    for skirt in (mesh for mesh in meshes[1:] if mesh.parts[0] == Part.SKIRT):
        _flatten(skirt.vertices, np.arange(len(skirt.vertices)), *edge)


@memoized(4)
def _sat_on(skin: Skin) -> IntArray:
    """The vertices that follow the pelvis or a thigh most."""
    runs = skin.runs[np.isin(skin.runs[:, 0], (0, *_HIPS))]
    slots = np.concatenate([np.arange(first, end) for first, end in runs[:, 4:].tolist()])
    return np.unique(skin.vertices[slots]).astype(np.intp)


@kernel
def _flatten(
    vertices: FloatArray, chosen: IntArray, x: float, y: float, z: float, in_x: float, in_y: float
) -> None:
    for vertex in chosen:
        inset = (vertices[vertex, 0] - x) * in_x + (vertices[vertex, 1] - y) * in_y
        depth = z - vertices[vertex, 2]
        # Some depth is left, so that no triangle turns over.
        vertices[vertex, 2] += 0.85 * max(min(depth, 2 * inset + 0.02, _SOFTEST), 0.0)


def fit_seat(body: RiggedBody, pose: FloatArray, design: float) -> tuple[SeatFit, bool]:
    """The seat of a `design`, from 0 to 1, for a sitter, and whether it suits them.

    It does if they reach into no part of it, and it has a back if they lean on one.
    """
    left, right = body.locate(pose)[_HIPS, :2]
    heading = math.degrees(math.atan2(left[1] - right[1], left[0] - right[0]))
    spheres, joints = posed_spheres(body, pose, -heading)
    fit = SeatFit(design, seat_depth(fit_proxy(body).boxes), 0.0)
    floor = (spheres[:, 2] - spheres[:, 3]).min()
    low, high = _design(int(design * _DESIGNS)).corners @ _stretch(joints, fit, floor)
    if needs_backrest(joints) and high[:, 2].max() < 0.1:
        return fit, False
    places = np.multiply.outer(_SETBACKS, (0, -1.0, 0, 0))
    first, _ = Obstacles.of_boxes(solids_between(low, high)).first_clear(spheres, places, 0)
    return (
        (fit._replace(setback=_SETBACKS.item(first)), True) if first < len(places) else (fit, False)
    )


def choose_seat(body: RiggedBody, pose: FloatArray, design: float) -> SeatFit:
    """For a pose that must stay as it is: the first design from this one on that suits it.

    If none does, it is a stool, which has least to be in the way.
    """
    for step in range(_KINDS * 3):
        fit, suits = fit_seat(body, pose, (design + step / _DESIGNS) % 1)
        if suits:
            return fit
    stool, _ = fit_seat(body, pose, (_STOOL + 0.5) / _DESIGNS)
    return stool._replace(setback=_SETBACKS.item(-1))


def needs_backrest(joints: FloatArray) -> bool:
    """Whether a sitter at yaw 0 leans too far back to stay up."""
    _, behind, above = (joints[_NECK] - joints[0]).tolist()
    return behind > 0.3 * above


def _stretch(joints: FloatArray, fit: SeatFit, floor: float) -> FloatArray:
    """The matrix (5, 3) that takes a design's measures to the world."""
    left, right, knee = joints[[*_HIPS, _KNEES[0]]].tolist()
    x, y, z = ((a + b) / 2 for a, b in zip(left, right, strict=True))
    scale = max(math.dist(left, knee) / _THIGH, math.dist(left, right) / 0.19)
    heading = math.atan2(left[1] - right[1], left[0] - right[0])
    c, s = math.cos(heading), math.sin(heading)
    # The legs reach from the floor to the sitter; the back and the arms keep their proportions.
    top, base = max(z - floor - fit.depth, 0.05), (x - s * fit.setback, y + c * fit.setback, floor)
    c, s = scale * c, scale * s
    return np.array([(c, s, 0), (-s, c, 0), (0, 0, top), (0, 0, scale), base])


@memoized()
def _design(number: int) -> _Design:
    rng, tubes = stream(0, number, "seat"), Tubes()
    {_STOOL: _stool, _BENCH: _bench}.get(number % _KINDS, chair)(tubes, rng)
    mesh = tubes.mesh(Part.SEAT)
    x, y, z = mesh.vertices.T.astype(float)
    measures = np.column_stack(
        [x, y - 0.02, (z / _HEIGHT).clip(0, 1), (z - _HEIGHT).clip(0), np.ones_like(x)]
    )
    corners = [end.reduceat(measures, tubes.starts) for end in (np.minimum, np.maximum)]
    front = measures[abs(z - _HEIGHT) < 1e-4, 1].min()
    return _Design(mesh, measures, np.array(corners), np.array([0, front, 1, 0, 1]))


def chair(tubes: Tubes, rng: np.random.Generator) -> None:
    """A dining chair, an office chair or an armchair."""
    kind = rng.integers(4)
    width, top, recline = rng.uniform((0.42, 0.76, 0.03), (0.54, 1.1, 0.12)).tolist()
    if kind == 0:
        tubes.block(0, 0.05, (0.04, _HEIGHT), width + 0.06, 0.5)
        tubes.add([(0, 0.28, 0.3, width / 2, 0.08), (0, 0.3 + recline, top, width / 2, 0.06)], 4)
        for side in (-1, 1):
            tubes.block(side * (width / 2 + 0.1), 0.07, (0, 0.62), 0.14, 0.56)
        return
    tubes.block(0, 0.01, (_HEIGHT - rng.uniform(0.025, 0.08), _HEIGHT), width, 0.42)
    low = rng.uniform(0.5, top - 0.12)
    lean = recline * (low - _HEIGHT) / (top - _HEIGHT)
    half = width / 2 - 0.015
    tubes.add([(0, 0.21 + lean, low, half, 0.018), (0, 0.21 + recline, top, half, 0.018)], 4)
    if kind == 1:
        tubes.rod((0, 0, 0.05), (0, 0, _HEIGHT - 0.02), 0.028)
        tubes.rod((0, 0.21, _HEIGHT - 0.02), (0, 0.23 + lean, low + 0.05), 0.025)
        star(tubes, 0.3, 0.1, 5, rng)
        return
    radius = rng.uniform(0.01, 0.022)
    for x in (-half, half):
        tubes.rod((x, 0.21, _HEIGHT), (x, 0.21 + recline, top), radius)
        for y in (-0.18, 0.21):
            tubes.rod((x, y, 0), (x, y, _HEIGHT - 0.01), radius)


def star(tubes: Tubes, reach: float, height: float, feet: int, rng: np.random.Generator) -> None:
    """Feet that splay from a central post."""
    for angle in (math.tau * (np.arange(feet) + rng.random()) / feet).tolist():
        x, y = reach * math.cos(angle), reach * math.sin(angle)
        tubes.rod((0, 0, height), (x, y, 0.03), 0.016)
        tubes.rod((x, y, 0), (x, y, 0.04), 0.02)


def _stool(tubes: Tubes, rng: np.random.Generator) -> None:
    radius, legs = rng.uniform(0.15, 0.2), int(rng.integers(3, 5))
    tubes.add([(0, 0.04, z, radius, radius) for z in (_HEIGHT - 0.04, _HEIGHT)], 14)
    for angle in (math.tau * (np.arange(legs) + 0.5) / legs).tolist():
        x, y = 0.8 * radius * math.sin(angle), 0.04 - 0.8 * radius * math.cos(angle)
        tubes.rod((x, y, 0), (x, y, _HEIGHT - 0.02), 0.016)


def _bench(tubes: Tubes, rng: np.random.Generator) -> None:
    width = rng.uniform(0.4, 1.4)
    x = rng.uniform(-1, 1) * (width - 0.4) / 2
    hollow = rng.random() >= 0.4
    tubes.block(x, 0.03, (_HEIGHT - 0.05 if hollow else 0, _HEIGHT), width, 0.36)
    for side in (-1, 1):
        tubes.block(x + side * (width / 2 - 0.04), 0.03, (0, _HEIGHT - 0.02), 0.04, 0.32)
