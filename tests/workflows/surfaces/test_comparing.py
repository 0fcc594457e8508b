"""Alignment, deviations, coverage and girths, against closed forms and trimesh."""

from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from stripescan.core import InputError
from stripescan.sim.tracing.secondary.proximity import SurfaceIndex
from stripescan.workflows.captures.point_clouds import PointCloud
from stripescan.workflows.comparison.anthropometry import measure_body
from stripescan.workflows.comparison.deviations import Deviations, deviations_of
from stripescan.workflows.comparison.reference import ReferenceMesh
from stripescan.workflows.comparison.run import measure


def cloud_on(mesh, count=8000, keep=lambda points, normals: slice(None), lift=0.0):
    points, faces = trimesh.sample.sample_surface(mesh, count, seed=1)
    normals, zeros = mesh.face_normals[faces], np.zeros(count, int)
    cloud = PointCloud(points + lift * normals, 1.0 * zeros, zeros, zeros, zeros, normals)
    return cloud.where(keep(points, normals))


def test_the_nearest_points_are_trimeshs():
    rng = np.random.default_rng(0)
    soup = trimesh.Trimesh(rng.normal(size=(180, 3)) + 500, np.arange(180).reshape(-1, 3))
    points = 2 * rng.normal(size=(200, 3)) + 500
    feet = SurfaceIndex(soup.vertices, soup.faces).nearest(points).points
    distances = trimesh.proximity.closest_point_naive(soup, points)[1]
    assert np.allclose(np.linalg.norm(feet - points, axis=1), distances, atol=1e-5)


@pytest.mark.parametrize(
    ("lift", "inside_out"), [(0.0002, False), (-0.0002, False), (0.0002, True)]
)
def test_half_of_a_swollen_sphere(lift, inside_out):
    ball = trimesh.creation.icosphere(4, 0.04)
    cloud = cloud_on(ball, 100_000, lambda points, _: points[:, 2] > 0, lift)
    mesh = ReferenceMesh(ball.vertices, ball.faces[:, :: -1 if inside_out else 1])
    figures = Deviations(cloud, mesh).figures
    assert (figures["rms_mm"], figures["mean_mm"]) == pytest.approx((0.2, 1000 * lift), rel=0.02)
    assert figures["coverage"] == pytest.approx(0.5, abs=0.015)


def test_one_side_of_a_thin_plate_does_not_cover_the_other():
    plate = trimesh.creation.box((0.1, 0.1, 0.0003))
    cloud = cloud_on(plate, 100_000, lambda _, normals: normals[:, 2] > 0.5)
    found = Deviations(cloud, ReferenceMesh(plate.vertices, plate.faces))
    assert found.figures["coverage"] == pytest.approx(0.5, abs=0.01)


def keyed_disc():
    """Round but for one small lug, so that nearly every turn fits nearly as well."""
    lug = trimesh.creation.box((0.006, 0.006, 0.004)).apply_translation((0.02, 0, 0.007))
    return trimesh.creation.cylinder(0.03, 0.01, 96) + lug


@pytest.mark.parametrize(("seed", "units", "scale"), [(0, "mm", 1000), (1, "in", 1 / 0.0254)])
def test_the_top_of_a_part_finds_its_pose_and_units(seed, units, scale):
    part, rng = keyed_disc(), np.random.default_rng(seed)
    cloud = cloud_on(
        part, 20_000, lambda points, normals: (normals[:, 2] > -0.5) & (points[:, 2] > 0)
    )
    turn, shift = Rotation.from_quat(rng.normal(size=4)), scale * rng.normal(size=3)
    found = deviations_of(
        cloud, ReferenceMesh(scale * turn.apply(part.vertices.copy()) + shift, part.faces)
    )
    assert found.units == units and found.figures["max_mm"] < 0.02
    assert np.allclose(found.transform[:3, :3], turn.as_matrix(), atol=0.005)


def test_compare_aligns_a_scan_and_writes_its_page_and_map(scans, run, read_report):
    knob = trimesh.load(scans / "knob.ply").apply_scale(1000)
    knob.apply_transform(trimesh.transformations.euler_matrix(2, 1, 0.5)).export("a&b.stl")
    still = run("compare", scans / "knob", scans / "knob.ply", "--no-align")
    facts = run("compare", scans / "knob", "a&b.stl", "-o", "knob.html")
    assert (facts["units"], still["units"], facts["matches"]) == ("mm", "m", True)
    assert facts["rms_mm"] == pytest.approx(still["rms_mm"], rel=0.05) and facts["rms_mm"] < 0.25
    assert facts["coverage"] == pytest.approx(still["coverage"], abs=0.01)
    page = read_report(Path("knob.html").resolve())
    assert "a&b.stl" in page.inputs and f"{facts['rms_mm']:.3g} mm RMS" in page.conclusion
    table = trimesh.load(facts["deviation_map"]).metadata["_ply_raw"]["vertex"]["data"]
    assert np.sqrt(np.mean(table["deviation_mm"] ** 2)) == pytest.approx(facts["rms_mm"], rel=0.01)


def test_another_thing_does_not_match_and_another_size_is_refused(scans, run):
    assert not run("compare", scans / "turned", scans / "knob.ply", status=1)["matches"]
    trimesh.creation.box((9000, 9000, 9000)).export("huge.stl")
    with pytest.raises(InputError, match=r"huge\.stl: .* give --units"):
        run("compare", scans / "turned", "huge.stl")


def ring(height, half_width, half_depth, x=0.0):
    turn = np.linspace(0, 2 * np.pi, round(3000 * (half_width + half_depth)) + 3, endpoint=False)
    return np.c_[x + half_width * np.cos(turn), half_depth * np.sin(turn), height + 0 * turn]


@pytest.mark.parametrize("gap", [0.05, 0])
def test_a_dummys_girths_are_its_ellipses_even_where_the_arms_touch(gap):
    levels, widths = [0, 0.9, 1.1, 1.28, 1.45, 1.55, 1.7], [0.1, 0.18, 0.13, 0.17, 0.15, 0.06, 0.08]
    rings = []
    for z in np.arange(0.002, 1.8, 0.005):
        width = np.interp(z, levels, widths) if z < 1.7 else 0.8 * np.sqrt(0.01 - (z - 1.7) ** 2)
        rings.append(ring(z, width, 0.7 * width))
        rings += [ring(z, 0.04, 0.04, s * (width + gap + 0.04)) for s in (-1, 1) if 1 < z < 1.45]
    points = Rotation.from_euler("z", 0.6).apply(np.concatenate(rings)) + np.array([0.1, 0, 0])
    body = measure_body(points + np.random.default_rng(0).normal(0, [5e-4, 5e-4, 0], points.shape))
    round_ = np.pi * (3 * 1.7 - np.sqrt(3.7 * 3.1))  # Ramanujan's, for half axes of 1 and 0.7
    assert body[:4] == pytest.approx([1.8, 0.17 * round_, 0.13 * round_, 0.18 * round_], abs=0.005)


def test_a_booth_measures_its_body_as_a_tape_round_the_mesh_does(shot_of):
    shot = shot_of("booth", stage__steps=205)
    body, skin = measure(shot.capture), shot.subject.meshes[0]
    mesh = trimesh.Trimesh(skin.vertices, skin.faces)
    assert body.stature == pytest.approx(mesh.bounds[1, 2], abs=0.01)
    for name, height in body.heights.items():
        loops = mesh.section([0, 0, 1], [0, 0, height]).discrete
        trunk = np.vstack([loop for loop in loops if abs(loop[:, 0].mean()) < 0.14])
        tape = trimesh.convex.ConvexHull(trunk[:, :2]).area
        assert getattr(body, name) == pytest.approx(tape, abs=0.01), name


def test_a_part_is_not_measured_as_a_person(scans):
    with pytest.raises(InputError, match="not a standing person"):
        measure(scans / "turned")


def test_a_sweep_finds_the_fewest_steps_that_cover_a_part(run):
    words = "sweep turntable --set camera.size=[154,205] --vary stage.steps=8,48 -n 1 --workers 1"
    few, many = run(*words.split(), "-o", "grid")["designs"]
    assert few["coverage"] < 0.2 < many["coverage"] and many["rms_mm"] < 0.5
    assert many["scan_time_s"] == pytest.approx(6 * few["scan_time_s"])
    search = "--optimize stage.steps --require coverage>=0.2 --particles 4 --rounds 1 -o best"
    assert run(*words.split(), *search.split())["best"]["stage.steps"] == 48
    with pytest.raises(InputError, match="neither a measure"):
        run(*words.split(), "--optimize", "accuracy", "-o", "none")
