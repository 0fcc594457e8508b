import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from stripescan.core.errors import InputError
from stripescan.core.labels import POSTURES, Part
from stripescan.core.validation import validate
from stripescan.scenes.schema.subjects.people import PopulationSettings
from stripescan.sim.bodies.poses.labelling import label_pose
from stripescan.sim.bodies.shape import build_body
from stripescan.sim.bodies.skeleton import FLEX, INDEX, neutral_pose, pair
from stripescan.sim.population import labelled_role

FEET = Part.LEFT_FOOT, Part.RIGHT_FOOT
EXTREMITIES = [part for part in Part if part.name.endswith(("FOREARM", "HAND", "CALF", "FOOT"))]

people = st.fixed_dictionaries(
    {"stature": st.floats(1.2, 2.05), "bmi": st.floats(16, 40), "sex": st.floats(0, 1)}
)


def draw(label, index=0, yaw=0.0, **keys):
    settings = validate(PopulationSettings, {"labels": [label], **keys}, "test.toml")
    return labelled_role(settings, label, 5, index)((0, 3, 0), yaw, 0.0)


def points(mesh, *parts):
    return mesh.vertices[mesh.faces[np.isin(mesh.parts, parts), 0]]


def angle(a, b):
    return np.degrees(
        np.arccos(np.vecdot(a, b) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1))
    )


@pytest.mark.parametrize("label", POSTURES)
@given(person=people, index=st.integers(0, 10**6), yaw=st.floats(-180, 180))
def test_a_drawn_pose_has_its_label_and_is_possible(label, person, index, yaw):
    drawn = draw(label, index, yaw, **person)
    skin = drawn.meshes[0]
    assert label_pose(drawn.joints, seated=len(drawn.meshes) > 1) == label

    bends = drawn.pose[[*pair("knee"), *pair("elbow")], FLEX]
    assert ((bends >= 0) & (bends <= 155)).all()
    assert (np.abs(drawn.pose[pair("hip"), FLEX] - 55) < 105).all()

    soles = sorted(points(skin, foot)[:, 2].min() for foot in FEET)
    assert drawn.support == ("seat" if label == "sitting" else "floor")
    if label == "kneeling":
        assert points(skin, Part.LEFT_THIGH, Part.RIGHT_THIGH)[:, 2].min() < 0.05
        assert soles[1] < 0.05
    elif label == "sitting_on_floor":
        assert points(skin, Part.HIPS)[:, 2].min() < 0.05
    elif label == "lying":
        assert points(skin, Part.HIPS, Part.WAIST, Part.CHEST)[:, 2].min() < 0.05
    else:
        may_lift_a_foot = label in ("sitting", "walking", "lunging", "standing")
        assert soles[0 if may_lift_a_foot else 1] < 0.02

    # A hull also spans the trunk's hollows, and flesh gives, hence the allowance.
    limbs = points(skin, *EXTREMITIES)[::5]
    for part in (Part.HIPS, Part.WAIST, Part.CHEST, Part.HEAD):
        planes = ConvexHull(points(skin, part)[::12]).equations
        assert (limbs @ planes[:, :3].T + planes[:, 3]).max(axis=1).min() > -0.045


@pytest.mark.parametrize("label", POSTURES)
@pytest.mark.parametrize("stature", [1.1, 1.6])
def test_the_stoutest_take_every_posture_in_the_baggiest_clothes(label, stature):
    clothes = {"top": "jacket", "bottom": "trousers", "top_fit": 1, "bottom_fit": 1}
    for index in range(5):
        drawn = draw(label, index, stature=stature, bmi=45, sex=0, clothes=clothes)
        assert label_pose(drawn.joints, seated=len(drawn.meshes) > 1) == label


def test_the_basic_postures_fill_their_ranges_and_are_asymmetric():
    def measured(label):
        joints = np.array([draw(label, index).joints for index in range(200)])
        down = joints[:, [INDEX["pelvis"]]] - joints[:, [INDEX["neck"]]]
        arms = angle(joints[:, pair("elbow")] - joints[:, pair("shoulder")], down)
        return arms, np.linalg.norm(np.diff(joints[:, pair("ankle"), :2], axis=1), axis=2)

    arms, ankles = measured("attention")
    assert arms.min() < 4 < 14 < arms.max() <= 15
    assert ankles.min() < 0.12 < 0.28 < ankles.max() < 0.3
    arms, ankles = measured("arms_out_legs_apart")
    assert 25 <= arms.min() < 29 < 101 < arms.max() <= 105
    assert 0.45 < ankles.min() < 0.47 < 0.8 < ankles.max()
    assert np.abs(np.diff(arms)).max() > 30


@pytest.mark.parametrize(
    ("angles", "label"),
    [
        ({}, "attention"),
        ({"shoulder": (0, 90)}, "arms_out"),
        ({"hip": (0, 15)}, "legs_apart"),
        ({"shoulder": (0, 20)}, "standing"),
        ({"shoulder": (90, 0)}, "standing"),
        ({"left_shoulder": (0, 90)}, "standing"),
        ({"hip": (0, 7)}, "standing"),
        ({"shoulder": (0, 170), "hip": (0, 15)}, "hands_up"),
        ({"right_shoulder": (170, 0)}, "one_arm_up"),
        ({"left_hip": (15, 0), "right_hip": (-15, 0)}, "walking"),
        ({"left_hip": (80, 0), "left_knee": (80, 0)}, "standing"),
        ({"left_hip": (70, 0), "left_knee": (70, 0), "right_hip": (-45, 0)}, "lunging"),
        ({"pelvis": (30, 0), "hip": (100, 0), "knee": (105, 0), "shoulder": (175, 0)}, "crouching"),
        ({"hip": (90, 0), "knee": (90, 0)}, "sitting"),
        ({"pelvis": (35, 0), "hip": (35, 0), "shoulder": (35, 0)}, "standing"),
        ({"pelvis": (80, 0), "hip": (90, 0)}, "bending"),
        ({"pelvis": (0, 55), "left_hip": (0, 55), "right_hip": (0, -55)}, "bending"),
        ({"hip": (90, 0), "shoulder": (45, 0)}, "sitting_on_floor"),
        ({"pelvis": (65, 0), "hip": (155, 0)}, "sitting_on_floor"),
        ({"knee": (90, 0), "ankle": (-60, 0)}, "kneeling"),
        ({"pelvis": (80, 0), "hip": (80, 0), "knee": (105, 0), "elbow": (90, 0)}, "kneeling"),
        ({"left_hip": (90, 0), "knee": (90, 0), "right_ankle": (-60, 0)}, "kneeling"),
        ({"pelvis": (90, 0), "knee": (100, 0)}, "lying"),
        ({"pelvis": (-65, 0), "hip": (25, 0)}, "lying"),
        ({"pelvis": (-55, 0), "hip": (35, 0), "shoulder": (90, 0)}, "sitting_on_floor"),
        ({"pelvis": (-90, 0)}, "lying"),
    ],
)
def test_the_rule_names_textbook_poses_by_the_first_row_that_fits(angles, label):
    pose = neutral_pose()
    for name, values in angles.items():
        pose[INDEX[name] if name in INDEX else pair(name), :2] = values
    body = build_body({"stature": 1.75, "bmi": 23, "sex": 1})
    assert label_pose(body.posed(pose, (2, 5, 0), 130)[1]) == label


def test_a_posture_from_the_scene_file_is_drawn_as_written():
    stork = {
        "name": "stork",
        "support": "one_foot",
        "arm": {"lift": 90, "heading": 0, "elbow": 0},
        "other_arm": ["on_hip", "hanging"],
        "other_leg": {"forward": [80, 90], "knee": 90},
    }
    sides = set()
    for index in range(10):
        drawn = draw("stork", index, postures=[stork])
        soles = [points(drawn.meshes[0], foot)[:, 2].min() for foot in FEET]
        assert min(soles) < 0.01 < 0.25 < max(soles)
        assert np.abs(drawn.joints[pair("fingertip"), 0]).max() > 0.8
        sides.add(np.argmax(soles))
    assert sides == {0, 1}


@pytest.mark.parametrize(
    ("posture", "message"),
    [
        ({"name": "kneal"}, "unknown label kneel.*did you mean kneal"),
        ({"leg": {"knee": [10, 200]}}, r"postures\[0\].leg.knee: .*within \[0, 155\]"),
        ({"arm": "hangin"}, "unknown arm hangin; did you mean hanging"),
        ({"leg": {"forward": 0, "knee": 130}}, "no pose of kneel"),
    ],
)
def test_a_posture_that_cannot_be_is_explained(posture, message):
    with pytest.raises(InputError, match=message):
        draw("kneel", postures=[{"name": "kneel"} | posture])
