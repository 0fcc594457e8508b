"""Simulated scenes as layers of linear light, from which training frames are composed."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ....core.arrays import FloatArray
from ....core.io.atomic import replacing
from ....core.progress import Progress, counted
from ....scenes.scene import Scene, load_scene
from ....sim import pipeline
from ....sim.shot import Shot

SEED = 2_000_000_001  # far from any seed that a user tests with
CROSSED = 0.08  # the share of single lines that get a second, at right angles
NEIGHBOURS = 7  # centres from which a stripe's direction is judged
_BRIGHTEST = 6e4  # that half precision holds

# A stripe starts thin and smooth, as it is thickened and speckled anew for every frame.
_THIN = {"laser.speckle": 0, "laser.slices": 1, "lens.blur_px": {"uniform": [0.1, 0.6]}}
_SINGLE = _THIN | {
    "camera.size": [320, 240],
    "laser.lines": {"choice": [1, 1, 1, 1, 1, 1, 2]},
    "laser.tilt": [{"uniform": [-2, 14]}, {"uniform": [-14, -3]}],
    "laser.waist_mm": {"log_uniform": [0.2, 5]},
}
_MANY = _SINGLE | {
    "laser.lines": {"choice": [2, 3, 5, 7, 11, 15, 19]},
    "laser.tilt": [{"uniform": [12, 25]}, {"uniform": [-25, -12]}],
    "laser.waist_mm": {"log_uniform": [0.2, 2.5]},
    "surface.second_bounce": False,
}
_LARGE = _SINGLE | {"camera.size": [512, 384], "look.shadow_px": 5, "surface.second_bounce": False}
_GLOSSY = {
    "colour": {"uniform": [0.15, 0.9]},
    "metalness": {"choice": [0, 0.3, 0.6, 0.75, 0.85, 0.95]},
    "roughness": {"log_uniform": [0.03, 0.35]},
}
_SHINY = _SINGLE | {"laser.lines": 1, "room.bench.things": {"choice": [1, 2, 3, 5]}}
_ROOMS = _THIN | {
    "group": 1,
    "camera.size": [448, 336],
    "camera.fov": {"uniform": [55, 95]},
    "look.shadow_px": 5,
    "laser.mechanism": "projector",
    "laser.wavelength_nm": 650,
    "laser.lines": {"choice": [1, 1, 1, 2, 12, 26]},
    "laser.tilt": [{"uniform": [-5, 20]}, {"uniform": [-33, -20]}],
    "subject.sway": 0,
}
_BARE = _ROOMS | {
    "look.textures": False,
    "camera.size": [512, 384],
    "camera.fov": {"uniform": [40, 70]},
    "laser.lines": {"choice": [1, 1, 1, 1, 1, 2, 12]},
    "laser.tilt": [{"uniform": [-32, -4]}, {"uniform": [-36, -33]}],
    "subject.distance": {"uniform": [1.8, 3.5]},
}
MIXTURE = (
    *[("workbench", _SINGLE)] * 6,
    *[("workbench", _LARGE)] * 2,
    ("workbench", _MANY),
    ("home", _ROOMS),
    *(
        ("workbench", _SHINY | {f"surface.material.{name}": _GLOSSY for name in names})
        for names in (["floor"], ["things"], ["floor", "things"])
    ),
    *[("reference", _BARE)] * 2,
)


class Layers(NamedTuple):
    """One scene's light, in half precision."""

    ambient: FloatArray
    """(H, W, 3)."""
    direct: FloatArray
    """(H, W): the laser's first bounce, in which a usual stripe is about 1."""
    indirect: FloatArray
    centres: FloatArray
    """(N, 3): u, v and the angle from the rows, about a pixel apart along each stripe."""


def fill_bank(folder: Path, count: int, progress: Progress) -> list[Layers]:
    """So many scenes, which are kept in `folder`. Those that are there already are used."""
    folder.mkdir(parents=True, exist_ok=True)
    scenes, bank = [load_scene(*each) for each in MIXTURE], []
    for index in counted(range(count), count, "Drawing scenes", progress):
        if not (path := folder / f"scene-{index:05}.npz").exists():
            arrays: dict[str, Any] = draw(scenes[index % len(scenes)], index)._asdict()
            with replacing(path) as draft:
                np.savez(draft, **arrays)
        with np.load(path) as stored:
            bank.append(Layers(**stored))
    return bank


def draw(scene: Scene, index: int) -> Layers:
    settings = scene.draw(SEED, index)
    shots = [Shot(settings, SEED, index, scene=scene)]
    if settings.room.bench and settings.laser.lines == 1 and index * 0.618034 % 1 < CROSSED:
        laser = settings.laser.model_copy(update={"roll": settings.laser.roll - 90})
        shots.append(Shot(settings.model_copy(update={"laser": laser}), SEED, index))
    lights = [shot.laser_light() for shot in shots]
    direct = np.sum([each.direct[0] for each in lights], axis=0)
    indirect = np.sum([each.indirect[0] for each in lights], axis=0)
    centres = np.concatenate([_centres(shot) for shot in shots])
    u, v = np.rint(centres[:, :2]).clip(0, np.subtract(direct.shape[::-1], 1)).astype(int).T
    usual = max(np.quantile(direct[v, u], 0.7) if len(u) else 0, 1e-4 * direct.max(), 1e-20)
    images = shots[0].room_light(), direct / usual, indirect / usual
    ambient, direct, indirect = (each.clip(0, _BRIGHTEST).astype(np.float16) for each in images)
    return Layers(ambient, direct, indirect, centres)


def _centres(shot: Shot) -> FloatArray:
    """From the lit pieces, as truth has only one centre in a column, however steep the stripe."""
    setup, (width, height) = shot.setup, shot.rig.camera.size
    sheets = pipeline.illuminate(setup).sheets
    pieces = pipeline.traced_on(setup.room, setup.view, sheets, shot.instants[0]).pieces
    seen = (np.arange(pieces["u"].shape[1]) < pieces["count"][:, None]) & (pieces["seen"] > 0)
    u, v, tall = (pieces[field][seen][:, None] for field in ("u", "v", "height"))
    u, v = np.broadcast_arrays(u, v + tall * (-0.25, 0.25))
    pixels = np.column_stack([u.ravel(), v.ravel()])[:, :: -1 if shot.rig.vertical else 1]
    pixels = pixels[((pixels > -0.5) & (pixels < (width - 0.5, height - 0.5))).all(axis=1)]
    pixels = pixels[np.unique(np.rint(pixels / 0.8) @ (1, 4096), return_index=True)[1]]
    if len(pixels) < NEIGHBOURS:
        return np.empty((0, 3))
    near = pixels[KDTree(pixels).query(pixels, NEIGHBOURS)[1]] @ (1, 1j)
    spread = ((near - near.mean(axis=1, keepdims=True)) ** 2).sum(axis=1)
    return np.column_stack([pixels, np.angle(spread) / 2])
