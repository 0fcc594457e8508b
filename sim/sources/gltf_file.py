"""Reading the nodes and the skinned triangles of a glTF 2 file."""

import base64
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.files import check_file
from ..mesh_bytes import MAX_MESH_BYTES, Buffers, check_counts, split_gltf
from ..motion.matching import Tree

MAX_NODES = 10_000
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Skinned(NamedTuple):
    """A figure in the pose that its nodes are in, in the file's own axes."""

    tree: Tree
    """The joints of its skins, and their ancestors."""
    vertices: FloatArray
    faces: IntArray
    weights: sparse.csr_array
    """(vertices, nodes of `tree`)."""


def read_skinned(path: Path) -> Skinned:
    """Every skinned mesh of a .glb or .gltf file, as one."""
    file = _File(path)
    with file.reading("the nodes"):
        skinned = [n for n, node in enumerate(file.nodes) if "skin" in node and "mesh" in node]
    if not skinned:
        raise InputError(f"{path}: no node has a skinned mesh; scan a static one with subject.mesh")
    parents, matrices = file.hierarchy()
    pieces, joints, triangles, points = [], set(), 0, 0
    for node in skinned:
        with file.reading(file.describe(node)):
            skin = file.item("skins", file.nodes[node]["skin"])
            for joint in skin["joints"]:
                file.item("nodes", joint)
            joints.update(skin["joints"])
            for primitive in file.item("meshes", file.nodes[node]["mesh"])["primitives"]:
                pieces.append(_piece(file, primitive, skin, matrices))
                triangles, points = triangles + len(pieces[-1][1]), points + len(pieces[-1][0])
                check_counts(path, triangles, points)
            if not triangles:
                raise ValueError("its mesh has no triangles")
    for node in reversed(parents):
        if node in joints:
            joints.add(parents[node])
    order = {node: number for number, node in enumerate(n for n in parents if n in joints)}
    names = [str(file.nodes[node].get("name") or f"node {node}") for node in order]
    tree = Tree(names, [order.get(parents[n], -1) for n in order], matrices[list(order), :3, 3])
    vertices, faces, weights = zip(*pieces, strict=True)
    starts = np.cumsum([0, *map(len, vertices)])
    faces = np.concatenate([each + start for each, start in zip(faces, starts, strict=False)])
    shares = sparse.csr_array(sparse.vstack(weights))[:, list(order)]
    return Skinned(tree, np.concatenate(vertices), faces, shares)


def _piece(
    file: "_File", primitive: dict[str, Any], skin: dict[str, Any], matrices: FloatArray
) -> tuple[FloatArray, IntArray, sparse.csr_array]:
    """One primitive's vertices, faces, and weights on each of the file's nodes."""
    attributes, joints = primitive["attributes"], np.array(skin["joints"])
    points = file.array(attributes["POSITION"], "VEC3")
    count = len(points)
    corners = file.array(primitive["indices"], "SCALAR") if "indices" in primitive else range(count)
    if primitive.get("mode", 4) != 4 or len(corners) % 3:
        raise ValueError("its mesh is not a plain list of triangles")
    faces = np.reshape(corners, (-1, 3)).astype(int)
    if not 0 <= faces.min() <= faces.max() < count:
        raise ValueError(f"a face uses vertex {faces.max()}, but there are only {count}")
    sets = [0, *(n for n in range(1, 8) if f"JOINTS_{n}" in attributes)]
    slots, shares = (
        np.hstack([file.array(attributes[f"{kind}_{n}"], "VEC4") for n in sets])
        for kind in ("JOINTS", "WEIGHTS")
    )
    if not len(slots) == len(shares) == count:
        raise ValueError(f"it has {count} vertices, but joints or weights for another number")
    slots = np.where(shares > 0, slots, 0).astype(int)
    if not 0 <= slots.min() <= slots.max() < len(joints):
        raise ValueError(f"a vertex uses joint {slots.max()}, but the skin has {len(joints)}")
    if shares.min() < 0 or not shares.any(axis=1).all():
        raise ValueError(f"vertex {shares.sum(axis=1).argmin()} has no weight, or a negative one")
    shares /= shares.sum(axis=1, keepdims=True)

    motions = matrices[joints]
    if "inverseBindMatrices" in skin:
        inverses = file.array(skin["inverseBindMatrices"], "MAT4").reshape(-1, 4, 4)
        if len(inverses) < len(joints):
            raise ValueError(f"its skin has {len(joints)} joints and {len(inverses)} bind matrices")
        motions = motions @ inverses[: len(joints)].swapaxes(1, 2)
    vertices = np.zeros((count, 3))
    for motion, share in zip((motions[slot, :3] for slot in slots.T), shares.T, strict=True):
        vertices += share[:, None] * (
            np.einsum("vij,vj->vi", motion[..., :3], points) + motion[..., 3]
        )
    entries = shares.ravel(), (np.repeat(np.arange(count), slots.shape[1]), joints[slots].ravel())
    return vertices, faces, sparse.csr_array(entries, (count, len(matrices)))


class _File:
    """A file's JSON and its buffers."""

    def __init__(self, path: Path) -> None:
        check_file(path, MAX_MESH_BYTES)
        self.path, self._buffers, self._beside = path, dict[int, bytes](), Buffers(path)
        data = path.read_bytes()
        with self.reading("not a sound glTF 2 file"):
            self.tables, self._binary = split_gltf(path, data)
            if not self.tables["asset"]["version"].startswith("2."):
                raise ValueError(f"its version is {self.tables['asset']['version']}")
            self.nodes = self.tables.get("nodes", [])
            if len(self.nodes) > MAX_NODES:
                raise ValueError(f"it has over {MAX_NODES:,} nodes, the limit")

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

    def array(self, number: int, kind: str) -> FloatArray:
        """An accessor's values (count, width)."""
        accessor = self.item("accessors", number)
        if accessor["type"] != kind or accessor["componentType"] not in _TYPES:
            raise ValueError(f"accessors[{number}] must hold {kind} of a standard type")
        if "sparse" in accessor:
            raise ValueError(f"accessors[{number}] is sparse; export it without sparse accessors")
        view = self.item("bufferViews", accessor["bufferView"])
        data = memoryview(self._buffer(view["buffer"]))[view.get("byteOffset", 0) :]
        data = data[accessor.get("byteOffset", 0) : view["byteLength"]]
        dtype, count = np.dtype(_TYPES[accessor["componentType"]]), accessor["count"]
        size = _WIDTHS[kind] * dtype.itemsize
        stride = max(view.get("byteStride", 0), size)
        if count < 1 or (count - 1) * stride + size > len(data):
            raise ValueError(f"accessors[{number}] is empty, or runs past the end of its data")
        values = np.ndarray((count, _WIDTHS[kind]), dtype, data, 0, (stride, dtype.itemsize))
        if not np.isfinite(values).all():
            raise ValueError(f"accessors[{number}] holds NaN or infinity")
        return values / (np.iinfo(dtype).max if accessor.get("normalized") else np.float64(1))

    def _buffer(self, number: int) -> bytes:
        uri = self.item("buffers", number).get("uri")
        if uri is None:
            return self._binary
        if not uri.startswith("data:"):
            return self._beside[uri]
        if number not in self._buffers:
            self._buffers[number] = base64.b64decode(uri.partition(",")[2])
        return self._buffers[number]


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
