"""Shaded pictures of meshes, drawn without OpenGL."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..core.arrays import FloatArray, IntArray
from ..core.jit.kernels import kernel
from .meshes.mesh import Material, Mesh

_COLOURS = {
    Material.THING: (176, 142, 100),
    Material.SKIN: (226, 178, 150),
    Material.MESH: (226, 178, 150),
    Material.HAIR: (104, 76, 56),
    Material.TOP: (96, 146, 196),
    Material.BOTTOM: (104, 110, 132),
    Material.SHOES: (70, 64, 62),
}
_PAPER, _FLOOR = 250, 226
_LIGHT = np.array([-0.4, -0.75, 0.53])
_SAMPLES = 2  # each way, in a pixel


def portrait(
    meshes: Sequence[Mesh],
    size: tuple[int, int] = (240, 300),
    yaw: float = 0.0,
    centre: tuple[float, float] = (0, 0),
    span: float = 2.4,
) -> IntArray:
    """An RGB picture (height, width, 3) of `meshes`, seen level and without perspective.

    It looks along +Y at the point `centre` of the floor, once the meshes are turned `yaw` degrees
    about that point, and is `span` metres from top to bottom.
    """
    width, height = (_SAMPLES * side for side in size)
    scale, ground = height / span, 0.96 * height
    image = np.full((height, width, 3), _PAPER, np.uint8)
    image[round(ground) :] = _FLOOR
    depth = np.full((height, width), np.inf)
    palette = np.array([_COLOURS.get(material, (200, 200, 200)) for material in Material], float)
    for mesh in meshes:
        points = mesh.placed((-centre[0], -centre[1], 0)).placed((0, 0, 0), yaw).vertices
        a, b, c = points[mesh.faces.T].astype(float)
        normals = np.cross(b - a, c - a)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
        lit = np.maximum(-np.sign(normals[:, 1]) * (normals @ _LIGHT), 0)
        shades = 0.25 + 0.2 * np.abs(normals[:, 1]) + 0.6 * lit
        colours = np.minimum(palette[mesh.materials] * shades[:, None], 255).astype(np.uint8)
        x, y, z = points.astype(float).T
        screen = np.column_stack([width / 2 + scale * x, ground - scale * z, y])
        _fill(screen[mesh.faces], colours, image, depth)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def contact_sheet(
    pictures: Sequence[IntArray], columns: int, captions: Sequence[str] = ()
) -> IntArray:
    """`pictures` of one size in rows of `columns`, with a caption at the top of each."""
    height, width, _ = pictures[0].shape
    rows = -(-len(pictures) // columns)
    sheet = np.full((rows * height, columns * width, 3), _PAPER, np.uint8)
    for number, picture in enumerate(pictures):
        top, left = number // columns * height, number % columns * width
        sheet[top : top + height, left : left + width] = picture
        if captions:
            font = cv2.FONT_HERSHEY_SIMPLEX
            cv2.putText(sheet, captions[number], (left + 3, top + 12), font, 0.38, (60, 60, 60))
    return sheet


@kernel
def _fill(triangles: FloatArray, colours: IntArray, image: IntArray, depth: FloatArray) -> None:
    """Paint `triangles` (F, 3, 3), of column, row and depth, wherever they are the nearest yet."""
    height, width = depth.shape
    for face in range(len(triangles)):
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = triangles[face]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        for v in range(max(int(min(ay, by, cy)), 0), min(int(max(ay, by, cy)) + 1, height)):
            for u in range(max(int(min(ax, bx, cx)), 0), min(int(max(ax, bx, cx)) + 1, width)):
                s = ((u - ax) * (cy - ay) - (cx - ax) * (v - ay)) / area
                t = ((bx - ax) * (v - ay) - (u - ax) * (by - ay)) / area
                z = az + s * (bz - az) + t * (cz - az)
                if s >= 0 and t >= 0 and s + t <= 1 and z < depth[v, u]:
                    depth[v, u] = z
                    for channel in range(3):
                        image[v, u, channel] = colours[face, channel]
