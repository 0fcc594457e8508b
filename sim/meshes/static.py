"""Static meshes as subjects."""

from pathlib import Path

from ...core.caching import memoized
from ...core.errors import InputError
from ...core.io.files import modified
from ...scenes.schema.subjects.subject import PERSON_SIZE, SubjectSettings
from ..assets import digest, files_in, load_cached
from .loading import MESH_SUFFIXES, load_subject_mesh
from .mesh import Mesh


def stored_mesh(path: Path, subject: SubjectSettings) -> tuple[Mesh, str]:
    """A file's mesh, and an identity that follows from its content."""
    size = subject.size or PERSON_SIZE
    return load_cached(_load, path, subject.units, subject.up, size, subject.mesh_origin)


def mesh_in_turn(folder: Path, number: int) -> Path:
    """One of the files `folder/<label>/<mesh>`. After the last comes the first again."""
    paths = _labelled(folder, modified(folder))
    return paths[number % len(paths)]


def _load(
    path: Path, units: str, up: str, size: tuple[float, float], origin: str
) -> tuple[Mesh, str]:
    mesh = load_subject_mesh(path, units, up, size, origin)
    return mesh, f"mesh-{digest(mesh.vertices, mesh.faces)}"


@memoized(16)
def _labelled(folder: Path, _: object) -> list[Path]:
    paths = [path for path in files_in(folder, MESH_SUFFIXES) if path.parent != folder]
    if not paths:
        raise InputError(f"{folder}: no meshes; each goes in its label's folder: sitting/a.ply")
    return paths
