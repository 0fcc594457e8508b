"""What the 3-D view shows of an observation."""

from contextlib import suppress

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.labels import BONES
from ...core.rig import Rig
from ..assessment.quality import NEAR_PX, centre_errors
from ..captures.point_clouds import points_of
from ..preview.moving import head_shapes, shot_parts
from ..preview.parts import LEGEND, scan_parts
from ..preview.shapes import Lines, Parts, Surface, box_round
from .analysis import Analysis, Observation

SKELETON = (0, 190, 70)
_ROUND_JOINTS = np.array([[-0.25], [0.25]])  # metres from a skeleton to its body's bounds


def scenery(observation: Observation, analysis: Analysis) -> Parts:
    """The rig, the stripes that its camera finds, the skeletons, and whatever was simulated."""
    parts, shot = _parts(observation, analysis), observation.shot
    absent = ["stripes"] * (not analysis.sees_light)
    absent += ["sheets", "rays"] * bool(shot and not shot.settings.laser.power_mw)
    shapes = {name: each for name, each in parts.shapes.items() if name not in absent}
    if observation.is_of_shape:
        return _close_to(parts._replace(shapes=shapes), observation.capture.rig)
    shapes.pop("sheets", None)  # seen through, they would cut bands out of translucent bodies
    for name, _ in LEGEND.values():  # translucent, so that a skeleton shows within
        if isinstance(body := shapes.get(name), Surface):
            shapes[name] = body._replace(opacity=0.42)
    bones, subject = bones_of(analysis), parts.subject
    if len(bones) and not shot:
        subject = box_round(bones.reshape(-1, 3)) + _ROUND_JOINTS
    return Parts(shapes | {"skeletons": Lines(bones, SKELETON, 4)}, parts.box, subject)


def bones_of(analysis: Analysis) -> FloatArray:
    """The ends (N, 2, 3) of the bones of everyone who was found."""
    people = analysis.result.people if analysis.result else ()
    return np.reshape([each.skeleton[np.array(BONES)] for each in people], (-1, 2, 3))


def _parts(observation: Observation, analysis: Analysis) -> Parts:
    rig, shot, reading = observation.capture.rig, observation.shot, analysis.reading
    if not reading:
        return shot_parts(shot) if shot else _heads(rig)
    if shot:
        truth, meshes = shot.truth, [mesh for each in shot.subjects for mesh in each.meshes]
        found = np.abs(centre_errors(reading, truth.line, truth.pixels)[0]) <= NEAR_PX
        return scan_parts(rig, truth.points[found], truth.line[found], shot.setup.plan, meshes)
    with suppress(InputError):  # lines that share one exposure have no numbers to triangulate by
        cloud = points_of(reading)
        position = analysis.result and analysis.result.position
        return scan_parts(rig, cloud.points, cloud.line, position=position)
    return scan_parts(rig, np.empty((0, 3)), np.empty(0, int))


def _close_to(parts: Parts, rig: Rig) -> Parts:
    """With no subject, as on a bench, the view is of the stripe and the heads."""
    stripes = parts.shapes.get("stripes")
    if parts.subject is not None or not isinstance(stripes, Lines):
        return parts
    points = stripes.ends.reshape(-1, 3)
    box = box_round(np.concatenate([points, [rig.camera.position], rig.origins]))
    return Parts(parts.shapes, box, box_round(points) if len(points) else None)


def _heads(rig: Rig) -> Parts:
    target = np.array(rig.stage.origin if rig.stage else (0, 0, 0), float)
    places = [target, *(camera.position for camera in rig.cameras), *rig.origins]
    return Parts(head_shapes(rig, target), box_round(np.array(places)), None)
