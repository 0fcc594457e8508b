"""How a rig's stripes lie in its frames, and how strongly they respond to depth."""

import numpy as np

from ..core.arrays import FloatArray, IntArray
from ..core.errors import InputError
from ..core.rig import Rig


def parallax(rig: Rig) -> float:
    """The pixels by which a stripe moves down or right as inverse depth grows by 1 per metre."""
    camera, across = rig.camera, 0 if rig.vertical else 1
    terms = zip(rig.sheets[0].origin, camera.position, camera.rotation[across], strict=True)
    baseline = sum((laser - eye) * share for laser, eye, share in terms)
    if abs(baseline) < 1e-4:
        raise InputError("the rig's laser is in line with its camera, so the stripes show no depth")
    return camera.focal[across] * baseline


def as_pixels(rig: Rig, columns: IntArray, centres: FloatArray) -> FloatArray:
    """The u and v (N, 2) of stripe centres, whichever way the stripes run."""
    return np.column_stack((centres, columns) if rig.vertical else (columns, centres)).astype(float)
