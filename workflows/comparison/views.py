"""Shaded pictures of a mesh from all round, by ray casting."""

from collections.abc import Callable

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...sim.tracing.secondary.rays import cast_rays
from .reference import ReferenceMesh

VIEWS = {"Front": (0, 15), "Right": (90, 15), "Back": (180, 15), "Left": (270, 15)}
VIEWS |= {"Above": (0, 89.9), "Below": (0, -89.9)}
"""Degrees round Z, from −Y, and above the level."""

Paint = Callable[[FloatArray, IntArray], FloatArray]
"""The RGB (N, 3), from 0 to 1, of some places on some faces."""


def view_of(
    mesh: ReferenceMesh, view: str, paint: Paint, turn: FloatArray | None = None, side: int = 360
) -> IntArray:
    """An orthographic picture on white. `turn` takes the views' frame to the mesh's."""
    yaw, pitch = np.radians(VIEWS[view])
    back = np.array([np.sin(yaw) * np.cos(pitch), -np.cos(yaw) * np.cos(pitch), np.sin(pitch)])
    right = np.array([np.cos(yaw), np.sin(yaw), 0])
    axes = np.array([right, np.cross(right, back), back]) @ (np.eye(3) if turn is None else turn).T
    seen = (mesh.outline - mesh.index.middle) @ axes.T
    middle = (seen.min(axis=0) + seen.max(axis=0)) / 2
    rows, columns = (np.indices((side, side)).reshape(2, -1) / side - 0.5) * 1.08 * mesh.size
    origins = (middle + np.column_stack([columns, rows, np.full(side**2, mesh.size)])) @ axes
    faces, distances = cast_rays(mesh.index.tree, origins, np.tile(-axes[2], (side**2, 1)))
    hit = faces >= 0
    places = origins[hit] - distances[hit, None] * axes[2] + mesh.index.middle
    lamp = np.array([-0.35, -0.45, 0.82]) @ axes
    shade = 0.35 + 0.65 * np.abs(mesh.normals[faces[hit]] @ lamp)
    picture = np.ones((side**2, 3))
    picture[hit] = paint(places, faces[hit]) * shade[:, None]
    return np.rint(255 * picture).astype(np.uint8).reshape(side, side, 3)
