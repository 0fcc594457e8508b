"""Which sheets may cut which triangles. Sifting all of them is quicker than building a tree."""

import numpy as np

from ...core.arrays import FloatArray, IntArray, kernel, lowest_bit
from .sheets import Sheets
from .vectors import dot, minus, moved, row
from .world import World

_SLACK = 1e-4  # metres; covers the rounding of single precision
_GROUP = 32  # sheets tested at once, with one bit each
_BLOCK = 1024  # vertices, which then stay in the nearest cache


def candidates(world: World, sheets: Sheets) -> tuple[IntArray, IntArray]:
    """The faces that are neither wholly above a sheet nor wholly below it, sheet by sheet.

    Returns where each sheet's faces end, and the faces.
    """
    coordinates = _coordinates(world.vertices)
    planes = _bounding_planes(sheets, world.boxes)
    found = [
        _sift(coordinates, world.faces, world.starts, planes[first : first + _GROUP])
        for first in range(0, len(planes), _GROUP)
    ]
    counts, faces = found[0] if len(found) == 1 else map(np.concatenate, zip(*found, strict=True))
    return counts.cumsum(), faces


@kernel
def _coordinates(vertices: FloatArray) -> FloatArray:
    coordinates = np.empty((3, len(vertices)), np.float32)
    for v in range(len(vertices)):
        coordinates[0, v], coordinates[1, v], coordinates[2, v] = row(vertices, v)
    return coordinates


@kernel
def _bounding_planes(sheets: Sheets, boxes: FloatArray) -> FloatArray:
    """For each sheet and mesh, planes just above and below the sheet there, facing away from it."""
    origins, sides, normals, forwards, reaches, lift = sheets[:6]
    wedges = lift.shape[1] - 1
    planes = np.empty((len(reaches), len(boxes), 2, 4), np.float32)
    for s in range(len(reaches)):
        origin, side, normal, forward = (
            row(origins, s),
            row(sides, s),
            row(normals, s),
            row(forwards, s),
        )
        reach, width = reaches[s], 2 * reaches[s] / wedges
        for mesh in range(len(boxes)):
            left, right = reach, -reach
            for corner in range(8 if wedges > 1 else 0):
                point = (
                    boxes[mesh, corner & 1, 0],
                    boxes[mesh, corner >> 1 & 1, 1],
                    boxes[mesh, corner >> 2, 2],
                )
                offset = minus(point, origin)
                if dot(offset, forward) <= 0:
                    left, right = -reach, reach
                    break
                slope = dot(offset, side) / dot(offset, forward)
                left, right = min(left, slope), max(right, slope)
            first = min(int((max(left, -reach) + reach) / width), wedges - 1)
            last = max(min(int((min(right, reach) + reach) / width) + 1, wedges), first + 1)
            rise = (lift[s, last] - lift[s, first]) / ((last - first) * width)
            for k in range(2):
                sign, most = 1 - 2 * k, -np.inf
                for node in range(first, last + 1):
                    most = max(most, sign * (lift[s, node] - rise * (node * width - reach)))
                away = moved(moved(normal, side, -rise), forward, -sign * most)
                for axis in range(3):
                    planes[s, mesh, k, axis] = sign * away[axis]
                planes[s, mesh, k, 3] = -sign * dot(away, origin) - _SLACK
    return planes


@kernel
def _sift(
    coordinates: FloatArray, faces: IntArray, starts: IntArray, planes: FloatArray
) -> tuple[IntArray, IntArray]:
    """How many candidates each of a group of sheets has, and those faces."""
    # Each vertex has a bit for each sheet that it is above, and another if it is below.
    outside, u = np.empty(coordinates.shape[1], np.uint64), np.uintp
    above, below = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    for mesh in range(len(starts) - 1):
        for first in range(starts[mesh, 0], starts[mesh + 1, 0], _BLOCK):
            block = slice(first, min(first + _BLOCK, starts[mesh + 1, 0]))
            x, y, z = coordinates[0][block], coordinates[1][block], coordinates[2][block]
            above[:], below[:] = 0, 0
            for sheet in range(len(planes)):
                bit, none = np.uint32(1 << sheet), np.uint32(0)
                (a, b, c, d), (e, f, g, h) = planes[sheet, mesh, 0], planes[sheet, mesh, 1]
                if (a, b, c) == (-e, -f, -g):
                    for v in range(len(x)):
                        height = a * x[v] + b * y[v] + c * z[v]
                        above[v] |= bit if height > -d else none
                        below[v] |= bit if height < h else none
                else:
                    for v in range(len(x)):
                        above[v] |= bit if a * x[v] + b * y[v] + c * z[v] > -d else none
                        below[v] |= bit if e * x[v] + f * y[v] + g * z[v] > -h else none
            for v in range(len(x)):
                outside[u(first + v)] = np.uint64(above[v]) | np.uint64(below[v]) << np.uint64(32)
    every, count = (1 << len(planes)) - 1, u(0)
    masks, hits = np.empty(len(faces) + 1, np.uint32), np.empty(len(faces) + 1, np.int32)
    for face in range(len(faces)):
        i, j, k = u(faces[face, 0]), u(faces[face, 1]), u(faces[face, 2])
        shared = outside[i] & outside[j] & outside[k]
        mask = every & ~np.int64(shared | shared >> np.uint64(32))
        masks[count], hits[count] = mask, face
        count += u(mask != 0)
    counts, places = np.zeros(len(planes), np.int64), np.zeros(len(planes) + 1, np.uintp)
    for hit in range(count):
        mask = np.int64(masks[hit])
        while mask:
            counts[lowest_bit(mask)] += 1
            mask &= mask - 1
    for sheet in range(len(planes)):
        places[sheet + 1] = places[sheet] + u(counts[sheet])
    crossed = np.empty(places[len(planes)], np.int32)
    for hit in range(count):
        mask = np.int64(masks[hit])
        while mask:
            sheet = lowest_bit(mask)
            crossed[places[sheet]] = hits[hit]
            places[sheet] += u(1)
            mask &= mask - 1
    return counts, crossed
