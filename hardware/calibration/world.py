"""The same rig in another frame of reference, or for frames that are turned."""

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.rig import Camera, Rig
from ...core.validation import plain


def transformed(rig: Rig, rotation: FloatArray, shift: FloatArray) -> Rig:
    """The rig in the frame where its point X is at `rotation` X + `shift`."""
    tables = rig.model_dump()
    cameras = [tables["camera"], *tables.get("other_cameras", ())]
    for table in filter(None, [*cameras, *tables["sheets"], tables.get("stage")]):
        for key in table.keys() & {"position", "origin"}:
            table[key] = rotation @ table[key] + shift
        for key in table.keys() & {"rotation", "normal", "forward", "axis"}:
            table[key] = table[key] @ rotation.T
    return Rig.model_validate(plain(tables))


def rolled(camera: Camera, quarters: int) -> Camera:
    """The camera whose frames are this one's, turned anticlockwise as by `numpy.rot90`."""
    if quarters % 4 and any(camera.tilt):
        raise InputError("OpenCV's model of a tilted sensor cannot be turned; turn the frames")
    for _ in range(quarters % 4):
        (k1, k2, p1, p2, k3), (s1, s2, s3, s4) = camera.distortion, camera.prism
        right, down, ahead = np.array(camera.rotation)
        changes = {
            "size": camera.size[::-1],
            "focal": camera.focal[::-1],
            "centre": (camera.centre[1], camera.size[0] - 1 - camera.centre[0]),
            "distortion": (k1, k2, 0 - p2, p1, k3),
            "prism": (s3, s4, 0 - s1, 0 - s2),
            "rotation": (down, 0 - right, ahead),
        }
        camera = Camera.model_validate(plain(dict(camera) | changes))
    return camera
