"""Turntables, conveyors and booths, against shapes whose size is known."""

import tracemalloc

import numpy as np
import pytest
import trimesh

import stripescan as ss
from stripescan.core import InputError, triangulate
from stripescan.core.capture import ALL_LINES, LASER_OFF
from stripescan.recognizer.extraction.reading import read_frame
from stripescan.scenes.safety import hazards
from stripescan.sim import MovingShot
from stripescan.sim.meshes.workpieces import workpiece

SMALL = {"camera.size": [308, 410], "stage.steps": 12}
EXACT = dict.fromkeys(["stage.runout_mm", "stage.encoder_error", "laser.speckle"], 0)


def shot_of(name, *changes, seed=1):
    keys = {key: value for each in changes for key, value in each.items()}
    return ss.VirtualScanner(ss.load_scene(name, keys), seed).shot(0)


def as_subject(mesh):
    return {"subject.mesh": mesh, "subject.mesh_origin": "own", "subject.units": "m"}


def cloud(capture):
    """By plain triangulation of what the extractor finds."""
    found = []
    for k in range(len(capture.frames)):
        lit, camera, _, pose = capture.exposure(k)
        if lit:
            pixels = read_frame(capture, k).points()[1]
            found.append(triangulate(capture.rig, lit[0], pixels, camera, pose))
    return np.concatenate(found)


def ball(radius, centre):
    return trimesh.creation.icosphere(5, radius).apply_translation(centre)


def off_the_ball(points, radius, centre):
    """The distances from a sphere of the points that are near it."""
    misses = np.abs(np.linalg.norm(points - centre, axis=1) - radius)
    assert np.sum(misses < radius / 8) > 300
    return misses[misses < radius / 8]


def test_a_saved_turntable_scan_of_a_ball_off_the_axis_is_that_ball(tmp_path):
    centre = 0.02, -0.01, 0.04
    shot_of("turntable", SMALL, EXACT, as_subject(ball(0.03, centre))).capture.save(tmp_path / "c")
    capture = ss.Capture.load(tmp_path / "c")
    assert capture.lines[:4] == (0, 1, 0, 1) and capture.poses[:4] == (0, 0, 30, 30)
    assert capture.times[1] == pytest.approx(1 / 30)
    assert np.median(off_the_ball(cloud(capture), 0.03, centre)) < 5e-5


@pytest.mark.parametrize("radius", [0.0005, 5])
def test_subjects_may_be_from_a_millimetre_to_ten_metres(radius):
    scale, centre = max(radius / 0.03, 0.08), (0, 0, 1.2 * radius)
    bench = {
        "camera.position": [0, -0.28 * scale, 0.1 * scale + centre[2]],
        "camera.fov": 34 * min(radius / scale / 0.03, 1),
        "laser.position": [-0.14 * scale, -0.242487 * scale, 0.06 * scale + centre[2]],
        "laser.waist_mm": 10 * radius,
        "laser.divergence_mrad": 0,
        "sensor.exposure_ms": 0.04 if radius < 1 else 1e5,
        "lens.focus": None,
        "room.wall": 0.25 * scale,
        "stage.radius": None,
    }
    shot = shot_of("turntable", SMALL, EXACT, bench, as_subject(ball(radius, centre)))
    assert np.median(off_the_ball(cloud(shot.capture), radius, centre)) < radius / 300


def test_a_camera_that_looks_straight_down_measures_a_block_and_a_slipping_belt_shortens_it():
    block = trimesh.creation.box((0.1, 0.06, 0.02)).apply_translation((0, 0, 0.01))
    keys = {"camera.size": [320, 180], "stage.steps": 120}
    for scale in 1, 1.25:
        shot = shot_of("conveyor", keys, EXACT, as_subject(block), {"stage.encoder_scale": scale})
        points = cloud(shot.capture)
        top = points[np.abs(points[:, 2] - 0.02) < 4e-4]
        assert np.median(top[:, 2]) == pytest.approx(0.02, abs=5e-5)
        assert np.ptp(top[:, :2], axis=0) == pytest.approx([0.1 / scale, 0.06], abs=0.003)


def test_the_booths_four_heads_see_all_round_one_column():
    column = trimesh.creation.cylinder(0.15, 1.6, sections=256).apply_translation((0.1, 0, 0.8))
    capture = shot_of("booth", {"stage.steps": 8}, EXACT, as_subject(column)).capture
    assert capture.cameras[:4] == capture.lines[:4] == (0, 1, 2, 3)
    x, y, z = (cloud(capture) - (0.1, 0, 0)).T
    near = np.abs(np.hypot(x, y) - 0.15) < 0.01
    assert np.median(np.hypot(x, y)[near]) == pytest.approx(0.15, abs=3e-4)
    assert np.histogram(np.arctan2(y, x)[near], 36)[0].min() > 0
    levels = np.abs(z[near, None] - capture.poses[::4])
    assert levels.min(axis=1).max() < 1e-6 and set(levels.argmin(axis=1)) == set(range(7))


def test_truth_is_on_the_subject_whatever_the_stage_does():
    centre, rough = (0.02, 0, 0.04), {"stage.runout_mm": 1, "stage.encoder_noise": 0.5}
    shot = shot_of("turntable", SMALL, rough, as_subject(ball(0.03, centre)))
    true = shot.truth.points[shot.truth.instance == 1]
    assert off_the_ball(true, 0.03, centre).max() < 2e-5
    assert np.median(off_the_ball(cloud(shot.capture), 0.03, centre)) > 1.5e-4


@pytest.mark.parametrize(
    ("key", "value", "measure"),
    [
        ("runout_mm", 0.2, lambda stray: 1000 * np.ptp(stray[:, 0, 3])),
        ("axial_runout_mm", 0.1, lambda stray: 1000 * np.ptp(stray[:, 2, 3])),
        ("wobble_mrad", 2, lambda stray: 1000 * np.ptp(stray[:, 0, 2])),
        ("encoder_error", 0.3, lambda stray: np.degrees(stray[:, 1, 0]).max()),
        ("encoder_noise", 0.1, lambda stray: np.degrees(stray[:, 1, 0]).std()),
    ],
)
def test_each_error_is_as_large_as_its_key_says(key, value, measure):
    shot = shot_of("turntable", EXACT, {f"stage.{key}": value})
    poses = enumerate(shot.capture.poses)
    stray = np.array([shot.placement(k) @ shot.rig.stage.matrix(-pose) for k, pose in poses])
    assert measure(stray) == pytest.approx(value, rel=0.15 if "noise" in key else 0.01)


def test_two_lasers_at_once_give_the_sum_of_their_frames():
    ideal = {"sensor": {"preset": "ideal", "pixel_um": 2.24, "gain": 0.2}}
    apart = shot_of("turntable", SMALL, EXACT, ideal)
    both = shot_of("turntable", SMALL, EXACT, ideal, {"stage.lasers": "together"})
    assert both.lines == (ALL_LINES,) * 12 and both.frame(1).max() > 200
    assert np.abs(both.frame(1) - (apart.frame(2).astype(int) + apart.frame(3))).max() <= 1


def test_a_lit_room_has_a_laser_off_frame_that_turns_with_the_subject():
    capture = shot_of("turntable", SMALL, {"room.ambient_lux": 3000, "stage.steps": 3}).capture
    assert capture.lines == (LASER_OFF, 0, 1) * 3
    own, other = (capture.frames[4].astype(int) - capture.frames[k] for k in (3, 0))
    assert np.array_equal(capture.off_for(4), capture.frames[3])
    assert np.sum(own < -10) < 20 < 200 < np.sum(other < -10)


def test_a_moving_belt_blurs_a_step_but_keeps_its_light():
    block = trimesh.creation.box((0.1, 0.06, 0.02)).apply_translation((0.05, 0, 0.01))
    keys = {"camera.size": [320, 180], "stage.steps": 2, "stage.start": -0.001, "stage.step": 0.02}
    keys |= {"sensor": {"preset": "ideal", "exposure_ms": 10, "frame_rate": 100}}
    sharp, blurred = (
        shot_of("conveyor", keys, EXACT, as_subject(block), {"blur_steps": n}).frame(0)[:, 160]
        for n in (1, 15)
    )
    assert np.count_nonzero(blurred) > 2 * np.count_nonzero(sharp) > 0


def test_a_frame_is_the_same_whenever_it_is_drawn_and_has_its_own_noise():
    keys = {"stage.steps": 3, "room.ambient_lux": 50, "camera.size": [160, 100]}
    one, other = shot_of("booth", keys), shot_of("booth", keys)
    backwards = [other.frame(k) for k in reversed(range(24))][::-1]
    assert np.array_equal(one.frames, backwards)
    assert len({frame[:4].tobytes() for frame in backwards}) == 24
    like = MovingShot(one.settings, 1, 0, scene=one.scene, like=one.capture)
    assert np.array_equal(like.frame(13), backwards[13])


def test_memory_does_not_grow_with_a_scans_length(tmp_path):
    def peak(steps):
        scanner = ss.VirtualScanner(ss.load_scene("turntable", SMALL | {"stage.steps": steps}))
        tracemalloc.start()
        scanner.scan(0).save(tmp_path / "scan", force=True)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    _, short, long = map(peak, (1, 4, 40))
    assert long - short < 4 * 308 * 410


@pytest.mark.parametrize("unit", [1, 1000])
def test_an_80_mm_stl_in_either_unit_stands_in_the_middle_of_the_table(tmp_path, unit):
    box = trimesh.creation.box(bounds=np.array([[0.1, 0, 0.01], [0.15, 0.03, 0.09]]) * unit)
    box.export(tmp_path / "part.stl")
    subject = shot_of("turntable", {"subject.mesh": tmp_path / "part.stl"}).subject
    vertices = subject.meshes[0].vertices
    assert vertices.min(axis=0) == pytest.approx([-0.025, -0.015, 0], abs=1e-6)
    assert vertices.max(axis=0) == pytest.approx([0.025, 0.015, 0.08], abs=1e-6)
    assert not subject.is_person


@pytest.mark.parametrize("scene", ["reference", "lobby", "booth", "turntable"])
@pytest.mark.parametrize(
    ("height", "units"), [(1750, "m"), (175, "m"), (5.74, "m"), (1.75, "mm"), (1.75, "cm")]
)
def test_a_person_in_the_wrong_units_is_caught(scene, height, units):
    if (scene, units) == ("turntable", "cm"):
        units = "m"  # a figurine would do there, but not the person
    keys = {"subject.mesh": trimesh.creation.box((height / 4, height / 7, height))}
    with pytest.raises(InputError, match=r"check subject\.units"):
        _ = shot_of(scene, keys, {"subject.units": units}).subject


@pytest.mark.parametrize("name", ["knob", "casting"])
def test_built_in_parts_are_solids(name):
    part = workpiece(name, 0.05)
    solid = trimesh.Trimesh(part.vertices, part.faces, process=False)
    assert solid.is_volume and solid.extents.max() == pytest.approx(0.05) and not solid.bounds[0, 2]


def test_lasers_add_up_where_one_pupil_can_meet_them_all():
    def pupil_mw(*heads):
        return hazards(ss.load_scene("turntable", {"heads": [{}, *heads]}))[0].pupil_mw

    assert pupil_mw({"has": "laser"}) == pytest.approx(2 * pupil_mw())
    assert pupil_mw() < pupil_mw({"has": "laser", "shift": [5, 0, 0]}) < 1.05 * pupil_mw()


def test_a_second_camera_needs_no_stage_and_films_at_the_same_time():
    keys = {"heads": [{}, {"has": "camera", "camera": {"size": [96, 64]}, "shift": [0.5, 0, 0]}]}
    shot = shot_of("reference", keys, {"laser.lines": 4, "camera.size": [160, 120]})
    capture = shot.capture
    assert capture.poses is None and capture.cameras == (0, 1) * 4
    assert capture.times[0] == capture.times[1] < capture.times[2]
    assert capture.frames[1].shape == (64, 96) and shot.people[0].visible == 1
    assert np.median(np.abs(cloud(capture)[:, 1] - 4)) < 0.02  # the wall


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"stage.steps": 20_000}, "40,000 frames; the limit is 20,000"),
        ({"stage.lasers": "together", "laser.lines": 3}, "several lines at once"),
        ({"heads": [{"has": "laser"}]}, "the first has no camera"),
        ({"stage.axis": [0, 0, 0]}, "axis must be a direction"),
        ({"laser.lines": 600}, "1,200 lines in all"),
    ],
)
def test_impossible_scans_are_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        shot_of("turntable", keys)
