"""All the cameras, lasers and poses of a capture as one point cloud."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ...core.capture import Capture
from ...core.errors import InputError
from ...core.progress import Progress, silent
from ...core.rig import Rig
from ...core.stage import MotionStage
from ..captures.point_clouds import PointCloud
from .colours import colours_of
from .glow import doubtful, on_surface
from .normals import normals_of, spacing_of
from .numbering import number
from .profiles import UNNUMBERED, Profiles, read_profiles
from .sightlines import eyes_of, to_subject, world_points
from .subject import in_reach, in_room, in_specks, on_support

_DENSE = 0.05  # of the cloud's size: with profiles further apart, none bears another out


class MergedScan(NamedTuple):
    """Every true point of a capture, and which of them are the subject's."""

    cloud: PointCloud
    profiles: Profiles
    """The centre that each point came from."""
    is_subject: BoolArray

    @property
    def subject(self) -> PointCloud:
        if not self.is_subject.any():
            raise InputError(
                "no stripe lies on a subject; if there is one, check the rig's stage.origin "
                "and stage.radius"
            )
        return self.cloud.where(self.is_subject)


def merge(
    capture: Capture, *, everything: bool = False, colour: bool = True, progress: Progress = silent
) -> PointCloud:
    """A capture's points, with normals, and with colour if the frames have any.

    With a stage they are in the subject's frame. Unless `everything` is asked for, the table, the
    belt or the floor is then left out, and so is the room.
    """
    scan = merge_profiles(capture, read_profiles(capture, progress=progress))
    cloud = scan.cloud if everything else scan.subject
    return cloud._replace(colours=colours_of(capture, cloud, progress)) if colour else cloud


def merge_profiles(capture: Capture, profiles: Profiles) -> MergedScan:
    """Number, triangulate and sort out some of a capture's centres."""
    rig = capture.rig
    if not len(profiles.frame):
        raise InputError("no frame shows a stripe")
    profiles = profiles._replace(line=number(capture, profiles))
    profiles = profiles.where(profiles.line != UNNUMBERED)
    if not len(profiles.frame):
        raise InputError("its lines share one exposure, and nothing tells which stripe is which")
    world = world_points(capture, profiles, profiles.line)
    profiles, world = profiles.where(found := np.isfinite(world[:, 0])), world[found]
    if not len(world):
        raise InputError("no stripe's ray meets its sheet of light; check the rig")
    points, eyes = to_subject(capture, world, profiles.frame), eyes_of(capture, profiles.frame)
    cloud = PointCloud(points, profiles.intensity, profiles.line, profiles.frame, profiles.camera)
    is_subject = in_reach(rig, points, eyes)
    near = np.flatnonzero(is_subject) if is_subject.any() else np.arange(len(points))
    spacing = spacing_of(cloud.where(near))
    normals, is_true = _without_glow(rig, profiles, points, eyes, spacing)
    if rig.stage and (own := is_subject & is_true).any():
        distance = float(np.median(np.linalg.norm((points - eyes)[own], axis=1)))
        is_subject[own] = ~on_support(rig, points[own], normals[own], distance)
        own &= is_subject
        is_subject[own] = ~in_room(rig, profiles.where(own), world[own], points[own], spacing)
        if (own := own & is_subject).any():
            is_subject[own] = ~in_specks(points[own], profiles.frame[own], spacing)
    cloud = cloud._replace(normals=normals.astype(np.float32))
    return MergedScan(cloud.where(is_true), profiles.where(is_true), is_subject[is_true])


def _without_glow(
    rig: Rig, profiles: Profiles, points: FloatArray, eyes: FloatArray, spacing: float
) -> tuple[FloatArray, BoolArray]:
    """The points' normals, and which points are true."""
    normals, is_true = normals_of(points, eyes, profiles, spacing), np.ones(len(points), bool)
    size = np.linalg.norm(np.ptp(np.quantile(points[::16], [0.02, 0.98], axis=0), axis=0))
    if rig.stage and spacing < _DENSE * size:
        doubted = doubtful(profiles, max(rig.camera.size))
        if 0 < doubted.mean() < 0.5:
            trusted = points[~doubted], normals[~doubted]
            is_true[doubted] = on_surface(points[doubted], *trusted, spacing)
    return normals, is_true


def travelling(capture: Capture, travel: Sequence[float]) -> Capture:
    """A still rig's capture of a subject that moves by `travel` from each frame to the next."""
    if capture.rig.stage:
        raise InputError("its rig has a stage, which gives the travel already")
    x, y, z = np.divide(travel, step := float(np.linalg.norm(travel)))
    rig = Rig.model_validate(
        dict(capture.rig) | {"stage": MotionStage(kind="linear", axis=(x, y, z))}
    )
    return replace(capture, rig=rig, poses=tuple(step * np.arange(len(capture.lines))), empty=None)
