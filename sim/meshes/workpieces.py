"""Built-in parts for turntables and conveyors. Neither has a symmetry, so a scan aligns one way."""

from collections.abc import Callable

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.caching import memoized
from ...core.labels import Part
from .mesh import Material, Mesh

_AROUND, _UP = 160, 100
_ALONG, _ACROSS = 150, 100
# Heights and radii, as shares of the height: a foot, a cove, a collar and a ball.
_PROFILE = (
    (0, 0.08, 0.12, 0.2, 0.36, 0.44, 0.47, 0.53, 0.56, 0.62),
    (*(0.36, 0.36, 0.3, 0.22, 0.15, 0.15, 0.24, 0.24, 0.17, 0.17),),
)


@memoized(4)
def workpiece(name: str, size: float) -> Mesh:
    """A closed mesh that stands on the origin, and is `size` metres at its longest."""
    vertices, faces = _SHAPES[name]()
    scale = size / np.ptp(vertices, axis=0).max()
    return Mesh.uniform(vertices * scale, faces, Part.SUBJECT, Material.MESH)


def _knob() -> tuple[FloatArray, IntArray]:
    """A turned knob with five twisted flutes, a flat on its foot and a dimple in its ball."""
    turn, z = np.meshgrid(np.arange(_AROUND) * 2 * np.pi / _AROUND, np.linspace(0, 1, _UP))
    ball = np.sqrt(np.maximum(0.26**2 - (z - 0.76) ** 2, 0))
    radius = np.maximum(np.interp(z, *_PROFILE, right=0), ball)
    radius *= 1 + 0.12 * np.cos(5 * turn + 9 * z) * _bump((z - 0.28) / 0.11)
    radius -= 0.06 * _bump(np.hypot((turn - 4.2) / 0.45, (z - 0.78) / 0.1))
    radius = np.minimum(radius, 0.29 / np.maximum(np.cos(turn), 1e-3))
    rings = np.stack([radius * np.cos(turn), radius * np.sin(turn), z], axis=2)
    numbers = np.arange(z.size).reshape(z.shape)
    sides = _grid(np.column_stack([numbers, numbers[:, 0]]))
    lids = _fan(numbers[0, ::-1], z.size), _fan(numbers[-1], z.size + 1)
    return np.vstack([rings.reshape(-1, 3), (0, 0, 0), (0, 0, 1)]), np.vstack([sides, *lids])


def _casting() -> tuple[FloatArray, IntArray]:
    """A plate with draft, a bored boss, a dome, a ramp and a pocket."""
    x, y = np.meshgrid(np.linspace(-0.5, 0.5, _ALONG), np.linspace(-1, 1, _ACROSS) / 3)
    boss, dome = np.hypot(x + 0.24, y - 0.08), np.hypot(x - 0.26, y + 0.13)
    z = 0.1 + 0.14 * _ledge(0.15 - boss) - 0.09 * _ledge(0.075 - boss)
    z += 0.8 * np.sqrt(np.maximum(0.13**2 - dome**2, 0))
    z += 0.3 * (x - 0.05) * _ledge(np.minimum(0.18 - abs(x - 0.23), 0.08 - abs(y - 0.17)))
    z -= 0.05 * _ledge(np.minimum(0.17 - abs(x + 0.17), 0.06 - abs(y + 0.2)))
    z *= _ledge(np.minimum(0.5 - abs(x), 1 / 3 - abs(y)))
    numbers = np.arange(z.size).reshape(z.shape)
    rim = [numbers[0, :-1], numbers[:-1, -1], numbers[-1, :0:-1], numbers[:0:-1, 0]]
    faces = np.vstack([_grid(numbers), _fan(np.concatenate(rim)[::-1], z.size)])
    return np.vstack([np.stack([x, y, z], axis=2).reshape(-1, 3), (0, 0, 0)]), faces


def _bump(distance: FloatArray) -> FloatArray:
    return np.exp(-(distance**2))


def _ledge(inside: FloatArray) -> FloatArray:
    """From 0 at an outline to 1 just within it."""
    return np.clip(inside / 0.025, 0, 1)


def _grid(numbers: IntArray) -> IntArray:
    """Two triangles for each cell of a grid of vertices."""
    a, b, c, d = numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3)


def _fan(ring: IntArray, middle: int) -> IntArray:
    return np.column_stack([np.full(len(ring), middle), ring, np.roll(ring, -1)])


_SHAPES: dict[str, Callable[[], tuple[FloatArray, IntArray]]] = {"knob": _knob, "casting": _casting}
