"""The hierarchy's rays, against every ray tried on every triangle."""

import numpy as np
import pytest

from stripescan.core.labels import Part
from stripescan.scenes.geometry import build_rig
from stripescan.scenes.schema.settings import Settings
from stripescan.sim.meshes.mesh import Material, Mesh
from stripescan.sim.tracing.secondary.hierarchy import hierarchy_of
from stripescan.sim.tracing.secondary.rays import cast_rays
from stripescan.sim.tracing.view import view_of
from stripescan.sim.tracing.world import gather


def world_of(corners):
    faces = np.arange(3 * len(corners)).reshape(-1, 3)
    mesh = Mesh.uniform(corners.reshape(-1, 3), faces, Part.OBJECT, Material.THING)
    return gather([mesh], view_of(build_rig(Settings())))


@pytest.mark.parametrize(("count", "copies"), [(1, 1), (5, 1), (300, 1), (3, 40)])
def test_rays_meet_the_nearest_triangle(count, copies):
    rng = np.random.default_rng(count)
    sizes = np.exp(rng.uniform(-2, 0.5, (count, 1, 1)))
    corners = rng.normal(size=(count, 1, 3)) + sizes * rng.normal(size=(count, 3, 3))
    world = world_of(corners.repeat(copies, axis=0))
    a, b, c = world.vertices.T[world.faces].astype(float).swapaxes(0, 1)
    origins = a.mean(axis=0) + 2 * rng.normal(size=(400, 3))
    directions = rng.choice((a + b + c) / 3, 400) + 0.1 * rng.normal(size=(400, 3)) - origins
    systems = np.stack(np.broadcast_arrays(b - a, c - a, -directions[:, None]), axis=-1)
    s, t, far = np.linalg.solve(systems, (origins[:, None] - a)[..., None])[..., 0].T
    expected = np.where((s > 0) & (t > 0) & (s + t < 1) & (far > 0), far, np.inf).min(axis=0)
    faces, distances = cast_rays(hierarchy_of(world), origins, directions)
    assert np.isfinite(expected).sum() > 20
    np.testing.assert_allclose(distances, expected, rtol=1e-3)
    assert ((faces >= 0) == np.isfinite(expected)).all()
