"""Where the centres and the cameras are, in the subject's frame."""

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.capture import Capture
from ...core.triangulation import triangulate
from .profiles import Profiles


def world_points(capture: Capture, profiles: Profiles, line: IntArray | int) -> FloatArray:
    """The centres in the rig's world, if they lie on these lines."""
    points, lines = np.empty((len(profiles.frame), 3)), np.broadcast_to(line, profiles.frame.shape)
    for camera in np.unique(profiles.camera).tolist():
        own = profiles.camera == camera
        points[own] = triangulate(capture.rig, lines[own], profiles.pixels[own], camera)
    return points


def to_subject(capture: Capture, points: FloatArray, frame: IntArray) -> FloatArray:
    """Points of the world, each at the time of its `frame`, in the subject's frame."""
    stage, poses = capture.rig.stage, capture.poses
    return stage.to_subject(points, np.take(poses, frame)) if stage and poses else points


def eyes_of(capture: Capture, frame: IntArray) -> FloatArray:
    """The camera's place (N, 3) in the subject's frame, for each `frame`."""
    every = np.arange(len(capture.lines))
    places = np.array([camera.position for camera in capture.rig.cameras], float)
    return to_subject(capture, places.take(capture.cameras or 0 * every, axis=0), every)[frame]
