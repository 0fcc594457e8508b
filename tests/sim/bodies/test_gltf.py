import base64
import json
import re

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from stripescan.core.errors import InputError
from stripescan.core.labels import POSTURES, Part
from stripescan.scenes.schema.subjects.motion import JointNames
from stripescan.scenes.schema.subjects.subject import SubjectSettings
from stripescan.sim.bodies.imported.gltf import gltf_body
from stripescan.sim.bodies.skeleton import INDEX, neutral_pose
from stripescan.sim.meshes.gltf_file import read_skinned
from stripescan.sim.subjects import make_subject

FIGURES = ["CesiumMan.glb", "RiggedFigure.glb"]


def unpacked(data):
    """RiggedFigure's JSON, with its buffer inside, and that buffer."""
    raw = (data / "rigged" / "RiggedFigure.glb").read_bytes()
    end = 20 + int.from_bytes(raw[12:16], "little")
    tables, buffer = json.loads(raw[20:end]), raw[end + 8 :]
    tables["buffers"][0]["uri"] = "data:;base64," + base64.b64encode(buffer).decode()
    return tables, buffer


def load(tables, folder):
    (folder / "figure.gltf").write_text(json.dumps(tables), encoding="utf-8-sig")
    return gltf_body(folder / "figure.gltf", JointNames(), 1.7)[0]


@pytest.mark.parametrize("name", FIGURES)
def test_the_skin_is_the_one_that_trimesh_reads(data, name):
    ours = read_skinned(data / "rigged" / name)
    theirs = trimesh.load_scene(data / "rigged" / name, process=False).to_mesh()
    np.testing.assert_allclose(ours.vertices[ours.faces], theirs.triangles, atol=1e-4)


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_takes_every_posture(data, name):
    settings = SubjectSettings(gltf=data / "rigged" / name, labels=POSTURES, stature=1.8)
    subjects = [make_subject(settings, 0, index) for index in range(len(POSTURES))]
    assert tuple(each.label for each in subjects) == POSTURES
    assert len({each.identity for each in subjects}) == 1

    skin, joints = gltf_body(settings.gltf, JointNames(), 1.8)[0].posed(neutral_pose())
    assert skin.vertices[:, 2].max() == pytest.approx(1.8, abs=1e-4)
    assert joints[INDEX["left_toes"], 1] < joints[INDEX["left_ankle"], 1]
    for part, side in ((Part.LEFT_HAND, 1), (Part.RIGHT_CALF, -1)):
        assert (side * skin.vertices[skin.faces[skin.parts == part], 0] > 0).all()


def test_packing_scale_and_heading_do_not_change_the_body(data, tmp_path):
    packed = gltf_body(data / "rigged" / "RiggedFigure.glb", JointNames(), 1.7)[0]
    tables, buffer = unpacked(data)
    (tmp_path / "a b.bin").write_bytes(buffer)
    tables["buffers"][0]["uri"] = "a%20b.bin"
    tables["nodes"].append({"children": [0], "scale": [100] * 3, "rotation": [0, 1, 0, 0]})
    np.testing.assert_allclose(
        load(tables, tmp_path).mesh.vertices, packed.mesh.vertices, atol=1e-5
    )


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("nodes", 4, "children"), [99], "node 4: it refers to nodes[99], but there are 22"),
        (("nodes", 6, "children"), [0], "node 0: its parents form a loop"),
        (("nodes", 6, "children"), [8], "node 7: its child node 8 has another parent"),
        (("nodes", 5, "rotation"), [0, 0, 0, 0], "node 5: "),
        (("nodes", 1), {"mesh": 0}, "no node has a skinned mesh"),
        (("nodes", 1), {"mesh": 0, "skin": 3, "name": "Body"}, "node 1 (Body): it refers to skins"),
        (("skins", 0, "joints"), [2, 11], "node 1: a vertex uses joint 18, but the skin has 2"),
        (("accessors", 3, "count"), 10**12, "node 1: accessors[3] is empty, or runs past"),
        (("meshes", 0, "primitives", 0, "attributes"), {"POSITION": 3}, "node 1: JOINTS_0 is miss"),
        (("buffers", 0, "uri"), "../a.bin", "a buffer must be in the file's folder"),
        (("extensionsRequired",), ["KHR_draco_mesh_compression"], "it needs KHR_draco"),
    ],
)
def test_a_broken_file_names_the_node(data, tmp_path, place, value, message):
    tables = table = unpacked(data)[0]
    for step in place[:-1]:
        table = table[step]
    table[place[-1]] = value
    with pytest.raises(InputError, match=re.escape(f"figure.gltf: {message}")):
        load(tables, tmp_path)


@given(st.floats(0, 0.999))
def test_a_truncated_file_is_refused(data, tmp_path_factory, share):
    raw, path = (data / "rigged" / "RiggedFigure.glb").read_bytes(), tmp_path_factory.mktemp("glb")
    (path / "cut.glb").write_bytes(raw[: int(share * len(raw))])
    with pytest.raises(InputError, match=r"cut\.glb: "):
        read_skinned(path / "cut.glb")
