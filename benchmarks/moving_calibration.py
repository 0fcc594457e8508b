"""How well `calibrate` finds stages, heads and a projector, from simulated photographs.

    python benchmarks/moving_calibration.py [SCENE...]

An error is the worst over points of every line, all round the stage's travel, once one rigid motion
has taken out the choice of world. Beside it is the standard error that `calibrate` states.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from stripescan import Rig, load_scene
from stripescan.core import triangulate
from stripescan.hardware import Board
from stripescan.scenes.geometry import build_rig
from stripescan.workflows.calibration import calibrate, rehearse

PROJECTOR = {"laser.mechanism": "projector", "laser.power_mw": 600, "laser.lines": 20}
SETS = {  # the scene's changes, lux, the board, its lines and distances, and the stage's poses
    "turntable": (
        {"camera.size": [616, 820]},
        250,
        "7x5:10mm",
        (0, 1),
        (0.24, 0.36),
        (0, 120, 240),
    ),
    "conveyor": ({"camera.size": [640, 360]}, 700, "7x5:8mm", (0,), (0.3, 0.39), (0, 0.24)),
    "booth": ({}, 30, "7x5:55mm", (0, 1, 2, 3), (1.1, 1.6), (0, 2)),
    "reference": (PROJECTOR, 12, "9x6:80mm", (1, 7, 12, 18), (1.5, 3.2), (None,)),
}


def worst_error(rig: Rig, true: Rig, depths: tuple[float, float], poses: tuple) -> float:
    clouds = [], []
    for number, camera in enumerate(true.cameras):
        pixels = np.random.default_rng(0).uniform(0, camera.size, (500, 2))
        for line in true.seen_by(number):
            depth = camera.local(triangulate(true, line, pixels, number))[:, 2]
            near = pixels[(depths[0] < depth) & (depth < depths[1])]
            for cloud, each in zip(clouds, (rig, true), strict=True):
                cloud += [triangulate(each, line, near, number, pose) for pose in poses]
    found, wanted = (cloud - cloud.mean(axis=0) for cloud in map(np.concatenate, clouds))
    turned = Rotation.align_vectors(wanted, found)[0].apply(found)
    return np.linalg.norm(turned - wanted, axis=1).max()


if __name__ == "__main__":
    for name in sys.argv[1:] or SETS:
        keys, lux, board, lines, depths, poses = SETS[name]
        scene, board = (
            load_scene(name, keys | {"room.ambient_lux": lux}),
            Board.parse(f"chess:{board}"),
        )
        true, errors = build_rig(scene.typical), []
        for seed in range(3):
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch, "photographs")
                rehearse(scene, board, folder, lines, views=10, depths=depths, seed=seed)
                carries = true.stage.carries if true.stage else "subject"
                found = calibrate(folder, board, projector=not true.stage, carries=carries)
            error = worst_error(found.rig, true, depths, poses)
            errors.append(f"{1000 * error:.2f} (± {1000 * found.laser.point_doubt:.2f})")
        print(f"{name}: {', '.join(errors)} mm", flush=True)
