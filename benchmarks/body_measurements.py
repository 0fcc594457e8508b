"""`measure` on simulated booth scans, against a tape round the true mesh.

    python benchmarks/body_measurements.py [BODIES] [SEED]

The tape shares no code with `measure`: trimesh cuts the mesh, and it finds its own levels.
"""

import sys

import numpy as np
import trimesh
from scipy.spatial import ConvexHull

import stripescan as ss

LEVELS = {"chest": (0.70, 0.73, max), "waist": (0.58, 0.68, min), "hip": (0.47, 0.55, max)}


def tape(mesh: trimesh.Trimesh, height: float, half_hips: float) -> float:
    """Round the loops of a level section whose middles lie between the hips: not the arms'."""
    loops = mesh.section([0, 0, 1], [0, 0, height]).discrete
    own = [loop for loop in loops if abs(loop[:, 0].min() + loop[:, 0].max()) / 2 < half_hips]
    return ConvexHull(np.vstack(own)[:, :2]).area


def errors(scanner: ss.VirtualScanner, index: int) -> list[float]:
    """Measured less true, in millimetres."""
    shot = scanner.shot(index)
    body, skin = ss.measure(shot.capture), shot.subject.meshes[0]
    mesh = trimesh.Trimesh(skin.vertices, skin.faces)
    stature = mesh.bounds[1, 2]
    found = [body.stature - stature]
    for name, (low, high, best) in LEVELS.items():
        heights = stature * np.linspace(low, high, round(200 * (high - low)) + 1)
        found.append(getattr(body, name) - best(tape(mesh, z, 0.09 * stature) for z in heights))
    print(index, (1000 * np.array(found)).round(1), file=sys.stderr, flush=True)
    return [1000 * each for each in found]


if __name__ == "__main__":
    count, seed = (*map(int, sys.argv[1:]), *(20, 7)[len(sys.argv) - 1 :])
    scanner = ss.VirtualScanner("booth", seed)
    table = np.array([errors(scanner, index) for index in range(count)])
    print(
        f"| Error (mm), {count} bodies | Mean | RMS | Worst | Within 10 mm |\n|---|---|---|---|---|"
    )
    for name, column in zip(("stature", *LEVELS), table.T, strict=True):
        rms, worst, within = np.sqrt(np.mean(column**2)), np.abs(column).max(), np.abs(column) <= 10
        print(f"| {name} | {column.mean():+.1f} | {rms:.1f} | {worst:.1f} | {within.sum()} |")
