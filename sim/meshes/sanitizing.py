"""A mesh file's bytes, checked and tidied for trimesh.

trimesh parses a whole file before its size is known, takes what there is of a short one, and
silently misreads some common spellings.
"""

import io
import math
import re
import zipfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.io.archives import opened_zip, read_member

MAX_MESH_BYTES = 256 * 2**20
MAX_TRIANGLES = 5_000_000
MAX_VERTICES = 3 * MAX_TRIANGLES
MAX_SCENE_NODES = 100_000

_PLACING = ("geometry", "geometries", "node", "nodes", "visual_scene", "visual_scenes")
_TRUNCATED = "the mesh is truncated: it ends before its last triangle"


def mesh_bytes(path: Path) -> bytes:
    """What trimesh should parse in place of the file."""
    kind = path.suffix.lower()
    if kind == ".3mf":
        return _3mf(path)
    tidy = {".dae": _dae, ".obj": obj_bytes, ".off": _off, ".ply": _ply, ".stl": _stl}
    return tidy[kind](path, path.read_bytes())


def check_counts(path: Path, triangles: int, vertices: int = 0) -> None:
    """Refuse a mesh that is too large."""
    if triangles > MAX_TRIANGLES:
        raise InputError(f"{path}: the mesh has over {MAX_TRIANGLES:,} triangles, the limit")
    if vertices > MAX_VERTICES:
        raise InputError(f"{path}: the mesh has over {MAX_VERTICES:,} vertices, the limit")


def joined(
    path: Path, pieces: Iterable[tuple[FloatArray, IntArray]]
) -> tuple[FloatArray, IntArray]:
    """Vertices and faces as one mesh. It is refused as soon as it grows too large."""
    vertices, faces, count, triangles = [], [], 0, 0
    for points, corners in pieces:
        triangles += len(corners)
        check_counts(path, triangles, count + len(points))
        if len(faces) == MAX_SCENE_NODES:
            raise InputError(f"{path}: the scene has over {MAX_SCENE_NODES:,} parts, the limit")
        vertices.append(points)
        faces.append(np.add(corners, count, dtype=np.int32))
        count += len(points)
    if not triangles:
        raise InputError(f"{path}: the file holds no triangles; is it a point cloud, or truncated?")
    return (
        (np.concatenate(vertices), np.concatenate(faces)) if faces[1:] else (vertices[0], faces[0])
    )


def collada_frame(path: Path) -> tuple[float | None, str | None]:
    """The metres in a unit, and the up axis, that a sound COLLADA file declares, if it does."""
    root = ElementTree.parse(path).getroot()
    # Images, materials and lights have assets too, which say nothing about the geometry.
    owners = [root, *(each for each in root.iter() if each.tag.endswith(_PLACING))]
    assets = [asset for owner in owners for asset in owner.iterfind("{*}asset")]
    units = {each.get("meter", "1") for asset in assets for each in asset.iterfind("{*}unit")}
    axes = {(each.text or "Y_UP").strip() for a in assets for each in a.iterfind("{*}up_axis")}
    try:
        metres = set(map(float, units))
    except ValueError:
        metres = {math.nan}
    if not all(1e-9 <= each <= 1e4 for each in metres):
        raise InputError(f"{path}: <unit meter> must be a length in metres, not {max(units)!r:.40}")
    for wrong in axes - {"X_UP", "Y_UP", "Z_UP"}:
        raise InputError(f"{path}: <up_axis> must be X_UP, Y_UP or Z_UP, not {wrong!r:.40}")
    if len(metres) > 1 or len(axes) > 1:
        raise InputError(f"{path}: its parts declare different units or up axes; export them alike")
    return min(metres, default=None), min(axes, default=None)


def _text(data: bytes) -> bytes:
    """Text as UTF-8 with plain line ends. Only comments and names can be other than ASCII."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read().encode()


def obj_bytes(path: Path, data: bytes, textured: bool = False) -> bytes:
    """A tidy OBJ file. Unless it is `textured`, it may lose its texture coordinates."""
    text = b"\n" + _text(data).replace(b"\t", b" ")
    text = re.sub(rb"\n +", b"\n", re.sub(rb"#.*", b"", text))
    check_counts(path, text.count(b"\nf "), text.count(b"\nv "))
    return _absolute(text, textured) if re.search(rb"\nf [^\n-]*-", text) else text


def _absolute(text: bytes, textured: bool) -> bytes:
    """An OBJ file's faces without indices that count back. trimesh counts from the file's end."""
    lines, count, places = text.replace(b"\\\n", b" ").split(b"\n"), 0, 0
    for number, line in enumerate(lines):
        count, places = count + line.startswith(b"v "), places + line.startswith(b"vt ")
        if line.startswith(b"f "):
            corners = [int(word.partition(b"/")[0]) for word in line.split()[1:]]
            if min(corners) < -count:
                raise IndexError(f"vertex {min(corners)} of {count}")
            words = [b"%d" % (n + (count + 1) * (n < 0)) for n in corners]
            uvs = [int(n) for n in re.findall(rb" -?\d+/(-?\d+)", line)] if textured else []
            for k, n in enumerate(uvs):
                words[k] += b"/%d" % (n + (places + 1) * (n < 0))
            lines[number] = b" ".join([b"f", *words])
    return b"\n".join(lines)


def _off(path: Path, data: bytes) -> bytes:
    text = re.sub(rb"#.*", b"", _text(data))
    if header := re.search(rb"OFF\s*(\d{1,12})\s+(\d{1,12}).*", text):
        vertices, faces = int(header[1]), int(header[2])
        check_counts(path, faces, vertices)
        rows = re.finditer(rb"(?m)^[ \t]*\S+[ \t]+\S+[ \t]+\S", text[header.end() :])
        if sum(1 for _ in rows) < vertices + faces:
            raise InputError(f"{path}: {_TRUNCATED}")
    return text


def _ply(path: Path, data: bytes) -> bytes:
    head, end, body = data.partition(b"end_header")
    head = re.sub(rb"\n\s+", b"\n", _text(head))
    counts = dict(re.findall(rb"\nelement\s+(\w+)\s+(\d{1,18})", head))
    check_counts(path, int(counts.get(b"face", 0)), int(counts.get(b"vertex", 0)))
    if re.search(rb"\nformat\s+ascii", head):
        body = re.sub(rb"\n\s+", b"\n", _text(body))
    return head + end + body


def _stl(path: Path, data: bytes) -> bytes:
    size = 84 + 50 * (count := int.from_bytes(data[80:84], "little"))
    if len(data) != size and re.search(rb"(?i)endsolid", data[-1024:]):
        return _text(data)
    if len(data) < size:
        raise InputError(f"{path}: {_TRUNCATED}")
    check_counts(path, count)
    return data


def _dae(path: Path, data: bytes) -> bytes:
    """trimesh leaves out whatever it cannot find, and expands instances without limit."""
    too_many = InputError(f"{path}: the scene has over {MAX_SCENE_NODES:,} nodes, the limit")
    if data.count(b"<") > 50 * MAX_SCENE_NODES:
        raise too_many
    root = ElementTree.fromstring(data)
    if root.find(".//{*}instance_controller") is not None:
        raise InputError(f"{path}: a skinned figure cannot be read from COLLADA; export it as glTF")
    named = {f"#{each.get('id')}": each for each in root.iterfind(".//*[@id]")}

    def target(element: ElementTree.Element, key: str) -> ElementTree.Element:
        if (name := element.get(key, "")) not in named:
            raise InputError(f"{path}: it refers to {name:.60}, which is not in the file")
        return named[name]

    @cache
    def nodes(node: ElementTree.Element) -> int:
        instances = [target(each, "url") for each in node.iterfind("{*}instance_node")]
        return 1 + sum(map(nodes, node.findall("{*}node") + instances))

    for instance in root.iterfind(".//{*}instance_geometry"):
        target(instance, "url")
    for positions in root.iterfind(".//{*}input[@semantic='POSITION']"):
        if "nan" in target(positions, "source").findtext("{*}float_array", "").lower():
            raise InputError(f"{path}: a vertex has a coordinate that is NaN")
    if sum(map(nodes, root.iterfind(".//{*}visual_scene"))) > MAX_SCENE_NODES:
        raise too_many
    return data


def _3mf(path: Path) -> bytes:
    """The same archive, no longer compressed."""
    plain, triangles = io.BytesIO(), 0
    with (
        opened_zip(path, MAX_MESH_BYTES, "a 3MF file") as archive,
        zipfile.ZipFile(plain, "w") as copy,
    ):
        for member in archive.infolist():
            data = read_member(archive, member.filename, MAX_MESH_BYTES)
            triangles += data.count(b"<triangle ")
            check_counts(path, triangles)
            copy.writestr(member.filename, data)
    return plain.getvalue()
