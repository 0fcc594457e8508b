"""Scores of each person, from a model whose mistakes are planted."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from stripescan import generate, load_scene
from stripescan.core.labels import JOINTS
from stripescan.recognizer import FoundPerson, Result
from stripescan.recognizer.io.fingerprints import Memory
from stripescan.sim.bodies.poses.labelling import bordering_labels, label_pose
from stripescan.sim.bodies.shape import build_body
from stripescan.sim.bodies.skeleton import INDEX, SPREAD, neutral_pose, pair
from stripescan.sim.subjects import Subject
from stripescan.workflows.evaluation.people import heading
from stripescan.workflows.evaluation.report import write_evaluation
from stripescan.workflows.evaluation.scores import Rate, score


@pytest.fixture(scope="module")
def body():
    return build_body({"stature": 1.72, "bmi": 23, "sex": 0.5})


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    scene = load_scene("reference", {"subject.labels": ["attention"], "empty_room": True})
    return next(iter(generate(scene, 1, tmp_path_factory.mktemp("one") / "scan", workers=1)))


def someone(scan, x, **truth):
    first = scan.people[0]
    return first._replace(**{"joints": first.joints + np.array([x, 0, 0]), "visible": 1} | truth)


def find(person, label=None, confidence=0.95, support="floor", error=0.0):
    joints = dict(zip(JOINTS, map(tuple, person.joints + np.array([0, 0, error])), strict=True))
    place = joints["pelvis"][:2]
    return FoundPerson(label or person.label, confidence, place, support, joints, {}, 1.0)


def model_of(*answers):
    """It finds these people in one scan after another."""
    answers, seen = iter(answers), []

    def classify(reading):
        seen.append(reading)
        people = tuple(next(answers))
        first = (people[0].label, people[0].confidence) if people else ("nobody", 1.0)
        return Result(*first, {}, people=people)

    header = SimpleNamespace(method="people", provenance=SimpleNamespace(counts={}))
    known = {"labels": (), "subjects": (), "memory": Memory(frozenset(), None), "header": header}
    return SimpleNamespace(kind="scans", finds_people=True, classify=classify, seen=seen, **known)


def test_planted_mistakes_are_counted(scan, tmp_path, read_report):
    a, b, c = someone(scan, 0), someone(scan, 1, visible=0.3), someone(scan, 2, visible=0.25)
    hidden, ghost = someone(scan, 3, visible=0.24), someone(scan, -2)
    finds = [find(b, "<i>", 0.6, "bed", 0.12), find(a, error=0.02), find(hidden), find(ghost)]
    scans = [replace(scan, people=(a, b, c, hidden)), replace(scan, people=(), label="object")]
    model = model_of(finds, [])
    scores = score(scans, model)
    people = scores.people
    assert (people.found, people.hidden, people.false_per_scan) == (Rate(2, 3), 1, 0.5)
    assert people.postures == people.supports == Rate(1, 2)
    assert people.joint_error == pytest.approx(0.07) and people.joints_near.accuracy == 0.5
    assert people.confident == Rate(1, 2)  # the ghost is sure, and wrong
    assert scores.overall == Rate(2, 2)  # whoever it puts first; and an object is nobody
    bands = scores.summary()["people"]["by_visibility"]
    assert {name: each["found"] for name, each in bands.items()} == {
        "25 to 50 %": 0.5,
        "95 to 100 %": 1,
    }
    write_evaluation(scores, model, "scans", tmp_path / "report.html")
    page = read_report(tmp_path / "report.html").text
    assert "66.7 % of 3 people were found" in page and "The worst errors" in page


@pytest.mark.parametrize("is_found", [False, True])
def test_a_hidden_person_is_neither_missed_nor_false(scan, is_found):
    hidden = someone(scan, 0, visible=0.1)
    scores = score([replace(scan, people=(hidden,))], model_of([find(hidden)] * is_found))
    assert (scores.accuracy, scores.people.false, scores.worst) == (1, [], [])
    assert scores.summary()["people"]["found"] is None


def test_one_person_found_twice_is_once_false(scan):
    person = scan.people[0]
    people = score([scan], model_of([find(person, error=0.1), find(person)])).people
    assert (people.found, len(people.false), people.joint_error) == (Rate(1, 1), 1, 0)


def test_people_without_skeletons_are_scored_on_the_label(scan):
    person = scan.people[0]
    mesh = replace(scan, people=(person._replace(joints=None),))
    capture = replace(scan, people=(), instances=None)
    scores = score([mesh, capture], model_of([find(person)], [find(person, "sitting")]))
    assert (scores.overall, scores.people) == (Rate(1, 2), None)


def test_the_empty_room_can_be_withheld(scan):
    for empty_room in True, False:
        score([scan], model := model_of([]), empty_room)
        assert (model.seen[0].empty is not None) == empty_room


@given(st.floats(-179, 179))
def test_a_heading_is_taken_from_the_camera(scan, body, yaw):
    # From here the camera is 45 degrees clockwise of -Y.
    turn = Rotation.from_euler("z", yaw - 45, degrees=True)
    joints = turn.apply(body.locate(neutral_pose())) + np.array([3, 3, 0])
    person = scan.people[0]._replace(joints=joints)
    assert heading(person, (0, 0, 1)) == pytest.approx(abs(yaw), abs=1)


def bent(body, degrees):
    """Upright legs, and the trunk turned forward about the hips."""
    joints = body.locate(neutral_pose())
    hips, upper = joints[list(pair("hip"))].mean(axis=0), slice(INDEX["left_hip"])
    _, y, z = joints[INDEX["neck"]] - hips
    turn = Rotation.from_euler("x", degrees - math.degrees(math.atan2(-y, z)), degrees=True)
    joints[upper] = turn.apply(joints[upper] - hips) + hips
    return joints


@pytest.mark.parametrize("degrees", [39, 41, 44, 46, 49, 51])
def test_a_border_is_five_degrees_wide_each_way(body, degrees):
    label = label_pose(joints := bent(body, degrees), False)
    assert (label == "bending") == (degrees > 45)
    others = bordering_labels(joints, label, "floor")
    assert ("bending" in {label, *others}) == (degrees > 40)
    assert degrees < 45 or bool(others) == (degrees < 50)


@given(st.floats(0, 25))
def test_a_border_is_three_centimetres_wide_each_way(body, degrees):
    pose = neutral_pose()
    pose[list(pair("hip")), SPREAD], pose[list(pair("shoulder")), SPREAD] = degrees, 60
    joints = body.locate(pose)
    apart = np.linalg.norm(np.subtract(*joints[list(pair("ankle"))]))
    label = label_pose(joints, False)
    ranges = {"arms_out": (0, 0.33), "standing": (0.27, 0.48), "arms_out_legs_apart": (0.42, 9)}
    wanted = {name for name, (low, high) in ranges.items() if low < apart < high}
    assert {label, *bordering_labels(joints, label, "floor")} == wanted
    assert not bordering_labels(joints, "my own", "floor")


def test_a_simulated_subject_knows_its_alternatives(body):
    subject = Subject((), "bending", "", (0, 0), 0, joints=bent(body, 47), support="floor")
    assert subject.alternatives == {label_pose(bent(body, 44), False)}
    assert not replace(subject, joints=np.empty((0, 3))).alternatives


def test_the_lenient_figure_stands_beside_the_strict_one(scan, body):
    people = [scan.people[0]._replace(joints=bent(body, d), label="bending") for d in (47, 60)]
    upright = label_pose(bent(body, 44), False)
    scans = [replace(scan, people=(each,), label="bending") for each in people]
    scores = score(scans, model_of(*([find(each, upright)] for each in people)))
    assert scores.overall == scores.people.postures == Rate(0, 2)
    assert scores.lenient == scores.people.postures_lenient == Rate(1, 2)
