"""Open3D reads every field of what `export` writes, and finds the same distances."""

import numpy as np
import open3d
import pytest

from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.workflows.comparison.deviations import Deviations
from stripescan.workflows.comparison.simulated import true_mesh
from stripescan.workflows.exporting.files import save_mesh
from stripescan.workflows.reconstruction.merging import merge
from stripescan.workflows.reconstruction.meshing import mesh_of


@pytest.fixture(scope="module")
def scanned():
    keys = {"camera.size": [308, 410], "stage.steps": 30, "room.ambient_lux": 1500}
    shot = VirtualScanner(load_scene("turntable", keys | {"sensor.colour": True})).shot(0)
    return merge(shot.capture), true_mesh(shot)


def test_both_readers_get_all_that_they_can_hold(scanned, tmp_path):
    cloud, path = scanned[0], tmp_path / "cloud.ply"
    cloud.save(path)
    fields = open3d.t.io.read_point_cloud(str(path)).point
    for name in "intensity", "line", "frame", "camera":
        assert np.array_equal(fields[name].numpy()[:, 0], getattr(cloud, name))
    assert np.array_equal(fields["colors"].numpy(), cloud.colours)
    legacy = open3d.io.read_point_cloud(str(path))
    assert np.allclose(legacy.points, cloud.points, atol=1e-7)
    assert np.allclose(legacy.normals, cloud.normals)
    assert np.allclose(255 * np.asarray(legacy.colors), cloud.colours)


@pytest.mark.parametrize("suffix", [".ply", ".stl", ".obj"])
def test_a_mesh_is_read_whole(scanned, tmp_path, suffix):
    surface = mesh_of(scanned[0])
    save_mesh(surface, path := tmp_path / f"mesh{suffix}")
    mesh = open3d.io.read_triangle_mesh(str(path))
    assert len(mesh.triangles) == len(surface.faces)
    assert mesh.has_vertex_colors() == (suffix != ".stl")


def test_the_deviations_are_open3ds_distances(scanned):
    cloud, mesh = scanned
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(mesh.index.vertices.astype(np.float32), mesh.index.faces.astype(np.uint32))
    distances = scene.compute_distance(cloud.points.astype(np.float32)).numpy()
    assert np.allclose(np.abs(Deviations(cloud, mesh).signed), distances, atol=1e-6)
