"""Mesh files and range images."""

import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, PngImagePlugin

from ...core.arrays import FloatArray, IntArray
from ...core.io.files import writing
from ...core.io.signatures import Kind
from ...scenes.schema.subjects.sources import METRES
from ..captures.ply import write_ply
from ..reconstruction.meshing import TriangleSurface
from ..reconstruction.normals import unit
from ..reconstruction.range_images import RangeImage

_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_LEVELS = 2**16 - 2


def save_mesh(surface: TriangleSurface, path: Path, force: bool = False, units: str = "m") -> None:
    """Write a PLY, STL or OBJ file, as the suffix says."""
    vertices, faces = surface.vertices / METRES[units], surface.faces
    comment = f"stripescan mesh: {units}, Z up"
    with writing(path, force, kind=Kind.MESH) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".ply":
            write_ply(file, comment, vertices, surface.normals, surface.colours, faces=faces)
        elif path.suffix.lower() == ".stl":
            _write_stl(file, comment, vertices[faces])
        else:
            _write_obj(file, comment, vertices, faces, surface.colours)


def _write_stl(file: BinaryIO, comment: str, corners: FloatArray) -> None:
    facets = np.zeros(len(corners), _FACET)
    facets["corners"] = corners
    facets["normal"] = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    file.write(comment.encode().ljust(80) + len(facets).to_bytes(4, "little"))
    file.write(facets.data)


def _write_obj(
    file: BinaryIO, comment: str, vertices: FloatArray, faces: IntArray, colours: IntArray | None
) -> None:
    table = vertices if colours is None else np.hstack([vertices, colours / 255])
    file.write(f"# {comment}\n".encode())
    file.write((b"v" + b" %.7g" * table.shape[1] + b"\n") * len(table) % tuple(table.flat))
    file.write(b"f %d %d %d\n" * len(faces) % tuple((faces + 1).flat))


def save_range_image(
    image: RangeImage, path: Path, force: bool = False, units: str = "m"
) -> dict[str, Any]:
    """Write a TIFF of floats, or a PNG of 16 bits. Returns the description that the file holds.

    A distance is `offset` + `scale` × the pixel's value. A PNG has 0 where a TIFF has NaN.
    """
    values = image.values / np.float32(METRES[units])
    facts: dict[str, Any] = {"measures": image.measures, "units": units, "offset": 0, "scale": 1}
    for side, axis in ("columns", image.columns), ("rows", image.rows):
        metres = 1 if axis["name"] in ("degrees", "u", "v") else METRES[units]
        facts[side] = axis | {key: axis[key] / metres for key in ("first", "step")}
    with writing(path, force, kind=Kind.RANGE_IMAGE) as draft:
        if path.suffix.lower() == ".png":
            low, high = min(float(np.nanmin(values)), 0), float(np.nanmax(values))
            scale = float(10 ** np.ceil(np.log10(max(high - low, 1e-9) / _LEVELS)))
            facts |= {"offset": low and low - scale, "scale": scale}
            levels = np.rint((values - facts["offset"]) / scale).clip(1)
            text = PngImagePlugin.PngInfo()
            text.add_text("Description", json.dumps(facts))
            Image.fromarray(np.nan_to_num(levels).astype(np.uint16)).save(draft, pnginfo=text)
        else:
            Image.fromarray(values).save(draft, description=json.dumps(facts))
    return facts
