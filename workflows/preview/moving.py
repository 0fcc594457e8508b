"""The 3-D parts of any simulated scan, also by a rig with a stage or several heads."""

import numpy as np

from ...core.arrays import FloatArray
from ...core.rig import Rig
from ...sim.moving.coverage import SurfacePoints, sight_of
from ...sim.moving.mechanics import transformed
from ...sim.moving.shot import MovingShot
from ...sim.shot import Shot
from . import parts
from .shapes import Lines, Parts, Surface, box_round

_STEPS = 40  # whose stripes are drawn
_PAST = 1.15  # how far rays go, as a multiple of the distance to the subject's middle
_DEVICE = 0.6  # of that distance, for a scale of 1
_ARC = np.linspace(0, 1, 49)


def shot_parts(shot: Shot) -> Parts:
    """A moving scan is drawn in the subject's frame, with the heads where they are halfway."""
    if not isinstance(shot, MovingShot):
        truth, room = shot.truth, shot.setup.plan
        return parts.scan_parts(shot.rig, truth.points, truth.line, room, shot.subject.meshes)
    rig, stage, poses = shot.rig, shot.rig.stage, shot.schedule.poses or (0,)
    meshes = [mesh for subject in shot.subjects for mesh in subject.meshes]
    focus = box_round(np.concatenate([mesh.vertices for mesh in meshes])) if meshes else None
    placed = np.eye(4)
    if stage and stage.carries == "heads":
        placed = stage.matrix(-poses[len(poses) // 2])
    middle = np.array(stage.origin if stage else (0, 0, 0)) if focus is None else focus.mean(0)
    shapes = head_shapes(rig, transformed(middle[None], np.linalg.inv(placed))[0])
    shapes = {name: _moved(shape, placed) for name, shape in shapes.items()}
    if stage:
        shapes["travel"] = _travel(shot, focus)
    if meshes:
        lit, seen = sight_of(shot, SurfacePoints.middles(meshes))
        shapes = parts.coloured(meshes, parts.hidden_from(lit, seen)) | shapes
        shapes["stripes"] = _stripes(shot)
    points = [each.vertices if isinstance(each, Surface) else each.ends for each in shapes.values()]
    box = box_round(np.concatenate([each.reshape(-1, 3) for each in points]))
    box += 0.08 * np.ptp(box, axis=0).max() * np.array([[-1], [1]])
    return Parts(parts.room_shapes(shot.room, box) | shapes, box, focus)


def head_shapes(rig: Rig, target: FloatArray) -> dict[str, Surface | Lines]:
    """Every camera and laser, with their fields and sheets as far as just past `target`."""
    eyes = np.array([camera.position for camera in rig.cameras])
    ranges = np.maximum(np.linalg.norm(target - eyes, axis=1), 1e-3)
    frusta = []
    for camera, eye, distance in zip(rig.cameras, eyes, ranges, strict=True):
        frame = _reaching(eye, camera.rays(parts.border(camera)), _PAST * distance, rig)
        frusta.append(parts.frustum(eye, frame))
    origins, rays = parts.fan_rays(rig)
    lengths = _PAST * np.linalg.norm(target - origins, axis=2, keepdims=True)
    fans = np.concatenate([origins, _reaching(origins, rays, lengths, rig)], axis=1)
    shapes = parts.devices(rig, _DEVICE * float(ranges.min()))
    del shapes["stand"]  # it would reach to the floor, wherever the heads ride
    return (
        shapes | {"frustum": Lines(np.concatenate(frusta), parts.CAMERA, 1.0)} | parts.sheets(fans)
    )


def _reaching(origins: FloatArray, rays: FloatArray, length: FloatArray, rig: Rig) -> FloatArray:
    """The ends of rays, which stop early at the surface that a carried subject stands on."""
    rays = rays / np.linalg.norm(rays, axis=-1, keepdims=True) * length
    if rig.stage and rig.stage.carries == "heads":
        return origins + rays
    drop = np.maximum(origins[..., 2:] - (rig.stage.origin[2] if rig.stage else 0), 1e-9)
    return origins + rays / np.maximum(-rays[..., 2:] / drop, 1)


def _travel(shot: MovingShot, focus: FloatArray | None) -> Lines:
    """The path of a point beside the subject, from the first pose to the last, with an arrow."""
    stage, poses = shot.rig.stage, shot.schedule.poses
    assert stage and poses
    size = stage.radius or (0.1 if focus is None else float(np.ptp(focus, axis=0).max()))
    side = np.linalg.svd(stage.direction[None])[2][1]
    start = stage.origin + size * np.add(0.92 * side, (0, 0, 0.01))
    along = poses[0] + 0.95 * (poses[-1] - poses[0]) * _ARC
    path = stage.to_world(start, along if stage.carries == "subject" else -along)
    back = (path[-2] - path[-1]) / max(np.linalg.norm(path[-2] - path[-1]), 1e-12) * 0.1 * size
    wing = np.cross(back, (0, 0, 1) if abs(back[2]) < 0.05 * size else side) / 2
    barbs = [[path[-1], path[-1] + back + sign * wing] for sign in (-1, 1)]
    return Lines(np.concatenate([np.stack([path[:-1], path[1:]], axis=1), barbs]), parts.STAND, 1.5)


def _stripes(shot: MovingShot) -> Lines:
    """Those of some of the steps, on the subject."""
    steps = shot.stage_settings.steps if shot.rig.stage else 1
    chosen = np.reshape(shot.lit_frames, (steps, -1))[:: -(-steps // _STEPS)].ravel()
    ends: list[FloatArray] = [np.empty((0, 2, 3))]
    for number in chosen[:: -(-len(chosen) // (8 * _STEPS))].tolist():
        truth, camera = shot.truth.of_frame(number), shot.schedule.cameras[number]
        eye = np.array([shot.rig.cameras[camera].position])
        eye, on = transformed(eye, np.linalg.inv(shot.placement(number)))[0], truth.instance > 0
        ends.append(parts.stripe_segments(truth.points[on], truth.line[on], eye, most=60))
    return Lines(np.concatenate(ends), parts.LASER, 0.6)


def _moved(shape: Surface | Lines, matrix: FloatArray) -> Surface | Lines:
    if isinstance(shape, Surface):
        return shape._replace(vertices=transformed(shape.vertices, matrix))
    return shape._replace(ends=transformed(shape.ends.reshape(-1, 3), matrix).reshape(-1, 2, 3))
