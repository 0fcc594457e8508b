"""Binary PLY files that Open3D and CloudCompare both read whole."""

from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from ...core.arrays import FloatArray, IntArray

# Open3D skips a property of type "ushort", but not one of its other name.
_TYPES = {"f4": "float", "u1": "uchar", "u2": "uint16"}
_FACE = np.dtype([("corners", "u1"), ("indices", "<i4", 3)])


def write_ply(
    file: BinaryIO,
    comment: str,
    points: FloatArray,
    normals: FloatArray | None = None,
    colours: IntArray | None = None,
    scalars: Mapping[str, np.ndarray] | None = None,
    faces: IntArray | None = None,
) -> None:
    """Write vertices, and any triangles. `scalars` are stored as floats, or as 16-bit integers.

    Unasked, CloudCompare loads only the properties whose names say "scalar" or "intensity", so each
    of the others is given under such a name too.
    """
    columns = dict(zip("xyz", points.astype("<f4").T, strict=True))
    if normals is not None:
        columns |= zip(("nx", "ny", "nz"), normals.astype("<f4").T, strict=True)
    if colours is not None:
        columns |= zip(("red", "green", "blue"), colours.astype("u1").T, strict=True)
    for name, values in (scalars or {}).items():
        columns[name] = values.astype("<f4" if values.dtype.kind == "f" else "<u2")
    columns |= {f"scalar_{name}": columns[name] for name in scalars or () if name != "intensity"}
    lines = ["ply", "format binary_little_endian 1.0", f"comment {comment}"]
    lines.append(f"element vertex {len(points)}")
    lines += [f"property {_TYPES[each.dtype.str[1:]]} {name}" for name, each in columns.items()]
    if faces is not None:
        lines += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    file.write("\n".join([*lines, "end_header\n"]).encode())
    file.write(np.rec.fromarrays(list(columns.values())).data)
    if faces is not None:
        file.write(np.rec.fromarrays([np.full(len(faces), 3), faces], dtype=_FACE).data)
