"""Files that are too large, or that reach beyond themselves, are refused."""

import gzip
import io
import json
import os
import resource
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import trimesh
from scipy.io import savemat

from stripescan.cli import main
from stripescan.core.errors import InputError
from stripescan.core.io import matlab
from stripescan.core.io.images import read_image
from stripescan.core.validation import read_toml
from stripescan.hardware.cameras.recording import Recording
from stripescan.recognizer.io.model_file import read_model
from stripescan.scenes.schema.subjects.sources import DepthSettings
from stripescan.sim.bodies.imported import makehuman, makehuman_import
from stripescan.sim.meshes import depth
from stripescan.sim.meshes.loading import load_mesh
from stripescan.sim.motion.bvh import read_bvh
from stripescan.workflows.dataset.manifest import Manifest

HEADER = '{"format": 1}'


def zipped(members, method=zipfile.ZIP_DEFLATED, declared=None):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
        archive.infolist()[-1].file_size = declared or archive.infolist()[-1].file_size
    return stream.getvalue()


def png(side):
    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(b"\0"), b"IEND"]
    packed = ((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(packed)


def gltf(**more):
    mesh = {"primitives": [{"attributes": {"POSITION": 0}}]}
    accessor = {"count": 3 * 10**8, "type": "VEC3", "componentType": 5126}
    tables = {"asset": {"version": "2.0"}, "meshes": [mesh], "accessors": [accessor]}
    return json.dumps(tables | more).encode()


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def read_depth(path):
    return depth.open_depth(depth.recording_in_turn(path, 0), DepthSettings(path=path, focal=10))


PLY = b"ply\nformat ascii 1.0\nelement vertex 3\nelement face 900000000\nend_header\n"
Y4M = b"YUV4MPEG2 W16000 H16000 F10:1 Ip A1:1 C444\nFRAME\n" + bytes(999)
TOO_MUCH = {
    "large.toml": (read_toml, b"#" * 2**22, "the limit is 2 MB"),
    "deep.toml": (read_toml, b"a = " + b"[" * 9000, "not valid TOML"),
    "key.toml": (read_toml, b"a." * 9000 + b"a = 1", "line 1: a key has over 32 parts"),
    "number.toml": (read_toml, b"a = " + b"9" * 5000, "not valid TOML"),
    "dataset.json": (lambda path: Manifest.load(path.parent), b"[" * 9000, "not valid JSON"),
    "wide.png": (read_image, png(10_000), "over 8192 pixels"),
    "wider.png": (read_image, png(10**6), "over 8192 pixels"),
    "wide.avi": (lambda path: Recording([path]), Y4M, "over 8192 pixels"),
    "faces.ply": (load_mesh, PLY, "over 5,000,000 triangles"),
    "faces.off": (load_mesh, b"OFF\n3 900000000 0\n", "over 5,000,000 triangles"),
    "zeros.gltf": (load_mesh, gltf(), "over 5,000,000 triangles"),
    "bomb.3mf": (load_mesh, zipped({"a": "a"}, declared=2**30), "the limit is 256 MB"),
    "meshes.zip": (load_mesh, zipped({"a.obj": "v 0 0 0"}), "use one of"),
    "far.obj": (load_mesh, b"v 0 0 0\nv 1e20 0 0\nv 0 1 0\nf 1 2 3", "vertex 1 is over 100 km"),
    "lines.bvh": (read_bvh, b"\n" * 2**21, "over 2,000,000 lines"),
    "bomb.zip": (read_model, zipped({"a": "a"}, declared=2**31), "the limit is 1024 MB"),
    "bzip.zip": (read_model, zipped({"model.json": HEADER}, zipfile.ZIP_BZIP2), "with deflate"),
    "bomb.npz": (makehuman._load, zipped({"a.npy": "a"}, declared=2**30), "the limit is 64 MB"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_is_refused_with_its_limit(tmp_path, recwarn, name):
    read, data, cause = TOO_MUCH[name]
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)
    assert not recwarn


def test_a_compressed_depth_clip_is_measured_in_bytes(tmp_path, monkeypatch):
    savemat(tmp_path / "a.mat", {"d": np.zeros((10, 10, 10))}, do_compression=True)
    monkeypatch.setattr(matlab, "MAX_ARRAY_BYTES", 4000)
    with pytest.raises(InputError, match="d unpacks to over 0 MB, the limit"):
        read_depth(tmp_path / "a.mat")


def test_a_matlab_type_that_would_crash_scipy(tmp_path):
    savemat(tmp_path / "a.mat", {"d": np.zeros((4, 4))})
    data = bytearray((tmp_path / "a.mat").read_bytes())
    assert data[176] == 9
    data[176] = 200
    (tmp_path / "a.mat").write_bytes(data)
    with pytest.raises(InputError, match=r"a\.mat: d is damaged"):
        read_depth(tmp_path / "a.mat")


def test_a_gzip_bomb_in_the_makehuman_wheel(tmp_path):
    name = "anny/data/mpfb2/targets/macrodetails/a.target.gz"
    (tmp_path / "a.whl").write_bytes(zipped({name: gzip.compress(bytes(2**20)) * 2000}))
    wheel = object.__new__(makehuman_import._Wheel)
    with zipfile.ZipFile(tmp_path / "a.whl") as wheel._archive:  # noqa: SIM117
        with pytest.raises(InputError, match=r"a\.target\.gz unpacks to over 16 MB, the limit"):
            wheel.target("a")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize(
    ("name", "read"), [("a.zip", read_model), ("a.npz", makehuman._load), ("a.npy", read_depth)]
)
def test_a_pickle_is_never_run(tmp_path, name, read):
    data = npy(np.array([[Trap(tmp_path / "ran")]]))
    archive = zipped({"model.json": HEADER, "basis.npy": data})
    (tmp_path / name).write_bytes(data if name == "a.npy" else archive)
    with pytest.raises(InputError, match=name):
        read(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_the_names_in_a_model_are_not_paths(tmp_path, monkeypatch):
    (inner := tmp_path / "inner").mkdir()
    monkeypatch.chdir(inner)
    members = {"model.json": HEADER, "../a.npy": npy(1), f"{tmp_path}/b.npy": npy(2)}
    (inner / "a.zip").write_bytes(zipped(members))
    assert len(read_model(inner / "a.zip")[1]) == 2
    assert sorted(tmp_path.rglob("*")) == [inner, inner / "a.zip"]


@pytest.mark.parametrize(
    "uri", ["../a.bin", "%2e%2e/a.bin", "..\\a.bin", "{}/a.bin", "x://y/a.bin"]
)
def test_a_gltf_buffer_lies_in_its_folder(tmp_path, uri):
    parts = trimesh.creation.box().export(file_type="gltf", merge_buffers=True)
    tables = json.loads(parts.pop("model.gltf"))
    tables["buffers"][0]["uri"] = uri.format(tmp_path)
    (inner := tmp_path / "inner").mkdir()
    for folder in tmp_path, inner:
        (folder / "a.bin").write_bytes(*parts.values())
    (inner / "a.gltf").write_text(json.dumps(tables))
    with pytest.raises(InputError, match=r"a\.gltf: a buffer must be in the file's folder"):
        load_mesh(inner / "a.gltf")


def test_an_obj_file_is_read_without_its_materials(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(trimesh.resolvers.FilePathResolver, "get", lambda _, n: asked.append(n))
    (tmp_path / "a.obj").write_text("mtllib ../a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert len(load_mesh(tmp_path / "a.obj").faces) == 1
    assert not asked


def test_a_playlist_is_not_a_video(files):
    path = files / "captures/one/frames/a.mp4"
    path.write_text("ffconcat version 1.0\nfile 000.png\n")
    with pytest.raises(InputError, match=r"a\.mp4: not a video"):
        list(Recording([path]))


def test_a_command_that_runs_out_of_memory_says_so_in_one_line(files, tmp_path):
    capture = files / "captures/one"
    text = (capture / "capture.toml").read_text().replace("lines = [", "lines = [" + "0," * 900)
    (capture / "capture.toml").write_text(text)
    for number in range(8, 908):
        (capture / f"frames/{number}.png").touch()
    (capture / "frames/000.png").write_bytes(b"P5 2000 2000 255 " + bytes(2000**2))
    ran = subprocess.run(
        [sys.executable, "-m", "stripescan.cli", "export", capture, "-o", tmp_path / "a.ply"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1)
    assert "not enough memory" in ran.stderr
    assert not (tmp_path / "a.ply").exists()


def test_so_does_one_that_runs_out_within_opencv(monkeypatch, capsys):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(main, "app", lambda **_: cv2.repeat(np.zeros((1, 1)), 2**28, 2**28))
    with pytest.raises(SystemExit, match="2"):
        main.main()
    assert capsys.readouterr().err == "not enough memory for this input\n"


def test_reading_a_dataset_leaves_room_under_a_2_gb_cap(files):
    script = "import atexit; from stripescan.cli.main import main; import psutil\n"
    script += "atexit.register(lambda: print(psutil.Process().memory_info().vms)); main()"
    ran = subprocess.run(
        [sys.executable, "-c", script, "inspect", files / "dataset"],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        check=True,
    )
    assert int(ran.stdout.split()[-1]) < 1.3 * 2**30
