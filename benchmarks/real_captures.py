"""How well calibration and point clouds do, on real photographs and on simulated boards.

    python benchmarks/real_captures.py photographs | rendered | steps

The photographs are in `stripes`, in the folder that STRIPESCAN_DATA names.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import trimesh

from stripescan.core import Camera, Rig, Sheet, triangulate
from stripescan.hardware.calibration.boards import Board
from stripescan.recognizer.extraction.reading import read
from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.workflows.calibration import calibrate
from stripescan.workflows.calibration.rehearsal import rehearse
from stripescan.workflows.captures.importing import assemble
from stripescan.workflows.captures.point_clouds import points_of

STRIPES = Path(os.environ.get("STRIPESCAN_DATA", "../shared/data")) / "stripes"
# Each set's board, and its authors' focal length and plane (n, and d in millimetres).
PUBLISHED = {
    "circles-bright-room": ("circles:7x7:37.5mm", 1144.44, (-0.0202, -0.9878, 0.1544, 47.09)),
    "chess-white-margin": ("chess:6x7:10mm", 951.2, (0.0775, -0.9928, 0.0917, 41.17)),
    "chess-green": ("chess:6x8:40mm", 514.4, None),
}
STEPS_MM = (1.48, 3.68, 8.94, 14)
SPINNING = {"laser.mechanism": "mirrors", "laser.power_mw": 30, "laser.step_deg": 0}
SPINNING["laser.turns_per_second"] = 1000 / 5.5  # one turn in an exposure
RENDERED = {
    "chess": ("chess:9x6:80mm", {}),
    "chess, camera tilted": ("chess:9x6:80mm", {"camera.pitch": -3, "camera.roll": 2}),
    "chess, cones": ("chess:9x6:80mm", SPINNING),
    "circles": ("circles:9x6:80mm", {}),
    "charuco": ("charuco:7x5:100mm", {}),
}


def photographs(scratch: Path) -> None:
    for name, (board, focal, plane) in PUBLISHED.items():
        found = calibrate(STRIPES / name, board)
        fx, (*normal, offset) = found.rig.camera.focal[0], found.planes[0]
        text = f"{name}: fx {fx:.1f} ± {found.lens.doubt[0]:.1f} ({fx / focal - 1:+.2%})"
        text += f", d {1000 * offset:.2f} ± {1000 * found.laser.offset_doubt[0]:.2f} mm"
        if plane:
            angle = np.degrees(np.linalg.norm(np.cross(normal, plane[:3])))
            text += f" ({1000 * offset - plane[3]:+.2f} mm, {angle:.2f}°)"
        print(f"{text}, {len(found.left_out)} left out")


def rendered(scratch: Path) -> None:
    """Three of 32 lines are photographed, and the floor comes from the empty room."""
    for name, (board, keys) in RENDERED.items():
        cones = keys is SPINNING
        scene, worst = load_scene("reference", keys | {"room.ambient_lux": 12}), []
        truth = VirtualScanner(scene, 1).shot(0).truth
        body = (truth.points[:, 1] < 3.5) & (truth.points[:, 2] > 0.01)
        for seed in range(3):
            folder = Path(tempfile.mkdtemp(dir=scratch)) / "photographs"
            rehearse(scene, Board.parse(board), folder, (6, 17, 28), seed=seed)
            rig = calibrate(folder, board, cones, 32).rig
            miss = triangulate(rig, truth.line[body], truth.pixels[body]) - truth.points[body]
            worst.append(f"{1000 * np.linalg.norm(miss, axis=1).max():.1f}")
        print(f"{name}: worst point {', '.join(worst)} mm")


def steps(scratch: Path) -> None:
    """Their rig is not published, so a nominal one stands in, and one scale is fitted."""
    above = {"position": (0, 0, 0.5), "rotation": ((1, 0, 0), (0, -1, 0), (0, 0, -1))}
    camera = Camera(size=(640, 480), focal=(3000, 3000), centre=(319.5, 239.5), **above)
    sheet = Sheet(origin=(-0.5, 0, 0.5), normal=(1, 0, 1), forward=(1, 0, -1))
    heights = []
    for step in STEPS_MM:
        capture = assemble(STRIPES / f"steps/step_{step}mm", Rig(camera=camera, sheets=(sheet,)))
        points_of(read(capture)).save(scratch / f"{step}.ply")
        _, y, z = trimesh.load(scratch / f"{step}.ply").vertices.T
        top, table = np.abs(y) < 0.005, np.abs(y) > 0.028
        heights.append(np.median(z[top] - np.polyval(np.polyfit(y[table], z[table], 1), y[top])))
    scaled = np.multiply(heights, np.dot(heights, STEPS_MM) / np.dot(heights, heights))
    for known, found in zip(STEPS_MM, scaled, strict=True):
        print(f"{known} mm: {found:.2f} mm ({found - known:+.2f})")


if __name__ == "__main__":
    jobs = {"photographs": photographs, "rendered": rendered, "steps": steps}
    if len(sys.argv) != 2 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        jobs[sys.argv[1]](Path(folder))
