import numpy as np
import pytest
import trimesh

from stripescan.core.errors import InputError
from stripescan.scenes.schema.subjects.subject import SubjectSettings
from stripescan.sim.subjects import JOINTS, make_subject


def write_post(path, height=1.0):
    path.parent.mkdir(parents=True, exist_ok=True)
    trimesh.creation.box(bounds=[(0, -0.1, 0), (0.4, 0.1, height)]).export(path)
    return path


def test_labels_come_in_turn_and_each_scan_is_of_someone_new():
    settings = SubjectSettings(labels=("walking", "nobody", "sitting"))
    subjects = [make_subject(settings, seed, index) for seed in (1, 2) for index in range(4)]
    assert [each.label for each in subjects[:4]] == ["walking", "nobody", "sitting", "walking"]
    assert len({each.identity for each in subjects}) == 8
    assert subjects[0].shape != subjects[4].shape


def test_a_person_stands_where_the_keys_say_and_faces_the_way_of_the_yaw():
    settings = SubjectSettings(distance=2, offset=0.5, bearing=45, yaw=90, velocity=(0, -1))
    subject = make_subject(settings, 0, 0, delay=0.25)
    joints = dict(zip(JOINTS, subject.joints, strict=True))
    assert subject.position == pytest.approx((2.5, 1.75))
    assert joints["pelvis"][:2] == pytest.approx(subject.position)
    assert joints["left_toes"][0] > joints["left_ankle"][0] + 0.1


def test_a_mesh_stands_unturned_and_is_known_again_under_another_name(tmp_path):
    paths = write_post(tmp_path / "a.ply"), write_post(tmp_path / "b.ply")
    paths += (write_post(tmp_path / "c.ply", 1.5),)
    a, b, c = (make_subject(SubjectSettings(mesh=p, yaw=30, distance=5), 0, 0) for p in paths)
    assert np.allclose(a.meshes[0].vertices.min(axis=0), (0, 2.9, 0))
    assert a.identity == b.identity != c.identity


def test_a_folder_of_meshes_is_taken_in_turn_with_its_labels(tmp_path):
    with pytest.raises(InputError, match="no meshes"):
        make_subject(SubjectSettings(meshes=tmp_path), 0, 0)
    for name in ("short/1.ply", "short/2.stl", "tall/1.obj"):
        write_post(tmp_path / name)
    labels = [make_subject(SubjectSettings(meshes=tmp_path), 0, n).label for n in range(4)]
    assert labels == ["short", "short", "tall", "short"]
