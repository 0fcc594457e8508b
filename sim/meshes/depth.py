"""Surfaces triangulated from depth frames."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.caching import memoized
from ...core.errors import InputError
from ...core.io.depth import SUFFIXES, read_depth
from ...core.io.files import modified
from ...core.jit.kernels import kernel
from ...core.labels import NOT_A_PERSON, POSTURES, Part
from ...scenes.depth_frames import back_project, metres, principal_point
from ...scenes.schema.subjects.sources import DepthSettings
from ...scenes.schema.subjects.subject import PERSON_SIZE
from ..assets import digest, files_in, load_cached, name_of
from .mesh import Material, Mesh

_LABELS = POSTURES + NOT_A_PERSON
_CLIFF = 8  # pixel widths: a larger step in depth between neighbours is an edge, not a slope
_NOISE = 0.02  # of the depth: a smaller step is never an edge
_STRAY = 0.001  # the share of points that may be specks below the floor


@dataclass(frozen=True)
class DepthRecording:
    """The files of one still or one clip."""

    paths: tuple[Path, ...]
    label: str | None
    action: str | None


@dataclass(frozen=True, eq=False)
class DepthClip:
    """Depth frames, each cut down to the box that holds its subject."""

    frames: list[FloatArray]
    """In metres, with 0 where there is no subject."""
    corners: list[tuple[float, float]]
    """Each frame's first column and row, from the principal point."""
    origin: FloatArray
    """The spot of floor under the subject in the first frame, from the camera."""
    identity: str

    def surface(self, frame: int, camera: DepthSettings) -> Mesh:
        """One frame as triangles, with the subject over the origin and the camera towards -Y."""
        depth = self.frames[frame]
        faces = depth_faces(depth, camera.focal)
        points = _points(depth, self.corners[frame], camera) - self.origin
        return Mesh.uniform(points, faces, Part.SUBJECT, Material.SKIN)


def recording_in_turn(path: Path, number: int) -> DepthRecording:
    """The file at `path`, or one of those in the folder. After the last comes the first again.

    A folder within it that is named for a posture gives its label. In any other, the name is the
    action, and the PNG files are the frames of one clip.
    """
    recordings = _recordings(path, modified(path))
    return recordings[number % len(recordings)]


def open_depth(recording: DepthRecording, camera: DepthSettings) -> DepthClip:
    """A recording's frames."""
    return load_cached(_load, recording.paths[0], recording.paths, camera)


@memoized(16)
def _recordings(path: Path, _: object) -> list[DepthRecording]:
    if path.is_file():
        return [DepthRecording((path,), None, None)]
    clips: dict[Path, list[Path]] = {}
    for file in files_in(path, SUFFIXES):
        is_frame = file.suffix.lower() == ".png" and name_of(file, path) not in _LABELS
        clips.setdefault(file.parent if is_frame else file, []).append(file)
    if not clips:
        raise InputError(f"{path}: the folder holds no depth frames (.png, .npy or .mat)")
    names = (
        path.name if clip == path else name_of(files[0], path) for clip, files in clips.items()
    )
    return [
        DepthRecording(tuple(files), *((name, None) if name in _LABELS else (None, name)))
        for name, files in zip(names, clips.values(), strict=True)
    ]


def _load(first: Path, paths: tuple[Path, ...], camera: DepthSettings) -> DepthClip:
    frames, corners, floors, origin = [], [], [], None
    for raw in (frame for path in paths for frame in read_depth(path)):
        depth = metres(raw, camera)
        seen = (depth >= camera.near) & (depth <= camera.far)
        rows, columns = (np.flatnonzero(seen.any(axis=axis)) for axis in (1, 0))
        box = (
            np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] if len(rows) else np.s_[:0]
        )
        u, v = principal_point(raw, camera)
        frames.append(np.ascontiguousarray(np.where(seen[box], depth[box], np.float32(0))))
        corners.append((columns[0] - u, rows[0] - v) if len(rows) else (0, 0))
        if len(rows):
            points = _points(frames[-1], corners[-1], camera)
            floors.append(np.quantile(points[:, 2], _STRAY))
            origin = _middle(points, first, camera) if origin is None else origin
    if origin is None:
        raise InputError(
            f"{first}: no depth lies from {camera.near:g} to {camera.far:g} m; "
            f'check subject.depth.units (now "{camera.units}"), near and far'
        )
    origin[2] = np.quantile(floors, 0.25)  # feet leave the floor, but do not go through it
    return DepthClip(frames, corners, origin, f"depth-{digest(*frames)}")


def _middle(points: FloatArray, path: Path, camera: DepthSettings) -> FloatArray:
    low, middle, high = np.quantile(points, (0.01, 0.5, 0.99), axis=0)
    least, most = PERSON_SIZE
    if not least <= (high - low).max() <= most:
        raise InputError(
            f"{path}: what it shows is {(high - low).max():.3g} m at its longest, but a subject "
            f"must be {least} to {most:g} m; check subject.depth.focal and units "
            f'(now "{camera.units}"), and cut off the background with near and far'
        )
    return middle


def _points(depth: FloatArray, corner: tuple[float, float], camera: DepthSettings) -> FloatArray:
    """The pixels that have depth, row by row, as points (N, 3) from a camera that faces +Y."""
    right, ahead, up = back_project(depth, corner, camera)
    c, s = math.cos(math.radians(camera.tilt)), math.sin(math.radians(camera.tilt))
    return np.column_stack([right, c * ahead - s * up, s * ahead + c * up])


def depth_faces(depth: FloatArray, focal: float) -> IntArray:
    """Triangles between the pixels that have depth, which are numbered row by row."""
    return _faces(depth, max(_CLIFF / focal, _NOISE))


@kernel
def _faces(depth: FloatArray, cliff: float) -> IntArray:
    """Two triangles for each square of pixels, less those across a step of over `cliff` × depth."""
    numbers = np.cumsum(depth.ravel() > 0).reshape(depth.shape) - 1
    faces, count = np.empty((2 * depth.size, 3), np.int32), 0
    for v in range(depth.shape[0] - 1):
        for u in range(depth.shape[1] - 1):
            for half in range(2):
                a, b, c = depth[v + half, u + half], depth[v + 1, u], depth[v, u + 1]
                nearest = min(a, b, c)
                if nearest > 0 and max(a, b, c) - nearest < cliff * nearest:
                    faces[count, 0] = numbers[v + half, u + half]
                    faces[count, 1 + half] = numbers[v + 1, u]
                    faces[count, 2 - half] = numbers[v, u + 1]
                    count += 1
    return faces[:count]
