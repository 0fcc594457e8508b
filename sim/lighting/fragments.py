"""Multisample antialiasing: each surface within a pixel is one fragment, which is shaded once."""

from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.jit.kernels import kernel
from ..textures.lookup import SurfaceHits
from ..tracing.view import View, pixel_rays
from ..tracing.visibility.raster import rasterize
from ..tracing.world import World
from ..vectors import at, dot
from .normals import facing

_f: Any = np.float32
_ALIKE = _f(0.95)  # the cosine between two faces that count as one surface
_LONGEST = _f(12)  # a pixel's footprint is filtered as if at most this many times as long as wide


class Fragments(NamedTuple):
    """What the pixels see, in their order."""

    points: SurfaceHits
    coverage: FloatArray  # (N,): each one's share of its pixel
    starts: IntArray  # (pixels + 1,): each pixel's first


def fragments_of(
    world: World, normals: FloatArray, surfaces: IntArray, view: View, samples: int
) -> Fragments:
    """`surfaces` numbers each face's, so that a print is not taken for what it is stuck on."""
    nearness = np.zeros((samples, view.projection.height, view.projection.width), np.float32)
    hit = rasterize(world, view, nearness).reshape(samples, -1)
    rays = pixel_rays(view.camera, view.vertical, samples).reshape(2, samples, -1)
    seen = hit, nearness.reshape(samples, -1), rays, _f(1 / view.projection.fx)
    faces, positions, widths, coverage, starts = _resolve(world, normals, surfaces, *seen)
    return Fragments(SurfaceHits(faces, positions, widths), coverage, starts)


@kernel
def _resolve(
    world: World,
    normals: FloatArray,
    surfaces: IntArray,
    hit: IntArray,
    nearness: FloatArray,
    rays: FloatArray,
    pitch: float,
) -> tuple[IntArray, FloatArray, FloatArray, FloatArray, IntArray]:
    (samples, pixels), u = hit.shape, np.uintp
    most, share = pixels, _f(1 / samples)
    for s in range(1, samples):
        for pixel in range(pixels):
            most += hit[s, pixel] != hit[0, pixel]
    faces, positions = np.empty(most, np.int32), np.empty((most, 3), _f)
    widths, coverage, starts = (
        np.empty(most, _f),
        np.empty(most, _f),
        np.empty(pixels + 1, np.uint32),
    )
    count = u(0)
    for pixel in range(pixels):
        starts[pixel], first, x, y = count, count, _f(0), _f(0)
        for s in range(samples):
            x, y = x + share * rays[0, s, pixel], y + share * rays[1, s, pixel]
        for s in range(samples):
            face, sight, near = hit[s, pixel], (x, y, _f(1)), nearness[s, pixel]
            if face < 0:
                continue
            known = first
            while known < count and faces[known] != face:
                if (
                    surfaces[u(faces[known])] == surfaces[u(face)]
                    and abs(positions[known, 2] * near - _f(1)) < _f(4) * pitch
                    and dot(facing(normals, faces[known], sight), facing(normals, face, sight))
                    > _ALIKE
                ):
                    break
                known += u(1)
            if known < count:
                coverage[known] += share
                continue
            # Shade under the pixel's centre, unless the face's plane is far away there.
            normal = facing(normals, face, sight)
            slope = dot(normal, sight)
            depth = dot(normal, at(world.vertices, world.faces[u(face), 0])) / slope
            if not abs(depth * near - _f(1)) < _f(8) * pitch:
                sight, depth = (rays[0, s, pixel], rays[1, s, pixel], _f(1)), _f(1) / near
            faces[count], coverage[count] = face, share
            for k in range(3):
                positions[count, k] = sight[k] * depth
            widths[count] = depth * pitch * np.sqrt(min(_f(1) / abs(slope), _LONGEST))
            count += u(1)
    starts[pixels] = count
    return faces[:count], positions[:count], widths[:count], coverage[:count], starts
