"""Datasets, assessments, regression runs and previews of scanners that move."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest
import trimesh

import stripescan as ss
from stripescan.core import InputError
from stripescan.recognizer.extraction.reading import read_frame
from stripescan.workflows.dataset import Dataset, Samples
from stripescan.workflows.dataset.inspection import draw_sheet
from stripescan.workflows.preview.moving import shot_parts

SMALL = {"camera.size": [154, 205], "stage.steps": 6}
LIT = {"room.ambient_lux": 500, "stage.lasers": "together"}
BALL = trimesh.creation.icosphere(4, 0.03).apply_translation((0, 0, 0.04))
ON_TABLE = {"subject.mesh": BALL, "subject.mesh_origin": "own"}


@pytest.mark.parametrize(("name", "keys"), [("turntable", {}), ("turntable", LIT), ("booth", {})])
def test_a_dataset_holds_what_its_redrawn_captures_show(tmp_path, name, keys):
    scene = ss.load_scene(name, SMALL | keys)
    ss.generate(scene, 1, tmp_path, workers=1)
    dataset = ss.generate(scene, 2, tmp_path, workers=1)
    sample, scan = Samples(tmp_path, layers="true_points")[1], dataset.redraw(1)
    frames = sample["exposures"]["frame"]
    again = [read_frame(scan.capture, k).centres for k in np.unique(frames)]
    np.testing.assert_array_equal(sample["centres"], np.concatenate(again))
    assert np.isfinite(sample["centres"]).sum() > 200
    assert sample["exposures"]["pose"].tolist() == [scan.capture.poses[k] for k in frames]
    assert (draw_sheet(dataset)[..., 1] < 100).sum() > 100


def test_a_datasets_points_are_in_the_subjects_frame(tmp_path):
    off_axis = ON_TABLE | {"subject.mesh_position": [0.02, 0, 0]}
    scene = ss.load_scene("turntable", SMALL | off_axis)
    ss.generate(scene, 1, tmp_path, layers=["frames", "points"], workers=1)
    sample = Samples(tmp_path, layers=["points", "frames"])[0]
    points = sample["points"]["xyz"][sample["points"]["instance"] == 1]
    radii = np.linalg.norm(points - (0.02, 0, 0.04), axis=1)
    assert len(radii) > 300 and np.median(np.abs(radii - 0.03)) < 3e-4  # a pixel is 1.1 mm
    assert sample["frames"].shape == (12, 205, 154)
    assert pq.read_table(tmp_path / "scans-00000.parquet")["exposures"][0][3]["pose"].as_py() == 60


def test_what_needs_one_still_camera_is_refused_in_a_line(tmp_path):
    scene, cause = ss.load_scene("booth", SMALL), "needs one camera and no stage, but the rig has"
    with pytest.raises(InputError, match=f"the depth layer {cause}"):
        ss.generate(scene, 1, tmp_path / "layers", layers=["depth"])
    with pytest.raises(InputError, match=f"recognizing postures {cause} a linear stage$"):
        ss.Recognizer.load("default").recognize(ss.VirtualScanner(scene).capture())
    ss.generate(scene, 1, tmp_path / "data", workers=1)
    with pytest.raises(InputError, match=f"recognizing postures {cause}"):
        list(Dataset(tmp_path / "data"))


def test_regress_finds_the_frame_that_moved_and_a_changed_pose(tmp_path):
    def verdict(**keys):
        scene = ss.load_scene("turntable", SMALL | {"room.ambient_lux": 100} | keys)
        ss.VirtualScanner(scene).scan(0).save(tmp_path / "case", force=True)
        accept = not (tmp_path / "baseline.json").exists()
        return {stage for stage, _ in ss.regress(None, tmp_path, accept=accept).verdicts[0].faults}

    assert not verdict() and not verdict()
    assert verdict(**{"subject.part_size": 0.085}) == {"frames", "stripes"}
    assert "rig" in verdict(**{"stage.start": 0.001})


def test_a_level_rig_covers_the_zone_of_a_ball_that_geometry_says():
    """From far off, with the sheet 60° from the camera, all is seen but for the two poles."""
    keys = {"camera.position": [0, -5, 0.04], "camera.pitch": 0, "camera.fov": 2, "laser.pitch": 0}
    keys |= {"laser.position": [-4.330127, -2.5, 0.04], "laser.yaw": -60, "stage.radius": None}
    whole, third = (
        ss.Assessment(ss.load_scene("turntable", ON_TABLE | keys | more)).coverage["surface"]
        for more in ({}, {"heads": [{}], "stage.travel": 120})
    )
    assert whole > 0.98 and third == pytest.approx(1 / 3, abs=0.015)


def test_a_conveyor_cannot_see_under_a_ball_nor_light_its_far_side():
    far = {"camera.position": [0, 0, 20], "camera.fov": 1, "subject.size": [0.01, 1]}
    far |= {"laser.position": [-11.547, 0, 20], "laser.fan": 2, "laser.power_mw": 0.1}
    found = ss.Assessment(ss.load_scene("conveyor", ON_TABLE | far)).surface
    assert found.sight.lit.mean() == pytest.approx(0.5, abs=0.015)
    assert found.covered == pytest.approx(150 / 360, abs=0.015)  # a lune


def test_an_assessment_gives_the_stages_share_of_the_error(tmp_path):
    keys = SMALL | {"stage.runout_mm": 0.4, "stage.encoder_error": 0}
    found = ss.assess("turntable", tmp_path / "page.html", keys)
    figures = json.loads(json.dumps(found.as_dict()))
    assert figures["stage_error_mm"] == pytest.approx(0.2) and figures["scan_time_s"] == 0.4
    assert figures["laser_class"] == "1" and 0 < figures["depth_error_mm"] < 1
    assert "Blind spots" in (tmp_path / "page.html").read_text()


def test_a_second_laser_on_the_cameras_other_side_sees_more_of_the_floor():
    below = {"has": "laser", "laser": {"position": [0, 0, 0.3], "tilt": [40, -10], "fan": 60}}
    keys = {"camera.size": [160, 120], "laser.lines": 12, "laser.fan": 15}
    one, two = (
        ss.Assessment(ss.load_scene("reference", keys | {"heads": heads})).coverage["standing"]
        for heads in ([{}], [{}, below])
    )
    assert two > 1.5 * one > 0


def test_a_preview_has_every_head_halfway_up_the_lift():
    shapes = shot_parts(ss.VirtualScanner(ss.load_scene("booth", SMALL)).shot(0)).shapes
    lasers = shapes["laser"].vertices.reshape(4, -1, 3).mean(axis=1)
    assert lasers[:, 2] == pytest.approx(1.0275, abs=1e-3)
    assert len({tuple(each) for each in np.sign(lasers[:, :2])}) == 4
    assert len(shapes["stripes"].ends) > 50 and "lit and seen" in shapes
