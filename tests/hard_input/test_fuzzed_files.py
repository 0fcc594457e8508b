"""Damaged files are read or refused. STRIPESCAN_FUZZ=50 tries fifty times as many."""

import base64
import io
import json
import tomllib
import zipfile

import cv2
import numpy as np
import pytest
import tomli_w
import trimesh
from PIL import Image
from scipy.io import savemat

from stripescan.core.capture import Capture
from stripescan.core.io.images import read_image
from stripescan.hardware.cameras.recording import Recording
from stripescan.recognizer import Recognizer
from stripescan.recognizer.methods.media.model import Labelled, MediaModel
from stripescan.scenes import load_scene
from stripescan.scenes.geometry import build_rig
from stripescan.scenes.schema.subjects.motion import JointNames
from stripescan.scenes.schema.subjects.sources import DepthSettings
from stripescan.sim.bodies.imported.gltf import gltf_body
from stripescan.sim.bodies.skeleton import neutral_pose
from stripescan.sim.meshes import depth
from stripescan.sim.meshes.loading import load_mesh
from stripescan.sim.motion.retarget import load_clip
from stripescan.sim.rooms.room import floor_plan
from stripescan.workflows.inputs.labelled_scans import open_data
from stripescan.workflows.inputs.media_files import read_clip, read_picture
from stripescan.workflows.regression import regress


def answer(result):
    json.dumps([result.confidence, result.scores, result.position], allow_nan=False)


def test_scenes(fuzz, tmp_path):
    tables = load_scene("reference").resolved()
    tables["subject"] = {"mesh": "a.ply", "distance": {"normal": [3, 0.2]}, "velocity": [0, 0]}
    tables |= {"base": "reference", "instants": {"choice": [1, 2]}}
    tables["room"]["furniture"] = [{"size": [1, 1, {"log_uniform": [1, 2]}]}]

    def attempt():
        (tmp_path / "s.toml").write_text(tomli_w.dumps(fuzz.tree(tables)), encoding="utf-8")
        settings = load_scene(tmp_path / "s.toml").draw(0, 0)
        build_rig(settings), floor_plan(settings, 0, 0)

    fuzz.run(30, attempt)


@pytest.mark.parametrize("method", ["points", "thesis"])
def test_capture_manifests(fuzz, files, method):
    path, model = files / "captures/one/capture.toml", Recognizer.load(files / f"{method}.zip")
    tables = tomllib.loads(path.read_text())

    def attempt():
        changed = tables | {"rig": fuzz.tree(tables["rig"])}
        changed = fuzz.tree(tables) if fuzz.rng.random() < 0.2 else changed
        path.write_text(tomli_w.dumps(changed), encoding="utf-8")
        answer(model.recognize(Capture.load(path.parent)))

    fuzz.run(30, attempt)


@pytest.mark.parametrize("name", ["capture.toml", "truth.csv"])
def test_the_text_of_captures(fuzz, files, name):
    path = files / "captures/one" / name
    text = path.read_bytes()

    def attempt():
        path.write_bytes(fuzz.rng.choice([fuzz.words, fuzz.bytes])(text))
        list(open_data(path.parent))

    fuzz.run(12, attempt)


def test_baselines(fuzz, files):
    path = files / "captures/baseline.json"
    tables = json.loads(path.read_text())

    def attempt():
        path.write_text(json.dumps(tables | {"cases": fuzz.tree(tables["cases"])}))
        regress(files / "points.zip", path.parent)

    fuzz.run(10, attempt)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tif", ".pgm"])
@pytest.mark.filterwarnings("error::UserWarning")
def test_images_and_nothing_else_is_printed(fuzz, tmp_path, capfd, suffix):
    path, image = tmp_path / f"a{suffix}", np.arange(1024, dtype=np.uint8).reshape(32, 32)
    data = cv2.imencode(suffix, image)[1].tobytes()

    def attempt():
        path.write_bytes(fuzz.bytes(data))
        capfd.readouterr()
        try:
            read_image(path)
        except ValueError:
            # libjpeg prints for itself.
            assert suffix == ".jpg" or not (printed := capfd.readouterr().err), printed
            raise

    fuzz.run(30, attempt)


@pytest.mark.parametrize("suffix", [".gif", ".webp"])
def test_animations_and_transparent_pictures(fuzz, tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    first, *rest = (Image.new("RGBA", (16, 16), (level, 0, 0, level)) for level in (0, 99, 255))
    first.save(path, save_all=True, append_images=rest)
    data = path.read_bytes()

    def attempt():
        path.write_bytes(fuzz.bytes(data))
        fuzz.rng.choice([read_picture, lambda _: read_clip([path], path)])(path)

    fuzz.run(15, attempt)


def test_video(fuzz, tmp_path):
    path = tmp_path / "a.avi"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, (32, 32))
    for level in range(4):
        video.write(np.full((32, 32, 3), level, np.uint8))
    video.release()
    data = path.read_bytes()

    def attempt():
        path.write_bytes(fuzz.bytes(data))
        list(Recording([path]))

    fuzz.run(15, attempt)


@pytest.mark.parametrize("kind", ["ply", "stl", "obj", "off", "glb"])
def test_meshes(fuzz, tmp_path, kind):
    path = tmp_path / f"a.{kind}"
    trimesh.creation.box().export(path)
    data = path.read_bytes()

    def attempt():
        path.write_bytes(fuzz.rng.choice([fuzz.words, fuzz.bytes])(data))
        mesh = load_mesh(path)
        assert mesh.vertices.shape[1:] == mesh.faces.shape[1:] == (3,)
        assert np.isfinite(mesh.vertices).all()
        assert 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.vertices)

    fuzz.run(25, attempt)


@pytest.mark.parametrize("skinned", [False, True])
def test_gltf(fuzz, data, tmp_path, skinned):
    raw = (data / "rigged" / "RiggedFigure.glb").read_bytes()
    end = 20 + int.from_bytes(raw[12:16], "little")
    tables = json.loads(raw[20:end])
    tables = {key: tables[key] for key in tables.keys() - {"animations", "materials"}}
    tables["buffers"][0]["uri"] = "data:;base64," + base64.b64encode(raw[end + 8 :]).decode()

    def attempt():
        path = tmp_path / f"{fuzz.rng.random()}.gltf"
        path.write_text(json.dumps(fuzz.tree(dict(sorted(tables.items())))))
        if skinned:
            mesh = gltf_body(path, JointNames(), 1.7)[0].posed(neutral_pose())[0]
        else:
            mesh = load_mesh(path)
        assert np.isfinite(mesh.vertices).all()

    fuzz.run(25, attempt)


def test_motion(fuzz, data, tmp_path):
    lines = next((data / "motion").rglob("09_01.bvh")).read_bytes().splitlines()
    start = next(n for n, line in enumerate(lines) if line.startswith(b"Frames"))
    head, frames = lines[:start], [b"Frames: 1", *lines[start + 1 : start + 7]]

    def attempt():
        rng, kept = fuzz.rng, frames[: fuzz.rng.choice([3, 4, 7])]
        share = rng.choice([0, 0, 0, 0.5, 1])  # of the bones, which have no length
        bones = [b"OFFSET 0 0 0" if b"OFFSET" in x and rng.random() < share else x for x in head]
        text = b"\n".join(bones + kept)
        (tmp_path / "a.bvh").write_bytes(text if share else fuzz.words(text))
        clip = load_clip(tmp_path / "a.bvh")
        assert all(np.isfinite(value).all() for value in vars(clip).values())

    fuzz.run(20, attempt)


@pytest.mark.parametrize("suffix", [".npy", ".mat"])
def test_depth_clips(fuzz, tmp_path, suffix):
    stream, frames = io.BytesIO(), np.full((6, 6, 6), 2000, np.uint16)
    np.save(stream, frames) if suffix == ".npy" else savemat(stream, {"d": frames})

    def attempt():
        path = tmp_path / f"{fuzz.rng.random()}{suffix}"
        path.write_bytes(fuzz.bytes(stream.getvalue()))
        camera = DepthSettings(path=path, focal=10)
        depth.open_depth(depth.recording_in_turn(path, 0), camera).surface(0, camera)

    fuzz.run(25, attempt)


def changed_array(fuzz, data):
    array, rng, stream = np.load(io.BytesIO(data)), fuzz.rng, io.BytesIO()
    spike = array.astype(float) if array.dtype.kind != "U" else np.zeros(1)
    spike.flat[rng.randrange(spike.size)] = rng.choice([-1, 0, 1e6, 1e38, 1e308])
    kind = rng.choice([">f8", "f2", "g", "i1", "u8", "?", "c8", "U3"])
    with np.errstate(all="ignore"):
        choices = [spike, 0 * spike, -spike, spike.astype(kind), spike.T, spike[None]]
        np.save(
            stream, rng.choice([*choices, np.atleast_1d(spike)[1:], np.atleast_1d(spike)[..., 1:]])
        )
    return rng.choice([stream.getvalue()] * 5 + [fuzz.bytes(data)])


def fuzz_model(fuzz, rounds, path, use):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    whole, texts = path.read_bytes(), [name for name in members if name.endswith(".json")]

    def attempt():
        name = fuzz.rng.choice(fuzz.rng.choice([texts, list(members)]))
        if name in texts:
            data = json.dumps(fuzz.tree(json.loads(members[name])))
        else:
            data = changed_array(fuzz, members[name])
        with zipfile.ZipFile(path, "w") as archive:
            for key, value in (members | {name: data}).items():
                archive.writestr(key, value)
        if fuzz.rng.random() < 0.1:
            path.write_bytes(fuzz.bytes(whole))
        use(path)

    fuzz.run(rounds, attempt)


@pytest.mark.parametrize("method", ["points", "thesis"])
def test_models(fuzz, files, method):
    reading = next(iter(open_data(files / "dataset"))).reading
    fuzz_model(
        fuzz,
        40,
        files / f"{method}.zip",
        lambda path: answer(Recognizer.load(path).classify(reading)),
    )


def test_a_model_that_holds_estimators(fuzz, tmp_path):
    clips = np.zeros((4, 6, 24, 24), np.uint8)
    for number, time in np.ndindex(4, 6):
        place = 3 * time if number % 2 else 15 - 3 * time
        clips[number, time, 4 + number : 12 + number, place : place + 8] = 255
    examples = [Labelled(clip, "ab"[n % 2], str(n)) for n, clip in enumerate(clips)]
    MediaModel.train(examples, "gestures").save(tmp_path / "a.zip")

    def use(path):
        answer(MediaModel.load(path).recognize(clips[0]))

    fuzz_model(fuzz, 40, tmp_path / "a.zip", use)
