"""The files that the benchmarks read. Each is made when it is first asked for."""

import os
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest
import trimesh

from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.sim.bodies.imported.makehuman_import import import_makehuman
from stripescan.workflows.dataset.generation import generate
from stripescan.workflows.emulators.scanner import Bench
from stripescan.workflows.training.run import train

DATA = Path(os.environ.get("STRIPESCAN_DATA", Path(__file__).parents[3] / "shared" / "data"))
SCANS = 250


def data(name: str) -> Path:
    """A file or folder of the reference data."""
    if not (DATA / name).exists():
        pytest.skip(f"set STRIPESCAN_DATA to a folder that holds {name}")
    return (DATA / name).resolve()


class Inputs:
    """All but the meshes and the detector are of the `reference` scene."""

    def __init__(self, folder: Path, anny: Path | None, stack: ExitStack) -> None:
        self.folder, self._anny, self._stack = folder, anny, stack

    @property
    def anny(self) -> Path:
        return self._anny.resolve() if self._anny else pytest.skip("give --anny WHEEL")

    @cached_property
    def makehuman(self) -> Path:
        import_makehuman(self.anny, self.folder / "makehuman.zip")
        return self.folder / "makehuman.zip"

    def body(self, triangles: int) -> Path:
        """A body that the simulator was not tuned on, decimated and subdivided to this size."""
        from open3d import io

        if not (path := self.folder / f"body-{triangles}.ply").exists():
            mesh = io.read_triangle_mesh(data("bodies/female_tall_tpose_legs_apart.ply"))
            splits = max(int(np.ceil(np.emath.logn(4, triangles / len(mesh.triangles)))), 0)
            mesh = mesh.simplify_quadric_decimation(triangles // 4**splits)
            body = trimesh.Trimesh(mesh.vertices, mesh.triangles)
            for _ in range(splits):
                body = body.subdivide()
            body.apply_translation([0, 0, -body.bounds[0, 2]]).export(path)
        return path

    @property
    def large_body(self) -> Path:
        return self.body(1_000_000)

    @cached_property
    def train(self) -> Path:
        return self._dataset("train", 1)

    @cached_property
    def test(self) -> Path:
        return self._dataset("test", 2)

    @cached_property
    def model(self) -> Path:
        return self.model_of("points")

    def model_of(self, method: str) -> Path:
        if not (path := self.folder / f"{method}.zip").exists():
            train([self.train], path, method)
        return path

    @cached_property
    def detector(self) -> Path:
        """Trained briefly on INRIA's crops. Its size is that of any other."""
        path, brief = self.folder / "detector.zip", {"rounds": 1, "clutter": 10}
        train([data("pedestrians/inria")], path, "pedestrians", settings=brief)
        return path

    @property
    def street(self) -> Path:
        return min(data("pedestrians/pennfudan/PNGImages").glob("*.png"))

    @cached_property
    def rig_on_bench(self) -> Path:
        """The rig file of an emulated scanner, which runs until the benchmarks end."""
        path = self.folder / "bench.toml"
        self._stack.enter_context(Bench("reference")).save_rig(path)
        return path

    @cached_property
    def captures(self) -> Path:
        """Four labelled captures."""
        scanner = VirtualScanner(load_scene("reference"), seed=3)
        for index in range(4):
            scanner.scan(index).save(self.folder / "captures" / str(index))
        return self.folder / "captures"

    @property
    def capture(self) -> Path:
        return self.captures / "0"

    @cached_property
    def rig(self) -> Path:
        VirtualScanner(load_scene("reference")).shot(0).rig.save(self.folder / "rig.toml")
        return self.folder / "rig.toml"

    @cached_property
    def moving(self) -> Path:
        """A folder with scans of `conveyor` and `booth`, and the conveyor's part."""
        for name in "booth", "conveyor":
            (shot := VirtualScanner(name).shot(0)).capture.save(self.folder / name)
        part = shot.subject.meshes[0]
        trimesh.Trimesh(part.vertices, part.faces).export(self.folder / "part.stl")
        return self.folder

    def _dataset(self, name: str, seed: int) -> Path:
        generate(load_scene("reference"), SCANS, self.folder / name, seed, workers=1)
        return self.folder / name
