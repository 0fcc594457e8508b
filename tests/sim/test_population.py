import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
import trimesh
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from stripescan.core.labels import POSTURES, Part
from stripescan.scenes.schema.subjects.people import Clothes, PopulationSettings, Thing
from stripescan.sim.bodies.skeleton import INDEX, neutral_pose, pair
from stripescan.sim.meshes.mesh import Material, Mesh
from stripescan.sim.population import draw_person, labelled_role
from stripescan.sim.portraits import portrait

wardrobes = st.fixed_dictionaries(
    {
        name: st.sampled_from(get_args(Clothes.model_fields[name].annotation))
        for name in ("top", "bottom", "hair", "shoes")
    }
    | {"top_fit": st.floats(0, 1), "bottom_fit": st.floats(0, 1), "backpack": st.booleans()}
)


def draw(label, index=0, delay=0.0, **keys):
    return labelled_role(PopulationSettings(**keys), label, 1, index)((0, 0, 0), 0, float(delay))


def standing(**clothes):
    person = draw_person(PopulationSettings(clothes=Clothes(**clothes)), 1, 0)
    return person.posed(neutral_pose(), (0, 0, 0), 0)[0]


def solid(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)


def bounds(mesh, chosen):
    corners = mesh.vertices[mesh.faces[chosen].ravel()]
    return np.array([corners.min(axis=0), corners.max(axis=0)])


@given(wardrobes, st.sampled_from([*POSTURES, "object"]), st.integers(0, 10**6))
def test_every_mesh_is_fit_for_the_kernels_and_above_the_floor(clothes, label, index):
    meshes = draw(label, index, clothes=clothes).meshes
    assert min(mesh.vertices[:, 2].min() for mesh in meshes) == pytest.approx(0, abs=0.005)
    for mesh in meshes:
        arrays = mesh.vertices, mesh.faces, mesh.parts, mesh.materials
        assert [array.dtype for array in arrays] == ["float32", "int32", "uint8", "uint8"]
        assert all(array.flags.c_contiguous for array in arrays)
        assert 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.vertices)
        assert np.abs(mesh.vertices).max() < 2.5


def test_another_process_draws_the_same_person():
    script = (
        "import sys; from stripescan.sim.population import *;"
        "settings = PopulationSettings(clothes={'top': 'jacket'});"
        "drawn = labelled_role(settings, 'sitting', 1, 9)((0, 0, 0), 0, 0);"
        "sys.stdout.buffer.write(b''.join(mesh.vertices.tobytes() for mesh in drawn.meshes))"
    )
    theirs = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    draw("sitting", 8)
    ours = draw("sitting", 9, clothes={"top": "jacket"}).meshes
    assert theirs == b"".join(mesh.vertices.tobytes() for mesh in ours)


def test_each_garment_covers_its_own_parts():
    (skin,) = standing(top="t_shirt", bottom="trousers", hair="short", shoes="shoes")

    def made_of(part):
        return {Material(material).name for material in skin.materials[skin.parts == part]}

    assert made_of(Part.CHEST) == {"TOP"}
    assert made_of(Part.LEFT_UPPER_ARM) == {"TOP", "SKIN"}
    assert made_of(Part.LEFT_HAND) == {"SKIN"}
    assert made_of(Part.HEAD) == {"SKIN", "HAIR"}
    assert "BOTTOM" in made_of(Part.RIGHT_CALF)
    assert "SHOES" in made_of(Part.RIGHT_FOOT)


def test_looser_clothes_take_more_room_and_close_the_gap_between_the_legs():
    nude, tight, baggy = (
        standing()[0],
        *(
            standing(top="long_sleeves", bottom="trousers", top_fit=fit, bottom_fit=fit)[0]
            for fit in (0, 1)
        ),
    )
    assert solid(nude).volume < solid(tight).volume < 0.8 * solid(baggy).volume
    assert bounds(tight, tight.parts == Part.LEFT_CALF)[0, 0] > 0.015
    assert bounds(baggy, baggy.parts == Part.LEFT_CALF)[0, 0] < 0.005


def test_folds_crease_the_cloth():
    def roughness(folds):
        (skin,) = standing(top="jacket", top_fit=1, folds=folds)
        surface = solid(skin)
        waist = skin.parts[surface.face_adjacency[:, 0]] == Part.WAIST
        return surface.face_adjacency_angles[waist].mean()

    assert roughness(1) > 1.3 * roughness(0)


@given(st.sampled_from(["attention", "legs_apart", "walking"]), st.integers(0, 10**6))
def test_a_long_skirt_goes_round_both_knees(label, index):
    drawn = draw(label, index, clothes={"bottom": "long_skirt"})
    planes = ConvexHull(drawn.meshes[1].vertices).equations
    assert (drawn.joints[pair("knee"), :] @ planes[:, :3].T + planes[:, 3]).max() < -0.035


def test_a_backpack_sits_against_the_back():
    skin, pack = standing(backpack=True)
    back = bounds(skin, skin.parts == Part.CHEST)[1, 1]
    (_, front, bottom), (_, rear, top) = solid(pack).bounds
    assert back - 0.08 < front < back < rear - 0.05
    assert 0.9 < bottom < top < 1.55


@given(st.floats(1.2, 2.05), st.floats(16, 40), st.integers(0, 10**6))
@example(2, 16, 237781)
def test_a_seat_meets_the_buttocks(stature, bmi, index):
    drawn = draw("sitting", index, stature=stature, bmi=bmi)
    skin, seat = drawn.meshes
    pelvis = drawn.joints[INDEX["pelvis"]]
    corners = skin.vertices[skin.faces[:, 0]]
    beneath = np.linalg.norm(corners[:, :2] - pelvis[:2], axis=1) < 0.1
    shins = np.isin(skin.parts, [part for part in Part if part.name.endswith(("CALF", "FOOT"))])
    level = solid(seat).triangles_center[solid(seat).face_normals[:, 2] > 0.99, 2]
    sunk = level[level < pelvis[2]].max() - corners[beneath & ~shins, 2].min()
    assert -0.01 < sunk < 0.08


def test_feet_are_tucked_only_under_seats_that_have_room():
    tucked = 0
    for index in range(300):
        drawn = draw("sitting", index)
        ankles = drawn.joints[pair("ankle"), :]
        near = ankles[np.linalg.norm(ankles[:, :2] - drawn.joints[0, :2], axis=1) < 0.15]
        if len(near):
            tucked += 1
            for piece in solid(drawn.meshes[1]).split():
                planes = ConvexHull(piece.vertices).equations
                assert (near @ planes[:, :3].T + planes[:, 3]).max(axis=1).min() > -0.025
    assert tucked > 5


@pytest.mark.parametrize("kind", get_args(Thing))
def test_objects_are_closed_solids_of_many_sizes_on_the_floor(kind):
    things = [solid(draw("object", index, objects=[kind]).meshes[0]) for index in range(30)]
    assert all(thing.is_volume and abs(thing.bounds[0, 2]) < 0.01 for thing in things)
    heights = [thing.bounds[1, 2] for thing in things]
    assert 0.18 < min(heights) < max(heights) - 0.25 < 1.9


def test_animals_range_from_cat_to_pony_and_have_four_feet():
    animals = [draw("object", index, objects=["animal"]).meshes[0] for index in range(60)]
    heights = [animal.vertices[:, 2].max() for animal in animals]
    assert min(heights) < 0.35 < 1.3 < max(heights)
    pieces = solid(animals[0]).split(only_watertight=False)
    assert sum(piece.bounds[0, 2] < 1e-4 for piece in pieces) == 4


def test_nobody_has_no_meshes():
    assert draw("nobody").meshes == ()


def test_swaying_moves_the_hands_smoothly_and_leaves_the_feet():
    start, soon, later = (draw("arms_out", delay=delay, sway=4).joints for delay in (0, 0.01, 1))
    hands, feet = list(pair("fingertip")), list(pair("toes"))
    assert np.abs(soon - start).max() < 0.005 < np.abs(later - start)[hands].max() < 0.2
    assert np.allclose(later[feet], start[feet], atol=1e-6)
    assert np.array_equal(draw("arms_out", delay=1).joints, start)


def test_a_portrait_shows_a_box_at_its_size():
    box = trimesh.creation.box(bounds=[(0, 2.9, 0), (0.5, 3.1, 1)])
    mesh = Mesh.uniform(box.vertices, box.faces, Part.OBJECT, Material.THING)
    for yaw, width in ((0, 50), (90, 20)):
        picture = portrait([mesh], (200, 200), yaw, centre=(0, 3), span=2).astype(int)
        rows, columns = np.nonzero(picture[..., 0] - picture[..., 2] > 25)
        assert (np.ptp(rows) + 1, np.ptp(columns) + 1) == pytest.approx((100, width), abs=1)
