"""Whole captures as clouds, meshes and range images, against shapes of known size."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial import KDTree

from stripescan.core import Capture, InputError, Rig
from stripescan.workflows.comparison.deviations import Deviations
from stripescan.workflows.comparison.simulated import true_mesh
from stripescan.workflows.reconstruction.merging import merge

HALF = np.array([0.025, 0.018, 0.015])


def off_the_block(points):
    """The signed distance from it, and the normal of the nearest face."""
    arms = points - [0, 0, 0.015]
    beyond = np.abs(arms) - HALF
    normals = np.eye(3)[beyond.argmax(axis=1)] * np.sign(arms)
    return np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(axis=1).clip(max=0), normals


@pytest.mark.parametrize("name", ["turned", "carried"])
def test_a_blocks_points_lie_on_it_and_their_normals_point_out(scans, name):
    cloud = merge(Capture.load(scans / name))
    distances, normals = off_the_block(cloud.points)
    assert np.abs(distances).max() < 0.001 and np.std(distances) < 0.0002
    assert np.median(np.vecdot(cloud.normals, normals)) > 0.99
    assert np.allclose(np.linalg.norm(cloud.normals, axis=1), 1) and cloud.colours is None
    whole = merge(Capture.load(scans / name), everything=True).points
    on_block = np.abs(off_the_block(whole)[0]) < 0.001
    assert np.mean(np.abs(whole[~on_block, 2]) < 0.001) > 0.5  # the table or the belt
    assert len(cloud.points) > 0.97 * np.sum(on_block & (whole[:, 2] > 0.001))


def test_the_table_is_found_where_the_calibration_misplaces_it(scans):
    capture = Capture.load(scans / "turned")
    stage = capture.rig.stage.model_copy(update={"origin": (0, 0, -0.003)})
    cloud = merge(replace(capture, rig=Rig(**dict(capture.rig) | {"stage": stage})))
    assert np.abs(off_the_block(cloud.points)[0]).max() < 0.001


def test_a_centred_bowl_stays_and_an_enclosure_within_the_radius_goes(shot_of):
    outline = np.array([[0, 0], [15, 0], [30, 20], [28, 20], [14, 3], [0, 3]]) / 1000
    keys = {"room__wall": 0.07, "surface__wall": 0.5, "stage__radius": 0.1}
    capture = shot_of("turntable", trimesh.creation.revolve(outline, sections=90), **keys).capture
    clouds = (merge(capture, everything=each).points for each in (False, True))
    radii, whole = (np.hypot(*points[points[:, 2] > 0.001, :2].T) for points in clouds)
    assert np.sum((whole > 0.075) & (whole < 0.085)) > 1000
    assert radii.max() < 0.031 and len(radii) > 0.95 * np.sum(whole < 0.031)


SAME_SIDE = {"laser__lines": 2, "laser__tilt": [-2, 2], "laser__mechanism": "projector"}


@pytest.mark.parametrize(
    ("scene", "keys"),
    [
        ("turntable", {}),
        ("turntable", {"subject__part": "casting"}),
        ("turntable", {"subject__mesh_position": [0.04, 0, 0], "subject__part_size": 0.06}),
        ("turntable", {"surface__wall": 0.5}),
        ("turntable", {"surface__wall": 0.5, "subject__mesh_position": [0.03, 0, 0]}),
        ("conveyor", SAME_SIDE),
    ],
)
def test_stripes_that_share_a_frame_get_their_own_lines(shot_of, scene, keys):
    shot = shot_of(scene, stage__lasers="together", **keys)
    cloud = merge(shot.capture)
    truth = shot.truth
    assert set(cloud.line) == {0, 1} and len(cloud.points) > 0.6 * np.sum(truth.instance > 0)
    assert np.mean(np.abs(Deviations(cloud, true_mesh(shot)).signed) > 0.002) < 0.005


def test_glow_beside_a_hidden_stripe_gives_no_points(scans):
    capture = Capture.load(scans / "knob")
    clean, frames = merge(capture), np.array(capture.frames)
    for frame in frames[::7]:
        row = int(np.median(np.flatnonzero(frame.max(axis=1) > 60)))
        column, height = frame[row].argmax(), float(frame[row].max())
        glow = 0.3 * height * np.exp(-0.5 * ((np.arange(308) - column - 14) / 4) ** 2)
        frame[row - 4 : row + 4] = glow
    found = merge(replace(capture, frames=frames))
    assert KDTree(clean.points).query(found.points)[0].max() < 0.001


@pytest.mark.parametrize("off_every", [5, 0])
def test_points_take_their_surfaces_colour_and_not_the_lasers(shot_of, block, off_every):
    keys = {"room__ambient_lux": 400, "sensor__colour": True, "stage__off_every": off_every}
    material = {"colour": [0.4, 0.9, 0.5], "specular": 0}
    shot = shot_of("turntable", block, surface__material__subject=material, stage__steps=30, **keys)
    colours = merge(shot.capture).colours
    unlit = shot.at(0).unlit()[255:265, 150:158].mean(axis=(0, 1))  # the block's front
    assert np.mean(colours[:, 1] > colours[:, 0]) > 0.9
    assert np.median(colours, axis=0) == pytest.approx(unlit, abs=2)


def test_a_cloud_keeps_its_fields_and_takes_other_units(scans, run):
    facts = run("export", scans / "turned", "-o", "cloud.ply", "--units", "mm")
    table = trimesh.load("cloud.ply").metadata["_ply_raw"]["vertex"]["data"]
    assert len(table) == facts["points"] and table["z"].max() == pytest.approx(30, abs=0.6)
    assert np.array_equal(table["line"], table["frame"] % 2) and table["frame"].max() == 119
    assert np.array_equal(table["scalar_frame"], table["frame"])


@pytest.mark.parametrize("name", ["block.stl", "block.obj", "block.ply"])
def test_a_watertight_mesh_has_the_blocks_volume(scans, run, name):
    for more in (), ("--force",):
        run("export", scans / "turned", "-o", name, "--watertight", *more)
    mesh = trimesh.load(name)
    assert mesh.is_watertight and mesh.volume == pytest.approx(8 * HALF.prod(), rel=0.04)
    assert np.median(np.abs(off_the_block(mesh.vertices)[0])) < 0.0001


def test_an_open_mesh_has_only_what_was_seen(scans, run):
    run("export", scans / "carried", "-o", "top.ply", "--as", "mesh")
    mesh = trimesh.load("top.ply")
    assert np.sum(mesh.area_faces[mesh.face_normals[:, 2] < -0.9]) < 0.02 * mesh.area
    assert mesh.area_faces[mesh.face_normals[:, 2] > 0.9].sum() == pytest.approx(0.0018, rel=0.2)


def test_a_conveyors_range_image_is_a_height_map(scans, run):
    facts = run("export", scans / "carried", "-o", "heights.png", "--pixel", 1, "--units", "mm")
    assert json.loads(Image.open("heights.png").text["Description"])["scale"] == facts["scale"]
    heights = facts["offset"] + facts["scale"] * cv2.imread("heights.png", cv2.IMREAD_UNCHANGED)
    assert (facts["measures"], facts["columns"]["step"]) == ("height", 1)
    assert np.sum(np.abs(heights - 30) < 0.5) == pytest.approx(50 * 36, rel=0.08)


def test_a_turntables_range_image_is_unrolled(scans, run):
    facts = run("export", scans / "turned", "-o", "radii.tiff")
    radii = np.asarray(Image.open("radii.tiff"))
    turn = np.radians(
        facts["columns"]["first"] + facts["columns"]["step"] * np.arange(radii.shape[1])
    )
    true = 1 / np.maximum(np.abs(np.cos(turn)) / HALF[0], np.abs(np.sin(turn)) / HALF[1])
    assert np.quantile(np.abs(radii[len(radii) // 2] - true), 0.9) < 0.0006


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-o a.xyz", "a point cloud is written as .ply; a mesh"),
        ("-o a.tiff --as mesh", "a mesh is written as .ply or .stl or .obj"),
        ("-o a.ply --units metres", "--units metres"),
        ("-o a.ply --pixel 1", "goes with a range image"),
        ("-o a.png --pixel 0.00001", "raise --pixel"),
        ("-o a.ply --travel 1 0 0", "gives the travel already"),
    ],
)
def test_a_wrong_option_is_refused_and_writes_nothing(scans, run, tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        run("export", scans / "carried", *words.split())
    assert not list(tmp_path.iterdir())


def test_a_scan_of_nothing_says_so(scans):
    capture = Capture.load(scans / "carried")
    dark, belt = (
        np.broadcast_to(f, capture.frames.shape) for f in (np.uint8(0), capture.frames[0])
    )
    with pytest.raises(InputError, match="no frame shows a stripe"):
        merge(replace(capture, frames=np.array(dark)))
    with pytest.raises(InputError, match="no stripe lies on a subject"):
        merge(replace(capture, frames=np.array(belt)))
