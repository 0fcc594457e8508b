"""A mesh file's own colours, as trimesh writes them and as people do."""

import json

import numpy as np
import pytest
import trimesh
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

import stripescan as ss
from stripescan.sim.meshes.mesh import Material
from stripescan.sim.shot import Shot
from stripescan.sim.textures.imported import read_appearance

# A square in x and y, with y up.
CORNERS = np.array([[-0.5, 0, 0], [0.5, 0, 0], [0.5, 1, 0], [-0.5, 1, 0]])
UV = CORNERS[:, :2] + (0.5, 0)
QUARTERS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [188, 188, 188]]], np.uint8)
LINEAR = np.array([[[1, 0, 0], [0, 1, 0]], [[0, 0, 1], [0.503] * 3]])
IMAGE = Image.fromarray(QUARTERS.repeat(16, 0).repeat(16, 1))
OBJ = "mtllib a b.mtl\n" + "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS)
OBJ += "".join(f"vt {u} {v}\n" for u, v in UV) + "usemtl print\n"


def square(**options):
    return trimesh.Trimesh(CORNERS, [[0, 1, 2], [0, 2, 3]], process=False, **options)


def shot_of(path, look=True, material=None):
    piece = {"mesh": path, "up": "y", "position": [0, 2, 0.5], "material": material}
    tables = {
        "camera": {"size": [64, 64], "focal": 100},
        "room": {"floor": False, "furniture": [piece]},
    }
    scene = ss.load_scene(tables | ({"look": {"fill": 1}} if look else {}))
    return Shot(scene.draw(0, 0), 0, 0, subjects=())


def quarters(path, **options):
    """The colours in the middle of each, less a dielectric's 4 % of gloss."""
    picture = shot_of(path, **options).room_light()
    return (picture[np.ix_([19, 44], [19, 44])] - 0.04) / 0.96


def written(
    folder, faces="f 1/1 2/2 3/3 4/4", library="newmtl print\nmap_Kd -bm 1 maps\\a b.png\n"
):
    (folder / "maps").mkdir()
    IMAGE.save(folder / "maps" / "a b.png")
    (folder / "a b.mtl").write_text(library)
    (folder / "a.obj").write_text(OBJ + faces)
    return folder / "a.obj"


@pytest.mark.parametrize("name", ["a.glb", "a.gltf"])
def test_a_gltf_texture_lies_the_right_way_up_times_its_factor(name, tmp_path):
    material = PBRMaterial(None, baseColorTexture=IMAGE, baseColorFactor=[255, 102, 255, 255])
    material.metallicFactor = 0.0
    square(visual=TextureVisuals(UV, material)).export(tmp_path / name)
    np.testing.assert_allclose(quarters(tmp_path / name), LINEAR * (1, 0.4, 1), atol=0.03)


def test_a_gltf_texture_may_be_moved(tmp_path):
    material = PBRMaterial(None, baseColorTexture=IMAGE, metallicFactor=0.0)
    square(visual=TextureVisuals(UV, material)).export(path := tmp_path / "a.gltf")
    tables = json.loads(path.read_text())
    texture = tables["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]
    texture["extensions"] = {"KHR_texture_transform": {"offset": [0.5, 0]}}
    path.write_text(json.dumps(tables))
    np.testing.assert_allclose(quarters(path), LINEAR[:, ::-1], atol=0.03)


@pytest.mark.parametrize("faces", ["f 1/1 2/2 3/3 4/4", "f -4/-4 -3/-3 -2/-2 -1/-1"])
def test_an_obj_texture_lies_the_right_way_up(faces, tmp_path):
    np.testing.assert_allclose(quarters(written(tmp_path, faces)), LINEAR, atol=0.03)


def test_each_face_of_an_obj_has_its_own_material(tmp_path):
    library = "newmtl print\nKd 0.8 0.1 0.1\nnewmtl other one\nKd 0.1 0.1 0.6\n"
    found = quarters(written(tmp_path, "f 1 2 3\nusemtl other one\nf 1 3 4", library))
    np.testing.assert_allclose(
        [found[1, 1], found[0, 0]], [[0.8, 0.1, 0.1], [0.1, 0.1, 0.6]], atol=0.03
    )


def test_a_scanned_ply_names_its_texture_in_a_comment(tmp_path):
    IMAGE.save(tmp_path / "skin.png")
    data = square(visual=TextureVisuals(UV, image=IMAGE)).export(file_type="ply")
    (tmp_path / "a.ply").write_bytes(
        data.replace(b"element", b"comment TextureFile skin.png\nelement", 1)
    )
    np.testing.assert_allclose(quarters(tmp_path / "a.ply")[0], LINEAR[0], atol=0.06)


@pytest.mark.parametrize(
    ("name", "grey"), [("a.ply", 0.503), ("a.obj", 0.503), ("a.glb", 188 / 255)]
)
def test_vertex_colours_are_blended(name, grey, tmp_path):
    """They are sRGB, except in glTF."""
    square(vertex_colors=[[0, 0, 0]] * 2 + [[188, 0, 188]] * 2).export(tmp_path / name)
    found = shot_of(tmp_path / name).room_light()[[19, 44], 32]
    np.testing.assert_allclose(found, np.outer([0.75, 0.25], [grey, 0, grey]), atol=0.02)


def test_face_colours_are_not(tmp_path):
    square(face_colors=[[255, 0, 0], [0, 255, 0]]).export(tmp_path / "a.ply")
    found = shot_of(tmp_path / "a.ply").room_light()[[44, 19], [44, 19]]
    np.testing.assert_allclose(found, [[1, 0, 0], [0, 1, 0]], atol=0.02)


def test_a_files_finish_reaches_the_laser_unless_the_scene_gives_another(tmp_path):
    material = PBRMaterial(None, baseColorFactor=[200] * 4, metallicFactor=1.0, roughnessFactor=0.2)
    square(visual=TextureVisuals(UV, material)).export(tmp_path / "a.glb")

    def finish(**options):
        shot = shot_of(tmp_path / "a.glb", **options)
        found = shot.settings.palette.furniture[shot.room[-1].materials[0] - len(Material)]
        return found.metalness, found.roughness

    assert finish() == (1, 0.2)
    assert finish(material={"roughness": 0.9}) == (0, 0.9)


def test_a_colour_in_the_scene_replaces_the_files(tmp_path):
    found = quarters(written(tmp_path), material={"colour": [0.2, 0.5, 0.2]})
    np.testing.assert_allclose(found - (0.2, 0.5, 0.2), 0, atol=0.03)


def test_a_file_without_colours_has_no_appearance(tmp_path):
    square().export(tmp_path / "a.stl")
    assert read_appearance(tmp_path / "a.stl") is None


@pytest.mark.parametrize(
    ("library", "words"),
    [
        ("newmtl print\nmap_Kd gone.png", r"gone\.png"),
        ("newmtl print\nmap_Kd ../a.png", "must be in the file's folder"),
        ("newmtl print\nmap_Kd a.obj", "not an image"),
        ("newmtl print\n\nKd 0,5 0,5 0,5", r"a b\.mtl: line 3"),
    ],
)
def test_a_bad_material_is_named_but_only_if_there_is_a_look(library, words, tmp_path):
    path = written(tmp_path, library=library)
    assert shot_of(path, look=False).frames.any()
    with pytest.raises(ss.InputError, match=words):
        shot_of(path)
