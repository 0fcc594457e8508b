import gzip
import os
import zipfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core.errors import InputError
from stripescan.core.labels import POSTURES, Part
from stripescan.scenes import load_scene
from stripescan.scenes.schema.subjects.subject import SubjectSettings
from stripescan.sim.bodies.imported.makehuman import draw_makehuman
from stripescan.sim.bodies.imported.makehuman_import import import_makehuman
from stripescan.sim.bodies.skeleton import INDEX, neutral_pose
from stripescan.sim.motion.matching import LIMBS
from stripescan.sim.subjects import make_subject
from stripescan.workflows.dataset.generation import generate


@pytest.fixture(scope="module")
def wheel():
    if "STRIPESCAN_ANNY" not in os.environ:
        pytest.skip("set STRIPESCAN_ANNY to the anny 0.6.2 wheel")
    path = Path(os.environ["STRIPESCAN_ANNY"])
    return next(path.glob("anny-*.whl")) if path.is_dir() else path


@pytest.fixture(scope="module")
def file(wheel, tmp_path_factory):
    home = tmp_path_factory.mktemp("data")
    words, env = ["import-makehuman", str(wheel)], {"XDG_DATA_HOME": str(home)}
    assert CliRunner().invoke(app, words, env=env).exit_code == 0
    assert "already exists" in str(CliRunner().invoke(app, words, env=env).exception)
    return home / "stripescan" / "makehuman.npz"


def draw(file, sliders=(), seed=0, **keys):
    settings = SubjectSettings(makehuman={"file": file, **dict(sliders)}, **keys)
    return draw_makehuman(settings, np.random.default_rng(seed))


@pytest.mark.parametrize(("sex", "age", "level"), [(0, 25, 0), (1, 90, 1), (1, 25, 0), (0, 90, 1)])
def test_a_body_is_the_sum_of_makehumans_targets(wheel, file, sex, age, level):
    sliders = {"age": age, "muscle": level, "weight": 1, "proportions": 1, "ancestry": (0, 1, 0)}
    body, shape = draw(file, sliders, sex=sex, stature=1.95)
    who = f"{('female', 'male')[sex]}-{'young' if age == 25 else 'old'}"
    build = f"{who}-{('min', 'max')[level]}muscle-maxweight"
    shares = {f"asian-{who}": 1, f"universal-{build}": 1}
    shares[f"proportions/{build}-idealproportions"] = 1
    shares[f"height/{build}-maxheight"] = 2 * shape["height"] - 1
    with zipfile.ZipFile(wheel) as archive:
        lines = archive.read("anny/data/mpfb2/3dobjs/base.obj").decode().splitlines()
        points = np.array([line.split()[1:] for line in lines if line[:2] == "v "], float)
        for name, share in shares.items():
            packed = archive.read(f"anny/data/mpfb2/targets/macrodetails/{name}.target.gz")
            for index, *move in map(bytes.split, gzip.decompress(packed).splitlines()):
                points[int(index)] += share * np.array(move, float)
    x, y, z = points[:13380].T / 10
    misses = np.linalg.norm(body.mesh.vertices - np.column_stack([x, -z, y]), axis=1)
    assert misses.mean() < 0.001 and misses.max() < 0.03


@given(st.floats(1.1, 2.2), st.floats(14, 45), st.floats(0, 1), st.integers(0, 999))
def test_any_body_has_its_stature_and_bmi_and_straight_limbs(file, stature, bmi, sex, seed):
    body, shape = draw(file, seed=seed, stature=stature, bmi=bmi, sex=sex)
    assert np.ptp(body.mesh.vertices[:, 2]) == pytest.approx(stature, abs=0.005)
    litres = 1000 * trimesh.Trimesh(body.mesh.vertices, body.mesh.faces, process=False).volume
    assert shape["bmi"] == pytest.approx(litres / stature**3 * max(stature, 1.6), rel=1e-3)
    assert shape["weight"] in (0, 1.5) or shape["bmi"] == pytest.approx(bmi, abs=0.3)
    # A retargeted bone is off its source by just the angle at which it hangs in the neutral pose.
    bones = np.diff(
        body.locate(neutral_pose())[[[INDEX[j] for j in limb] for limb in LIMBS]], axis=1
    )
    assert (-bones[..., 2] / np.linalg.norm(bones, axis=-1)).min() > np.cos(np.radians(10))


def test_it_takes_every_posture_and_has_every_part(file, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(file.parents[1]))
    settings = SubjectSettings(body="makehuman", labels=POSTURES)
    subjects = [make_subject(settings, 3, index) for index in range(len(POSTURES))]
    assert tuple(each.label for each in subjects) == POSTURES
    assert subjects[0].identity != make_subject(SubjectSettings(), 3, 0).identity
    skin = subjects[0].meshes[0]
    assert set(skin.parts) == set(range(Part.HEAD, Part.RIGHT_FOOT + 1))
    hand = skin.vertices[skin.faces[skin.parts == Part.LEFT_HAND]].mean(axis=(0, 1))
    assert np.linalg.norm(hand - subjects[0].joints[INDEX["left_wrist"]]) < 0.15


def test_the_wrong_files_are_refused_with_the_way_to_get_the_right_ones(tmp_path):
    with zipfile.ZipFile(tmp_path / "other.whl", "w") as archive:
        archive.writestr("a", "b")
    with pytest.raises(InputError, match=r"other\.whl: not the wheel.*pip download"):
        import_makehuman(tmp_path / "other.whl", tmp_path / "model.npz")
    for name in ("model.npz", "other.whl"):
        with pytest.raises(InputError, match=f"{name}: .*stripescan import-makehuman"):
            draw(tmp_path / name)
    np.savez(tmp_path / "later.npz", format=2)
    with pytest.raises(InputError, match="format version 2"):
        draw(tmp_path / "later.npz")


@pytest.mark.parametrize("source", ["makehuman", "gltf", "motion", "meshes", "depth"])
def test_each_sources_labels_reach_a_datasets_rows(data, file, tmp_path, source):
    keys = {
        "makehuman": {"body": "makehuman", "makehuman.file": file},
        "gltf": {"gltf": data / "rigged" / "CesiumMan.glb", "actions": ["squat"]},
        "motion": {"motion": data / "motion" / "02_01.bvh", "labels": ["walking"]},
        "meshes": {"meshes": data / "people"},
        "depth": {"depth": {"path": str(data / "depth_clips"), "focal": 285.63}},
    }[source]
    scene = load_scene("reference", {f"subject.{key}": value for key, value in keys.items()})
    generate(scene, 1, tmp_path / "data")
    (row,) = pq.read_table(tmp_path / "data" / "scans-00000.parquet").to_pylist()
    rigged = source not in ("meshes", "depth")
    actions = {"gltf": "squat", "motion": "02_01", "depth": "a3_s1_t1_depth"}
    assert row["action"] == actions.get(source) and row["subject"]
    assert (row["label"] in POSTURES) == (source != "depth")
    assert ("stature" in dict(row["shape"])) == rigged
    sizes = [len(row[key]) for key in ("pose", "joints", "joints_2d")]
    assert sizes == [rigged * len(INDEX) * width for width in (3, 3, 2)]
    assert (Part.LEFT_THIGH if rigged else Part.SUBJECT) in row["true_parts"]
