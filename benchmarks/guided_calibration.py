"""Guided calibration on benches with hidden errors, against their true geometry.

python benchmarks/guided_calibration.py lobby 3
"""

import subprocess
import sys
import tempfile
from json import loads
from pathlib import Path

import numpy as np

from stripescan import Rig, load_scene
from stripescan.core.triangulation import triangulate
from stripescan.hardware import Board
from stripescan.workflows.bringup.estimate import aligned
from stripescan.workflows.bringup.planning import Planner
from stripescan.workflows.emulators.scanner import Bench

BOARD = "chess:8x5:100mm"


def row(scene: str, seed: int, folder: Path) -> str:
    words = f"calibrate-guided {scene} --devices bench.toml --board {BOARD} -o rig.toml --json"
    command = [sys.executable, "-m", "stripescan.cli", *words.split()]
    with Bench(scene, seed=seed, errors=True) as bench:
        bench.save_rig(folder / "bench.toml", assistant=True, triggered=True)
        said = loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    probes = Planner(load_scene(scene), Board.parse(BOARD)).probes
    rigs = bench.true_rig, bench.rig, Rig.load(folder / "rig.toml")
    true, designed, found = (triangulate(rig, *probes) for rig in rigs)
    misses = aligned(designed, true) - true, aligned(found, true) - true, (found - true)[:, 2:]
    before, after, height = (np.sqrt(np.vecdot(each, each).mean()) for each in misses)
    cells = (f"{1000 * metres:.1f}" for metres in (before, said["point_error"], after, height))
    return f"| {seed} | {said['poses']} | {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| Seed | Poses | The design's error | Stated | True | In height |")
    for seed in range(1, int(sys.argv[2]) + 1):
        with tempfile.TemporaryDirectory() as folder:
            print(row(sys.argv[1], seed, Path(folder)), flush=True)
