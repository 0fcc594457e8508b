"""The design page as a user meets it, in headless Chromium at 1366 × 768."""

import numpy as np
import pytest
from playwright.sync_api import expect

from stripescan.scenes import load_scene
from stripescan.scenes.geometry import build_rig
from stripescan.sim import VirtualScanner
from stripescan.workflows.assessment.run import assess
from stripescan.workflows.studio.design_page import DesignPage


@pytest.fixture(scope="module")
def opened(browser, visiting, tmp_path_factory):
    page = DesignPage(load_scene("lobby"), None, tmp_path_factory.mktemp("studio"))
    with visiting(browser, page) as user:
        yield page, user, page.design.values


@pytest.fixture
def lobby(opened, until):
    """The page that these tests share, as it was when it opened."""
    page, user, first = opened
    design = page.design
    user.click("Reset")
    until(lambda: page.design is not design and page.design.values == first)
    for key, control in page.controls.items():
        if key != "posture":
            expect(user.field(control.label)).to_have_value(f"{round(first[key], 2):g}")
    for path in page.folder.iterdir():
        path.unlink()
    return page, user


def saved(page, user):
    user.sees("#status", "Saved")
    [path] = page.folder.iterdir()
    return load_scene(path)


def row(user, title):
    """This rig's figure, and the last one's."""
    return user.tab.locator("#assessment tr", has_text=title).locator("th, td").all()[1:]


def test_the_first_screen_shows_the_person_the_answer_and_the_symbols(lobby, until):
    _, user = lobby
    user.sees("#recognition", "The recognizer's answer")
    expect(user.tab.locator("#answer strong")).to_have_text("attention")
    assert len(user.tab.inner_text("#symbols")) > 15
    for part in "#assessment", "#symbols", "#waves", "#key":
        expect(user.tab.locator(part)).to_be_in_viewport(ratio=1)
    for name in "Save scene", "Another person", "Top":
        expect(user.button(name)).to_be_in_viewport(ratio=1)

    def skeleton_height():
        red, green, blue = user.view().astype(int).T
        rows = np.flatnonzero((green > np.maximum(red, blue) + 30).any(axis=0))
        return np.ptp(rows) / user.SCALE if len(rows) else 0

    until(lambda: skeleton_height() > 250)
    user.tab.evaluate("window.isWatched = false")


def test_moving_the_baseline_sets_the_figures_beside_the_last_rigs(lobby):
    page, user = lobby
    before = assess(page.design.assessed)
    user.drag("Baseline (m)", -40)
    user.sees("#last", "Last rig: Baseline (m) 0.9")
    expect(row(user, "Depth error")[0]).to_have_class("worse")
    expect(row(user, "in shadow")[0]).to_have_class("better")
    for title in "Laser class", "Depth error", "in shadow", "Blind floor, lying":
        expect(row(user, title)[1]).not_to_be_empty()
    expect(row(user, "floor, standing")[1]).to_have_text(
        f"{1 - before.coverage['standing']:.0%}".replace("%", " %")
    )
    user.type("Power (mW)", "38")
    user.sees("#last", "Last rig: Power (mW) 20.8")  # and not the 3 that was typed on the way
    for cell, text in zip(row(user, "Laser class"), ("Class 3R", "Class 1"), strict=True):
        expect(cell).to_have_text(text)


def test_typed_numbers_stay_as_typed(lobby, until):
    page, user = lobby
    for label, text in {"Height (m)": "1.9", "Build (BMI)": "22", "Turn (°)": "-30"}.items():
        user.type(label, text, end=None)
    user.type("Baseline (m)", "1.05", end=None)
    user.click("Save scene")
    scene = saved(page, user).typical
    assert (scene.subject.stature, scene.subject.bmi, scene.subject.yaw) == (1.9, 22, -30)
    assert scene.laser.position[2] - scene.camera.position[2] == pytest.approx(1.05)
    assert (user.number("Height (m)"), user.number("Build (BMI)")) == (1.9, 22)
    user.type("Height (m)", "3")
    user.sees("#status", "Height (m) must be from 1.1 to 2.2, not 3")
    expect(user.field("Height (m)")).to_have_value("1.9")


def test_saving_just_after_a_drag_keeps_what_the_slider_shows(lobby):
    page, user = lobby
    user.drag("Lines", -35, then="Save scene")
    scene = saved(page, user)
    assert 44 > user.number("Lines") == scene.typical.laser.lines
    expect(user.tab.locator("#waves polyline")).to_have_count(scene.typical.laser.lines)
    assert np.array_equal(VirtualScanner(scene).capture().frames, page.observation.capture.frames)


def test_another_person_has_a_new_pose_and_body_on_the_same_rig(lobby, until):
    page, user = lobby
    first, kept = page.observation.shot, ("Power (mW)", "Range (m)", "Turn (°)")
    before = [user.number(label) for label in kept]
    user.drag("Lines", -35, then="Another person")
    expect(user.field("Height (m)")).not_to_have_value(f"{first.settings.subject.stature:g}")
    second = page.observation.shot
    assert 44 > user.number("Lines") == second.rig.lines
    assert [user.number(label) for label in kept] == before
    assert second.subject.label != first.subject.label
    user.choose("Posture", "attention")
    until(lambda: page.observation.label == "attention")
    assert np.abs(page.observation.shot.subject.pose - first.subject.pose).max() > 2
    user.click("Save scene")
    frames = VirtualScanner(saved(page, user)).capture().frames
    assert np.array_equal(frames, page.observation.capture.frames)


def test_no_power_draws_no_stripes_and_a_far_range_finds_a_free_place(lobby, until):
    page, user = lobby
    drawn = page.screen._handles
    assert drawn["stripes"].visible
    user.drag("Power (mW)", -120)
    expect(user.tab.locator("#answer strong")).to_have_text("unknown")
    until(lambda: not any(drawn[name].visible for name in ("stripes", "room's stripes", "rays")))
    user.type("Range (m)", "5.8")
    user.sees("#notes", "nearest free place")
    body = page.observation.shot.subject.meshes[0].vertices
    assert 5.3 < body[:, 1].max() < 6  # the wall
    bench = (np.abs(body[:, 0] - 1.6) < 0.8) & (body[:, 1] > 5.47) & (body[:, 2] < 0.85)
    assert not bench.any()
    expect(user.field("Range (m)")).to_have_value(f"{page.observation.shot.subject.position[1]:g}")


def test_a_double_click_saves_once(lobby):
    page, user = lobby
    user.click("Save scene", count=2)
    user.sees("#status", "scene-000.toml")
    user.drag("Lines", -20, then="Save scene")
    user.sees("#status", "scene-001.toml")
    assert build_rig(load_scene(page.folder / "scene-001.toml").typical).lines < 44


def test_several_people_are_shown_with_their_skeletons(lobby, until):
    page, user = lobby
    user.type("People", "3")
    user.sees("#notes", "Truth, 3 people")
    for _ in range(5):  # some crowds hide one another
        if not (analysis := page.analysis).result.people[1:]:
            user.click("Another person")
            until(lambda analysis=analysis: page.analysis is not analysis)
    assert page.analysis.result.people[1:]
    user.sees("#answer", "people")
    expect(user.tab.get_by_text("Height (m)")).to_be_hidden()
    found = page.analysis.result.people
    until(lambda: len(page.screen._handles["skeletons"].points) == 23 * len(found))
    assert len({each.subject.shape["stature"] for each in page.observation.people}) == 3


def test_a_conveyor_has_an_angle_and_an_error_but_no_posture(browser, visiting, tmp_path):
    page = DesignPage(load_scene("conveyor", {"stage.steps": 40}), None, tmp_path)
    with visiting(browser, page) as user:
        user.sees("#notes", "no posture is named")
        user.drag("Angle (°)", -35)
        user.sees("#last", "Last rig: Angle (°) 30")
        expect(row(user, "Depth error")[0]).to_have_class("worse")
        expect(row(user, "Surface missed")[0]).to_have_class("better")
        expect(user.tab.locator("#answer")).to_be_empty()
