"""A mesh file's bytes, checked and tidied for trimesh.

trimesh parses a whole file before its size is known, takes what there is of a short one, and
silently misreads some common spellings.
"""

import codecs
import io
import json
import re
import struct
import zipfile
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from ..core.archives import opened_zip, read_member
from ..core.errors import InputError
from ..core.files import check_file

MAX_MESH_BYTES = 256 * 2**20
MAX_TRIANGLES = 5_000_000
MAX_VERTICES = 3 * MAX_TRIANGLES
MAX_COLLADA_NODES = 100_000

_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
_TRUNCATED = "the mesh is truncated: it ends before its last triangle"


def mesh_bytes(path: Path) -> bytes:
    """What trimesh should parse in place of the file."""
    kind = path.suffix.lower()
    if kind == ".3mf":
        return _3mf(path)
    tidy = {".dae": _dae, ".obj": _obj, ".off": _off, ".ply": _ply, ".stl": _stl}
    return tidy.get(kind, _gltf)(path, path.read_bytes())


def check_counts(path: Path, triangles: int, vertices: int = 0) -> None:
    """Refuse a mesh that is too large."""
    if triangles > MAX_TRIANGLES:
        raise InputError(f"{path}: the mesh has over {MAX_TRIANGLES:,} triangles, the limit")
    if vertices > MAX_VERTICES:
        raise InputError(f"{path}: the mesh has over {MAX_VERTICES:,} vertices, the limit")


def split_gltf(path: Path, data: bytes) -> tuple[dict[str, Any], bytes]:
    """The JSON of a .gltf or .glb file, and the binary chunk of the latter."""
    text, binary = data, b""
    if data.startswith(b"glTF"):
        total, length = struct.unpack_from("<2I", data, 8)
        if len(data) < total:
            raise ValueError(f"it is truncated, to {len(data)} of {total} bytes")
        text, binary = data[20 : 20 + length], data[28 + length :]
    tables = json.loads(text)
    if packed := _COMPRESSIONS.intersection(tables.get("extensionsRequired", ())):
        raise InputError(f"{path}: it needs {min(packed)}; export it without compression")
    return tables, binary


class Buffers(dict[str, bytes]):
    """The files that a glTF file names, by their URIs. None may lie outside its folder."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __missing__(self, uri: str) -> bytes:
        name = Path(unquote(uri).replace("\\", "/"))
        if name.anchor or ".." in name.parts or ":" in str(name):
            raise InputError(
                f"{self._path}: a buffer must be in the file's folder, not at {uri:.80}"
            )
        if sum(map(len, self.values())) > MAX_MESH_BYTES:
            raise InputError(
                f"{self._path}: its buffers are over {MAX_MESH_BYTES >> 20} MB, the limit"
            )
        check_file(self._path.parent / name, MAX_MESH_BYTES)
        self[uri] = (self._path.parent / name).read_bytes()
        return self[uri]


def _text(data: bytes) -> bytes:
    """Text as UTF-8 with plain line ends. Only comments and names can be other than ASCII."""
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read().encode()


def _obj(path: Path, data: bytes) -> bytes:
    text = b"\n" + _text(data).replace(b"\t", b" ")
    text = re.sub(rb"\n +", b"\n", re.sub(rb"#.*", b"", text))
    check_counts(path, text.count(b"\nf "), text.count(b"\nv "))
    return _absolute(text) if re.search(rb"\nf [^\n-]*-", text) else text


def _absolute(text: bytes) -> bytes:
    """An OBJ file's faces without indices that count back. trimesh counts from the file's end."""
    lines, count = text.replace(b"\\\n", b" ").split(b"\n"), 0
    for number, line in enumerate(lines):
        count += line.startswith(b"v ")
        if line.startswith(b"f "):
            corners = [int(word.partition(b"/")[0]) for word in line.split()[1:]]
            if min(corners) < -count:
                raise IndexError(f"vertex {min(corners)} of {count}")
            lines[number] = b"f" + b"".join(b" %d" % (n + (count + 1) * (n < 0)) for n in corners)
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


def _gltf(path: Path, data: bytes) -> bytes:
    """An accessor needs no data of its own, so a small file can declare a mesh of any size."""
    data = data.removeprefix(codecs.BOM_UTF8)
    tables, _ = split_gltf(path, data)
    counts = [abs(accessor["count"]) for accessor in tables.get("accessors", ())]
    pieces = [each for mesh in tables.get("meshes", ()) for each in mesh["primitives"]]
    points = [each["attributes"]["POSITION"] for each in pieces]
    corners = [each.get("indices", own) for each, own in zip(pieces, points, strict=True)]
    vertices = max(sum(counts[n] for n in points), sum(counts) // 8)  # up to 8 attributes each
    check_counts(path, sum(counts[n] for n in corners) // 3, vertices)
    return data


def _dae(path: Path, data: bytes) -> bytes:
    """trimesh leaves out whatever it cannot find, and expands instances without limit."""
    too_many = InputError(f"{path}: the scene has over {MAX_COLLADA_NODES:,} nodes, the limit")
    if data.count(b"<") > 50 * MAX_COLLADA_NODES:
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
    if sum(map(nodes, root.iterfind(".//{*}visual_scene"))) > MAX_COLLADA_NODES:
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
