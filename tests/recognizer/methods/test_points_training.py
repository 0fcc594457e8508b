from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from stripescan.core.labels import Part
from stripescan.recognizer import Recognizer
from stripescan.recognizer.estimators.muon import Muon, orthogonalised
from stripescan.recognizer.estimators.open_set import mirrored_features
from stripescan.recognizer.features.basis_points import HEIGHT, spread_basis
from stripescan.recognizer.features.shape_descriptor import FEATURES, describe
from stripescan.recognizer.methods.points import limbs
from stripescan.recognizer.methods.points.augmentation import Augmenter
from stripescan.recognizer.methods.points.teacher import Teacher
from stripescan.recognizer.methods.points.training import posed_cloud
from stripescan.recognizer.methods.sightings import sightings
from stripescan.scenes.schema.subjects.people import PopulationSettings
from stripescan.sim.bodies import skeleton
from stripescan.sim.bodies.poses.labelling import label_pose
from stripescan.sim.population import labelled_role

MARKS = spread_basis()


@pytest.fixture(scope="module")
def shapes(basic_scans):
    return sightings(basic_scans[1], posed_cloud).things


def skeletons(label, indices):
    drawn = (labelled_role(PopulationSettings(), label, 3, n)((0, 0, 0), 7 * n, 0) for n in indices)
    return np.array([each.joints for each in drawn], np.float32)


def test_the_joints_are_numbered_as_the_simulator_numbers_them():
    assert len(skeleton.JOINTS) == limbs.JOINTS
    for name in "pelvis", "neck", "crown":
        assert getattr(limbs, name.upper()) == skeleton.INDEX[name]
    for name in "shoulder", "elbow", "wrist", "fingertip", "hip", "knee", "ankle":
        assert tuple(getattr(limbs, name.upper())) == skeleton.pair(name)
    swapped = [name.replace("right", "left") for name in skeleton.JOINTS]
    assert [swapped[n] for n in limbs.OPPOSITE] == swapped
    assert np.sum(np.arange(limbs.JOINTS) != limbs.OPPOSITE) == 18


def test_a_scans_points_lie_along_the_bones_that_they_are_given(shapes):
    for cloud, joints, bones in shapes:
        shins = np.linspace(joints[limbs.KNEE], joints[limbs.ANKLE], 20, axis=1)
        for bone, both in (7, shins), (9, shins[::-1]):
            points = cloud.points[bones == bone, :3]
            own, other = (np.median(cdist(points, shin).min(axis=1)) for shin in both)
            assert own < min(other, 0.1)


def test_points_that_overhang_a_limb_move_with_it():
    parts = np.array([Part.WALL, Part.LEFT_HAND, Part.WALL, Part.FLOOR, Part.SEAT])
    assert limbs.bones_of(parts).tolist() == [3, 3, 3, limbs.SEAT, limbs.SEAT]
    assert limbs.bones_of(np.array([Part.SUBJECT])) is None


@given(st.integers(0, 999))
def test_moved_limbs_keep_their_lengths_and_the_floor(seed):
    joints = skeletons("walking", [seed]).repeat(8, axis=0)
    _, moved = limbs.move_limbs(joints, np.random.default_rng(seed))
    before, after = (
        np.linalg.norm(each[:, 1:] - each[:, skeleton.PARENTS[1:]], axis=2)
        for each in (joints, moved)
    )
    np.testing.assert_allclose(after, before, atol=1e-5)
    np.testing.assert_allclose(moved[..., 2].min(axis=1), joints[..., 2].min(axis=1), atol=1e-5)
    assert np.abs(moved - joints).max() > 0.1


def test_a_variants_skeleton_stays_within_its_points(shapes):
    chosen = np.arange(len(shapes)).repeat(5)
    batch = Augmenter(shapes, MARKS, 1).draw(chosen, np.random.default_rng(0), repose=True)
    assert 0.3 < batch.reposed.mean() < 0.7
    # The features hold the height of the highest point, less 1.3 m.
    tops = batch.features[:, 0] + 1.3 - batch.joints[..., 2].max(axis=1)
    assert np.quantile(np.abs(tops[batch.reposed]), 0.8) < 0.1
    assert np.mean(batch.joints[:, limbs.HIP[0], 0] > batch.joints[:, limbs.HIP[1], 0]) > 0.98


def test_without_variation_a_variant_is_the_scan_or_its_mirror_image(shapes):
    batch = Augmenter(shapes, MARKS, 0).draw(np.arange(len(shapes)), np.random.default_rng(0), True)
    plain = mirrored_features([shape.cloud for shape in shapes], MARKS)
    assert np.abs(plain - batch.features[:, None]).max(axis=2).min(axis=1).max() < 1e-4


@given(st.integers(0, 999))
def test_landmarks_give_the_distance_to_the_nearest_point(seed):
    points = np.random.default_rng(seed).uniform(0, (0.6, 0.4, 1.9, 99), (80, 4)).astype(np.float32)
    out = np.empty(FEATURES + MARKS.shape[1], np.float32)
    describe(points, 0.015, 0.05, MARKS, out)
    scaled = (points[:, :3] - [*points[:, :2].mean(axis=0), 0]) * HEIGHT / points[:, 2].max()
    nearest = cdist(MARKS.T, scaled).min(axis=1).clip(max=1)
    np.testing.assert_allclose(out[FEATURES:], 6 * nearest / (nearest + 0.2), atol=1e-3)


@pytest.mark.parametrize("shape", [(40, 12), (12, 40)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_the_values(shape):
    matrix = np.random.default_rng(0).standard_normal(shape)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    values = left.T @ orthogonalised(matrix, 2) @ right.T
    np.testing.assert_allclose(values, np.diag(np.diag(values)), atol=1e-8)
    assert np.diag(values) == pytest.approx(2, rel=0.35)


def test_descent_learns_a_product():
    rng = np.random.default_rng(0)
    optimiser = Muon([2, 32, 32, 1], 400, rng)
    *batches, unseen = rng.uniform(-1, 1, (401, 128, 2)).astype(np.float32)
    for inputs in batches:
        optimiser.step(optimiser.outputs(inputs) - inputs.prod(axis=1, keepdims=True))
    assert np.abs(optimiser.network.scores(unseen)[:, 0] - unseen.prod(axis=1)).mean() < 0.03


def test_the_teacher_agrees_with_the_label_rule_and_finds_other_postures_strange():
    labels, rng = ["attention", "walking", "one_arm_up"], np.random.default_rng(0)
    joints = np.concatenate([skeletons(label, range(100)) for label in labels])
    teacher = Teacher(joints, np.arange(3).repeat(100), 3, rng)
    _, moved = limbs.move_limbs(joints.repeat(3, axis=0), rng)
    pairs = zip(map(label_pose, moved), teacher.probabilities(moved).argmax(axis=1), strict=True)
    assert np.mean([rule == labels[said] for rule, said in pairs if rule in labels]) > 0.9
    assert teacher.ood_score(skeletons("walking", range(100, 130))).mean() < 0.2
    assert teacher.ood_score(skeletons("bending", range(30))).mean() > 0.9


def test_scans_without_skeletons_can_be_learnt_from(basic_scans):
    bare = [replace(each, joints=None, parts=None) for each in basic_scans[0]]
    model = Recognizer.train(bare, settings={"hidden": 32})
    assert np.mean([model.classify(e.reading).label == e.label for e in basic_scans[1]]) > 0.9
