"""A glTF 2 file's nodes, accessors and primitives, as its specification defines them."""

import base64
import json
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.io.files import check_file
from .sanitizing import MAX_MESH_BYTES, check_counts

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6  # modes; those below are points and lines
_MOST_ATTRIBUTES = 8  # of a vertex, when a file's size is judged
# Quantisation is read, and the others change only how a surface looks.
_READABLE = re.compile(r"KHR_mesh_quantization|[A-Z]+_(materials?|texture|techniques|lights)_\w+")
_INSTANCING = "EXT_mesh_gpu_instancing"  # optional, but without it most of a scene is missing


class Document:
    """A .gltf or .glb file's JSON and its buffers."""

    def __init__(self, path: Path, most_nodes: int) -> None:
        check_file(path, MAX_MESH_BYTES)
        self.path, self._decoded, self._beside = (
            path,
            dict[str, bytes](),
            FilesBeside(path, "buffer"),
        )
        data = path.read_bytes()
        with self.reading("not a sound glTF 2 file"):
            self.tables, self._binary = _split(data)
            if not self.tables["asset"]["version"].startswith("2."):
                raise ValueError(f"its version is {self.tables['asset']['version']}")
            self.nodes = self.tables.get("nodes", [])
            if len(self.nodes) > most_nodes:
                raise InputError(f"{path}: it has over {most_nodes:,} nodes, the limit")
            self._check_extensions()
            self._check_size()

    def _check_extensions(self) -> None:
        needed = [*self.tables.get("extensionsRequired", ())]
        needed += {_INSTANCING}.intersection(self.tables.get("extensionsUsed", ()))
        for name in needed:
            if not _READABLE.fullmatch(name):
                raise InputError(
                    f"{self.path}: it needs {ascii(name)[1:-1]:.60}, an extension that cannot be "
                    "read here; export it without that"
                )

    def _check_size(self) -> None:
        """An accessor needs no data of its own, so a small file can declare a mesh of any size."""
        for accessor in self.tables.get("accessors", ()):
            if "bufferView" not in accessor:
                check_counts(self.path, accessor["count"] // 3)

    @contextmanager
    def reading(self, place: str) -> Iterator[None]:
        """Report whatever is wrong with the JSON as a fault of `place`."""
        try:
            yield
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"{self.path}: {place}: {error.args[0]} is missing") from None
        except (
            ValueError,
            TypeError,
            IndexError,
            AttributeError,
            OverflowError,
            RecursionError,
            struct.error,
        ) as error:
            raise InputError(f"{self.path}: {place}: {error}") from None

    def describe(self, node: int) -> str:
        name = isinstance(self.nodes[node], dict) and self.nodes[node].get("name")
        return f"node {node} ({name})" if name else f"node {node}"

    def item(self, table: str, number: int) -> Any:
        items = self.tables.get(table, ())
        if not isinstance(number, int) or not 0 <= number < len(items):
            raise ValueError(f"it refers to {table}[{number}], but there are {len(items)}")
        return items[number]

    def hierarchy(self) -> tuple[dict[int, int], FloatArray]:
        """Each node's parent, with parents first, and its matrix in the world (N, 4, 4)."""
        above = {}
        for number, node in enumerate(self.nodes):
            with self.reading(self.describe(number)):
                for child in node.get("children", ()):
                    self.item("nodes", child)
                    if above.setdefault(child, number) != number:
                        raise ValueError(f"its child {self.describe(child)} has another parent")
        parents, matrices = {}, np.empty((len(self.nodes), 4, 4))
        waiting = [number for number in range(len(self.nodes)) if number not in above]
        for number in waiting:
            parents[number] = parent = above.get(number, -1)
            with self.reading(self.describe(number)):
                own = _matrix(self.nodes[number])
            matrices[number] = own if parent < 0 else matrices[parent] @ own
            waiting += dict.fromkeys(self.nodes[number].get("children", ()))
        if lost := above.keys() - parents.keys():
            raise InputError(f"{self.path}: {self.describe(min(lost))}: its parents form a loop")
        return parents, matrices

    def shown(self, parents: dict[int, int]) -> list[int]:
        """The nodes with a mesh in the default scene, or in the file if that has no scenes."""
        with self.reading("the scene"):
            inside = set(parents)
            if self.tables.get("scenes"):
                inside = set(self.item("scenes", self.tables.get("scene", 0)).get("nodes", ()))
            for node, parent in parents.items():
                if parent in inside:
                    inside.add(node)
            return [n for n, node in enumerate(self.nodes) if n in inside and "mesh" in node]

    def surfaces(self, node: int) -> Iterator[tuple[dict[str, Any], FloatArray, IntArray]]:
        """Each of a node's primitives that has area, with its morphed points and its faces."""
        mesh = self.item("meshes", self.nodes[node]["mesh"])
        weights = self.nodes[node].get("weights", mesh.get("weights", ()))
        for primitive in mesh["primitives"]:
            attributes, mode = primitive["attributes"], primitive.get("mode", _TRIANGLES)
            if mode in range(_TRIANGLES) or "POSITION" not in attributes:
                continue
            points = self._morphed(primitive, weights)
            corners = np.arange(len(points))
            if "indices" in primitive:
                corners = self.array(primitive["indices"], "SCALAR")[:, 0]
            if not 0 <= corners.min() <= corners.max() < len(points):
                wrong = corners.min() if corners.min() < 0 else corners.max()
                raise ValueError(
                    f"a face uses vertex {wrong:.0f}, but there are only {len(points)}"
                )
            yield primitive, points, _faces(corners.astype(int), mode)

    def _morphed(self, primitive: dict[str, Any], weights: Sequence[float]) -> FloatArray:
        points = self.array(primitive["attributes"]["POSITION"], "VEC3")
        pairs = zip(weights, primitive.get("targets", ()), strict=False)
        active = [(w, target["POSITION"]) for w, target in pairs if w and "POSITION" in target]
        check_counts(self.path, 0, len(active) * len(points) // _MOST_ATTRIBUTES)
        for weight, number in active:
            shifts = self.array(number, "VEC3")
            if len(shifts) != len(points) or not abs(weight) < 1e6:
                raise ValueError(
                    "a morph target needs a finite weight, and a shift for each vertex"
                )
            points += weight * shifts
        return points

    def array(self, number: int, kind: str) -> FloatArray:
        """An accessor's values (count, width), with sparse ones put in and integers scaled."""
        accessor, name = self.item("accessors", number), f"accessors[{number}]"
        if accessor["type"] != kind or accessor["componentType"] not in _TYPES:
            raise ValueError(f"{name} must hold {kind} of a standard type")
        dtype, shape = _TYPES[accessor["componentType"]], (accessor["count"], _WIDTHS[kind])
        if "bufferView" in accessor or shape[0] < 1:
            values = self._stored(accessor, dtype, shape, name)
        else:
            check_counts(self.path, 0, shape[0] * shape[1] // 4)
            values = np.zeros(shape)
        if sparse := accessor.get("sparse"):
            index, count = sparse["indices"], sparse["count"]
            rows = self._stored(index, _TYPES[index["componentType"]], (count, 1), name)[:, 0]
            if not 0 <= rows.min() <= rows.max() < len(values):
                raise ValueError(f"{name} has a sparse index outside its {len(values)} entries")
            values[rows.astype(int)] = self._stored(
                sparse["values"], dtype, (count, shape[1]), name
            )
        if accessor.get("normalized"):
            return np.maximum(values / np.iinfo(dtype).max, -1)
        return values

    def _stored(
        self, source: dict[str, Any], dtype: str, shape: tuple[int, int], name: str
    ) -> FloatArray:
        """The numbers at a buffer view and an offset."""
        view = self.item("bufferViews", source["bufferView"])
        data = self._viewed(view)[source.get("byteOffset", 0) :]
        (count, width), step = shape, np.dtype(dtype).itemsize
        stride = max(view.get("byteStride", 0), width * step)
        if count < 1 or (count - 1) * stride + width * step > len(data):
            raise ValueError(f"{name} is empty, or runs past the end of its data")
        check_counts(self.path, 0, count)
        values = np.ndarray(shape, dtype, data, 0, (stride, step))
        if not np.isfinite(values).all():
            raise ValueError(f"{name} holds NaN or infinity")
        return values.astype(float)

    def image_bytes(self, number: int) -> bytes:
        """The file of one of its images."""
        image = self.item("images", number)
        if "uri" in image:
            return self._at(image["uri"])
        return bytes(self._viewed(self.item("bufferViews", image["bufferView"])))

    def _viewed(self, view: dict[str, Any]) -> memoryview:
        uri = self.item("buffers", view["buffer"]).get("uri")
        data = memoryview(self._binary if uri is None else self._at(uri))
        return data[view.get("byteOffset", 0) :][: view["byteLength"]]

    def _at(self, uri: str) -> bytes:
        if not uri.startswith("data:"):
            return self._beside[unquote(uri)]
        if uri not in self._decoded:
            self._decoded[uri] = base64.b64decode(uri.partition(",")[2])
        return self._decoded[uri]


def _matrix(node: dict[str, Any]) -> FloatArray:
    matrix = np.eye(4)
    if "matrix" in node:
        matrix[:] = np.reshape(node["matrix"], (4, 4)).T
    else:
        turn = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1))).as_matrix()
        matrix[:3, :3], matrix[:3, 3] = turn * node.get("scale", 1), node.get("translation", 0)
    if not np.isfinite(matrix).all():
        raise ValueError("its transform holds NaN or infinity")
    return matrix


def _faces(corners: IntArray, mode: int) -> IntArray:
    """The triangles (F, 3) of a list, a strip or a fan, all wound one way."""
    if mode == _TRIANGLES:
        if len(corners) % 3:
            raise ValueError(f"its {len(corners)} corners are not a whole number of triangles")
        return corners.reshape(-1, 3)
    if mode not in (_STRIP, _FAN):
        raise ValueError(f"a primitive's mode must be from 0 to {_FAN}, not {mode!r:.20}")
    n = np.arange(len(corners) - 2)
    order = (n, n + 1 + n % 2, n + 2 - n % 2) if mode == _STRIP else (n + 1, n + 2, 0 * n)
    faces = corners[np.column_stack(order)]
    # Strips are joined by repeating a corner.
    return faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _split(data: bytes) -> tuple[dict[str, Any], bytes]:
    """The JSON of a .gltf or .glb file, and the binary chunk of the latter."""
    if not data.startswith(b"glTF"):
        return json.loads(data), b""
    total, length = struct.unpack_from("<2I", data.ljust(16, b"\xff"), 8)
    if len(data) < total:
        raise ValueError(f"it is truncated, to {len(data)} bytes")
    return json.loads(data[20 : 20 + length]), data[28 + length :]


class FilesBeside(dict[str, bytes]):
    """The files of one kind that a mesh file names. None may lie outside its folder."""

    def __init__(self, path: Path, kind: str) -> None:
        self._path, self._kind = path, kind

    def __missing__(self, uri: str) -> bytes:
        name = Path(uri.replace("\\", "/"))
        if name.anchor or ".." in name.parts or ":" in str(name):
            raise InputError(
                f"{self._path}: a {self._kind} must be in the file's folder, not at {uri:.80}"
            )
        if sum(map(len, self.values())) > MAX_MESH_BYTES:
            raise InputError(
                f"{self._path}: its {self._kind}s are over {MAX_MESH_BYTES >> 20} MB, the limit"
            )
        check_file(self._path.parent / name, MAX_MESH_BYTES)
        self[uri] = (self._path.parent / name).read_bytes()
        return self[uri]
