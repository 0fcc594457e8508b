import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core.errors import InputError
from stripescan.core.labels import BASIC_POSTURES, POSTURES, Part
from stripescan.scenes import load_scene
from stripescan.scenes.schema.subjects.motion import ACTIONS
from stripescan.scenes.schema.subjects.subject import SubjectSettings
from stripescan.sim import VirtualScanner
from stripescan.sim.bodies.skeleton import INDEX, JOINTS, pair
from stripescan.sim.motion.actions import _repertoire
from stripescan.sim.subjects import make_subject
from stripescan.workflows.dataset.generation import generate

ANKLES = list(pair("ankle"))
UPRIGHT = {"standing", *BASIC_POSTURES}


def run(seed=0, scans=30, interval=0.1, **keys):
    settings = SubjectSettings(sequence={"scans": scans, "interval": interval}, **keys)
    return [make_subject(settings, seed, index) for index in range(scans)]


def seats(subject):
    return [mesh for mesh in subject.meshes if mesh.parts[0] == Part.SEAT]


@pytest.mark.parametrize(
    ("action", "story"),
    [
        ("jumping_jack", ["upright", "hands_up", "upright"]),
        ("walk", ["walking", "upright", "walking"]),
        ("sit_down", ["upright", "sitting"]),
        ("stand_up", ["sitting", "upright"]),
        ("squat", ["upright", "crouching", "upright"]),
        ("lunge", ["upright", "lunging", "upright"]),
        ("pick_up", ["upright", "bending", "upright"]),
        ("fall", ["upright", "lying"]),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_an_action_passes_through_its_postures(action, story, seed):
    subjects = run(seed, 60, 0.05, actions=[action])
    assert all((each.label == "sitting") == (each.support == "seat") for each in subjects)
    assert {each.label for each in subjects} <= set(POSTURES)
    labels = iter(["upright" if each.label in UPRIGHT else each.label for each in subjects])
    assert all(label in labels for label in story)  # in order, as `labels` is consumed


def test_every_key_is_a_whole_pose_and_a_single_go_ends_within_three_seconds():
    postures, choices, scripts = _repertoire()
    words = {word for script in scripts for key in script.keys for word in key.split()}
    words = (words - set(choices)).union(*choices.values()) - {"", "mirrored"}
    assert words | {"standing"} == set(postures)
    for script in scripts:
        assert len(script.beats) in (0, len(script.keys) - (not script.repeats))
        assert script.seconds[1] <= 2.7


def joints_in(action, seed):
    return np.array([each.joints for each in run(seed, actions=[action], interval=0.05)])


def reach(joints, joint):
    """The farthest that the left and the right get from the pelvis, in any level direction.

    Not only forward: a hook goes across the body, and a side kick goes sideways.
    """
    return np.linalg.norm(joints[:, :1, :2] - joints[:, pair(joint), :2], axis=2).max(axis=0)


def test_punches_reach_out_and_mostly_with_both_hands():
    wrists = np.array([reach(joints_in("punch", seed), "wrist") for seed in range(4)])
    assert wrists.max(axis=1).min() > 0.45 and wrists[0].max() > 0.55
    # One style in five punches with one hand, while the other keeps guard.
    assert (wrists.min(axis=1) > 0.45).sum() >= 3


def test_one_foot_kicks_while_the_other_stays_put():
    kicks = [joints_in("kick", seed) for seed in range(4)]
    assert reach(kicks[0], "ankle").min() < 0.15
    for joints in kicks:
        ankles = reach(joints, "ankle")
        assert ankles.max() > 0.55
        assert np.ptp(joints[:, ANKLES[ankles.argmin()], :2], axis=0).max() < 0.03


def test_some_joggers_leave_the_floor_and_no_walker_does():
    def highest(action):
        subjects = (each for seed in range(4) for each in run(seed, 8, actions=[action]))
        return max(each.meshes[0].vertices[:, 2].min() for each in subjects)

    # Only one style of jog in three has a flight. The others trot, with a foot always down.
    assert highest("walk") < 1e-5 < 0.01 < highest("jog")


@given(st.sampled_from(ACTIONS), st.integers(0, 999), st.floats(1.2, 2.05), st.floats(0, 2))
def test_actions_are_smooth_and_stay_above_the_floor(action, seed, stature, time):
    settings = SubjectSettings(actions=[action], stature=stature, time=0)
    now, soon = (make_subject(settings, seed, 0, time + delay) for delay in (0, 0.004))
    assert np.linalg.norm(now.joints - soon.joints, axis=1).max() < 0.06
    assert -1e-5 < now.meshes[0].vertices[:, 2].min() < 0.15


def test_subjects_differ_in_side_and_in_vigour():
    settings = SubjectSettings(actions=["wave"], time=1)
    wrists = np.array([make_subject(settings, 0, n).joints[pair("wrist"), 2] for n in range(20)])
    assert 3 < (wrists[:, 0] > wrists[:, 1]).sum() < 17
    assert wrists.max(axis=1).std() > 0.02


def test_the_seat_and_the_feet_stay_put_while_someone_sits_down():
    subjects = run(actions=["sit_down"], yaw=40)
    seat = np.array([seats(each)[0].vertices for each in subjects])
    feet = np.array([each.joints[ANKLES].mean(axis=0) for each in subjects])
    assert np.ptp(seat, axis=0).max() < 0.02 and np.ptp(feet[:, :2], axis=0).max() < 1e-6
    # To the surface, since the nearest corner is as far away as the seat is wide.
    surface = trimesh.Trimesh(seat[0], seats(subjects[0])[0].faces)
    assert trimesh.proximity.closest_point_naive(surface, subjects[-1].joints[:1])[1] < 0.12


@pytest.mark.parametrize("source", ["action", "clip"])
def test_walkers_cover_ground_only_if_they_travel(data, source):
    keys = {"actions": ["walk"]} if source == "action" else {"motion": data / "motion/02_01.bvh"}
    for travel, speed in ((False, 0), (True, 1.2)):
        first, last = run(scans=2, interval=2, yaw=90, travel=travel, **keys)
        moved = np.subtract(last.position, first.position) / 2
        assert first.position == pytest.approx((0, 3))
        assert moved == pytest.approx((speed, 0), abs=0.3 * speed)


def test_stills_from_clips_are_labelled_balanced_and_seated(data, tmp_path):
    for name in ("02_01", "13_39", "14_27"):
        shutil.copy(data / "motion" / f"{name}.bvh", tmp_path)
    labels = ["walking", "lying", "nobody", "crouching", "sitting"]
    settings = SubjectSettings(motion=tmp_path, labels=labels)
    subjects = [make_subject(settings, 1, index) for index in range(30)]
    assert [each.label for each in subjects] == ["walking", "crouching", "sitting"] * 10
    assert all(bool(seats(each)) == (each.label == "sitting") for each in subjects)
    assert {each.action for each in subjects[2::3]} == {"14_27"}
    assert not settings.moves

    again = SubjectSettings(motion=tmp_path / "14_27.bvh", time=subjects[2].time)
    np.testing.assert_allclose(make_subject(again, 1, 2).joints, subjects[2].joints)


def test_stills_from_actions_have_labels():
    settings = SubjectSettings(actions=["walk", "squat", "fall"])
    assert all(make_subject(settings, 0, index).label in POSTURES for index in range(18))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"labels": ["lying"]},
            "the postures in it are: attention, standing, walking. Set subject.labels",
        ),
        ({"time": 9}, r"02_01.bvh: the time 9 s is past its end, at 2.858 s"),
        ({"actions": ["wave"]}, "motion and actions do not go together"),
        ({"motion": "absent.bvh"}, "absent.bvh: no such file or folder"),
        ({"motion": None, "time": 1}, "time goes with motion"),
        ({"sequence.scans": {"choice": [2, 3]}}, "sequence.scans cannot be a distribution"),
    ],
)
def test_a_scene_that_cannot_be_acted_says_why(data, keys, message):
    keys = {"motion": data / "motion" / "02_01.bvh"} | keys
    with pytest.raises(InputError, match=message):
        scene = load_scene("reference", {f"subject.{key}": value for key, value in keys.items()})
        VirtualScanner(scene).scan(0)


def test_delay_and_later_scans_advance_the_same_motion(data):
    clip = data / "motion" / "02_01.bvh"
    settings = SubjectSettings(motion=clip, sequence={"scans": 4, "interval": 0.25})
    first, delayed = (make_subject(settings, 0, 4, delay) for delay in (0, 0.5))
    np.testing.assert_allclose(delayed.joints, make_subject(settings, 0, 6).joints)
    assert settings.moves and np.abs(delayed.joints - first.joints).max() > 0.2


def test_a_sequence_is_one_subject_in_one_place_with_all_its_labels(tmp_path):
    keys = {"subject.actions": ["squat", "wave"], "subject.sequence": {"scans": 3, "interval": 0.4}}
    generate(load_scene("thesis", keys | {"instants": 1, "laser.lines": 8}), 6, tmp_path / "data")
    rows = pq.read_table(tmp_path / "data" / "scans-00000.parquet").to_pylist()
    assert [(row["sequence"], row["action"]) for row in rows[2:4]] == [(0, "squat"), (1, "wave")]
    assert [row["time"] for row in rows[:3]] == pytest.approx([0, 0.4, 0.8])
    for key in ("subject", "shape", "yaw"):
        assert rows[0][key] == rows[2][key] != rows[3][key] == rows[5][key]
    assert [len(rows[0][key]) / len(JOINTS) for key in ("pose", "joints", "joints_2d")] == [3, 3, 2]
    assert rows[0]["pose"] != rows[1]["pose"] and Part.LEFT_THIGH in rows[0]["true_parts"]


def test_scan_holds_a_clips_frame_and_writes_its_labels(write_bvh, tmp_path):
    clip = write_bvh([{}, {"LeftArm": (0, 0, 80)}, {}], rate=10)
    words = ["scan", "reference", "--motion", str(clip), "--time", "0.1", "-o", str(tmp_path / "c")]
    assert CliRunner().invoke(app, words).exit_code == 0
    labels = json.loads((tmp_path / "c" / "subject.json").read_text())
    assert (labels["label"], labels["action"], labels["time"]) == ("one_arm_up", "clip", 0.1)
    assert labels["pose"]["left_shoulder"] == pytest.approx([0, 170, 0], abs=0.01)
    x, y, z = labels["joints"]["right_wrist"]
    pixel = [319.5 + 600 * x / y, 239.5 - 600 * (z - 1) / y]
    assert labels["joints_2d"]["right_wrist"] == pytest.approx(pixel, abs=0.01)
    assert list(labels["joints"]) == list(INDEX)
    both = CliRunner().invoke(app, [*words, "--posture", "attention"])
    assert "only one of" in str(both.exception)


def test_scan_refuses_a_posture_that_the_scene_would_ignore(tmp_path):
    words = ["scan", "actions", "--posture", "lying", "-o", str(tmp_path / "c")]
    assert "--posture cannot pose" in str(CliRunner().invoke(app, words).exception)
    assert not (tmp_path / "c").exists()


def test_a_subject_is_the_same_whatever_was_asked_for_before_it():
    settings = SubjectSettings(sway=2, clothes={"top": "coat"})
    first = make_subject(settings, 0, 0)
    pose, vertices = first.pose.copy(), first.meshes[0].vertices.copy()
    first.pose[:], first.meshes[0].vertices[:], first.shape["bmi"] = 0, 0, 0
    make_subject(settings, 0, 0, 0.5)
    again = make_subject(settings, 0, 0)
    assert np.array_equal(again.pose, pose) and again.shape["bmi"] == 23
    assert np.array_equal(again.meshes[0].vertices, vertices)
