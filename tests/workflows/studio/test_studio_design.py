"""Parameters, saved scenes, and answers that outlast a change of rig."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stripescan.scenes import load_scene
from stripescan.scenes.geometry import build_rig
from stripescan.sim import VirtualScanner
from stripescan.workflows.assessment.run import assess
from stripescan.workflows.studio.analysis import _pulse_namer, analyse, examine
from stripescan.workflows.studio.design.editable import EditableScene
from stripescan.workflows.studio.design.merits import RigMerits
from stripescan.workflows.studio.design.parameters import POSTURE
from stripescan.workflows.studio.design_page import DesignPage

SMALL = {"camera.size": [160, 120], "laser.lines": 6}


@settings(max_examples=6)
@given(st.sampled_from(["reference", "thesis", "lobby"]), st.integers(0, 99), st.data())
def test_a_saved_scene_gives_the_frames_on_show(tmp_path_factory, name, seed, data):
    design = EditableScene(load_scene(name, SMALL | {"sensor.jpeg_quality": None}), seed)
    for key, parameter in design.parameters.items():
        if key != "people":
            lines = key == "laser.lines"
            value = data.draw(st.integers(1, 9) if lines else st.floats(*parameter[1:3]))
            design.set(key, value)
            leeway = 0.6 if key == "subject.distance" else 1e-4  # to a free place
            assert design.values[key] == pytest.approx(value, abs=leeway)
    for _ in range(data.draw(st.integers(0, 2))):
        design.next_subject()
    design.set(POSTURE, data.draw(st.sampled_from(design.postures)))
    saved = VirtualScanner(load_scene(design.save(tmp_path_factory.mktemp("out")))).capture()
    assert np.array_equal(saved.frames, design.observation().capture.frames)


def test_saving_never_replaces_and_can_keep_the_population(tmp_path):
    (tmp_path / "scene-000.toml").write_text("mine")
    design = EditableScene(load_scene("reference"))
    design.set("laser.lines", 5)
    design.set("subject.stature", 1.2)
    one, everyone = design.save(tmp_path), design.save(tmp_path, population=True)
    assert (tmp_path / "scene-000.toml").read_text() == "mine"
    drawn = [[load_scene(path).draw(0, n) for n in range(3)] for path in (one, everyone)]
    assert [len({each.subject.stature for each in some}) for some in drawn] == [1, 3]
    assert {each.laser.lines for some in drawn for each in some} == {5}


def test_a_shorter_baseline_keeps_the_lines_on_the_subject():
    def heights(design):
        rig = build_rig(design.settings)
        ahead = rig.axes[[0, -1], 2]
        return rig.origins[0, 2] + design.settings.subject.distance * ahead[:, 2] / ahead[:, 1]

    design = EditableScene(load_scene("reference"))
    before = heights(design)
    design.set("baseline", 0.3)
    assert design.settings.laser.position == pytest.approx((0, 0, 1.3))
    assert heights(design) == pytest.approx(before, abs=1e-4)


def test_parameters_that_a_rig_file_decides_are_left_out(tmp_path):
    build_rig(load_scene("reference").typical).save(tmp_path / "rig.toml")
    parameters = EditableScene(load_scene("reference", {"rig": tmp_path / "rig.toml"})).parameters
    assert "laser.power_mw" in parameters
    assert not {"baseline", "laser.lines", "camera.fov"} & set(parameters)


def test_every_person_found_is_listed_and_drawn(tmp_path):
    people = [{"label": "arms_out", "position": [x, 3], "yaw": 0} for x in (-1, 1)]
    with DesignPage(load_scene("lobby", {"people": people}), None, tmp_path) as page:
        page._show(page.observation)
        assert "2 people" in page.screen._answer.content
        bones = page.screen._parts.shapes["skeletons"].ends
        assert bones.shape == (46, 2, 3)
        assert sorted(bones.reshape(2, -1, 3).mean(axis=1)[:, 0]) == pytest.approx([-1, 1], abs=0.2)


def test_the_answer_outlasts_a_rig_that_the_model_refuses():
    design, model = EditableScene(load_scene("reference")), _pulse_namer()
    design.set(POSTURE, "arms_out_legs_apart")
    own = examine(design.observation().capture, model)
    assert (own.result.symbols, own.notes) == (own.stages.symbols, [])
    design.set("laser.lines", 20)
    design.set("baseline", 0.6)
    found = examine(design.observation().capture, model)
    assert found.result.label == "arms_out_legs_apart"
    assert "32 lines" in found.notes[0]
    assert found.stages.symbols[-1].islower()  # legs


def test_a_drag_is_drawn_once_and_a_refused_value_changes_nothing(tmp_path, monkeypatch):
    with DesignPage(load_scene("reference", SMALL), None, tmp_path) as page:
        drawn, observation = [], EditableScene.observation
        monkeypatch.setattr(
            EditableScene, "observation", lambda self: drawn.append(self) or observation(self)
        )
        for lines in range(1, 10):
            page.wish("laser.lines", lines)
        page.update()
        assert (len(drawn), page.observation.capture.rig.lines) == (1, 9)
        page.wish("laser.lines", 0)
        page.update()
        assert "Lines must be from 1 to 96, not 0" in page._status.content
        assert page.design.values["laser.lines"] == page.controls["laser.lines"].value == 9


def test_the_assessment_follows_the_sliders(running, until, tmp_path):
    with running(DesignPage(load_scene("reference", SMALL), None, tmp_path)) as page:
        until(lambda: "Class 1<" in page.assessment.content)
        page.wish("laser.power_mw", 20)
        page.wish("laser.lines", 12)
        until(lambda: "0.4 s" in page.assessment.content)
        found, shown = assess(page.design.assessed), page.assessment.content
    assert "Class 3R<" in shown and f"{100 - 100 * found.coverage['standing']:.0f} %" in shown


@pytest.mark.parametrize("name", ["home", "daily_life"])
def test_other_people_share_the_room_and_another_room_keeps_the_rig(name, tmp_path):
    design = EditableScene(load_scene(name, SMALL), seed=1)
    assert not {"subject.distance", "subject.stature"} & set(design.parameters)
    shots = [design.observation().shot]
    for change in design.next_subject, design.next_room:
        change()
        shots.append(design.observation().shot)
    first, others, moved = shots
    assert np.array_equal(first.setup.plan.outline, others.setup.plan.outline)
    assert first.subjects[0].shape != others.subjects[0].shape
    assert not np.array_equal(first.setup.plan.outline, moved.setup.plan.outline)
    assert first.settings.laser == moved.settings.laser
    if name == "daily_life":
        design.set("time", 9)
    again = VirtualScanner(load_scene(design.save(tmp_path))).scan(design.index).capture
    assert np.array_equal(again.frames, design.observation().capture.frames)


@pytest.mark.parametrize("name", ["turntable", "conveyor", "booth"])
def test_a_swung_head_meets_the_camera_at_the_same_point(name):
    def meeting(design):
        rig = build_rig(design.settings)
        eye, ahead, sheet = rig.camera.position, np.array(rig.camera.rotation[2]), rig.sheets[0]
        reach = np.subtract(sheet.origin, eye) @ sheet.normal / (ahead @ sheet.normal)
        return eye + reach * ahead, np.degrees(np.arcsin(abs(ahead @ sheet.normal)))

    design = EditableScene(load_scene(name))
    point, _ = meeting(design)
    design.set("angle", 40)
    assert meeting(design)[0] == pytest.approx(point, abs=1e-5)
    assert meeting(design)[1] == pytest.approx(40, abs=3)  # the turntable's camera looks down


@pytest.mark.parametrize(("name", "key"), [("conveyor", "angle"), ("workbench", "baseline")])
def test_a_rig_for_shapes_shows_its_depth_error_and_no_posture(name, key):
    bench = {"camera.size": [320, 240], "surface.second_bounce": False}
    design = EditableScene(load_scene(name, bench if name == "workbench" else {}))
    assert analyse(design.observation(), None).result is None
    errors = []
    for _ in range(2):
        errors.append(RigMerits(design).figures(())["Depth error"].cost)
        design.set(key, design.values[key] / 2)
    assert errors[1] / errors[0] == pytest.approx(2, rel=0.35)  # as one over the baseline
