import re
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from stripescan.core.errors import InputError
from stripescan.core.labels import Part
from stripescan.scenes.schema.subjects.motion import JointNames
from stripescan.scenes.schema.subjects.subject import SubjectSettings
from stripescan.sim.bodies.imported.gltf import gltf_body
from stripescan.sim.bodies.shape import build_body
from stripescan.sim.bodies.skeleton import INDEX, turned
from stripescan.sim.motion.bvh import read_bvh
from stripescan.sim.motion.matching import LIMBS, Tree, match_joints
from stripescan.sim.motion.retarget import load_clip
from stripescan.sim.subjects import make_subject

CMU = "{0}Arm {0}ForeArm {0}Hand {0}UpLeg {0}Leg {0}Foot"
NAMES = dict.fromkeys(["02_01", "02_05", "09_01", "13_26", "13_29", "13_39", "141_16"], CMU)
NAMES |= {
    "14_08": CMU,
    "14_27": CMU,
    "boxing_knockdown": "{0}Shoulder {0}Elbow {0}Wrist {0}Hip {0}Knee {0}Ankle",
    "daz_10_02": "{1}Shldr {1}ForeArm {1}Hand {1}Thigh {1}Shin {1}Foot",
    "mixamo_walking": CMU.replace("{0}", "Beta:{0}"),
}
BENT = {"LeftArm": (0, 0, 60), "RightForeArm": (0, 80, 0), "LeftUpLeg": (-50, 0, 0)}
BENT |= {"LeftLeg": (70, 0, 0), "Chest": (10, 20, 0)}
BODY = build_body({"stature": 1.72, "bmi": 23, "sex": 0.5})
read, load = cache(read_bvh), cache(load_clip)


def limb_nodes(bvh, clip):
    """The file's nodes for `LIMBS`, as read off its header."""
    left, right = (NAMES[clip].format(side, side[0].lower()).split() for side in ("Left", "Right"))
    return [
        [bvh.names.index(n) for n in limb] for limb in (left[:3], right[:3], left[3:], right[3:])
    ]


def placed(clip, frame, body):
    """The pose in a frame, turned back to the heading that it has in the file."""
    time, (_, _, z, w) = frame * clip.frame_time, clip.turns[frame, 0].tolist()
    return turned(clip.at(time, time, body).pose, np.degrees(2 * np.arctan2(z, w)))


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))


@pytest.mark.parametrize("name", NAMES)
def test_limbs_point_within_ten_degrees_of_the_sources(data, name):
    path = data / "motion" / f"{name}.bvh"
    bvh, clip = read(path), load(path)
    x, y, z = np.moveaxis(bvh.play()[1][::7, limb_nodes(bvh, name)], -1, 0)
    source = np.diff(np.stack([x, -z, y], axis=-1), axis=2)
    limbs = [[INDEX[joint] for joint in limb] for limb in LIMBS]
    for body in (
        build_body({"stature": 1.2, "bmi": 38, "sex": 0}),
        build_body({"stature": 2.05, "bmi": 18, "sex": 1}),
        gltf_body(data / "rigged" / "CesiumMan.glb", JointNames(), 1.7)[0],
    ):
        ours = [
            body.locate(placed(clip, frame, body))[limbs] for frame in range(0, len(clip.turns), 7)
        ]
        assert degrees_between(source, np.diff(ours, axis=2)).max() < 10


@pytest.mark.parametrize("name", ["02_01", "boxing_knockdown", "daz_10_02", "mixamo_walking"])
def test_real_skeletons_are_matched_without_their_names(data, name):
    bvh = read(data / "motion" / f"{name}.bvh")
    numbered = [name and f"Bone.{number:03}" for number, name in enumerate(bvh.names)]
    turn = Rotation.from_euler("xz", (90, 180), degrees=True)
    found = match_joints(Tree(numbered, bvh.parents, turn.apply(bvh.rest())), JointNames(), name)
    assert [[found[joint] for joint in limb] for limb in LIMBS] == limb_nodes(bvh, name)
    assert bvh.names[found["head"]].lower().endswith("head")


@pytest.mark.parametrize(
    ("name", "airborne"), [("02_01", 0), ("mixamo_walking", 0), ("14_27", 0), ("13_39", 0.25)]
)
def test_feet_are_on_the_floor_except_in_a_jump(data, name, airborne):
    path, heights = data / "motion" / f"{name}.bvh", []
    for time in np.linspace(0, load(path).duration, 40).tolist():
        skin = make_subject(SubjectSettings(motion=path, time=time), 0, 0).meshes[0]
        feet = skin.faces[np.isin(skin.parts, (Part.LEFT_FOOT, Part.RIGHT_FOOT))]
        heights.append(skin.vertices[feet, 2].min())
    assert np.quantile(heights, (0, 0.75)) == pytest.approx(0, abs=1e-4)
    assert max(heights) == pytest.approx(airborne, abs=0.4 * airborne + 1e-4)


def test_a_jump_keeps_its_height_and_a_ramp_is_flattened(write_bvh):
    times = np.arange(0, 3, 0.01)
    jump = 100 * np.maximum(0.3 - 9.81 / 2 * (times - 1.5) ** 2, 0)
    frames = [{"at": (0, 92 + up + 4 * time, 0)} for time, up in zip(times, jump, strict=True)]
    lift = 85 * load_clip(write_bvh(frames, rate=100)).path[:, 2]
    assert lift.max() == pytest.approx(30, abs=2)
    assert not lift[jump == 0].any()


def unreal(name):
    usual = {"Shoulder": "clavicle", "Arm": "upperarm", "ForeArm": "lowerarm", "UpLeg": "thigh"}
    side, rest = re.fullmatch("(Left|Right)?(.*)", name).groups()
    return (usual | {"Leg": "calf"}).get(rest, rest.lower()) + (
        f"_{side[0].lower()}" if side else ""
    )


@given(
    rename=st.sampled_from(
        [unreal, "Character1_{}".format, lambda n: f"Bip01 {unreal(n)}", lambda n: n[::-1].upper()]
    ),
    scale=st.sampled_from([0.01, 1 / 2.54, 10]),
    z_up=st.booleans(),
    heading=st.floats(-180, 180),
    order=st.permutations("XYZ"),
    heap=st.booleans(),
)
def test_names_units_axes_and_orders_do_not_change_the_pose(
    write_bvh, rename, scale, z_up, heading, order, heap
):
    world = Rotation.from_euler("yx", (heading, 90 * z_up), degrees=True)
    style = {"rename": rename, "scale": scale, "world": world, "order": "".join(order)}
    # Where there are no names to go by, a heap of bones has no left or right.
    heap &= rename("Head") != "DAEH"
    plain, other = (load_clip(write_bvh([{}, BENT], **s)) for s in ({}, style | {"heap": heap}))
    np.testing.assert_allclose(other.at(1, 0, BODY).pose, plain.at(1, 0, BODY).pose, atol=0.05)


def test_a_known_pose_arrives_as_its_angles(write_bvh):
    clip = load_clip(write_bvh([{}, BENT]))
    pose, halfway = clip.at(1, 0, BODY).pose, clip.at(1 / 60, 0, BODY).pose
    assert pose[INDEX["left_shoulder"]] == pytest.approx((0, 150, 0), abs=0.01)
    assert pose[INDEX["right_elbow"]] == pytest.approx((80, 0, 0), abs=0.01)
    assert pose[INDEX["left_hip"]] == pytest.approx((50, 0, 0), abs=0.01)
    assert pose[INDEX["left_knee"]] == pytest.approx((70, 0, 0), abs=0.01)
    assert halfway[INDEX["left_knee"]] == pytest.approx((35, 0, 0), abs=0.01)


def test_a_clip_of_someone_who_only_lies_is_not_stood_up(write_bvh):
    path = write_bvh([{"Hips": (88, 0, 0), "at": (0, 10, 0)}] * 3)
    assert make_subject(SubjectSettings(motion=path, time=0), 0, 0).label == "lying"
    assert make_subject(SubjectSettings(motion=path, time=0, motion_up="z"), 0, 0).label != "lying"


def test_an_unmatched_skeleton_says_how_to_map_it(bvh_text, write_bvh):
    # A tail longer than the neck hides which branch is which, and these names do not say.
    german = {"LeftArm": "Oberarm", "LeftForeArm": "Unterarm"}
    text = bvh_text([{}, BENT], rename=lambda name: german.get(name, name))
    tail = "JOINT Tail\n{\nOFFSET 0 0 -9\nCHANNELS 0\nEnd Site\n{\nOFFSET 0 0 -120\n}\n}\n"
    path = write_bvh(text.replace("JOINT Spine", tail + "JOINT Spine"))
    with pytest.raises(InputError) as refusal:
        load_clip(path)
    message = str(refusal.value)
    assert "no joint was matched to left_shoulder, left_elbow" in message
    assert "Oberarm, Unterarm" in message and "subject.joint_names.left_shoulder=" in message

    mapped = load_clip(path, JointNames(left_shoulder="Oberarm", left_elbow="Unterarm"))
    np.testing.assert_allclose(mapped.turns, load_clip(write_bvh([{}, BENT])).turns, atol=1e-6)
    with pytest.raises(InputError, match="left_elbow: no joint is Unterarn; did you mean Unterarm"):
        load_clip(path, JointNames(left_elbow="Unterarn"))


def test_an_added_t_pose_is_not_part_of_the_motion(data):
    starts = {n: load(data / "motion" / f"{n}.bvh").start for n in ("02_01", "141_16", "daz_10_02")}
    assert starts == pytest.approx({"02_01": 1 / 120, "141_16": 0, "daz_10_02": 4 / 120}, abs=1e-4)


def test_someone_who_sits_on_the_floor_is_not_propped_up_by_the_hands(data):
    for time in (24.6, 25.6, 26.6, 27.6):
        settings = SubjectSettings(motion=data / "motion" / "boxing_knockdown.bvh", time=time)
        subject = make_subject(settings, 0, 0)
        skin = subject.meshes[0]
        assert skin.vertices[skin.faces[skin.parts == Part.HIPS], 2].min() < 0.02
        assert subject.label == "sitting_on_floor"
