"""Pictures of a room, drawn without OpenGL."""

from typing import Any

import cv2
import numpy as np

from ..core.arrays import IntArray
from ..core.rig import Rig
from ..scenes.geometry import build_rig
from ..scenes.schema.instrument import CameraSettings
from ..scenes.schema.settings import Settings
from .imaging.gbuffer import GBuffer, draw
from .imaging.surface import albedo
from .meshes.mesh import Mesh
from .rooms.plan import FloorPlan
from .rooms.room import floor_plan
from .shot import Shot
from .tracing.view import view_of

HEIGHT = 180


def room_portrait(settings: Settings, seed: int, index: int) -> tuple[IntArray, str]:
    """RGB views of a scan's room, from above and from its camera, and a caption for them."""
    plan, rig = floor_plan(settings, seed, index), build_rig(settings)
    views = np.hstack([_from_above(plan, settings), _shaded(plan.meshes, rig, settings)])
    return views, f"{plan.kind}, camera {rig.camera.position[2]:.1f} m up"


def camera_portrait(shot: Shot) -> IntArray:
    """An RGB view of a scan's room and subjects from its camera, in plain light."""
    meshes = (*shot.room, *(mesh for subject in shot.subjects for mesh in subject.meshes))
    return _shaded(meshes, shot.rig, shot.settings)


def _shaded(meshes: tuple[Mesh, ...], rig: Rig, settings: Settings) -> IntArray:
    """Reflectance and shading, with edges drawn wherever the depth breaks."""
    view, (width, height) = view_of(rig), rig.camera.size
    shape = 1, view.projection.height, view.projection.width
    planes = np.zeros((2, *shape), np.float32)
    layers = GBuffer(planes[0], planes[1], np.zeros(shape, np.uint8))
    draw(meshes, view, settings, (0, 0), layers)
    nearness, shading, material = (layer[0].T if view.vertical else layer[0] for layer in layers)
    grey = (albedo(settings.palette, 550.0)[material] * shading) ** 0.35
    grey[abs(cv2.Laplacian(nearness, -1)) > 0.006 * nearness] *= 0.5
    grey[nearness == 0] = 0.98
    size = round(HEIGHT * width / height), HEIGHT
    small = cv2.resize((255 * grey).clip(0, 255), size, interpolation=cv2.INTER_AREA)
    return np.dstack([small.astype(np.uint8)] * 3)


def _from_above(plan: FloorPlan, settings: Settings) -> IntArray:
    """Without the walls, and with a red dot for the rig."""
    (x, y), (dx, dy) = plan.outline.mean(axis=0), plan.outline[1] - plan.outline[0]
    side = np.linalg.norm(plan.outline - np.roll(plan.outline, 1, axis=0), axis=1).max()
    place: Any = {"position": (x, y, 4 * side), "yaw": np.degrees(np.arctan2(dy, dx)), "pitch": -90}
    rig = build_rig(Settings(camera=CameraSettings(size=(480, 480), fov=17, **place)))
    image = _shaded(plan.meshes[1:], rig, settings)
    u, v = rig.camera.project(np.zeros((1, 3)))[0] * HEIGHT / 480
    cv2.circle(image, (round(u), round(v)), 3, (226, 36, 36), -1)
    return image
