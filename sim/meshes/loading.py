"""Reading triangle meshes from files."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.io.files import check_file
from ...core.labels import Part
from ...scenes.schema.subjects.sources import METRES
from ...scenes.schema.subjects.subject import PERSON_SIZE, SUBJECT_SIZE
from .inverted_faces import has_inverted_faces
from .mesh import FARTHEST, Material, Mesh
from .sanitizing import MAX_MESH_BYTES, collada_frame, joined, mesh_bytes

MESH_SUFFIXES = frozenset({".3mf", ".dae", ".glb", ".gltf", ".obj", ".off", ".ply", ".stl"})
FLOOR_TOLERANCE = 0.05  # metres

# Rotations, for row vectors, that stand a mesh up. A Y-up one that faces +Z then faces -Y.
UPRIGHT = {
    "x": np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]]),
    "y": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "z": np.eye(3),
}
# COLLADA fixes the forward axis too: it is +Z where X is up.
_COLLADA_UPRIGHT = {
    "X_UP": np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]]),
    "Y_UP": UPRIGHT["y"],
    "Z_UP": UPRIGHT["z"],
}
GLTF_SUFFIXES = (".glb", ".gltf")
_ROUNDING = 1e-5
_FAR = FARTHEST / 10

Source = tuple[io.BytesIO, dict[str, bytes]]
"""A file's bytes, and those of the others that trimesh may ask for."""


def load_mesh(
    path: Path,
    units: str = "m",
    up: str = "z",
    part: Part = Part.SUBJECT,
    material: int = Material.MESH,
) -> Mesh:
    """All the triangles of a mesh file, in metres with Z up.

    glTF fixes its own units and up axis, so for it those two arguments are ignored. What a
    COLLADA file declares takes the place of their defaults.
    """
    check_file(path, MAX_MESH_BYTES)
    metres, upright = METRES[units], UPRIGHT[up]
    if path.suffix.lower() in GLTF_SUFFIXES:
        from .gltf_file import read_static

        with np.errstate(invalid="ignore", over="ignore"):
            (vertices, faces), metres, upright = read_static(path), 1.0, UPRIGHT["y"]
    else:
        vertices, faces = joined(path, _instances(path))
    if path.suffix.lower() == ".dae":
        unit, axis = collada_frame(path)
        metres = unit if unit and units == "m" else metres
        upright = _COLLADA_UPRIGHT[axis] if axis and up == "z" else upright
    if not max(-vertices.min(), vertices.max()) * metres <= _FAR:
        vertices = _without_strays(path, vertices, faces, metres)
    mesh = Mesh.uniform(vertices @ (upright * metres), faces, part, material)
    return replace(mesh, inverted_faces=has_inverted_faces(mesh.vertices, mesh.faces), source=path)


def load_subject_mesh(
    path: Path,
    units: str = "m",
    up: str = "z",
    size: tuple[float, float] = PERSON_SIZE,
    origin: str = "feet",
) -> Mesh:
    """A mesh whose length is within `size`, placed as `subject.mesh_origin` describes."""
    mesh = load_mesh(path, "m" if units == "auto" else units, up)
    used = np.zeros(len(mesh.vertices), bool)
    used[mesh.faces] = True
    (least, most), longest = size, float(np.ptp(mesh.vertices[used], axis=0).max())
    advice = f'check subject.units (now "{units}") and subject.up (now "{up}")'
    if path.suffix.lower() in GLTF_SUFFIXES:
        advice = "glTF is read as metres with Y up, whatever subject.units and subject.up say"
    elif path.suffix.lower() == ".dae":
        advice += ", whose defaults give way to the file's <unit> and <up_axis>"
    length = f"{longest:.4g} m"
    if units == "auto" and longest > most and path.suffix.lower() not in GLTF_SUFFIXES:
        mesh = replace(mesh, vertices=mesh.vertices * np.float32(METRES["mm"]))
        length, longest = f"{longest:.4g} m or mm", longest * METRES["mm"]
    if not least * (1 - _ROUNDING) <= longest <= most * (1 + _ROUNDING):
        meant = ", or set subject.size" * (SUBJECT_SIZE[0] <= longest <= SUBJECT_SIZE[1])
        raise InputError(
            f"{path}: the mesh is {length} at its longest, "
            f"but a subject of this scene must be {least:g} to {most:g} m; {advice}{meant}"
        )
    x, y, z = mesh.vertices[used].T
    middle, lowest = ((x.min() + x.max()) / 2, (y.min() + y.max()) / 2), z.min()
    tolerance = FLOOR_TOLERANCE if longest >= PERSON_SIZE[0] else 0
    if origin == "own" or (origin == "feet" and abs(lowest) <= tolerance):
        return mesh
    if origin == "feet":
        for level in x, y:
            if np.ptp(level) == longest and min(abs(level.min()), abs(level.max())) < tolerance:
                raise InputError(f"{path}: the mesh stands on its origin, but sideways; {advice}")
        # An origin that is not at the feet may be anywhere, such as at the camera that saw them.
        middle = (0, 0) if x.min() <= 0 <= x.max() and y.min() <= 0 <= y.max() else middle
    return mesh.placed((-middle[0], -middle[1], -lowest))


def _without_strays(path: Path, vertices: FloatArray, faces: IntArray, metres: float) -> FloatArray:
    """`vertices` with any that are far away at the origin, provided that no face uses them."""
    distances = np.abs(vertices).max(axis=1)
    for broken in np.flatnonzero(~(distances < 1e30)):
        raise InputError(f"{path}: vertex {broken} has a coordinate that is NaN or infinite")
    far = distances * metres > _FAR
    for used in faces[far[faces]]:
        raise InputError(
            f"{path}: vertex {used} is over {_FAR / 1000:g} km from the origin, the limit; "
            f"check the units (now {metres:g} m)"
        )
    return np.where(far[:, None], 0, vertices)


def _instances(path: Path) -> Iterator[tuple[FloatArray, IntArray]]:
    """Every instance of every triangle mesh in the file, with its node's transform applied."""
    for piece, transform in pieces_of(path):
        points = np.asarray(piece.vertices)
        if not np.array_equal(transform, np.eye(4)):
            with np.errstate(invalid="ignore", over="ignore"):
                points = points @ transform[:3, :3].T + transform[:3, 3]
        yield points, np.asarray(piece.faces)


def pieces_of(path: Path, source: Source | None = None) -> Iterator[tuple[Any, FloatArray]]:
    """The same as trimesh's meshes, each with its transform. A `source` stands in for the file."""
    scene = _parse(path, source)
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        piece = scene.geometry[name]
        _check_complete(path, piece)
        corners = np.asarray(getattr(piece, "faces", ()))
        if corners.ndim != 2 or not corners.size:
            continue
        if corners.shape[1] != 3 or piece.vertices.shape[1:] != (3,):
            raise InputError(f"{path}: a vertex lacks a coordinate, or a face a corner")
        if corners.min() < 0 or corners.max() >= len(piece.vertices):
            wrong = corners.min() if corners.min() < 0 else corners.max()
            raise InputError(
                f"{path}: a face uses vertex {wrong}, but there are only {len(piece.vertices)}"
            )
        yield piece, transform


def _parse(path: Path, source: Source | None) -> Any:
    import trimesh

    kind = path.suffix.lower()[1:]
    if f".{kind}" not in MESH_SUFFIXES:
        cure = f"use one of {', '.join(sorted(MESH_SUFFIXES))}"
        raise InputError(f"{path}: not a kind of mesh file that can be read here; {cure}")
    try:
        with warnings.catch_warnings(action="ignore"):
            # No other file is to be opened, such as a material's or a texture's.
            data, others = source or (io.BytesIO(mesh_bytes(path)), {})
            return trimesh.load_scene(data, kind, others, process=False, skip_materials=not others)
    except (InputError, MemoryError, PermissionError):
        raise
    except ImportError as error:
        cure = "run pip install '.[meshes]' in your clone of stripescan"
        raise InputError(f"{path}: {error}; to read .{kind}, {cure}") from None
    except IndexError as error:
        cause = "a face uses a vertex that is not there, or the file is truncated"
        raise InputError(f"{path}: {cause} ({error})") from None
    except Exception as error:  # trimesh's parsers raise whatever they trip over
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(f"{path}: the mesh is truncated or damaged ({cause})") from None


def _check_complete(path: Path, piece: Any) -> None:
    """trimesh takes what there is of a short PLY file, if it is text."""
    for name, element in piece.metadata.get("_ply_raw", {}).items():
        data = element.get("data", ())
        found = min(map(len, data.values()), default=0) if isinstance(data, dict) else len(data)
        if found < element["length"]:
            raise InputError(
                f"{path}: the mesh is truncated: it declares {element['length']} "
                f"of {name}, but holds {found}"
            )
