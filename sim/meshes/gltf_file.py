"""Reading the triangles of a glTF 2 file: as one static mesh, or as a skinned figure."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ..motion.matching import Tree
from .gltf_document import Document
from .sanitizing import MAX_SCENE_NODES, joined

MAX_NODES = 10_000


class Skinned(NamedTuple):
    """A figure in the pose that its nodes are in, in the file's own axes."""

    tree: Tree
    """The joints of its skins, and their ancestors."""
    vertices: FloatArray
    faces: IntArray
    weights: sparse.csr_array
    """(vertices, nodes of `tree`)."""


def read_static(path: Path) -> tuple[FloatArray, IntArray]:
    """The vertices and faces of a file's scene, where its nodes and skins put them."""
    file = Document(path, MAX_SCENE_NODES)
    parents, matrices = file.hierarchy()
    return joined(path, (each for n in file.shown(parents) for each in _placed(file, n, matrices)))


def _placed(
    file: Document, node: int, matrices: FloatArray
) -> Iterator[tuple[FloatArray, IntArray]]:
    with file.reading(file.describe(node)):
        for primitive, points, faces in file.surfaces(node):
            if "skin" in file.nodes[node]:
                yield _skinned(file, node, primitive["attributes"], points, matrices)[0], faces
            else:
                yield points @ matrices[node, :3, :3].T + matrices[node, :3, 3], faces


def read_skinned(path: Path) -> Skinned:
    """Every skinned mesh of a .glb or .gltf file, as one."""
    file = Document(path, MAX_NODES)
    parents, matrices = file.hierarchy()
    skinned = [node for node in file.shown(parents) if "skin" in file.nodes[node]]
    if not skinned:
        raise InputError(f"{path}: no node has a skinned mesh; scan a static one with subject.mesh")
    joints, weights = set(), []

    def pieces() -> Iterator[tuple[FloatArray, IntArray]]:
        for node in skinned:
            with file.reading(file.describe(node)):
                for primitive, points, faces in file.surfaces(node):
                    vertices, shares = _skinned(
                        file, node, primitive["attributes"], points, matrices
                    )
                    joints.update(file.item("skins", file.nodes[node]["skin"])["joints"])
                    weights.append(shares)
                    yield vertices, faces

    vertices, faces = joined(path, pieces())
    for node in reversed(parents):
        if node in joints:
            joints.add(parents[node])
    order = {node: number for number, node in enumerate(n for n in parents if n in joints)}
    names = [str(file.nodes[node].get("name") or f"node {node}") for node in order]
    tree = Tree(names, [order.get(parents[n], -1) for n in order], matrices[list(order), :3, 3])
    shares = sparse.csr_array(sparse.vstack(weights))[:, list(order)]
    return Skinned(tree, vertices, faces.astype(int), shares)


def _skinned(
    file: Document, node: int, attributes: dict[str, int], points: FloatArray, matrices: FloatArray
) -> tuple[FloatArray, sparse.csr_array]:
    """A primitive's vertices by linear blend skinning, and their weights on the file's nodes."""
    skin = file.item("skins", file.nodes[node]["skin"])
    for joint in skin["joints"]:
        file.item("nodes", joint)
    joints, count = np.array(skin["joints"]), len(points)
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
    return vertices, sparse.csr_array(entries, (count, len(matrices)))
