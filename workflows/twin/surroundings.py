"""What the stripe shows besides the subject, and where the laser stands within its sheet."""

from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.capture import Capture
from ...core.rig import Rig, Sheet
from ...core.triangulation import triangulate
from ...sim.tracing.secondary.proximity import SurfaceIndex
from ...sim.tracing.secondary.rays import cast_rays
from ..reconstruction.merging import MergedScan
from ..reconstruction.meshing import TriangleSurface
from ..reconstruction.normals import unit
from ..reconstruction.profiles import Profiles
from ..reconstruction.sightlines import to_subject
from ..reconstruction.subject import is_still

_SELDOM = 0.04  # of the frames: a row that is lit less often has nothing of the room's
_SMOOTHING = 5  # rows
_JUMP = 6  # pixels across, from one row to the next
_HALF_WIDTH = 0.006  # of a ribbon, as a share of its distance
_SHADOW_FRAMES, _SHADOW_POINTS = 24, 150
# The places that are tried for a laser: sideways and backwards, as shares of its distance.
_SIDEWAYS, _BACKWARDS = np.linspace(-0.4, 0.4, 17), (-0.2, 0, 0.3)
_WORTH_MOVING = 0.8  # the share of wrong shadows that must not be left


class StillStripe(NamedTuple):
    """An unbroken length of stripe on something that the stage does not carry past the heads."""

    camera: int
    line: int
    along: IntArray
    across: FloatArray
    points: FloatArray
    """In the rig's world."""

    def faces(self) -> Iterator["StillStripe"]:
        """Its lengths between corners, each of which may be of another material."""
        path = np.column_stack([self.along, self.across]).astype(np.float32)
        corners = self.along.searchsorted(cv2.approxPolyDP(path, _JUMP, False)[:, 0, 0])
        for first, last in pairwise(corners):
            yield self._make((*self[:2], *(each[first : last + 1] for each in self[2:])))

    def holds(self, profiles: Profiles) -> BoolArray:
        """Which centres lie on it."""
        is_own = (profiles.camera == self.camera) & (profiles.line == self.line)
        across = np.interp(profiles.along, self.along, self.across, np.nan, np.nan)
        return is_own & (np.abs(profiles.across - across) < 2 * _JUMP)


def still_stripes(rig: Rig, scan: MergedScan) -> Iterator[StillStripe]:
    """The median stripe on the support and on the room, for each camera and line."""
    every = scan.profiles
    for camera, line in np.unique(np.column_stack([every.camera, every.line]), axis=0).tolist():
        own = (every.camera == camera) & (every.line == line)
        found = every.where(own & ~scan.is_subject)
        # Rows that the subject mostly shades count too, if they go on from those that keep still.
        rows, counts = np.unique(found.along, return_counts=True)
        rows = rows[counts >= max(_SELDOM * len(np.unique(every.frame[own])), 2)]
        if not len(rows):
            continue
        across = np.asarray(ndimage.median(found.across, found.along, rows))
        is_sure = np.isin(rows, found.along[is_still(rig, found)])
        breaks = (np.diff(rows) > _SMOOTHING) | (np.abs(np.diff(across)) > _JUMP * np.diff(rows))
        for run in np.split(np.arange(len(rows)), np.flatnonzero(breaks) + 1):
            if len(run) > _SMOOTHING and is_sure[run].any():
                yield _smoothed(rig, camera, line, rows[run], across[run])


def _smoothed(rig: Rig, camera: int, line: int, rows: IntArray, across: FloatArray) -> StillStripe:
    along, more = np.arange(rows[0], rows[-1] + 1), 4 * _SMOOTHING
    extended = np.pad(np.interp(along, rows, across), more, "reflect", reflect_type="odd")
    across = ndimage.gaussian_filter1d(extended, _SMOOTHING / 2)[more:-more]
    pixels = np.column_stack([across, along])[:, :: 1 if rig.head(camera, [line]).vertical else -1]
    points = triangulate(rig, line, pixels, camera)
    found = np.isfinite(points[:, 0])
    return StillStripe(camera, line, along[found], across[found], points[found])


def ribbons(capture: Capture, rig: Rig, stripes: list[StillStripe]) -> TriangleSurface:
    """Narrow strips under still stripes. Only their middles are known, so they face the heads."""
    vertices, faces, stage = [], [], rig.stage
    assert stage and capture.poses
    for camera, line, _, _, points in stripes:
        points = points[np.unique(np.r_[0 : len(points) : 3, len(points) - 1])]
        tangents = unit(np.gradient(points, axis=0))
        rays = [place - points for place in (rig.cameras[camera].position, rig.origins[line])]
        sideways = unit(np.add(*(unit(np.cross(tangents, ray)) for ray in rays)))
        sideways *= _HALF_WIDTH * np.linalg.norm(rays[0], axis=1)[:, None]
        edges = [points - sideways, points + sideways]
        if stage.carries == "heads":  # the room then passes by, as the subject does
            ends = min(capture.poses), max(capture.poses)
            edges = [
                stage.to_subject(points, end) for end in ends + np.ptp(ends) * np.r_[-1, 1] / 9
            ]
        first = sum(map(len, vertices)) + 2 * np.arange(len(points) - 1)[:, None]
        faces += [first + np.array(corners) for corners in ((0, 1, 2), (2, 1, 3))]
        vertices.append(np.stack(edges, axis=1).reshape(-1, 3))
    return TriangleSurface(np.concatenate(vertices), np.concatenate(faces).astype(np.int32))


def with_lasers_placed(
    capture: Capture, scan: MergedScan, subject: TriangleSurface, stripes: list[StillStripe]
) -> Rig:
    """The rig with each laser where it best explains the shadows.

    A calibration gives a sheet's plane, but seldom where in it the light starts.
    """
    rig, index, sheets = capture.rig, SurfaceIndex(subject.vertices, subject.faces), []
    for line, sheet in enumerate(rig.sheets):
        own = [stripe for stripe in stripes if stripe.line == line]
        seen = np.flatnonzero(scan.is_subject & (scan.cloud.line == line))
        if not len(seen) or sheet.cone or sum(s.laser == sheet.laser for s in rig.sheets) > 1:
            sheets.append(sheet)
            continue
        assert rig.stage and capture.poses
        lit = scan.cloud.where(seen[:: len(seen) // (_SHADOW_FRAMES * _SHADOW_POINTS) + 1])
        world = rig.stage.to_world(lit.points, np.take(capture.poses, lit.frame))
        tests = [(world, lit.frame, np.ones(len(world), bool))]
        tests += [_shadow_tests(capture, scan.profiles, index, stripe) for stripe in own]
        origin = _best_origin(capture, index, line, *map(np.concatenate, zip(*tests, strict=True)))
        sheets.append(_covering(sheet, origin, np.vstack([world, *(s.points for s in own)])))
    return Rig.model_validate(dict(rig) | {"sheets": tuple(sheets)})


def _shadow_tests(
    capture: Capture, profiles: Profiles, index: SurfaceIndex, stripe: StillStripe
) -> tuple[FloatArray, IntArray, BoolArray]:
    """Points of a still stripe that are in view in some frames, those frames, and which are lit."""
    own = profiles.where((profiles.camera == stripe.camera) & (profiles.line == stripe.line))
    frames = np.unique(own.frame)
    rows = np.arange(0, len(stripe.along), len(stripe.along) // _SHADOW_POINTS + 1)
    frame, row = (
        each.ravel() for each in np.meshgrid(frames[:: len(frames) // _SHADOW_FRAMES + 1], rows)
    )
    is_lit = np.isin(
        own._replace(frame=frame, along=stripe.along[row]).row, own.row[stripe.holds(own)]
    )
    points, eye = stripe.points[row], np.array(capture.rig.cameras[stripe.camera].position)
    in_view = ~_is_hidden(capture, index, points, frame, eye)
    return points[in_view], frame[in_view], is_lit[in_view]


def _is_hidden(
    capture: Capture, index: SurfaceIndex, points: FloatArray, frame: IntArray, place: FloatArray
) -> BoolArray:
    """Whether the subject comes between points of the world and a `place`, in some frames."""
    starts, ends = (to_subject(capture, each, frame) for each in (place + 0 * points, points))
    return cast_rays(index.tree, starts - index.middle, ends - starts)[1] < 0.99


def _best_origin(
    capture: Capture,
    index: SurfaceIndex,
    line: int,
    points: FloatArray,
    frame: IntArray,
    is_lit: BoolArray,
) -> FloatArray:
    given, (side, _, ahead) = capture.rig.origins[line], capture.rig.axes[line]
    distance = np.median(np.linalg.norm(points - given, axis=1))

    def mistakes(place: FloatArray) -> float:
        return float(np.mean(_is_hidden(capture, index, points, frame, place) == is_lit))

    places = [given + distance * (s * side - b * ahead) for s, b in product(_SIDEWAYS, _BACKWARDS)]
    best = min(places, key=mistakes)
    best = min((best + distance * s * side for s in np.linspace(-0.04, 0.04, 9)), key=mistakes)
    return best if mistakes(best) < _WORTH_MOVING * mistakes(given) - 0.002 else given


def _covering(sheet: Sheet, origin: FloatArray, points: FloatArray) -> Sheet:
    """The sheet from another origin, with a fan that still reaches all that it was seen to."""
    if np.array_equal(origin, sheet.origin):
        return sheet
    cosines = unit(points - origin) @ sheet.forward / np.linalg.norm(sheet.forward)
    fan = np.clip(2.1 * np.degrees(np.arccos(cosines.min().clip(-1, 1))), sheet.fan, 170)
    return Sheet.model_validate(dict(sheet) | {"origin": tuple(origin.tolist()), "fan": float(fan)})
