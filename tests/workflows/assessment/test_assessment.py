"""An assessment's figures, against whole simulated scans and closed forms."""

import json
import math
from datetime import date

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from scipy.ndimage import binary_erosion
from typer.testing import CliRunner

import stripescan as ss
from stripescan.cli.commands import app
from stripescan.core.labels import Part
from stripescan.core.triangulation import triangulate
from stripescan.recognizer.extraction import extract
from stripescan.scenes import shipped_scenes
from stripescan.scenes.geometry import build_rig

CUPBOARD = {"kind": "box", "size": [1.2, 0.5, 2.3], "position": [-0.9, 2.2, 0]}
COUNTER = {"kind": "box", "size": [1.6, 0.4, 0.9], "position": [1.2, 2.6, 0]}
DRESSED = {"top": "long_sleeves", "bottom": "trousers", "shoes": "shoes"}
ROOM = {
    "laser": {"position": [0, 0, 2.2], "tilt": [0, -55], "fan": 80, "power_mw": 7},
    "camera": {"position": [0, 0, 1.6], "pitch": -15, "fov": 80, "size": [480, 360]},
    "sensor": {"exposure_ms": 30},
    "room": {"wall": 5, "width": 7, "furniture": [CUPBOARD, COUNTER]},
    "subject": {"labels": ["attention"], "clothes": DRESSED},
}
LIT = {"room.furniture": [], "lens.filter_nm": 30, "room.ambient_lux": 50, "laser.power_mw": 4}


@pytest.fixture(scope="module")
def furnished():
    return ss.assess(ROOM)


@pytest.fixture(scope="module")
def lit():
    return ss.assess(ROOM, overrides=LIT)


def scan(keys, index=0):
    return ss.VirtualScanner(ss.load_scene(ROOM, keys), seed=5).scan(index)


def cell(floor, x, y):
    return np.abs(floor.ys - y).argmin(), np.abs(floor.xs - x).argmin()


def stripe_on_person(label, x, y, yaw):
    """Metres of it, from a scan's truth."""
    keys = {"labels": [label], "offset": x, "distance": y, "yaw": yaw}
    made = scan({f"subject.{key}": value for key, value in keys.items()})
    camera, truth = made.capture.rig.camera, made.truth
    return camera.local(truth.points[truth.part >= Part.SUBJECT])[:, 2].sum() / camera.focal[0]


def measured(keys):
    """The share of the subject's stripes found in whole frames, and their depth error in mm."""
    made = scan(keys)
    capture, own = made.capture, made.truth.part >= Part.SUBJECT
    line, (u, v) = made.truth.line[own], made.truth.pixels[own].T
    rows = extract(capture.frames, capture.off).centres[line, u.astype(int)]
    near = np.abs(rows - v) <= 2
    points = triangulate(capture.rig, line[near], np.column_stack([u, rows])[near])
    errors = (points - made.truth.points[own][near]) @ capture.rig.camera.rotation[2]
    return near.mean(), 1000 * math.sqrt(np.sum(errors**2) / max(near.sum(), 1))


@pytest.mark.parametrize(
    ("x", "y", "standing", "lying"),
    [
        (0, 1.6, "seen", "seen"),
        (-1.7, 4, "missed", "missed"),  # behind the cupboard
        (1.55, 3.3, "seen", "missed"),  # behind the counter
        (2.5, 1, "missed", "missed"),  # out of view
    ],
)
def test_the_maps_agree_with_scans_of_people_there(furnished, x, y, standing, lying):
    for posture, label, wanted in ("standing", "attention", standing), ("lying", "lying", lying):
        floor = furnished.maps[posture]
        assert getattr(floor, wanted)[cell(floor, x, y)]
        real = np.median([stripe_on_person(label, x, y, yaw) for yaw in (0, 90, 180)])
        assert real > 0.75 if wanted == "seen" else real < 0.25


def test_the_stripe_on_a_standing_person_is_as_estimated(furnished):
    floor = furnished.maps["standing"]
    roomy = binary_erosion(floor.free, np.ones((5, 5))) & floor.seen
    for row, column in np.random.default_rng(0).permutation(np.argwhere(roomy))[:8]:
        place = floor.xs[column], floor.ys[row]
        real = np.mean([stripe_on_person("attention", *place, yaw) for yaw in (0, 90)])
        assert real == pytest.approx(floor.stripe[row, column], rel=0.35)


def test_nobody_stands_in_furniture_but_one_may_lie_under_a_table():
    table = {"kind": "table", "size": [2.4, 1.2, 0.75], "position": [0, 3, 0]}
    maps = ss.assess(ROOM, overrides={"room.furniture": [table]}).maps
    assert [floor.free[cell(floor, 0, 3)] for floor in maps.values()] == [False, True]


def test_on_open_floor_the_area_seen_is_the_wedge_of_the_view():
    keys = {"laser.tilt": [20, -70], "laser.lines": 64, "room.furniture": [], "camera.fov": 50}
    floor = ss.assess(ROOM, overrides=keys | {"camera.size": [360, 720], "camera.pitch": 0}).maps
    wedge = 4.85**2 * math.tan(math.radians(25))
    assert floor["standing"].seen.sum() * floor["standing"].step ** 2 == pytest.approx(
        wedge, rel=0.1
    )


def test_floor_that_furniture_walls_off_does_not_count():
    screen = {"kind": "box", "size": [7, 0.05, 2.6], "position": [0, 3, 0]}
    floor = ss.assess(ROOM, overrides={"room.furniture": [screen]}).maps["standing"]
    assert floor.area == pytest.approx(6.7 * 2.85, rel=0.07)


def test_a_laser_too_faint_to_find_covers_nothing():
    found = ss.assess(ROOM, overrides={"laser.power_mw": 0.001})
    assert found.coverage == {"standing": 0, "lying": 0} and found.lost_lux == 0
    assert "stripes are lost" in str(found)


def test_depth_error_is_that_of_whole_frames(lit):
    errors = {each.distance_m: each.depth_error_mm for each in lit.by_distance}
    for distance in 2, 4:
        people = ({"subject.stature": 1.6 + n / 20, "subject.yaw": 10 * n} for n in range(4))
        real = np.mean(
            [measured(LIT | each | {"subject.distance": distance})[1] for each in people]
        )
        assert errors[distance] == pytest.approx(real, rel=0.25)
    assert errors[4] > 3 * errors[2]


def test_stripes_are_lost_in_whole_frames_at_the_level_given(lit):
    keys = LIT | {"subject.distance": lit.usual.distance_m}
    below, above = (measured(keys | {"room.ambient_lux": k * lit.lost_lux})[0] for k in (0.7, 1.4))
    assert below > 0.5 > above


def test_twice_the_filters_band_halves_that_level(lit):
    wide = ss.assess(ROOM, overrides=LIT | {"lens.filter_nm": 60})
    assert wide.lost_lux == pytest.approx(lit.lost_lux / 2, rel=0.2)


def test_scan_time_counts_the_laser_off_frame(furnished, lit):
    assert [furnished.scan_time_s, lit.scan_time_s] == pytest.approx([32 / 30, 33 / 30])


def test_the_most_power_given_is_class_1_and_only_just(furnished):
    powers = (k * furnished.most_power_mw for k in (1, 1.02))
    scenes = (ss.load_scene(ROOM, {"laser.power_mw": power}) for power in powers)
    assert [ss.Assessment(scene).laser_class for scene in scenes] == ["1", "2"]


def test_a_rig_file_gives_the_same_as_its_keys(furnished, tmp_path):
    build_rig(furnished.settings).save(tmp_path / "rig.toml")
    filed = ss.assess(ROOM | {"rig": tmp_path / "rig.toml", "camera": {}})
    assert (filed.coverage, filed.pupil_mw) == (furnished.coverage, furnished.pupil_mw)


def test_the_workbench_has_a_class_but_no_subject():
    found = ss.assess("workbench")
    assert (found.laser_class, found.usual) == ("1", None)


@pytest.mark.parametrize("name", sorted(set(shipped_scenes()) - {"workbench"}))
def test_every_shipped_scene_is_assessed(name):
    found = ss.assess(name)
    assert found.usual.depth_error_mm > 0 and found.scan_time_s > 0


def test_a_seed_draws_the_room_but_not_the_class():
    one, other = (ss.assess("home", seed=seed) for seed in (1, 2))
    assert one.coverage != other.coverage and one.hazard == other.hazard
    assert one.plan is ss.VirtualScanner("home", 1).shot(0).setup.plan


def test_the_command_its_page_and_a_notebook_agree(tmp_path):
    markup = tmp_path / "<blink>.toml"
    markup.write_text('base = "reference"\ncamera.size = [320, 240]')
    words = ["assess", str(markup), "--set", "laser.lines=12", "-o", str(tmp_path / "a.html")]
    printed = json.loads(CliRunner().invoke(app, [*words, "--json"], catch_exceptions=False).stdout)
    found = ss.assess(markup, overrides={"laser.lines": 12})
    assert printed == found.as_dict() | {"report": words[-1]}
    assert (printed["laser_class"], printed["limit_mw"]) == ("1", 0.39)
    assert printed["pupil_mw"] == pytest.approx(5 * 0.07 / math.radians(60), rel=0.02)
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    for html in page, DisplayFormatter().format(found)[0]["text/html"]:
        assert html.count("<img") == 2 and "<blink>" not in html
        assert "laser.lines = 12" in html and date.today().isoformat() in html
        assert html.index("It can be built") < html.index("certifies nothing") < html.index("<h2")


@pytest.mark.parametrize(
    "keys",
    [
        {"room.wall": 0.3, "subject.labels": ["nobody"], "subject.distance": 0.2},
        {"camera.yaw": 180},
        {"laser.lines": 1, "room.width": 100, "room.wall": 100},
        {"laser.roll": 90, "laser.tilt": [25, -25], "laser.position": [0.5, 0, 1.6]},
    ],
)
def test_an_odd_design_still_gets_a_page(keys, tmp_path):
    found = ss.assess(ROOM, tmp_path / "a.html", keys | {"camera.size": [160, 120]})
    json.dumps(found.as_dict(), allow_nan=False)


def test_a_rig_with_no_baseline_is_refused_by_name():
    with pytest.raises(ss.InputError, match=r"reference with overrides: .*no depth"):
        ss.assess("reference", overrides={"laser.position": [0, 0, 1]})
