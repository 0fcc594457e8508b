import json
from collections import Counter

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from stripescan.core.errors import InputError
from stripescan.core.labels import POSTURES, SUPPORTS, Part
from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.sim.bodies.poses.labelling import label_pose
from stripescan.sim.bodies.skeleton import INDEX, pair
from stripescan.sim.rooms.obstacles import GIVE, NOTHING, obstacles_in
from stripescan.workflows.dataset.generation import generate

BED = {"kind": "box", "size": [1.0, 2.0, 0.5], "position": [0, 2.8, 0]}
WARD = [
    {"name": "resident", "on": 0, "yaw": 0, "blanket": True},
    {"label": "bending", "beside": "resident", "stature": 1.6},
]


def scanner(base="reference", seed=1, **keys):
    keys = {key.replace("__", "."): value for key, value in keys.items()}
    return VirtualScanner(load_scene(base, keys), seed)


def ward(people, furniture=(BED,), **keys):
    return scanner(room__furniture=list(furniture), people=people, **keys)


def part_of(subject, *parts):
    skin = subject.meshes[0]
    return skin.vertices[skin.faces[np.isin(skin.parts, parts), 0]]


def depth_in_box(points, box):
    half = np.array(box["size"]) / 2
    return (half - abs(points - box["position"] - (0, 0, half[2]))).min(axis=1).max()


@pytest.fixture(scope="module")
def shots():
    home = scanner("home")
    return [home.shot(index) for index in range(0, 750, 5)]


def test_a_home_has_nobody_to_four_people_in_every_posture_and_on_every_support(shots):
    people = [[each for each in shot.subjects if each.is_person] for shot in shots]
    assert {len(each) for each in people} == {0, 1, 2, 3, 4}
    everyone = [person for each in people for person in each]
    assert len(everyone) > 0.98 * sum(shot.settings.crowd.count for shot in shots)
    assert {each.label for each in everyone} == set(POSTURES)
    assert {each.support for each in everyone} == set(SUPPORTS)
    assert np.histogram([each.yaw for each in everyone], 6, (-180, 180))[0].min() > 20
    for each in everyone:
        assert label_pose(each.joints, each.support != "floor") == each.label
    assert all(len({person.identity for person in each}) == len(each) for each in people)
    parts = Counter(m.parts[0] for shot in shots for each in shot.subjects for m in each.meshes)
    assert parts[Part.BLANKET] > 5 and parts[Part.OBJECT] > 5


@given(st.integers(0, 149), st.integers(0, 10**6))
def test_the_collision_test_agrees_with_the_plans_distances(shots, index, seed):
    plan, rng = shots[index].setup.plan, np.random.default_rng(seed)
    centres = rng.uniform((-1, 1, 0), (1, 3, 1.5)) + rng.normal(0, 0.12, (40, 3))
    spheres = np.column_stack([centres, rng.uniform(0, 0.1, 40)])
    is_clear = (spheres[:, 3] - plan.clearance(centres)).max() <= GIVE
    assert (obstacles_in(plan).blocker(spheres) == NOTHING) == is_clear


def test_a_crowd_is_the_same_in_any_order_and_mostly_seen(shots):
    again = scanner("home")
    for shot in shots[40:4:-7]:
        for one, other in zip(shot.subjects, again.shot(shot.index).subjects, strict=True):
            assert np.array_equal(one.meshes[-1].vertices, other.meshes[-1].vertices)
    seen = [person.visible for shot in shots[::6] for person in shot.people]
    assert np.mean(np.greater(seen, 0.25)) > 0.7 and min(seen) < 0.5


def test_a_room_with_only_a_pet_is_of_nobody(tmp_path):
    pets = scanner("home", crowd={"count": 0, "pets": 1})
    shot = pets.shot(0)
    assert [each.label for each in shot.subjects] == ["object"]
    assert (shot.subject.label, shot.people) == ("nobody", ())
    assert generate(pets.scene, 2, tmp_path / "data", workers=1).new == 2


@pytest.mark.parametrize("index", range(4))
def test_a_resident_lies_under_a_blanket_with_a_carer_beside_the_bed(index):
    resident, carer = ward(WARD).shot(index).subjects
    assert (resident.label, resident.support) == ("lying", "bed")
    assert (carer.label, carer.support, carer.shape["stature"]) == ("bending", "floor", 1.6)
    assert resident.meshes[0].vertices[:, 2].min() == pytest.approx(0.5, abs=0.02)
    assert resident.joints[INDEX["head"], 1] > resident.joints[0, 1]
    assert depth_in_box(carer.meshes[0].vertices, BED) < 0.015
    assert np.linalg.norm(np.subtract(carer.position, resident.position)) < 1.7

    # Under every point of the cloth, the shins are lower than it.
    cloth, shins = resident.meshes[-1].vertices, part_of(resident, Part.LEFT_CALF, Part.RIGHT_CALF)
    above = cloth[np.linalg.norm(cloth[:, None, :2] - shins[::9, :2], axis=2).argmin(axis=0)]
    assert (above[:, 2] > shins[::9, 2]).all()
    assert cloth[:, 1].max() < resident.joints[INDEX["head"], 1]


def test_a_scan_writes_all_its_people(tmp_path):
    ward(WARD).scan(0).save(tmp_path / "c")
    labels = json.loads((tmp_path / "c/subject.json").read_text())
    found = {(each["instance"], each["label"], each["support"]) for each in labels["people"]}
    assert found == {(1, "lying", "bed"), (2, "bending", "floor")}
    assert labels["label"] == max(labels["people"], key=lambda each: each["points"])["label"]


@pytest.mark.parametrize(("height", "dangles"), [(0.3, False), (0.45, False), (0.8, True)])
def test_a_sitter_is_fitted_to_the_seats_height(height, dangles):
    box = {"kind": "box", "size": [0.6, 0.6, height], "position": [0, 3, 0]}
    sitters = ward([{"on": "box", "stature": 1.75}], [box])
    for index in range(8):
        (sitter,) = sitters.shot(index).subjects
        assert (sitter.label, sitter.support) == ("sitting", "seat")
        assert 0.06 < sitter.joints[pair("hip"), 2].mean() - height < 0.16
        assert 0 < depth_in_box(sitter.meshes[0].vertices, box) < 0.03
        feet = part_of(sitter, Part.LEFT_FOOT, Part.RIGHT_FOOT)[:, 2].min()
        assert feet > 0.15 if dangles else feet < 0.06


def test_a_listed_person_stands_where_the_scene_says():
    people = [{"position": [0.5, 1.5], "yaw": 90}, {"label": "sitting", "position": [-1, 2]}]
    standing, sitting = ward(people).shot(0).subjects
    assert (standing.label, standing.yaw) == ("standing", 90)
    assert standing.joints[0, :2] == pytest.approx((0.5, 1.5))
    assert sitting.meshes[-1].parts[0] == Part.SEAT


@pytest.mark.parametrize(
    ("people", "message"),
    [
        (
            [{"position": [0, 2.8]}],
            r"people\[0\] at \(0, 2.8\) .* inside room.furniture\[0\], a box",
        ),
        ([{"position": [2, 4]}], "inside a wall"),
        ([{"position": [2, 2]}] * 2, r"people\[1\] .* inside another person"),
        ([{"on": "bocks"}], r"people\[0\]: there is no bocks in the room; .*box"),
        ([{"on": 1}], r"there is no room.furniture\[1\]"),
        ([{"on": True}], "must be a name or a number"),
        ([{"on": 0, "label": "walking"}], "on goes with sitting or lying"),
        ([{"on": 0, "position": [0, 1]}], "position and on do not go together"),
        ([{"blanket": True}], "blanket goes with lying"),
        ([{"label": "lyng"}], "did you mean lying"),
        ([{"beside": "ann"}, {"name": "ann"}], "list ann before"),
        ([{"on": 0}] * 5, r"does not fit on room.furniture\[0\]"),
    ],
)
def test_people_who_cannot_be_placed_are_refused_in_one_line(people, message):
    with pytest.raises(InputError, match=message) as failure:
        ward(people).scan(0)
    assert "\n" not in str(failure.value)


def test_a_drawn_place_is_drawn_again_and_a_fixed_one_is_refused():
    keys = {"room__furniture": [BED], "subject__offset": {"uniform": [-1.2, 1.2]}}
    for shot in map(scanner(**keys).shot, range(30)):
        assert depth_in_box(shot.subject.meshes[0].vertices, BED) < 0.015
    with pytest.raises(InputError, match=r"would be inside room.furniture\[0\].*subject.distance"):
        scanner(**keys | {"subject__offset": 0, "subject__distance": 3}).scan(0)


def test_someone_who_travels_is_clear_for_the_whole_sequence():
    keys = {"room__furniture": [BED], "subject__sequence": {"scans": 8, "interval": 0.4}}
    keys |= {"subject__velocity": [1, 0], "subject__offset": -1.5}
    with pytest.raises(InputError, match=r"would run into room\.furniture"):
        scanner(**keys).scan(0)
    walkers = scanner(**keys, subject__distance={"uniform": [1, 3]})
    subjects = [walkers.shot(index).subject for index in range(24)]
    assert max(depth_in_box(each.meshes[0].vertices, BED) for each in subjects) < 0.015
    assert len({each.position[1] for each in subjects}) == 3


def test_a_mesh_whose_origin_is_not_at_its_feet_is_stood_on_the_floor(tmp_path):
    trimesh.creation.box(bounds=[(3, 5, -1), (3.4, 5.3, 0.7)]).export(tmp_path / "a.ply")
    people = [{"mesh": str(tmp_path / "a.ply"), "label": "standing", "position": [1, 2]}]
    (person,) = ward(people).shot(0).subjects
    assert (person.label, person.support) == ("standing", "floor")
    assert person.meshes[0].vertices.min(axis=0) == pytest.approx((0.8, 1.85, 0), abs=1e-5)


def test_poses_between_the_named_ones_get_the_label_of_the_rule():
    anyone = scanner(subject__labels=["any"])
    subjects = [anyone.shot(index).subject for index in range(100)]
    assert all(each.label == label_pose(each.joints, False) for each in subjects)
    assert len({each.label for each in subjects}) > 6
