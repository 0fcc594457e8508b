"""Files written as each program writes them, against that program's own arithmetic."""

import json
from itertools import product

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core import InputError, Rig, triangulate
from stripescan.core.rig import Camera
from stripescan.hardware.calibration.world import rolled
from stripescan.scenes import load_scene
from stripescan.scenes.geometry import build_rig
from stripescan.workflows.exchange import export_rig, import_rig

K = np.array([[143.0, 0, 47.3], [0, 141.5, 50.9], [0, 0, 1]])
LENS = np.array([0.11, -0.2, 0.004, -0.007, 0.05])
R = Rotation.from_rotvec([0.03, -0.02, 0.01]).as_matrix() @ [[0, 1, 0], [0, 0, -1], [-1, 0, 0]]
T = np.array([5.0, 80, 320])
PLANES = [(np.array([-0.866, 0.01, 0.5]), 157.0), (np.array([0.87, -0.02, 0.49]), 161.5)]
WIDTH, HEIGHT = 128, 96


def fabscan(rotate=True, hflip=True, vflip=False, numbers=2):
    planes = [{"distance": d, "normal": n.tolist(), "deviation": 0.05} for n, d in PLANES]
    calibration = {"camera_matrix": K.tolist(), "distortion_vector": LENS.tolist()}
    calibration |= {"platform_rotation": R.tolist(), "platform_translation": T.tolist()}
    flips = {"rotate": str(rotate), "hflip": str(hflip), "vflip": str(vflip)}
    return {
        "laser": {"interleaved": "False", "numbers": numbers},
        "calibration": calibration | {"laser_planes": planes, "weight_matrix": []},
        "turntable": {"steps": 3200, "radius": 70},
        "camera": {"resolution": {"width": WIDTH, "height": HEIGHT}} | flips,
    }


def horus_keys():
    keys = {"camera_matrix": K.tolist(), "distortion_vector": LENS.tolist()}
    keys |= {"rotation_matrix": R.tolist(), "translation_vector": T.tolist()}
    for side, (normal, distance) in zip(("left", "right"), PLANES, strict=True):
        keys |= {f"normal_{side}": normal.tolist(), f"distance_{side}": distance}
    return keys


def horus(rotate=True, hflip=True, vflip=False, **more):
    keys = horus_keys() | {"camera_width": WIDTH, "camera_height": HEIGHT} | more
    keys |= {"camera_rotate": rotate, "camera_hflip": hflip, "camera_vflip": vflip}
    return {
        "settings_version": 1,
        "calibration_settings": {k: {"value": v} for k, v in keys.items()},
    }


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file.json"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / name

    return save


def as_the_program_sees(pixel, rotate, hflip, vflip):
    frame = np.zeros((HEIGHT, WIDTH), np.uint8)
    frame[pixel[1], pixel[0]] = 1
    frame = cv2.transpose(frame) if rotate else frame
    frame = cv2.flip(frame, 1) if hflip else frame
    return np.argwhere(cv2.flip(frame, 0) if vflip else frame)[0, ::-1].astype(float)


def as_the_program_measures(pixel, line, degrees, lens):
    ray = np.append(cv2.undistortPoints(pixel[None, None], K, lens)[0, 0], 1)
    normal, distance = PLANES[line]
    on_table = R.T @ (distance / (normal @ ray) * ray - T)
    return Rotation.from_euler("z", -degrees, degrees=True).apply(on_table) / 1000


@pytest.mark.parametrize("write", [fabscan, horus])
@pytest.mark.parametrize("flips", list(product([True, False], repeat=3)))
def test_every_turn_and_flip_gives_the_programs_own_points(saved, write, flips):
    path = saved(write(*flips))
    for (u, v), line, distortion in product([(70, 30), (50, 61)], (0, 1), (True, False)):
        seen = as_the_program_sees((u, v), *flips)
        theirs = as_the_program_measures(seen, line, 25, LENS * distortion)
        rig = import_rig(path, distortion=distortion).rig
        assert rig.camera.size == (WIDTH, HEIGHT) and rig.camera.mirrored == sum(flips) % 2
        stored = np.array([[WIDTH - 1 - u if rig.camera.mirrored else u, v]], float)
        assert triangulate(rig, line, stored, pose=25)[0] == pytest.approx(theirs, abs=1e-7)
        upright = import_rig(path, upright=True, distortion=distortion).rig
        assert triangulate(upright, line, seen[None], pose=25)[0] == pytest.approx(theirs, abs=1e-7)


def test_older_releases_turn_clockwise_without_saying_so(saved):
    config, rig = fabscan(), import_rig(saved(horus())).rig
    config["camera"] = {"resolution": config["camera"]["resolution"]}
    lines = (f"{key} = {str(value).replace(' ', '')}" for key, value in horus_keys().items())
    profile = "\n".join(["[profile]", f"resolution = {WIDTH}x{HEIGHT}", *lines])
    for path in saved(config), saved(profile, "current-profile.ini"):
        older = import_rig(path).rig
        assert (older.camera, older.sheets) == (rig.camera, rig.sheets)


def test_only_lasers_that_are_used_and_calibrated_become_lines(saved):
    left, right = import_rig(saved(fabscan())).rig.sheets
    assert import_rig(saved(fabscan(numbers=1))).rig.sheets == (left,)
    config = fabscan()
    config["calibration"]["laser_planes"][1] = {"deviation": 0, "distance": 0, "normal": []}
    rig, _, remarks = import_rig(saved(config))
    assert rig.sheets == (left,) and "Laser 2 is not calibrated" in remarks[0]
    settings = horus() | {"profile_settings": {"use_laser": {"value": "Right"}}}
    for content in settings, horus(distance_left=0.0, normal_left=[0.0] * 3):
        assert import_rig(saved(content)).rig.sheets == (right,)


def test_the_real_scans_table_is_level_where_its_owner_measured_it(data):
    rig = import_rig(data / "turntable/config.json").rig
    frame = cv2.imread(str(sorted((data / "turntable/frames").iterdir())[70]))[..., 2]
    columns = np.arange(1330, 1440)
    points = triangulate(rig, 0, np.column_stack([columns, frame[:, columns].argmax(axis=0)]))
    assert points[:, 2] == pytest.approx(0.0014, abs=0.0004)
    assert (rig.lines, rig.stage.radius) == (1, 0.07)


@given(st.lists(st.floats(-0.02, 0.02), min_size=12, max_size=12), st.integers(-3, 3))
def test_a_rolled_camera_sees_the_turned_picture(lens, quarters):
    keys = {"size": (WIDTH, HEIGHT), "focal": (143, 141), "centre": (60, 45), "position": (0, 0, 0)}
    camera = Camera(**keys, rotation=R.tolist(), **Camera.lens_keys(lens))
    frame = np.zeros((HEIGHT, WIDTH))
    frame[7, 101] = 1
    turned = np.argwhere(np.rot90(frame, quarters))[:, ::-1]
    point = camera.rays(np.array([[101.0, 7]]))
    assert rolled(camera, quarters).project(point) == pytest.approx(turned, abs=1e-3)


def opencv_file(path, **keys):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in keys.items():
        storage.write(key, value)
    storage.release()
    return path


def assert_projects_as_opencv(rig, matrix, lens):
    local = np.array([[0.05, -0.04, 0.3], [-0.07, 0.02, 0.25]])
    pixels = cv2.projectPoints(local, np.zeros(3), np.zeros(3), matrix, lens)[0][:, 0]
    world = local @ np.array(rig.camera.rotation) + rig.camera.position
    assert rig.camera.project(world) == pytest.approx(pixels, abs=1e-4)


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_files_from_opencvs_own_writer(tmp_path, suffix, count):
    lens = np.linspace(0.02, -0.01, count)[:, None]
    keys = {"calibration_time": "Thu 01 Jan 12:00:00", "image_width": WIDTH, "image_height": HEIGHT}
    keys |= {"camera_matrix": K, "distortion_coefficients": lens}
    path = opencv_file(tmp_path / f"c{suffix}", **keys, image_points=np.ones((3, 5, 2), "f"))
    rig, program, _ = import_rig(path, [[2, 0, 1, 0.4]])
    assert (program, rig.floor, rig.camera.size) == ("OpenCV", False, (WIDTH, HEIGHT))
    assert_projects_as_opencv(rig, K, lens)
    point = rig.camera.local(triangulate(rig, 0, np.array([[70.0, 20]])))[0]
    assert point @ [2, 0, 1] == pytest.approx(0.4)


MATRIX = "143., 0., 4.73e+01, 0., 141.5, 50.9, 0., 0., 1."
ROS = f"""image_width: 128
image_height: 96
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [{MATRIX}]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.11, -0.2, 4e-03, -0.007, 0.05]
projection_matrix:
  rows: 3
  cols: 4
  data: [150, 0, 48, 0, 0, 149, 51, 0, 0, 0, 1, 0]
"""
ECHO = f"""header:
  frame_id: "camera"
height: 96
width: 128
distortion_model: "plumb_bob"
D: {LENS.tolist()}
K: [{MATRIX}]
binning_x: 0
binning_y: 0
roi:
  x_offset: 0
  y_offset: 0
  height: 0
  width: 0
---
header:
"""
VIDERE = """# oST version 5.0 parameters

[image]

width
128

height
96

[narrow_stereo]

camera matrix
143.000000 0.000000 47.300000
0.000000 141.500000 50.900000
0.000000 0.000000 1.000000

distortion
0.110000 -0.200000 0.004000 -0.007000 0.050000

rectification
1 0 0
0 1 0
0 0 1
"""
OLD_OPENCV = f"""%YAML:1.0
calibration_Time: "Fri 13"
cameraResolution: [ 128, 96 ]
Camera_Matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ {MATRIX} ]
dist_coeffs: {LENS[None].tolist()}
features:
   - {{ x:167, y:49 }}
"""
PLANE = [[0.8, 0, 0.6, 0.08]]


@pytest.mark.parametrize("text", [ROS, ECHO, VIDERE, OLD_OPENCV], ids=range(4))
def test_each_written_form_of_one_camera(saved, text):
    rig = import_rig(saved(text, "camera.txt"), PLANE).rig
    assert rig.camera.size == (WIDTH, HEIGHT)
    assert_projects_as_opencv(rig, K, LENS)


def test_rectified_cropped_and_binned_frames(saved):
    ideal = np.array([[150.0, 0, 48], [0, 149, 51], [0, 0, 1]])
    assert_projects_as_opencv(import_rig(saved(ROS), PLANE, rectified=True).rig, ideal, None)
    changes = {"binning_x": 2, "binning_y": 2}
    changes["roi"] = {"x_offset": 10, "y_offset": 20, "width": 100, "height": 60}
    camera = import_rig(saved(next(yaml.safe_load_all(ECHO)) | changes), PLANE).rig.camera
    assert (camera.size, camera.focal) == ((50, 30), (71.5, 70.75))
    assert camera.centre == pytest.approx(((47.3 - 10.5) / 2, (50.9 - 20.5) / 2))


def changed(content, table, **keys):
    return content | {table: content[table] | keys}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ROS, "no laser; give the laser's plane with --plane"),
        (ROS.replace("plumb_bob", "equidistant"), "lens model is equidistant"),
        (OLD_OPENCV + "fisheye_model: 1", "lens model is fisheye"),
        (ROS.replace("143., 0.", "143., 2."), "skew of 2"),
        (ROS.replace("0.11,", "0,11,"), "must hold 0 or 4 or 5 or 8 or 12 or 14 numbers, not 6"),
        (ROS.replace("141.5", ".nan"), "camera_matrix must hold finite numbers"),
        (ROS.replace("image_width: 128", "image_width: 40"), "not suit frames of 40×96"),
        (horus(camera_width=1280, camera_height=960), "not suit frames of 960×1280"),
        ("[profile]\nnormal_left = 1,0,1\nresolution = HD", "as in 1280x960"),
        (ROS.replace("image_width: 128", ""), "--size"),
        (ROS[:110], "line 7: not valid YAML"),
        ("<opencv_storage><K>", "cannot be parsed"),
        ("just some words", "it has no camera_matrix"),
        ("a: &a [1,1,1,1,1,1,1,1,1,1,*a]\nK: *a", "YAML|the limit"),
        (changed(fabscan(), "calibration", camera_matrix=[]), "camera_matrix is not set"),
        (changed(fabscan(), "calibration", laser_planes=[]), "no laser that it uses"),
        (changed(fabscan(), "calibration", platform_rotation=(-R).tolist()), "not a rotation"),
        (changed(fabscan(), "camera", hflip="maybe"), "camera.hflip must be true or false"),
        (horus(rotation_matrix=[[0.0] * 3] * 3), "rotation_matrix is not set"),
        ({"profile_settings": {}}, "profile alone"),
    ],
    ids=range(20),
)
def test_a_file_that_cannot_make_a_rig_is_refused_with_the_cause(saved, content, cause):
    with pytest.raises(InputError, match=rf"file\.json: .*({cause})"):
        import_rig(saved(content))


@pytest.mark.parametrize(
    ("scene", "keys", "target", "name"),
    [
        ("turntable", {}, "opencv", "c.xml"),
        ("conveyor", {"lens.tilt": [3, -1]}, "opencv", "c.yml"),
        ("thesis", {}, "opencv", "c.json"),
        ("booth", {}, "ros", "c.yaml"),
    ],
)
def test_opencv_opens_what_goes_out_and_it_comes_back(tmp_path, scene, keys, target, name):
    rig, path = build_rig(load_scene(scene, keys).typical), tmp_path / name
    number = len(rig.cameras) - 1
    export_rig(rig, path, target, number)
    export_rig(rig, path, target, number, force=True)
    head, storage = rig.head(number), cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
    names = "rotation_matrix", "translation_vector", "camera_matrix", "distortion_coefficients"
    pixels, line = np.array([[0.4, 0.6], [0.55, 0.5]]) * head.camera.size, head.lines // 2
    points = triangulate(head, line, pixels)
    turn, shift, *lens = (storage.getNode(key).mat() for key in names)
    assert cv2.projectPoints(points, turn, shift, *lens)[0][:, 0] == pytest.approx(pixels, abs=1e-3)
    assert storage.getNode("image_width").real() == head.camera.size[0]
    if (planes := storage.getNode("laser_planes").mat()) is not None:
        assert (points @ turn.T + shift.T) @ planes[line, :3] == pytest.approx(planes[line, 3])
    assert (planes is None) == (scene == "thesis")
    if target == "ros":
        assert yaml.safe_load(path.read_text())["distortion_model"] == "plumb_bob"
    back = import_rig(path).rig
    assert triangulate(back, line, pixels) == pytest.approx(points, abs=1e-9)
    assert back.stage == rig.stage and back.origins == pytest.approx(head.origins)


def test_the_command_takes_planes_with_units(saved, tmp_path):
    words = ["import-rig", str(saved(ROS)), "-o", str(tmp_path / "rig.toml"), "--plane"]
    assert "with a unit" in str(CliRunner().invoke(app, [*words, "0.8,0,0.6,80"]).exception)
    assert not CliRunner().invoke(app, [*words, "-0.8,0,-0.6,-80mm"]).exit_code
    pixel = np.array([[60.0, 40]])
    same = triangulate(import_rig(saved(ROS), PLANE).rig, 0, pixel)
    assert triangulate(Rig.load(tmp_path / "rig.toml"), 0, pixel) == pytest.approx(same)
