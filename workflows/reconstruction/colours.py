"""The colour of each point, from frames in which the laser is off or elsewhere."""

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.capture import LASER_OFF, Capture
from ...core.progress import Progress, counted
from ..captures.point_clouds import PointCloud
from .profiles import sampled
from .sightlines import eyes_of

_DARK = 6  # of 255
_CLEAR = 0.04  # of the image: how far a point must have moved from the stripe
_OBLIQUE = 0.75  # the least cosine between two views that are taken to see the same side
_MOST_SOURCES = 72  # lit frames of one camera


def colours_of(capture: Capture, cloud: PointCloud, progress: Progress) -> IntArray | None:
    """RGB (N, 3), or None if the cameras are monochrome or the room is dark.

    A point takes the laser-off frame nearest its own pose. If none sees it, it takes the darker of
    two lit frames, from before and after the stripe passed: the laser only adds light.
    """
    colours = np.full((len(cloud.points), 3), np.nan, np.float32)
    cameras = np.array(capture.cameras or [0] * len(capture.lines))
    poses = np.array(capture.poses or [0.0] * len(capture.lines))
    for camera in np.unique(cloud.camera).tolist():
        own = np.flatnonzero(cloud.camera == camera)
        first = capture.frames[cloud.frame[own[0]]]
        if first.ndim == 2:
            continue
        frames = np.flatnonzero(cameras == camera)
        is_off = np.take(capture.lines, frames) == LASER_OFF
        if is_off.any():
            nearest = _nearest(frames[is_off], poses, poses[cloud.frame[own]])
            _paint(capture, cloud, own, nearest, colours, progress)
        elif not capture.rig.stage and capture.off is not None:
            colours[own] = _looked_up(capture, cloud.points[own], frames[0], capture.off)
        own = own[np.isnan(colours[own, 0])]
        if capture.rig.stage and len(own) and _is_lit(first):
            lit = frames[~is_off][:: (~is_off).sum() // _MOST_SOURCES + 1]
            shift = _clearance(capture, cloud.where(own[:: len(own) // 500 + 1]), camera)
            shift = max(shift, 1.5 * np.ptp(poses[lit]) / len(lit))
            for way in -1, 1:
                nearest = _nearest(lit, poses, poses[cloud.frame[own]] + way * shift)
                _paint(capture, cloud, own, nearest, colours, progress)
    known = ~np.isnan(colours[:, 0])
    if known.mean() < 0.5 or np.quantile(colours[known].max(axis=1), 0.9) < _DARK:
        return None
    colours[~known] = np.median(colours[known], axis=0)
    return np.rint(colours).astype(np.uint8)


def _is_lit(image: IntArray) -> bool:
    """Whether it shows more than a stripe, and that one's glow in the laser's own channel."""
    return bool(
        np.quantile(np.median(image[::8, ::8], axis=-1), 0.97) > _DARK * _white(image) / 255
    )


def _white(image: IntArray) -> int:
    """Cameras of 10 or 12 bits fill only part of 16."""
    return 255 if image.dtype == np.uint8 else 2 ** max(int(image.max()).bit_length(), 10) - 1


def _nearest(frames: IntArray, poses: FloatArray, wanted: FloatArray) -> IntArray:
    ordered = frames[np.argsort(poses[frames])]
    return ordered[np.searchsorted((poses[ordered[1:]] + poses[ordered[:-1]]) / 2, wanted)]


def _clearance(capture: Capture, some: PointCloud, camera: int) -> float:
    """The change of pose that takes most points clear of the stripe."""
    stage, lens = capture.rig.stage, capture.rig.cameras[camera]
    assert stage and capture.poses
    poses, nudge = np.take(capture.poses, some.frame), 1e-4
    start, end = (lens.project(stage.to_world(some.points, poses + d)) for d in (0, nudge))
    speed = np.nanmedian(np.linalg.norm(end - start, axis=1)) / nudge
    shift = _CLEAR * max(lens.size) / max(float(speed), 1e-9)
    return min(shift, 25) if stage.kind == "turntable" else shift


def _paint(
    capture: Capture,
    cloud: PointCloud,
    chosen: IntArray,
    sources: IntArray,
    colours: FloatArray,
    progress: Progress,
) -> None:
    """Darken the `chosen` points' colours to those in their `sources`."""
    order = np.argsort(sources, kind="stable")
    frames, starts = np.unique(sources[order], return_index=True)
    groups = zip(frames.tolist(), np.split(chosen[order], starts[1:]), strict=True)
    for frame, own in counted(groups, len(frames), "Colouring", progress):
        image = capture.frames[frame]
        eyes = eyes_of(capture, np.r_[frame, cloud.frame[own]])
        then, now = eyes[1:] - cloud.points[own], eyes[0] - cloud.points[own]
        lengths = np.linalg.norm(then, axis=1) * np.linalg.norm(now, axis=1)
        own = own[np.vecdot(then, now) > _OBLIQUE * lengths]
        colours[own] = np.fmin(colours[own], _looked_up(capture, cloud.points[own], frame, image))


def _looked_up(capture: Capture, points: FloatArray, frame: int, image: IntArray) -> FloatArray:
    """The colours at the points' pixels in one frame, or NaN outside it."""
    _, camera, _, pose = capture.exposure(frame)
    stage, lens = capture.rig.stage, capture.rig.cameras[camera]
    pixels = lens.project(stage.to_world(points, pose or 0) if stage else points)
    inside = ((pixels > -0.5) & (pixels < np.subtract(lens.size, 0.5))).all(axis=1)
    found = np.full((len(points), 3), np.nan, np.float32)
    if inside.any():
        found[inside] = sampled(image, *pixels[inside].T[..., None])[:, 0] * 255 / _white(image)
    return found
