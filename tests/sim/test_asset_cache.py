import numpy as np
import trimesh

from stripescan.scenes.schema.subjects.subject import SubjectSettings
from stripescan.sim import assets
from stripescan.sim.meshes import static as meshes
from stripescan.sim.subjects import make_subject


def write_box(path, height):
    path.parent.mkdir(exist_ok=True)
    trimesh.creation.box(bounds=[(0, 0, 0), (0.5, 0.5, height)]).export(path)


def test_hundreds_of_meshes_are_each_read_once(tmp_path, monkeypatch):
    for number in range(200):
        write_box(tmp_path / ("short", "tall")[number // 100] / f"{number}.ply", 1 + number / 200)
    reads, load = [], meshes.load_subject_mesh
    monkeypatch.setattr(meshes, "load_subject_mesh", lambda *args: reads.append(1) or load(*args))
    settings = SubjectSettings(meshes=tmp_path)
    subjects = [make_subject(settings, 0, index) for index in range(600)]
    assert [each.label for each in subjects] == (["short"] * 100 + ["tall"] * 100) * 3
    assert len(reads) == len({each.identity for each in subjects}) == 200


def test_files_that_do_not_all_fit_are_still_mostly_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(assets, "_kept", {})
    monkeypatch.setattr(assets, "KEPT_BYTES", 90 * 800)
    reads = []

    def load(path):
        reads.append(path)
        return np.zeros(100)

    for number in range(1000):
        assets.load_cached(load, tmp_path / str(number % 100))
    assert len(assets._kept) == 90 and len(reads) < 400


def test_a_changed_file_is_read_again(tmp_path):
    settings = SubjectSettings(mesh=tmp_path / "box.obj")
    for height in (1, 1.25):
        write_box(settings.mesh, height)
        assert make_subject(settings, 0, 0).meshes[0].vertices[:, 2].max() == height
