import json

import pytest
import trimesh
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner

SMALL = {
    "turntable": {"camera.size": [308, 410], "stage.steps": 60, "surface.things": 0.2},
    "conveyor": {"camera.size": [320, 180], "stage.steps": 160, "surface.floor": 0.2},
    "booth": {},
}


@pytest.fixture(scope="session")
def shot_of(tmp_path_factory):
    """A small scan of a shipped scene, of its own subject or of a trimesh mesh in metres."""

    def make(scene, mesh=None, index=0, **keys):
        keys = SMALL[scene] | {key.replace("__", "."): value for key, value in keys.items()}
        if mesh:
            mesh.export(path := tmp_path_factory.mktemp("part") / "part.ply")
            keys = {"subject.mesh": str(path), "subject.yaw": 0} | keys
        return VirtualScanner(load_scene(scene, keys), 3).shot(index)

    return make


@pytest.fixture(scope="session")
def block():
    """50 × 36 × 30 mm, standing on the origin."""
    return trimesh.creation.box((0.05, 0.036, 0.03)).apply_translation((0, 0, 0.015))


@pytest.fixture(scope="session")
def scans(shot_of, block, made_once):
    """Captures of the block, `turned` and `carried`, and of the turntable's `knob`."""

    def fill(folder):
        shot_of("turntable", block).capture.save(folder / "turned")
        shot_of("conveyor", block).capture.save(folder / "carried")
        (knob := shot_of("turntable")).capture.save(folder / "knob")
        mesh = knob.subject.meshes[0]
        trimesh.Trimesh(mesh.vertices, mesh.faces).export(folder / "knob.ply")

    return made_once("surface-scans", fill)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its JSON."""
    monkeypatch.chdir(tmp_path)

    def invoke(*words, status=0):
        result = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    return invoke
